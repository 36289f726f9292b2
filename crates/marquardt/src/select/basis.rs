//! The basis-function network of a default fit: its outputs on held-out rows, and its fit to all of them.

use super::context::FitContext;
use super::out_of_fold::OutOfFold;
use crate::data::FeatureMap;
use crate::likelihood::Likelihood;
use crate::model::{Graph, Network};
use crate::recipe::Recipe;
use crate::train::{BasisFit, BasisSolution, Budget, Samples, Subset};

/// Whether one can be fitted to such columns.
pub fn suits(features: &FeatureMap, likelihood: &dyn Likelihood, recipe: &Recipe) -> bool {
    let has_normal_noise = likelihood.has_noise() && likelihood.classes().is_none();
    recipe.tries_basis && has_normal_noise && features.plain_width <= recipe.policy.basis.most_features
}

/// On all the training rows; `None` if they are too few, or if the fit is cancelled or out of time.
pub fn fit(context: &FitContext) -> Option<BasisSolution> {
    let rows = &context.folds.training;
    solve(context, &learn(context, rows)?, rows)
}

/// On the rows that a fold holds out, with the kernel of the other rows alone; `None` likewise.
pub fn out_of_fold<'a>(context: &FitContext<'a>, fold: usize) -> Option<OutOfFold<'a>> {
    let judged = context.folds.judged_on(fold)?;
    let fit = learn(context, &judged.training)?;
    let mut all = vec![0.0; judged.held_out.count() * context.likelihood().outputs()];
    // On noiseless data the error falls steeply with the rows, so as few as possible are kept from the output weights.
    for part in context.folds.parts_of(fold, context.policy().basis.parts_of_a_fold)? {
        let network = solve(context, &fit, &part.training)?.network;
        let width = network.shape.outputs();
        for (row, outputs) in part.held_out.rows.iter().zip(outputs(&network, &part.held_out).chunks(width)) {
            all[judged.held_out.rows.position(row)? * width..][..width].copy_from_slice(outputs);
        }
    }
    Some(OutOfFold::of_one(judged.held_out, all))
}

/// A network's outputs, row by row.
pub fn outputs(network: &Network, rows: &Subset) -> Vec<f64> {
    let encoded = rows.encoded;
    let alone = vec![Network { share: 1.0, ..network.clone() }];
    let graph = Graph::new(encoded.features.clone(), alone, encoded.likelihood.link());
    graph.outputs(&encoded.data.inputs, &rows.rows).into_iter().collect()
}

fn learn(context: &FitContext, rows: &Subset) -> Option<BasisFit> {
    let policy = &context.policy().basis;
    let budget =
        Budget { limits: context.recipe.training.limits, flops: f64::INFINITY, clock: &context.clock };
    let variances = context.likelihood().criterion().target_variances;
    BasisFit::learn(&Samples::of(&rows.sample(policy.evidence_rows)), &variances, &budget, policy)
}

fn solve(context: &FitContext, fit: &BasisFit, rows: &Subset) -> Option<BasisSolution> {
    let policy = &context.policy().basis;
    fit.solve(&Samples::of(&rows.sample(policy.solved_rows)), context.recipe.training.seed, policy)
}
