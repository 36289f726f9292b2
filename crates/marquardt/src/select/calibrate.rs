//! Uses held-out rows to make a model's probabilities and intervals come true.

use std::collections::HashMap;

use super::context::FitContext;
use super::cross_validation::CrossValidation;
use super::ensemble::Ensemble;
use crate::data::SplitKind;
use crate::model::{
    BasisPosterior, Calibration, Estimate, Graph, HeldOutError, Leverage, Model, ModelKind, Uncertainty,
    mixed_leverage,
};
use crate::stats::mean;
use crate::tiles::Rows;
use crate::train::{BasisUncertainty, Subset};

/// The rows for each term that leverages are learned from once the time is up. A sample covariance of n rows and p terms
/// has eigenvalues within (1 ± √(p/n))² of the true ones (Marchenko and Pastur 1967), so none is then under a quarter.
const ROWS_PER_TERM: usize = 4;

static NO_ROWS: Rows = Rows::All(0);

/// Rescales a classifier's logits, if the recipe allows it and the rows did not also decide when to stop.
pub fn scale_temperature(ensemble: &mut Ensemble, validation: &CrossValidation, context: &FitContext) {
    if !context.recipe.scales_temperature || context.folds.validation.is_some() {
        return;
    }
    let cases = validation.out_of_fold.cases();
    if let Some(factor) = context.likelihood().temperature_scaling(&cases, &context.policy().calibration) {
        for candidate in &mut ensemble.dense {
            candidate.learner.scale_outputs(factor);
        }
        for other in &mut ensemble.others {
            other.network.scale_outputs(factor);
        }
    }
}

/// What a model with this graph needs for its intervals, and for flagging far rows. `of_bases` are those of its first
/// network, if that has bases.
pub fn uncertainty(
    graph: &Graph,
    of_bases: &[BasisUncertainty],
    validation: &CrossValidation,
    context: &FitContext,
) -> Uncertainty {
    let policy = &context.policy().calibration;
    let likelihood = context.likelihood();
    let out_of_fold = &validation.out_of_fold;
    let cases = out_of_fold.cases();
    let targets = likelihood.noise_model().map_or(0, |noise| noise.targets());
    // Each with the index of its case.
    let errors_of = |target: usize| {
        let known = cases.iter().enumerate().filter(move |(_, case)| !case.targets[target].is_nan());
        known.map(move |(index, case)| (index, likelihood.residual(case, target)))
    };
    let mean_squares = (0..targets).map(|target| mean(errors_of(target).map(|(_, error)| error * error)));
    let ridge = match mean_squares.reduce(f64::min) {
        Some(least) => least.clamp(policy.least_ridge, 1.0),
        None => policy.class_ridge,
    };

    // Validation rows may be of another table, and were never trained on.
    let wanted = if validation.kind == SplitKind::Validation { &NO_ROWS } else { &out_of_fold.rows.rows };
    let (leverage, leverages) = learn_leverage(graph, ridge, wanted, context);
    let posteriors = posteriors(graph, of_bases);
    let left_out: Vec<HashMap<usize, f64>> =
        of_bases.iter().map(|basis| basis.left_out.iter().copied().collect()).collect();
    let leverage_of = |index: usize, target: usize| match leverages.get(index) {
        None => 0.0,
        Some(&leverage) if posteriors.is_empty() => leverage,
        // A row that was not solved on is one of very many, and has next to none.
        Some(_) => mixed_leverage(&posteriors, target, |basis| {
            left_out[basis].get(&wanted.get(index)).copied().unwrap_or(0.0)
        }),
    };
    let calibration = |target: usize| {
        let held_out = |(index, error): (usize, f64)| HeldOutError {
            error,
            leverage: leverage_of(index, target),
            between_networks: out_of_fold.variance(index, likelihood.location(target)),
        };
        Calibration::new(&errors_of(target).map(held_out).collect::<Vec<_>>(), policy)
    };
    let calibrations = (0..targets).map(calibration).collect();
    Uncertainty { leverage, posteriors, calibrations }
}

fn posteriors(graph: &Graph, of_bases: &[BasisUncertainty]) -> Vec<BasisPosterior> {
    let mut posteriors = Vec::new();
    let mut first = 0;
    for (basis, BasisUncertainty { factor, noise, .. }) in graph.networks()[0].bases.iter().zip(of_bases) {
        let share = |(target, noise): (usize, &f64)| {
            noise / of_bases.iter().map(|basis| basis.noise[target]).sum::<f64>().max(f64::MIN_POSITIVE)
        };
        let units = first..first + basis.units().len();
        first = units.end;
        let leverage = Leverage::of_basis(0, units, factor.clone());
        posteriors.push(BasisPosterior { leverage, shares: noise.iter().enumerate().map(share).collect() });
    }
    posteriors
}

/// Gives a model that has held no rows out the estimate and calibration of the one that it went on from.
pub fn inherit(
    mut model: Model,
    of_bases: &[BasisUncertainty],
    start: &Model,
    context: &FitContext,
) -> Model {
    if let Some(earlier) = start.uncertainty() {
        let (leverage, _) = learn_leverage(&model.graph, earlier.leverage.ridge, &NO_ROWS, context);
        let posteriors = posteriors(&model.graph, of_bases);
        // The calibration was of the one kind of leverage, and says nothing of the other.
        if posteriors.is_empty() == earlier.posteriors.is_empty() {
            model.kind = ModelKind::Table(Some(Uncertainty {
                leverage,
                posteriors,
                calibrations: earlier.calibrations.clone(),
            }));
        }
    }
    model.summary.estimate =
        start.summary().estimate.clone().map(|estimate| Estimate { inherited: true, ..estimate });
    model
}

fn learn_leverage(graph: &Graph, ridge: f64, wanted: &Rows, context: &FitContext) -> (Leverage, Vec<f64>) {
    let Subset { encoded, rows, .. } = &context.folds.training;
    let policy = &context.policy().calibration;
    let most =
        if context.is_past(1.0) { ROWS_PER_TERM * policy.leverage_terms } else { policy.leverage_rows };
    Leverage::learn(graph, &encoded.data.inputs, rows, &rows.sample(most, 0), ridge, wanted, policy)
}
