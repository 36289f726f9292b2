//! Trains the networks of a fit, by whichever selection its recipe has.

use super::candidate::{Candidate, CandidateSpec, train_all};
use super::context::FitContext;
use super::ensemble::Ensemble;
use super::out_of_fold::OutOfFold;
use super::race::{self, Winners};
use super::search_space::Architecture;
use super::{families, pruning, resume};
use crate::error::{Error, Result};
use crate::model::Model;
use crate::recipe::{Regularization, Selection};

/// Trains and chooses networks, or trains those of `start` further, and refits them on all rows. With them comes
/// what they made of the rows that they had held out.
pub fn train<'a>(
    context: &'a FitContext<'a>,
    start: Option<&Model>,
) -> Result<(Ensemble<'a>, Option<OutOfFold<'a>>)> {
    let with_own_folds = |ensemble: Ensemble<'a>| {
        let folds = OutOfFold::of_folds(&ensemble.dense, context);
        (ensemble, folds)
    };
    let (mut ensemble, folds) = match (start, context.recipe.selection) {
        (Some(model), _) => with_own_folds(resume::run(context, model)?),
        (None, Selection::Weighted) => families::train(context)?,
        (None, Selection::Best) => {
            let Winners { candidates, folds } = race::best(context)?;
            (Ensemble::of_dense(candidates), folds)
        }
        (None, Selection::Uniform(count)) => with_own_folds(Ensemble::of_dense(uniform(context, count)?)),
    };
    ensemble.refit(context)?;
    if ensemble.dense.is_empty() && ensemble.others.is_empty() {
        return Err(Error::Cancelled);
    }
    ensemble.scale_shares_to(1.0);
    let mut out_of_fold = OutOfFold::all(&folds);
    if start.is_none() && context.recipe.selection == Selection::Weighted && !context.is_past(1.0) {
        // Intervals widen with the networks' disagreement, and must be calibrated on as much as will remain.
        let remaining = pruning::prune(&mut ensemble, context);
        out_of_fold = out_of_fold.map(|all| all.with_variances_times(remaining));
    }
    Ok((ensemble, out_of_fold))
}

/// So many networks with equal shares, of each of the recipe's architectures in turn.
fn uniform<'a>(context: &'a FitContext<'a>, count: usize) -> Result<Vec<Candidate<'a>>> {
    let Regularization { regularizer, holds_out_fold, .. } = context.recipe.training.regularization;
    let architectures = context.space.architectures(context.space.flops / count as f64)?;
    // Even a lone network leaves half of the budget for its refit.
    let flops = context.space.flops / count.max(2) as f64;
    let mut candidates = Vec::new();
    for (number, Architecture { shape, .. }) in architectures.into_iter().cycle().take(count).enumerate() {
        let fold = if holds_out_fold { Some(number) } else { None };
        candidates.push(Candidate::new(
            context,
            CandidateSpec { number, shape, regularizer, flops, fold },
            None,
        )?);
    }
    train_all(context, &mut candidates)?;
    Ok(candidates)
}
