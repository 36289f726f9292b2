//! What carries over from one call that trains a network to the next, and the driver that each call runs under.

use super::continuation::Continuation;
use super::fidelity::Schedule;
use super::{Budget, Fidelity, Problem, SolverConfig};
use crate::error::Result;
use crate::optimize::{Driver, Limits, ValidationLoss};
use crate::policy::ContinuationPolicy;
use crate::stop::{Iteration, Stop};

/// Watches one network's training. Iterations are numbered on from those of earlier calls.
pub trait Observer {
    /// Called after each iteration. `done` is roughly the share of this call's budget that is spent.
    fn on_iteration(&self, state: &Iteration, done: f64);

    /// Called before that, if the iteration is the best so far. Of two scores, the lower is better.
    fn on_best(&self, _weights: &[f64], _score: f64, _state: &Iteration) {}
}

/// Watches nothing.
pub struct Unobserved;

impl Observer for Unobserved {
    fn on_iteration(&self, _: &Iteration, _: f64) {}
}

/// A network in training, which can be given more budget at any time.
pub struct TrainState {
    /// The best weights of the last call.
    pub weights: Vec<f64>,
    /// Their training loss; NaN before the first call.
    pub loss: f64,
    /// The start and every iteration; empty before the first call.
    pub history: Vec<Iteration>,
    pub(super) continuation: Continuation,
}

/// Minimises a problem until there is a reason to stop.
pub fn train(
    problem: &dyn Problem,
    state: &mut TrainState,
    solver: &SolverConfig,
    budget: &Budget,
    policy: &ContinuationPolicy,
    observer: &dyn Observer,
) -> Result<Stop> {
    let schedule = Schedule::new(problem, solver, policy);
    let pause_at = state.flops() + budget.flops;
    let iteration_flops = schedule.iteration_flops(state.continuation.fidelity);
    state.drive(budget, iteration_flops, None, observer, |continuation, driver| {
        Ok(continuation.run(&schedule, driver, pause_at, false)?.stop.unwrap_or(Stop::Effort))
    })
}

impl TrainState {
    pub fn new(weights: Vec<f64>, fidelity: Fidelity) -> Self {
        let continuation = Continuation::new(fidelity, weights.clone());
        Self { weights, loss: f64::NAN, history: Vec::new(), continuation }
    }

    /// The work so far.
    pub fn flops(&self) -> f64 {
        self.continuation.flops
    }

    pub fn has_begun(&self) -> bool {
        !self.history.is_empty()
    }

    pub fn iterations(&self) -> usize {
        self.history.last().map_or(0, |last| last.iteration)
    }

    /// The methods that ran, in order.
    pub fn methods(&self) -> String {
        self.continuation.methods()
    }

    /// Runs `stages` under one driver, and keeps its best weights and its history. With a `validation` loss, the best
    /// weights are those at which that is lowest.
    pub(super) fn drive(
        &mut self,
        budget: &Budget,
        iteration_flops: f64,
        validation: Option<ValidationLoss>,
        observer: &dyn Observer,
        stages: impl FnOnce(&mut Continuation, &mut Driver) -> Result<Stop>,
    ) -> Result<Stop> {
        let earlier = self.history.last().copied();
        let renumbered = |state: &Iteration| match earlier {
            Some(last) => Iteration {
                iteration: state.iteration + last.iteration,
                evaluations: state.evaluations + last.evaluations,
                ..*state
            },
            None => *state,
        };
        // A later call starts where the last one ended, which is already on record.
        let is_new = |state: &Iteration| state.iteration > 0 || earlier.is_none();
        let max_iter = budget.limits.max_iter.saturating_sub(self.iterations());
        let expected_iterations = (budget.flops / iteration_flops).min(max_iter as f64).max(1.0);
        let on_iteration = |state: &Iteration| {
            if is_new(state) {
                observer.on_iteration(
                    &renumbered(state),
                    (state.iteration as f64 / expected_iterations).min(1.0),
                );
            }
        };
        let on_best = |weights: &[f64], score: f64, state: &Iteration| {
            observer.on_best(weights, score, &renumbered(state))
        };
        let mut driver = Driver::new(Limits { max_iter, ..budget.limits })
            .started_at(budget.clock.started)
            .cancel_on(budget.clock.cancel.clone())
            .observe(&on_iteration)
            .on_best(&on_best);
        if let Some(validation) = validation {
            driver = driver.validate_with(validation);
        }

        let stop = stages(&mut self.continuation, &mut driver)?;
        let outcome = driver.finish(stop);
        self.history.extend(outcome.history.iter().filter(|state| is_new(state)).map(renumbered));
        self.weights = outcome.weights;
        self.loss = outcome.value.loss;
        Ok(stop)
    }
}

#[cfg(test)]
mod tests {
    use super::{Budget, SolverConfig, *};
    use crate::error::{Error, Result};
    use crate::optimize::Limits;
    use crate::parallel::Cancel;
    use crate::policy::ContinuationPolicy;
    use crate::stop::Stop;
    use crate::train::Clock;
    use crate::train::testing::Valley;

    fn run(problem: &Valley, state: &mut TrainState, limits: Limits, flops: f64) -> Result<Stop> {
        let budget = Budget { limits, flops, clock: &Clock::start(Cancel::default()) };
        train(problem, state, &SolverConfig::default(), &budget, &ContinuationPolicy::default(), &Unobserved)
    }

    fn start(problem: &Valley) -> TrainState {
        let solver = SolverConfig::default();
        let policy = ContinuationPolicy::default();
        TrainState::new(vec![-1.2, 1.0], Schedule::new(problem, &solver, &policy).first(true))
    }

    #[test]
    fn a_run_that_is_out_of_flops_goes_on_where_it_left_off() {
        let problem = Valley::default();
        let mut state = start(&problem);
        assert_eq!(run(&problem, &mut state, Limits::default(), 1.0).unwrap(), Stop::Effort);
        assert_eq!(state.iterations(), 1);
        let stop =
            run(&problem, &mut state, Limits { max_iter: 5, ..Limits::default() }, f64::INFINITY).unwrap();
        assert!(matches!(stop, Stop::MaxIter { .. }));
        assert_eq!(state.history.iter().map(|state| state.iteration).collect::<Vec<_>>(), [0, 1, 2, 3, 4, 5]);
    }

    #[test]
    fn the_minimum_is_that_of_all_the_rows_whatever_the_objectives_sign() {
        for offset in [0.0, -1.0, -50.0] {
            let problem = Valley { rows: 20_000, offset, ..Valley::default() };
            let mut state = start(&problem);
            assert!(run(&problem, &mut state, Limits::default(), f64::INFINITY).unwrap().is_convergence());
            assert!(state.weights.iter().all(|weight| (weight - 1.0).abs() < 1e-5), "{:?}", state.weights);
            assert_eq!(state.methods(), "lbfgs, then lm with lbfgs");
        }
    }

    #[test]
    fn a_goal_that_only_a_sample_meets_is_not_reached() {
        let problem = Valley { rows: 20_000, ..Valley::default() };
        let mut state = start(&problem);
        let stop = run(&problem, &mut state, Limits { goal: Some(1e-6), ..Limits::default() }, f64::INFINITY)
            .unwrap();
        assert!(matches!(stop, Stop::Goal { .. }));
        assert!(problem.exact_value(&state.weights).unwrap().loss <= 1e-6);
    }

    #[test]
    fn a_failed_evaluation_is_an_error_and_never_convergence() {
        for evaluations in [0, 1, 7, 30, 60] {
            let problem = Valley { rows: 20_000, evaluations_left: evaluations.into(), ..Valley::default() };
            let outcome = run(&problem, &mut start(&problem), Limits::default(), f64::INFINITY);
            assert!(matches!(outcome, Err(Error::Evaluation(_))), "{outcome:?} after {evaluations}");
        }
    }
}
