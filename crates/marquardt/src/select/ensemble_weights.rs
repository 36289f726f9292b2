//! Weighs an ensemble's architectures by their losses on held-out rows.
//!
//! With L an architecture's loss on n rows, and L₀ the best one's, its weight is (L₀/L)^(c·√n). For a loss that may be
//! negative, exp(L₀ − L) takes the place of L₀/L.

use super::candidate::Candidate;
use super::context::FitContext;
use super::out_of_fold::OutOfFold;
use crate::likelihood::Likelihood;
use crate::loss::Criterion;
use crate::policy::{CalibrationPolicy, RacePolicy};
use crate::train::Subset;
use crate::value_scale::ValueScale;

/// The loss by which rivals are compared on held-out rows.
pub struct HeldOutLoss<'a> {
    likelihood: &'a dyn Likelihood,
    /// The likelihood's, with the lowest threshold that any network found for each target.
    criterion: Criterion,
    rows_are_dependent: bool,
    rows_per_point: f64,
    policy: &'a RacePolicy,
    calibration: &'a CalibrationPolicy,
}

impl<'a> HeldOutLoss<'a> {
    pub fn new<'c>(context: &FitContext<'a>, candidates: impl IntoIterator<Item = &'c Candidate<'a>>) -> Self
    where
        'a: 'c,
    {
        let likelihood = context.likelihood();
        let mut criterion = likelihood.criterion();
        for candidate in candidates {
            let found = &candidate.learner.hyperparameters.criterion.thresholds;
            for (threshold, found) in criterion.thresholds.iter_mut().zip(found) {
                *threshold = threshold.min(*found);
            }
        }
        Self {
            likelihood,
            criterion,
            rows_are_dependent: context.folds.dependence.is_some(),
            rows_per_point: context.folds.rows_per_point(),
            policy: &context.policy().race,
            calibration: &context.policy().calibration,
        }
    }

    pub fn of(&self, rival: &OutOfFold) -> f64 {
        self.of_outputs(&rival.rows, rival.outputs().to_vec())
    }

    /// The factor that makes these logits likeliest; 1 for other outputs.
    pub fn logit_factor(&self, rows: &Subset, outputs: Vec<f64>) -> f64 {
        self.likelihood.temperature_scaling(&rows.cases(outputs), self.calibration).unwrap_or(1.0)
    }

    /// The logarithm of the probability of these rows' targets, but for a constant. Any noise is at its likeliest.
    pub fn log_likelihood(&self, rows: &Subset, outputs: Vec<f64>) -> f64 {
        let loss = self.of_outputs(rows, outputs);
        let per_row = if self.likelihood.has_noise() { 0.5 * loss.max(f64::MIN_POSITIVE).ln() } else { loss };
        (-per_row * self.telling_rows(rows) as f64).max(f64::MIN)
    }

    /// A weight for each of these rivals on the same rows, of which the best has 1 and a dropped one 0.
    pub fn weights(&self, rivals: &[OutOfFold]) -> Vec<f64> {
        let losses: Vec<f64> = rivals.iter().map(|rival| self.of(rival)).collect();
        weights_of_losses(
            &losses,
            self.telling_rows(&rivals[0].rows),
            self.criterion.form().value_scale,
            self.policy,
        )
    }

    /// How many independent rows these are worth. Replicates share a model's error at their point.
    fn telling_rows(&self, rows: &Subset) -> usize {
        let points = (rows.count() as f64 / self.rows_per_point).ceil() as usize;
        if self.rows_are_dependent { points.min(self.policy.dependent_rows) } else { points }
    }

    /// How much lower one loss is than another, on the scale on which gains add up.
    pub fn gain(&self, before: f64, after: f64) -> f64 {
        self.criterion.form().value_scale.gain(before, after)
    }

    pub fn of_outputs(&self, rows: &Subset, mut outputs: Vec<f64>) -> f64 {
        // Every network misses an outlier by as much, and that would make all their losses alike.
        if let Some(robust) = self.likelihood.robust() {
            let limits: Vec<f64> = self
                .criterion
                .thresholds
                .iter()
                .map(|threshold| self.policy.largest_error * threshold)
                .collect();
            let mut cases = rows.cases(outputs);
            robust.limit_errors(&mut cases, &limits);
            outputs = cases.outputs.into_iter().collect();
        }
        // `min` also turns NaN into the worst loss.
        self.criterion.balanced_loss(&rows.totals(&self.criterion, &outputs)).min(f64::MAX)
    }
}

fn weights_of_losses(losses: &[f64], rows: usize, scale: ValueScale, policy: &RacePolicy) -> Vec<f64> {
    let best = losses.iter().copied().fold(f64::INFINITY, f64::min);
    let exponent = policy.weight_exponent * (rows as f64).sqrt();
    let weights = losses.iter().map(|&loss| scale.relative_weight(loss, best, exponent));
    weights.map(|weight| if weight < policy.negligible_weight { 0.0 } else { weight }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::RacePolicy;
    use crate::value_scale::ValueScale;

    #[test]
    fn the_same_losses_are_told_further_apart_by_more_rows() {
        let weights =
            |rows| weights_of_losses(&[2.0, 1.0, f64::MAX], rows, ValueScale::Ratio, &RacePolicy::default());
        assert_eq!(weights(100), [0.25, 1.0, 0.0]);
        assert_eq!(weights(400), [0.0, 1.0, 0.0]);
    }

    #[test]
    fn the_lowest_of_negative_losses_has_the_most_weight() {
        let weights =
            weights_of_losses(&[-2.0, -2.5, 0.5], 100, ValueScale::Difference, &RacePolicy::default());
        assert_eq!(weights, [(-1f64).exp(), 1.0, 0.0]);
    }
}
