//! Decides what an input column is: numbers, categories, or nothing to learn from.

use serde::{Deserialize, Serialize};

use super::calendar::is_date_or_time;
use super::cell::is_dressed_number;
use super::names::folded;
use super::{Cell, Column, Quantity, Table};
use crate::Result;
use crate::text::quoted;
use crate::tiles::Rows;

/// The most levels in a category.
pub const MAX_LEVELS: usize = 2000;
/// Up to this many distinct cells are levels, whatever they look like.
const FEW: usize = 12;
/// Words that are looked at to tell what they all are.
const SAMPLE: usize = 200;
const IDENTIFIERS: [&str; 9] = ["id", "index", "idx", "row", "no", "nr", "serial", "unnamed", "#"];
pub(super) const CATEGORY_ADVICE: &str = "; if the column holds categories, name it with --categorical";

/// Why a column is no input.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// It has no values.
    Empty,
    /// It holds dates or times.
    Dates,
    /// It names the rows.
    Identifier,
}

impl std::fmt::Display for Reason {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.pad(match self {
            Self::Empty => "empty",
            Self::Dates => "dates or times",
            Self::Identifier => "an identifier",
        })
    }
}

pub(super) enum Kind {
    Numbers,
    Category(Vec<String>),
    LeftOut(Reason),
}

/// Whether a column with words in it is one of numbers all the same.
pub(super) fn is_numeric(column: &Column, rows: &Rows) -> bool {
    if column.words().is_empty() {
        return true;
    }
    let count =
        |is: fn(Cell) -> bool| rows.iter().filter(|&row| is(column.cell(row).among_numbers())).count();
    let (numbers, words) =
        (count(|cell| matches!(cell, Cell::Number(_))), count(|cell| matches!(cell, Cell::Word(_))));
    numbers > words || column.without_words().distinct(rows, FEW.max(column.words().len())).is_none()
}

/// `insisted` says that the user asked for this input by name.
pub(super) fn understand(
    table: &Table,
    column: &Column,
    rows: &Rows,
    categorical: bool,
    insisted: bool,
) -> Result<Kind> {
    let filled = || rows.iter().filter(|&row| column.key(row).is_some());
    let refuse = |row, problem: String| Err(table.place(row, Some(column)).error(problem));
    if filled().next().is_none() {
        return Ok(Kind::LeftOut(Reason::Empty));
    }
    if !categorical && is_numeric(column, rows) {
        let counts_rows = !insisted && table.named && is_numeric_identifier(table, column, rows);
        return Ok(if counts_rows { Kind::LeftOut(Reason::Identifier) } else { Kind::Numbers });
    }
    let levels = column.distinct(rows, usize::MAX).unwrap_or_default();
    let words = || column.words().iter().take(SAMPLE);
    let mostly =
        |is: fn(&str) -> bool| !categorical && 2 * words().filter(|word| is(word)).count() > words().count();
    if mostly(is_date_or_time) {
        return Ok(Kind::LeftOut(Reason::Dates));
    }
    let unique = levels.len() > 3 && levels.len() == filled().count();
    if mostly(is_dressed_number) && (levels.len() > FEW || unique) && !has_identifier_name(&column.name) {
        let row =
            rows.iter().find(|&row| matches!(column.cell(row), Cell::Word(word) if is_dressed_number(word)));
        let word = quoted(&row.and_then(|row| column.cell(row).label()).unwrap_or_default());
        return refuse(
            row,
            format!(
                "{word} is not a plain number; remove units and symbols from the cells, or leave the \
                 column out with --ignore{CATEGORY_ADVICE}"
            ),
        );
    }
    if !categorical && (unique || levels.len() > FEW && 2 * levels.len() > filled().count()) {
        return Ok(Kind::LeftOut(Reason::Identifier));
    }
    if levels.len() > MAX_LEVELS {
        let problem = format!(
            "it has {} categories and the limit is {MAX_LEVELS}; merge the rare ones, or leave it out \
             with --ignore",
            levels.len()
        );
        return refuse(None, problem);
    }
    Ok(Kind::Category(levels.into_iter().filter_map(Cell::label).collect()))
}

fn has_identifier_name(name: &str) -> bool {
    // In capitals, "NO" is a gas.
    let whole = folded(name);
    let words: Vec<&str> = whole.split([' ', '_', '-', '.', ':']).filter(|word| !word.is_empty()).collect();
    matches!(words[..], [only] | [only, "0"] | [only, "level", "0"] if IDENTIFIERS.contains(&only) && name != "NO")
        || matches!(
            words[..],
            [.., "id"] | ["column", "1"] | ["sample" | "row" | "serial" | "run", "no" | "nr" | "number"]
        )
        || name.ends_with("Id")
}

/// Whole numbers that never repeat could be a true input, such as a year, so the name must agree.
fn is_numeric_identifier(table: &Table, column: &Column, rows: &Rows) -> bool {
    table.columns().len() > 1
        && has_identifier_name(&column.name)
        && rows.iter().all(|row| column.number(row).fract() == 0.0)
        && column.distinct(rows, rows.count() - 1).is_none()
}

impl Quantity {
    /// Refuses a value that looks like a logger's code for "no reading": round, repeated and far from the
    /// rest.
    pub(super) fn refuse_codes(&self, table: &Table, column: &Column, rows: &Rows) -> Result<()> {
        for code in [self.lowest, self.highest].into_iter().filter(|&value| looks_like_a_code(value)) {
            let others = rows.filter(|row| column.number(row) != code);
            let values = || others.iter().map(|row| column.number(row));
            let (low, high) =
                (values().fold(f64::INFINITY, f64::min), values().fold(f64::NEG_INFINITY, f64::max));
            let (distance, count) = ((low - code).max(code - high), rows.count() - others.count());
            // A negative among positives stands out at a shorter distance.
            let far = distance > (high - low) * if code < 0.0 && low >= 0.0 { 0.25 } else { 1.0 };
            if far && count > 1 && column.distinct(&others, 5).is_none() {
                let place = table.place(rows.iter().find(|&row| column.number(row) == code), Some(column));
                return Err(place.error(format!(
                    "{code} stands in {count} rows, far from the other values ({low} to {high}). If it marks a gap, \
                     give --missing {code}; if it is a true value, give --allow-codes"
                )));
            }
        }
        Ok(())
    }
}

fn looks_like_a_code(value: f64) -> bool {
    let digits = || value.abs().to_string().replace('.', "");
    let nines = value.abs() >= 9.0 && value != 9.0 && digits().bytes().all(|digit| digit == b'9');
    let limits = [-1.0, -127.0, -32768.0, -32767.0, 32767.0, 65535.0, -2147483648.0, 9.9e37, -9.9e37];
    nines || limits.contains(&value) || (-1e6..0.0).contains(&value) && value % 100.0 == 0.0
}
