//! Minimises one problem in stages, beginning cheaply and paying for more only when that has run its course.
//!
//! | What | At first | Then | When |
//! |---|---|---|---|
//! | Rows | A sample | A larger one | Gains no longer carry over to more rows |
//! | Curvature | Kronecker factors (K-FAC) | The full matrix | The work so far is worth several matrices |
//! | Precision | Single | Double | Progress ends, or the damping nears rounding noise |
//!
//! `lm` and `lbfgs` escalate only in precision, and other named solvers begin at the top. Every choice
//! goes by counted work, never by the clock.

use super::fidelity::Schedule;
use super::{Fidelity, Precision, Problem, StageObjective};
use crate::error::Result;
use crate::optimize::{Driver, Hybrid, Lm, Method, Objective, Point, Preconditioned, Solver, Value};
use crate::policy::ContinuationPolicy;
use crate::stop::Stop;

/// The damping, relative to the largest diagonal entry, that single precision's rounding amounts to.
const SINGLE_NOISE: f64 = 1e-7;

/// The state that passes from stage to stage.
pub struct Continuation {
    pub fidelity: Fidelity,
    /// Where the last stage ended, which need not be the best point.
    pub weights: Vec<f64>,
    /// The work so far.
    pub flops: f64,
    damping: Option<f64>,
    /// The value on all rows in double precision, if these weights were found to meet the goal there.
    verified: Option<Value>,
    methods: Vec<&'static str>,
}

/// How a call of [`Continuation::run`] ended.
pub struct Ending {
    /// `None` if it only reached the work at which it was to pause.
    pub stop: Option<Stop>,
    /// How much its last stage lowered the objective.
    pub decrease: f64,
    /// The iterations of that stage.
    pub iterations: usize,
}

/// Why a stage ended.
enum StageEnd {
    Stopped(Stop),
    Escalated(Fidelity),
    Paused,
}

/// One method running on one objective.
struct Stage<'a> {
    objective: &'a dyn Objective,
    /// The same on more rows, if there are more.
    larger: Option<&'a dyn Objective>,
    method: Box<dyn Method + 'a>,
    point: Point,
    iterations: usize,
    /// The levels of both objectives when they were last compared.
    last_levels: Option<[f64; 2]>,
}

impl Continuation {
    pub fn new(fidelity: Fidelity, weights: Vec<f64>) -> Self {
        Self { fidelity, weights, flops: 0.0, damping: None, verified: None, methods: Vec::new() }
    }

    /// The value of `weights` on all rows, in double precision.
    pub fn exact_value(&self, problem: &dyn Problem, weights: &[f64]) -> Result<Value> {
        match self.verified {
            Some(value) if weights == self.weights => Ok(value),
            _ => problem.exact_value(weights),
        }
    }

    /// The methods that ran, in order.
    pub fn methods(&self) -> String {
        self.methods.join(", then ")
    }

    /// Runs stage after stage until there is a reason to stop, or the work so far passes `pause_at`. The problem
    /// `is_interim` if it is to change afterwards.
    pub fn run(
        &mut self,
        schedule: &Schedule,
        driver: &mut Driver,
        pause_at: f64,
        is_interim: bool,
    ) -> Result<Ending> {
        loop {
            let (end, ending) = self.run_stage(schedule, driver, pause_at)?;
            self.fidelity = match end {
                StageEnd::Escalated(fidelity) => fidelity,
                StageEnd::Paused => return Ok(ending),
                StageEnd::Stopped(stop) => match self.after_stop(stop, schedule, is_interim) {
                    Some(fidelity) => fidelity,
                    None => return Ok(Ending { stop: Some(stop), ..ending }),
                },
            };
        }
    }

    /// The fidelity at which there may be more to gain, if any.
    fn after_stop(&self, stop: Stop, schedule: &Schedule, is_interim: bool) -> Option<Fidelity> {
        let has_slowed = matches!(stop, Stop::SmallDecrease { .. }) && schedule.has_all_rows(self.fidelity);
        // An objective that is about to change is not worth a closer look.
        if !stop.is_convergence() || (has_slowed && is_interim) {
            return None;
        }
        schedule.escalate(self.fidelity, self.flops)
    }

    fn run_stage(
        &mut self,
        schedule: &Schedule,
        driver: &mut Driver,
        pause_at: f64,
    ) -> Result<(StageEnd, Ending)> {
        let fidelity = self.fidelity;
        let on_sample = |rows: usize| schedule.problem.objective(rows, fidelity.precision);
        let objective = on_sample(fidelity.rows)?;
        let curvature_rows = schedule.curvature_rows(fidelity);
        let smaller = if curvature_rows < fidelity.rows { Some(on_sample(curvature_rows)?) } else { None };
        let larger = schedule.larger_sample(fidelity).map(on_sample).transpose()?;

        let (name, method) = self.method(schedule, smaller.as_deref().unwrap_or(&*objective))?;
        if self.methods.last() != Some(&name) {
            self.methods.push(name);
        }
        let point = driver.begin(&*objective, &self.weights)?;
        let first_value = point.value.objective;
        let larger = larger.as_deref().map(|larger| larger as &dyn Objective);
        let mut stage =
            Stage { objective: &*objective, larger, method, point, iterations: 0, last_levels: None };
        let end = self.iterate(&mut stage, schedule, driver, pause_at)?;
        if let Some(smaller) = &smaller {
            smaller.check()?;
        }
        if let Some(damping) = stage.method.damping() {
            self.damping = Some(damping.value);
        }
        self.weights = stage.point.weights;
        let decrease = objective.value_scale().decrease(first_value, stage.point.value.objective);
        Ok((end, Ending { stop: None, decrease, iterations: stage.iterations }))
    }

    /// The method for this stage, with its name. It takes its curvature from `curvature`.
    fn method<'m>(
        &self,
        schedule: &Schedule<'m>,
        curvature: &'m dyn StageObjective,
    ) -> Result<(&'static str, Box<dyn Method + 'm>)> {
        let Schedule { solver: config, policy, .. } = *schedule;
        let dimension = self.weights.len();
        let lm = || -> Result<Lm> {
            Ok(Lm::new(curvature.gauss_newton_model()?, dimension).with_damping(self.damping))
        };
        let named =
            |solver: Solver| Ok((solver.name(), solver.method(curvature, dimension, &config.settings)?));
        match config.solver {
            Some(Solver::Lm) if self.damping.is_some() => return Ok(("lm", Box::new(lm()?))),
            Some(solver) => return named(solver),
            None => {}
        }
        if self.fidelity.full_matrix
            && let Some(matrix_flops) = schedule.full_matrix_flops(self.fidelity)
        {
            // In the dual form a solve costs as much as a gradient, and loses too many digits.
            if schedule.is_dual(self.fidelity) {
                return Ok(("lm", Box::new(lm()?)));
            }
            let in_steps = matrix_flops / schedule.step_flops(self.fidelity);
            return Ok((
                "lm with lbfgs",
                Box::new(Hybrid::new(lm()?, dimension, in_steps, policy.longest_matrix_reuse)),
            ));
        }
        match curvature.preconditioner(policy) {
            Some(factors) => Ok((
                "kronecker-lbfgs",
                Box::new(Preconditioned::new(factors, dimension, policy.kronecker_interval)),
            )),
            None => named(Solver::Lbfgs),
        }
    }

    fn iterate(
        &mut self,
        stage: &mut Stage,
        schedule: &Schedule,
        driver: &mut Driver,
        pause_at: f64,
    ) -> Result<StageEnd> {
        let fidelity = self.fidelity;
        let policy = schedule.policy;
        let iteration_flops = schedule.iteration_flops(fidelity);
        let matrix_step_flops = schedule.matrix_step_flops(fidelity);
        let switch_at = match schedule.full_matrix_flops(fidelity) {
            Some(matrix_flops) if !fidelity.full_matrix => policy.matrices_before_switch * matrix_flops,
            _ => f64::INFINITY,
        };
        let mut stage_goal = driver.goal();
        loop {
            if schedule.problem.is_solved(&stage.point.weights)? {
                driver.settle(&stage.point);
                return Ok(StageEnd::Stopped(Stop::AllCorrect));
            }
            let stop =
                driver.advance(stage.objective, stage.method.as_mut(), &mut stage.point, stage_goal)?;
            if let (Some(Stop::Goal { loss: stage_loss, .. }), Some(goal)) = (stop, driver.goal()) {
                let loss = self.check_goal(stage, schedule.problem, goal)?;
                if loss <= goal {
                    driver.settle(&stage.point);
                    return Ok(StageEnd::Stopped(Stop::Goal { loss, goal }));
                }
                // This stage flatters the loss, so it must aim lower by as much, and a little more.
                let lower = policy.goal_margin * stage_loss * goal / loss;
                stage_goal = if lower < stage_loss { Some(lower) } else { None };
                continue;
            }
            if let Some(stop) = stop {
                return Ok(StageEnd::Stopped(stop));
            }

            stage.iterations += 1;
            self.flops += if stage.method.built_a_matrix() { matrix_step_flops } else { iteration_flops };
            if self.flops >= pause_at {
                return Ok(StageEnd::Paused);
            }
            if self.flops > switch_at {
                return Ok(StageEnd::Escalated(fidelity.with_full_matrix()));
            }
            let is_near_rounding =
                stage.method.damping().is_some_and(|damping| damping.relative < SINGLE_NOISE);
            if fidelity.precision == Precision::Single && is_near_rounding {
                return Ok(StageEnd::Escalated(fidelity.in_double_precision()));
            }
            if stage.iterations.is_multiple_of(policy.look_interval) && !stage.gains_carry_over(policy)? {
                return Ok(StageEnd::Escalated(schedule.with_more_rows(fidelity)));
            }
        }
    }

    /// The best estimate of the true loss that it takes to tell whether the goal is met.
    fn check_goal(&mut self, stage: &Stage, problem: &dyn Problem, goal: f64) -> Result<f64> {
        if let Some(value) = stage.value_on_larger_sample()?
            && value.loss > goal
        {
            return Ok(value.loss);
        }
        let is_exact = self.fidelity.precision == Precision::Double && stage.larger.is_none();
        let value = if is_exact { stage.point.value } else { problem.exact_value(&stage.point.weights)? };
        self.verified = if value.loss <= goal { Some(value) } else { None };
        Ok(value.loss)
    }
}

impl Stage<'_> {
    fn value_on_larger_sample(&self) -> Result<Option<Value>> {
        let Some(larger) = self.larger else { return Ok(None) };
        let value = larger.value(&self.point.weights);
        larger.check()?;
        Ok(Some(value))
    }

    /// Whether enough of what it has gained since the last call shows on the larger sample too.
    fn gains_carry_over(&mut self, policy: &ContinuationPolicy) -> Result<bool> {
        let Some(on_larger) = self.value_on_larger_sample()? else { return Ok(true) };
        let scale = self.objective.value_scale();
        let [level, larger_level] = [self.point.value, on_larger].map(|value| scale.level(value.objective));
        let Some([last, last_larger]) = self.last_levels.replace([level, larger_level]) else {
            return Ok(true);
        };
        let falls_short = last_larger - larger_level < policy.carry_over * (last - level);
        Ok(!falls_short)
    }
}
