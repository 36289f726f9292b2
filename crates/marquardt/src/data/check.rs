//! Finds the cells and rows that cannot be used, and says why.

use super::texts::{Meaning, Text};
use super::{Cell, Column, ColumnType, Dataset, Table};
use crate::error::{Error, Result};
use crate::message::{Message, Remedy};
use crate::text::{quoted, shortened};
use crate::tiles::Rows;

/// The largest weight of a row, which leaves room for weighted sums of squares.
const MAX_WEIGHT: f64 = 1e100;
/// Cells with the wrong decimal mark are slips only if the others are over this many times as many.
const SLIP_RARITY: usize = 4;

impl<'a> Table<'a> {
    /// One of its columns as plain numbers. The error names the first cell of `rows` that is none, and
    /// ends with any further `advice`.
    pub(crate) fn numbers_of(
        &self,
        column: &Column<'a>,
        rows: &Rows,
        advice: &Message,
    ) -> Result<Column<'a>> {
        self.refuse_unreadable(column)?;
        let is_text = |&row: &usize| matches!(column.cell(row).among_numbers(), Cell::Text(_));
        if column.has_words()
            && let Some(row) = rows.iter().find(is_text)
        {
            let cell = column.label(row).unwrap_or_default();
            let found = format!(
                "{} is not a number; correct it or remove this row, or if it marks a gap, ",
                quoted(&cell)
            );
            let problem = Message::from(found) + Remedy::DeclareMissing(shortened(&cell)) + advice.clone();
            return Err(self.place(Some(row), Some(column)).error(problem));
        }
        self.refuse_mixed_percentages(column, rows)?;
        self.refuse_other_mark(column, rows)?;
        Ok(column.without_texts())
    }

    fn refuse_unreadable(&self, column: &Column) -> Result<()> {
        if column.column_type != ColumnType::Unreadable {
            return Ok(());
        }
        let problem = "its cells are lists, or of another type that cannot be read; give each value a column";
        Err(self.place(None, Some(column)).error(problem))
    }

    /// Refuses a cell such as `3.125` among `1,02` to `8,98`, whose mark of thousands is more likely one of decimals.
    fn refuse_other_mark(&self, column: &Column, rows: &Rows) -> Result<()> {
        // The wrong mark multiplies by 1000, so this finds any value that is over a twentieth of the largest.
        const FAR: f64 = 50.0;
        let is_doubtful = |text: &Text| {
            let size = text.meaning.number().abs();
            let digits = text.written.trim_start_matches('-');
            let has_one_group = |(high, low): (&str, &str)| high.len() <= 3 && low.len() == 3;
            size >= 1000.0 && digits.split_once(['.', ',']).is_some_and(has_one_group)
        };
        if !column.texts().iter().any(is_doubtful) {
            return Ok(());
        }
        let (doubtful, others): (Vec<usize>, Vec<usize>) =
            rows.iter().partition(|&row| column.text_at(row).is_some_and(is_doubtful));
        let size = |&row: &usize| column.number(row).abs();
        let ordinary = others.iter().map(size).fold(0.0, f64::max);
        let are_far = ordinary > 0.0 && doubtful.iter().all(|row| size(row) > FAR * ordinary);
        let are_few = SLIP_RARITY * doubtful.len() < others.len();
        if !are_far || !are_few {
            return Ok(());
        }
        let Some(&row) = doubtful.first() else { return Ok(()) };
        Err(self.place(Some(row), Some(column)).error(format!(
            "{} would be {}, far from the other values; write it with the decimal mark that they have, or \
             with no mark if it is that large",
            quoted(&column.label(row).unwrap_or_default()),
            column.number(row)
        )))
    }

    /// Beside 13%, a bare 85 could be 85% or 8500%.
    fn refuse_mixed_percentages(&self, column: &Column, rows: &Rows) -> Result<()> {
        let is_percentage = |text: &Text| matches!(text.meaning, Meaning::Percentage(_));
        if !column.texts().iter().any(is_percentage) {
            return Ok(());
        }
        let first = |has_sign: bool| {
            let is_such = |row| column.text_at(row).is_some_and(is_percentage) == has_sign;
            rows.iter().find(|&row| column.number(row).abs() > 0.0 && is_such(row))
        };
        let Some(signed) = first(true) else { return Ok(()) };
        let Some(bare) = first(false) else { return Ok(()) };
        let signed_text = quoted(&column.label(signed).unwrap_or_default());
        let bare_text = quoted(&column.label(bare).unwrap_or_default());
        Err(self.place(Some(bare), Some(column)).error(format!(
            "{bare_text} has no percent sign and {signed_text} has one, so their scales are unclear; write the \
             sign in every cell of this column, or in none"
        )))
    }

    pub(crate) fn as_numbers(&self, rows: &Rows) -> Result<Self> {
        self.map(|column| self.numbers_of(column, rows, &Message::default()))
    }

    /// Refuses a column that has no logarithm.
    pub(crate) fn require_positive(&self, column: &Column, rows: &Rows) -> Result<()> {
        let Some(row) = rows.iter().find(|&row| column.number(row) <= 0.0) else { return Ok(()) };
        let number = column.number(row);
        let problem =
            format!("{number} has no logarithm; correct it, or train afresh without the log transform");
        Err(self.place(Some(row), Some(column)).error(problem))
    }

    /// The error for the first cell of `rows` that is infinite.
    pub(crate) fn first_infinity(&self, rows: &Rows) -> Option<Error> {
        for row in rows.iter() {
            if let Some(column) = self.columns().iter().find(|column| column.number(row).is_infinite()) {
                let problem = "the value is infinite; correct it or remove this row";
                return Some(self.place(Some(row), Some(column)).error(problem));
            }
        }
        None
    }

    /// Those of `rows` in which not every cell is missing.
    pub(crate) fn filled_rows(&self, rows: &Rows) -> Rows {
        if self.columns().iter().any(Column::is_complete) {
            return rows.clone();
        }
        rows.filter(|row| self.columns().iter().any(|column| column.key(row).is_some()))
    }
}

impl Dataset<'_> {
    /// The rows that have a target and a weight above zero: at least one.
    pub(crate) fn labelled_rows(&self) -> Result<Rows> {
        let rows = self.inputs.rows();
        let whole = self.inputs.place(None, None);
        if self.inputs.columns().is_empty() || self.targets.columns().is_empty() {
            return Err(whole
                .error("at least one input column and one target column are needed; check the separator"));
        }
        let length = |column: &Option<Column>| column.as_ref().map_or(rows, Column::rows);
        let lengths = [
            ("targets", self.targets.rows()),
            ("weights", length(&self.weights)),
            ("groups", length(&self.groups)),
            ("times", length(&self.time)),
        ];
        if let Some((name, length)) = lengths.into_iter().find(|&(_, length)| length != rows) {
            return Err(whole
                .error(format!("there are {rows} rows of inputs and {length} of {name}; make them equal")));
        }
        for column in self.targets.columns() {
            self.targets.refuse_unreadable(column)?;
        }
        let mut labelled = self.targets.filled_rows(&Rows::All(rows));
        if let Some(weights) = &self.weights {
            if let Some(row) = labelled.iter().find(|&row| !(0.0..=MAX_WEIGHT).contains(&weights.number(row)))
            {
                let place = self.inputs.place(Some(row), Some(weights));
                return Err(place.error("a row's weight must be a number from 0 to 1e100; correct it"));
            }
            labelled = labelled.filter(|row| weights.number(row) > 0.0);
        }
        match labelled.count() {
            0 if rows == 0 => Err(whole.error("there are no rows; add some below the header")),
            0 => Err(whole.error("every row lacks a target or has a weight of zero; give some rows both")),
            _ => Ok(labelled),
        }
    }

    /// The rows that have an input as well: at least one.
    pub(crate) fn usable_rows(&self) -> Result<Rows> {
        let rows = self.inputs.filled_rows(&self.labelled_rows()?);
        if rows.count() == 0 {
            let problem = "no row has both an input and a target; fill some in";
            return Err(self.inputs.place(None, None).error(problem));
        }
        Ok(rows)
    }
}
