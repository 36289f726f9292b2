//! The record of a run: each iteration, and why it ended. Optimizers write it and models keep it.

use std::fmt;

use serde::Serialize;

/// The state after one iteration. Iteration 0 is the start.
#[derive(Clone, Copy, Debug)]
pub struct Iteration {
    /// Iterations done.
    pub iteration: usize,
    /// The loss, as goals are given.
    pub loss: f64,
    /// The loss on the validation data, if there is any.
    pub validation_loss: Option<f64>,
    /// Values and gradients computed so far.
    pub evaluations: usize,
    /// Seconds since the start. Not saved, so that equal fits give equal files.
    pub seconds: f64,
}

/// Why a run ended, with the evidence. Whatever the reason, the best weights are kept.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "reason", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's text names its fields")]
pub enum Stop {
    /// The `loss` is at or below the `goal`.
    Goal { loss: f64, goal: f64 },
    /// Every training row is classified correctly.
    AllCorrect,
    /// The gradient's `norm` is at or below the `tolerance`.
    SmallGradient { norm: f64, tolerance: f64 },
    /// Over `iterations`, the objective fell by a share `decrease` that is below the `tolerance`.
    SmallDecrease { decrease: f64, tolerance: f64, iterations: usize },
    /// The validation loss did not improve for `patience` iterations after `best_iteration`.
    Validation { best_iteration: usize, patience: usize },
    /// No step lowers the objective at this precision.
    Stalled,
    /// The steps were too long: the objective overflowed, or stayed well above what a short step reaches.
    Diverged,
    /// The budget of `iterations` is spent.
    MaxIter { iterations: usize },
    /// The budget of `seconds` is spent.
    MaxTime { seconds: f64 },
    /// The budget of work, in counted operations, is spent. `effort` allows more.
    Effort,
    /// The caller asked to stop.
    Cancelled,
}

impl Stop {
    /// The reason's name, as JSON and Python give it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Goal { .. } => "goal",
            Self::AllCorrect => "all_correct",
            Self::SmallGradient { .. } => "small_gradient",
            Self::SmallDecrease { .. } => "small_decrease",
            Self::Validation { .. } => "validation",
            Self::Stalled => "stalled",
            Self::Diverged => "diverged",
            Self::MaxIter { .. } => "max_iter",
            Self::MaxTime { .. } => "max_time",
            Self::Effort => "effort",
            Self::Cancelled => "cancelled",
        }
    }

    /// Whether the method ran out of progress, as opposed to meeting a limit.
    pub fn is_convergence(self) -> bool {
        matches!(self, Self::SmallGradient { .. } | Self::SmallDecrease { .. } | Self::Stalled)
    }

    /// Whether more iterations or time would have given a better fit.
    pub fn is_out_of_budget(self) -> bool {
        matches!(self, Self::MaxIter { .. } | Self::MaxTime { .. })
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Goal { loss, goal } => write!(out, "reached the goal: loss {loss:.3e} ≤ {goal:e}"),
            Self::AllCorrect => write!(out, "every training row is classified correctly"),
            Self::SmallGradient { norm, .. } => write!(out, "converged: the gradient's norm is {norm:.1e}"),
            Self::SmallDecrease { tolerance, iterations, .. } => {
                write!(out, "converged: relative gain under {tolerance:e} in {iterations} iterations")
            }
            Self::Validation { best_iteration, patience } => write!(
                out,
                "validation loss no better for {patience} iterations; kept iteration {best_iteration}"
            ),
            Self::Stalled => write!(out, "converged: no step lowers the loss further"),
            Self::Diverged => write!(
                out,
                "diverged: the steps are too long; lower the learning rate or the momentum, or leave them out"
            ),
            Self::MaxIter { iterations } => write!(out, "used all {iterations} iterations"),
            Self::MaxTime { seconds } => write!(out, "used all {seconds} s"),
            Self::Effort => write!(out, "did the work allotted to data of this size"),
            Self::Cancelled => write!(out, "cancelled"),
        }
    }
}
