//! A table as records in time: standardised columns, and the stretches in which nothing breaks a lag.

use std::collections::HashSet;
use std::ops::Range;

use crate::Result;
use crate::data::{Column, Quantity, Table};
use crate::model::Tap;
use crate::simd::vectors::median;
use crate::tiles::{Rows, TileRows};

/// The share by which a step in time may differ from the usual one. Months differ by a tenth.
const UNEVEN: f64 = 0.15;

#[derive(Clone)]
pub struct Records {
    pub outputs: Vec<Vec<f64>>,
    pub inputs: Vec<Vec<f64>>,
    /// The rows of each record.
    pub spans: Vec<Range<usize>>,
}

impl Records {
    /// `table` has the outputs and then the inputs, as numbers, and `scales` has one for each.
    pub fn new(
        table: &Table,
        scales: &[&Quantity],
        outputs: usize,
        sequence: Option<&Column>,
        time: Option<&Column>,
    ) -> Result<Self> {
        let all = Rows::All(table.rows());
        table.first_infinity(&all).map_or(Ok(()), Err)?;
        let standardized = |(column, scale): (&Column, &&Quantity)| {
            let mut values = vec![0.0; table.rows()];
            column.read(&TileRows::Run(0..table.rows()), &mut values);
            scale.standardize(&mut values);
            values
        };
        let mut columns: Vec<Vec<f64>> = table.columns().iter().zip(scales).map(standardized).collect();
        let records =
            Self { inputs: columns.split_off(outputs), outputs: columns, spans: spans(table, sequence)? };
        time.map_or(Ok(()), |time| records.check_time(table, time)).map(|()| records)
    }

    fn check_time(&self, table: &Table, time: &Column) -> Result<()> {
        // An empty row is a gap in the record, and has no time either.
        let timed = table.filled_rows(&Rows::All(table.rows()));
        let moments = table.moments_of(time, &timed)?;
        let rows = || self.spans.iter().flat_map(|span| span.start + 1..span.end);
        let steps =
            || rows().map(|row| (row, moments[row] - moments[row - 1])).filter(|step| !step.1.is_nan());
        let usual = if steps().next().is_some() { median(steps().map(|step| step.1).collect()) } else { 0.0 };
        let fault = steps().find(|step| step.1 <= 0.0).map(|(row, _)| {
            (
                row,
                "this row is no later than the one before it; sort the rows by time, and remove any repeats"
                    .to_owned(),
            )
        });
        let uneven = || {
            let (row, step) = steps().find(|step| (step.1 / usual - 1.0).abs() > UNEVEN)?;
            Some((
                row,
                format!(
                    "this row comes {:.3} usual steps after the one before it; add rows with empty \
                     cells for missing times, or resample",
                    step / usual
                ),
            ))
        };
        fault
            .or_else(uneven)
            .map_or(Ok(()), |(row, problem)| Err(table.place(Some(row), Some(time)).error(problem)))
    }

    pub fn value(&self, tap: Tap, row: usize) -> f64 {
        (if tap.is_output { &self.outputs } else { &self.inputs })[tap.column][row - tap.lag]
    }

    /// The rows that can be predicted from `depth` earlier ones, in stretches that cross no gap or boundary.
    pub fn stretches(&self, depth: usize) -> Vec<Range<usize>> {
        let is_whole =
            |row: usize| self.outputs.iter().chain(&self.inputs).all(|column| !column[row].is_nan());
        let mut stretches = Vec::new();
        for span in &self.spans {
            let mut start = span.start;
            for end in span.clone().filter(|&row| !is_whole(row)).chain([span.end]) {
                stretches.extend(Some(start + depth..end).filter(|stretch| !stretch.is_empty()));
                start = end + 1;
            }
        }
        stretches
    }
}

fn spans(table: &Table, sequence: Option<&Column>) -> Result<Vec<Range<usize>>> {
    let (mut spans, mut seen) = (Vec::<Range<usize>>::new(), HashSet::new());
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

/// The stretches in pieces of at most `length` steps, thinned evenly to about `most` steps in all.
pub fn cut(stretches: &[Range<usize>], length: usize, most: usize) -> Vec<Range<usize>> {
    let pieces = stretches.iter().flat_map(|stretch| {
        let count = stretch.len().div_ceil(length);
        (0..count)
            .map(move |index| crate::parallel::piece(stretch.len(), count, index))
            .map(|piece| stretch.start + piece.start..stretch.start + piece.end)
    });
    let pieces: Vec<_> = pieces.collect();
    let kept = (pieces.len() as f64 * most as f64 / steps(stretches) as f64).ceil() as usize;
    Rows::All(pieces.len()).sample(kept, 0).iter().map(|index| pieces[index].clone()).collect()
}

pub fn steps(stretches: &[Range<usize>]) -> usize {
    stretches.iter().map(Range::len).sum()
}
