//! What a column's quantiles suggest beyond its mean and deviation: a transform, robust scaling, and ramps.

use super::operation::Operation;
use super::{Column, Dataset, Encoding, Input, NumericColumn, Schema, Targets};
use crate::parallel;
use crate::policy::PreprocessingPolicy;
use crate::stats::mean;
use crate::tiles::Rows;

/// Knots of ramps that are nearer than this, in deviations, are one.
const SAME_KNOT: f64 = 1e-6;

/// A curve that values go through before they are standardised.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transform {
    /// ln x, for a target that must stay positive.
    Log,
    /// asinh((x − center)/width): straight within a width of the center and logarithmic beyond, so
    /// that, unlike ln x, it has an answer for every input.
    Asinh {
        /// Zero for a column that spans decades, or else its median.
        center: f64,
        /// Where the curve turns logarithmic.
        width: f64,
    },
}

impl Transform {
    /// The curve's value.
    pub fn apply(self, value: f64) -> f64 {
        self.operation().value(value)
    }

    /// The curve's slope.
    pub fn slope(self, value: f64) -> f64 {
        self.operation().slope(value)
    }

    /// The inverse of [`Transform::apply`].
    pub fn undo(self, value: f64) -> f64 {
        self.inverse().value(value)
    }

    pub(super) fn operation(self) -> Operation {
        match self {
            Self::Log => Operation::Log,
            Self::Asinh { center, width } => Operation::Asinh { center, width },
        }
    }

    pub(super) fn inverse(self) -> Operation {
        match self {
            Self::Log => Operation::Exp,
            Self::Asinh { center, width } => Operation::Sinh { center, width },
        }
    }
}

/// A sorted sample of a column, without its missing values.
pub(super) struct Quantiles<'a> {
    values: Vec<f64>,
    policy: &'a PreprocessingPolicy,
}

impl<'a> Quantiles<'a> {
    pub fn of(column: &Column, rows: &Rows, policy: &'a PreprocessingPolicy) -> Self {
        let count = rows.count().min(policy.quantile_rows);
        // One row from each run, at a place that no period in the data can keep in step with.
        let position = |run| {
            let run = parallel::piece(rows.count(), count, run);
            run.start + ((run.start as f64 * std::f64::consts::SQRT_2).fract() * run.len() as f64) as usize
        };
        let sample = (0..count).map(|run| column.number(rows.get(position(run))));
        let mut values: Vec<f64> = sample.filter(|value| !value.is_nan()).collect();
        values.sort_unstable_by(f64::total_cmp);
        Self { values, policy }
    }

    fn at(&self, share: f64) -> f64 {
        let rank = (share * (self.values.len() as f64 - 1.0)).round() as usize;
        self.values.get(rank).copied().unwrap_or(f64::NAN)
    }

    /// The width of all but the tails, which hold at least the outermost value; NaN if there are too few values.
    fn body(&self) -> f64 {
        if self.values.len() < self.policy.fewest_body_rows {
            return f64::NAN;
        }
        let tail = (1.0 / (self.values.len() as f64 - 1.0)).max(self.policy.tail);
        self.at(1.0 - tail) - self.at(tail)
    }

    /// The distance from the median past which a value is an extreme outlier.
    fn extreme_distance(&self) -> f64 {
        self.policy.extreme * self.body()
    }

    fn those(&self, keep: impl Fn(f64) -> bool) -> Vec<f64> {
        self.values.iter().copied().filter(|&value| keep(value)).collect()
    }

    /// Up to `count` ramps between quantiles, for an input with more than two values.
    pub fn ramps(&self, column: &NumericColumn, count: usize) -> Vec<Encoding> {
        let mut knots: Vec<f64> = (0..=count).map(|knot| self.at(knot as f64 / count as f64)).collect();
        column.standardize(&mut knots);
        knots.dedup_by(|knot, last| *knot - *last < SAME_KNOT);
        if knots.len() <= 2 || self.values.is_empty() {
            return Vec::new();
        }
        knots.windows(2).map(|pair| Encoding::Ramp { from: pair[0], to: pair[1] }).collect()
    }
}

impl NumericColumn {
    /// Takes the column in logarithms if it spans decades; or, if it has extreme outliers, compresses those.
    pub(super) fn transform_if_needed(&mut self, quantiles: &Quantiles) {
        let policy = quantiles.policy;
        let [low, median, high] = [0.1, 0.5, 0.9].map(|share| quantiles.at(share));
        let spans_decades = self.lowest > 0.0 && high > policy.decades * low;
        let is_skewed = high - median > policy.skew * (median - low);
        if spans_decades && is_skewed {
            let width = policy.log_width * quantiles.at(0.01);
            self.rescale(Some(Transform::Asinh { center: 0.0, width }), &quantiles.values);
        } else if self.has_extreme_outliers(quantiles) {
            self.rescale(
                Some(Transform::Asinh { center: median, width: quantiles.body() }),
                &quantiles.values,
            );
        }
    }

    /// Leaves extreme outliers out of the center and scale.
    pub(super) fn ignore_extreme_outliers(&mut self, quantiles: &Quantiles) {
        if self.has_extreme_outliers(quantiles) {
            let median = quantiles.at(0.5);
            let distance = quantiles.extreme_distance();
            self.rescale(None, &quantiles.those(|value| (value - median).abs() <= distance));
        }
    }

    /// Leaves out of the center and scale whatever lies past an outer decile by more than the two are apart.
    pub(super) fn ignore_outliers(&mut self, quantiles: &Quantiles) {
        let low = quantiles.at(0.1);
        let high = quantiles.at(0.9);
        if high > low {
            let usual = 2.0 * low - high..=2.0 * high - low;
            self.rescale(None, &quantiles.those(|value| usual.contains(&value)));
        }
    }

    pub(super) fn take_logarithms(&mut self, quantiles: &Quantiles) {
        self.rescale(Some(Transform::Log), &[&quantiles.values[..], &[self.lowest, self.highest]].concat());
    }

    fn bends_in_logarithms(&self, policy: &PreprocessingPolicy) -> bool {
        self.lowest > 0.0 && self.highest > policy.least_log_ratio * self.lowest
    }

    fn has_extreme_outliers(&self, quantiles: &Quantiles) -> bool {
        let median = quantiles.at(0.5);
        let farthest = (self.highest - median).max(median - self.lowest);
        quantiles.body() > 0.0 && farthest > quantiles.extreme_distance()
    }

    fn rescale(&mut self, transform: Option<Transform>, sample: &[f64]) {
        let mut values = sample.to_vec();
        if let Some(transform) = transform {
            transform.operation().apply(&mut values);
        }
        self.transform = transform;
        self.center = mean(values.iter().copied());
        self.scale = mean(values.iter().map(|value| (value - self.center).powi(2))).sqrt();
    }
}

/// Which columns are taken in logarithms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Logarithms {
    /// Every input for which that is possible, and makes a difference.
    pub inputs: bool,
    pub targets: bool,
}

impl Schema {
    /// Whether the targets are fitted in logarithms, which is the only transform that they can have.
    pub(crate) fn has_log_targets(&self) -> bool {
        self.targets.quantities().iter().any(|target| target.transform.is_some())
    }

    /// The same with those columns in logarithms; `None` if it has none such. `data` is aligned with it.
    pub(crate) fn in_logarithms(
        &self,
        which: Logarithms,
        data: &Dataset,
        rows: &Rows,
        policy: &PreprocessingPolicy,
    ) -> Option<Self> {
        let mut schema = self.clone();
        if which.inputs {
            for (index, column) in data.inputs.columns().iter().enumerate() {
                schema.take_input_in_logarithms(index, &Quantiles::of(column, rows, policy));
            }
            if schema == *self {
                return None;
            }
        }
        if which.targets {
            let Targets::Quantities(targets) = &mut schema.targets else { return None };
            for (target, column) in targets.iter_mut().zip(data.targets.columns()) {
                if target.transform.is_some() || !target.bends_in_logarithms(policy) {
                    return None;
                }
                target.take_logarithms(&Quantiles::of(column, rows, policy));
            }
        }
        Some(schema)
    }

    /// Its ramps stay where they are.
    fn take_input_in_logarithms(&mut self, index: usize, quantiles: &Quantiles) {
        let Input::Number(column) = &mut self.inputs[index] else { return };
        let has_inner_values =
            quantiles.values.iter().any(|&value| column.lowest < value && value < column.highest);
        if !has_inner_values || !column.bends_in_logarithms(quantiles.policy) {
            return;
        }
        let before = column.clone();
        let width = quantiles.policy.chosen_log_width * column.lowest;
        let sample = [&quantiles.values[..], &[column.lowest, column.highest]].concat();
        column.rescale(Some(Transform::Asinh { center: 0.0, width }), &sample);
        for feature in self.features.iter_mut().filter(|feature| feature.input == index) {
            if let Encoding::Ramp { from, to } = feature.encoding {
                let mut knots = [from, to].map(|knot| before.restore(knot));
                column.standardize(&mut knots);
                feature.encoding = Encoding::Ramp { from: knots[0], to: knots[1] };
            }
        }
    }
}
