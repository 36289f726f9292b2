//! The networks that a fit keeps, by whichever selection its recipe has.

use super::candidate::{Candidate, CandidateSpec, run_phase};
use super::context::FitContext;
use super::out_of_fold::OutOfFold;
use super::search_space::Architecture;
use super::{race, resume};
use crate::error::{Error, Result};
use crate::model::{Model, Network};
use crate::recipe::{Regularization, Selection, WorkLimit};
use crate::simd::vectors::add_scaled;
use crate::stop::Stop;
use crate::train::{Span, Subset};

/// At least one network, the best first, with shares that sum to 1.
pub struct Ensemble<'a>(pub Vec<Candidate<'a>>);

impl<'a> Ensemble<'a> {
    /// Trains and chooses networks, or trains those of `start` further, and refits them on all rows. With them comes
    /// what they made of the rows that they had held out.
    pub fn train(
        context: &'a FitContext<'a>,
        start: Option<&Model>,
    ) -> Result<(Self, Option<OutOfFold<'a>>)> {
        let mut candidates = match (start, context.recipe.selection) {
            (Some(model), _) => resume::run(context, model)?,
            (None, Selection::Weighted) => race::run(context, false)?,
            (None, Selection::Best) => race::run(context, true)?,
            (None, Selection::Uniform(count)) => uniform(context, count)?,
        };
        let out_of_fold = OutOfFold::of_folds(&candidates, context);
        let span = Span { from: context.policy().race.refining_end, to: 1.0 };
        run_phase(&mut candidates, span, Candidate::refit)?;
        if candidates.is_empty() {
            return Err(Error::Cancelled);
        }
        let total: f64 = candidates.iter().map(|candidate| candidate.share).sum();
        for candidate in &mut candidates {
            candidate.share /= total;
        }
        // A model reports the stop of its best network, and must not pass for whole if any other was cut short.
        let any_was_cancelled = candidates.iter().any(|candidate| candidate.stop == Some(Stop::Cancelled));
        if any_was_cancelled || (candidates.len() > 1 && context.clock.cancel.is_cancelled()) {
            candidates[0].stop = Some(Stop::Cancelled);
        }
        Ok((Self(candidates), out_of_fold))
    }

    /// Its outputs on these rows.
    pub fn evaluate<'r>(&self, rows: Subset<'r>, context: &FitContext) -> OutOfFold<'r> {
        let networks: Vec<_> = self.0.iter().map(|candidate| (candidate.share, candidate)).collect();
        OutOfFold::of_mean(&networks, rows, &context.policy().calibration)
    }

    /// Its errors on a sample of its training rows.
    pub fn training_errors(&self, context: &FitContext<'a>) -> Vec<Option<f64>> {
        let sample = context.folds.training.sample(context.policy().calibration.training_rows);
        self.evaluate(sample, context).errors()
    }

    /// Its loss on all the training rows, as users see it.
    pub fn training_loss(&self, context: &FitContext) -> Result<f64> {
        let loss = match &self.0[..] {
            [only] => only.exact_loss()?,
            all => {
                let rows = &context.folds.training;
                let mut outputs = vec![0.0; rows.count() * context.likelihood().outputs()];
                for candidate in all {
                    add_scaled(&mut outputs, candidate.share, &candidate.outputs(rows));
                }
                let criterion = context.likelihood().criterion();
                criterion.reported_loss(&rows.totals(&criterion, &outputs))
            }
        };
        // After cancellation no pass runs, and the last stage's figure has to do.
        Ok(if loss.is_finite() { loss } else { self.0[0].learner.state.loss })
    }

    pub fn into_model(self, context: &FitContext) -> Result<Model> {
        let loss = self.training_loss(context)?;
        let network = |candidate: Candidate| {
            candidate.learner.into_network(candidate.share, candidate.stop.unwrap_or(Stop::Cancelled))
        };
        let mut networks: Vec<Network> = self.0.into_iter().map(network).collect();
        for network in &mut networks[1..] {
            network.training.keep_last_iteration();
        }
        Ok(context.builder.model(networks, loss))
    }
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

/// Trains networks that are all to be kept.
pub fn train_all(context: &FitContext, candidates: &mut Vec<Candidate>) -> Result<()> {
    let is_budgeted = match context.recipe.work_limit {
        WorkLimit::Budgeted => true,
        WorkLimit::BudgetedIfSeveral => candidates.len() > 1,
        WorkLimit::Unlimited => false,
    };
    let span = Span { from: 0.0, to: context.policy().race.refining_end };
    run_phase(candidates, span, |candidate, span| {
        candidate.train(if is_budgeted { candidate.learner.config.flops } else { f64::INFINITY }, span)
    })
}
