//! Trains one network in stages, beginning cheaply and paying for more only when that has run its course.
//!
//! | What | At first | Then | When |
//! |---|---|---|---|
//! | Rows | a sample | four times as many | gains no longer carry over to more rows |
//! | Curvature | Kronecker factors | the full matrix | fifteen matrices' worth of work is spent |
//! | Precision | single | double | progress ends, or the damping nears rounding noise |
//!
//! `lm` and `lbfgs` climb only in precision, and other named solvers begin at the top. Every choice
//! goes by counted work, never by the clock.

use super::job::Job;
use super::rung::Rung;
use crate::error::Result;
use crate::network::{Kronecker, NetworkObjective};
use crate::optimize::{Driver, Hybrid, Lm, Method, Objective, Point, Preconditioned, Solver, Stop, Value};
use crate::simd::Real;

/// How many full matrices the work without one may be worth before one is built. As when renting skis,
/// this wastes at most a constant factor, whichever kind of step would have been better.
const MATRICES_OF_PATIENCE: f64 = 15.0;
/// The damping, relative to the largest diagonal entry, that single precision's rounding amounts to.
const SINGLE_NOISE: f64 = 1e-7;
/// Iterations between looks at a wider sample.
const LOOK_INTERVAL: usize = 10;
/// The share of a sample's gain that must show in the wider one.
const CARRY_OVER: f64 = 0.5;

/// Why a stage ended.
enum Ending {
    Stopped(Stop),
    Climb(Rung),
    Paused,
}

/// One method running on one objective.
struct Stage<'a> {
    job: &'a Job<'a>,
    objective: &'a dyn Objective,
    /// The same on more rows, if there are more.
    wider: Option<&'a dyn Objective>,
    method: Box<dyn Method + 'a>,
    point: Point,
    steps: usize,
    pause_at: f64,
}

/// A stretch of training on one objective.
pub struct Round {
    /// `None` if it was only paused.
    pub stop: Option<Stop>,
    /// The share by which its last stage lowered the objective.
    pub decrease: f64,
    /// The iterations of that stage.
    pub iterations: usize,
}

/// The state that passes from stage to stage.
pub struct Ladder {
    pub rung: Rung,
    pub weights: Vec<f64>,
    /// Multiply-adds spent so far.
    pub spent: f64,
    damping: Option<f64>,
    /// The value on all rows in double precision, if it is known for these weights.
    verified: Option<Value>,
    methods: Vec<&'static str>,
}

impl Ladder {
    pub fn new(rung: Rung, weights: Vec<f64>) -> Self {
        Self { rung, weights, spent: 0.0, damping: None, verified: None, methods: Vec::new() }
    }

    /// The value of `weights` on all rows, in double precision.
    pub fn exact_value(&self, job: &Job, weights: &[f64]) -> Value {
        self.verified.filter(|_| weights == self.weights).unwrap_or_else(|| job.exact_value(weights))
    }

    /// The methods that ran, in order.
    pub fn methods(&self) -> String {
        self.methods.join(", then ")
    }

    /// Runs stage after stage until there is a reason to stop, or `spent` passes `pause_at`. The objective
    /// is `interim` if it is to change afterwards.
    pub fn climb(&mut self, job: &Job, driver: &mut Driver, pause_at: f64, interim: bool) -> Result<Round> {
        loop {
            let stage = if self.rung.double { Self::stage::<f64> } else { Self::stage::<f32> };
            let (ending, round) = stage(self, job, driver, pause_at)?;
            self.rung = match ending {
                Ending::Climb(rung) => rung,
                Ending::Paused => return Ok(round),
                // An objective that is about to change is not worth a closer look.
                Ending::Stopped(stop @ Stop::SmallDecrease { .. })
                    if interim && self.rung.rows == job.rows.count() =>
                {
                    return Ok(Round { stop: Some(stop), ..round });
                }
                Ending::Stopped(stop) => match self.rung.above(job, self.spent) {
                    Some(rung) if stop.is_convergence() => rung,
                    _ => return Ok(Round { stop: Some(stop), ..round }),
                },
            };
        }
    }

    fn stage<T: Real>(&mut self, job: &Job, driver: &mut Driver, pause_at: f64) -> Result<(Ending, Round)> {
        let rung = self.rung;
        let tiles = job.tiles::<T>(rung.rows);
        let objective = job.objective(&tiles);
        let curvature_rows = rung.curvature_rows(job);
        let fewer_tiles = (curvature_rows < rung.rows).then(|| job.tiles::<T>(curvature_rows));
        let fewer = fewer_tiles.as_ref().map(|tiles| job.objective(tiles));
        let wider_tiles = rung.wider_rows(job).map(|rows| job.tiles::<T>(rows));
        let wider = wider_tiles.as_ref().map(|tiles| job.objective(tiles));

        let (name, method) = self.method(job, fewer.as_ref().unwrap_or(&objective))?;
        if self.methods.last() != Some(&name) {
            self.methods.push(name);
        }
        let point = driver.begin(&objective, &self.weights)?;
        let first = point.value.objective;
        let wider = wider.as_ref().map(|wider| wider as &dyn Objective);
        let mut stage = Stage { job, objective: &objective, wider, method, point, steps: 0, pause_at };
        let ending = self.iterate(driver, &mut stage);
        self.damping = stage.method.damping().map(|damping| damping.value).or(self.damping);
        self.weights = stage.point.weights;
        Ok((
            ending,
            Round {
                stop: None,
                decrease: 1.0 - stage.point.value.objective / first,
                iterations: stage.steps,
            },
        ))
    }

    fn method<'m, T: Real>(
        &self,
        job: &Job,
        curvature: &'m NetworkObjective<T>,
    ) -> Result<(&'static str, Box<dyn Method + 'm>)> {
        let plan = job.plan;
        let dimension = self.weights.len();
        let lm = || {
            curvature.gauss_newton_model().map(|matrix| Lm::new(matrix, dimension).with_damping(self.damping))
        };
        let named =
            |solver: Solver| Ok((solver.name(), solver.method(curvature, dimension, &plan.settings)?));
        match (plan.solver, self.rung.matrix_cost(job).filter(|_| self.rung.full_matrix)) {
            (Some(Solver::Lm), _) if self.damping.is_some() => Ok(("lm", Box::new(lm()?))),
            (Some(solver), _) => named(solver),
            // In the dual form a solve costs as much as a gradient, and loses too many digits.
            (None, Some(_)) if curvature.is_wide() => Ok(("lm", Box::new(lm()?))),
            (None, Some(cost)) => {
                let in_steps = cost / self.rung.step_cost(job);
                Ok(("lm with lbfgs", Box::new(Hybrid::new(lm()?, dimension, in_steps))))
            }
            (None, None) => Kronecker::new(curvature).map_or_else(
                || named(Solver::Lbfgs),
                |factors| Ok(("kronecker-lbfgs", Box::new(Preconditioned::new(factors, dimension)) as _)),
            ),
        }
    }

    fn iterate(&mut self, driver: &mut Driver, stage: &mut Stage) -> Ending {
        let Stage { job, objective, wider, ref mut method, ref mut point, ref mut steps, pause_at } = *stage;
        let rung = self.rung;
        let goal = job.plan.limits.goal;
        let method = method.as_mut();
        let matrix_cost = rung.matrix_cost(job).filter(|_| !rung.full_matrix);
        let mut aim = goal;
        let mut last_look = None;
        let cheap = rung.iteration_cost(job);
        let dear = rung.step_with_matrix_cost(job);
        loop {
            if job.is_all_correct(&point.weights) {
                driver.settle(point);
                return Ending::Stopped(Stop::AllCorrect);
            }
            match (driver.advance(objective, method, point, aim), goal) {
                (Some(Stop::Goal { loss: own, .. }), Some(goal)) => {
                    let loss = self.check_goal(job, point, wider, goal);
                    if loss <= goal {
                        driver.settle(point);
                        return Ending::Stopped(Stop::Goal { loss, goal });
                    }
                    // This stage flatters the loss, so it must aim lower by as much, and a little more.
                    aim = Some(0.995 * own * goal / loss).filter(|&aim| aim < own);
                    continue;
                }
                (Some(stop), _) => return Ending::Stopped(stop),
                (None, _) => *steps += 1,
            }
            self.spent += if method.built_a_matrix() { dear } else { cheap };
            if self.spent >= pause_at {
                return Ending::Paused;
            }
            if matrix_cost.is_some_and(|cost| self.spent > MATRICES_OF_PATIENCE * cost) {
                return Ending::Climb(Rung { full_matrix: true, ..rung });
            }
            if !rung.double && method.damping().is_some_and(|damping| damping.relative < SINGLE_NOISE) {
                return Ending::Climb(Rung { double: true, ..rung });
            }
            if let Some(wider) = wider.filter(|_| *steps % LOOK_INTERVAL == 0) {
                let now = [point.value.objective.ln(), wider.value(&point.weights).objective.ln()];
                if last_look
                    .replace(now)
                    .is_some_and(|then| then[1] - now[1] < CARRY_OVER * (then[0] - now[0]))
                {
                    return Ending::Climb(rung.with_more_rows(job));
                }
            }
        }
    }

    /// The best estimate of the true loss that it takes to tell whether the goal is met.
    fn check_goal(&mut self, job: &Job, point: &Point, wider: Option<&dyn Objective>, goal: f64) -> f64 {
        if let Some(loss) = wider.map(|wider| wider.value(&point.weights).loss).filter(|&loss| loss > goal) {
            return loss;
        }
        let exact = self.rung.double && wider.is_none();
        let value = if exact { point.value } else { job.exact_value(&point.weights) };
        self.verified = Some(value).filter(|value| value.loss <= goal);
        value.loss
    }
}
