//! From the user's dataset to the rows that networks are trained and validated on.

use super::folding::Folding;
use super::structure::Structure;
use super::{class_weight, sizing};
use crate::data::{
    Coding, Column, Dataset, Encoded, Encoding, Feature, Scaling, Schema, SchemaBuilder, Task,
};
use crate::error::{Error, Result};
use crate::model::{Model, fingerprints};
use crate::network::Shape;
use crate::options::{ErrorLoss, Options};
use crate::text::quoted;
use crate::tiles::{LARGEST_COPY, Rows, Source, Tiles};

/// A dataset as its schema takes it, with every weight settled.
pub struct Prepared<'a> {
    pub schema: Schema,
    pub data: Dataset<'a>,
    pub rows: Rows,
    /// How many rows there were before copies were merged.
    pub usable_rows: usize,
    /// How many of those each row stands for, if any were merged.
    counts: Option<Column<'static>>,
}

/// Refuses rows whose fit would run out of memory in its many small allocations, which cannot fail gracefully.
/// The factors are round figures from the peaks of default fits.
fn check_memory(data: &Dataset) -> Result<()> {
    let rows = data.inputs.rows();
    let table = 8.0 * rows as f64 * (data.inputs.columns().len() + data.targets.columns().len()) as f64;
    let tiles = 1.5 * table.min(LARGEST_COPY as f64);
    let per_row = 64.0 * rows as f64;
    let networks = (20.0 * table).min(64e6);
    let remedy = "give fewer rows or columns, or allow more memory";
    Error::unless_memory_for(format_args!("a fit of {rows} rows"), tiles + per_row + networks, remedy)
}

impl<'a> Prepared<'a> {
    pub fn new(data: &Dataset<'a>, options: &Options, start: Option<&Model>) -> Result<Self> {
        check_memory(data)?;
        let mut counts = None;
        let mut merged = |data: Dataset<'a>, rows: Rows| {
            if options.fixed_alpha().is_some() {
                return (data, rows);
            }
            let (data, distinct, found) = data.without_repeats(&rows);
            if distinct.count() < rows.count() {
                counts = Some(found);
            }
            (data, distinct)
        };
        let (schema, (mut data, mut rows), usable_rows) = if let Some(model) = start {
            let (aligned, rows) = model.schema.align(data)?;
            // It would be trained on as a gap, and its name forgotten.
            if let Some((place, label)) = model.schema.unseen(&data.inputs, &rows) {
                let found = format!("the model has no category {}", quoted(&label));
                return Err(place.error(found + "; train afresh on rows that include it"));
            }
            (model.schema.clone(), merged(aligned, rows.clone()), rows.count())
        } else {
            let coded = (options.classic.class_coding != Coding::Logits).then_some(Task::Classify);
            let (draft, data, usable) = SchemaBuilder::new(data, &options.columns, options.task.or(coded))?;
            if usable.count() < 2 {
                return Err(data
                    .inputs
                    .place(None, None)
                    .error("there is only one sample to learn from; give at least two rows"));
            }
            let (data, rows) = merged(data, usable.clone());
            let schema = draft.finish(&data, &rows, &options.columns, scaling(options, &data, &rows))?;
            (options.classic.adapt_schema(schema)?, (data, rows), usable.count())
        };
        if let Some(rule) = &options.class_weight {
            data = class_weight::apply(rule, &schema, &data, &rows)?;
            rows = data.usable_rows()?;
        }
        Ok(Self { schema, data, rows, usable_rows, counts })
    }

    /// The rows to train on, and those to validate on: the `given` ones, or a share of its own.
    pub fn parts<'p>(
        &'p self,
        given: Option<&Dataset<'p>>,
        structure: Option<&Structure>,
        options: &Options,
    ) -> Result<(Part<'p>, Option<Part<'p>>)> {
        let all =
            Part { counts: self.counts.clone(), ..Part::new(&self.schema, &self.data, self.rows.clone())? };
        Ok(match (given, options.validation_fraction) {
            (Some(given), _) => {
                let (other, held) = self.schema.align(given)?;
                (all, Some(Part::new(&self.schema, &other, held)?))
            }
            (None, Some(share)) => {
                let (kept, held) = all.folding(structure, options.seed).hold_out(share)?;
                (all.with_rows(kept), Some(all.with_rows(held)))
            }
            (None, None) => (all, None),
        })
    }
}

fn scaling(options: &Options, data: &Dataset, rows: &Rows) -> Scaling {
    let with_ramps = !(options.is_plain() || options.smooth || options.max_weights.is_some());
    Scaling {
        transform_inputs: !options.is_plain() && !options.raw_inputs,
        ramps: if with_ramps { sizing::ramp_count(data.inputs.columns().len(), rows.count()) } else { 0 },
        log_targets: options.log_target,
        robust_targets: options.loss == ErrorLoss::Huber,
    }
}

/// Some rows of an encoded dataset.
#[derive(Clone)]
pub struct Part<'a> {
    pub plain: Encoded<'a>,
    /// With the schema's ramps after the inputs.
    ramped: Encoded<'a>,
    pub rows: Rows,
    pub total_weight: f64,
    /// For each feature, its group in the evidence, which is the index of the first feature there. An
    /// input's levels share one, and so do its ramps.
    pub input_groups: Vec<usize>,
    pub fingerprints: Vec<u32>,
    counts: Option<Column<'static>>,
}

impl<'a> Part<'a> {
    fn new(schema: &'a Schema, data: &Dataset<'a>, rows: Rows) -> Result<Self> {
        let plain = Encoded::new(schema, data, &rows)?;
        let total_weight = Tiles::<f64>::streamed(&plain, rows.clone()).total_weight();
        let kind = |feature: &Feature| (feature.input, std::mem::discriminant::<Encoding>(&feature.encoding));
        let mut input_groups = Vec::new();
        for group in schema.features.chunk_by(|a, b| kind(a) == kind(b)) {
            input_groups.resize(input_groups.len() + group.len(), input_groups.len());
        }
        let fingerprints = fingerprints(data, &rows);
        Ok(Self {
            ramped: plain.clone().with_ramps(),
            plain,
            rows,
            total_weight,
            input_groups,
            fingerprints,
            counts: None,
        })
    }

    /// How many of the user's rows this one stands for, whatever their weights.
    pub fn count(&self, row: usize) -> f64 {
        self.counts.as_ref().map_or(1.0, |counts| counts.number(row))
    }

    /// Its rows in the units of the `structure`, if there is one.
    pub fn folding(&self, structure: Option<&Structure>, seed: u64) -> Folding {
        match structure {
            Some(structure) => Folding::of_structure(structure, &self.rows, seed),
            None => {
                Folding::of_rows(&self.plain.data().inputs, &self.rows, seed, |row| self.plain.class(row))
            }
        }
    }

    /// Other rows of the same dataset.
    pub fn with_rows(&self, rows: Rows) -> Self {
        Self {
            total_weight: Tiles::<f64>::streamed(&self.plain, rows.clone()).total_weight(),
            rows,
            ..self.clone()
        }
    }

    /// The rows with the inputs that a network of this shape takes.
    pub fn source(&self, shape: &Shape) -> &dyn Source {
        if shape.inputs() > self.plain.inputs() { &self.ramped } else { &self.plain }
    }
}
