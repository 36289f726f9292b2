//! What a model knows of its columns: their names, scaling and classes, learned from the training rows.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::moments::Moments;
use super::warp::Quantiles;
use super::{Coding, Column, Dataset, Ramp, Table, Warp};
use crate::named::named_enum;
use crate::simd::vectorized;
use crate::tiles::Rows;
use crate::{Error, Result};

/// Up to this many repeating whole numbers could be classes as well as quantities.
const AMBIGUOUS_LEVELS: usize = 20;
/// More classes than this are taken for a mistake, such as identifiers given as the target.
pub(crate) const MAX_CLASSES: usize = 10_000;
/// Spreads whose squares are still ordinary numbers.
const USABLE_SPREADS: std::ops::RangeInclusive<f64> = 1e-150..=1e150;

named_enum! {
    /// The kind of answer that a model gives.
    pub enum Task for "task" {
        /// Numbers.
        Regress = "regress",
        /// One of several classes.
        Classify = "classify",
    }
}

/// A column of numbers, which the network sees as (value − center)/spread.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quantity {
    /// The column's name.
    pub name: String,
    /// A curve that its values go through first, if any.
    pub warp: Option<Warp>,
    /// Its mean, without any wild values, unless [`Classic`](crate::Classic) options set another scaling.
    pub center: f64,
    /// Its standard deviation. Zero for a constant column, which the network sees as zero.
    pub spread: f64,
    /// Its lowest value in training.
    pub lowest: f64,
    /// Its highest value in training.
    pub highest: f64,
}

impl Quantity {
    /// 1/spread, or zero for a constant column.
    pub fn gain(&self) -> f64 {
        if self.spread > 0.0 { 1.0 / self.spread } else { 0.0 }
    }

    /// Turns the user's values into those that the network sees.
    pub(crate) fn standardize(&self, values: &mut [f64]) {
        if let Some(warp) = self.warp {
            values.iter_mut().for_each(|value| *value = warp.apply(*value));
        }
        let (center, gain) = (self.center, self.gain());
        vectorized!(_ => for value in values.iter_mut() {
            *value = (*value - center) * gain;
        });
    }

    /// Turns a network's output into the user's units.
    pub(crate) fn restore(&self, value: f64) -> f64 {
        let value = value * self.spread + self.center;
        self.warp.map_or(value, |warp| warp.undo(value))
    }

    fn learn(table: &Table, data: &Dataset, rows: &Rows, gaps_allowed: bool) -> Result<Vec<Self>> {
        table.require_numbers()?;
        let learn_one = |(column, moments): (&Column, Moments)| {
            let Moments { mean, lowest, highest, .. } = moments;
            let (constant, spread) = (lowest == highest, (moments.scatter / moments.weight).sqrt());
            let usable = if constant { lowest.is_finite() } else { USABLE_SPREADS.contains(&spread) };
            if !usable || (moments.has_gaps && !gaps_allowed) {
                let problem = match moments.weight {
                    0.0 => "it has no values; fill it in or leave it out".to_owned(),
                    _ => format!(
                        "values from {lowest:e} to {highest:e} are too extreme to square; change their units"
                    ),
                };
                let whole_column = || table.place(None, Some(column)).error(problem);
                return Err(table.first_bad_cell(rows, gaps_allowed).unwrap_or_else(whole_column));
            }
            let (center, spread) = if constant { (lowest, 0.0) } else { (mean, spread) };
            Ok(Self { name: column.name.clone(), warp: None, center, spread, lowest, highest })
        };
        table.columns().iter().zip(Moments::of(table.columns(), data, rows)).map(learn_one).collect()
    }
}

/// A column of classes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Classes {
    /// The column's name.
    pub name: String,
    /// Two or more labels, sorted as numbers if they are numbers, or else as text.
    pub labels: Vec<String>,
    /// Whether the labels were given as numbers.
    pub numeric: bool,
    /// How the network's outputs stand for them.
    #[serde(default)]
    pub coding: Coding,
}

impl Classes {
    fn learn(table: &Table, rows: &Rows) -> Result<Self> {
        let [column] = table.columns() else {
            return Err(table
                .place(None, None)
                .error("classes need a single target column; train a model for each"));
        };
        let (place, numeric) = (table.place(None, Some(column)), column.as_text().is_none());
        let declared = table.declared_classes().map(|count| (1..=count).map(|class| class as f64).collect());
        let Some(values) = declared.or_else(|| distinct_values(column, rows, MAX_CLASSES)) else {
            table.require_numbers()?;
            return Err(place
                .error(format!("it has over {MAX_CLASSES} classes; if these are quantities, regress them")));
        };
        if values.iter().any(|value| value.is_infinite()) {
            table.first_bad_cell(rows, true).map_or(Ok(()), Err)?;
        }
        let mut labels: Vec<String> = values.into_iter().map(|value| column.label(value)).collect();
        if !numeric {
            labels.sort();
        }
        if let [only] = &labels[..] {
            return Err(place.error(format!("it has only one class, {only:?}; add rows of another")));
        }
        Ok(Self { name: column.name.clone(), labels, numeric, coding: Coding::default() })
    }
}

/// What a model predicts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Targets {
    /// A number for each of these columns.
    Quantities(Vec<Quantity>),
    /// A probability for each class.
    Classes(Classes),
}

impl Targets {
    /// The kind of answer that they are.
    pub fn task(&self) -> Task {
        if let Self::Classes(_) = self { Task::Classify } else { Task::Regress }
    }
    /// The target columns' names.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Quantities(quantities) => {
                quantities.iter().map(|quantity| quantity.name.as_str()).collect()
            }
            Self::Classes(classes) => vec![&classes.name],
        }
    }

    /// Columns of a prediction: one for each quantity or class.
    pub fn width(&self) -> usize {
        match self {
            Self::Quantities(quantities) => quantities.len(),
            Self::Classes(classes) => classes.labels.len(),
        }
    }

    /// Outputs of the network.
    pub fn outputs(&self) -> usize {
        match self {
            Self::Quantities(quantities) => quantities.len(),
            Self::Classes(classes) => classes.coding.outputs(classes.labels.len()),
        }
    }
}

/// A model's columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    /// The inputs, in order.
    pub inputs: Vec<Quantity>,
    /// False if the inputs came from an array, and so have made-up names.
    pub named: bool,
    /// Inputs that some networks take besides, in the order of the inputs that they are made from.
    pub ramps: Vec<Ramp>,
    /// The targets.
    pub targets: Targets,
}

/// What may be done to columns besides standardising them.
#[derive(Clone, Copy)]
pub(crate) struct Scaling {
    pub warp_inputs: bool,
    /// How many to make of each input.
    pub ramps: usize,
    pub log_targets: bool,
    /// Whether the loss will see past wild targets, so that their scaling should too.
    pub wild_targets: bool,
}

impl Schema {
    pub(crate) fn learn(data: &Dataset, rows: &Rows, task: Task, scaling: Scaling) -> Result<Self> {
        let (mut inputs, mut ramps) = (Quantity::learn(&data.inputs, data, rows, false)?, Vec::new());
        for (index, (input, column)) in inputs.iter_mut().zip(data.inputs.columns()).enumerate() {
            let quantiles = Quantiles::of(column, rows);
            if scaling.warp_inputs {
                input.warp_if_needed(&quantiles)
            } else {
                input.ignore_wild_values(&quantiles)
            }
            ramps.extend(quantiles.ramps(index, input, scaling.ramps));
        }
        let targets = match task {
            Task::Regress => Targets::Quantities(Self::learn_quantities(data, rows, scaling)?),
            Task::Classify if scaling.log_targets => {
                return Err(Error::option(
                    "log_target",
                    "classes have no logarithm; regress, or leave it out",
                ));
            }
            Task::Classify => Targets::Classes(Classes::learn(&data.targets, rows)?),
        };
        Ok(Self { inputs, named: data.inputs.is_named(), ramps, targets })
    }

    fn learn_quantities(data: &Dataset, rows: &Rows, scaling: Scaling) -> Result<Vec<Quantity>> {
        let mut targets = Quantity::learn(&data.targets, data, rows, true)?;
        for (target, column) in targets.iter_mut().zip(data.targets.columns()) {
            if scaling.log_targets {
                data.targets.require_positive(column, rows)?;
                target.take_logarithms(&Quantiles::of(column, rows));
            } else if scaling.wild_targets {
                target.ignore_wild_values(&Quantiles::of(column, rows));
            }
        }
        Ok(targets)
    }

    /// The input columns' names.
    pub fn input_names(&self) -> Vec<&str> {
        self.inputs.iter().map(|input| input.name.as_str()).collect()
    }

    /// The columns of `table` that the model takes, in its order.
    pub(crate) fn inputs_of<'a>(&self, table: &Table<'a>) -> Result<Table<'a>> {
        let by_position = !self.named && table.columns().len() == self.inputs.len();
        let inputs = table
            .matching(&self.input_names())
            .or_else(|error| by_position.then(|| table.clone()).ok_or(error))?;
        inputs.require_numbers()?;
        Ok(inputs)
    }

    /// The dataset with its columns in the model's order, and its usable rows, all checked.
    pub(crate) fn align<'a>(&self, data: &Dataset<'a>) -> Result<(Dataset<'a>, Rows)> {
        let (inputs, targets) =
            (self.inputs_of(&data.inputs)?, data.targets.matching(&self.targets.names())?);
        if let Targets::Quantities(_) = self.targets {
            targets.require_numbers()?;
        }
        let aligned = Dataset { inputs, targets, weights: data.weights.clone() };
        aligned.checked_rows().map(|rows| (aligned, rows))
    }
}

/// The distinct values in order, unless there are more than `limit`.
fn distinct_values(column: &Column, rows: &Rows, limit: usize) -> Option<Vec<f64>> {
    let mut seen = HashSet::new();
    // Adding zero makes one value of −0 and 0.
    for value in rows.iter().map(|row| column.number(row) + 0.0).filter(|value| !value.is_nan()) {
        if seen.insert(value.to_bits()) && seen.len() > limit {
            return None;
        }
    }
    let mut values: Vec<f64> = seen.into_iter().map(f64::from_bits).collect();
    values.sort_by(f64::total_cmp);
    Some(values)
}

/// The task that a target suggests.
pub(crate) fn infer_task(targets: &Table, rows: &Rows) -> Result<Task> {
    let [column] = targets.columns() else { return Ok(Task::Regress) };
    if targets.declared_classes().is_some() {
        return Ok(Task::Classify);
    }
    if let Some(text) = column.as_text() {
        // Numbers with a few stray words are quantities with faults, which regression will name.
        let numbers = text.levels.iter().filter(|level| level.parse::<f64>().is_ok()).count();
        return Ok(if numbers > 2 && 2 * numbers > text.levels.len() {
            Task::Regress
        } else {
            Task::Classify
        });
    }
    let Some(values) = distinct_values(column, rows, AMBIGUOUS_LEVELS) else { return Ok(Task::Regress) };
    let repeating_whole = rows.count() >= 2 * values.len() && values.iter().all(|value| value.fract() == 0.0);
    match values.len() {
        2 => Ok(Task::Classify),
        count if count > 2 && repeating_whole => Err(Error::option(
            "task",
            format!(
                "column {:?} holds {count} whole numbers, which could be classes or quantities; choose classify or regress",
                column.name
            ),
        )),
        _ => Ok(Task::Regress),
    }
}
