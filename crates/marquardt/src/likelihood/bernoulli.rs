//! Two classes. The one output is the log-odds of the second, and the loss is the cross-entropy.

use fearless_simd::prelude::*;
use ndarray::Array2;

use super::categorical::{inverse_temperature, negligible_logit};
use super::{Cases, Likelihood, Link, Score, Scored};
use crate::data::{Classes, Table};
use crate::error::Result;
use crate::loss::{Criterion, CurvatureForm, LossForm, PointLoss, PointwiseLoss};
use crate::policy::CalibrationPolicy;
use crate::simd::Real;
use crate::simd::math::{constant, logistic, softplus};
use crate::tiles::{Rows, TileRows};
use crate::value_scale::ValueScale;

/// ln(1 + eᶻ), where z is the log-odds of the wrong class. Working from those keeps small probabilities precise.
#[derive(Debug)]
pub struct LogisticLoss;

impl PointwiseLoss for LogisticLoss {
    const FORM: LossForm =
        LossForm { curvature: CurvatureForm::Diagonal, value_scale: ValueScale::Ratio, error_per_loss: 1.0 };

    #[inline(always)]
    fn compare<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(output: V, target: V, _: V) -> PointLoss<V> {
        let one = constant(output, 1.0);
        let sign = one - target - target;
        let wrong = logistic(constant(output, negligible_logit::<T>()).max(sign * output));
        let loss = softplus(sign * output);
        let curvature = wrong * (one - wrong).max(T::of(T::PRECISION));
        PointLoss { loss, error: loss, gradient: sign * wrong, curvature }
    }
}

#[derive(Debug)]
pub struct Bernoulli(pub Classes);

impl Likelihood for Bernoulli {
    fn outputs(&self) -> usize {
        1
    }

    fn criterion(&self) -> Criterion {
        Criterion::new(LogisticLoss, 1)
    }

    fn target_numbers<'a>(&self, columns: &Table<'a>, rows: &Rows) -> Result<Table<'a>> {
        self.0.numbers(columns, rows)
    }

    fn read_target(&self, numbers: &Table, _: usize, rows: &TileRows, out: &mut [f64]) {
        numbers.columns()[0].read(rows, out);
    }

    fn link(&self) -> Link {
        Link::Logistic
    }

    fn errors(&self, cases: &Cases) -> Vec<Option<f64>> {
        cases.error_rate(|case| f64::from(case.outputs[0] > 0.0) == case.targets[0])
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
        let logit = |(row, class): (usize, usize)| if class == 0 { 0.0 } else { cases.outputs[[row, 0]] };
        let outputs = Array2::from_shape_fn((cases.outputs.nrows(), 2), logit);
        Some(inverse_temperature(&Cases { outputs, ..cases.clone() }, policy))
    }
}
