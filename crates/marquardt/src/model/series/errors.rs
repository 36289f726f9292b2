//! A series model's errors one step ahead and running free, beside those of the naive forecast.

use std::ops::Range;

use ndarray::Array2;
use serde::Serialize;

use super::Simulation;
use crate::data::{NumericColumn, Records, Table, segments_of, step_count};
use crate::error::Result;
use crate::model::Model;
use crate::stats::mean;

/// The share of the naive forecast's error below which a model has skill.
const SKILL: f64 = 0.97;
/// Added to a standardised mean square, so that a perfect fit has a logarithm and rounding decides nothing.
const ROUNDING: f64 = 1e-14;

/// One target's RMSE in its own units. A run that diverged has none.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct SeriesErrors {
    /// Predicting each step from the measured ones before it.
    pub one_step: Option<f64>,
    /// Running on its own outputs.
    pub free_run: Option<f64>,
    /// One step ahead for the naive forecast, which repeats the last measured value.
    pub naive_one_step: Option<f64>,
    /// Running free for the naive forecast.
    pub naive_free_run: Option<f64>,
}

impl SeriesErrors {
    /// Whether its errors are clearly below the naive forecast's: one step ahead, and running free.
    pub fn skill(&self) -> [bool; 2] {
        let beats = |error: Option<f64>, naive: Option<f64>| {
            error.zip(naive).is_some_and(|(error, naive)| error < SKILL * naive)
        };
        [beats(self.one_step, self.naive_one_step), beats(self.free_run, self.naive_free_run)]
    }
}

/// A series model on a record whose outputs are known. Arrays have a row for each of its rows.
#[derive(Clone, Debug)]
pub struct SeriesScore {
    /// For each target.
    pub errors: Vec<SeriesErrors>,
    /// The targets as they were measured.
    pub measured: Array2<f64>,
    /// The free run; NaN where it starts from measured values, or has diverged.
    pub free_run: Array2<f64>,
}

impl Model {
    /// A series model's errors one step ahead and running free, beside the naive forecast's.
    pub fn runs(&self, table: &Table) -> Result<SeriesScore> {
        let record = self.read_record(table)?;
        let depth = record.series.lags.depth();
        let stretches = record.records.stretches(depth);
        if stretches.is_empty() {
            let problem = format!("no row follows {depth} others with no gap; give a longer record");
            return Err(record.table.place(None, None).error(problem));
        }
        let simulation = record.simulation();
        let horizon = record.series.horizon;
        let targets = record.target_columns();
        let segments = segments_of(&stretches, horizon.unwrap_or(usize::MAX), usize::MAX);
        let simulated = simulation.run(&record.records, &segments);
        let mut free_run = Array2::from_elem((table.rows(), targets.len()), f64::NAN);
        for (row, values) in segments.into_iter().flatten().zip(simulated.chunks(targets.len())) {
            for (index, target) in targets.iter().enumerate() {
                free_run[[row, index]] = target.restore(values[index]);
            }
        }
        Ok(SeriesScore {
            errors: ErrorSums::new(&simulation, &record.records, &stretches, horizon).errors(targets),
            measured: record.targets().to_array()?,
            free_run,
        })
    }
}

/// Sums of squared errors of one standardised output, in runs of one length. They are NaN after divergence.
#[derive(Clone, Copy, Default)]
struct RunSums {
    model: f64,
    naive: f64,
}

/// Each output's sums of squared errors.
#[derive(Clone, Default)]
pub struct ErrorSums {
    one_step: Vec<RunSums>,
    free_run: Vec<RunSums>,
    steps: usize,
}

impl ErrorSums {
    /// Free runs take `horizon` steps, or else whole stretches.
    pub fn new(
        simulation: &Simulation,
        records: &Records,
        stretches: &[Range<usize>],
        horizon: Option<usize>,
    ) -> Self {
        let in_runs_of = |length: usize| {
            let segments = segments_of(stretches, length, usize::MAX);
            let mut simulated = simulation.run(records, &segments).into_iter();
            let mut sums = vec![RunSums::default(); records.outputs.len()];
            for segment in segments {
                let last_measured = segment.start - 1;
                for row in segment {
                    for ((sums, column), value) in sums.iter_mut().zip(&records.outputs).zip(&mut simulated) {
                        sums.model += (value - column[row]).powi(2);
                        sums.naive += (column[last_measured] - column[row]).powi(2);
                    }
                }
            }
            sums
        };
        Self {
            one_step: in_runs_of(1),
            free_run: in_runs_of(horizon.unwrap_or(usize::MAX)),
            steps: step_count(stretches),
        }
    }

    pub fn add(&mut self, other: &Self) {
        for (sums, others) in [(&mut self.one_step, &other.one_step), (&mut self.free_run, &other.free_run)] {
            sums.resize(others.len(), RunSums::default());
            for (sum, other) in sums.iter_mut().zip(others) {
                sum.model += other.model;
                sum.naive += other.naive;
            }
        }
        self.steps += other.steps;
    }

    /// A geometric mean of the RMSEs, with this weight on the free run's; infinite after divergence.
    pub fn score(&self, free_run_weight: f64) -> f64 {
        let log_mean_square = |sums: &RunSums| (sums.model / self.steps as f64 + ROUNDING).ln();
        let of_output = |(one_step, free_run)| {
            (1.0 - free_run_weight) * log_mean_square(one_step) + free_run_weight * log_mean_square(free_run)
        };
        let score = (0.5 * mean(self.one_step.iter().zip(&self.free_run).map(of_output))).exp();
        if score.is_nan() { f64::INFINITY } else { score }
    }

    /// The errors in the units of these targets.
    pub fn errors(&self, targets: &[NumericColumn]) -> Vec<SeriesErrors> {
        let of_target = |(index, target): (usize, &NumericColumn)| {
            let rmse = |sum: f64| {
                let rmse = target.scale * (sum / self.steps as f64).sqrt();
                if rmse.is_finite() { Some(rmse) } else { None }
            };
            SeriesErrors {
                one_step: rmse(self.one_step[index].model),
                free_run: rmse(self.free_run[index].model),
                naive_one_step: rmse(self.one_step[index].naive),
                naive_free_run: rmse(self.free_run[index].naive),
            }
        };
        targets.iter().enumerate().map(of_target).collect()
    }
}
