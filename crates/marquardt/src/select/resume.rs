//! Trains the networks of an earlier model further.

use super::candidate::{Candidate, CandidateSpec};
use super::context::FitContext;
use super::ensemble::{Ensemble, train_all};
use crate::error::{Error, Result};
use crate::model::{Model, Training};
use crate::recipe::regularizer_of;
use crate::stop::Stop;
use crate::train::Regularizer;

/// The relative difference within which a loss is the one that the model recorded.
const SAME_LOSS: f64 = 1e-9;

pub fn run<'a>(context: &'a FitContext<'a>, model: &Model) -> Result<Vec<Candidate<'a>>> {
    let mut ensemble = resumed(context, model, false)?;
    // On the same rows, more training can only undo the early stopping that a fold decided, unless a fold
    // shows that there was more to learn.
    if context.recipe.training.regularization.holds_out_fold && has_same_rows(context, model, &ensemble)? {
        ensemble = resumed(context, model, true)?;
    }
    let Ensemble(mut candidates) = ensemble;
    train_all(context, &mut candidates)?;
    // A part of an ensemble would be a worse model than the one that the user already has.
    if candidates.len() < model.networks().len() { Err(Error::Cancelled) } else { Ok(candidates) }
}

fn resumed<'a>(context: &'a FitContext<'a>, model: &Model, has_same_rows: bool) -> Result<Ensemble<'a>> {
    let flops = context.space.flops / model.networks().len() as f64;
    let mut candidates = Vec::new();
    for (number, network) in model.networks().iter().enumerate() {
        let regularizer = regularizer(context, model, &network.training);
        let stop = network.training.stop;
        let was_cut_short = stop.is_out_of_budget() || stop == Stop::Cancelled;
        // Without evidence to go on from, it is tuned as a new network is.
        let needs_fold = network.training.evidence.is_none() || (has_same_rows && !was_cut_short);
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
    Ok(Ensemble(candidates))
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

/// Whether these are the rows that the model was trained on. `ensemble` has its networks.
fn has_same_rows(context: &FitContext, model: &Model, ensemble: &Ensemble) -> Result<bool> {
    let before = model.summary();
    let now = &context.builder.summary;
    if before.rows != now.rows || before.fingerprints != now.fingerprints {
        return Ok(false);
    }
    let loss = ensemble.training_loss(context)?;
    Ok((loss - before.loss).abs() <= SAME_LOSS * loss.abs())
}
