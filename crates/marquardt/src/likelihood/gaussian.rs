//! Numbers with normal noise: least squares on each standardised target.

use fearless_simd::prelude::*;

use super::{Case, Cases, Interval, Likelihood, Link, NoiseModel, Score, Scored};
use crate::data::{Chain, NumericColumn, Table, Transform};
use crate::error::Result;
use crate::loss::{Criterion, CurvatureForm, LossForm, PointLoss, PointwiseLoss};
use crate::simd::Real;
use crate::simd::math::constant;
use crate::tiles::{Rows, TileRows};
use crate::value_scale::ValueScale;

/// Half the squared error.
#[derive(Debug)]
pub struct SquaredLoss;

impl PointwiseLoss for SquaredLoss {
    const FORM: LossForm =
        LossForm { curvature: CurvatureForm::Constant, value_scale: ValueScale::Ratio, error_per_loss: 2.0 };

    #[inline(always)]
    fn compare<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(output: V, target: V, _: V) -> PointLoss<V> {
        let residual = output - target;
        let square = residual * residual;
        PointLoss {
            loss: square * T::of(0.5),
            error: square,
            gradient: residual,
            curvature: constant(output, 1.0),
        }
    }
}

#[derive(Debug)]
pub struct Gaussian {
    pub targets: Vec<NumericColumn>,
}

impl Likelihood for Gaussian {
    fn outputs(&self) -> usize {
        self.targets.len()
    }

    fn criterion(&self) -> Criterion {
        let target_variances = self.targets.iter().map(|target| target.scale * target.scale).collect();
        Criterion { target_variances, ..Criterion::new(SquaredLoss, self.targets.len()) }
    }

    fn target_numbers<'a>(&self, columns: &Table<'a>, rows: &Rows) -> Result<Table<'a>> {
        for (target, column) in self.targets.iter().zip(columns.columns()) {
            if target.transform == Some(Transform::Log) {
                columns.require_positive(column, rows)?;
            }
        }
        Ok(columns.clone())
    }

    fn read_target(&self, numbers: &Table, target: usize, rows: &TileRows, out: &mut [f64]) {
        numbers.columns()[target].read(rows, out);
        self.targets[target].standardize(out);
    }

    fn link(&self) -> Link {
        Link::Elementwise(self.targets.iter().map(|target| Chain(target.unscaling().collect())).collect())
    }

    /// Each target's RMSE in its own units.
    fn errors(&self, cases: &Cases) -> Vec<Option<f64>> {
        let rmse = |(index, target): (usize, &NumericColumn)| {
            let square = |case: Case| {
                (target.restore(case.outputs[index]) - target.restore(case.targets[index])).powi(2)
            };
            cases.mean_error(index, square).map(f64::sqrt)
        };
        self.targets.iter().enumerate().map(rmse).collect()
    }

    fn score(&self, scored: &Scored) -> Score {
        Score::Quantities((0..self.targets.len()).map(|target| scored.quantity(target)).collect())
    }

    fn has_noise(&self) -> bool {
        true
    }

    fn noise_model(&self) -> Option<&dyn NoiseModel> {
        Some(self)
    }
}

impl NoiseModel for Gaussian {
    fn targets(&self) -> usize {
        self.targets.len()
    }

    /// For a log target, this is the deviation of the logarithm, which is a share of the value.
    fn reported_noise(&self, target: usize, variance: f64) -> f64 {
        self.targets[target].scale * variance.sqrt()
    }

    /// It is symmetric in the transformed target, and so positive for a log target.
    fn interval(&self, target: usize, value: f64, variance: f64, quantile: f64) -> Interval {
        let deviation = self.reported_noise(target, variance);
        let reach = quantile * deviation;
        let Some(transform) = self.targets[target].transform else {
            return Interval { deviation, lower: value - reach, upper: value + reach };
        };
        let middle = transform.apply(value);
        Interval {
            deviation: deviation / transform.slope(value),
            lower: transform.undo(middle - reach),
            upper: transform.undo(middle + reach),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Cases, Interval, *};
    use crate::data::{NumericColumn, Transform};

    fn gaussian(transform: Option<Transform>) -> Gaussian {
        let name = "y".to_owned();
        let target = NumericColumn {
            name,
            transform,
            center: 1.0,
            scale: 2.0,
            lowest: 0.1,
            highest: 9.0,
            has_missing: false,
        };
        Gaussian { targets: vec![target] }
    }

    #[test]
    fn errors_are_in_the_users_units_and_count_copies_but_not_weights() {
        let mut cases = Cases::listed(&[([1.0], [0.0]), ([0.0], [2.0]), ([5.0], [f64::NAN])]);
        cases.weights[1] = 100.0;
        cases.counts[0] = 3.0;
        assert_eq!(gaussian(None).errors(&cases), [Some(7f64.sqrt())]);
    }

    #[test]
    fn a_log_targets_interval_is_a_factor_to_each_side() {
        let Interval { deviation, lower, upper } = gaussian(Some(Transform::Log)).interval(0, 3.0, 0.25, 2.0);
        let factor = 2f64.exp();
        assert!(
            (lower - 3.0 / factor).abs() + (upper - 3.0 * factor).abs() + (deviation - 3.0).abs() < 1e-13
        );
    }
}
