//! A table as records in time: standardised columns, and the stretches in which nothing breaks a lag.

use std::collections::HashSet;
use std::ops::Range;

use super::{Column, Lags, NumericColumn, Stretches, Table, Tap};
use crate::error::Result;
use crate::stats::median;
use crate::tiles::{Rows, TileRows};

/// The share by which a step in time may differ from the usual one. Months differ by a tenth.
const UNEVEN: f64 = 0.15;

#[derive(Clone)]
pub struct Records {
    pub outputs: Vec<Vec<f64>>,
    pub inputs: Vec<Vec<f64>>,
    /// The rows of each record.
    pub spans: Vec<Range<usize>>,
    /// The mean time from one row to the next, if the rows have times.
    pub step: Option<f64>,
}

impl Records {
    /// `table` has the `outputs` and then the `inputs`, as numbers.
    pub fn new(
        table: &Table,
        outputs: &[NumericColumn],
        inputs: &[NumericColumn],
        sequence: Option<&Column>,
        time: Option<&Column>,
    ) -> Result<Self> {
        if let Some(error) = table.first_infinity(&Rows::All(table.rows())) {
            return Err(error);
        }
        let standardized = |(column, numeric): (&Column, &NumericColumn)| {
            let mut values = vec![0.0; table.rows()];
            column.read(&TileRows::Run(0..table.rows()), &mut values);
            numeric.standardize(&mut values);
            values
        };
        let mut columns: Vec<Vec<f64>> =
            table.columns().iter().zip(outputs.iter().chain(inputs)).map(standardized).collect();
        let mut records = Self {
            inputs: columns.split_off(outputs.len()),
            outputs: columns,
            spans: spans(table, sequence)?,
            step: None,
        };
        if let Some(time) = time {
            records.step = records.even_step(table, time)?;
        }
        Ok(records)
    }

    /// Refuses rows whose step in time is not the one that a model learnt, since it counts time in rows.
    pub fn require_step(&self, table: &Table, time: Option<&Column>, learnt: Option<f64>) -> Result<()> {
        let Some((step, learnt)) = self.step.zip(learnt) else { return Ok(()) };
        let ratio = step / learnt;
        if (ratio - 1.0).abs() > UNEVEN {
            return Err(table.place(None, time).error(format!(
                "its steps are {ratio:.3} times as long as those that the model was trained on; resample the \
                 rows, or give the times in the units of training"
            )));
        }
        Ok(())
    }

    /// The mean step in time. Rows that are out of order or unevenly spaced are refused.
    fn even_step(&self, table: &Table, time: &Column) -> Result<Option<f64>> {
        // An empty row is a missing sample, and has no time either.
        let timed = table.filled_rows(&Rows::All(table.rows()));
        let times = table.timestamps(time, &timed)?;
        let rows = self.spans.iter().flat_map(|span| span.start + 1..span.end);
        let steps: Vec<(usize, f64)> =
            rows.map(|row| (row, times[row] - times[row - 1])).filter(|(_, step)| !step.is_nan()).collect();
        let refuse = |row, problem: &str| Err(table.place(Some(row), Some(time)).error(problem));
        if let Some(&(row, _)) = steps.iter().find(|&&(_, step)| step <= 0.0) {
            return refuse(
                row,
                "this row is no later than the one before it; sort the rows by time, and remove any repeats. \
                 If the clock passes midnight, add the date instead",
            );
        }
        if steps.is_empty() {
            return Ok(None);
        }
        let usual = median(steps.iter().map(|&(_, step)| step).collect());
        let mean = steps.iter().map(|&(_, step)| step).sum::<f64>() / steps.len() as f64;
        let is_even = steps.iter().all(|&(_, step)| (step / usual - 1.0).abs() <= UNEVEN);
        if is_even || self.spans.iter().all(|span| is_rounded_grid(&times[span.clone()], usual)) {
            return Ok(Some(mean));
        }
        // Among rounded times, the median is itself off the true step.
        let unevenness = |&(_, step): &(usize, f64)| (step - mean).abs();
        let worst = steps.iter().copied().rev().max_by(|a, b| unevenness(a).total_cmp(&unevenness(b)));
        let (row, step) = worst.unwrap_or_default();
        let found = format!("this row comes {:.3} usual steps after the one before it", step / usual);
        refuse(row, &format!("{found}; add rows with empty cells for missing times, or resample"))
    }

    /// The taps of its columns at these lags.
    pub fn taps(&self, lags: &Lags) -> Vec<Tap> {
        lags.taps(self.outputs.len(), self.inputs.len())
    }

    /// The outputs of each step of each segment in turn.
    pub fn measured(&self, segments: &[Range<usize>]) -> Vec<f64> {
        let rows = segments.iter().flat_map(Range::clone);
        rows.flat_map(|row| self.outputs.iter().map(move |column| column[row])).collect()
    }

    pub fn value(&self, tap: Tap, row: usize) -> f64 {
        let columns = if tap.is_output { &self.outputs } else { &self.inputs };
        columns[tap.column][row - tap.lag]
    }

    /// The rows that can be predicted from `depth` earlier ones, in stretches that cross no missing value or boundary.
    pub fn stretches(&self, depth: usize) -> Stretches {
        let is_whole =
            |row: usize| self.outputs.iter().chain(&self.inputs).all(|column| !column[row].is_nan());
        let mut stretches = Vec::new();
        for span in &self.spans {
            let mut start = span.start;
            for end in span.clone().filter(|&row| !is_whole(row)).chain([span.end]) {
                if start + depth < end {
                    stretches.push(start + depth..end);
                }
                start = end + 1;
            }
        }
        stretches
    }
}

/// Whether a record's times are even ones that were rounded, as 30 Hz is to hundredths of a second. Their errors
/// then stay within a band narrower than a step, while a dropped sample moves all later ones by a whole step.
fn is_rounded_grid(times: &[f64], usual: f64) -> bool {
    const BAND: f64 = 0.75;
    let known: Vec<(f64, f64)> =
        (0..).map(f64::from).zip(times.iter().copied()).filter(|(_, at)| !at.is_nan()).collect();
    let [(first_row, first), .., (last_row, last)] = known[..] else { return true };
    let step = (last - first) / (last_row - first_row);
    let errors = || known.iter().map(|(row, time)| (time - first) / step - (row - first_row));
    let band = errors().fold(0.0, f64::max) - errors().fold(0.0, f64::min);
    let is_one_step = |pair: &[(f64, f64)]| {
        let (row, time) = pair[0];
        let (next_row, next_time) = pair[1];
        ((next_time - time) / step - (next_row - row)).abs() < 0.5
    };
    band < BAND && known.windows(2).all(is_one_step) && (step / usual - 1.0).abs() < 0.5
}

fn spans(table: &Table, sequence: Option<&Column>) -> Result<Vec<Range<usize>>> {
    let mut spans = Vec::<Range<usize>>::new();
    let mut seen = HashSet::new();
    let mut current = None;
    for row in 0..table.rows() {
        let key = sequence.and_then(|column| column.key(row)).or(current);
        match spans.last_mut() {
            Some(span) if key == current => span.end = row + 1,
            _ if seen.insert(key) => spans.push(row..row + 1),
            _ => {
                let problem =
                    "this record began further up; keep each record's rows together, in order of time";
                return Err(table.place(Some(row), sequence).error(problem));
            }
        }
        current = key;
    }
    Ok(spans)
}
