use super::*;
use crate::data::{Chain, Table};
use crate::likelihood::{Cases, Link, Score, Scored};
use crate::loss::{Criterion, CurvatureForm, Loss, LossForm, LossTile, Totals};
use crate::simd::Real;
use crate::tiles::{Rows, TileRows};
use crate::train::testing::Fixture;
use crate::train::{Clock, LocalProblem, Subset, Unobserved};
use crate::value_scale::ValueScale;

/// Trains on the first three quarters of the fixture's rows, with the rest as its fold if it `has_fold`.
fn trained<'a>(fixture: &Fixture, config: &TrainConfig<'a>, has_fold: bool) -> (Learner<'a>, Stop) {
    let encoded = fixture.encoded();
    let count = encoded.data.inputs.rows();
    let [training, fold] =
        [0..count * 3 / 4, count * 3 / 4..count].map(|rows| Subset::new(&encoded, rows.collect()));
    let clock = Clock::start(Cancel::default());
    let mut problem = LocalProblem::new(config, &training, &clock.cancel).unwrap();
    let fold = LocalProblem::new(config, &fold, &clock.cancel).unwrap();
    let start = Start::Random { initialization: Initialization::NguyenWidrow, stream: 0 };
    let mut learner = Learner::new(config, &mut problem, start).unwrap();
    let budget = Budget { limits: config.limits, flops: config.flops, clock: &clock };
    let held_out =
        if has_fold { HeldOut::Fold { rows: &fold, picks_weights: true } } else { HeldOut::Nothing };
    let stop = learner.train(&mut problem, held_out, &budget, &Unobserved).unwrap();
    (learner, stop)
}

#[test]
fn the_evidence_finds_the_noise_and_the_useless_inputs() {
    let fixture = Fixture::new(2000, |x, noise| 3f64.sqrt() * x[0] + noise);
    let (learner, _) = trained(&fixture, &fixture.config(&[]), false);
    let evidence = learner.hyperparameters.evidence().unwrap();
    // Half of the standardised target's variance is noise.
    assert!((evidence.noise[0] - 0.5).abs() < 0.05, "{evidence:?}");
    let [_, useful, useless @ ..] = &evidence.precisions[..] else { unreachable!() };
    assert!(useless.iter().all(|precision| *precision > 100.0 * useful), "{evidence:?}");
}

#[test]
fn a_network_that_fits_noise_is_stopped_by_its_fold_and_keeps_its_best_weights() {
    let fixture = Fixture::new(80, |_, noise| noise);
    let config = TrainConfig { regularizer: Regularizer::Fixed(0.0), ..fixture.config(&[10]) };
    let (learner, stop) = trained(&fixture, &config, true);
    let Stop::Validation { best_iteration, .. } = stop else { panic!("{stop:?}") };
    let lowest = learner.fold_losses.iter().copied().fold(f64::INFINITY, f64::min);
    assert_eq!(learner.fold_losses[best_iteration], lowest);
    assert_eq!(learner.state.loss, learner.state.history[best_iteration].loss);
    assert!(learner.state.history.iter().all(|state| state.validation_loss.is_none()));
}

/// Normal noise of a size that varies: two outputs for one target, ln σ and then μ, and a loss that may be negative.
#[derive(Debug)]
struct VaryingNoise;

impl VaryingNoise {
    fn evaluate<T: Real>(room: LossTile<T>) {
        let LossTile { tile, outputs, gradients, curvature, totals } = room;
        for row in 0..tile.rows.next_multiple_of(16) {
            let [weight, target, log_sigma, mean] =
                [&tile.weights, &tile.targets[0], &outputs[0], &outputs[1]].map(|strip| strip[row].widen());
            let precision = (-2.0 * log_sigma).exp();
            let square = precision * (mean - target).powi(2);
            let loss = weight * (log_sigma + 0.5 * square);
            totals[0] += Totals { loss, error: loss, weight };
            gradients[0][row] = T::of(weight * (1.0 - square));
            gradients[1][row] = T::of(weight * precision * (mean - target));
            // Fisher's information.
            curvature.diagonal[0][row] = T::of(2.0 * weight);
            curvature.diagonal[1][row] = T::of(weight * precision);
        }
    }
}

impl Loss for VaryingNoise {
    fn form(&self) -> LossForm {
        LossForm {
            curvature: CurvatureForm::Diagonal,
            value_scale: ValueScale::Difference,
            error_per_loss: 1.0,
        }
    }

    fn evaluate_single(&self, _: &Criterion, tile: LossTile<f32>) {
        Self::evaluate(tile);
    }

    fn evaluate_double(&self, _: &Criterion, tile: LossTile<f64>) {
        Self::evaluate(tile);
    }
}

impl Likelihood for VaryingNoise {
    fn outputs(&self) -> usize {
        2
    }

    fn criterion(&self) -> Criterion {
        Criterion::new(Self, 1)
    }

    fn target_numbers<'a>(&self, columns: &Table<'a>, _: &Rows) -> Result<Table<'a>> {
        Ok(columns.clone())
    }

    fn read_target(&self, numbers: &Table, _: usize, rows: &TileRows, out: &mut [f64]) {
        numbers.columns()[0].read(rows, out);
    }

    fn link(&self) -> Link {
        Link::Elementwise(vec![Chain::default(); 2])
    }

    fn errors(&self, cases: &Cases) -> Vec<Option<f64>> {
        vec![cases.mean_error(0, |case| (case.outputs[1] - case.targets[0]).abs())]
    }

    fn score(&self, _: &Scored) -> Score {
        unreachable!("training needs no score")
    }

    fn has_noise(&self) -> bool {
        false
    }
}

#[test]
fn a_likelihood_may_be_negative_and_have_two_outputs_for_a_target() {
    let log_sigma = |x: &[f64]| x[1] - 2.5;
    let mean = |x: &[f64]| (2.0 * x[0]).sin();
    let mut fixture = Fixture::new(2000, |x, noise| mean(x) + log_sigma(x).exp() * noise);
    fixture.likelihood = std::sync::Arc::new(VaryingNoise);
    let (learner, _) = trained(&fixture, &fixture.config(&[6]), true);
    // The least that the loss can be is the mean of ln σ, plus ½.
    assert!((learner.state.loss + 2.0).abs() < 0.1, "{}", learner.state.loss);
    assert!(learner.state.methods().ends_with("lm with lbfgs"), "{}", learner.state.methods());

    let encoded = fixture.encoded();
    let outputs =
        Subset::new(&encoded, Rows::All(100)).outputs(&learner.config.shape, &learner.state.weights);
    for (row, outputs) in outputs.chunks(2).enumerate() {
        let x: Vec<f64> = encoded.data.inputs.columns().iter().map(|column| column.number(row)).collect();
        assert!(
            (outputs[0] - log_sigma(&x)).abs() < 0.3 && (outputs[1] - mean(&x)).abs() < 0.1,
            "{outputs:?} at {x:?}"
        );
    }
}
