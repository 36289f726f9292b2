//! The families of a default fit, and their shares: the dense networks that won the race, the linear model, two kinds of
//! basis-function network, and a rule network. All are judged on the folds that the dense networks held out.

use super::basis::BasisFamily;
use super::context::FitContext;
use super::ensemble::Ensemble;
use super::ensemble_weights::HeldOutLoss;
use super::family::Family;
use super::linear::LinearFamily;
use super::out_of_fold::OutOfFold;
use super::race::{Race, Winners, screening_folds};
use super::rules::RuleFamily;
use super::stacking::{Stacked, cross_fit, joined, posterior_shares};
use crate::error::Result;
use crate::parallel;

/// The model will have these very families, so the variance between them needs no correction for their being few.
const EXACT_MIXTURE: f64 = 1.0;

/// A family that competes with the dense networks.
struct Rival<'a> {
    family: Box<dyn Family<'a> + 'a>,
    /// Whether it is the linear model, which the prior favours, and whose error stands beside the estimate.
    is_linear: bool,
    /// Its outputs on each fold; empty if it has failed.
    folds: Vec<OutOfFold<'a>>,
    /// Its fit to all the rows, once that is needed.
    ensemble: Option<Ensemble<'a>>,
}

/// The networks that deserve a share, and their outputs on each fold. The linear model is not yet refitted.
pub fn train<'a>(context: &'a FitContext<'a>) -> Result<(Ensemble<'a>, Vec<OutOfFold<'a>>)> {
    let policy = &context.policy().stacking;
    let mut rivals = rivals(context);
    // Trees are grown on one thread, so the others have the dense networks to train meanwhile.
    let (race, ()) = parallel::join(
        || Race::screen(context, false),
        || cross_validate(&mut rivals, screening_folds(context), context),
    );
    let mut race = race?;
    let screened = race.out_of_fold();
    if !screened.is_empty() {
        let shares = shares(context, &race.loss(), &rivals, &joined(&all_folds(&screened, &rivals), None));
        // With few rows they have had all their folds, and a choice by all of those would flatter the estimate.
        if !context.folds.are_nested() {
            retain(&mut rivals, &shares, policy.hopeless_share);
        }
        race.refine(shares[0])?;
    }
    let loss = race.loss();
    let Winners { candidates, folds } = race.finish();
    let mut dense = Ensemble::of_dense(candidates);
    if folds.is_empty() {
        return Ok((dense, folds));
    }
    cross_validate(&mut rivals, folds.len(), context);
    loop {
        let rule = |outputs: &[OutOfFold]| {
            without_small(shares(context, &loss, &rivals, outputs), policy.least_share)
        };
        let Stacked { shares, folds } = cross_fit(&all_folds(&folds, &rivals), EXACT_MIXTURE, rule);
        dense.set_family_share(shares[0]);
        let (all_are_fitted, refitted) = parallel::join(
            || fit(&mut rivals, &shares[1..]),
            || if shares[0] > 0.0 { dense.refit(context) } else { Ok(()) },
        );
        refitted?;
        // If one cannot be fitted in the time that is left, the others share its part.
        if all_are_fitted {
            let linear = rivals.iter().find(|rival| rival.is_linear);
            let linear_errors = linear.and_then(|rival| OutOfFold::all(&rival.folds)).map(|all| all.errors());
            let ensembles = [Some(dense)].into_iter().chain(rivals.into_iter().map(|rival| rival.ensemble));
            let parts = ensembles.zip(shares).filter_map(|(ensemble, share)| Some((ensemble?, share)));
            return Ok((Ensemble { linear_errors, ..Ensemble::mixed(parts.collect()) }, folds));
        }
    }
}

/// Those that suit the data, the costliest first.
fn rivals<'a>(context: &'a FitContext<'a>) -> Vec<Rival<'a>> {
    fn rival<'a>(family: impl Family<'a> + 'a) -> Rival<'a> {
        Rival { family: Box::new(family), is_linear: false, folds: Vec::new(), ensemble: None }
    }
    let rivals = [
        RuleFamily::new(context).map(rival),
        BasisFamily::rough(context).map(rival),
        BasisFamily::smooth(context).map(rival),
        Some(Rival { is_linear: true, ..rival(LinearFamily::new(context)) }),
    ];
    rivals.into_iter().flatten().collect()
}

/// Judges them on the first so many folds, and drops those that fail.
fn cross_validate(rivals: &mut Vec<Rival>, folds: usize, context: &FitContext) {
    if context.clock.cancel.is_cancelled() {
        return rivals.clear();
    }
    parallel::for_each(rivals, |_, rival| {
        rival.folds = rival.family.cross_validate(folds).unwrap_or_default()
    });
    rivals.retain(|rival| !rival.folds.is_empty());
}

/// Fits those that have a share to all the rows. False if any failed, and was dropped.
fn fit(rivals: &mut Vec<Rival>, shares: &[f64]) -> bool {
    parallel::for_each(rivals, |index, rival| {
        if shares[index] > 0.0 && rival.ensemble.is_none() {
            rival.ensemble = rival.family.fit();
            if rival.ensemble.is_none() {
                rival.folds.clear();
            }
        }
    });
    rivals.retain(|rival| !rival.folds.is_empty());
    rivals.len() == shares.len()
}

/// Keeps the linear model, and those with at least this share. The first of the `shares` is that of the dense networks.
fn retain(rivals: &mut Vec<Rival>, shares: &[f64], least: f64) {
    let mut shares = shares[1..].iter();
    rivals.retain(|rival| shares.next().is_some_and(|&share| share >= least) || rival.is_linear);
}

/// Each family's outputs on the folds that the dense networks have held out.
fn all_folds<'a>(of_dense: &[OutOfFold<'a>], rivals: &[Rival<'a>]) -> Vec<Vec<OutOfFold<'a>>> {
    let of_rivals = rivals.iter().map(|rival| rival.folds[..of_dense.len()].to_vec());
    [of_dense.to_vec()].into_iter().chain(of_rivals).collect()
}

/// The shares of the dense networks and of each rival, from their `outputs` on the same rows.
fn shares(context: &FitContext, loss: &HeldOutLoss, rivals: &[Rival], outputs: &[OutOfFold]) -> Vec<f64> {
    let penalty = |is_linear: bool| if is_linear { 0.0 } else { context.policy().stacking.penalty };
    let are_linear = [false].into_iter().chain(rivals.iter().map(|rival| rival.is_linear));
    posterior_shares(outputs, &Vec::from_iter(are_linear.map(penalty)), loss, &context.clock.cancel)
}

/// Shares below `least` go to the others.
fn without_small(shares: Vec<f64>, least: f64) -> Vec<f64> {
    let kept = || shares.iter().map(|&share| if share < least { 0.0 } else { share });
    let total: f64 = kept().sum();
    kept().map(|share| share / total).collect()
}
