//! The evidence of a smooth kernel, as a function of its lengths, amplitudes and noise.
//!
//! With K the kernel between the rows and W their weights, the covariance of `process.rs` is C = K + g·W⁻¹, where g is
//! the *nugget*. K is made of the units' values, which lack the kernel's 1, and is centred to be positive definite again.

use faer::Mat;

use super::Samples;
use super::process::Process;
use crate::network::{Basis, Bump};
use crate::optimize::{Objective, Value};
use crate::policy::{BasisPolicy, NormalPrior};
use crate::simd::vectorized;
use crate::stats::mean;

/// So few pairs stay in the fastest cache.
const PAIRS_AT_ONCE: usize = 256;

/// The objective. Its variables are the logarithms of the lengths, the logits of the amplitudes, and the logarithm of
/// the nugget.
pub(super) struct KernelEvidence<'a> {
    samples: &'a Samples,
    /// For each feature, its squared difference in each pair of rows: those below the diagonal, column by column.
    differences: Vec<Vec<f64>>,
    pub bump: Bump,
    target_variance: f64,
    policy: &'a BasisPolicy,
}

#[derive(Clone)]
pub(super) struct Covariance {
    pub basis: Basis,
    /// A unit's value, for each pair of rows.
    pairs: Vec<f64>,
    pub scale: f64,
    pub nugget: f64,
}

/// The rows of each pair.
fn pairs(rows: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..rows).flat_map(move |column| (column + 1..rows).map(move |row| (row, column)))
}

impl<'a> KernelEvidence<'a> {
    pub fn new(samples: &'a Samples, target_variance: f64, policy: &'a BasisPolicy) -> Self {
        let of_feature = |feature: usize| {
            let values = samples.features.col_as_slice(feature);
            pairs(samples.count()).map(|(row, other)| (values[row] - values[other]).powi(2)).collect()
        };
        Self {
            samples,
            differences: (0..samples.features.ncols()).map(of_feature).collect(),
            bump: Bump::Cauchy,
            target_variance,
            policy,
        }
    }

    /// Distances grow as the root of the features' count, so the lengths do too.
    pub fn start(&self, log_length: f64) -> Vec<f64> {
        let features = self.differences.len();
        let log_lengths = vec![log_length + 0.5 * (features as f64).ln(); features];
        [log_lengths, vec![0.0; features], vec![self.policy.first_log_nugget]].concat()
    }

    pub fn covariance(&self, variables: &[f64]) -> Covariance {
        let features = self.differences.len();
        let lengths: Vec<f64> = variables[..features].iter().map(|log| log.exp()).collect();
        let amplitudes: Vec<f64> =
            variables[features..2 * features].iter().map(|logit| 1.0 / (1.0 + (-logit).exp())).collect();
        let mut pairs = vec![0.0; self.differences[0].len()];
        vectorized!(_ => for ((differences, length), &amplitude) in self.differences.iter().zip(&lengths).zip(&amplitudes) {
            let per_squared_length = (length * length).recip();
            self.bump.apply(&mut pairs, differences, |difference| difference * per_squared_length, amplitude);
        });
        let scale = -mean(pairs.iter().copied());
        let nugget = variables[2 * features].exp() + self.policy.least_nugget * scale;
        let basis = Basis {
            bump: self.bump,
            features: (0..features).collect(),
            lengths,
            amplitudes,
            centers: Vec::new(),
        };
        Covariance { basis, pairs, scale, nugget }
    }

    /// Noiseless rows cannot tell one tiny nugget from another, and its prior would leave them looking noisy. So this
    /// gives the same with a far smaller one, if that is no less likely.
    pub fn without_noise(&self, covariance: &Covariance) -> Option<Covariance> {
        let nugget = (self.policy.noiseless_factor * covariance.nugget)
            .max(self.policy.least_nugget * covariance.scale);
        let quiet = Covariance { nugget, ..covariance.clone() };
        let objective = |covariance| self.solve(covariance).map_or(f64::INFINITY, |solved| solved.objective);
        if objective(&quiet) <= objective(covariance) { Some(quiet) } else { None }
    }

    /// C's lower triangle.
    fn matrix(&self, covariance: &Covariance) -> Mat<f64> {
        let count = self.samples.count();
        let mut matrix = Mat::zeros(count, count);
        let mut means = vec![0.0; count];
        let mut rest = &covariance.pairs[..];
        for column in 0..count {
            let (values, later) = rest.split_at(count - 1 - column);
            matrix.col_as_slice_mut(column)[column + 1..].copy_from_slice(values);
            means[column] += values.iter().sum::<f64>() / count as f64;
            for (mean, value) in means[column + 1..].iter_mut().zip(values) {
                *mean += value / count as f64;
            }
            rest = later;
        }
        for column in 0..count {
            // The means' own mean is not added back. That leaves a positive constant, which P ignores.
            for (entry, mean) in matrix.col_as_slice_mut(column)[column..].iter_mut().zip(&means[column..]) {
                *entry -= mean + means[column];
            }
            matrix[(column, column)] += covariance.nugget / self.samples.weights[column];
        }
        matrix
    }

    /// `None` if rounding has left C with no factor.
    pub fn solve(&self, covariance: &Covariance) -> Option<Process> {
        Process::new(self.matrix(covariance), &self.samples.targets)
    }

    /// The mean squared residual of the first target, in the user's units.
    fn loss(&self, covariance: &Covariance, process: &Process) -> f64 {
        let residuals = process.columns.col_as_slice(0).iter().zip(&self.samples.weights);
        self.target_variance
            * mean(residuals.map(|(solved, weight)| (covariance.nugget * solved).powi(2) / weight))
    }

    /// Carries the `derivative` by C on to the variables.
    fn write_gradient(&self, covariance: &Covariance, derivative: &Mat<f64>, gradient: &mut [f64]) {
        let count = self.samples.count();
        let features = self.differences.len();
        let by_nugget: f64 = (0..count).map(|row| derivative[(row, row)] / self.samples.weights[row]).sum();
        let floor = self.policy.least_nugget;
        gradient[2 * features] = by_nugget * (covariance.nugget - floor * covariance.scale);

        // By the logarithm of each pair's kernel, which stands twice in C and also moves the nugget's floor.
        let through_floor = by_nugget * floor / covariance.pairs.len() as f64;
        let mut by_pairs = Vec::with_capacity(covariance.pairs.len());
        for column in 0..count {
            by_pairs.extend_from_slice(&derivative.col_as_slice(column)[column + 1..]);
        }
        for (by_pair, value) in by_pairs.iter_mut().zip(&covariance.pairs) {
            *by_pair = (2.0 * *by_pair - through_floor) * (1.0 + value);
        }

        let Basis { lengths, amplitudes, .. } = &covariance.basis;
        for (feature, differences) in self.differences.iter().enumerate() {
            let amplitude = amplitudes[feature];
            let [by_length, by_amplitude] =
                self.through_bump(differences, lengths[feature], amplitude, &by_pairs);
            gradient[feature] = 2.0 * amplitude * by_length;
            gradient[features + feature] = -amplitude * (1.0 - amplitude) * by_amplitude;
        }
    }

    /// With q = u², the logarithm of a bump b has the derivative 2a·q·F′/b by that of the length, and −a(1 − a)·F/b by
    /// the amplitude's logit. This sums q·F′/b and F/b over the pairs, each times its entry in `by_pairs`.
    fn through_bump(&self, differences: &[f64], length: f64, amplitude: f64, by_pairs: &[f64]) -> [f64; 2] {
        let per_squared_length = length.powi(-2);
        let squared = |difference: f64| difference * per_squared_length;
        let mut falls = [0.0; PAIRS_AT_ONCE];
        let mut by_length = [0.0; PAIRS_AT_ONCE];
        let mut by_amplitude = [0.0; PAIRS_AT_ONCE];
        vectorized!(_ => for (differences, by_pairs) in differences.chunks(PAIRS_AT_ONCE).zip(by_pairs.chunks(PAIRS_AT_ONCE)) {
            let falls = self.bump.falls(differences, squared, &mut falls);
            let pairs = differences.iter().zip(falls).zip(by_pairs);
            let sums = by_length.iter_mut().zip(&mut by_amplitude);
            for (((&difference, &fall), by_pair), (by_length, by_amplitude)) in pairs.zip(sums) {
                let by_bump = by_pair / (1.0 - amplitude * fall);
                *by_length += squared(difference) * self.bump.steepness(squared(difference), fall) * by_bump;
                *by_amplitude += fall * by_bump;
            }
        });
        [by_length.iter().sum(), by_amplitude.iter().sum()]
    }

    /// Adds the priors' part of the gradient, and gives their part of the value.
    fn add_priors(&self, variables: &[f64], gradient: &mut [f64]) -> f64 {
        let features = self.differences.len();
        let priors = [self.policy.log_length, self.policy.logit_amplitude, self.policy.log_nugget];
        let mut penalty = 0.0;
        for (index, (variable, slope)) in variables.iter().zip(gradient).enumerate() {
            let NormalPrior { mean, deviation } = priors[index / features];
            let distance = (variable - mean) / deviation;
            penalty += 0.5 * distance * distance;
            *slope += distance / deviation;
        }
        penalty
    }
}

impl Objective for KernelEvidence<'_> {
    fn gradient(&self, variables: &[f64], gradient: &mut [f64]) -> Value {
        let covariance = self.covariance(variables);
        let Some(process) = self.solve(&covariance) else { return f64::NAN.into() };
        self.write_gradient(&covariance, &process.derivative(), gradient);
        let objective = process.objective + self.add_priors(variables, gradient);
        Value { objective, loss: self.loss(&covariance, &process) }
    }
}
