//! Decides what an input column is: numbers, categories, or nothing to learn from.

use serde::Serialize;

use super::calendar::{is_date_or_time, is_timestamp};
use super::cell::is_number_with_units;
use super::column::ColumnType;
use super::names::folded;
use super::spelling::is_code;
use super::texts::Meaning;
use super::{Category, Cell, Column, ColumnOptions, Table, labels};
use crate::error::Result;
use crate::message::{Message, Remedy};
use crate::text::quoted;
use crate::tiles::Rows;

/// The most levels in a category.
pub const MAX_LEVELS: usize = 2000;
/// Up to this many distinct cells are levels, whatever they look like.
const FEW: usize = 12;
/// Up to this many labels may all differ by chance.
const DISTINCT_BY_CHANCE: usize = 3;
/// Texts that are looked at to tell what they all are.
const SAMPLE: usize = 200;
/// Notes fill no more than one row in this many.
const ROWS_PER_NOTE: usize = 4;
const IDENTIFIERS: [&str; 9] = ["id", "index", "idx", "row", "no", "nr", "serial", "unnamed", "#"];

/// What follows a complaint about an input's cells that are no numbers.
pub(super) fn category_advice() -> Message {
    Message::from("; if the column holds categories, ") + Remedy::DeclareCategorical
}

/// Why a column is no input.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// It has no values.
    Empty,
    /// It holds dates or times.
    Dates,
    /// It names the rows.
    Identifier,
    /// Its cells are lists, or of another type that is neither number nor text.
    Unreadable,
    /// It has a few cells that stand beside the table.
    Notes,
}

impl std::fmt::Display for Reason {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.pad(match self {
            Self::Empty => "empty",
            Self::Dates => "dates or times",
            Self::Identifier => "an identifier",
            Self::Unreadable => "neither numbers nor text",
            Self::Notes => "notes beside the table",
        })
    }
}

pub(super) enum InputKind {
    Numbers,
    Category(Category),
    LeftOut(Reason),
}

/// Whether `distinct` labels in `rows` rows are too many to learn from.
pub(super) fn hardly_repeats(distinct: usize, rows: usize) -> bool {
    let are_all_distinct = distinct > DISTINCT_BY_CHANCE && distinct == rows;
    let are_mostly_distinct = distinct > FEW && 2 * distinct > rows;
    are_all_distinct || are_mostly_distinct
}

/// Whether a column is one of numbers, though it may have stray text.
pub(super) fn is_numeric(column: &Column, rows: &Rows) -> bool {
    if column.column_type != ColumnType::Text && !column.has_words() {
        return true;
    }
    let mut numbers = 0;
    let mut texts = 0;
    for row in rows.iter() {
        // Beside "maybe", true and false are text too.
        let is_truth = column.text_at(row).is_some_and(|text| matches!(text.meaning, Meaning::Truth(_)));
        match column.cell(row).among_numbers() {
            Cell::Missing => {}
            Cell::Number(_) if !is_truth => numbers += 1,
            _ => texts += 1,
        }
    }
    let values = column.without_texts();
    let has_many_values = || values.distinct(rows, FEW.max(column.words().count())).is_none();
    let looks_numeric = numbers > texts || has_many_values();
    match column.column_type {
        ColumnType::Text => looks_numeric && is_numbers_as_text(column, rows, numbers),
        _ => looks_numeric,
    }
}

/// Text is labels, unless it is plainly numbers that another program failed to convert: a word for a missing
/// value stands among many values, or there are too many for labels.
fn is_numbers_as_text(column: &Column, rows: &Rows, numbers: usize) -> bool {
    if column.texts().iter().any(|text| is_code(&text.written)) {
        return false;
    }
    let Some(firsts) = column.without_texts().distinct(rows, MAX_LEVELS) else { return true };
    let has_missing_word = column.words().any(|text| Cell::Text(text).among_numbers() == Cell::Missing);
    hardly_repeats(firsts.len(), numbers) || (has_missing_word && firsts.len() > FEW)
}

pub(super) fn infer_column_type(
    table: &Table,
    column: &Column,
    rows: &Rows,
    categorical: bool,
    options: &ColumnOptions,
) -> Result<InputKind> {
    if column.column_type == ColumnType::Unreadable {
        return Ok(InputKind::LeftOut(Reason::Unreadable));
    }
    if rows.iter().all(|row| column.key(row).is_none()) {
        return Ok(InputKind::LeftOut(Reason::Empty));
    }
    let may_leave_out = !categorical && !options.keep_identifiers;
    if may_leave_out && is_frame_index(table, column, rows) {
        return Ok(InputKind::LeftOut(Reason::Identifier));
    }
    if may_leave_out && is_notes(table, column, rows) {
        return Ok(InputKind::LeftOut(Reason::Notes));
    }
    if !categorical && is_numeric(column, rows) {
        if may_leave_out && table.columns().len() > 1 && is_timestamp(column, rows) {
            return Ok(InputKind::LeftOut(Reason::Dates));
        }
        let counts_rows = !options.keep_identifiers && is_numeric_identifier(table, column, rows);
        return Ok(if counts_rows { InputKind::LeftOut(Reason::Identifier) } else { InputKind::Numbers });
    }
    let column = &with_names_where_it_matters(table, column, rows, options);
    let firsts = column.distinct(rows, usize::MAX).unwrap_or_default();
    if !categorical && let Some(reason) = reason_to_leave_out(table, column, rows, firsts.len())? {
        return Ok(InputKind::LeftOut(reason));
    }
    if firsts.len() > MAX_LEVELS {
        let found = format!(
            "it has {} categories and the limit is {MAX_LEVELS}; merge the rare ones, or ",
            firsts.len()
        );
        return Err(table.place(None, Some(column)).error(Message::from(found) + Remedy::LeaveOut));
    }
    let (levels, exact) = labels::learn(column, &firsts);
    Ok(InputKind::Category(Category { name: column.name.clone(), levels, exact, has_missing: false }))
}

/// Whether a column is mostly empty, and either lacks the name that others have or stands apart from them.
fn is_notes(table: &Table, column: &Column, rows: &Rows) -> bool {
    let is_nameless =
        table.named && column.name.strip_prefix("column ").is_some_and(|rest| rest.parse::<usize>().is_ok());
    let is_sparse = || ROWS_PER_NOTE * filled_count(column, rows) <= rows.count();
    (is_nameless || table.lies_past_a_gap(column)) && is_sparse()
}

fn filled_count(column: &Column, rows: &Rows) -> usize {
    rows.iter().filter(|&row| column.key(row).is_some()).count()
}

/// A category's missing values are a level of their own, so it seldom matters whether `NA` is missing or a name.
/// It is a name where it would otherwise merge with empty cells, or leave its rows without any input.
fn with_names_where_it_matters<'a>(
    table: &Table,
    column: &Column<'a>,
    rows: &Rows,
    options: &ColumnOptions,
) -> Column<'a> {
    let has_empty_cells = || rows.iter().any(|row| column.label(row).is_none());
    let has_names =
        column.has_words() && column.texts().iter().any(|text| text.meaning == Meaning::MissingOrName);
    if has_names && (options.allow_codes || table.columns().len() == 1 || has_empty_cells()) {
        column.keeping_names()
    } else {
        column.clone()
    }
}

/// Why a column of text with this many distinct cells is no category.
fn reason_to_leave_out(
    table: &Table,
    column: &Column,
    rows: &Rows,
    distinct: usize,
) -> Result<Option<Reason>> {
    let texts: Vec<&str> = column.words().take(SAMPLE).collect();
    let mostly = |test: fn(&str) -> bool| 2 * texts.iter().filter(|text| test(text)).count() > texts.len();
    if mostly(is_date_or_time) {
        return Ok(Some(Reason::Dates));
    }
    let is_identifier = hardly_repeats(distinct, filled_count(column, rows));
    let has_units = mostly(is_number_with_units) && (distinct > FEW || is_identifier);
    let is_with_units =
        |&row: &usize| matches!(column.cell(row), Cell::Text(text) if is_number_with_units(text));
    if has_units
        && !has_identifier_name(&column.name)
        && let Some(row) = rows.iter().find(is_with_units)
    {
        let cell = quoted(&column.label(row).unwrap_or_default());
        let found =
            format!("{cell} is not a plain number; remove units and symbols from this column's cells, or ");
        let problem = Message::from(found) + Remedy::LeaveOut + category_advice();
        return Err(table.place(Some(row), Some(column)).error(problem));
    }
    Ok(if is_identifier { Some(Reason::Identifier) } else { None })
}

fn has_identifier_name(name: &str) -> bool {
    let whole = folded(name);
    let words: Vec<&str> = whole.split([' ', '_', '-', '.', ':']).filter(|word| !word.is_empty()).collect();
    let is_listed = match words[..] {
        // In capitals, "NO" is a gas.
        [only] | [only, "0"] | [only, "level", "0"] => IDENTIFIERS.contains(&only) && name != "NO",
        _ => false,
    };
    let ends_with_id = words.last() == Some(&"id") || name.ends_with("Id");
    let is_serial_number = matches!(words[..], ["sample" | "row" | "serial" | "run", "no" | "nr" | "number"]);
    is_listed || ends_with_id || is_serial_number
}

/// Whole numbers that never repeat could be a true input, such as a year, so the name must agree.
fn is_numeric_identifier(table: &Table, column: &Column, rows: &Rows) -> bool {
    table.named
        && table.columns().len() > 1
        && has_identifier_name(&column.name)
        && is_whole(column, rows)
        && column.distinct(rows, rows.count() - 1).is_none()
}

/// Whether it is the index that pandas and R write beside a frame, which repeats where frames were joined.
/// It has no name of its own.
fn is_frame_index(table: &Table, column: &Column, rows: &Rows) -> bool {
    let is_nameless = column.name == "Unnamed: 0" || table.has_no_name_above_first(&column.name);
    let is_index = column.name.starts_with("__index_level_") || (is_nameless && is_whole(column, rows));
    is_index && table.columns().len() > 1
}

fn is_whole(column: &Column, rows: &Rows) -> bool {
    rows.iter().all(|row| column.number(row).fract() == 0.0)
}
