//! Bayesian regularisation (MacKay 1992; Foresee and Hagan 1997): the data set their own weight decay.
//!
//! Weights come in groups, each with a prior precision α. If the data determine γ of a group's weights w, the
//! evidence is highest at α = γ/|w|², with a noise variance of SSE/(n − Σγ). Each input has a group of its own, so the
//! decay on a useless one grows without end: this is automatic relevance determination (ARD).

use crate::loss::Totals;
use crate::model::Evidence;
use crate::network::Shape;
use crate::policy::EvidencePolicy;
use crate::stats::mean;

/// The variance of rounding in a standardised target.
const LEAST_NOISE: f64 = 1e-28;
/// Added to γ, so that a group of zeros that nothing determines does not give 0/0.
const LEAST_COUNT: f64 = 1e-12;

/// One target's errors on some rows.
#[derive(Clone, Copy)]
pub struct MeanSquare {
    pub value: f64,
    /// The weight of the rows that have the target.
    pub rows: f64,
}

impl MeanSquare {
    /// Twice the mean loss. Outliers raise that of a robust loss, and the decay with it, which keeps a flexible network
    /// from chasing them.
    pub fn of(totals: &[Totals]) -> Vec<Self> {
        totals
            .iter()
            .map(|total| Self { value: 2.0 * total.loss / total.weight, rows: total.weight })
            .collect()
    }
}

/// For each row of each layer's matrix, its group; `None` for the outputs' biases, whose precision is fixed.
///
/// The first layer's rows are grouped by `ard_groups`. Every other layer has a group of weights, and every hidden
/// layer one of biases.
fn groups(shape: &Shape, ard_groups: &[usize]) -> Vec<Option<usize>> {
    let mut groups = Vec::new();
    for (index, layer) in shape.layers.iter().enumerate() {
        let of_biases = shape.inputs() + 2 * index;
        let is_output_layer = index + 1 == shape.layers.len();
        if layer.bias {
            groups.push(if is_output_layer { None } else { Some(of_biases) });
        }
        if index == 0 {
            groups.extend(ard_groups[..layer.inputs].iter().copied().map(Some));
        } else {
            groups.extend(vec![Some(of_biases + 1); layer.inputs]);
        }
    }
    groups
}

impl Evidence {
    /// The first guess, for so many targets that have a noise variance.
    pub(super) fn first(
        shape: &Shape,
        ard_groups: &[usize],
        noisy_targets: usize,
        policy: &EvidencePolicy,
    ) -> Self {
        let mut precisions = vec![policy.first_precision; shape.source_spans().count()];
        // The more inputs there are, the less each can matter.
        let inputs = ard_groups[..shape.inputs()].chunk_by(|a, b| a == b).count() as f64;
        precisions[usize::from(shape.layers[0].bias)..][..shape.inputs()]
            .fill(policy.first_precision * (inputs / policy.usual_inputs).max(1.0));
        if let Some(output) = shape.layers.last()
            && output.bias
        {
            let of_biases = precisions.len() - output.fan_in();
            precisions[of_biases] = policy.output_bias_precision;
        }
        Self {
            precisions,
            noise: vec![policy.first_noise; noisy_targets],
            final_noise: Vec::new(),
            effective_weights: 0.0,
        }
    }

    /// The geometric mean of the noise variances, or 1 if there are none. The objective is multiplied by it, to stay
    /// near the size of the loss.
    pub(super) fn typical_noise(&self) -> f64 {
        if self.noise.is_empty() {
            return 1.0;
        }
        mean(self.noise.iter().map(|variance| variance.ln())).exp()
    }

    /// Each weight's decay, for rows of `total_weight` in all.
    pub(super) fn decay(&self, shape: &Shape, total_weight: f64) -> Vec<f64> {
        let scale = self.typical_noise() / total_weight;
        let mut decay = vec![0.0; shape.weight_count()];
        for ((_, span), precision) in shape.source_spans().zip(&self.precisions) {
            decay[span].fill(precision * scale);
        }
        decay
    }

    /// Moves each α towards γ/|w|², given the `counts` γ of each row of each layer's matrix. Returns the mean change of
    /// a determined weight's precision, in logarithms.
    pub(super) fn update_precisions(
        &mut self,
        shape: &Shape,
        weights: &[f64],
        counts: &[f64],
        ard_groups: &[usize],
        policy: &EvidencePolicy,
    ) -> f64 {
        let groups = groups(shape, ard_groups);
        let mut group_counts = vec![0.0; shape.inputs() + 2 * shape.layers.len()];
        let mut group_squares = group_counts.clone();
        for (((_, span), count), group) in shape.source_spans().zip(counts).zip(&groups) {
            let Some(group) = *group else { continue };
            group_counts[group] += count;
            group_squares[group] += weights[span].iter().map(|weight| weight * weight).sum::<f64>();
        }
        let mut change = 0.0;
        for ((precision, count), group) in self.precisions.iter_mut().zip(counts).zip(&groups) {
            let Some(group) = *group else { continue };
            let factor = (group_counts[group] + LEAST_COUNT) / (group_squares[group] * *precision);
            let factor = factor.clamp(1.0 / policy.largest_change, policy.largest_change);
            *precision = (*precision * factor).clamp(policy.least_precision, policy.most_precision);
            change += count * factor.ln().abs();
        }
        self.final_noise.clear();
        self.effective_weights = counts.iter().sum();
        change / self.effective_weights.max(1.0)
    }

    /// SSE/(n − γ) for each target. The targets share γ evenly.
    pub(super) fn unbiased_variances(&self, errors: &[MeanSquare], policy: &EvidencePolicy) -> Vec<f64> {
        let used = self.effective_weights / errors.len() as f64;
        let unbiased =
            |&MeanSquare { value, rows }| value * rows / (rows - used).max(policy.least_freedom * rows);
        errors.iter().map(unbiased).collect()
    }

    /// Sets the noise from each target's errors in training, and on any `held_out` rows. Returns the largest change,
    /// in logarithms.
    pub(super) fn update_noise(
        &mut self,
        errors: &[MeanSquare],
        held_out: Option<&[MeanSquare]>,
        policy: &EvidencePolicy,
    ) -> f64 {
        let unbiased = self.unbiased_variances(errors, policy);
        let mut change = 0.0f64;
        for (target, variance) in self.noise.iter_mut().enumerate() {
            let floor =
                held_out.map_or(0.0, |errors| policy.held_out_floor * errors[target].value).max(LEAST_NOISE);
            let found = unbiased[target].max(floor).min(policy.largest_change * *variance);
            change = change.max((found / *variance).ln().abs());
            *variance = found;
        }
        change
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Evidence;
    use crate::network::{Activation, Shape};
    use crate::policy::EvidencePolicy;

    #[test]
    fn a_groups_precision_becomes_its_count_over_its_squares() {
        // The first two inputs are levels of one category, and the third is useless.
        let shape = Shape::new(3, &[], 1, Activation::Tanh);
        let policy = EvidencePolicy::default();
        let mut evidence = Evidence::first(&shape, &[0, 0, 2], 1, &policy);
        evidence.update_precisions(
            &shape,
            &[9.0, 1.0, 2.0, 1e-9],
            &[1.0, 0.8, 0.7, 0.1],
            &[0, 0, 2],
            &policy,
        );
        let expected = [
            policy.output_bias_precision,
            1.5 / 5.0,
            1.5 / 5.0,
            policy.first_precision * policy.largest_change,
        ];
        assert!(
            evidence.precisions.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-9)
        );
        assert!((evidence.effective_weights - 2.6).abs() < 1e-12);
    }

    #[test]
    fn the_noise_allows_for_the_weights_that_were_fitted_and_for_the_held_out_error() {
        let policy = EvidencePolicy::default();
        let first = Evidence {
            effective_weights: 20.0,
            ..Evidence::first(&Shape::new(1, &[], 1, Activation::Tanh), &[0], 1, &policy)
        };
        let noise = |held_out: f64| {
            let mut evidence = first.clone();
            let errors = |value| [MeanSquare { value, rows: 100.0 }];
            evidence.update_noise(&errors(0.008), Some(&errors(held_out)), &policy);
            evidence.noise[0]
        };
        assert!((noise(0.012) - 0.01).abs() < 1e-15);
        assert!((noise(0.2) - 0.06).abs() < 1e-15);
    }
}
