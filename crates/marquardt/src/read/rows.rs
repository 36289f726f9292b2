//! The first rows of a file, and the block of data among them.
//!
//! What stands above a table can look like anything, but its rows look like each other. So they are found
//! first, from the end of the sample, and the header is then sought above them.

use std::collections::HashMap;

use super::notation::{is_missing, number_in};

/// A column that is filled in no more than one row in this many has only stray values.
const STRAY_RARITY: usize = 10;

/// What a cell looks like.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Look {
    Empty,
    Missing,
    Number(f64),
    Text,
}

/// A row from the start of a file.
pub struct Row {
    pub line: usize,
    pub cells: Vec<String>,
    /// The line before it was split, if the file is text.
    pub text: String,
    looks: Vec<Look>,
}

impl Row {
    pub fn new(line: usize, cells: Vec<String>, text: String) -> Self {
        let look = |cell: &String| match number_in(cell) {
            Some(number) => Look::Number(number),
            None if cell.is_empty() => Look::Empty,
            None if is_missing(cell) => Look::Missing,
            None => Look::Text,
        };
        Self { line, looks: cells.iter().map(look).collect(), cells, text }
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub fn look(&self, column: usize) -> Look {
        self.looks.get(column).copied().unwrap_or(Look::Empty)
    }

    pub fn number(&self, column: usize) -> Option<f64> {
        if let Look::Number(number) = self.look(column) { Some(number) } else { None }
    }

    pub fn number_count(&self) -> usize {
        self.looks.iter().filter(|look| matches!(look, Look::Number(_))).count()
    }

    /// Its cells up to the last that is not empty.
    pub fn filled(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn is_comment(&self) -> bool {
        is_comment(self.cell(0))
    }
}

pub fn is_comment(first_cell: &str) -> bool {
    let has_mark = ["#", "%", "//", "```"].iter().any(|mark| first_cell.starts_with(mark));
    // Labels begin with these too, so they count only on their own.
    let is_lone_mark = ["@", "!"].contains(&first_cell);
    (has_mark || is_lone_mark) && !is_missing(first_cell)
}

/// The rows that could be data.
fn candidates(rows: &[Row]) -> Vec<&Row> {
    let filled = || rows.iter().filter(|row| row.filled() > 0);
    let plain: Vec<&Row> = filled().filter(|row| !row.is_comment()).collect();
    if plain.is_empty() { filled().collect() } else { plain }
}

/// The number of cells in a row of the table. Rows count by the square of the numbers that they hold, so that a
/// long preamble, with one to a line, does not outvote a short table.
pub fn usual_width(rows: &[Row]) -> usize {
    let mut votes = HashMap::new();
    for row in candidates(rows) {
        let (count, last_line) = votes.entry(row.cells.len()).or_insert((0, 0));
        *count += 1 + row.number_count().pow(2);
        *last_line = row.line;
    }
    votes.into_iter().max_by_key(|&(_, vote)| vote).map_or(0, |(width, _)| width)
}

/// What the data show of the columns.
pub struct Block<'a> {
    /// Rows that are surely data: the last ones, which hold half of the numbers.
    pub body: Vec<&'a Row>,
    /// The cells in a row, and those up to the last column with any values.
    pub width: usize,
    pub filled: usize,
    /// The columns that have more than a stray value, and those that hold numbers.
    pub used: Vec<usize>,
    pub numeric: Vec<usize>,
}

impl<'a> Block<'a> {
    pub fn find(rows: &'a [Row]) -> Self {
        let width = usual_width(rows);
        let mut body = candidates(rows);
        body.retain(|row| row.cells.len() == width);
        let numbers: usize = body.iter().map(|row| row.number_count()).sum();
        let mut numbers_above = 0;
        let mut middle = body.len() / 2;
        for (index, row) in body.iter().enumerate() {
            numbers_above += row.number_count();
            if 2 * numbers_above > numbers {
                middle = middle.max(index);
                break;
            }
        }
        let body = body.split_off(middle);

        let count =
            |column: usize, is: fn(Look) -> bool| body.iter().filter(|row| is(row.look(column))).count();
        let is_used = |&column: &usize| STRAY_RARITY * count(column, |look| look != Look::Empty) > body.len();
        let is_numeric = |&column: &usize| {
            let numbers = count(column, |look| matches!(look, Look::Number(_)));
            let texts = count(column, |look| look == Look::Text);
            numbers > 0 && numbers >= texts
        };
        Self {
            width,
            filled: body.iter().map(|row| row.filled()).max().unwrap_or(0),
            used: (0..width).filter(is_used).collect(),
            numeric: (0..width).filter(is_numeric).collect(),
            body,
        }
    }

    /// How many of a row's cells in the columns of numbers are numbers.
    pub fn numbers_in(&self, row: &Row) -> usize {
        self.numeric.iter().filter(|&&column| row.number(column).is_some()).count()
    }

    /// How many of them are text.
    pub fn texts_in(&self, row: &Row) -> usize {
        self.numeric.iter().filter(|&&column| row.look(column) == Look::Text).count()
    }

    /// Whether a row has a cell for every column.
    pub fn spans(&self, row: &Row) -> bool {
        row.cells.len() >= self.filled
    }

    /// Whether a row is like those of the body.
    pub fn is_data(&self, row: &Row) -> bool {
        let has_values = match self.numeric.len() {
            0 => 2 * row.filled() > self.used.len(),
            columns => 2 * self.numbers_in(row) >= columns,
        };
        has_values && self.spans(row) && !row.is_comment() && self.texts_in(row) == 0
    }

    /// Whether a number would be at home in a column: it is no further from the body's than their range.
    pub fn is_near(&self, column: usize, number: f64) -> bool {
        let numbers = || self.body.iter().filter_map(|row| row.number(column));
        let low = numbers().fold(f64::INFINITY, f64::min);
        let high = numbers().fold(f64::NEG_INFINITY, f64::max);
        (2.0 * low - high..=2.0 * high - low).contains(&number)
    }
}
