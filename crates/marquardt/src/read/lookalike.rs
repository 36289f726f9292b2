//! Recognises a header that looks like a row of data. Names may be numbers, such as wavelengths, and a table of
//! text has no numbers to tell its header by.

use std::collections::HashSet;

use super::naming;
use super::rows::{Block, Look, Row};

/// A column holds categories if each distinct text has this many rows on average.
const ROWS_PER_CATEGORY: usize = 8;
/// A pattern is unusual if no more than one row in this many has it.
const RARITY: usize = 10;
/// Rows are seldom in order by chance, and the more columns there are, the less it takes to be sure. These are
/// the counts of numbers from which even spacing is evidence, and from which order alone is.
const LEAST_EVENLY_SPACED: usize = 4;
const LEAST_MONOTONE: usize = 10;
/// The relative difference between two steps that is put down to rounding.
const STEP_TOLERANCE: f64 = 1e-6;
/// Fewer rows than this say too little about a column's range.
const LEAST_ROWS_FOR_RANGE: usize = 3;
/// An outlier is further from the other values than this many times their range.
const OUTLIER_DISTANCE: f64 = 10.0;

/// The index of the header in a table without numbers: the first row from `start` on, if it has a cell that does
/// not recur in its column.
pub fn text_header(rows: &[Row], start: usize, block: &Block) -> Option<usize> {
    // A title that is merged across a sheet's columns fills them all.
    let is_title = |row: &Row| block.used.len() > 1 && row.cells.windows(2).all(|pair| pair[0] == pair[1]);
    let index = (start..rows.len()).find(|&index| !is_title(&rows[index]) && block.is_data(&rows[index]))?;
    let has_unique_cell = (0..block.filled).any(|column| never_recurs(rows, index, column));
    has_unique_cell.then_some(index)
}

/// Whether a row that has numbers where the data have them is a header all the same.
pub fn is_numeric_header(rows: &[Row], index: usize, block: &Block) -> bool {
    names_categories(rows, index, block) || is_a_scale(rows, index, block)
}

fn never_recurs(rows: &[Row], index: usize, column: usize) -> bool {
    let cell = rows[index].cell(column);
    rows[index + 1..].iter().all(|below| below.cell(column) != cell)
}

/// Whether every column of categories has a text in this row that is none of its categories.
fn names_categories(rows: &[Row], index: usize, block: &Block) -> bool {
    let below = &rows[index + 1..];
    let is_categorical = |&column: &usize| {
        let distinct: HashSet<&str> = below.iter().map(|row| row.cell(column)).collect();
        ROWS_PER_CATEGORY * distinct.len() <= below.len()
    };
    let text_columns = block.used.iter().copied().filter(|column| !block.numeric.contains(column));
    let categorical: Vec<usize> = text_columns.filter(is_categorical).collect();
    let has_name =
        |&column: &usize| rows[index].look(column) == Look::Text && never_recurs(rows, index, column);
    !categorical.is_empty() && categorical.iter().all(has_name)
}

/// Whether a row's numbers label the columns, as wavelengths do.
fn is_a_scale(rows: &[Row], index: usize, block: &Block) -> bool {
    let row = &rows[index];
    let Some(next) = rows.get(index + 1) else { return false };
    let numbers_of =
        |row: &Row| Vec::from_iter(block.numeric.iter().filter_map(|&column| row.number(column)));
    let rows_below = block.body.iter().filter(|other| other.line > row.line);
    let body: Vec<Vec<f64>> = rows_below.map(|other| numbers_of(other)).collect();
    if body.is_empty() {
        return false;
    }
    let scale = numbers_of(row);
    let fractions_in =
        |row: &Row| block.numeric.iter().filter(|&&column| row.cell(column).contains(['.', ','])).count();
    let is_whole_above_fractions = fractions_in(row) == 0 && fractions_in(next) >= scale.len().min(2);
    // pandas numbers the columns of an array from 0.
    let counts_from_zero = scale.iter().zip(0..).all(|(&number, place)| number == f64::from(place));
    let stands_out_by = |has_pattern: fn(&[f64]) -> bool| {
        has_pattern(&scale) && RARITY * body.iter().filter(|other| has_pattern(other)).count() <= body.len()
    };
    let is_in_order = match scale.len() {
        0..LEAST_EVENLY_SPACED => is_whole_above_fractions && counts_from_zero,
        LEAST_EVENLY_SPACED..LEAST_MONOTONE => is_whole_above_fractions && stands_out_by(is_evenly_spaced),
        _ => stands_out_by(is_monotone),
    };
    is_in_order || (body.len() >= LEAST_ROWS_FOR_RANGE && is_unlike_the_rest(rows, index, block))
}

/// Whether several of a row's numbers, and three quarters of them, are far from all those below.
fn is_unlike_the_rest(rows: &[Row], index: usize, block: &Block) -> bool {
    let outliers =
        block.numeric.iter().filter(|&&column| begins_with_outlier(&rows[index..], column)).count();
    let are_nearly_all = 4 * outliers >= 3 * block.numeric.len();
    let names = naming::cells_as_names(rows, index, block);
    outliers >= 2 && are_nearly_all && names.are_distinct(block)
}

/// The first number of a column that is sorted, or that decays, is far from the last ones but not from the next,
/// so it is compared with the range of all the others. A zero is where a record starts, and is no outlier.
fn begins_with_outlier(rows: &[Row], column: usize) -> bool {
    let numbers: Vec<f64> = rows.iter().filter_map(|row| row.number(column)).collect();
    let Some((&first, rest)) = numbers.split_first() else { return false };
    let low = rest.iter().copied().fold(f64::INFINITY, f64::min);
    let high = rest.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let distance = (low - first).max(first - high);
    first != 0.0 && distance > OUTLIER_DISTANCE * (high - low)
}

fn is_monotone(numbers: &[f64]) -> bool {
    numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b)
}

fn is_evenly_spaced(numbers: &[f64]) -> bool {
    let [first, second, ..] = numbers else { return false };
    let step = second - first;
    step != 0.0 && numbers.windows(2).all(|pair| ((pair[1] - pair[0]) / step - 1.0).abs() < STEP_TOLERANCE)
}
