//! Makes a model of a contest's winner: its starts finish on all the steps, and the good ones are averaged.

use std::ops::Range;

use super::contest::{Contest, Entry, STEPS, Start, Stretches};
use super::records::{cut, steps};
use super::simulation::{Dynamics, measured};
use super::trial::{Bench, Squares};
use crate::error::Result;
use crate::model::{Network, Series, Training};
use crate::network::Shape;
use crate::optimize::{Iteration, Outcome, Solver, Stop};
use crate::parallel;

/// A finished network is kept if its score is within this factor of the best one's.
const SPREAD: f64 = 1.3;

impl Contest<'_> {
    /// Each output's RMSE by the steps into a free run on held-out time, made never to fall.
    pub fn rmse_by_horizon(&self, entry: &Entry) -> Vec<Vec<f64>> {
        let dynamics = self.bench.dynamics(&entry.kind);
        let records = self.bench.records;
        let longest = self.folds.iter().flat_map(|(_, held)| held).map(Range::len).max().unwrap_or(1);
        let length = longest.div_ceil(3).min(200);
        let outputs = dynamics.outputs();
        let mut sums = vec![(0.0, 0.0); length * outputs];
        for (Start { weights, .. }, (_, held)) in entry.starts.iter().zip(self.folds.iter().cycle()) {
            let origins =
                held.iter().flat_map(|own| own.clone().map(|start| start..own.end.min(start + length)));
            let runs: Stretches = origins.step_by(steps(held).div_ceil(200)).collect();
            let errors = dynamics.simulate(weights, records, &runs).into_iter().zip(measured(records, &runs));
            for (at, (simulated, measured)) in runs
                .iter()
                .flat_map(|run| 0..run.len() * outputs)
                .zip(errors)
                .filter(|case| case.1.0.is_finite())
            {
                sums[at] = (sums[at].0 + (simulated - measured).powi(2), sums[at].1 + 1.0);
            }
        }
        let rising = |highest: &mut f64, (sum, count): &(f64, f64)| {
            *highest = highest.max((sum / count).sqrt());
            Some(*highest)
        };
        (0..outputs)
            .map(|output| sums[output..].iter().step_by(outputs).scan(0.0, rising).collect())
            .collect()
    }

    /// The model's networks, the linear path last.
    pub fn finish(&self, entry: &Entry) -> Result<Vec<Network>> {
        let bench = &self.bench;
        let kind = &entry.kind;
        let dynamics = self.bench.dynamics(&entry.kind);
        let count = if kind.hidden.is_empty() { 1 } else { entry.starts.len() };
        let finished = parallel::side_by_side(count, |index| {
            let start = if (entry.stage, count) == (Some(0), 1) {
                bench.start(&dynamics, &self.all, 0)
            } else {
                entry.starts[index].weights.clone()
            };
            let outcome = entry
                .stage
                .map(|stage| bench.train(&dynamics, &start, &self.all, stage, STEPS.1))
                .transpose()?
                .flatten();
            let outcome = outcome.unwrap_or_else(|| untrained(start));
            Ok((self.judge(kind, &outcome.weights, &self.all).score(), outcome))
        });
        let mut finished = finished.into_iter().collect::<Result<Vec<_>>>()?;
        finished.sort_by(|a, b| a.0.total_cmp(&b.0));
        let good = finished.iter().filter(|own| own.0 <= SPREAD * finished[0].0).count().max(1);
        let mean = |count: usize| averaged(&dynamics, &finished[..count], bench);
        let score = |networks: &[Network]| {
            let (dynamics, weights) = Dynamics::of(networks, dynamics.taps.clone());
            Squares::new(
                &dynamics,
                &weights,
                bench.records,
                &cut(&self.all, STEPS.0 / 2, 2 * STEPS.0),
                kind.series.horizon,
            )
            .score()
        };
        // A mean of good dynamics need not be good itself.
        let sound = || {
            (2..=good)
                .rev()
                .map(mean)
                .find(|networks| score(networks) <= SPREAD * finished[0].0)
                .unwrap_or_else(|| mean(1))
        };
        Ok(bench.narx.options.n_networks.map_or_else(sound, |wanted| mean(wanted.min(count))))
    }

    /// Puts the networks' histories into the user's units, and gives their mean squared error one step ahead.
    /// `spreads` are the targets'.
    pub fn loss_in_units(&self, networks: &mut [Network], series: &Series, spreads: &[f64]) -> f64 {
        let (dynamics, weights) = Dynamics::of(networks, series.taps(spreads.len()));
        let squares = Squares::new(&dynamics, &weights, self.bench.records, &self.all, Some(1));
        let mean = |squares: Vec<f64>| squares.iter().sum::<f64>() / spreads.len() as f64;
        let errors = squares.errors(spreads.iter().copied());
        let loss = mean(errors.iter().map(|errors| errors.one_step.unwrap_or(0.0).powi(2)).collect());
        let variance = mean(spreads.iter().map(|spread| spread * spread).collect());
        for state in networks.iter_mut().flat_map(|network| &mut network.training.history) {
            state.loss = if state.evaluations == 0 { loss } else { state.loss * variance };
        }
        loss
    }
}

fn untrained(weights: Vec<f64>) -> Outcome {
    let start = Iteration { iteration: 0, loss: 0.0, validation_loss: None, evaluations: 0, seconds: 0.0 };
    Outcome { weights, value: 0.0.into(), stop: Stop::Stalled, history: vec![start] }
}

/// Each one's hidden network with an equal share, and the mean of their linear paths.
fn averaged(dynamics: &Dynamics, finished: &[(f64, Outcome)], bench: &Bench) -> Vec<Network> {
    let share = 1.0 / finished.len() as f64;
    let options = &bench.narx.options;
    let network = |shape: &Shape, weights, share, outcome: &Outcome| {
        let stop = if bench.narx.cancel.is_cancelled() {
            Stop::Cancelled
        } else if options.max_iter.is_none() && matches!(outcome.stop, Stop::MaxIter { .. }) {
            Stop::Effort
        } else {
            outcome.stop
        };
        let solver = options.solver.unwrap_or(Solver::Lm).to_string();
        let training = Training {
            solver,
            alpha: options.alpha.unwrap_or(0.0),
            evidence: None,
            stop,
            history: outcome.history.clone(),
            fold_losses: Vec::new(),
            gradient_error: None,
        };
        Network { shape: shape.clone(), weights, share, training }
    };
    let linear = &dynamics.networks[0].1;
    let mean = (0..linear.weight_count())
        .map(|index| finished.iter().map(|own| share * own.1.weights[index]).sum())
        .collect();
    let hidden = dynamics.spans().skip(1).flat_map(|(_, shape, span)| {
        finished
            .iter()
            .map(move |(_, outcome)| network(shape, outcome.weights[span.clone()].to_vec(), share, outcome))
    });
    hidden.chain([network(linear, mean, 1.0, &finished[0].1)]).collect()
}
