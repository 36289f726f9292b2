//! The record of how one network was trained.

use crate::stop::{Iteration, Stop};

/// How one network was trained.
#[derive(Clone, Debug)]
pub struct Training {
    /// The method that ran.
    pub solver: String,
    /// The weight decay; if the evidence set it, a typical value. For a basis-function network, the noise variance over
    /// that of its first kernel.
    pub alpha: f64,
    /// What the evidence found, if it set the decay.
    pub evidence: Option<Evidence>,
    /// Why training ended.
    pub stop: Stop,
    /// The start and every iteration; for all but a model's best network, only the last. A file keeps an even
    /// selection of a very long history.
    pub history: Vec<Iteration>,
    /// Its loss on its own fold, at the start and after each of those iterations for as long as it held one out.
    pub fold_losses: Vec<f64>,
    /// If it was checked, the gradient's relative distance from finite differences at the start.
    pub gradient_error: Option<f64>,
}

impl Training {
    /// The record of a run with no evidence, no fold and no check of its gradient.
    pub(crate) fn new(solver: &str, alpha: f64, stop: Stop, history: Vec<Iteration>) -> Self {
        let solver = solver.to_owned();
        Self { solver, alpha, evidence: None, stop, history, fold_losses: Vec::new(), gradient_error: None }
    }

    /// Iterations done.
    pub fn iterations(&self) -> usize {
        self.history.last().map_or(0, |last| last.iteration)
    }

    pub(crate) fn keep_last_iteration(&mut self) {
        self.history.drain(..self.history.len().saturating_sub(1));
        self.fold_losses.clear();
    }
}

/// What Bayesian regularisation found for one network.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// For each row of each layer's matrix, one over the variance expected of its weights; empty unless the network
    /// is dense.
    pub precisions: Vec<f64>,
    /// Each standardised target's noise variance, as the network was trained with it; empty for classes.
    pub noise: Vec<f64>,
    /// The same as its final residuals show it; empty if training did not come to its end.
    pub final_noise: Vec<f64>,
    /// How many of the weights the data determine; 0 if they were not counted.
    pub effective_weights: f64,
}

impl Evidence {
    pub(crate) fn reported_variance(&self, target: usize) -> Option<f64> {
        self.final_noise.get(target).or(self.noise.get(target)).copied()
    }
}
