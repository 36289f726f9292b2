//! The rounds of one network's training: how long each is, what is learned after it, and when they end.

use super::continuation::{Continuation, Ending};
use super::fidelity::Schedule;
use super::hyperparameters::{FittedRound, Hyperparameters};
use super::problem::{Counting, TunableProblem};
use super::{Fidelity, HeldOut, Regularizer, TrainConfig};
use crate::error::Result;
use crate::optimize::Driver;
use crate::stop::Stop;

/// What stays the same through one call that trains.
pub struct Call<'a> {
    pub config: &'a TrainConfig<'a>,
    pub held_out: HeldOut<'a>,
    /// The network's work in all, at which the call ends.
    pub flop_limit: f64,
    pub earlier_iterations: usize,
}

/// What carries over from round to round.
pub struct Rounds {
    /// Whether the hyperparameters are set anew after each.
    learns: bool,
    count: i32,
    /// The work that had been done when the best weights were found.
    pub flops_at_best: f64,
    pub rounds_since_best: usize,
}

impl Rounds {
    pub fn new(learns: bool) -> Self {
        Self { learns, count: 0, flops_at_best: 0.0, rounds_since_best: 0 }
    }

    pub fn fix_hyperparameters(&mut self) {
        self.learns = false;
        self.count = 0;
    }

    /// Runs rounds until there is a reason to stop. It begins with the hyperparameters in `best`, and leaves there
    /// those of the driver's best weights.
    pub fn run(
        &mut self,
        call: &Call,
        problem: &mut dyn TunableProblem,
        best: &mut Hyperparameters,
        continuation: &mut Continuation,
        driver: &mut Driver,
    ) -> Result<Stop> {
        let mut current = best.clone();
        let mut change = if self.learns { f64::INFINITY } else { 0.0 };
        self.rounds_since_best = 0;
        loop {
            problem.set_hyperparameters(&current);
            let schedule = call.config.schedule(problem);
            let ending = self.run_round(call, &schedule, continuation, driver)?;
            // The round has found better weights.
            if self.rounds_since_best == 0 {
                best.clone_from(&current);
            }
            if let Some(stop) = self.reason_to_stop(call, &ending, change, continuation.flops, driver) {
                return Ok(stop);
            }
            self.count += 1;
            if self.learns {
                change = update(call, problem, &schedule, &mut current, continuation)?;
                // The first round's hyperparameters are only a guess, and are never the ones to keep.
                if self.count == 1 {
                    best.clone_from(&current);
                }
            }
        }
    }

    fn run_round(
        &mut self,
        call: &Call,
        schedule: &Schedule,
        continuation: &mut Continuation,
        driver: &mut Driver,
    ) -> Result<Ending> {
        let is_cut_into_rounds = self.learns || matches!(call.held_out, HeldOut::Fold { .. });
        let length = if is_cut_into_rounds {
            self.length(call.config, schedule, continuation.fidelity)
        } else {
            f64::INFINITY
        };
        let best_before = driver.best_iteration();
        let first_iteration = driver.iterations();
        let first_flops = continuation.flops;
        let ending =
            continuation.run(schedule, driver, call.flop_limit.min(first_flops + length), self.learns)?;
        match driver.best_iteration() {
            Some(best) if Some(best) != best_before => {
                let share =
                    (best - first_iteration) as f64 / (driver.iterations() - first_iteration).max(1) as f64;
                self.flops_at_best = first_flops + share * (continuation.flops - first_flops);
                self.rounds_since_best = 0;
            }
            _ => self.rounds_since_best += 1,
        }
        Ok(ending)
    }

    /// The flops of the next round: enough that the update after it adds only a part to its cost.
    fn length(&self, config: &TrainConfig, schedule: &Schedule, at: Fidelity) -> f64 {
        let policy = &config.policy.rounds;
        let iteration_flops = schedule.iteration_flops(at);
        let for_steps = policy.first_steps * schedule.step_flops(Fidelity { full_matrix: false, ..at });
        let for_curvature = if at.full_matrix {
            policy.matrices * schedule.matrix_step_flops(at)
        } else {
            policy.iterations * iteration_flops
        };
        let for_update = policy.updates * exact_count_flops(config, schedule).unwrap_or(0.0);
        let growth = policy.growth.powi(self.count.min(policy.growing_rounds));
        let most_iterations =
            (config.limits.max_iter as f64 / policy.fewest_rounds).max(policy.fewest_iterations);
        (for_steps.max(for_curvature).max(for_update) * growth).min(most_iterations * iteration_flops)
    }

    /// `change` is that of the hyperparameters before this round, and `flops` the work so far.
    fn reason_to_stop(
        &self,
        call: &Call,
        ending: &Ending,
        change: f64,
        flops: f64,
        driver: &Driver,
    ) -> Option<Stop> {
        let policy = &call.config.policy.rounds;
        let tolerance = policy.tolerance * call.config.limits.tolerance;
        let has_settled = change < policy.settled;
        // Convergence under hyperparameters that are still moving is only the end of a round.
        if let Some(stop) = ending.stop
            && (has_settled || !stop.is_convergence())
        {
            return Some(stop);
        }
        if self.learns && has_settled && ending.decrease < tolerance {
            return Some(Stop::SmallDecrease {
                decrease: ending.decrease,
                tolerance,
                iterations: ending.iterations,
            });
        }
        let stops_early = matches!(call.held_out, HeldOut::Fold { .. }) && tolerance > 0.0;
        if stops_early && self.rounds_since_best >= policy.patience {
            let best = driver.best_iteration().unwrap_or(0);
            return Some(Stop::Validation {
                best_iteration: call.earlier_iterations + best,
                patience: driver.iterations() - best,
            });
        }
        if flops >= call.flop_limit || self.count >= policy.most_rounds {
            return Some(Stop::Effort);
        }
        None
    }
}

/// Sets the hyperparameters from where the last round ended, and pays for that. Returns how much they changed.
fn update(
    call: &Call,
    problem: &dyn TunableProblem,
    schedule: &Schedule,
    hyperparameters: &mut Hyperparameters,
    continuation: &mut Continuation,
) -> Result<f64> {
    let exact_flops = exact_count_flops(call.config, schedule);
    let (counting, counted_rows) = match exact_flops {
        Some(_) => (Counting::Exact, schedule.matrix_rows()),
        None => (Counting::Kfac, call.config.policy.evidence.sample_rows),
    };
    let held_out = match call.held_out {
        HeldOut::Nothing => None,
        HeldOut::Validation(rows) | HeldOut::Fold { rows, .. } => Some(rows),
    };
    let precision = continuation.fidelity.precision;
    let round =
        FittedRound { problem, held_out, weights: &continuation.weights, precision, counting, counted_rows };
    let change = hyperparameters.update(call.config, &round)?;
    continuation.flops += exact_flops.unwrap_or(0.0) + schedule.step_flops(continuation.fidelity);
    Ok(change)
}

/// The flops of counting the effective parameters exactly, which inverts the factored curvature matrix; `None` if they
/// are not counted, or only from Kronecker factors.
fn exact_count_flops(config: &TrainConfig, schedule: &Schedule) -> Option<f64> {
    let rows = schedule.matrix_rows().min(schedule.problem.size().rows);
    let flops = schedule.problem.matrix_flops(rows) + (schedule.matrix_order(rows) as f64).powi(3) / 3.0;
    let is_affordable = flops * config.policy.evidence.exact_counts <= config.flops;
    if config.regularizer == Regularizer::Evidence && is_affordable { Some(flops) } else { None }
}
