//! Numbers with normal noise and some gross outliers (Huber 1964).
//!
//! The loss is r²/2 for a residual r within a threshold δ, and δ·(|r| − δ/2) beyond it. Each target's δ follows
//! its median absolute residual. The link, score and interval are those of normal noise.

use std::sync::Arc;

use fearless_simd::prelude::*;

use super::gaussian::Gaussian;
use super::{Cases, Likelihood, Link, NoiseModel, Robust, Score, Scored, SquaredLoss};
use crate::data::Table;
use crate::error::Result;
use crate::loss::{Criterion, CurvatureForm, LossForm, PointLoss, PointwiseLoss};
use crate::simd::Real;
use crate::stats::median;
use crate::tiles::{Rows, TileRows};

/// A normal distribution's standard deviation, in median absolute residuals.
const DEVIATION: f64 = 1.4826;
/// δ in the same: 1.345 deviations, for 95% efficiency on normal noise.
const THRESHOLD: f64 = 1.345 * DEVIATION;
/// δ when most residuals are zero, since the curvature divides by it.
const LEAST_THRESHOLD: f64 = 1e-12;

/// Huber's loss.
#[derive(Debug)]
pub struct HuberLoss;

impl PointwiseLoss for HuberLoss {
    const FORM: LossForm = LossForm { curvature: CurvatureForm::Diagonal, ..SquaredLoss::FORM };

    #[inline(always)]
    fn compare<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(
        output: V,
        target: V,
        threshold: V,
    ) -> PointLoss<V> {
        let residual = output - target;
        let gradient = residual.max(-threshold).min(threshold);
        PointLoss {
            loss: gradient * (residual - gradient * T::of(0.5)),
            error: residual * residual,
            gradient,
            // That of the parabola that touches the loss from above, and so never zero.
            curvature: threshold / residual.abs().max(threshold),
        }
    }
}

#[derive(Debug)]
pub struct Huber(pub Gaussian);

impl Likelihood for Huber {
    fn outputs(&self) -> usize {
        self.0.outputs()
    }

    fn criterion(&self) -> Criterion {
        Criterion { loss: Arc::new(HuberLoss), ..self.0.criterion() }
    }

    fn target_numbers<'a>(&self, columns: &Table<'a>, rows: &Rows) -> Result<Table<'a>> {
        self.0.target_numbers(columns, rows)
    }

    fn read_target(&self, numbers: &Table, target: usize, rows: &TileRows, out: &mut [f64]) {
        self.0.read_target(numbers, target, rows, out);
    }

    fn link(&self) -> Link {
        self.0.link()
    }

    fn errors(&self, cases: &Cases) -> Vec<Option<f64>> {
        self.0.errors(cases)
    }

    fn score(&self, scored: &Scored) -> Score {
        self.0.score(scored)
    }

    fn has_noise(&self) -> bool {
        true
    }

    fn noise_model(&self) -> Option<&dyn NoiseModel> {
        Some(&self.0)
    }

    fn robust(&self) -> Option<&dyn Robust> {
        Some(self)
    }
}

impl Robust for Huber {
    fn threshold(&self, cases: &Cases, target: usize) -> Option<f64> {
        Some((THRESHOLD * median_absolute_residual(cases, target)?).max(LEAST_THRESHOLD))
    }

    fn ordinary_variance(&self, cases: &Cases, target: usize) -> Option<f64> {
        Some((DEVIATION * median_absolute_residual(cases, target)?).powi(2))
    }

    fn limit_errors(&self, cases: &mut Cases, limits: &[f64]) {
        for ((row, target), output) in cases.outputs.indexed_iter_mut() {
            let actual = cases.targets[[row, target]];
            // Where the target is missing, `max` and `min` keep the output.
            *output = output.max(actual - limits[target]).min(actual + limits[target]);
        }
    }
}

fn median_absolute_residual(cases: &Cases, target: usize) -> Option<f64> {
    let sizes = cases.iter().map(|case| (case.outputs[target] - case.targets[target]).abs());
    let sizes: Vec<f64> = sizes.filter(|size| !size.is_nan()).collect();
    if sizes.is_empty() { None } else { Some(median(sizes)) }
}

#[cfg(test)]
mod tests {
    use super::{Cases, *};
    use crate::stats::normal_quantile;

    #[test]
    fn the_noise_is_that_of_the_normal_errors_however_large_the_outliers() {
        let residual = |rank: u32| if rank < 990 { normal_quantile(f64::from(rank) / 1000.0) } else { 1e9 };
        let cases = Cases::listed(&(0..1000).map(|rank| ([2.0 * residual(rank)], [0.0])).collect::<Vec<_>>());
        let huber = Huber(Gaussian { targets: Vec::new() });
        assert!((huber.ordinary_variance(&cases, 0).unwrap() - 4.0).abs() < 1e-3);
        assert!((huber.threshold(&cases, 0).unwrap() - 2.0 * 1.345).abs() < 1e-3);
    }
}
