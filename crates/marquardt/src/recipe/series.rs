//! What a fit of a time series is to do.

use crate::data::{ColumnOptions, Task};
use crate::error::Result;
use crate::network::Activation;
use crate::optimize::{Limits, Settings, Solver};
use crate::options::{NARX, Options};
use crate::policy::Policy;

/// A model is tried under `max_time` only if there is time for so many of its iterations.
const FEWEST_ITERATIONS: f64 = 20.0;

pub struct SeriesRecipe {
    pub columns: ColumnOptions,
    /// Whatever is `None` among these is chosen from the data.
    pub lags: Option<Vec<usize>>,
    pub input_lags: Option<Vec<usize>>,
    pub hidden: Option<Vec<usize>>,
    pub networks: Option<usize>,
    pub alpha: Option<f64>,
    pub activation: Activation,
    pub solver: Solver,
    pub settings: Settings,
    pub stages: Vec<SeriesStage>,
    /// Whether the stages' iterations are the user's, and not the policy's.
    pub has_max_iter: bool,
    pub max_time: Option<f64>,
    pub seed: u64,
    pub policy: Policy,
    /// Kept only to be recorded in the model.
    options: Options,
}

/// Training on free runs of one length.
#[derive(Clone, Copy)]
pub struct SeriesStage {
    pub run_length: usize,
    pub limits: Limits,
}

impl SeriesRecipe {
    pub fn new(narx: &NARX, policy: Policy) -> Result<Self> {
        narx.check()?;
        let options = &narx.options;
        let solver = options.solver.unwrap_or(Solver::Lm);
        let multiple = if solver.is_second_order() { 1 } else { policy.series.first_order_iterations };
        let stage = |&(run_length, iterations): &(usize, usize)| {
            let limits = Limits {
                max_iter: options.max_iter.unwrap_or(multiple * iterations),
                max_time: options.max_time.map(|seconds| policy.time.judging * seconds),
                tolerance: options.tol.unwrap_or(policy.series.tolerance),
                ..Limits::default()
            };
            SeriesStage { run_length, limits }
        };
        Ok(Self {
            columns: options.columns.clone(),
            lags: narx.lags.clone(),
            input_lags: narx.input_lags.clone(),
            hidden: options.hidden_layer_sizes.clone(),
            networks: options.n_networks,
            alpha: options.alpha,
            activation: options.activation,
            solver,
            settings: options.settings,
            stages: policy.series.stages.iter().map(stage).collect(),
            has_max_iter: options.max_iter.is_some(),
            max_time: options.max_time,
            seed: options.seed,
            policy,
            options: options.clone(),
        })
    }

    /// The most flops that one iteration may take, if enough are to fit within the time limit.
    pub fn step_flops_in_time(&self) -> f64 {
        self.max_time.unwrap_or(f64::INFINITY) * self.policy.time.flops_per_second / FEWEST_ITERATIONS
    }

    /// The options as a model records them.
    pub fn recorded_options(&self) -> Options {
        Options { task: Some(Task::Regress), ..self.options.clone() }
    }
}
