//! Trains the networks of an earlier model further.

use super::basis::BasisFamily;
use super::candidate::{Candidate, CandidateSpec, train_all};
use super::context::FitContext;
use super::ensemble::{Ensemble, training_loss};
use super::family::Family;
use super::race;
use super::rules::RuleFamily;
use crate::error::{Error, Result};
use crate::model::{Model, Network, Training};
use crate::recipe::regularizer_of;
use crate::stop::Stop;
use crate::train::{Regularizer, Solution};

/// The relative difference within which a loss is the one that the model recorded.
const SAME_LOSS: f64 = 1e-9;
/// A training loss this many times another's is higher than the other's overfitting could explain.
const OUTGROWN: f64 = 4.0;

pub fn run<'a>(context: &'a FitContext<'a>, model: &Model) -> Result<Ensemble<'a>> {
    // On the same rows, more training can only undo the early stopping that a fold decided, unless a fold
    // shows that there was more to learn.
    let has_same_rows =
        context.recipe.training.regularization.holds_out_fold && has_same_rows(context, model);
    let networks = context.builder.as_trained(model);
    let mut dense = resumed(context, model, &networks, has_same_rows)?;
    let count = dense.len();
    train_all(context, &mut dense)?;
    // A part of an ensemble would be a worse model than the one that the user already has.
    if dense.len() < count {
        return Err(Error::Cancelled);
    }
    if networks.iter().any(|network| was_cut_short(&network.training)) {
        drop_outgrown_linear_model(&mut dense);
    }
    let other = |network: &Network| {
        let mut solution = afresh(context, network).unwrap_or_else(|| network.clone().into());
        solution.network.share = network.share;
        solution
    };
    let others = networks.iter().filter(|network| !network.is_dense()).map(other).collect();
    Ok(Ensemble { others, ..Ensemble::of_dense(dense) })
}

fn was_cut_short(training: &Training) -> bool {
    training.stop.is_out_of_budget() || training.stop == Stop::Cancelled
}

/// Beside networks that had hardly begun, the linear model earned a share that it may no longer deserve.
fn drop_outgrown_linear_model(candidates: &mut Vec<Candidate>) {
    let least = candidates.iter().map(|candidate| candidate.learner.state.loss).fold(f64::INFINITY, f64::min);
    candidates.retain(|candidate| {
        let is_outgrown = candidate.learner.state.loss > OUTGROWN * least;
        !(candidate.shape().is_linear() && is_outgrown)
    });
}

/// A network of bases or rules has no weights to go on from, so one of the same kind is fitted in its place. `None` if
/// that cannot be done.
fn afresh<'a>(context: &'a FitContext<'a>, network: &Network) -> Option<Solution> {
    let mut family: Box<dyn Family> = if !network.rules.is_empty() {
        Box::new(RuleFamily::new(context)?)
    } else if network.has_corners() {
        Box::new(BasisFamily::rough(context)?)
    } else {
        Box::new(BasisFamily::smooth(context)?)
    };
    if network.has_corners() {
        family.cross_validate(race::screening_folds(context))?;
    }
    family.fit()?.others.pop()
}

/// The dense ones among the model's `networks`.
fn resumed<'a>(
    context: &'a FitContext<'a>,
    model: &Model,
    networks: &[Network],
    has_same_rows: bool,
) -> Result<Vec<Candidate<'a>>> {
    let flops = context.space.flops / networks.len() as f64;
    let mut candidates = Vec::new();
    for (number, network) in networks.iter().enumerate().filter(|(_, network)| network.is_dense()) {
        let regularizer = regularizer(context, model, &network.training);
        // Without evidence to go on from, it is tuned as a new network is.
        let needs_fold =
            network.training.evidence.is_none() || (has_same_rows && !was_cut_short(&network.training));
        let fold = if regularizer == Regularizer::Evidence && needs_fold { Some(number) } else { None };
        let spec = CandidateSpec { number, shape: network.shape.clone(), regularizer, flops, fold };
        let mut candidate = Candidate::new(context, spec, Some(network))?;
        if fold.is_some() {
            // It may have been trained on that fold before, so its error there tells nothing.
            candidate.rows.evaluation = None;
        }
        candidate.share = network.share;
        candidates.push(candidate);
    }
    Ok(candidates)
}

/// The recipe's, except that a decay which the policy fixed for a classifier stays. A checkpoint's network has neither
/// that nor any evidence yet.
fn regularizer(context: &FitContext, model: &Model, training: &Training) -> Regularizer {
    let asked = context.recipe.training.regularization.regularizer;
    let was_left_to_us = regularizer_of(model.options()) == Regularizer::Evidence;
    let has_policys_decay = was_left_to_us && training.evidence.is_none() && training.alpha > 0.0;
    if asked == Regularizer::Evidence && has_policys_decay {
        Regularizer::Fixed(training.alpha)
    } else {
        asked
    }
}

/// Whether these are the rows that the model was trained on.
fn has_same_rows(context: &FitContext, model: &Model) -> bool {
    let before = model.summary();
    let now = &context.builder.summary;
    if before.rows != now.rows || before.fingerprints != now.fingerprints {
        return false;
    }
    let loss = training_loss(model, &context.folds.training);
    (loss - before.loss).abs() <= SAME_LOSS * loss.abs()
}
