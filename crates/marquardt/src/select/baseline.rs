//! Quick fits that the user does not see: the linear model that an estimate is compared with, and the small network
//! whose residuals show whether rows are in an order in time.

use super::context::FitContext;
use super::folds::FoldRows;
use super::out_of_fold::OutOfFold;
use crate::data::RowDependence;
use crate::error::{Error, Result};
use crate::network::Shape;
use crate::parallel;
use crate::train::{Budget, HeldOut, Learner, LocalProblem, Start, Unobserved};

/// The errors of linear models on the rows that these folds hold out; unknown if any could not be fitted in time.
pub fn linear_errors(context: &FitContext, folds: &[FoldRows]) -> Vec<Option<f64>> {
    let flops = context.space.baseline_flops();
    let folds = if context.is_past(1.0) { &[] } else { folds };
    let parts = parallel::side_by_side(folds.len(), |index| {
        fit_baseline(context, context.space.linear(), flops, &folds[index])
    });
    let parts: Result<Vec<OutOfFold>> = parts.into_iter().collect();
    match parts.ok().and_then(|parts| parts.into_iter().reduce(OutOfFold::joined)) {
        Some(out_of_fold) => out_of_fold.errors(),
        None => vec![None; context.folds.training.encoded.data.targets.columns().len()],
    }
}

/// The order of the rows, if it is one in time.
pub fn order_in_residuals(context: &FitContext) -> Option<RowDependence> {
    if !context.folds.are_used() || !context.likelihood().is_regression() {
        return None;
    }
    let all = &context.folds.training;
    let residuals = || {
        let flops = context.space.baseline_flops();
        let hidden = context.recipe.candidates.named_layers();
        let rows = FoldRows { training: all.clone(), held_out: all.clone() };
        let cases = fit_baseline(context, context.space.plain(hidden, flops), flops, &rows).ok()?.cases();
        Some(cases.iter().map(|case| context.likelihood().residual(case, 0)).collect())
    };
    RowDependence::of_residuals(&all.encoded.data, &all.rows, &context.policy().splits, residuals)
}

/// Trains a network on a sample of the fold's training rows, and gives its outputs on those held out.
fn fit_baseline<'a>(
    context: &FitContext,
    shape: Shape,
    flops: f64,
    fold: &FoldRows<'a>,
) -> Result<OutOfFold<'a>> {
    let policy = &context.policy().budget;
    let sample =
        fold.training.sample(policy.baseline_rows.max(policy.baseline_rows_per_feature * shape.inputs()));
    let recipe = &context.recipe.baseline;
    let mut config = context.space.config(recipe, shape, flops);
    config.limits.max_iter = policy.baseline_iterations;

    let cancel = context.clock.cancel_after(context.recipe.training.limits.max_time);
    let mut problem = LocalProblem::new(&config, &sample, &cancel)?;
    let mut learner = Learner::new(
        &config,
        &mut problem,
        Start::Random { initialization: recipe.initialization, stream: 0 },
    )?;
    let budget = Budget { limits: config.limits, flops, clock: &context.clock };
    learner.train(&mut problem, HeldOut::Nothing, &budget, &Unobserved)?;
    if cancel.is_cancelled() {
        return Err(Error::Cancelled);
    }
    let outputs = fold.held_out.outputs(&config.shape, &learner.state.weights);
    Ok(OutOfFold::of_one(fold.held_out.clone(), outputs))
}
