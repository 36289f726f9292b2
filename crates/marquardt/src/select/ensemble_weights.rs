//! Weighs an ensemble's architectures by their losses on held-out rows.
//!
//! With L an architecture's loss on n rows, and L₀ the best one's, its weight is (L₀/L)^(c·√n). For a loss that may be
//! negative, exp(L₀ − L) takes the place of L₀/L.

use super::candidate::Candidate;
use super::context::FitContext;
use crate::likelihood::Likelihood;
use crate::loss::Criterion;
use crate::parallel;
use crate::policy::RacePolicy;
use crate::value_scale::ValueScale;

/// A weight for each team of networks, of which the best has 1 and a dropped one 0. The nth network of every team must
/// hold out the same rows.
pub fn ensemble_weights(context: &FitContext, teams: &[Vec<&Candidate>]) -> Vec<f64> {
    let policy = &context.policy().race;
    let shared_folds = teams.iter().map(Vec::len).min().unwrap_or(0);
    let rows = teams[0][..shared_folds].iter().flat_map(|candidate| candidate.evaluation_rows().rows.iter());
    let held_out = teams[0][0].evaluation_rows().with_rows(rows.collect());
    let criterion = shared_criterion(context.likelihood(), teams);
    let loss_of_team = |index: usize| {
        let networks = &teams[index][..shared_folds];
        let mut outputs: Vec<f64> =
            networks.iter().flat_map(|candidate| candidate.outputs(candidate.evaluation_rows())).collect();
        // Every network misses an outlier by as much, and that would make all their losses alike.
        if let Some(robust) = context.likelihood().robust() {
            let limits: Vec<f64> =
                criterion.thresholds.iter().map(|threshold| policy.largest_error * threshold).collect();
            let mut cases = held_out.cases(outputs);
            robust.limit_errors(&mut cases, &limits);
            outputs = cases.outputs.into_iter().collect();
        }
        // `min` also turns NaN into the worst loss.
        criterion.balanced_loss(&held_out.totals(&criterion, &outputs)).min(f64::MAX)
    };
    let losses = parallel::side_by_side(teams.len(), loss_of_team);
    let rows_are_dependent = context.folds.dependence.is_some();
    let rows =
        if rows_are_dependent { held_out.count().min(policy.dependent_rows) } else { held_out.count() };
    weights_of_losses(&losses, rows, criterion.form().value_scale, policy)
}

/// The likelihood's, with the lowest threshold that any network found for each target.
fn shared_criterion(likelihood: &dyn Likelihood, teams: &[Vec<&Candidate>]) -> Criterion {
    let mut criterion = likelihood.criterion();
    for candidate in teams.iter().flatten() {
        let found = &candidate.learner.hyperparameters.criterion.thresholds;
        for (threshold, found) in criterion.thresholds.iter_mut().zip(found) {
            *threshold = threshold.min(*found);
        }
    }
    criterion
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
