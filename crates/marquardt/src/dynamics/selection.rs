//! Chooses a series model's lags and size.
//!
//! The naive forecast, a linear model and networks on several sets of lags are each trained with blocks of
//! time held out. A more complex one wins only by a clear margin there.

use std::sync::PoisonError;

use super::architecture::SeriesArchitecture;
use super::builder::SeriesBuilder;
use super::context::{SeriesContext, SeriesFold};
use super::lags::LagSets;
use super::trainer::{SeriesTrainer, Trained};
use crate::data::{Lags, step_count};
use crate::error::Result;
use crate::model::ErrorSums;
use crate::parallel;
use crate::policy::SeriesPolicy;
use crate::stats::mean;
use crate::train::Span;

/// The parts of a fit's progress that trying architectures, and the winner's further restarts, stand for.
const TRYING: Span = Span { from: 0.0, to: 0.8 };
const RESTARTING: Span = Span { from: TRYING.to, to: 0.85 };
pub const REFITTING: Span = Span { from: RESTARTING.to, to: 1.0 };

/// One start of an architecture, trained without one fold.
#[derive(Clone)]
pub struct Restart {
    pub trained: Trained,
    /// The errors on its fold.
    held_out: ErrorSums,
    /// The logarithm of its score there.
    pub log_score: f64,
}

/// An architecture's restarts, after its best stage. The nth holds out the nth fold, round and round.
#[derive(Clone)]
pub struct SeriesCandidate {
    pub architecture: SeriesArchitecture,
    /// `None` for the naive forecast, which has nothing to learn.
    pub stage: Option<usize>,
    pub restarts: Vec<Restart>,
}

impl SeriesCandidate {
    /// Restarts that diverged are left out, as they are of the model, unless they are the rule.
    pub fn held_out_errors(&self, context: &SeriesContext) -> ErrorSums {
        let is_stable = |restart: &Restart| context.score(&restart.held_out).is_finite();
        let most_are_stable =
            2 * self.restarts.iter().filter(|restart| is_stable(restart)).count() > self.restarts.len();
        let mut sums = ErrorSums::default();
        for restart in &self.restarts {
            if is_stable(restart) || !most_are_stable {
                sums.add(&restart.held_out);
            }
        }
        sums
    }

    pub fn best_restart(&self) -> &Trained {
        let best = self.restarts.iter().min_by(|a, b| a.log_score.total_cmp(&b.log_score));
        &best.expect("there is a fold").trained
    }

    /// Each block counts alike, or the one that is least like the others would decide alone.
    fn log_score(&self) -> f64 {
        mean(self.restarts.iter().map(|restart| restart.log_score))
    }

    /// The `rival` if its score is below this one's times `margin`, and else this one.
    fn unless_beaten_by(self, rival: Self, margin: f64) -> Self {
        if rival.log_score() < margin.ln() + self.log_score() { rival } else { self }
    }
}

/// The winner, with all its restarts.
pub fn select(builder: &SeriesBuilder, lag_sets: &LagSets) -> Result<SeriesCandidate> {
    let context = builder.context;
    let expected = lag_sets.networks.len() + context.policy().sizes.len();
    let mut trials = Trials { context, builder, done: 0, expected, best_log_score: f64::INFINITY };
    let mut winner = match context.recipe.hidden.as_deref() {
        None => trials.simplest_good_model(lag_sets)?,
        Some([]) => trials.run(&lag_sets.linear, &[])?,
        Some(hidden) => trials.best_lags(&lag_sets.networks, hidden)?,
    };
    if let (Some(stage), Some(_)) = (winner.stage, &winner.architecture.network) {
        let done = winner.restarts.len();
        let further = context.recipe.networks.unwrap_or(0).saturating_sub(done);
        let restarts = parallel::side_by_side(further, |index| {
            train_restart(
                context,
                &winner.architecture,
                done + index,
                stage + 1,
                RESTARTING.part(index, further),
            )
        });
        for by_stage in restarts {
            winner.restarts.extend(by_stage?.pop());
        }
    }
    Ok(winner)
}

/// Tries one architecture after another.
struct Trials<'a> {
    context: &'a SeriesContext<'a>,
    builder: &'a SeriesBuilder<'a>,
    /// For the progress: how many have been tried, and about how many will be.
    done: usize,
    expected: usize,
    /// That of the last checkpoint.
    best_log_score: f64,
}

impl Trials<'_> {
    fn simplest_good_model(&mut self, lag_sets: &LagSets) -> Result<SeriesCandidate> {
        let SeriesContext { records, all, .. } = self.context;
        let SeriesPolicy { sizes, margin, .. } = self.context.policy();
        let values = step_count(all) * records.outputs.len();
        let (fewest_units, _) = sizes[0];
        let linear = self.run(&lag_sets.linear, &[])?;
        let simple = match naive(self.context, &linear.architecture) {
            Some(naive) => naive.unless_beaten_by(linear, *margin),
            None => linear,
        };
        if self.skip_if_no_time(&lag_sets.networks[0], &[fewest_units]) {
            return Ok(simple);
        }
        let mut network = self.best_lags(&lag_sets.networks, &[fewest_units])?;
        for &(units, needed_values) in &sizes[1..] {
            if values > needed_values && !self.skip_if_no_time(&network.architecture.lags, &[units]) {
                let wider = self.run(&network.architecture.lags, &[units])?;
                network = network.unless_beaten_by(wider, *margin);
            }
        }
        Ok(simple.unless_beaten_by(network, margin * margin))
    }

    fn best_lags(&mut self, lag_sets: &[Lags], hidden: &[usize]) -> Result<SeriesCandidate> {
        let mut best = self.run(&lag_sets[0], hidden)?;
        for lags in &lag_sets[1..] {
            if !self.skip_if_no_time(lags, hidden) {
                best = best.unless_beaten_by(self.run(lags, hidden)?, 1.0);
            }
        }
        Ok(best)
    }

    fn skip_if_no_time(&self, lags: &Lags, hidden: &[usize]) -> bool {
        let context = self.context;
        let architecture = SeriesArchitecture::new(context.records, lags, hidden, context.recipe.activation);
        let steps = step_count(&context.all).min(context.policy().trial_steps);
        context.skip_trial_if_late() || context.skip_if_too_costly(&architecture, steps)
    }

    /// Trains a restart on each fold, through every stage whose runs are no longer than a free run is to be.
    fn run(&mut self, lags: &Lags, hidden: &[usize]) -> Result<SeriesCandidate> {
        let context = self.context;
        let architecture = SeriesArchitecture::new(context.records, lags, hidden, context.recipe.activation);
        let longest_run = context.horizon.unwrap_or(usize::MAX);
        let stages = context.recipe.stages.iter().filter(|stage| stage.run_length <= longest_run).count();
        let folds = context.folds.len();
        let span = TRYING.part(self.done, self.expected);
        let restarts = parallel::side_by_side(folds, |index| {
            train_restart(context, &architecture, index, stages, span.part(index, folds))
        });
        let restarts: Vec<Vec<Restart>> = restarts.into_iter().collect::<Result<_>>()?;
        let after = |stage: usize| SeriesCandidate {
            architecture: architecture.clone(),
            stage: Some(stage),
            restarts: restarts.iter().map(|by_stage| by_stage[stage].clone()).collect(),
        };
        let mut best = after(0);
        for stage in 1..stages {
            best = best.unless_beaten_by(after(stage), context.policy().margin);
        }
        self.done += 1;
        self.offer_checkpoint(&best);
        Ok(best)
    }

    fn offer_checkpoint(&mut self, candidate: &SeriesCandidate) {
        if self.context.monitor.checkpointer.is_none() || candidate.log_score() >= self.best_log_score {
            return;
        }
        self.best_log_score = candidate.log_score();
        let model = self.builder.checkpoint(candidate);
        *self.context.unsaved.lock().unwrap_or_else(PoisonError::into_inner) = Some(model);
        self.context.save_if_due();
    }
}

/// A restart after each of the first so many `stages`.
fn train_restart(
    context: &SeriesContext,
    architecture: &SeriesArchitecture,
    restart: usize,
    stages: usize,
    span: Span,
) -> Result<Vec<Restart>> {
    let recipe = context.recipe;
    let fold = &context.folds[restart % context.folds.len()];
    let trainer = SeriesTrainer::new(context, architecture, &fold.training, context.policy().trial_steps);
    let start = trainer.starting_weights(restart);
    let mut by_stage: Vec<Restart> = Vec::new();
    for (index, stage) in recipe.stages[..stages].iter().enumerate() {
        let latest = by_stage.last();
        let mut trained = None;
        // What diverges in a longer run begins again from the linear model.
        for weights in [latest.map_or(&start, |latest| &latest.trained.weights), &start] {
            if trained.is_none() && !context.skip_trial_if_late() {
                trained = trainer.train(weights, stage, restart, span.part(index, stages))?;
            }
        }
        by_stage.push(match (trained, latest) {
            (Some(trained), _) => evaluate(context, architecture, trained, fold),
            (None, Some(latest)) => latest.clone(),
            (None, None) => evaluate(context, architecture, Trained::as_given(start.clone()), fold),
        });
    }
    Ok(by_stage)
}

fn evaluate(
    context: &SeriesContext,
    architecture: &SeriesArchitecture,
    trained: Trained,
    fold: &SeriesFold,
) -> Restart {
    let networks = architecture.with_weights(&trained.weights);
    let held_out = context.errors(&architecture.taps, &networks, &fold.held_out);
    let log_score = context.score(&held_out).ln();
    Restart { trained, held_out, log_score }
}

/// The forecast that repeats the last value, in this linear architecture; `None` if that cannot express it.
fn naive(context: &SeriesContext, linear: &SeriesArchitecture) -> Option<SeriesCandidate> {
    let trained = Trained::as_given(linear.naive_weights()?);
    let restarts =
        context.folds.iter().map(|fold| evaluate(context, linear, trained.clone(), fold)).collect();
    Some(SeriesCandidate { architecture: linear.clone(), stage: None, restarts })
}
