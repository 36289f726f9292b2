//! Finds a table's header and its first row, among titles, comments and units.

use std::collections::{HashMap, HashSet};

use super::notation::{is_gap, is_number};
use crate::data::calendar::is_date_or_time;

/// A row from the start of a file.
pub struct Row {
    pub line: usize,
    pub cells: Vec<String>,
}

impl Row {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// Its cells up to the last that is not empty.
    fn filled(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn is_comment(&self) -> bool {
        is_comment(self.cell(0))
    }

    /// Its cells as names, without the sign that makes it a comment.
    fn names(&self, width: usize) -> Vec<String> {
        let mut names = self.cells.clone();
        match self.cell(0).trim_start_matches(['#', '%']) {
            "" if self.is_comment() && names.len() > width => drop(names.remove(0)),
            // A name may well begin with a percent sign.
            rest if self.cell(0).starts_with('#') && !rest.is_empty() => names[0] = rest.trim().to_owned(),
            _ => {}
        }
        names
    }
}

pub fn is_comment(first_cell: &str) -> bool {
    (first_cell.starts_with(['#', '%']) || ["//", "```"].iter().any(|mark| first_cell.starts_with(mark)))
        && !is_gap(first_cell)
}

fn is_word(cell: &str) -> bool {
    !is_gap(cell) && !is_number(cell)
}

/// The rows that are surely no header: the later half of those with cells.
fn body(rows: &[Row]) -> Vec<&Row> {
    let mut body: Vec<&Row> = rows.iter().filter(|row| row.filled() > 0 && !row.is_comment()).collect();
    if body.is_empty() {
        body.extend(rows.iter().filter(|row| row.filled() > 0));
    }
    body.split_off(body.len() / 2)
}

/// The commonest number of cells in a row of the table.
pub fn usual_width(rows: &[Row]) -> usize {
    let mut counts = HashMap::new();
    body(rows).iter().for_each(|row| *counts.entry(row.cells.len()).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).map_or(0, |(width, _)| width)
}

pub struct Heading {
    /// One for each cell of a row; all empty if there is no header.
    pub names: Vec<String>,
    pub line: Option<usize>,
    /// The index of the first row of data.
    pub first_row: usize,
    pub notes: Vec<String>,
}

/// What the body shows of the columns.
struct Columns<'a> {
    rows: &'a [Row],
    /// Cells in a row, and those up to the last column with any values.
    width: usize,
    filled: usize,
    /// How many columns have more than a stray value.
    used: usize,
    numeric: Vec<usize>,
}

impl Heading {
    /// `given` is the header's line if the user has said it, or 0 for none.
    pub fn find(rows: &[Row], given: Option<usize>) -> Self {
        let (body, width) = (body(rows), usual_width(rows));
        let count =
            |column: usize, is: fn(&str) -> bool| body.iter().filter(|row| is(row.cell(column))).count();
        let numeric =
            (0..width).filter(|&column| count(column, is_number) >= count(column, is_word).max(1)).collect();
        let filled = body.iter().map(|row| row.filled().min(width)).max().unwrap_or(0);
        let used =
            (0..width).filter(|&column| 10 * count(column, |cell| !cell.is_empty()) > body.len()).count();
        let columns = Columns { rows, width, filled, used, numeric };
        let header = match given {
            Some(line) => rows.iter().position(|row| line > 0 && row.line >= line),
            None => columns.header(),
        };
        let below = header.map_or(0, |header| header + 1);
        let mut first_row = match header {
            None if given.is_some() => rows.iter().position(|row| row.filled() > 0 && !row.is_comment()),
            None => rows.iter().position(|row| columns.is_full(row) && !row.is_comment()),
            Some(_) => None,
        }
        .unwrap_or(below);
        let mut notes = Vec::new();
        if let Some(above) = rows[..header.unwrap_or(first_row)].iter().rfind(|row| row.filled() > 0) {
            notes.push(format!("Everything up to line {} is taken for a title.", above.line));
        }
        while let Some(row) = rows.get(first_row).filter(|row| header.is_some() && columns.is_units(row)) {
            notes.push(format!("Line {} is taken for units, or a second line of the header.", row.line));
            first_row += 1;
        }
        let mut names = header.map_or_else(Vec::new, |header| rows[header].names(width));
        // R and pandas write no name above the rows' own names.
        if names.len() + 1 == filled && !names.is_empty() && columns.has_row_names(first_row) {
            names.insert(0, String::new());
        }
        if header.is_none() {
            names.resize(width, String::new());
            notes.push("There is no header, so columns go by number.".to_owned());
        }
        Self { names, line: header.map(|header| rows[header].line), first_row, notes }
    }
}

impl Columns<'_> {
    fn is_full(&self, row: &Row) -> bool {
        let numbers = self.numeric.iter().filter(|&&column| is_number(row.cell(column))).count();
        row.cells.len() >= self.filled
            && (numbers > 0 || self.numeric.is_empty() && 2 * row.filled() > self.used)
    }

    fn words_among_numbers(&self, row: &Row) -> usize {
        self.numeric.iter().filter(|&&column| is_word(row.cell(column))).count()
    }

    fn is_units(&self, row: &Row) -> bool {
        let starts_with_digit = |&column: &usize| row.cell(column).starts_with(|c: char| c.is_ascii_digit());
        let is_rule = row.filled() > 0
            && row.cells.iter().all(|cell| cell.len() > 3 && cell.trim_matches(['-', '=']).is_empty());
        is_rule
            || self.words_among_numbers(row) > 1
                && !self.numeric.iter().any(starts_with_digit)
                && !self.is_full(row)
    }

    fn has_row_names(&self, first_row: usize) -> bool {
        let mut seen = HashSet::new();
        let is_name = |cell: &str| is_word(cell) || cell.parse::<u64>().is_ok();
        self.rows[first_row..].iter().all(|row| is_name(row.cell(0)) && seen.insert(row.cell(0)))
    }

    /// Of the rows above the data, the one with the most distinct words.
    fn header(&self) -> Option<usize> {
        let is_data = |row: &Row| {
            let numbers = self.numeric.iter().filter(|&&column| is_number(row.cell(column))).count();
            !row.is_comment()
                && self.is_full(row)
                && self.words_among_numbers(row) == 0
                && 2 * numbers >= self.numeric.len()
        };
        let first_data = self.rows.iter().position(is_data).unwrap_or(self.rows.len());
        let words = |index: usize| {
            let names = self.rows[index].names(self.width);
            let is_name = |name: &&String| {
                !name.is_empty() && !is_number(name) && !name.ends_with(':') && !is_date_or_time(name)
            };
            names.iter().filter(is_name).collect::<HashSet<_>>().len()
        };
        let could_be = |&index: &usize| {
            let row = &self.rows[index];
            let cells = row.names(self.width).iter().filter(|name| !name.is_empty()).count();
            let fits = if row.is_comment() {
                cells == self.filled
            } else {
                2 * cells > self.used || cells + 1 == self.used && row.cell(0).is_empty()
            };
            fits && cells > 0 && (!self.is_full(row) || self.words_among_numbers(row) > 0 || row.is_comment())
        };
        // Among equals, a plain row wins over a comment, and the first in the last run of lines over others.
        let run = |index: usize| self.rows[..index].iter().filter(|row| row.filled() > 0).count();
        let rank = |&index: &usize| {
            let comment = self.rows[index].is_comment();
            (
                !comment,
                words(index),
                self.rows[index].line - run(index),
                if comment { index } else { usize::MAX - index },
            )
        };
        let named = (0..first_data).filter(could_be).max_by_key(rank);
        named.or_else(|| {
            (first_data < self.rows.len() && self.is_header_all_the_same(first_data)).then_some(first_data)
        })
    }

    /// Names may be numbers, such as wavelengths, and a table may have no numbers to tell its header by.
    fn is_header_all_the_same(&self, index: usize) -> bool {
        let (row, below) = (&self.rows[index], &self.rows[index + 1..]);
        let is_new = |column: usize| below.iter().all(|other| other.cell(column) != row.cell(column));
        if self.numeric.is_empty() {
            return (0..self.filled).any(is_new);
        }
        let repeats = |&column: &usize| {
            8 * below.iter().map(|row| row.cell(column)).collect::<HashSet<_>>().len() <= below.len()
        };
        let mut categories =
            (0..self.filled).filter(|column| !self.numeric.contains(column)).filter(repeats).peekable();
        // pandas numbers the columns of an array from 0.
        let labels = || row.cells.iter().skip_while(|cell| cell.is_empty());
        let counts = labels().zip(0..).all(|(cell, number)| *cell == number.to_string());
        let is_fraction = |cell: &String| cell.contains(['.', ',']);
        counts
            && below.first().is_some_and(|next| {
                next.cells.iter().filter(|cell| is_fraction(cell)).count() >= labels().count().min(2)
            })
            || categories.peek().is_some()
                && categories.all(|column| is_word(row.cell(column)) && is_new(column))
    }
}
