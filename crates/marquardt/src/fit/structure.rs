//! Ways in which rows depend on each other: groups, and an order in time.

use super::prepare::Part;
use crate::data::calendar::{is_ordered, runs_one_way};
use crate::data::{Column, Dataset, Reason, Schema};
use crate::error::{Error, Result};
use crate::model::SplitKind;
use crate::tiles::Rows;

/// The correlation of one row's value with the next's from which rows are taken for a record in time.
/// Tables that were merely sorted or written up batch by batch stay below it.
const ALIKE: f64 = 0.7;
/// The fewest rows in which that is looked for.
const FEWEST_ROWS: usize = 100;

pub struct Structure {
    pub split: SplitKind,
    /// For each row of the table, its group or its moment.
    pub keys: Vec<f64>,
}

impl Structure {
    /// What the user has said, or else, unless rows are `independent`, what an ordered column of dates shows.
    pub fn of(data: &Dataset, schema: &Schema, rows: &Rows, independent: bool) -> Result<Option<Self>> {
        let in_time = |column: &Column| {
            let keys = data.inputs.timestamps(column, rows)?;
            Ok(Self { split: SplitKind::Time { column: Some(column.name.clone()) }, keys })
        };
        let (option, found) = match (&data.groups, &data.time) {
            (Some(_), Some(_)) => {
                return Err(Error::option("group", "rows are held out by group or by time; give only one"));
            }
            (None, Some(time)) => ("time", in_time(time)?),
            (Some(groups), None) => {
                let keys = groups.numbered(rows, |first| Ok(first as f64))?;
                let split = SplitKind::Groups { column: groups.name.clone() };
                ("group", Self { split, keys: (0..keys.rows()).map(|row| keys.number(row)).collect() })
            }
            (None, None) => {
                let is_dates =
                    |column: &&Column| schema.left_out.contains(&(column.name.clone(), Reason::Dates));
                let mut dates = data.inputs.columns().iter().filter(|_| !independent).filter(is_dates);
                return Ok(dates
                    .find(|column| is_ordered(column, rows))
                    .and_then(|column| in_time(column).ok()));
            }
        };
        if rows.iter().all(|row| found.keys[row].to_bits() == found.keys[rows.get(0)].to_bits()) {
            return Err(Error::option(
                option,
                "all rows have the same value there, so none can be held out; leave it out",
            ));
        }
        Ok(Some(found))
    }

    /// The file's order, if a quick fit's errors are alike from row to row. `errors` is called only if the
    /// first target is so too. A table sorted by a column is a sweep or a grid, and no record in time.
    pub fn of_errors(part: &Part, errors: impl FnOnce() -> Option<Vec<f64>>) -> Option<Self> {
        let data = part.plain.data();
        let rows = &part.rows;
        let values = |column: &Column| rows.iter().map(|row| column.number(row)).collect::<Vec<_>>();
        let mut columns = data.inputs.columns().iter().chain(data.targets.columns());
        let is_record = rows.count() >= FEWEST_ROWS
            && likeness(&values(&data.targets.columns()[0])) > 0.5 * ALIKE
            && !columns.any(|column| runs_one_way(rows.iter().map(|row| column.number(row))))
            && likeness(&errors()?) > ALIKE;
        is_record.then(|| Self {
            split: SplitKind::Time { column: None },
            keys: (0..data.inputs.rows()).map(|row| row as f64).collect(),
        })
    }
}

/// The correlation of each value with the next.
fn likeness(values: &[f64]) -> f64 {
    let values: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let together: f64 = values.windows(2).map(|pair| (pair[0] - mean) * (pair[1] - mean)).sum();
    together / values.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
}
