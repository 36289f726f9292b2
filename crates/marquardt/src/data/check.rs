//! Finds the cells and rows that cannot be used, and says why.

use super::{Column, Dataset, Table};
use crate::tiles::Rows;
use crate::{Error, Result};

impl Table<'_> {
    /// Refuses text, naming the first cell that is not a number.
    pub(crate) fn require_numbers(&self) -> Result<()> {
        let Some(column) = self.columns().iter().find(|column| column.as_text().is_some()) else {
            return Ok(());
        };
        let cell = |row| {
            Some(column.number(row)).filter(|code| !code.is_nan()).map(|code| (row, column.label(code)))
        };
        let word = (0..self.rows()).filter_map(cell).find(|(_, text)| text.parse::<f64>().is_err());
        Err(match word {
            Some((row, text)) => self
                .place(Some(row), Some(column))
                .error(format!("{text:?} is not a number; correct it or remove this row")),
            None => self.place(None, Some(column)).error("it holds text; give it as numbers"),
        })
    }

    /// Refuses a column that has no logarithm.
    pub(crate) fn require_positive(&self, column: &Column, rows: &Rows) -> Result<()> {
        rows.iter().find(|&row| column.number(row) <= 0.0).map_or(Ok(()), |row| {
            let problem = format!(
                "{} has no logarithm; correct it, or train without the log transform",
                column.number(row)
            );
            Err(self.place(Some(row), Some(column)).error(problem))
        })
    }

    /// The error for the first cell of `rows` that is infinite, or a gap if those are not allowed.
    pub(crate) fn first_bad_cell(&self, rows: &Rows, gaps_allowed: bool) -> Option<Error> {
        let fault = |row, column: &Column| match column.number(row) {
            number if number.is_infinite() => Some("the value is infinite; correct it or remove this row"),
            number if number.is_nan() && !gaps_allowed => {
                Some("the value is missing (NaN); fill it in or remove this row")
            }
            _ => None,
        };
        let error = |row, column| {
            fault(row, column).map(|problem| self.place(Some(row), Some(column)).error(problem))
        };
        rows.iter().find_map(|row| self.columns().iter().find_map(|column| error(row, column)))
    }
}

impl Dataset<'_> {
    /// This dataset's input and target columns as another table has them, such as one to test on.
    /// Its cells are checked now, so that a fault shows before any time is spent on training.
    pub fn same_columns_of<'b>(&self, table: &Table<'b>) -> Result<Dataset<'b>> {
        let like = |own: &Table| table.matching(&own.names());
        let other = Dataset::new(like(&self.inputs)?, like(&self.targets)?);
        if self.targets.columns().iter().all(|column| column.as_text().is_none()) {
            other.targets.require_numbers()?;
        }
        other.checked_rows()?;
        Ok(other)
    }

    /// The usable rows, once every cell of theirs is found good.
    pub(crate) fn checked_rows(&self) -> Result<Rows> {
        self.inputs.require_numbers()?;
        let rows = self.usable_rows()?;
        let fault =
            self.inputs.first_bad_cell(&rows, false).or_else(|| self.targets.first_bad_cell(&rows, true));
        fault.map_or(Ok(rows), Err)
    }

    /// The rows that have a target and a weight above zero: at least one.
    pub(crate) fn usable_rows(&self) -> Result<Rows> {
        let (rows, whole) = (self.inputs.rows(), self.inputs.place(None, None));
        if self.inputs.columns().is_empty() || self.targets.columns().is_empty() {
            return Err(whole
                .error("at least one input column and one target column are needed; check the separator"));
        }
        let lengths =
            [("targets", self.targets.rows()), ("weights", self.weights.as_ref().map_or(rows, Column::rows))];
        if let Some((name, length)) = lengths.into_iter().find(|&(_, length)| length != rows) {
            return Err(whole
                .error(format!("there are {rows} rows of inputs and {length} of {name}; make them equal")));
        }
        let has_target = |row| self.targets.columns().iter().any(|column| !column.number(row).is_nan());
        if let Some(weights) = &self.weights {
            self.require_valid_weights(weights)?;
        } else if rows > 0 && self.targets.columns().iter().any(Column::is_complete) {
            return Ok(Rows::All(rows));
        }
        let usable: Rows = (0..rows).filter(|&row| self.weight(row) > 0.0 && has_target(row)).collect();
        match usable.count() {
            0 if rows == 0 => Err(whole.error("there are no rows; add some below the header")),
            0 => Err(whole.error("every row lacks a target or has a weight of zero; give some rows both")),
            count => Ok(if count == rows { Rows::All(rows) } else { usable }),
        }
    }

    fn require_valid_weights(&self, weights: &Column) -> Result<()> {
        let invalid =
            |&row: &usize| weights.as_text().is_some() || !(0.0..=1e100).contains(&weights.number(row));
        (0..weights.rows()).find(invalid).map_or(Ok(()), |row| {
            let place = self.inputs.place(Some(row), Some(weights));
            Err(place.error("a row's weight must be a number from 0 to 1e100; correct it"))
        })
    }
}

impl Column<'_> {
    /// Whether it has no gaps.
    pub(crate) fn is_complete(&self) -> bool {
        let (rows, mut buffer) = (Rows::All(self.rows()), [0.0; crate::simd::TILE_ROWS]);
        (0..rows.tile_count()).all(|index| {
            let numbers = &mut buffer[..rows.span(index).len()];
            self.read(&rows.tile(index), numbers);
            !numbers.iter().fold(false, |gap, number| gap | number.is_nan())
        })
    }
}
