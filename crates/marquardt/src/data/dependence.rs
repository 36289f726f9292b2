//! Ways in which rows depend on each other: groups, and an order in time.

use serde::Serialize;

use super::calendar::{is_ordered, is_timestamp, runs_one_way};
use super::{Column, Dataset, Reason, Schema, Table};
use crate::error::{Error, Result};
use crate::policy::SplitPolicy;
use crate::stats::lag1_autocorrelation;
use crate::tiles::Rows;

/// How rows were chosen to be held out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant's text names its fields")]
pub enum SplitKind {
    /// At random, with rows that have equal inputs together.
    Rows,
    /// Whole groups of this `column`.
    Groups { column: String },
    /// Blocks that come later than the rows trained on, in the order of this `column`; or, with none,
    /// in the file's order, because the residuals are autocorrelated.
    Time { column: Option<String> },
    /// The validation rows, which also decided when to stop.
    Validation,
}

/// Groups or times, by which rows must be held out.
pub struct RowDependence {
    pub kind: SplitKind,
    /// For each row of the table, its group or its time.
    pub keys: Vec<f64>,
}

impl RowDependence {
    /// What the user has said of the rows.
    pub fn declared(data: &Dataset, rows: &Rows) -> Result<Option<Self>> {
        let (option, found) = match (&data.groups, &data.time) {
            (None, None) => return Ok(None),
            (Some(groups), None) => ("group", Self::in_groups(groups, rows)?),
            (None, Some(time)) => ("time", Self::in_time(&data.inputs, time, rows)?),
            (Some(_), Some(_)) => {
                return Err(Error::option("group", "rows are held out by group or by time; give only one"));
            }
        };
        let first = found.keys[rows.get(0)].to_bits();
        if rows.iter().all(|row| found.keys[row].to_bits() == first) {
            let problem = "all rows have the same value there, so none can be held out; leave it out";
            return Err(Error::option(option, problem));
        }
        Ok(Some(found))
    }

    /// The order of a column of dates that was left out of the inputs, if the rows are in that order.
    pub fn of_dates(inputs: &Table, schema: &Schema, rows: &Rows) -> Option<Self> {
        let is_dates = |column: &&Column| schema.left_out.contains(&(column.name.clone(), Reason::Dates));
        let is_in_order = |column: &&Column| is_ordered(column, rows) || is_timestamp(column, rows);
        let dates = inputs.columns().iter().filter(is_dates).find(is_in_order)?;
        Self::in_time(inputs, dates, rows).ok()
    }

    /// The file's order, if the first target's `residuals` in a quick fit are autocorrelated. They are asked for only
    /// if the target itself is. A table sorted by a column is a sweep or a grid, and no record in time.
    pub fn of_residuals(
        data: &Dataset,
        rows: &Rows,
        policy: &SplitPolicy,
        residuals: impl FnOnce() -> Option<Vec<f64>>,
    ) -> Option<Self> {
        if rows.count() < policy.fewest_autocorrelated_rows {
            return None;
        }
        let target: Vec<f64> = rows.iter().map(|row| data.targets.columns()[0].number(row)).collect();
        let mut columns = data.inputs.columns().iter().chain(data.targets.columns());
        let is_record = lag1_autocorrelation(&target) > policy.target_autocorrelation
            && !columns.any(|column| runs_one_way(rows.iter().map(|row| column.number(row))))
            && lag1_autocorrelation(&residuals()?) > policy.residual_autocorrelation;
        if !is_record {
            return None;
        }
        let keys = (0..data.inputs.rows()).map(|row| row as f64).collect();
        Some(Self { kind: SplitKind::Time { column: None }, keys })
    }

    pub fn has_groups(&self) -> bool {
        matches!(self.kind, SplitKind::Groups { .. })
    }

    fn in_groups(groups: &Column, rows: &Rows) -> Result<Self> {
        let numbers = groups.numbered(rows, |first| Ok(first as f64))?;
        let keys = (0..numbers.rows()).map(|row| numbers.number(row)).collect();
        Ok(Self { kind: SplitKind::Groups { column: groups.name.clone() }, keys })
    }

    fn in_time(table: &Table, time: &Column, rows: &Rows) -> Result<Self> {
        let keys = table.timestamps(time, rows)?;
        Ok(Self { kind: SplitKind::Time { column: Some(time.name.clone()) }, keys })
    }
}
