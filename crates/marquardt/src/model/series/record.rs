//! A user's table as a series model takes it.

use super::{Series, Simulation};
use crate::data::{Column, Input, NumericColumn, Records, Table, Tap};
use crate::error::{Error, Result};
use crate::model::Model;
use crate::tiles::Rows;

/// A series model with a table of its columns, which may hold several records.
pub struct ModelRecord<'m, 'a> {
    pub model: &'m Model,
    pub series: &'m Series,
    pub taps: Vec<Tap>,
    /// The targets and then the inputs, as numbers.
    pub table: Table<'a>,
    pub records: Records,
}

impl Model {
    pub(in crate::model) fn read_record<'a>(&self, table: &Table<'a>) -> Result<ModelRecord<'_, 'a>> {
        let Some(series) = self.series() else {
            let problem = "this model is not of a time series; train one with lags, or use predict";
            return Err(Error::option("lags", problem));
        };
        let schema = &self.schema;
        let targets = schema.targets.names();
        let inputs = series.input_names();
        let header = schema.header.iter().map(String::as_str).collect();
        let whole = table.under_one_of(&[header, [&inputs[..], &targets].concat()])?;
        let table = whole.matching(&[&targets[..], &inputs].concat())?.without_sentinels(&schema.missing)?;
        let table = table.map(|column| schema.numbers_of(&table, column, &Rows::All(table.rows())))?;
        let column = |name: &Option<String>| Some(&whole.columns()[whole.find(name.as_ref()?).ok()?]);
        let time = column(&series.time);
        let records = Records::new(
            &table,
            schema.targets.quantities(),
            &series.inputs,
            column(&series.sequence),
            time,
        )?;
        records.require_step(&table, time, series.step)?;
        Ok(ModelRecord { model: self, series, taps: series.taps(), table, records })
    }
}

impl<'a> ModelRecord<'_, 'a> {
    pub fn simulation(&self) -> Simulation<'_> {
        Simulation { taps: &self.taps, networks: self.model.graph.sum() }
    }

    pub fn target_columns(&self) -> &[NumericColumn] {
        self.model.schema.targets.quantities()
    }

    pub fn targets(&self) -> Table<'a> {
        self.table.select(0..self.target_columns().len())
    }

    /// The column that a tap reads.
    pub fn column_of(&self, tap: Tap) -> &Column<'a> {
        let first = if tap.is_output { 0 } else { self.target_columns().len() };
        &self.table.columns()[first + tap.column]
    }

    /// The inputs of the graph, from the measured values. A row that lacks any of them is empty.
    pub fn lagged(&self) -> Table<'a> {
        let depth = self.series.lags.depth();
        let rows = self.records.spans.iter().flat_map(|span| span.start + depth..span.end);
        let is_whole = |&row: &usize| self.taps.iter().all(|&tap| !self.records.value(tap, row).is_nan());
        let whole: Vec<usize> = rows.filter(is_whole).collect();
        let column = |(&tap, input): (&Tap, &Input)| {
            let mut values = vec![f64::NAN; self.table.rows()];
            for &row in &whole {
                values[row] = self.column_of(tap).number(row - tap.lag);
            }
            Column::numbers(input.name(), values)
        };
        self.table.with_columns(self.taps.iter().zip(&self.model.schema.inputs).map(column).collect())
    }
}
