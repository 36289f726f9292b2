//! The columns of a time series, and their scaling.

use super::infer::{InputKind, infer_column_type};
use super::{Column, ColumnOptions, Dataset, NumericColumn, Reason, Table};
use crate::error::Result;
use crate::message::{Message, Remedy};
use crate::stats::median;
use crate::tiles::Rows;

pub struct SeriesColumns<'a> {
    /// The targets and then the inputs, as numbers.
    pub table: Table<'a>,
    pub targets: Vec<NumericColumn>,
    pub inputs: Vec<NumericColumn>,
    pub left_out: Vec<(String, Reason)>,
}

impl<'a> SeriesColumns<'a> {
    pub fn new(data: &Dataset<'a>, options: &ColumnOptions) -> Result<Self> {
        let offered = data.inputs.without_sentinels(&options.missing)?;
        let rows = Rows::All(data.targets.rows());
        let mut others = offered.columns().iter().chain(&data.groups).chain(&data.time);
        if data.weights.is_some() || rows.count() == 0 || others.any(|column| column.rows() != rows.count()) {
            let problem =
                "a series needs rows, as many of inputs as of targets, and takes no weights; give those";
            return Err(data.targets.place(None, None).error(problem));
        }
        let mut columns = data.targets.without_sentinels(&options.missing)?.columns().to_vec();
        let mut left_out = Vec::new();
        let looks_for_clocks = offered.named && !options.keep_identifiers;
        for column in offered.columns() {
            match infer_column_type(&offered, column, &rows, false, options)? {
                InputKind::LeftOut(reason) => left_out.push((column.name.clone(), reason)),
                _ if looks_for_clocks && is_clock(column) => {
                    left_out.push((column.name.clone(), Reason::Dates))
                }
                _ => columns.push(column.clone()),
            }
        }
        let advice =
            Message::from("; a series takes only numbers, so if the column holds text, ") + Remedy::LeaveOut;
        let table = data.targets.with_columns(columns);
        let table = table.map(|column| table.numbers_of(column, &rows, &advice))?;
        let mut targets = NumericColumn::learn(&table, data, &rows)?;
        if !options.allow_codes {
            for (numeric, column) in targets.iter().zip(table.columns()) {
                numeric.refuse_sentinels(&table, column, &rows)?;
            }
        }
        let inputs = targets.split_off(data.targets.columns().len());
        Ok(Self { table, targets, inputs, left_out })
    }
}

/// Whether a column tells the time. Times may be rounded and a few samples dropped, so it is enough that it
/// always rises and that most steps are near the usual one. Under a clock's name, it may also go back to
/// begin another record.
fn is_clock(column: &Column) -> bool {
    const NEAR: f64 = 0.55;
    let times: Vec<f64> =
        (0..column.rows()).map(|row| column.number(row)).filter(|time| !time.is_nan()).collect();
    let steps: Vec<f64> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let rises: Vec<f64> = steps.iter().copied().filter(|&step| step > 0.0).collect();
    if rises.is_empty() {
        return false;
    }
    let usual = median(rises.clone());
    let even_steps = rises.iter().filter(|&&step| (step - usual).abs() < NEAR * usual).count();
    let name = super::folded(&column.name);
    let first_word = name.split([' ', '_', '(', '[', '/']).next().unwrap_or_default();
    if ["t", "time", "timestamp", "step", "k", "seconds", "elapsed"].contains(&first_word) {
        // T may be a temperature, which falls as often as it rises.
        return 10 * rises.len() >= 9 * steps.len() && 2 * even_steps > steps.len();
    }
    rises.len() == steps.len() && 100 * even_steps >= 95 * steps.len()
}
