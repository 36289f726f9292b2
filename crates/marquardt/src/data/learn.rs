//! Learns a schema from the training rows.

use super::infer::{InputKind, category_advice, infer_column_type};
use super::targets::infer_task;
use super::transform::Quantiles;
use super::{
    Category, Classes, Column, Dataset, Encoding, Feature, Input, NumericColumn, Reason, Schema, Table,
    Targets, Task,
};
use crate::error::{Error, Result};
use crate::policy::PreprocessingPolicy;
use crate::tiles::Rows;

/// The most inputs that a network may have once categories are spelled out.
const MAX_FEATURES: usize = 100_000;
/// The most text in all labels together, which keeps a model's description within its file's limit.
const MAX_LABEL_BYTES: usize = 10 << 20;

/// What the user says of the columns.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ColumnOptions {
    /// Inputs that hold categories, whatever they look like. Lists are as
    /// [`Table::pick`](super::Table::pick) takes them.
    pub categorical: Vec<String>,
    /// Sentinels: cells that stand for missing values, such as `-999`.
    pub missing: Vec<String>,
    /// Take values that look like sentinels as true ones, and `NA` among words as a name.
    pub allow_codes: bool,
    /// Use inputs of numbers even if they look like identifiers.
    pub keep_identifiers: bool,
}

/// What may be done to columns besides standardising them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scaling {
    pub transform_inputs: bool,
    pub ramps: bool,
    pub log_targets: bool,
    /// Whether the loss resists outliers in the targets, so that their scaling should too.
    pub robust_targets: bool,
}

/// A schema that knows what its columns are, and not yet their scaling.
pub(crate) struct SchemaBuilder {
    /// For each input; `None` for numbers.
    categories: Vec<Option<Category>>,
    left_out: Vec<(String, Reason)>,
    header: Vec<String>,
    task: Task,
}

impl SchemaBuilder {
    /// With it come the data as [`Schema::align`] would give it, and the usable rows.
    pub fn new<'a>(
        data: &Dataset<'a>,
        options: &ColumnOptions,
        task: Option<Task>,
    ) -> Result<(Self, Dataset<'a>, Rows)> {
        let header = data.header().into_iter().map(str::to_owned).collect();
        let table = data.inputs.without_sentinels(&options.missing)?;
        let targets = data.targets.without_sentinels(&options.missing)?;
        let mut data = Dataset { targets, ..data.clone() };
        let rows = data.labelled_rows()?;
        let task = match task {
            Some(task) => task,
            None => infer_task(&data.targets, &rows)?,
        };
        data.targets = match task {
            Task::Regress => data.targets.as_numbers(&rows)?,
            Task::Classify => data.targets.map(|column| with_every_class(&data.targets, column, options))?,
        };
        let rows = data.labelled_rows()?;
        let categorical = table.pick(&options.categorical)?;
        let mut columns = Vec::new();
        let mut categories = Vec::new();
        let mut left_out = Vec::new();
        for (index, column) in table.columns().iter().enumerate() {
            match infer_column_type(&table, column, &rows, categorical.contains(&index), options)? {
                InputKind::LeftOut(reason) => left_out.push((column.name.clone(), reason)),
                InputKind::Numbers => {
                    columns.push(table.numbers_of(column, &rows, &category_advice())?);
                    categories.push(None);
                }
                InputKind::Category(category) => {
                    columns.push(category.level_numbers(&table, column, &rows)?);
                    categories.push(Some(category));
                }
            }
        }
        check_width(&table, &categories, &left_out)?;
        data.inputs = table.with_columns(columns);
        let rows = data.usable_rows()?;
        Ok((Self { categories, left_out, header, task }, data, rows))
    }

    pub fn is_regression(&self) -> bool {
        self.task == Task::Regress
    }

    /// For each input.
    pub fn are_categories(&self) -> Vec<bool> {
        self.categories.iter().map(Option::is_some).collect()
    }

    pub fn finish(
        self,
        data: &Dataset,
        rows: &Rows,
        options: &ColumnOptions,
        scaling: Scaling,
        policy: &PreprocessingPolicy,
    ) -> Result<Schema> {
        let ramps_per_input =
            if scaling.ramps { ramp_count(self.categories.len(), rows.count(), policy) } else { 0 };
        let mut inputs = Vec::new();
        let mut features = Vec::new();
        let mut ramps = Vec::new();
        let columns = NumericColumn::learn(&data.inputs, data, rows)?.into_iter().zip(data.inputs.columns());
        for (input, ((mut numeric, column), category)) in columns.zip(self.categories).enumerate() {
            let feature = |encoding| Feature { input, encoding };
            let has_missing = numeric.has_missing;
            if let Some(category) = category {
                features.extend((0..category.levels.len()).map(|level| feature(Encoding::Level { level })));
                inputs.push(Input::Category(Category { has_missing, ..category }));
            } else {
                if !options.allow_codes {
                    numeric.refuse_sentinels(&data.inputs, column, rows)?;
                }
                let quantiles = Quantiles::of(column, rows, policy);
                if scaling.transform_inputs {
                    numeric.transform_if_needed(&quantiles);
                } else {
                    numeric.ignore_extreme_outliers(&quantiles);
                }
                features.push(feature(Encoding::Scaled));
                ramps.extend(quantiles.ramps(&numeric, ramps_per_input).into_iter().map(feature));
                inputs.push(Input::Number(numeric));
            }
            if has_missing {
                features.push(feature(Encoding::Missing));
            }
        }
        features.extend(ramps);
        let targets = match self.task {
            Task::Regress => Targets::Quantities(numeric_targets(data, rows, options, scaling, policy)?),
            Task::Classify if scaling.log_targets => {
                return Err(Error::option(
                    "log_target",
                    "classes have no logarithm; regress, or leave it out",
                ));
            }
            Task::Classify => Targets::Classes(Classes::learn(&data.targets, rows)?),
        };
        let schema = Schema {
            inputs,
            features,
            targets,
            missing: options.missing.clone(),
            left_out: self.left_out,
            header: self.header,
            named: data.inputs.named,
            decimal_comma: data.inputs.has_decimal_commas(),
        };
        check_label_bytes(&data.inputs, &schema)?;
        Ok(schema)
    }
}

/// Refuses columns that give a network no inputs, or too many.
fn check_width(table: &Table, categories: &[Option<Category>], left_out: &[(String, Reason)]) -> Result<()> {
    let width_of = |input: &Option<Category>| input.as_ref().map_or(1, |category| category.levels.len());
    let width: usize = categories.iter().map(width_of).sum();
    if width == 0
        && let Some((name, reason)) = left_out.first()
    {
        let problem = format!("no column can be an input, such as {name:?}, which is {reason}; add one");
        return Err(table.place(None, None).error(problem));
    }
    if width > MAX_FEATURES {
        return Err(table.place(None, None).error(format!(
            "the columns and their categories make {width} inputs and the limit is {MAX_FEATURES}; leave some out"
        )));
    }
    Ok(())
}

fn check_label_bytes(table: &Table, schema: &Schema) -> Result<()> {
    let labels = schema.inputs.iter().flat_map(Input::levels).chain(schema.targets.labels());
    if labels.map(String::len).sum::<usize>() > MAX_LABEL_BYTES {
        return Err(table.place(None, None).error(format!(
            "the labels of the categories and classes take over {} MB; shorten them",
            MAX_LABEL_BYTES >> 20
        )));
    }
    Ok(())
}

/// A column of classes, unless it is unclear whether one of its words is a class or a missing value.
fn with_every_class<'a>(table: &Table, column: &Column<'a>, options: &ColumnOptions) -> Result<Column<'a>> {
    if !column.has_words() {
        return Ok(column.clone());
    }
    let column = if options.allow_codes { column.keeping_names() } else { column.clone() };
    table.refuse_doubtful_class(&column)?;
    Ok(column)
}

/// How many ramps to cut each input into; 0 if they are not worth having.
fn ramp_count(inputs: usize, rows: usize, policy: &PreprocessingPolicy) -> usize {
    let most = policy.most_ramps.min(policy.most_ramps_in_all / inputs as f64);
    let count = ((rows as f64).sqrt() * policy.ramps_per_root_row).min(most) as usize;
    if count < policy.fewest_ramps { 0 } else { count }
}

fn numeric_targets(
    data: &Dataset,
    rows: &Rows,
    options: &ColumnOptions,
    scaling: Scaling,
    policy: &PreprocessingPolicy,
) -> Result<Vec<NumericColumn>> {
    let mut targets = NumericColumn::learn(&data.targets, data, rows)?;
    for (target, column) in targets.iter_mut().zip(data.targets.columns()) {
        if !options.allow_codes {
            target.refuse_sentinels(&data.targets, column, rows)?;
        }
        if scaling.log_targets {
            data.targets.require_positive(column, rows)?;
            target.take_logarithms(&Quantiles::of(column, rows, policy));
        } else if scaling.robust_targets {
            target.ignore_outliers(&Quantiles::of(column, rows, policy));
        }
    }
    Ok(targets)
}
