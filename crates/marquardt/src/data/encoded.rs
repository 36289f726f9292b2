//! A dataset as a network sees it. Rows are encoded as they are read, so nothing is copied whole.

use super::{Classes, Column, Dataset, Feature, Schema, Targets};
use crate::error::Result;
use crate::tiles::{Field, Rows, Source, TileRows};

#[derive(Clone)]
pub struct Encoded<'a> {
    schema: &'a Schema,
    /// Its columns are in the schema's order, with class numbers in place of labels.
    data: Dataset<'a>,
    has_missing: bool,
    features: &'a [Feature],
}

impl<'a> Encoded<'a> {
    /// For training on `rows` of a dataset whose columns are in the schema's order.
    pub fn new(schema: &'a Schema, data: &Dataset<'a>, rows: &Rows) -> Result<Self> {
        let mut data = data.clone();
        if let Targets::Classes(classes) = &schema.targets {
            data.targets = data.targets.with_columns(vec![classes.numbers(&data.targets, rows)?]);
        }
        let targets = data.targets.columns();
        if let Targets::Quantities(quantities) = &schema.targets {
            let mut logged = targets.iter().zip(quantities).filter(|(_, target)| target.transform.is_some());
            logged.try_for_each(|(column, _)| data.targets.require_positive(column, rows))?;
        }
        // A row whose only target is a gap is not among the rows.
        let has_missing = targets.len() > 1 && !targets.iter().all(Column::is_complete);
        Ok(Self { schema, data, has_missing, features: &schema.features[..schema.plain_width()] })
    }

    /// With the schema's ramps after the inputs.
    pub fn with_ramps(self) -> Self {
        Self { features: &self.schema.features, ..self }
    }

    pub fn data(&self) -> &Dataset<'a> {
        &self.data
    }

    /// The number of a row's class; 0 for all rows when there are no classes.
    pub fn class(&self, row: usize) -> usize {
        match self.schema.targets {
            Targets::Classes(_) => self.data.targets.columns()[0].number(row) as usize,
            Targets::Quantities(_) => 0,
        }
    }
}

impl Source for Encoded<'_> {
    fn inputs(&self) -> usize {
        self.features.len()
    }

    fn targets(&self) -> usize {
        match (&self.schema.targets, self.data.targets.columns().len()) {
            (Targets::Classes(classes), 1) => classes.coding.targets(classes.labels.len()),
            (_, columns) => columns,
        }
    }

    fn has_missing(&self) -> bool {
        self.has_missing
    }

    fn read(&self, field: Field, rows: &TileRows, out: &mut [f64]) {
        match field {
            Field::Input(index) => {
                self.data.inputs.columns()[self.features[index].input].read(rows, out);
                self.schema.encode(self.features[index], out);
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
