//! The three families of a default fit, and their shares: the dense networks that won the race, a basis-function
//! network, and with few rows the linear model, which otherwise runs in the race.

use super::basis;
use super::candidate::{Candidate, CandidateSpec, run_phase};
use super::context::FitContext;
use super::ensemble::Ensemble;
use super::ensemble_weights::HeldOutLoss;
use super::out_of_fold::OutOfFold;
use super::race::{self, Winners};
use super::search_space::Architecture;
use super::stacking::{cross_fit, posterior_shares};
use crate::error::Result;
use crate::parallel;
use crate::train::Span;

struct Family<'a> {
    ensemble: Ensemble<'a>,
    /// Its outputs on each fold that the race was judged on.
    folds: Vec<OutOfFold<'a>>,
    /// See [`posterior_shares`].
    penalty: f64,
}

/// The networks that deserve a share, not yet refitted, and their outputs on each fold.
pub fn train<'a>(context: &'a FitContext<'a>) -> Result<(Ensemble<'a>, Vec<OutOfFold<'a>>)> {
    let policy = &context.policy().stacking;
    let Winners { candidates, folds } = race::run(context, false)?;
    let loss = HeldOutLoss::new(context, &candidates);
    let penalty = policy.dense_penalty.get(context.likelihood().is_regression());
    let dense = Family { ensemble: Ensemble::of_dense(candidates), folds, penalty };
    let numbers: Vec<usize> = dense.folds.iter().flat_map(|fold| fold.folds.clone()).collect();
    if numbers.is_empty() {
        return Ok((dense.ensemble, dense.folds));
    }
    let linear = linear_family(context, &numbers)?;
    let basis = basis_family(context, &numbers, &dense.folds[0], &loss);
    let families: Vec<Family> = [Some(dense), linear, basis].into_iter().flatten().collect();

    let penalties: Vec<f64> = families.iter().map(|family| family.penalty).collect();
    let (ensembles, folds): (Vec<_>, Vec<_>) =
        families.into_iter().map(|family| (family.ensemble, family.folds)).unzip();
    let rule = |rivals: &[OutOfFold]| posterior_shares(rivals, &penalties, &loss, policy);
    let stacked = cross_fit(&folds, &context.policy().calibration, rule);
    Ok((Ensemble::mixed(ensembles.into_iter().zip(stacked.shares).collect()), stacked.folds))
}

/// `None` unless the rows are few, or if the fit is over before it is whole.
fn linear_family<'a>(context: &'a FitContext<'a>, folds: &[usize]) -> Result<Option<Family<'a>>> {
    if !context.folds.are_nested() || context.clock.cancel.is_cancelled() {
        return Ok(None);
    }
    let flops = context.policy().budget.baseline_share * context.space.flops;
    let mut candidates = Vec::new();
    // The last holds nothing out.
    for (index, fold) in folds.iter().copied().map(Some).chain([None]).enumerate() {
        let Architecture { shape, regularizer } = context.space.linear_family();
        let number = race::numbers_taken(context) + index;
        candidates.push(Candidate::new(
            context,
            CandidateSpec { number, shape, regularizer, flops, fold },
            None,
        )?);
    }
    let done = context.policy().race.refining_end;
    run_phase(&mut candidates, Span { from: done, to: done }, |candidate, span| {
        candidate.train(flops, span)
    })?;
    if candidates.len() <= folds.len() || context.is_over() {
        return Ok(None);
    }
    let ensemble = Ensemble::of_dense(candidates.split_off(folds.len()));
    Ok(Some(Family {
        ensemble,
        folds: candidates.iter().map(Candidate::out_of_fold).collect(),
        penalty: 0.0,
    }))
}

/// `None` if it does not suit the data, or if the fit is over before it is whole. With many rows, one fold is enough to
/// show that it cannot keep up with the `dense` networks there.
fn basis_family<'a>(
    context: &'a FitContext<'a>,
    folds: &[usize],
    dense: &OutOfFold,
    loss: &HeldOutLoss,
) -> Option<Family<'a>> {
    if !basis::suits(context.folds.training.encoded.features, context.likelihood(), context.recipe) {
        return None;
    }
    let policy = &context.policy().stacking;
    let mut judged = Vec::new();
    if !context.folds.are_nested() {
        let first = basis::out_of_fold(context, folds[0])?;
        if loss.of(&first) > policy.hopeless * loss.of(dense) {
            return None;
        }
        judged.push(first);
    }
    let rest = &folds[judged.len()..];
    let (others, solution) = parallel::join(
        || parallel::side_by_side(rest.len(), |index| basis::out_of_fold(context, rest[index])),
        || basis::fit(context),
    );
    judged.extend(others.into_iter().collect::<Option<Vec<_>>>()?);
    let ensemble = Ensemble { dense: Vec::new(), basis: Some(solution?) };
    Some(Family { ensemble, folds: judged, penalty: policy.basis_penalty })
}
