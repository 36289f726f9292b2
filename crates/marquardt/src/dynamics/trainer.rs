//! Trains one architecture on some stretches, a stage at a time: one step ahead, and then on ever longer free runs.

use std::ops::Range;

use super::architecture::SeriesArchitecture;
use super::context::SeriesContext;
use super::linear::Products;
use super::problem::SimulationProblem;
use crate::data::{Stretches, segments_of, step_count};
use crate::error::{Error, Result};
use crate::model::Simulation;
use crate::network::Initialization;
use crate::random::{Stream, generator};
use crate::recipe::SeriesStage;
use crate::simd::vectors::scale;
use crate::stats::mean;
use crate::stop::{Iteration, Stop};
use crate::train::{Budget, Fidelity, Observer, Progress, SolverConfig, Span, TrainState, train};

pub struct SeriesTrainer<'a> {
    context: &'a SeriesContext<'a>,
    architecture: &'a SeriesArchitecture,
    stretches: &'a [Range<usize>],
    /// The most steps that a stage trains on.
    most_steps: usize,
    /// The weights of the best linear model of one step.
    least_squares: Vec<f64>,
}

/// Weights, and the stage that found them.
#[derive(Clone)]
pub struct Trained {
    pub weights: Vec<f64>,
    pub stop: Stop,
    /// Its losses are mean squares of standardised outputs, with the penalty. Empty if no stage has run.
    pub history: Vec<Iteration>,
}

impl Trained {
    pub fn as_given(weights: Vec<f64>) -> Self {
        Self { weights, stop: Stop::Stalled, history: Vec::new() }
    }
}

impl<'a> SeriesTrainer<'a> {
    pub fn new(
        context: &'a SeriesContext<'a>,
        architecture: &'a SeriesArchitecture,
        stretches: &'a [Range<usize>],
        most_steps: usize,
    ) -> Self {
        let policy = context.policy();
        let weights = architecture.weight_count();
        let affordable = policy.matrix_flops / (architecture.linear.outputs() * weights * weights);
        let most_steps = most_steps.min(affordable.max(policy.steps_per_weight * weights));
        // A linear model must be had however short the time, and needs more steps than taps.
        let taps = architecture.taps.len();
        let in_time = (context.recipe.step_flops_in_time() / (taps * taps) as f64) as usize;
        let steps = context.recipe.policy.lags.sample_steps.min(in_time.max(2 * taps));
        let cancel = &context.monitor.clock.cancel;
        let products = Products::new(context.records, &architecture.taps, stretches, steps, cancel);
        // A cancelled fit does not wait for a solution that so few steps would leave meaningless.
        let least_squares = if cancel.is_cancelled() && products.steps < taps as f64 {
            vec![0.0; architecture.linear.weight_count()]
        } else {
            products.fit(|_| true).weights
        };
        Self { context, architecture, stretches, most_steps, least_squares }
    }

    /// The best linear model, beside a random network that adds next to nothing yet.
    pub fn starting_weights(&self, restart: usize) -> Vec<f64> {
        let mut weights = self.least_squares.clone();
        if let Some(shape) = &self.architecture.network {
            let mut random = generator(self.context.recipe.seed, Stream::Start, restart);
            let mut of_network = Initialization::NguyenWidrow.draw(shape, &mut random);
            scale(&mut of_network[shape.output_span()], self.context.policy().first_output_scale);
            weights.extend(of_network);
        }
        weights
    }

    /// Trains through one stage, and reports it as that `restart`'s. `None` if the run diverges from the start, or the
    /// fit is cancelled before it, or there is no time for its steps.
    pub fn train(
        &self,
        weights: &[f64],
        stage: &SeriesStage,
        restart: usize,
        span: Span,
    ) -> Result<Option<Trained>> {
        let SeriesContext { recipe, monitor, .. } = self.context;
        let steps = self.most_steps.min(step_count(self.stretches));
        if self.context.skip_if_late(stage.limits.max_time)
            || self.context.skip_if_too_costly(self.architecture, steps)
        {
            return Ok(None);
        }
        let problem = self.problem(weights, stage);
        let mut state = TrainState::new(weights.to_vec(), Fidelity::exact(&problem));
        let solver = SolverConfig { solver: Some(recipe.solver), settings: recipe.settings };
        let budget = Budget { limits: stage.limits, flops: f64::INFINITY, clock: &monitor.clock };
        let reporter = Reporter { context: self.context, restart, span, errors: problem.measured.len() };
        let stop = match train(&problem, &mut state, &solver, &budget, &recipe.policy.continuation, &reporter)
        {
            Err(Error::NotFiniteAtStart | Error::Cancelled) => return Ok(None),
            outcome => outcome?,
        };
        self.context.cut_short_if(matches!(stop, Stop::MaxTime { .. }));
        let history = state.history.iter().map(|state| reporter.as_mean(state)).collect();
        Ok(Some(Trained { weights: state.weights, stop, history }))
    }

    fn problem(&self, weights: &[f64], stage: &SeriesStage) -> SimulationProblem<'a> {
        let run_length = stage.run_length;
        let SeriesContext { recipe, records, .. } = *self.context;
        let policy = self.context.policy();
        let architecture = self.architecture;
        // Runs that all began at the same few steps would teach nothing of how to begin elsewhere.
        let copies =
            (self.most_steps / step_count(self.stretches)).clamp(1, policy.most_copies.min(run_length));
        let segments: Stretches =
            (0..copies).flat_map(|copy| self.shifted_runs(run_length, copy, copies)).collect();
        let measured = records.measured(&segments);
        let decay = recipe.alpha.unwrap_or_else(|| {
            let simulation =
                Simulation { taps: &architecture.taps, networks: &architecture.with_weights(weights) };
            let simulated = simulation.run(records, &segments);
            let variance = mean(simulated.iter().zip(&measured).map(|(a, b)| (a - b).powi(2)));
            policy.decay * copies as f64 * variance * (run_length as f64).sqrt()
        });

        // Left free, the linear path would trade off against the network, and be unstable on its own.
        let anchoring = if architecture.network.is_some() { policy.anchoring * decay.sqrt() } else { 0.0 };
        let mut precision_roots = vec![anchoring; self.least_squares.len()];
        precision_roots.resize(weights.len(), decay.sqrt());
        let cancel = self.context.monitor.clock.cancel_after(stage.limits.max_time);
        let mut prior_mean = self.least_squares.clone();
        prior_mean.resize(weights.len(), 0.0);
        SimulationProblem { architecture, records, segments, measured, prior_mean, precision_roots, cancel }
    }

    /// The stretches in runs, whose beginnings are shifted by `copy`/`copies` of their length.
    fn shifted_runs(&self, run_length: usize, copy: usize, copies: usize) -> Stretches {
        let mut parts = Vec::new();
        for stretch in self.stretches {
            let middle = stretch.start + copy * run_length.min(stretch.len()) / copies;
            parts.extend([stretch.start..middle, middle..stretch.end]);
        }
        segments_of(&parts, run_length, self.most_steps)
    }
}

/// Passes a stage's iterations on to those who watch the fit.
struct Reporter<'a> {
    context: &'a SeriesContext<'a>,
    restart: usize,
    span: Span,
    /// How many errors the loss is the sum of.
    errors: usize,
}

impl Reporter<'_> {
    fn as_mean(&self, state: &Iteration) -> Iteration {
        Iteration { loss: state.loss / self.errors as f64, ..*state }
    }
}

impl Observer for Reporter<'_> {
    fn on_iteration(&self, state: &Iteration, done: f64) {
        let state = self.context.in_units(self.as_mean(state));
        self.context.monitor.report(Progress { state, network: self.restart, done: self.span.at(done) });
        self.context.save_if_due();
    }
}
