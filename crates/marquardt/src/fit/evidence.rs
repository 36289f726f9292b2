//! Bayesian regularisation (MacKay 1992; Foresee and Hagan 1997): the data set their own weight decay.
//!
//! Weights come in groups c, each with a precision α. If the data determine γ of a group's weights, the
//! evidence is highest at α = γ/|w|², with a noise variance of SSE/(n − Σγ). Each input has a group of
//! its own, so the decay on a useless one grows without end.

use crate::model::Evidence;
use crate::network::Shape;

/// The most that one update changes a precision by: the weights are never quite at their minimum.
const LARGEST_CHANGE: f64 = 4.0;
const FIRST_PRECISION: f64 = 0.3;
const FIRST_NOISE: f64 = 0.03;
/// The noise is at least this share of the error on held-out rows, however well the others are fitted.
pub(super) const HELD_OUT_FLOOR: f64 = 0.3;
const PRECISIONS: (f64, f64) = (1e-6, 1e7);
/// On the outputs' biases: next to nothing, but it keeps the curvature invertible.
const OUTPUT_BIAS_PRECISION: f64 = 1e-2;
/// The variance of rounding in a standardised target.
const LEAST_NOISE: f64 = 1e-28;

impl Evidence {
    /// A light decay, under which a network learns something before it is judged. `noisy_targets` is
    /// the number of quantities predicted, and zero for classes.
    pub(super) fn first(shape: &Shape, noisy_targets: usize) -> Self {
        let mut precisions = vec![FIRST_PRECISION; shape.source_spans().count()];
        if let Some(output) = shape.layers.last().filter(|layer| layer.bias) {
            let place = precisions.len() - output.fan_in();
            precisions[place] = OUTPUT_BIAS_PRECISION;
        }
        Self {
            precisions,
            noise: vec![FIRST_NOISE; noisy_targets],
            final_noise: Vec::new(),
            effective_weights: 0.0,
        }
    }

    /// The noise variance that the objective is multiplied by, to keep it near the size of the loss.
    pub(super) fn typical_noise(&self) -> f64 {
        (self.noise.iter().map(|variance| variance.ln()).sum::<f64>() / self.noise.len().max(1) as f64).exp()
    }

    /// Each weight's decay, for rows of `total_weight` in all.
    pub(super) fn decay(&self, shape: &Shape, total_weight: f64) -> Vec<f64> {
        let scale = self.typical_noise() / total_weight;
        shape
            .source_spans()
            .zip(&self.precisions)
            .flat_map(|((_, span), precision)| span.map(move |_| precision * scale))
            .collect()
    }

    /// Sets the precisions from how many weights are `determined` in each row of each layer's matrix.
    /// Rows of the first layer are grouped by `input_groups`. Returns the mean change of a determined
    /// weight's precision, in logarithms.
    pub(super) fn update_precisions(
        &mut self,
        shape: &Shape,
        weights: &[f64],
        determined: &[f64],
        input_groups: &[usize],
    ) -> f64 {
        let top = shape.layers.len() - 1;
        let inputs = input_groups.len();
        let group_of = |(layer, source): (usize, usize)| match (
            layer,
            source.checked_sub(usize::from(shape.layers[layer].bias)),
        ) {
            (_, None) if layer == top => None,
            (0, Some(input)) => Some(input_groups[input]),
            (_, input) => Some(inputs + 2 * layer + usize::from(input.is_some())),
        };
        let mut sums = vec![(0.0, 0.0); inputs + 2 * top + 2];
        for ((place, span), count) in shape.source_spans().zip(determined) {
            if let Some(group) = group_of(place) {
                sums[group].0 += count;
                sums[group].1 += weights[span].iter().map(|weight| weight * weight).sum::<f64>();
            }
        }
        let mut change = 0.0;
        for (((place, _), precision), count) in shape.source_spans().zip(&mut self.precisions).zip(determined)
        {
            if let Some((determined, squares)) = group_of(place).map(|group| sums[group]) {
                let factor = ((determined + 1e-12) / (squares * *precision))
                    .clamp(1.0 / LARGEST_CHANGE, LARGEST_CHANGE);
                *precision = (*precision * factor).clamp(PRECISIONS.0, PRECISIONS.1);
                change += count * factor.ln().abs();
            }
        }
        self.final_noise.clear();
        self.effective_weights = determined.iter().sum();
        change / self.effective_weights.max(1.0)
    }

    /// SSE/(n − γ) for each target, from its mean squared error and rows. The targets share γ evenly.
    pub(super) fn unbiased_variances(&self, errors: &[(f64, f64)]) -> Vec<f64> {
        let each = self.effective_weights / errors.len() as f64;
        errors
            .iter()
            .map(|&(mean_square, rows)| mean_square * rows / (rows - each).max(0.02 * rows))
            .collect()
    }

    /// Sets the noise from each target's mean squared error and rows, in training and `held` out.
    /// Returns the largest change, in logarithms.
    pub(super) fn update_noise(&mut self, errors: &[(f64, f64)], held: Option<&[(f64, f64)]>) -> f64 {
        let unbiased = self.unbiased_variances(errors);
        let mut change = 0.0f64;
        for (target, (variance, unbiased)) in self.noise.iter_mut().zip(unbiased).enumerate() {
            let floor = held.map_or(0.0, |held| HELD_OUT_FLOOR * held[target].0).max(LEAST_NOISE);
            let found = unbiased.max(floor).min(LARGEST_CHANGE * *variance);
            change = change.max((found / *variance).ln().abs());
            *variance = found;
        }
        change
    }
}
