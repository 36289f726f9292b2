//! A network's outputs and errors row by row, for what is decided between rounds of training.

use super::loss::{Curvature, Totals};
use super::objective::NetworkObjective;
use super::{Criterion, Order, Packed};
use crate::parallel;
use crate::simd::{Real, Strip};
use crate::tiles::Tiles;

/// The geometric mean of the targets' mean losses, in which each counts equally whatever its noise.
pub fn balanced_loss(totals: &[Totals]) -> f64 {
    let present = totals.iter().filter(|total| total.weight != 0.0);
    let logarithms = present.map(|total| (total.loss / total.weight + f64::MIN_POSITIVE).ln());
    (logarithms.sum::<f64>() / totals.len() as f64).exp()
}

impl<T: Real> NetworkObjective<'_, T> {
    /// See [`balanced_loss`]. NaN after cancellation.
    pub fn balanced_loss(&self, weights: &[f64]) -> f64 {
        Some(balanced_loss(&self.totals(weights))).filter(|_| !self.cancel.is_cancelled()).unwrap_or(f64::NAN)
    }
    /// The outputs, row by row. NaN after cancellation.
    pub fn outputs(&self, weights: &[f64]) -> Vec<f64> {
        let packed = Packed::new(self.shape, weights);
        let of_tile = |index: usize| {
            let mut outputs = vec![f64::NAN; self.tiles.rows().span(index).len() * self.shape.outputs()];
            self.visit_tiles(index..index + 1, |work, tile| {
                work.pass.forward(&packed, tile, Order::Value);
                crate::simd::interleave(work.pass.outputs(), tile.rows, &mut outputs);
            });
            outputs
        };
        parallel::map(self.tiles.count(), of_tile).concat()
    }

    /// For each target, twice its mean loss, which for squared error is the mean square; and its rows'
    /// weight.
    pub fn mean_losses(&self, weights: &[f64]) -> Vec<(f64, f64)> {
        self.totals(weights).iter().map(|total| (2.0 * total.loss / total.weight, total.weight)).collect()
    }

    /// For each target, the size of its residual in each row that has it.
    pub fn residual_sizes(&self, weights: &[f64]) -> Vec<Vec<f64>> {
        let packed = Packed::new(self.shape, weights);
        let mut sizes = vec![Vec::new(); self.shape.outputs()];
        self.visit_tiles(0..self.tiles.count(), |work, tile| {
            work.pass.forward(&packed, tile, Order::Value);
            for ((sizes, outputs), targets) in sizes.iter_mut().zip(work.pass.outputs()).zip(&tile.targets) {
                let residuals = (0..tile.rows).map(|row| (outputs[row] - targets[row]).widen().abs());
                sizes.extend(residuals.filter(|size| !size.is_nan()));
            }
        });
        sizes
    }
}

impl Criterion {
    /// A [`balanced_loss`] on the scale of the loss that users see. With several targets it is only near
    /// that.
    pub fn shown_of_balanced(&self, loss: f64) -> f64 {
        let units = self.units.iter().sum::<f64>() / self.units.len() as f64;
        (loss * if self.is_for_quantities() { 2.0 * units } else { 1.0 }).min(f64::MAX)
    }

    /// Each target's totals, for `outputs` that are given row by row.
    pub fn totals(&self, tiles: &Tiles<f64>, outputs: &[f64]) -> Vec<Totals> {
        let width = outputs.len() / tiles.rows().count();
        let mut strips = Strip::zeros(width);
        let mut slopes = Strip::zeros(width);
        let mut curvature = Curvature::new(self.loss, width);
        let mut spare = None;
        let mut totals = vec![Totals::default(); self.target_weights.len()];
        for index in 0..tiles.count() {
            let rows = tiles.rows().span(index);
            crate::simd::deinterleave(&outputs[rows.start * width..rows.end * width], &mut strips);
            self.evaluate(tiles.get(index, &mut spare), &strips, (&mut slopes, &mut curvature), &mut totals);
        }
        totals
    }
}
