//! What all the models that are tried on a series share.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use super::architecture::SeriesArchitecture;
use crate::data::{NumericColumn, Records, Split, Splitter, Stretches, Tap, segments_of, stretches_of};
use crate::model::{ErrorSums, Model, Simulation};
use crate::network::NetworkSum;
use crate::policy::SeriesPolicy;
use crate::recipe::SeriesRecipe;
use crate::stats::mean;
use crate::stop::Iteration;
use crate::train::Monitor;

/// The flops that take as long as one tap of one step of a long run, which waits on memory and fills only one lane of a
/// vector. It matters only under `max_time`.
const FLOPS_PER_TAP: f64 = 1000.0;
/// A cancelled fit must still judge its models, and gives each simulation this long. Some tens of them are left to do,
/// and Ctrl-C is to act within half a second.
const SECONDS_AFTER_CANCELLATION: f64 = 0.01;

pub struct SeriesContext<'a> {
    pub recipe: &'a SeriesRecipe,
    pub records: &'a Records,
    pub targets: &'a [NumericColumn],
    /// The steps that every set of lags can predict.
    pub all: Stretches,
    /// The latest first.
    pub folds: Vec<SeriesFold>,
    /// The steps of a free run, unless there are inputs to follow.
    pub horizon: Option<usize>,
    pub monitor: &'a Monitor<'a>,
    /// The best model so far, until a checkpoint has saved it.
    pub unsaved: Mutex<Option<Model>>,
    was_cut_short: AtomicBool,
}

pub struct SeriesFold {
    pub training: Stretches,
    pub held_out: Stretches,
}

impl<'a> SeriesContext<'a> {
    pub fn new(
        recipe: &'a SeriesRecipe,
        records: &'a Records,
        targets: &'a [NumericColumn],
        depth: usize,
        monitor: &'a Monitor<'a>,
    ) -> Self {
        let policy = &recipe.policy.series;
        let all = records.stretches(depth);
        let folds = folds(&all, &records.spans, policy);
        let horizon = if records.inputs.is_empty() { Some(policy.horizon) } else { None };
        Self {
            recipe,
            records,
            targets,
            all,
            folds,
            horizon,
            monitor,
            unsaved: Mutex::new(None),
            was_cut_short: AtomicBool::new(false),
        }
    }

    pub fn policy(&self) -> &'a SeriesPolicy {
        &self.recipe.policy.series
    }

    /// Whether any work was left out or stopped, for lack of time or by cancellation.
    pub fn was_cut_short(&self) -> bool {
        self.was_cut_short.load(Ordering::Relaxed)
    }

    /// Records that some work is left out or stopped if `condition` holds, and gives that back.
    pub fn cut_short_if(&self, condition: bool) -> bool {
        self.was_cut_short.fetch_or(condition, Ordering::Relaxed);
        condition
    }

    /// Whether to skip work that had to begin within so many seconds. Like the next two, it records a skip.
    pub fn skip_if_late(&self, seconds: Option<f64>) -> bool {
        self.cut_short_if(self.monitor.clock.is_over(seconds))
    }

    /// The same for trying an architecture.
    pub fn skip_trial_if_late(&self) -> bool {
        self.skip_if_late(self.recipe.max_time.map(|seconds| self.recipe.policy.time.screening * seconds))
    }

    /// Whether to skip an architecture whose iterations on so many steps are too long for the time limit.
    pub fn skip_if_too_costly(&self, architecture: &SeriesArchitecture, steps: usize) -> bool {
        let weights = architecture.weight_count() as f64;
        // The decay adds a residual for each weight.
        let residuals = (steps * self.records.outputs.len()) as f64 + weights;
        let sensitivities = residuals * weights * architecture.taps.len() as f64;
        let curvature = if self.recipe.solver.is_second_order() { residuals * weights.powi(2) } else { 0.0 };
        self.cut_short_if(sensitivities + curvature > self.recipe.step_flops_in_time())
    }

    /// The steps that one simulation has the time for.
    pub fn steps_in_time(&self, taps: &[Tap]) -> usize {
        let flops = if self.monitor.clock.cancel.is_cancelled() {
            SECONDS_AFTER_CANCELLATION * self.recipe.policy.time.flops_per_second
        } else {
            self.recipe.step_flops_in_time()
        };
        let steps = flops / (FLOPS_PER_TAP * taps.len() as f64);
        (steps as usize).max(self.policy().longest_horizon)
    }

    /// The errors of networks on an even sample of these stretches.
    pub fn errors(&self, taps: &[Tap], networks: &NetworkSum, stretches: &[Range<usize>]) -> ErrorSums {
        let steps = self.policy().judged_steps.min(self.steps_in_time(taps));
        let sample = segments_of(stretches, self.policy().judged_run.min(steps), steps);
        ErrorSums::new(&Simulation { taps, networks }, self.records, &sample, self.horizon)
    }

    /// One figure for those errors, of which less is better.
    pub fn score(&self, errors: &ErrorSums) -> f64 {
        errors.score(self.policy().free_run_weight)
    }

    /// An iteration whose loss is standardised, with that in the targets' units.
    pub fn in_units(&self, state: Iteration) -> Iteration {
        let variance = mean(self.targets.iter().map(|target| target.scale * target.scale));
        Iteration { loss: state.loss * variance, ..state }
    }

    pub fn save_if_due(&self) {
        self.monitor.save_if_due(|| self.unsaved.lock().unwrap_or_else(PoisonError::into_inner).take());
    }
}

/// Blocks of whole `records` if there are two for each, or else of time.
fn folds(all: &[Range<usize>], records: &[Range<usize>], policy: &SeriesPolicy) -> Vec<SeriesFold> {
    let rows: Vec<usize> = all.iter().flat_map(Range::clone).collect();
    let last = rows[rows.len() - 1];
    let record_starts: Vec<usize> =
        records.iter().map(|span| span.start).filter(|&start| start <= last).collect();
    let starts = if record_starts.len() >= 2 * policy.folds { &record_starts } else { &rows };
    let splitter = Splitter::blocks(&rows.iter().copied().collect(), starts);
    let used = if rows.len() > policy.trial_steps { policy.long_record_folds } else { policy.folds };
    let splits = (0..policy.folds).map(|index| splitter.split(index, policy.folds));
    let in_stretches = |split: Split| SeriesFold {
        training: stretches_of(&split.training),
        held_out: stretches_of(&split.held_out),
    };
    splits.filter(|split| !split.has_an_empty_side()).take(used).map(in_stretches).collect()
}
