//! Runs a series model free over the steps whose targets are unknown.

use std::ops::Range;

use ndarray::Array2;

use super::record::ModelRecord;
use crate::data::{Column, Records, Table, Tap};
use crate::error::{Error, Place, Result, require};
use crate::model::Model;
use crate::model::uncertainty::check_level;
use crate::stats::normal_quantile;

/// The most steps past the end of a record.
const MAX_STEPS: usize = 10_000_000;

/// A free run: a row for each step, and a column for each target.
#[derive(Clone, Debug)]
pub struct Forecast {
    /// Each step's row in the table; or, for a step past the end of its record, the record's last row.
    pub rows: Vec<usize>,
    /// How many steps past the end of its record each is, or 0.
    pub ahead: Vec<usize>,
    /// The targets' values.
    pub values: Array2<f64>,
    /// The lower ends of their intervals.
    pub lower: Array2<f64>,
    /// The upper ends.
    pub upper: Array2<f64>,
}

/// The steps of a [`Forecast`] that have been found so far.
#[derive(Default)]
struct Steps {
    rows: Vec<usize>,
    ahead: Vec<usize>,
    /// For each step and standardised target.
    values: Vec<f64>,
    deviations: Vec<f64>,
}

impl Model {
    /// Runs a series model free over the rows that lack a target, and then for `steps` past the end of
    /// each record. Intervals hold with probability `level`.
    pub fn forecast(&self, table: &Table, steps: usize, level: f64) -> Result<Forecast> {
        check_level(level)?;
        let record = self.read_record(table)?;
        let has_inputs = !record.series.inputs.is_empty();
        if steps > 0 && has_inputs {
            let problem = "this model needs its future inputs; add rows that have those and no target";
            return Err(Error::option("steps", problem));
        }
        require("steps", Some(steps), &format!("at most {MAX_STEPS}"), |steps| *steps <= MAX_STEPS)?;
        let mut found = Steps::default();
        for span in &record.records.spans {
            Forecaster::new(&record, span.clone(), steps).run(&mut found)?;
        }
        if found.rows.is_empty() {
            let remedy = if has_inputs {
                "leave the target empty in the rows to forecast"
            } else {
                "give a number of steps"
            };
            return Err(record
                .table
                .place(None, None)
                .error(format!("there is nothing to forecast; {remedy}")));
        }
        let targets = record.target_columns();
        let at_deviations = |deviations: f64| {
            Array2::from_shape_fn((found.rows.len(), targets.len()), |(step, target)| {
                let cell = step * targets.len() + target;
                targets[target].restore(found.values[cell] + deviations * found.deviations[cell])
            })
        };
        let quantile = normal_quantile(level);
        let [lower, values, upper] = [-quantile, 0.0, quantile].map(at_deviations);
        Ok(Forecast { rows: found.rows, ahead: found.ahead, values, lower, upper })
    }
}

/// Fills in one record.
struct Forecaster<'r> {
    record: &'r ModelRecord<'r, 'r>,
    /// Its rows in the table.
    span: Range<usize>,
    /// Its columns alone, with room for the steps past its end.
    filled: Records,
    /// Steps since all targets were last measured.
    free_steps: usize,
}

impl<'r> Forecaster<'r> {
    fn new(record: &'r ModelRecord<'r, 'r>, span: Range<usize>, steps: usize) -> Self {
        let extended = |columns: &[Vec<f64>]| {
            columns.iter().map(|column| [&column[span.clone()], &vec![f64::NAN; steps]].concat()).collect()
        };
        let outputs = extended(&record.records.outputs);
        let inputs = extended(&record.records.inputs);
        Self {
            record,
            span,
            filled: Records { outputs, inputs, spans: Vec::new(), step: None },
            free_steps: 0,
        }
    }

    fn run(mut self, found: &mut Steps) -> Result<()> {
        let targets = self.filled.outputs.len();
        let known_at = |at: usize| self.filled.outputs.iter().filter(|column| !column[at].is_nan()).count();
        let known: Vec<usize> = (0..self.filled.outputs[0].len()).map(known_at).collect();
        let mut start = 0;
        // Rows with no targets run together; one with some of them is a run of its own, and keeps those.
        for alike in known.chunk_by(|&a, &b| a == b && (a == 0 || a == targets)) {
            let run = start..start + alike.len();
            start = run.end;
            if alike[0] == targets {
                self.free_steps = 0;
            } else {
                self.check_needed_values(&run)?;
                self.fill(run, found)?;
            }
        }
        Ok(())
    }

    fn check_needed_values(&self, run: &Range<usize>) -> Result<()> {
        let depth = self.record.series.lags.depth();
        if run.start < depth {
            let found =
                format!("a forecast needs {depth} rows with targets before it, and there are {}", run.start);
            return Err(self.place(run.start, None).error(found + "; give more"));
        }
        for at in run.clone() {
            let is_missing = |tap: &&Tap| !tap.is_output && self.filled.value(**tap, at).is_nan();
            if let Some(&tap) = self.record.taps.iter().find(is_missing) {
                let place = self.place(at - tap.lag, Some(self.record.column_of(tap)));
                return Err(place.error("the forecast needs this input, and it is missing; fill it in"));
            }
        }
        Ok(())
    }

    fn fill(&mut self, run: Range<usize>, found: &mut Steps) -> Result<()> {
        let simulated = self.record.simulation().run(&self.filled, std::slice::from_ref(&run));
        for (at, values) in run.zip(simulated.chunks(self.filled.outputs.len())) {
            self.free_steps += 1;
            if values.iter().any(|value| value.is_nan()) {
                return Err(self.place(at, None).error(format!(
                    "the simulation diverges, {} steps into its run; check that the inputs are like those of \
                     training, or train on a record that covers these",
                    self.free_steps
                )));
            }
            found.rows.push(self.row(at));
            found.ahead.push((at + 1).saturating_sub(self.span.len()));
            for (target, (column, &value)) in self.filled.outputs.iter_mut().zip(values).enumerate() {
                if column[at].is_nan() {
                    column[at] = value;
                    found.deviations.push(self.record.series.deviation(target, self.free_steps));
                } else {
                    found.deviations.push(0.0);
                }
                found.values.push(column[at]);
            }
        }
        Ok(())
    }

    /// The table's row for a step; past the end of the record, its last.
    fn row(&self, at: usize) -> usize {
        self.span.start + at.min(self.span.len() - 1)
    }

    fn place(&self, at: usize, column: Option<&Column>) -> Place {
        self.record.table.place(Some(self.row(at)), column)
    }
}
