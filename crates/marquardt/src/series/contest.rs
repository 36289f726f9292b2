//! Chooses a series model's lags and size.
//!
//! The naive forecast, a linear model and networks on several sets of lags are each trained with blocks of
//! time held out. A more complex one wins only by a clear margin there.

use std::ops::Range;

use super::records::{cut, steps};
use super::trial::{Bench, Kind, STAGES, Squares};
use crate::error::Result;
use crate::model::Series;
use crate::parallel;

/// Blocks of time, and how many of them a long record holds out.
const FOLDS: (usize, usize) = (4, 2);
/// The steps that a trial trains on, and that the winner finishes on.
pub const STEPS: (usize, usize) = (6000, 30_000);
/// What a kind's score must be of that of a simpler one, or of an earlier stage.
const MARGIN: f64 = 0.95;
/// The weight of the held-out block in a start's merit, as in Efron's .632 estimate. A block often holds
/// states that the rest of a short record lacks, so alone it would reject nearly any network.
const HELD_WEIGHT: f64 = 0.632;
/// Hidden units, each with the values that there must be for it to be tried.
const SIZES: [(usize, usize); 3] = [(6, 0), (12, 1000), (24, 5000)];
/// The share of `max_time` after which no trial is begun.
const TRIAL_TIME: f64 = 0.6;

pub type Stretches = Vec<Range<usize>>;

#[derive(Clone)]
pub struct Start {
    pub weights: Vec<f64>,
    /// The errors on its fold.
    held: Squares,
    /// The logarithm of its score there, blended with that on the steps that it trained on.
    merit: f64,
}

/// One kind's starts, after its best stage.
pub struct Entry {
    pub kind: Kind,
    /// `None` for the naive forecast, which has nothing to learn.
    pub stage: Option<usize>,
    pub starts: Vec<Start>,
}

impl Entry {
    /// Starts that diverged are left out, as they are of the model, unless they are the rule.
    pub fn squares(&self) -> Squares {
        let all = || self.starts.iter().map(|start| &start.held);
        let few_diverged =
            2 * all().filter(|squares| squares.score().is_finite()).count() > self.starts.len();
        all()
            .filter(|squares| !few_diverged || squares.score().is_finite())
            .fold(Squares::default(), Squares::joined)
    }

    fn or_clearly_better(self, other: Self, margin: f64) -> Self {
        // Each block counts alike, or the one that is least like the others would decide alone.
        let score = |entry: &Self| {
            entry.starts.iter().map(|start| start.merit).sum::<f64>() / entry.starts.len() as f64
        };
        if score(&other) < margin.ln() + score(&self) { other } else { self }
    }
}

pub struct Contest<'a> {
    pub bench: Bench<'a>,
    pub all: Stretches,
    /// The stretches to train on, and those held out.
    pub folds: Vec<(Stretches, Stretches)>,
}

/// Blocks of whole records if there are enough, or else of time; the latest first.
pub fn folds(all: &[Range<usize>], records: &[Range<usize>]) -> Vec<(Stretches, Stretches)> {
    let rows: Vec<usize> = all.iter().flat_map(Range::clone).collect();
    let starts: Vec<usize> =
        records.iter().map(|span| span.start).filter(|&start| start <= rows[rows.len() - 1]).collect();
    let units = if starts.len() >= 2 * FOLDS.0 { &starts } else { &rows };
    let edge = |index: usize| units.get(units.len() * index / FOLDS.0).copied().unwrap_or(usize::MAX);
    let within = |span: Range<usize>| {
        all.iter()
            .map(move |own| own.start.max(span.start)..own.end.min(span.end))
            .filter(|own| !own.is_empty())
    };
    let fold = |index| {
        (
            within(0..edge(index)).chain(within(edge(index + 1)..usize::MAX)).collect(),
            within(edge(index)..edge(index + 1)).collect(),
        )
    };
    let folds = (0..FOLDS.0)
        .rev()
        .map(fold)
        .filter(|(kept, held): &(Stretches, Stretches)| !kept.is_empty() && !held.is_empty());
    folds.take(if rows.len() > STEPS.0 { FOLDS.1 } else { FOLDS.0 }).collect()
}

impl Contest<'_> {
    pub fn judge(&self, kind: &Kind, weights: &[f64], stretches: &[Range<usize>]) -> Squares {
        Squares::new(
            &self.bench.dynamics(kind),
            weights,
            self.bench.records,
            &cut(stretches, STEPS.0 / 2, 2 * STEPS.0),
            kind.series.horizon,
        )
    }

    fn judged(&self, kind: &Kind, weights: &[f64], (kept, held): &(Stretches, Stretches)) -> Start {
        let held = self.judge(kind, weights, held);
        let own = self.judge(kind, weights, kept);
        let merit = HELD_WEIGHT * held.score().ln() + (1.0 - HELD_WEIGHT) * own.score().ln();
        Start { weights: weights.to_vec(), held, merit }
    }

    /// The stages whose segments are no longer than a free run.
    fn stages(kind: &Kind) -> usize {
        STAGES.iter().filter(|stage| stage.0 <= kind.series.horizon.unwrap_or(usize::MAX)).count()
    }

    /// A start's weights and errors after each stage.
    fn climb(&self, kind: &Kind, index: usize, stages: usize) -> Result<Vec<Start>> {
        let dynamics = self.bench.dynamics(kind);
        let fold @ (kept, _) = &self.folds[index % self.folds.len()];
        let start = self.bench.start(&dynamics, kept, index);
        let mut weights = start.clone();
        let stage = |stage| {
            // What diverges in a longer run begins again from the linear model.
            for from in [weights.clone(), start.clone()].iter().filter(|_| !self.bench.is_over(TRIAL_TIME)) {
                if let Some(outcome) = self.bench.train(&dynamics, from, kept, stage, STEPS.0)? {
                    weights = outcome.weights;
                    break;
                }
            }
            Ok(self.judged(kind, &weights, fold))
        };
        (0..stages).map(stage).collect()
    }

    fn enter(&self, kind: Kind) -> Result<Entry> {
        let starts =
            parallel::side_by_side(self.folds.len(), |index| self.climb(&kind, index, Self::stages(&kind)));
        let starts = starts.into_iter().collect::<Result<Vec<_>>>()?;
        let at = |stage: usize| Entry {
            kind: kind.clone(),
            stage: Some(stage),
            starts: starts.iter().map(|own| own[stage].clone()).collect(),
        };
        Ok((1..Self::stages(&kind)).map(at).fold(at(0), |best, later| best.or_clearly_better(later, MARGIN)))
    }

    fn naive(&self, series: &Series) -> Option<Entry> {
        let kind = Kind { series: series.clone(), hidden: Vec::new() };
        let dynamics = self.bench.dynamics(&kind);
        let outputs = self.bench.records.outputs.len();
        let repeats = dynamics.taps.iter().flat_map(|tap| {
            (0..outputs).map(|output| f64::from(tap.is_output && (tap.column, tap.lag) == (output, 1)))
        });
        let weights: Vec<f64> = vec![0.0; outputs].into_iter().chain(repeats).collect();
        let starts = self.folds.iter().map(|fold| self.judged(&kind, &weights, fold)).collect();
        series.lags.contains(&1).then_some(Entry { kind, stage: None, starts })
    }

    pub fn winner(&self, sets: &[Series]) -> Result<Entry> {
        let options = &self.bench.narx.options;
        let best_of = |sets: &[Series], hidden: &[usize]| {
            let entries = sets
                .iter()
                .map(|series| self.enter(Kind { series: series.clone(), hidden: hidden.to_vec() }));
            entries
                .reduce(|best, other| Ok(best?.or_clearly_better(other?, 1.0)))
                .expect("there is a set of lags")
        };
        let mut best = match &options.hidden_layer_sizes {
            Some(hidden) => best_of(if hidden.is_empty() { &sets[..1] } else { &sets[1..] }, hidden)?,
            None => {
                let mut network = best_of(&sets[1..], &[SIZES[0].0])?;
                for (units, _) in SIZES
                    .into_iter()
                    .skip(1)
                    .filter(|size| steps(&self.all) * self.bench.records.outputs.len() > size.1)
                {
                    let wider = best_of(std::slice::from_ref(&network.kind.series), &[units])?;
                    network = network.or_clearly_better(wider, MARGIN);
                }
                let linear = best_of(&sets[..1], &[])?;
                let simple = match self.naive(&sets[0]) {
                    Some(naive) => naive.or_clearly_better(linear, MARGIN),
                    None => linear,
                };
                simple.or_clearly_better(network, MARGIN * MARGIN)
            }
        };
        if let Some(stage) = best.stage.filter(|_| !best.kind.hidden.is_empty()) {
            let done = best.starts.len();
            let wanted = options.n_networks.unwrap_or(0).max(2 * self.folds.len());
            for start in
                parallel::side_by_side(wanted - done, |index| self.climb(&best.kind, done + index, stage + 1))
            {
                best.starts.extend(start?.pop());
            }
        }
        Ok(best)
    }
}
