//! What a network needs of a loss: its value, gradient and curvature at the outputs, row by row. The losses
//! themselves are in `likelihood`.

mod criterion;
mod curvature;

use std::fmt::Debug;

use fearless_simd::prelude::*;

pub use self::criterion::{Criterion, Evaluate, Totals};
pub use self::curvature::Curvature;
use crate::simd::math::constant;
use crate::simd::{Real, Strip, Vector, steps, vectorized};
use crate::tiles::Tile;
use crate::value_scale::ValueScale;

/// How outputs are compared with targets. Most losses need only be a [`PointwiseLoss`].
pub trait Loss: Debug + Send + Sync {
    /// What the rest of training needs to know of it.
    fn form(&self) -> LossForm;

    /// Adds a tile's rows to its totals, and writes the gradient and the curvature.
    fn evaluate_single(&self, criterion: &Criterion, tile: LossTile<f32>);

    /// The same in double precision.
    fn evaluate_double(&self, criterion: &Criterion, tile: LossTile<f64>);
}

/// The properties of a loss.
#[derive(Clone, Copy, Debug)]
pub struct LossForm {
    /// The structure of its curvature.
    pub curvature: CurvatureForm,
    /// How its values are compared.
    pub value_scale: ValueScale,
    /// The error that users see, over the loss: 2 for half the squared error.
    pub error_per_loss: f64,
}

/// The structure of a loss's curvature in one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CurvatureForm {
    /// Diagonal, and the same in every row apart from the row's weight.
    Constant,
    /// Diagonal.
    Diagonal,
    /// diag(p) − p·pᵀ.
    Softmax,
}

/// A tile's rows, and the room for what a loss makes of them.
pub struct LossTile<'a, T> {
    /// Their targets and weights.
    pub tile: &'a Tile<T>,
    /// The network's outputs.
    pub outputs: &'a [Strip<T>],
    /// The weighted loss's derivative by each output.
    pub gradients: &'a mut [Strip<T>],
    /// Its curvature.
    pub curvature: &'a mut Curvature<T>,
    /// One for each target.
    pub totals: &'a mut [Totals],
}

/// A loss that compares each output with its own target.
pub trait PointwiseLoss: Debug + Send + Sync {
    /// See [`Loss::form`].
    const FORM: LossForm;

    /// Must be `#[inline(always)]`, so that it is compiled for each instruction set.
    fn compare<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(
        output: V,
        target: V,
        threshold: V,
    ) -> PointLoss<V>;
}

/// A loss at one output.
pub struct PointLoss<V> {
    pub loss: V,
    /// What users see: the squared error, or the log-loss.
    pub error: V,
    pub gradient: V,
    /// The second derivative, or a bound on it that is never negative.
    pub curvature: V,
}

impl<P: PointwiseLoss> Loss for P {
    fn form(&self) -> LossForm {
        P::FORM
    }

    fn evaluate_single(&self, criterion: &Criterion, tile: LossTile<f32>) {
        evaluate_pointwise::<P, f32>(criterion, tile);
    }

    fn evaluate_double(&self, criterion: &Criterion, tile: LossTile<f64>) {
        evaluate_pointwise::<P, f64>(criterion, tile);
    }
}

fn evaluate_pointwise<P: PointwiseLoss, T: Real>(criterion: &Criterion, room: LossTile<T>) {
    let LossTile { tile, outputs, gradients, curvature, totals } = room;
    vectorized!(simd => for (k, totals) in totals.iter_mut().enumerate() {
        let zero = constant(tile.weights.load(simd, 0), 0.0);
        let target_weight = constant(zero, criterion.target_weights[k]);
        let threshold = constant(zero, criterion.thresholds[k]);
        let mut sums = [zero; 3];
        for at in steps::<T, _>(simd, tile.rows) {
            let (target, weight) = target_and_weight(simd, tile, k, at);
            let point = P::compare(outputs[k].load(simd, at), target, threshold);
            sums = [weight.mul_add(point.loss, sums[0]), weight.mul_add(point.error, sums[1]), weight + sums[2]];
            gradients[k].store(at, weight * target_weight * point.gradient);
            curvature.diagonal[k].store(at, weight * target_weight * point.curvature);
        }
        *totals += Totals::from_lanes(sums);
    });
}

/// A missing target becomes zero, with no weight.
#[inline(always)]
pub fn target_and_weight<T: Real, S: Simd>(
    simd: S,
    tile: &Tile<T>,
    k: usize,
    at: usize,
) -> (Vector<T, S>, Vector<T, S>) {
    let target = tile.targets[k].load(simd, at);
    let is_missing = target.is_nan();
    let zero = constant(target, 0.0);
    (is_missing.select(zero, target), is_missing.select(zero, tile.weights.load(simd, at)))
}
