//! The [`Problem`] of a series model: the errors of its free runs, with its weights held near a prior mean.

use super::architecture::SeriesArchitecture;
use crate::data::{Records, Stretches, step_count};
use crate::error::Result;
use crate::model::Simulation;
use crate::network::Shape;
use crate::optimize::{LeastSquares, Residuals};
use crate::parallel::Cancel;
use crate::simd::vectors::add_scaled;
use crate::train::{Precision, Problem, ProblemSize, StageObjective};

/// Its residuals are the simulation's errors, and then each weight's distance from its prior mean times the root of its
/// prior precision.
pub struct SimulationProblem<'a> {
    pub architecture: &'a SeriesArchitecture,
    pub records: &'a Records,
    pub segments: Stretches,
    /// The outputs of each step of each segment in turn.
    pub measured: Vec<f64>,
    pub prior_mean: Vec<f64>,
    pub precision_roots: Vec<f64>,
    pub cancel: Cancel,
}

impl SimulationProblem<'_> {
    fn simulate(&self, weights: &[f64], outputs: &mut [f64], jacobian: &mut [f64]) {
        let simulation =
            Simulation { taps: &self.architecture.taps, networks: &self.architecture.with_weights(weights) };
        simulation.run_into(self.records, &self.segments, outputs, jacobian, &self.cancel);
    }
}

impl Residuals for &SimulationProblem<'_> {
    fn count(&self) -> usize {
        self.measured.len() + self.dimension()
    }

    fn dimension(&self) -> usize {
        self.prior_mean.len()
    }

    fn residuals(&self, weights: &[f64], residuals: &mut [f64]) {
        let (errors, penalties) = residuals.split_at_mut(self.measured.len());
        self.simulate(weights, errors, &mut []);
        add_scaled(errors, -1.0, &self.measured);
        for (index, penalty) in penalties.iter_mut().enumerate() {
            *penalty = (weights[index] - self.prior_mean[index]) * self.precision_roots[index];
        }
    }

    fn jacobian(&self, weights: &[f64], jacobian: &mut [f64]) {
        let (of_errors, of_penalties) = jacobian.split_at_mut(self.measured.len() * weights.len());
        self.simulate(weights, &mut vec![0.0; self.measured.len()], of_errors);
        of_penalties.fill(0.0);
        for (index, root) in self.precision_roots.iter().enumerate() {
            of_penalties[index * weights.len() + index] = *root;
        }
    }

    fn cancel(&self) -> Cancel {
        self.cancel.clone()
    }
}

impl StageObjective for LeastSquares<&SimulationProblem<'_>> {}

impl Problem for SimulationProblem<'_> {
    fn size(&self) -> ProblemSize {
        let SeriesArchitecture { linear, network, .. } = self.architecture;
        ProblemSize {
            rows: step_count(&self.segments),
            weights: self.prior_mean.len(),
            outputs: linear.outputs(),
            row_flops: linear.row_cost() + network.as_ref().map_or(0.0, Shape::row_cost),
        }
    }

    fn matrix_flops(&self, rows: usize) -> f64 {
        let ProblemSize { weights, outputs, .. } = self.size();
        0.5 * (rows * outputs) as f64 * (weights as f64).powi(2)
    }

    /// Its segments are a sample already, and a long run needs double precision, so it has just the one objective.
    fn objective(&self, _: usize, _: Precision) -> Result<Box<dyn StageObjective + '_>> {
        Ok(Box::new(LeastSquares(self)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use rand::RngExt;

    use super::*;
    use crate::data::{Lags, Records};
    use crate::network::Activation;
    use crate::random::{Stream, generator};

    /// How far the Jacobian is from central differences, at worst.
    fn largest_error(seed: u64, [outputs, inputs]: [usize; 2], hidden: &[usize], lags: Vec<usize>) -> f64 {
        let mut random = generator(seed, Stream::Start, 0);
        let mut draw =
            |count: usize| (0..count).map(|_| random.random_range(-0.4..0.4)).collect::<Vec<f64>>();
        let [outputs, inputs] = [outputs, inputs].map(|count| (0..count).map(|_| draw(40)).collect());
        let records = Records { outputs, inputs, spans: Vec::new(), step: None };
        let lags = Lags { outputs: lags, inputs: vec![0, 2] };
        let architecture = SeriesArchitecture::new(&records, &lags, hidden, Activation::Tanh);
        let segments = vec![4..19, 19..20, 24..40];
        let count = architecture.weight_count();
        let problem = &SimulationProblem {
            architecture: &architecture,
            records: &records,
            measured: records.measured(&segments),
            segments,
            prior_mean: draw(count),
            precision_roots: draw(count),
            cancel: Cancel::default(),
        };
        let weights = draw(count);
        let mut jacobian = vec![1e9; problem.count() * count];
        problem.jacobian(&weights, &mut jacobian);
        let moved = |index: usize, step: f64| {
            let mut weights = weights.clone();
            let mut residuals = vec![0.0; problem.count()];
            weights[index] += step;
            problem.residuals(&weights, &mut residuals);
            residuals
        };
        let errors = (0..count).flat_map(|index| {
            let differences =
                moved(index, 1e-6).into_iter().zip(moved(index, -1e-6)).map(|(a, b)| (a - b) / 2e-6);
            let column = jacobian[index..].iter().step_by(count);
            differences.zip(column).map(|(near, exact)| (near - exact).abs() / (1.0 + near.abs()))
        });
        errors.max_by(f64::total_cmp).unwrap()
    }

    fn config() -> ProptestConfig {
        ProptestConfig {
            cases: 24,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        }
    }

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn sensitivities_match_finite_differences(
            seed: u64,
            outputs in 1..3usize,
            inputs in 0..3usize,
            hidden in prop::collection::vec(1..5usize, 1..3),
            lags in prop::sample::subsequence(vec![1, 2, 3, 4], 1..4)) {
            prop_assert!(largest_error(seed, [outputs, inputs], &hidden, lags) < 1e-6);
        }
    }
}
