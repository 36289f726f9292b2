//! Losses on a network's outputs: their value, slope and curvature, row by row.
//!
//! Every loss's curvature in a row has the form S·Sᵀ with S = (I − p·1ᵀ)·diag(√h). For softmax, p holds
//! the probabilities and h = w·p, which gives w·(diag(p) − p·pᵀ). For the others p is zero.

use fearless_simd::prelude::*;

use super::Shape;
use crate::simd::math::{constant, exp, ln, logistic, softplus};
use crate::simd::{Real, Strip, Vector, multiply_strips, steps, sum_of_products, vectorized};
use crate::tiles::{Source, Tile};

/// How outputs are compared with targets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    /// Half the squared error of each output.
    Squared,
    /// The same up to a threshold, and growing only in proportion beyond it.
    Huber,
    /// Half the squared error, but nothing for an output beyond its target, as seen from ½.
    Cutoff,
    /// Cross-entropy for two classes: the one output is the log-odds of the second.
    Logistic,
    /// Cross-entropy of the outputs' softmax.
    Softmax,
}

/// A loss, with what each target counts for in it and in the figure that users see.
#[derive(Clone, Debug)]
pub struct Criterion {
    /// The loss.
    pub loss: Loss,
    /// The factor on each target's loss in the objective.
    pub target_weights: Vec<f64>,
    /// The factor that turns each target's error into the user's units.
    pub units: Vec<f64>,
    /// For each target, the residual at which Huber's loss turns straight.
    pub thresholds: Vec<f64>,
}

/// Weighted sums over rows, for one target.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    /// Of the loss, without the target's importance.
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
    #[inline(always)]
    fn from_lanes<S: Simd, V: SimdFloat<S, Element: Real>>([loss, error, weight]: [V; 3]) -> Self {
        Self {
            loss: loss.reduce_sum().widen(),
            error: error.reduce_sum().widen(),
            weight: weight.reduce_sum().widen(),
        }
    }
}

/// The loss's curvature in each row of a tile.
pub struct Curvature<T> {
    /// h, until [`Curvature::take_roots`] makes it √h.
    pub diagonal: Vec<Strip<T>>,
    /// p; empty unless the loss is softmax.
    probabilities: Vec<Strip<T>>,
}

impl<T: Real> Curvature<T> {
    pub fn new(loss: Loss, outputs: usize) -> Self {
        let probabilities = Strip::zeros(if loss == Loss::Softmax { outputs } else { 0 });
        Self { diagonal: Strip::zeros(outputs), probabilities }
    }

    /// Must follow [`Criterion::evaluate`] before S is applied.
    pub fn take_roots(&mut self, rows: usize) {
        vectorized!(simd => for strip in &mut self.diagonal {
            for at in steps::<T, _>(simd, rows) {
                strip.store(at, strip.load(simd, at).sqrt());
            }
        });
    }

    /// Multiplies each row by S.
    pub fn apply_root(&self, strips: &mut [Strip<T>], rows: usize) {
        multiply_strips(strips, &self.diagonal, rows);
        if self.probabilities.is_empty() {
            return;
        }
        vectorized!(simd => for at in steps::<T, _>(simd, rows) {
            let mut total = strips[0].load(simd, at);
            for strip in &strips[1..] {
                total += strip.load(simd, at);
            }
            for (strip, p) in strips.iter_mut().zip(&self.probabilities) {
                strip.store(at, strip.load(simd, at) - total * p.load(simd, at));
            }
        });
    }

    /// Multiplies each row by Sᵀ.
    pub fn apply_root_transposed(&self, strips: &mut [Strip<T>], rows: usize) {
        if !self.probabilities.is_empty() {
            let mut mean = Strip::filled(0.0);
            vectorized!(simd => {
                sum_of_products(simd, &mut mean, (strips, &self.probabilities), rows);
                for strip in strips.iter_mut() {
                    for at in steps::<T, _>(simd, rows) {
                        strip.store(at, strip.load(simd, at) - mean.load(simd, at));
                    }
                }
            });
        }
        multiply_strips(strips, &self.diagonal, rows);
    }
}

impl Criterion {
    /// `targets` targets that count equally and need no change of units.
    pub fn plain(loss: Loss, targets: usize) -> Self {
        Self {
            loss,
            target_weights: vec![1.0; targets],
            units: vec![1.0; targets],
            thresholds: vec![1.0; targets],
        }
    }

    /// Whether its targets are measured with noise, as opposed to being classes.
    pub fn is_for_quantities(&self) -> bool {
        !matches!(self.loss, Loss::Logistic | Loss::Softmax)
    }

    /// The figure that users see: mean squared error in their units, or mean log-loss.
    pub fn loss_shown(&self, totals: &[Totals]) -> f64 {
        let error: f64 = totals.iter().zip(&self.units).map(|(total, factor)| total.error * factor).sum();
        error / totals.iter().map(|total| total.weight).sum::<f64>()
    }

    /// Whether its curvature is the same in every row, apart from the row's weight.
    pub fn is_uniform(&self, shape: &Shape, source: &dyn Source) -> bool {
        let linear_outputs = shape.layers.last().is_some_and(|layer| layer.activation.is_none());
        linear_outputs && self.loss == Loss::Squared && !source.has_missing()
    }

    /// Adds a tile's rows to `totals`, and writes the loss's slopes and curvature at `outputs`.
    pub(super) fn evaluate<T: Real>(
        &self,
        tile: &Tile<T>,
        outputs: &[Strip<T>],
        (slopes, curvature): (&mut [Strip<T>], &mut Curvature<T>),
        totals: &mut [Totals],
    ) {
        if self.loss == Loss::Softmax {
            totals[0] += vectorized!(simd => softmax(simd, tile, outputs, slopes, curvature));
            return;
        }
        vectorized!(simd => for (k, totals) in totals.iter_mut().enumerate() {
                    let zero = constant(tile.weights.load(simd, 0), 0.0);
                    let target_weights = constant(zero, self.target_weights[k]);
        let threshold = constant(zero, self.thresholds[k]);
                    let mut sums = [zero; 3];
                    for at in steps::<T, _>(simd, tile.rows) {
                        let (target, weight) = target_and_weight(simd, tile, k, at);
                        let [loss, error, slope, bend] = self.loss.compare(outputs[k].load(simd, at), target, threshold);
                        sums = [weight.mul_add(loss, sums[0]), weight.mul_add(error, sums[1]), weight + sums[2]];
                        slopes[k].store(at, weight * target_weights * slope);
                        curvature.diagonal[k].store(at, weight * target_weights * bend);
                    }
                    *totals += Totals::from_lanes(sums);
                });
    }
}

impl Loss {
    /// For one output on its own: the loss, the error that users see, and the loss's two derivatives.
    #[inline(always)]
    fn compare<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(
        self,
        output: V,
        target: V,
        threshold: V,
    ) -> [V; 4] {
        let one = constant(output, 1.0);
        if self == Self::Logistic {
            // The log-odds of the wrong class: working from these keeps small probabilities precise.
            let sign = one - target - target;
            let wrong = logistic(constant(output, negligible_logit::<T>()).max(sign * output));
            let loss = softplus(sign * output);
            return [loss, loss, sign * wrong, wrong * (one - wrong).max(T::of(T::PRECISION))];
        }
        let mut residual = output - target;
        let mut bend = one;
        if self == Self::Huber {
            // The curvature is that of the parabola that touches the loss from above, and so is never zero.
            let slope = residual.max(-threshold).min(threshold);
            let bend = threshold / residual.abs().max(threshold);
            return [slope * (residual - slope * T::of(0.5)), residual * residual, slope, bend];
        }
        if self == Self::Cutoff {
            let zero = constant(output, 0.0);
            let beyond = (residual * (target - T::of(0.5))).simd_gt(zero);
            (residual, bend) = (beyond.select(zero, residual), beyond.select(zero, one));
        }
        let square = residual * residual;
        [square * T::of(0.5), square, residual, bend]
    }
}

/// Probabilities are kept above the square of the precision: smaller ones change nothing, and their
/// products would be subnormal, which is slow.
#[inline(always)]
fn negligible_logit<T: Real>() -> f64 {
    -2.0 * f64::from(T::MANTISSA_BITS) * std::f64::consts::LN_2
}

/// A gap becomes a target of zero with no weight.
#[inline(always)]
fn target_and_weight<T: Real, S: Simd>(
    simd: S,
    tile: &Tile<T>,
    k: usize,
    at: usize,
) -> (Vector<T, S>, Vector<T, S>) {
    let target = tile.targets[k].load(simd, at);
    let gap = target.is_nan();
    let zero = constant(target, 0.0);
    (gap.select(zero, target), gap.select(zero, tile.weights.load(simd, at)))
}

#[inline(always)]
fn softmax<T: Real, S: Simd>(
    simd: S,
    tile: &Tile<T>,
    logits: &[Strip<T>],
    slopes: &mut [Strip<T>],
    curvature: &mut Curvature<T>,
) -> Totals {
    let zero = constant(tile.weights.load(simd, 0), 0.0);
    let one = constant(zero, 1.0);
    let floor = constant(zero, negligible_logit::<T>());
    let mut total_loss = zero;
    let mut total_weight = zero;
    for at in steps::<T, S>(simd, tile.rows) {
        let (class, weight) = target_and_weight(simd, tile, 0, at);
        let mut largest = logits[0].load(simd, at);
        for logit in logits {
            largest = largest.max(logit.load(simd, at));
        }
        let mut sum = zero;
        let mut own = zero;
        let mut k = zero;
        for (logit, power) in logits.iter().zip(&mut curvature.probabilities) {
            let logit = logit.load(simd, at) - largest;
            power.store(at, exp(floor.max(logit)));
            sum += power.load(simd, at);
            own = k.simd_eq(class).select(logit, own);
            k += one;
        }
        total_loss = weight.mul_add(ln(sum) - own, total_loss);
        total_weight += weight;
        let inverse = sum.recip();
        let mut k = zero;
        for ((slope, p), h) in
            slopes.iter_mut().zip(&mut curvature.probabilities).zip(&mut curvature.diagonal)
        {
            let probability = p.load(simd, at) * inverse;
            p.store(at, probability);
            h.store(at, weight * probability);
            slope.store(at, weight * probability - k.simd_eq(class).select(weight, zero));
            k += one;
        }
    }
    Totals::from_lanes([total_loss, total_loss, total_weight])
}
