//! Barnard and Cole's (1989) coding: an output for each class, to be above 0.7 for the row's class and below 0.3 for
//! the others.

use fearless_simd::prelude::*;

use crate::data::{Classes, Table};
use crate::error::Result;
use crate::likelihood::{Cases, ClassScore, Likelihood, Link, Score, Scored, SquaredLoss};
use crate::loss::{Criterion, CurvatureForm, LossForm, PointLoss, PointwiseLoss};
use crate::simd::Real;
use crate::simd::math::constant;
use crate::stats::argmax;
use crate::tiles::{Rows, TileRows};

const OF_OTHER_CLASSES: f64 = 0.3;
const OF_THE_CLASS: f64 = 0.7;

/// Half the squared error, but nothing for an output beyond its target, as seen from ½.
#[derive(Debug)]
pub struct CutoffLoss;

impl PointwiseLoss for CutoffLoss {
    const FORM: LossForm = LossForm { curvature: CurvatureForm::Diagonal, ..SquaredLoss::FORM };

    #[inline(always)]
    fn compare<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(output: V, target: V, _: V) -> PointLoss<V> {
        let zero = constant(output, 0.0);
        let is_beyond = ((output - target) * (target - T::of(0.5))).simd_gt(zero);
        let residual = is_beyond.select(zero, output - target);
        let square = residual * residual;
        let curvature = is_beyond.select(zero, constant(output, 1.0));
        PointLoss { loss: square * T::of(0.5), error: square, gradient: residual, curvature }
    }
}

#[derive(Debug)]
pub struct Cutoff(pub Classes);

/// Each output as a share of their sum.
fn normalize(row: &mut [f64]) {
    for output in row.iter_mut() {
        *output += f64::MIN_POSITIVE;
    }
    let total: f64 = row.iter().sum();
    for output in row {
        *output /= total;
    }
}

impl Likelihood for Cutoff {
    fn outputs(&self) -> usize {
        self.0.labels.len()
    }

    fn criterion(&self) -> Criterion {
        Criterion::new(CutoffLoss, self.outputs())
    }

    fn target_numbers<'a>(&self, columns: &Table<'a>, rows: &Rows) -> Result<Table<'a>> {
        self.0.numbers(columns, rows)
    }

    fn read_target(&self, numbers: &Table, target: usize, rows: &TileRows, out: &mut [f64]) {
        numbers.columns()[0].read(rows, out);
        for value in out {
            *value = if *value == target as f64 { OF_THE_CLASS } else { OF_OTHER_CLASSES };
        }
    }

    fn link(&self) -> Link {
        Link::Rule { width: self.outputs(), apply: normalize }
    }

    fn errors(&self, cases: &Cases) -> Vec<Option<f64>> {
        cases.error_rate(|case| argmax(case.outputs) == argmax(case.targets))
    }

    fn score(&self, scored: &Scored) -> Score {
        Score::Classes(ClassScore { log_loss: f64::NAN, ..scored.classes(&self.0) })
    }

    fn has_noise(&self) -> bool {
        true
    }

    fn classes(&self) -> Option<&Classes> {
        Some(&self.0)
    }
}
