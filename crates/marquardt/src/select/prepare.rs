//! From the user's dataset to the rows and features that networks are trained on.

use std::sync::Arc;

use super::class_weight;
use crate::data::{
    Column, Dataset, FeatureMap, Logarithms, Observations, Overview, RowDependence, Schema, SchemaBuilder,
    Task, has_few_levels,
};
use crate::error::{Error, Result};
use crate::likelihood::{self, Likelihood};
use crate::model::Model;
use crate::parallel;
use crate::recipe::{Holdout, Preprocessing, Recipe};
use crate::text::quoted;
use crate::tiles::{LARGEST_COPY, Rows};
use crate::train::Encoded;

/// About what preparing one cell costs, which decides whether threads are worth waking for it.
const FLOPS_PER_CELL: f64 = 16.0;

/// A dataset as its schema takes it, with every row's weight settled.
#[derive(Clone)]
pub struct Prepared<'a> {
    pub schema: Schema,
    pub features: FeatureMap,
    pub likelihood: Arc<dyn Likelihood>,
    pub data: Dataset<'a>,
    pub rows: Rows,
    /// How many further rows were copies of those.
    pub copies: usize,
    /// How many of the given rows each stands for, if any were merged.
    counts: Option<Column<'static>>,
}

impl<'a> Prepared<'a> {
    /// Learns a schema from the data, or takes that of the model to `start` from.
    pub fn new(data: &Dataset<'a>, recipe: &Recipe, start: Option<&Model>) -> Result<Self> {
        check_memory(data)?;
        let cells = data.inputs.rows() * data.inputs.columns().len();
        let (schema, observations) = parallel::run(FLOPS_PER_CELL * cells as f64, || match start {
            Some(model) => adopt_schema(data, recipe, model.schema()),
            None => learn_schema(data, recipe),
        })?;
        let Observations { mut data, mut rows, copies, counts } = observations;
        let likelihood = likelihood::of(&schema.targets, recipe.loss)?;
        if let Some(rule) = &recipe.preprocessing.class_weight {
            data.weights = Some(class_weight::row_weights(rule, &*likelihood, &data, &rows)?);
            rows = data.usable_rows()?;
        }
        let features = FeatureMap::new(&schema);
        Ok(Self { schema, features, likelihood, data, rows, copies, counts })
    }

    /// The same with those columns in logarithms; `None` if it has none such.
    pub fn in_logarithms(&self, which: Logarithms, recipe: &Recipe) -> Option<Self> {
        let schema =
            self.schema.in_logarithms(which, &self.data, &self.rows, &recipe.policy.preprocessing)?;
        Some(Self {
            features: FeatureMap::new(&schema),
            likelihood: likelihood::of(&schema.targets, recipe.loss).ok()?,
            schema,
            ..self.clone()
        })
    }

    /// The groups or times of the dataset as it was `given`, if rows are to be held out by those.
    pub fn dependence(&self, given: &Dataset, holdout: &Holdout) -> Result<Option<RowDependence>> {
        // Counts that were listed out are in no order.
        if !holdout.is_used || self.data.inputs.rows() != given.inputs.rows() {
            return Ok(None);
        }
        let declared = RowDependence::declared(given, &self.rows)?;
        if declared.is_none() && holdout.detects_time {
            return Ok(RowDependence::of_dates(&given.inputs, &self.schema, &self.rows));
        }
        Ok(declared)
    }

    /// Whether every input is a category, or a number that takes only a few values.
    pub fn has_few_levels(&self, recipe: &Recipe) -> bool {
        has_few_levels(&self.data.inputs, &are_categories(&self.schema), &self.rows, &recipe.policy.repeats)
    }

    pub fn encode(&self) -> Result<Encoded<'_>> {
        Encoded::new(&self.features, &*self.likelihood, &self.data, &self.rows, self.counts.clone())
    }

    /// Another dataset with the same columns, and its usable rows.
    pub fn encode_other<'s>(&'s self, other: &Dataset<'s>) -> Result<(Encoded<'s>, Rows)> {
        let (data, rows) = self.schema.align(other)?;
        Ok((Encoded::new(&self.features, &*self.likelihood, &data, &rows, None)?, rows))
    }

    pub fn overview(&self) -> Overview<'_> {
        Overview {
            schema: &self.schema,
            data: &self.data,
            rows: &self.rows,
            usable_rows: self.rows.count() + self.copies,
        }
    }
}

fn learn_schema<'a>(data: &Dataset<'a>, recipe: &Recipe) -> Result<(Schema, Observations<'a>)> {
    let Preprocessing { task, columns, scaling, .. } = &recipe.preprocessing;
    let (builder, data, rows) = SchemaBuilder::new(data, columns, *task)?;
    if rows.count() < 2 {
        let problem = "there is only one sample to learn from; give at least two rows";
        return Err(data.inputs.place(None, None).error(problem));
    }
    let usable = observations(data, rows, &builder.are_categories(), builder.is_regression(), recipe);
    let mut schema =
        builder.finish(&usable.data, &usable.rows, columns, *scaling, &recipe.policy.preprocessing)?;
    recipe.classic.adapt_schema(&mut schema)?;
    Ok((schema, usable))
}

fn adopt_schema<'a>(
    data: &Dataset<'a>,
    recipe: &Recipe,
    schema: &Schema,
) -> Result<(Schema, Observations<'a>)> {
    let (aligned, rows) = schema.align(data)?;
    // It would be trained on as a missing value, and its name forgotten.
    if let Some((place, label)) = schema.unseen(&data.inputs, &rows) {
        let found = format!("the model has no category {}", quoted(&label));
        return Err(place.error(found + "; train afresh on rows that include it"));
    }
    let is_regression = schema.targets.task() == Task::Regress;
    Ok((schema.clone(), observations(aligned, rows, &are_categories(schema), is_regression, recipe)))
}

fn are_categories(schema: &Schema) -> Vec<bool> {
    schema.inputs.iter().map(|input| input.numeric().is_none()).collect()
}

fn observations<'a>(
    data: Dataset<'a>,
    rows: Rows,
    are_categories: &[bool],
    is_regression: bool,
    recipe: &Recipe,
) -> Observations<'a> {
    if !recipe.preprocessing.merges_copies {
        return Observations::as_given(data, rows);
    }
    let policy = &recipe.policy.repeats;
    let has_few_levels = has_few_levels(&data.inputs, are_categories, &rows, policy);
    Observations::settled(data, rows, has_few_levels, is_regression, policy)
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
