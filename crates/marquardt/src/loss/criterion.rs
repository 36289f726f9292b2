//! A loss with its parameters for each target, and its sums over rows.

use std::sync::Arc;

use fearless_simd::prelude::*;

use super::{Curvature, Loss, LossForm, LossTile};
use crate::simd::{Real, Strip, deinterleave};
use crate::stats::mean;
use crate::tiles::Tiles;

/// A loss, with what each target counts for in it and in the figure that users see.
#[derive(Clone, Debug)]
pub struct Criterion {
    /// The loss.
    pub loss: Arc<dyn Loss>,
    /// The factor on each target's loss in the objective.
    pub target_weights: Vec<f64>,
    /// The factor that turns each target's error into the user's units.
    pub target_variances: Vec<f64>,
    /// For each target, the residual at which a robust loss turns straight.
    pub thresholds: Vec<f64>,
}

/// Evaluation in precision `T`. It lets generic code reach the one of a [`Loss`]'s two kernels that it needs.
pub trait Evaluate<T>: Sync {
    /// See [`Loss::evaluate_single`].
    fn evaluate(&self, tile: LossTile<T>);
}

impl Evaluate<f32> for Criterion {
    fn evaluate(&self, tile: LossTile<f32>) {
        self.loss.evaluate_single(self, tile);
    }
}

impl Evaluate<f64> for Criterion {
    fn evaluate(&self, tile: LossTile<f64>) {
        self.loss.evaluate_double(self, tile);
    }
}

impl Criterion {
    /// `targets` targets that count equally and need no change of units.
    pub fn new(loss: impl Loss + 'static, targets: usize) -> Self {
        Self {
            loss: Arc::new(loss),
            target_weights: vec![1.0; targets],
            target_variances: vec![1.0; targets],
            thresholds: vec![1.0; targets],
        }
    }

    /// The properties of its loss.
    pub fn form(&self) -> LossForm {
        self.loss.form()
    }

    /// Totals of no rows, one for each target.
    pub fn empty_totals(&self) -> Vec<Totals> {
        vec![Totals::default(); self.target_weights.len()]
    }

    /// Each target's totals, for `outputs` that are given row by row.
    pub fn totals(&self, tiles: &Tiles<f64>, outputs: &[f64]) -> Vec<Totals> {
        let width = outputs.len() / tiles.rows().count();
        let mut strips = Strip::zeros(width);
        let mut gradients = Strip::zeros(width);
        let mut curvature = Curvature::new(self.form().curvature, width);
        let mut totals = self.empty_totals();
        let mut spare = None;
        for index in 0..tiles.count() {
            let rows = tiles.rows().span(index);
            deinterleave(&outputs[rows.start * width..rows.end * width], &mut strips);
            self.evaluate(LossTile {
                tile: tiles.get(index, &mut spare),
                outputs: &strips,
                gradients: &mut gradients,
                curvature: &mut curvature,
                totals: &mut totals,
            });
        }
        totals
    }

    /// The loss as the objective has it, summed over the rows.
    pub fn weighted_loss(&self, totals: &[Totals]) -> f64 {
        totals.iter().zip(&self.target_weights).map(|(total, weight)| total.loss * weight).sum()
    }

    /// The figure that users see: mean squared error in their units, or mean log-loss.
    pub fn reported_loss(&self, totals: &[Totals]) -> f64 {
        let errors =
            totals.iter().zip(&self.target_variances).map(|(total, variance)| total.error * variance);
        errors.sum::<f64>() / totals.iter().map(|total| total.weight).sum::<f64>()
    }

    /// A mean of the targets' mean losses in which each counts equally, whatever its noise.
    pub fn balanced_loss(&self, totals: &[Totals]) -> f64 {
        let present = totals.iter().filter(|total| total.weight != 0.0);
        self.form().value_scale.mean(present.map(|total| total.loss / total.weight), totals.len())
    }

    /// A balanced loss on the scale of the reported one. With several targets it is only near that.
    pub fn report_balanced(&self, loss: f64) -> f64 {
        let factor = self.form().error_per_loss * mean(self.target_variances.iter().copied());
        (loss * factor).min(f64::MAX)
    }
}

/// Weighted sums over rows, for one target.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    /// Of the loss, without the target's weight.
    pub loss: f64,
    /// Of the squared error or log-loss.
    pub error: f64,
    /// Of the weights of rows that have the target.
    pub weight: f64,
}

impl std::ops::AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.loss += other.loss;
        self.error += other.error;
        self.weight += other.weight;
    }
}

impl Totals {
    /// Sums vectors of the three across their lanes.
    #[inline(always)]
    pub fn from_lanes<S: Simd, V: SimdFloat<S, Element: Real>>([loss, error, weight]: [V; 3]) -> Self {
        Self {
            loss: loss.reduce_sum().widen(),
            error: error.reduce_sum().widen(),
            weight: weight.reduce_sum().widen(),
        }
    }
}
