//! How each network of a fit is trained.

use crate::network::Initialization;
use crate::optimize::{Limits, Solver};
use crate::options::{Classic, Options};
use crate::policy::{ByTask, LimitPolicy, Policy, RacePolicy};
use crate::train::{Regularizer, SolverConfig};

#[derive(Clone, Debug)]
pub struct TrainingRecipe {
    pub regularization: Regularization,
    pub solver: SolverConfig,
    /// Its gradient tolerance is for the loss summed over the rows.
    pub limits: Limits,
    pub initialization: Initialization,
    pub ends_when_correct: bool,
    pub checks_gradient: bool,
    pub seed: u64,
}

/// What sets a network's decay, and all that follows from that for the network.
#[derive(Clone, Copy, Debug)]
pub struct Regularization {
    pub regularizer: Regularizer,
    /// The evidence judges a fit to all the rows, so only a fixed decay may begin on a sample.
    pub starts_on_sample: bool,
    /// The evidence needs a fold to check it. A network with a fixed decay holds one out only to race.
    pub holds_out_fold: bool,
    /// A fixed decay is left to do its work, and its fold only judges the result.
    pub fold_picks_weights: bool,
    /// The flops of its refit on all rows, as a multiple of those that it took to reach its best.
    pub refit_multiple: ByTask<f64>,
}

impl Regularization {
    pub fn of(regularizer: Regularizer, policy: &Policy) -> Self {
        let has_evidence = regularizer == Regularizer::Evidence;
        let RacePolicy { refit_with_evidence, refit_with_fixed_decay, .. } = policy.race;
        Self {
            regularizer,
            starts_on_sample: !has_evidence,
            holds_out_fold: has_evidence,
            fold_picks_weights: has_evidence,
            refit_multiple: if has_evidence { refit_with_evidence } else { refit_with_fixed_decay },
        }
    }
}

/// What sets the decay under these options.
pub fn regularizer_of(options: &Options) -> Regularizer {
    match options.alpha {
        Some(alpha) => Regularizer::Fixed(alpha),
        None if wants_the_loss_alone(options) => Regularizer::Fixed(0.0),
        None => Regularizer::Evidence,
    }
}

/// A goal is set on the loss, and the papers minimise nothing else.
pub(super) fn wants_the_loss_alone(options: &Options) -> bool {
    let has_papers_solver = !matches!(options.solver, None | Some(Solver::Lm | Solver::Lbfgs));
    let has_papers_setting = Classic { check_gradient: false, ..options.classic } != Classic::default();
    options.goal.is_some() || has_papers_solver || has_papers_setting
}

impl TrainingRecipe {
    pub(super) fn of(options: &Options, policy: &Policy) -> Self {
        let classic = &options.classic;
        let initialization = match classic.start_range {
            Some(range) => Initialization::Uniform { range, by_fan_in: classic.start_by_fan_in },
            None => Initialization::NguyenWidrow,
        };
        Self {
            regularization: Regularization::of(regularizer_of(options), policy),
            solver: SolverConfig { solver: options.solver, settings: options.settings },
            limits: limits(options, &policy.limits),
            initialization,
            ends_when_correct: classic.until_correct,
            checks_gradient: classic.check_gradient,
            seed: options.seed,
        }
    }

    /// The defaults, on the user's kind of network.
    pub(super) fn of_baseline(options: &Options, policy: &Policy) -> Self {
        let classic =
            Classic { until_correct: false, check_gradient: false, gradient_tol: None, ..options.classic };
        Self::of(&Options { classic, ..Options::default() }, policy)
    }
}

fn limits(options: &Options, policy: &LimitPolicy) -> Limits {
    let (max_iter, patience) = match options.solver {
        None => (policy.auto_iterations, policy.patience),
        Some(solver) if solver.is_second_order() => {
            (policy.second_order_iterations, policy.second_order_patience)
        }
        Some(_) => (policy.first_order_iterations, policy.patience),
    };
    let has_goal = options.goal.is_some();
    let max_iter = if has_goal { policy.goal_iterations * max_iter } else { max_iter };
    let tolerance = if has_goal { policy.goal_tolerance } else { policy.tolerance };
    let may_rise = options.solver.is_some_and(Solver::may_rise);
    Limits {
        goal: options.goal,
        max_iter: options.max_iter.unwrap_or(max_iter),
        max_time: options.max_time,
        tolerance: options.tol.unwrap_or(tolerance),
        patience: options.patience.unwrap_or(patience),
        gradient_tolerance: options.classic.gradient_tol.unwrap_or(0.0),
        window: if may_rise { policy.rising_window } else { Limits::default().window },
    }
}
