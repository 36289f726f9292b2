//! From the user's dataset to the rows that networks are trained and validated on.

use super::{class_weight, sizing, split};
use crate::data::{Coding, Dataset, Encoded, Scaling, Schema};
use crate::model::Model;
use crate::network::Shape;
use crate::options::ErrorLoss;
use crate::tiles::{Rows, Source, Tiles};
use crate::{Options, Result};

/// The schema, the data in its order with every weight settled, and the rows to use.
pub fn columns<'a>(
    data: &Dataset<'a>,
    options: &Options,
    start: Option<&Model>,
) -> Result<(Schema, Dataset<'a>, Rows)> {
    let (data, rows) = match start {
        Some(model) => model.schema.align(data)?,
        None => (data.clone(), data.usable_rows()?),
    };
    if rows.count() < 2 && start.is_none() {
        let problem = "there is only one sample to learn from; give at least two rows";
        return Err(data.inputs.place(None, None).error(problem));
    }
    let coded = (options.classic.class_coding != Coding::Logits).then_some(crate::Task::Classify);
    let given = start.map(|model| model.schema.targets.task()).or(options.task).or(coded);
    let task = given.map_or_else(|| crate::data::infer_task(&data.targets, &rows), Ok)?;
    let (mut data, mut rows) =
        if options.fixed_alpha().is_none() { data.without_repeats(&rows) } else { (data, rows) };
    let schema = match start {
        Some(model) => model.schema.clone(),
        None => options.classic.adapt_schema(Schema::learn(
            &data,
            &rows,
            task,
            scaling(options, &data, &rows),
        )?)?,
    };
    if let Some(rule) = &options.class_weight {
        data = class_weight::apply(rule, &schema, &data, &rows)?;
        rows = data.usable_rows()?;
    }
    Ok((schema, data, rows))
}

fn scaling(options: &Options, data: &Dataset, rows: &Rows) -> Scaling {
    let with_ramps = !(options.is_plain() || options.smooth || options.max_weights.is_some());
    Scaling {
        warp_inputs: !options.is_plain() && !options.raw_inputs,
        ramps: if with_ramps { sizing::ramp_count(data.inputs.columns().len(), rows.count()) } else { 0 },
        log_targets: options.log_target,
        wild_targets: options.loss == ErrorLoss::Huber,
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
    /// For each input and ramp, its group in the evidence: an input has its own, and its ramps share one.
    pub input_groups: Vec<usize>,
}

impl<'a> Part<'a> {
    fn new(schema: &Schema, plain: Encoded<'a>, rows: Rows) -> Self {
        let total_weight = Tiles::<f64>::streamed(&plain, rows.clone()).total_weight();
        let first_of = |input| schema.inputs.len() + schema.ramps.partition_point(|ramp| ramp.input < input);
        let input_groups =
            (0..schema.inputs.len()).chain(schema.ramps.iter().map(|ramp| first_of(ramp.input))).collect();
        Self { ramped: plain.clone().with_ramps(), plain, rows, total_weight, input_groups }
    }

    /// Other rows of the same dataset.
    pub fn with_rows(&self, rows: Rows) -> Self {
        Self {
            total_weight: Tiles::<f64>::streamed(&self.plain, rows.clone()).total_weight(),
            rows,
            ..self.clone()
        }
    }

    /// The rows to train on, and those to validate on: the `given` ones, or a share of `rows`.
    pub fn split(
        schema: &'a Schema,
        data: &Dataset<'a>,
        rows: Rows,
        given: Option<&Dataset<'a>>,
        options: &Options,
    ) -> Result<(Self, Option<Self>)> {
        let source = Encoded::new(schema, data, &rows)?;
        let (rows, validation) = match (given, options.validation_fraction) {
            (Some(given), _) => {
                let (other, held) = schema.align(given)?;
                (rows, Some(Self::new(schema, Encoded::new(schema, &other, &held)?, held)))
            }
            (None, Some(share)) => {
                let (kept, held) = split::hold_out(&rows, share, options.seed, |row| source.class(row))?;
                (kept, Some(Self::new(schema, source.clone(), held)))
            }
            (None, None) => (rows, None),
        };
        Ok((Self::new(schema, source, rows), validation))
    }

    /// The rows with the inputs that a network of this shape takes.
    pub fn source(&self, shape: &Shape) -> &dyn Source {
        if shape.inputs() > self.plain.inputs() { &self.ramped } else { &self.plain }
    }
}
