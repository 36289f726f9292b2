//! What the rivals of the dense networks have in common.

use super::context::FitContext;
use super::ensemble::Ensemble;
use super::out_of_fold::OutOfFold;
use crate::model::{Evidence, Network};
use crate::stats::mean;

/// A kind of model that a default fit may average in. Its methods give `None` if it cannot be fitted to the rows, or if
/// the fit is cancelled or out of time.
pub trait Family<'a>: Send {
    /// Its outputs on the first so many folds. A later call may ask for more.
    fn cross_validate(&mut self, folds: usize) -> Option<Vec<OutOfFold<'a>>>;

    /// Its fit to all the rows, once it has been cross-validated.
    fn fit(&mut self) -> Option<Ensemble<'a>>;
}

/// Whether networks with corners may be fitted to these rows.
pub fn allows_corners(context: &FitContext) -> bool {
    let likelihood = context.likelihood();
    let has_papers_coding = likelihood.classes().is_some() && likelihood.has_noise();
    let has_rows = context.folds.training.count() >= context.policy().sizes.fewest_rows_for_corners;
    context.recipe.tries_corners && has_rows && !has_papers_coding
}

/// Takes a network's errors on held-out `folds` for its noise, if its targets have any.
pub fn record_noise(network: &mut Network, folds: &[OutOfFold]) {
    let Some(all) = OutOfFold::all(folds) else { return };
    let likelihood = all.rows.encoded.likelihood;
    if !likelihood.has_noise() {
        return;
    }
    let cases = all.cases();
    let variance = |target: usize| {
        let errors =
            cases.iter().map(|case| likelihood.residual(case, target)).filter(|error| !error.is_nan());
        // A target that no held-out row has may be all noise.
        mean(errors.map(|error| error * error)).min(1.0)
    };
    network.training.evidence = Some(Evidence {
        precisions: Vec::new(),
        noise: (0..likelihood.outputs()).map(variance).collect(),
        final_noise: Vec::new(),
        effective_weights: 0.0,
    });
}
