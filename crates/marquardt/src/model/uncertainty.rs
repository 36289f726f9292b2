//! How far a model can be trusted: its error on rows that were held out, and intervals calibrated on those.

use std::collections::HashSet;
use std::fmt;

use ndarray::Array2;
use serde::Serialize;

use super::forward::Forward;
use super::{Leverage, Model, Prediction};
use crate::data::{Dataset, Table};
use crate::error::{Error, Result};
use crate::message::{Message, Remedy};
use crate::options::require;
use crate::simd::Strip;
use crate::text::counted;
use crate::tiles::Rows;

/// Training rows whose checksums a model keeps.
const FINGERPRINTS: usize = 64;
/// The most errors that a calibration keeps.
const QUANTILES: usize = 399;

/// How rows were chosen to be held out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant's text names its fields")]
pub enum SplitKind {
    /// At random, with rows that have equal inputs together.
    Rows,
    /// Whole groups of this `column`.
    Groups { column: String },
    /// Blocks that come later than the rows trained on, in the order of this `column`; or, with none,
    /// in the file's order, because errors are alike from row to row.
    Time { column: Option<String> },
    /// The validation rows, which also decided when to stop.
    Validation,
}

/// The error to expect on new data.
#[derive(Clone, Debug)]
pub struct Estimate {
    /// Each target's RMSE, or for classes the share that is wrong.
    pub errors: Vec<Option<f64>>,
    /// The same for a linear model on the same rows.
    pub linear: Vec<Option<f64>>,
    /// How many rows it was measured on.
    pub rows: usize,
    /// How those were chosen.
    pub split: SplitKind,
    /// How often the whole fit was repeated for it; 0 if it comes from the fit's own folds.
    pub refits: usize,
    /// Whether it is that of the model from which this one went on.
    pub inherited: bool,
}

impl fmt::Display for Estimate {
    /// How it was made.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "from {} ", counted(self.rows, "row"))?;
        match &self.split {
            SplitKind::Rows => write!(out, "held out at random")?,
            SplitKind::Groups { column } => write!(out, "held out in whole groups of {column:?}")?,
            SplitKind::Time { column: Some(column) } => {
                write!(out, "in later blocks of time, by {column:?}")?
            }
            SplitKind::Time { .. } => {
                write!(out, "in later blocks of time, since errors are alike from row to row")?
            }
            SplitKind::Validation => write!(out, "for validation, which also decided when to stop")?,
        }
        if self.refits > 0 {
            write!(out, ", in {}", counted(self.refits, "separate fit"))?;
        }
        if self.inherited { write!(out, ", before training was resumed") } else { Ok(()) }
    }
}

/// What intervals are made from.
#[derive(Clone, Debug)]
pub struct Uncertainty {
    pub leverage: Leverage,
    /// For each quantity.
    pub calibrations: Vec<Calibration>,
}

/// One standardised target's variance is `variance·(1 + leverage)` plus that between the networks.
#[derive(Clone, Debug)]
pub struct Calibration {
    pub variance: f64,
    /// The sizes of held-out errors, in deviations and in order. They cut a new error's chances into equal
    /// parts.
    pub conformal_quantiles: Vec<f64>,
}

impl Calibration {
    /// From each held-out row's error, leverage, and variance between the networks.
    pub fn new(rows: &[[f64; 3]]) -> Self {
        let mean =
            |of: &dyn Fn(&[f64; 3]) -> f64| rows.iter().map(of).sum::<f64>() / rows.len().max(1) as f64;
        // A few rows of huge leverage must not make all the others look certain.
        let squares = mean(&|row| row[0] * row[0]);
        let typical = mean(&|row| (1.0 + row[1]).ln()).exp();
        let variance = (squares - mean(&|row| row[2])).max(0.25 * squares) / typical;
        let reach = |[error, leverage, spread]: &[f64; 3]| {
            error.abs() / (variance * (1.0 + leverage) + spread).sqrt().max(1e-150)
        };
        let mut sizes: Vec<f64> = rows.iter().map(reach).collect();
        sizes.sort_by(f64::total_cmp);
        let count = sizes.len().min(QUANTILES);
        let conformal_quantiles =
            (1..=count).map(|rank| sizes[(rank * (sizes.len() + 1)).div_ceil(count + 1) - 1]).collect();
        Self { variance, conformal_quantiles }
    }

    /// The deviations within which a share `level` of new errors fall. Past the largest error that was
    /// seen, it grows as a normal distribution's would.
    fn reach(&self, level: f64) -> f64 {
        let count = self.conformal_quantiles.len();
        let place = level * (self.conformal_quantiles.len() + 1) as f64;
        let at = |rank: usize| rank.checked_sub(1).map_or(0.0, |index| self.conformal_quantiles[index]);
        match place as usize {
            _ if count == 0 => f64::NAN,
            rank if rank < count => at(rank) + place.fract() * (at(rank + 1) - at(rank)),
            _ => at(count) * normal_reach(level) / normal_reach(count as f64 / (count + 1) as f64),
        }
    }
}

/// The deviations within which a share `level` of a normal distribution lies.
pub fn normal_reach(level: f64) -> f64 {
    let halve = |(low, high): (f64, f64), _| {
        let middle = 0.5 * (low + high);
        if libm::erf(middle / std::f64::consts::SQRT_2) < level { (middle, high) } else { (low, middle) }
    };
    (0..50).fold((0.0, 10.0), halve).0
}

impl Uncertainty {
    pub fn fits(&self, model: &Model) -> bool {
        self.leverage.fits(model) && self.calibrations.len() == model.schema.targets.quantities().len()
    }

    /// The same calibration for a model that has been trained further, on these rows.
    pub fn renewed(self, model: &Model, inputs: &Table, rows: &Rows) -> Self {
        Self { leverage: Leverage::learn(model, inputs, rows, self.leverage.ridge, &Rows::All(0)).0, ..self }
    }

    /// Each standardised target's variance in each row, while the tile's sums are still standardised.
    pub(super) fn variances(&self, forward: &Forward, leverages: &Strip<f64>) -> Vec<Strip<f64>> {
        let of_target = |(target, calibration): (usize, &Calibration)| {
            let mut variances = Strip::filled(0.0);
            for (row, variance) in variances[..forward.tile.rows].iter_mut().enumerate() {
                let gaps =
                    forward.passes.iter().map(|pass| pass.outputs()[target][row] - forward.sums[target][row]);
                let spread: f64 =
                    gaps.zip(&forward.model.networks).map(|(gap, network)| network.share * gap * gap).sum();
                *variance = calibration.variance * (1.0 + leverages[row]) + spread;
            }
            variances
        };
        self.calibrations.iter().enumerate().map(of_target).collect()
    }
}

/// Predictions with their uncertainty: a row for each row of a table, and a column for each target.
#[derive(Clone, Debug)]
pub struct Intervals {
    /// The values, and any reasons to doubt them.
    pub prediction: Prediction,
    /// The standard deviation of a new observation, noise included.
    pub deviations: Array2<f64>,
    /// The lower ends.
    pub lower: Array2<f64>,
    /// The upper ends.
    pub upper: Array2<f64>,
}

impl Model {
    /// Intervals that should each hold a new observation with probability `level`, such as 0.95.
    pub fn intervals(&self, table: &Table, level: f64) -> Result<Intervals> {
        check_level(level)?;
        let rows = Rows::All(table.rows());
        let prediction =
            self.evaluate(&self.schema.inputs_of(table, &rows)?, &rows, self.uncertainty.is_some())?;
        self.widen(prediction, level).ok_or_else(|| {
            Error::option(
                "interval",
                match (self.schema.targets.quantities(), &self.series) {
                    ([], _) => "classes have probabilities instead; ask for those".into(),
                    (_, Some(_)) => "a series model has intervals in its forecasts; use those".into(),
                    _ => {
                        Message::from(
                            "this model held no rows out, so its errors are unknown; train it again, and ",
                        ) + Remedy::CrossValidate
                    }
                },
            )
        })
    }

    /// The intervals about a prediction that has its variances; `None` if the model has none.
    pub(crate) fn widen(&self, prediction: Prediction, level: f64) -> Option<Intervals> {
        let targets = self.schema.targets.quantities();
        let uncertainty = self.uncertainty.as_ref().filter(|_| !targets.is_empty())?;
        let conformal_quantiles: Vec<f64> =
            uncertainty.calibrations.iter().map(|calibration| calibration.reach(level)).collect();
        let each = |of: &dyn Fn(f64, f64, usize) -> f64| {
            Array2::from_shape_fn(prediction.values.dim(), |at| {
                of(prediction.values[at], prediction.variances[at].sqrt() * targets[at.1].scale, at.1)
            })
        };
        let moved = |value: f64, by: f64, target: usize| {
            targets[target]
                .transform
                .map_or(value + by, |transform| transform.undo(transform.apply(value) + by))
        };
        let slope = |value: f64, target: usize| {
            targets[target].transform.map_or(1.0 + 0.0 * value, |transform| transform.slope(value))
        };
        let deviations = each(&|value, deviation, target| deviation / slope(value, target));
        let [lower, upper] = [-1.0, 1.0].map(|side| {
            each(&|value, deviation, target| {
                moved(value, side * conformal_quantiles[target] * deviation, target)
            })
        });
        Some(Intervals { prediction, deviations, lower, upper })
    }

    /// Roughly what share of the dataset's rows it was trained on. Errors there flatter it.
    pub fn share_trained_on(&self, data: &Dataset) -> Result<f64> {
        let (data, rows) = self.schema.align(data)?;
        let mut absent: HashSet<u32> = self.summary.fingerprints.iter().copied().collect();
        let kept = absent.len().max(1) as f64;
        for row in rows.iter() {
            absent.remove(&fingerprint(&data, row));
        }
        // The share of its training rows that are there, and so of the rows there that it trained on.
        let found = 1.0 - absent.len() as f64 / kept;
        Ok(if absent.is_empty() && rows.count() <= 2 * self.summary.rows {
            1.0
        } else {
            (found * self.summary.rows as f64 / rows.count() as f64).min(1.0)
        })
    }
}

pub fn check_level(level: f64) -> Result<()> {
    require("interval", Some(level), "above 0 and below 1, such as 0.95", |level| {
        0.0 < *level && *level < 1.0
    })
}

/// `data` is as the schema gives it.
pub fn fingerprints(data: &Dataset, rows: &Rows) -> Vec<u32> {
    rows.sample(FINGERPRINTS, 0).iter().map(|row| fingerprint(data, row)).collect()
}

fn fingerprint(data: &Dataset, row: usize) -> u32 {
    let mut checksum = crc32fast::Hasher::new();
    for column in data.inputs.columns().iter().chain(data.targets.columns()) {
        match column.cell(row) {
            crate::data::Cell::Text(word) => checksum.update(word.as_bytes()),
            crate::data::Cell::Number(number) => checksum.update(&(number + 0.0).to_le_bytes()),
            crate::data::Cell::Missing => checksum.update(&u64::MAX.to_le_bytes()),
        }
    }
    checksum.finalize()
}

#[cfg(test)]
mod tests {
    #[test]
    fn normal_reaches_match_the_tables() {
        for (level, reach) in [(0.5, 0.674_489_750), (0.95, 1.959_963_985), (0.999, 3.290_526_731)] {
            assert!((super::normal_reach(level) - reach).abs() < 1e-8);
        }
    }
}
