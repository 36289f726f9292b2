//! What a column's quantiles suggest beyond its mean and spread: a curved scale, and ramps.

use super::{Column, Encoding, NumericColumn};
use crate::parallel;
use crate::tiles::Rows;

/// Rows from which quantiles are taken.
const SAMPLE_ROWS: usize = 1000;
/// A value this many times the width of the column's body away from its median is wild.
const EXTREME: f64 = 20.0;
/// The ratio of the ninth to the first decile above which a positive, skewed column spans decades.
const DECADES: f64 = 50.0;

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
        match self {
            Self::Log => value.ln(),
            Self::Asinh { center, width } => ((value - center) / width).asinh(),
        }
    }

    /// The curve's slope.
    pub fn slope(self, value: f64) -> f64 {
        match self {
            Self::Log => value.recip(),
            Self::Asinh { center, width } => (value - center).hypot(width).recip(),
        }
    }

    /// The inverse of [`Transform::apply`].
    pub fn undo(self, value: f64) -> f64 {
        match self {
            Self::Log => value.exp(),
            Self::Asinh { center, width } => center + width * value.sinh(),
        }
    }
}

/// A sorted sample of a column, without its gaps.
pub(super) struct Quantiles(Vec<f64>);

impl Quantiles {
    pub fn of(column: &Column, rows: &Rows) -> Self {
        let count = rows.count().min(SAMPLE_ROWS);
        // One row from each run, at a place that no period in the data can keep in step with.
        let position = |run| {
            let run = parallel::piece(rows.count(), count, run);
            run.start + ((run.start as f64 * std::f64::consts::SQRT_2).fract() * run.len() as f64) as usize
        };
        let mut values: Vec<f64> = (0..count)
            .map(|run| column.number(rows.get(position(run))))
            .filter(|value| !value.is_nan())
            .collect();
        values.sort_unstable_by(f64::total_cmp);
        Self(values)
    }

    fn at(&self, share: f64) -> f64 {
        self.0.get((share * (self.0.len() as f64 - 1.0)).round() as usize).copied().unwrap_or(f64::NAN)
    }

    /// The width of all but the outer 2% at each end, and at least the outermost value.
    fn body(&self) -> f64 {
        let outer = (1.0 / (self.0.len() as f64 - 1.0)).max(0.02);
        if self.0.len() < 20 { f64::NAN } else { self.at(1.0 - outer) - self.at(outer) }
    }

    /// Ramps between `count` quantiles, for an input with more than two values.
    pub fn ramps(&self, numeric: &NumericColumn, count: usize) -> Vec<Encoding> {
        let mut knots: Vec<f64> = (0..=count).map(|knot| self.at(knot as f64 / count as f64)).collect();
        numeric.standardize(&mut knots);
        knots.dedup_by(|knot, last| *knot - *last < 1e-6);
        let ramps = knots.windows(2).map(|pair| Encoding::Ramp { from: pair[0], to: pair[1] });
        ramps.filter(|_| knots.len() > 2 && !self.0.is_empty()).collect()
    }
}

impl NumericColumn {
    /// Takes the column in logarithms if it spans decades; or, if it has wild values, draws those in.
    pub(super) fn transform_if_needed(&mut self, quantiles: &Quantiles) {
        let [low, middle, high] = [0.1, 0.5, 0.9].map(|share| quantiles.at(share));
        if self.lowest > 0.0 && high > DECADES * low && high - middle > 3.0 * (middle - low) {
            self.rescale(
                Some(Transform::Asinh { center: 0.0, width: 0.1 * quantiles.at(0.01) }),
                &quantiles.0,
            );
        } else if self.has_extreme_outliers(quantiles) {
            self.rescale(Some(Transform::Asinh { center: middle, width: quantiles.body() }), &quantiles.0);
        }
    }

    /// Leaves wild values out of the center and spread.
    pub(super) fn ignore_extreme_outliers(&mut self, quantiles: &Quantiles) {
        if self.has_extreme_outliers(quantiles) {
            let is_tame = |value: &f64| (value - quantiles.at(0.5)).abs() <= EXTREME * quantiles.body();
            self.rescale(None, &quantiles.0.iter().copied().filter(is_tame).collect::<Vec<_>>());
        }
    }

    /// Leaves out of the center and spread whatever lies well past the outer deciles.
    pub(super) fn ignore_outliers(&mut self, quantiles: &Quantiles) {
        let low = quantiles.at(0.1);
        let high = quantiles.at(0.9);
        if high > low {
            let is_usual = |value: &f64| (2.0 * low - high..=2.0 * high - low).contains(value);
            self.rescale(None, &quantiles.0.iter().copied().filter(is_usual).collect::<Vec<_>>());
        }
    }

    pub(super) fn take_logarithms(&mut self, quantiles: &Quantiles) {
        self.rescale(Some(Transform::Log), &[&quantiles.0[..], &[self.lowest, self.highest]].concat());
    }

    fn has_extreme_outliers(&self, quantiles: &Quantiles) -> bool {
        let reach = (self.highest - quantiles.at(0.5)).max(quantiles.at(0.5) - self.lowest);
        quantiles.body() > 0.0 && reach > EXTREME * quantiles.body()
    }

    fn rescale(&mut self, transform: Option<Transform>, sample: &[f64]) {
        let values: Vec<f64> =
            sample.iter().map(|&value| transform.map_or(value, |transform| transform.apply(value))).collect();
        self.transform = transform;
        self.center = values.iter().sum::<f64>() / values.len() as f64;
        self.scale = (values.iter().map(|value| (value - self.center).powi(2)).sum::<f64>()
            / values.len() as f64)
            .sqrt();
    }
}
