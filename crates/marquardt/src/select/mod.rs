//! Fits a table: trains many networks, chooses among them, and measures the error of the result.
//!
//! [`fit`] is the whole procedure, step by step. `ARCHITECTURE.md` tells it in words.

mod baseline;
mod basis;
mod builder;
mod calibrate;
mod candidate;
mod checkpoint;
mod class_weight;
mod context;
mod cross_validation;
mod ensemble;
mod ensemble_weights;
mod families;
mod family;
mod folds;
mod linear;
mod logarithms;
mod out_of_fold;
mod prepare;
mod pruning;
mod race;
mod resume;
mod rules;
mod search_space;
mod selection;
mod stacking;

use self::builder::ModelBuilder;
use self::checkpoint::BestNetworks;
use self::context::FitContext;
use self::cross_validation::{CrossValidation, needed_folds};
use self::folds::Folds;
use self::prepare::Prepared;
use self::search_space::SearchSpace;
use crate::data::{Dataset, Overview};
use crate::error::Result;
use crate::model::{Estimate, Model, ModelKind};
use crate::parallel;
use crate::recipe::Recipe;
use crate::train::{Monitor, Subset};

/// What a fit is given besides its recipe.
pub struct Given<'a> {
    pub data: &'a Dataset<'a>,
    /// Rows to stop on.
    pub validation: Option<&'a Dataset<'a>>,
    /// Rows that are only checked for faults.
    pub checked: Option<&'a Dataset<'a>>,
    /// A model to go on from.
    pub start: Option<&'a Model>,
    pub announce: Option<&'a (dyn Fn(&Overview) + Sync)>,
    pub monitor: &'a Monitor<'a>,
}

/// Fits a model, and estimates its error from any rows that are held out.
pub fn fit(given: &Given, recipe: &Recipe) -> Result<Model> {
    with_context(given, recipe, |context| {
        let (mut ensemble, out_of_fold) = selection::train(context, given.start)?;
        let Some(validation) =
            CrossValidation::of_fit(context, out_of_fold, &ensemble, given.start.is_some())?
        else {
            let (model, of_bases) = ensemble.into_model(context)?;
            return Ok(match given.start {
                Some(start) => calibrate::inherit(model, &of_bases, start, context),
                None => model,
            });
        };
        calibrate::scale_temperature(&mut ensemble, &validation, context);
        let estimate = validation.estimate(context, &ensemble.training_errors(context));
        let (mut model, of_bases) = ensemble.into_model(context)?;
        model.kind =
            ModelKind::Table(Some(calibrate::uncertainty(&model.graph, &of_bases, &validation, context)));
        model.summary.estimate = Some(estimate);
        Ok(model)
    })
}

/// Fits a model and no more, for timing its solver.
pub fn fit_without_estimate(given: &Given, recipe: &Recipe) -> Result<Model> {
    with_context(given, recipe, |context| {
        let (ensemble, _) = selection::train(context, given.start)?;
        ensemble.into_model(context).map(|(model, _)| model)
    })
}

/// Estimates the error of a recipe by fitting it without one fold.
pub fn estimate(given: &Given, recipe: &Recipe) -> Result<Estimate> {
    with_context(given, recipe, |context| {
        let mut folds = needed_folds(context);
        folds.truncate(1);
        Ok(CrossValidation::of_refits(context, &folds)?.estimate(context, &[]))
    })
}

/// Prepares the rows, finds how they are to be held out and sizes the networks; and then runs `job` with threads at
/// hand.
fn with_context<R: Send>(
    given: &Given,
    recipe: &Recipe,
    job: impl FnOnce(&FitContext) -> Result<R> + Send,
) -> Result<R> {
    let mut prepared = Prepared::new(given.data, recipe, given.start)?;
    if given.start.is_none() {
        prepared = logarithms::choose(prepared, given.validation, recipe, &given.monitor.clock);
    }
    let dependence = prepared.dependence(given.data, &recipe.holdout)?;
    let encoded = prepared.encode()?;
    let encoded_validation = given.validation.map(|data| prepared.encode_other(data)).transpose()?;
    let most_rows = if given.start.is_none() {
        search_space::rows_in_time(recipe, &prepared.features, &*prepared.likelihood)
    } else {
        usize::MAX
    };
    let all = Subset::new(&encoded, prepared.rows.sample(most_rows, 0));
    let validation = encoded_validation.as_ref().map(|(encoded, rows)| Subset::new(encoded, rows.clone()));
    let has_few_levels = recipe.holdout.is_used && prepared.has_few_levels(recipe);
    let folds = Folds::new(all, validation, dependence.as_ref(), has_few_levels, recipe)?;
    if let Some(checked) = given.checked {
        prepared.schema.align(checked)?;
    }
    if let Some(announce) = given.announce {
        announce(&prepared.overview());
    }

    let space = SearchSpace::new(
        recipe,
        &prepared.features,
        &*prepared.likelihood,
        folds.training.count(),
        dependence.is_some(),
    );
    let builder = ModelBuilder::new(&prepared, &folds, recipe);
    let best_networks = given.monitor.checkpointer.as_ref().map(|_| BestNetworks::new(&builder, given.start));
    let context = FitContext {
        recipe,
        space: &space,
        builder: &builder,
        folds,
        clock: given.monitor.clock.clone(),
        monitor: given.monitor,
        best_networks: best_networks.as_ref(),
    };
    parallel::run(space.expected_flops(), || {
        let may_be_in_time = recipe.holdout.is_used && recipe.holdout.detects_time && dependence.is_none();
        let in_time = if may_be_in_time && given.start.is_none() {
            baseline::order_in_residuals(&context)
        } else {
            None
        };
        match &in_time {
            Some(dependence) => {
                job(&FitContext { folds: context.folds.with_dependence(dependence), ..context })
            }
            None => job(&context),
        }
    })
}
