//! Three or more classes. The outputs are their logits, and the loss is the cross-entropy of the softmax.

use fearless_simd::prelude::*;

use super::{Cases, Likelihood, Link, Score, Scored};
use crate::data::{Classes, Table};
use crate::error::Result;
use crate::loss::{Criterion, Curvature, CurvatureForm, Loss, LossForm, LossTile, Totals, target_and_weight};
use crate::policy::CalibrationPolicy;
use crate::simd::math::{constant, exp, ln};
use crate::simd::vectors::{self, assign_scaled, dot};
use crate::simd::{Real, Strip, steps, vectorized};
use crate::stats::{argmax, bisect, mean};
use crate::tiles::{Rows, Tile, TileRows};
use crate::value_scale::ValueScale;

/// Halvings of the range of temperatures, which find one to a fifth of a percent.
const HALVINGS: usize = 10;

/// ln Σₖ exp(zₖ) − z of the row's class.
#[derive(Debug)]
pub struct SoftmaxLoss;

impl Loss for SoftmaxLoss {
    fn form(&self) -> LossForm {
        LossForm { curvature: CurvatureForm::Softmax, value_scale: ValueScale::Ratio, error_per_loss: 1.0 }
    }

    fn evaluate_single(&self, _: &Criterion, tile: LossTile<f32>) {
        evaluate(tile);
    }

    fn evaluate_double(&self, _: &Criterion, tile: LossTile<f64>) {
        evaluate(tile);
    }
}

fn evaluate<T: Real>(room: LossTile<T>) {
    let LossTile { tile, outputs, gradients, curvature, totals } = room;
    totals[0] += vectorized!(simd => softmax(simd, tile, outputs, gradients, curvature));
}

/// Probabilities are kept above the square of the precision: smaller ones change nothing, and their
/// products would be subnormal, which is slow.
#[inline(always)]
pub fn negligible_logit<T: Real>() -> f64 {
    -2.0 * f64::from(T::MANTISSA_BITS) * std::f64::consts::LN_2
}

#[inline(always)]
fn softmax<T: Real, S: Simd>(
    simd: S,
    tile: &Tile<T>,
    logits: &[Strip<T>],
    gradients: &mut [Strip<T>],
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
        let mut of_class = zero;
        let mut k = zero;
        for (logit, power) in logits.iter().zip(&mut curvature.probabilities) {
            let logit = logit.load(simd, at) - largest;
            power.store(at, exp(floor.max(logit)));
            sum += power.load(simd, at);
            of_class = k.simd_eq(class).select(logit, of_class);
            k += one;
        }
        total_loss = weight.mul_add(ln(sum) - of_class, total_loss);
        total_weight += weight;
        let inverse = sum.recip();
        let mut k = zero;
        for ((gradient, p), h) in
            gradients.iter_mut().zip(&mut curvature.probabilities).zip(&mut curvature.diagonal)
        {
            let probability = p.load(simd, at) * inverse;
            p.store(at, probability);
            h.store(at, weight * probability);
            gradient.store(at, weight * probability - k.simd_eq(class).select(weight, zero));
            k += one;
        }
    }
    Totals::from_lanes([total_loss, total_loss, total_weight])
}

#[derive(Debug)]
pub struct Categorical(pub Classes);

impl Likelihood for Categorical {
    fn outputs(&self) -> usize {
        self.0.labels.len()
    }

    fn criterion(&self) -> Criterion {
        Criterion::new(SoftmaxLoss, 1)
    }

    fn target_numbers<'a>(&self, columns: &Table<'a>, rows: &Rows) -> Result<Table<'a>> {
        self.0.numbers(columns, rows)
    }

    fn read_target(&self, numbers: &Table, _: usize, rows: &TileRows, out: &mut [f64]) {
        numbers.columns()[0].read(rows, out);
    }

    fn link(&self) -> Link {
        Link::Softmax(self.outputs())
    }

    fn errors(&self, cases: &Cases) -> Vec<Option<f64>> {
        cases.error_rate(|case| argmax(case.outputs) as f64 == case.targets[0])
    }

    fn score(&self, scored: &Scored) -> Score {
        Score::Classes(scored.classes(&self.0))
    }

    fn has_noise(&self) -> bool {
        false
    }

    fn classes(&self) -> Option<&Classes> {
        Some(&self.0)
    }

    fn temperature_scaling(&self, cases: &Cases, policy: &CalibrationPolicy) -> Option<f64> {
        Some(inverse_temperature(cases, policy))
    }
}

/// Temperature scaling (Guo and others 2017): the β for which softmax(β·z) has the least cross-entropy.
///
/// As in Platt's method, the labels are smoothed by ε = 1/(Σw + 2), so that none is taken as certain. The loss's
/// derivative by β is Σ w·(Σₖ pₖ·zₖ − (1 − ε)·z of the class − ε·mean z), which only rises. A prior keeps β near 1
/// unless there are rows enough to move it.
pub fn inverse_temperature(cases: &Cases, policy: &CalibrationPolicy) -> f64 {
    let smoothing = 1.0 / (cases.weights.iter().sum::<f64>() + 2.0);
    let classes = cases.outputs.ncols();
    // With each row's largest logit at 0, no exponential overflows.
    let mut logits = Vec::with_capacity(cases.outputs.len());
    let mut of_labels = 0.0;
    for case in cases.iter() {
        let largest = case.outputs.iter().copied().fold(f64::MIN, f64::max);
        logits.extend(case.outputs.iter().map(|logit| logit - largest));
        let of_class = (1.0 - smoothing) * case.outputs[case.targets[0] as usize];
        let of_all = smoothing * mean(case.outputs.iter().copied());
        of_labels += case.weight * (of_class + of_all - largest);
    }
    let mut powers = vec![0.0; logits.len()];
    let is_too_low = |exponent: f64| {
        let factor = exponent.exp2();
        assign_scaled(&mut powers, factor, &logits);
        vectors::exp(&mut powers);
        let rows = powers.chunks(classes).zip(logits.chunks(classes)).zip(&cases.weights);
        let expected: f64 = rows
            .map(|((powers, logits), weight)| weight * dot(powers, logits) / powers.iter().sum::<f64>())
            .sum();
        let of_prior = factor.ln() / (policy.log_factor_deviation.powi(2) * factor);
        expected - of_labels + of_prior < 0.0
    };
    bisect(policy.lowest_logit_exponent, policy.highest_logit_exponent, HALVINGS, is_too_low).exp2()
}

#[cfg(test)]
mod tests {
    use super::{Cases, *};
    use crate::policy::CalibrationPolicy;

    #[test]
    fn logits_that_are_twice_too_large_are_halved() {
        // The first class is right six times in eight, which is odds of 6 : 1 : 1.
        let case = |row: u32| ([2.0 * 6f64.ln(), 0.0, 0.0], [f64::from((row % 8).saturating_sub(5))]);
        let cases = Cases::listed(&(0..8000).map(case).collect::<Vec<_>>());
        assert!((inverse_temperature(&cases, &CalibrationPolicy::default()) - 0.5).abs() < 2e-3);
    }
}
