//! How a table was understood, for its user to check before training starts.

use std::fmt;

use super::{Column, Dataset, Input, NumericColumn, Schema, Targets};
use crate::message::{Remedy, Wording};
use crate::text::{counted, figure, listed, printable};
use crate::tiles::Rows;

/// Rows in which an input is tried on its own.
const SAMPLE_ROWS: usize = 2000;
/// The fewest rows from which that means anything.
const FEWEST_ROWS: usize = 30;
/// The share of a target's variation that an input leaves unexplained when it all but gives it away.
const LEAKAGE: f64 = 0.01;
/// Inputs past which ordinary ones are only counted.
const LISTED: usize = 40;

/// The columns and rows that a fit will use. It displays as a line for each column.
pub struct Overview<'a> {
    /// How the columns were understood.
    pub schema: &'a Schema,
    pub(crate) data: &'a Dataset<'a>,
    pub(crate) rows: &'a Rows,
    /// The rows that have a target, an input and a weight, before any copies are merged.
    pub usable_rows: usize,
}

impl Overview<'_> {
    /// Each input that alone all but gives a target away, with that target. If it will not be known when
    /// predicting, such as a result that was worked out from the target, the model is useless.
    pub fn leakage(&self) -> Vec<(&str, &str)> {
        let inputs = self.data.inputs.columns();
        let sample = self.rows.shuffled_sample(SAMPLE_ROWS);
        let classes = matches!(self.schema.targets, Targets::Classes(_));
        let mut leaks = Vec::new();
        for input in inputs {
            for target in self.data.targets.columns().iter().take(10) {
                if inputs.len() > 1 && unexplained(input, target, &sample, classes) < LEAKAGE {
                    leaks.push((input.name.as_str(), target.name.as_str()));
                }
            }
        }
        leaks
    }

    fn missing_note(&self, column: &Column) -> String {
        let count = self.rows.iter().filter(|&row| column.key(row).is_none()).count();
        if count > 0 { format!(", {}", counted(count, "gap")) } else { String::new() }
    }

    fn lines(&self) -> Vec<(&str, String)> {
        let range = |numeric: &NumericColumn| {
            format!("numbers from {} to {}", figure(numeric.lowest), figure(numeric.highest))
        };
        let mut lines = Vec::new();
        for (index, (input, column)) in self.schema.inputs.iter().zip(self.data.inputs.columns()).enumerate()
        {
            let kind = match input {
                Input::Number(_) if index >= LISTED && !input.has_missing() => continue,
                Input::Number(numeric) if numeric.scale == 0.0 => {
                    format!("always {}", figure(numeric.center))
                }
                Input::Number(numeric) => range(numeric),
                Input::Category(category) => format!("categories: {}", listed(&category.levels)),
            };
            let missing = if input.has_missing() { self.missing_note(column) } else { String::new() };
            lines.push((input.name(), kind + &missing));
        }
        let others = self.schema.inputs.len() - lines.len();
        if others > 0 {
            lines.push(("…", format!("{others} more columns of numbers")));
        }
        for (index, column) in self.data.targets.columns().iter().enumerate() {
            let kind = match self.schema.targets.quantities().get(index) {
                Some(numeric) => range(numeric),
                None => format!("classes: {}", listed(self.schema.targets.labels())),
            };
            lines.push((&column.name, format!("target, {kind}{}", self.missing_note(column))));
        }
        for (name, reason) in &self.schema.left_out {
            lines.push((name, format!("left out: {reason}")));
        }
        lines
    }
}

/// How much a target differs between rows that are neighbours in an input, against rows taken at random.
fn unexplained(input: &Column, target: &Column, sample: &[usize], classes: bool) -> f64 {
    let known = |&row: &usize| input.key(row).and(target.key(row)).is_some();
    let mut rows: Vec<usize> = sample.iter().copied().filter(known).collect();
    let difference = |pair: &[usize]| {
        if classes {
            f64::from(target.key(pair[0]) != target.key(pair[1]))
        } else {
            (target.number(pair[0]) - target.number(pair[1])).powi(2)
        }
    };
    let at_random: f64 = rows.windows(2).map(difference).sum();
    rows.sort_by(|&a, &b| input.number(a).total_cmp(&input.number(b)));
    // Sorted perfectly, each class but the last still borders on another.
    let borders = if classes {
        target.distinct(&rows.iter().copied().collect(), usize::MAX).map_or(0, |all| all.len())
    } else {
        1
    };
    let sorted = rows.windows(2).map(difference).sum::<f64>() - borders.saturating_sub(1) as f64;
    if rows.len() < FEWEST_ROWS.max(10 * borders) { 1.0 } else { sorted / at_random }
}

impl Overview<'_> {
    /// Its text, with any remedies in another interface's terms.
    pub fn worded(&self, wording: Wording) -> String {
        let mut text = self.data.inputs.notes().to_vec();
        let columns = self.lines();
        let width = columns.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0).min(40);
        for (name, kind) in &columns {
            text.push(format!("  {:width$}  {}", printable(name), printable(kind)));
        }
        let used = self.usable_rows;
        let all = self.data.inputs.rows();
        text.push(if used == all {
            format!("Using all {all} rows.")
        } else {
            format!("Using {used} of {all} rows; the others have no target, no inputs or no weight.")
        });
        for (input, target) in self.leakage().into_iter().take(LISTED) {
            let remedy = wording(&Remedy::LeaveOut);
            text.push(format!(
                "{input:?} alone all but gives {target:?} away; if it is unknown when predicting, {remedy}."
            ));
        }
        text.join("\n") + "\n"
    }
}

impl fmt::Display for Overview<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.worded(Remedy::in_rust))
    }
}
