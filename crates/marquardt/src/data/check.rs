//! Finds the cells and rows that cannot be used, and says why.

use super::{Cell, Column, Dataset, Table};
use crate::text::quoted;
use crate::tiles::Rows;
use crate::{Error, Result};

impl<'a> Table<'a> {
    /// One of its columns as plain numbers. The error names the first cell of `rows` that is none.
    pub(crate) fn numbers_of(&self, column: &Column<'a>, rows: &Rows, advice: &str) -> Result<Column<'a>> {
        let stray = |row| match column.cell(row).among_numbers() {
            Cell::Word(word) => Some((row, word)),
            _ => None,
        };
        match (!column.words().is_empty()).then(|| rows.iter().find_map(stray)).flatten() {
            None => Ok(column.without_words()),
            Some((row, word)) => Err(self.place(Some(row), Some(column)).error(format!(
                "{} is not a number; correct it or remove this row, or give it to --missing if it \
                 marks a gap{advice}",
                quoted(word)
            ))),
        }
    }

    pub(crate) fn as_numbers(&self, rows: &Rows) -> Result<Self> {
        self.map(|column| self.numbers_of(column, rows, ""))
    }

    /// The same with gaps in place of the `missing` codes.
    pub(crate) fn without_codes(&self, missing: &[String]) -> Result<Self> {
        let codes: Vec<Cell> = missing.iter().map(|code| Cell::parse(code, super::Decimal::Point)).collect();
        self.map(|column| Ok(column.without(&codes)))
    }

    /// Refuses a column that has no logarithm.
    pub(crate) fn require_positive(&self, column: &Column, rows: &Rows) -> Result<()> {
        rows.iter().find(|&row| column.number(row) <= 0.0).map_or(Ok(()), |row| {
            let number = column.number(row);
            let problem =
                format!("{number} has no logarithm; correct it, or train without the log transform");
            Err(self.place(Some(row), Some(column)).error(problem))
        })
    }

    /// The error for the first cell of `rows` that is infinite.
    pub(crate) fn first_infinity(&self, rows: &Rows) -> Option<Error> {
        let in_row =
            |row| Some((row, self.columns().iter().find(|column| column.number(row).is_infinite())?));
        let (row, column) = rows.iter().find_map(in_row)?;
        Some(
            self.place(Some(row), Some(column)).error("the value is infinite; correct it or remove this row"),
        )
    }

    /// Those of `rows` in which not every cell is a gap.
    pub(crate) fn filled_rows(&self, rows: &Rows) -> Rows {
        if self.columns().iter().any(Column::is_complete) {
            return rows.clone();
        }
        rows.filter(|row| self.columns().iter().any(|column| column.key(row).is_some()))
    }
}

impl Dataset<'_> {
    /// The rows that have a target and a weight above zero: at least one.
    pub(crate) fn answered_rows(&self) -> Result<Rows> {
        let (rows, whole) = (self.inputs.rows(), self.inputs.place(None, None));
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
        let mut answered = self.targets.filled_rows(&Rows::All(rows));
        if let Some(weights) = &self.weights {
            if let Some(row) = answered.iter().find(|&row| !(0.0..=1e100).contains(&weights.number(row))) {
                let place = self.inputs.place(Some(row), Some(weights));
                return Err(place.error("a row's weight must be a number from 0 to 1e100; correct it"));
            }
            answered = answered.filter(|row| weights.number(row) > 0.0);
        }
        match answered.count() {
            0 if rows == 0 => Err(whole.error("there are no rows; add some below the header")),
            0 => Err(whole.error("every row lacks a target or has a weight of zero; give some rows both")),
            _ => Ok(answered),
        }
    }

    /// The rows that have an input as well: at least one.
    pub(crate) fn usable_rows(&self) -> Result<Rows> {
        let problem = "no row has both an input and a target; fill some in";
        Some(self.inputs.filled_rows(&self.answered_rows()?))
            .filter(|rows| rows.count() > 0)
            .ok_or_else(|| self.inputs.place(None, None).error(problem))
    }
}
