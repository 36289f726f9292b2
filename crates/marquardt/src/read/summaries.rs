//! Rows that sum up the others, at a table's top or bottom. They would pass for observations.

use crate::data::{Cell, Column, Table, folded};
use crate::error::Result;

/// What a spreadsheet calls the row that sums up the others.
const TOTALS: [&str; 9] =
    ["total", "totals", "grand total", "sum", "mean", "average", "summe", "gesamt", "totaal"];
/// One of these alone may well be a name, so it takes two.
const STATISTICS: [&str; 14] = [
    "min",
    "max",
    "minimum",
    "maximum",
    "avg",
    "median",
    "count",
    "sd",
    "std",
    "stdev",
    "std dev",
    "std. dev.",
    "standard deviation",
    "variance",
];
/// How many rows at each end are looked at.
const END_ROWS: usize = 10;
/// In a shorter table, one row may be the sum of the others by chance.
const MIN_ROWS: usize = 4;
/// The relative error of a sum that was written with few digits.
const SUM_TOLERANCE: f64 = 1e-4;

pub fn refuse(table: &Table) -> Result<()> {
    if table.rows() < MIN_ROWS {
        return Ok(());
    }
    for column in table.columns() {
        if let Some((row, label)) = first_summary(column)
            && !table.lies_past_a_gap(column)
        {
            let problem = format!(
                "{label:?} marks a row that sums up the others; remove this row and any like it, or rename it if \
                 it is an observation"
            );
            return Err(table.place(Some(row), Some(column)).error(problem));
        }
    }
    if ends_with_sums(table) {
        let problem = "this row holds the sums of the others; remove it";
        return Err(table.place(Some(table.rows() - 1), None).error(problem));
    }
    Ok(())
}

/// Whether most numbers in the last row are the sums of their columns. A row of means is no such sign, since an
/// experiment's centre point is one too.
fn ends_with_sums(table: &Table) -> bool {
    let last = table.rows() - 1;
    let filled: Vec<&Column> =
        table.columns().iter().filter(|column| column.number(last).is_finite()).collect();
    let is_sum = |column: &Column| {
        let total = column.number(last);
        let others = || (0..last).map(|row| column.number(row)).filter(|number| !number.is_nan());
        let stands_out = || others().all(|number| 2.0 * number.abs() < total.abs());
        // The first test ends early for an ordinary row.
        stands_out() && (others().sum::<f64>() - total).abs() < SUM_TOLERANCE * total.abs()
    };
    let sums = filled.iter().filter(|column| is_sum(column)).count();
    sums >= 2 && 2 * sums >= filled.len()
}

/// The row and the label of the first summary that a column names.
fn first_summary<'c>(column: &'c Column) -> Option<(usize, &'c str)> {
    let rows = column.rows();
    let named = |row: usize, names: &[&str]| {
        let Cell::Text(label) = column.cell(row) else { return None };
        if !names.contains(&folded(label).trim_end_matches(':')) {
            return None;
        }
        let is_unique = (0..rows).all(|other| other == row || column.cell(other) != Cell::Text(label));
        is_unique.then_some((row, label))
    };
    let summary = |row| named(row, &TOTALS).or_else(|| named(row, &STATISTICS));
    let top = 0..rows.min(END_ROWS);
    let bottom = rows.saturating_sub(END_ROWS).max(END_ROWS)..rows;
    let precedes_summary = |&row: &usize| row + 1 < rows && summary(row + 1).is_some();
    let first_of_two = top.chain(bottom).filter(precedes_summary).find_map(summary);
    first_of_two.or_else(|| named(rows - 1, &TOTALS)).or_else(|| named(0, &TOTALS))
}
