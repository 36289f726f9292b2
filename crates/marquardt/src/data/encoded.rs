//! A dataset as a network sees it. Rows are encoded as they are read, so nothing is copied whole.

use std::collections::HashMap;

use super::{Classes, Column, Dataset, Ramp, Schema, Table, Targets};
use crate::Result;

use crate::tiles::{Field, Rows, Source, TileRows};

#[derive(Clone)]
pub struct Encoded<'a> {
    schema: &'a Schema,
    /// Its columns are in the schema's order, with class numbers in place of labels.
    data: Dataset<'a>,
    has_gaps: bool,
    /// Inputs added after the table's own.
    ramps: &'a [Ramp],
}

impl<'a> Encoded<'a> {
    /// For training on `rows` of a dataset whose columns are in the schema's order.
    pub fn new(schema: &'a Schema, data: &Dataset<'a>, rows: &Rows) -> Result<Self> {
        let mut data = data.clone();
        if let Targets::Classes(classes) = &schema.targets {
            data.targets = Table::new(vec![class_numbers(classes, &data.targets, rows)?])?;
        }
        let targets = data.targets.columns();
        if let Targets::Quantities(quantities) = &schema.targets {
            let mut logged = targets.iter().zip(quantities).filter(|(_, target)| target.warp.is_some());
            logged.try_for_each(|(column, _)| data.targets.require_positive(column, rows))?;
        }
        // A row whose only target is a gap is not among the rows.
        let has_gaps = targets.len() > 1 && !targets.iter().all(Column::is_complete);
        Ok(Self { schema, data, has_gaps, ramps: &[] })
    }

    /// With the schema's ramps after the inputs.
    pub fn with_ramps(self) -> Self {
        Self { ramps: &self.schema.ramps, ..self }
    }

    /// For predicting from inputs that are in the schema's order.
    pub fn without_targets(schema: &'a Schema, inputs: Table<'a>) -> Self {
        Self {
            schema,
            data: Dataset::new(inputs.clone(), inputs.select([])),
            has_gaps: false,
            ramps: &schema.ramps,
        }
    }

    /// The number of a row's class; 0 for all rows when there are no classes.
    pub fn class(&self, row: usize) -> usize {
        match self.schema.targets {
            Targets::Classes(_) => self.data.targets.columns()[0].number(row) as usize,
            Targets::Quantities(_) => 0,
        }
    }
}

fn class_numbers(classes: &Classes, table: &Table, rows: &Rows) -> Result<Column<'static>> {
    let column = &table.columns()[0];
    let (mut numbers, mut known) = (vec![f64::NAN; table.rows()], HashMap::new());
    for row in rows.iter() {
        let cell = column.number(row) + 0.0;
        let find = || classes.labels.iter().position(|label| *label == column.label(cell));
        numbers[row] = known.entry(cell.to_bits()).or_insert_with(find).ok_or_else(|| {
            let problem = format!(
                "the model has no class {:?}; train afresh on rows that include it",
                column.label(cell)
            );
            table.place(Some(row), Some(column)).error(problem)
        })? as f64;
    }
    Ok(Column::numbers(&classes.name, numbers))
}

impl Source for Encoded<'_> {
    fn inputs(&self) -> usize {
        self.schema.inputs.len() + self.ramps.len()
    }

    fn targets(&self) -> usize {
        match (&self.schema.targets, self.data.targets.columns().len()) {
            (Targets::Classes(classes), 1) => classes.coding.targets(classes.labels.len()),
            (_, columns) => columns,
        }
    }

    fn has_gaps(&self) -> bool {
        self.has_gaps
    }

    fn read(&self, field: Field, rows: &TileRows, out: &mut [f64]) {
        match field {
            Field::Input(index) if index >= self.schema.inputs.len() => {
                let ramp = self.ramps[index - self.schema.inputs.len()];
                self.read(Field::Input(ramp.input), rows, out);
                ramp.apply(out);
            }
            Field::Input(index) => {
                self.data.inputs.columns()[index].read(rows, out);
                self.schema.inputs[index].standardize(out);
            }
            Field::Target(index) => match &self.schema.targets {
                Targets::Quantities(quantities) => {
                    self.data.targets.columns()[index].read(rows, out);
                    quantities[index].standardize(out);
                }
                Targets::Classes(Classes { coding, labels, .. }) => {
                    self.data.targets.columns()[0].read(rows, out);
                    out.iter_mut().for_each(|class| *class = coding.target(*class, labels.len(), index));
                }
            },
            Field::Weight => self.data.read_weights(rows, out),
        }
    }
}
