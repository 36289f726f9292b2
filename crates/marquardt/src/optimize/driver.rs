//! The one loop that every method runs under: budgets, goals, validation, history and cancellation.

use std::cell::Cell;
use std::time::Instant;

use super::{Method, Objective, Point, Settings, Solver, Step, Stop, Value};
use crate::error::{Error, Result};
use crate::parallel::Cancel;
use crate::simd::vectors::{add_scaled, norm};
use crate::stop::Iteration;
use crate::value_scale::ValueScale;

/// The share of the objective by which steps of a given length may miss before they are said to diverge.
const OVERSHOOT: f64 = 0.2;

/// When to stop.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Stop once the loss is at or below this.
    pub goal: Option<f64>,
    /// The most iterations.
    pub max_iter: usize,
    /// The most seconds.
    pub max_time: Option<f64>,
    /// Stop once the objective falls by less than this share in `window` iterations; 0 for never.
    pub tolerance: f64,
    /// Iterations over which the decrease is measured.
    pub window: usize,
    /// Stop once the gradient's norm is at or below this.
    pub gradient_tolerance: f64,
    /// Iterations without a better validation loss after which to stop.
    pub patience: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            goal: None,
            max_iter: 1000,
            max_time: None,
            tolerance: 1e-12,
            window: 10,
            gradient_tolerance: 0.0,
            patience: 10,
        }
    }
}

/// The result of a run.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The best weights: by validation loss if there is one, or else by the objective.
    pub weights: Vec<f64>,
    /// The value at those weights.
    pub value: Value,
    /// Why the run ended.
    pub stop: Stop,
    /// The start and every iteration.
    pub history: Vec<Iteration>,
}

struct Best {
    weights: Vec<f64>,
    value: Value,
    score: f64,
    iteration: usize,
}

/// The loss of some weights on rows that are not trained on.
pub type ValidationLoss<'a> = &'a dyn Fn(&[f64]) -> f64;

/// Takes weights, their score and their iteration.
type OnBest<'a> = &'a dyn Fn(&[f64], f64, &Iteration);

/// Runs methods until a limit is met.
pub struct Driver<'a> {
    limits: Limits,
    settings: Settings,
    validation: Option<ValidationLoss<'a>>,
    observer: Option<&'a dyn Fn(&Iteration)>,
    on_best: Option<OnBest<'a>>,
    cancel: Cancel,
    started: Instant,
    evaluations: Cell<usize>,
    history: Vec<Iteration>,
    /// The lowest objective so far, after each iteration of this stage.
    lowest: Vec<f64>,
    best: Option<Best>,
}

impl<'a> Driver<'a> {
    /// A driver whose clock starts now.
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            settings: Settings::default(),
            validation: None,
            observer: None,
            on_best: None,
            cancel: Cancel::default(),
            started: Instant::now(),
            evaluations: Cell::new(0),
            history: Vec::new(),
            lowest: Vec::new(),
            best: None,
        }
    }

    /// Gives the solver these settings instead of its defaults.
    pub fn with_settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// Counts time from an earlier moment.
    pub fn started_at(self, started: Instant) -> Self {
        Self { started, ..self }
    }

    /// Stops when `loss` of the weights no longer improves, and keeps the weights at which it was lowest.
    pub fn validate_with(self, loss: ValidationLoss<'a>) -> Self {
        Self { validation: Some(loss), ..self }
    }

    /// Calls `observer` after each iteration.
    pub fn observe(self, observer: &'a dyn Fn(&Iteration)) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Calls `on_best` after each iteration that is the best so far.
    pub(crate) fn on_best(self, on_best: OnBest<'a>) -> Self {
        Self { on_best: Some(on_best), ..self }
    }

    /// Stops when `cancel` is set.
    pub fn cancel_on(self, cancel: Cancel) -> Self {
        Self { cancel, ..self }
    }

    /// Minimises `objective` from `start`.
    pub fn minimize(self, objective: &dyn Objective, solver: Solver, start: &[f64]) -> Result<Outcome> {
        let mut method = solver.method(objective, start.len(), &self.settings)?;
        self.run(objective, method.as_mut(), start)
    }

    /// The same with any method, such as one of your own.
    pub fn run(
        mut self,
        objective: &dyn Objective,
        method: &mut dyn Method,
        start: &[f64],
    ) -> Result<Outcome> {
        let mut point = self.begin(objective, start)?;
        loop {
            if let Some(stop) = self.advance(objective, method, &mut point, self.limits.goal)? {
                if let Stop::Goal { .. } = stop {
                    self.settle(&point);
                }
                return Ok(self.finish(stop));
            }
        }
    }

    /// Begins a stage: a new objective that takes over the weights and what is left of the budget.
    pub(crate) fn begin(&mut self, objective: &dyn Objective, weights: &[f64]) -> Result<Point> {
        let point = Point::new(&self.counted(objective), weights);
        objective.check()?;
        if !point.value.objective.is_finite() && self.history.is_empty() {
            return Err(if self.interruption().is_some() {
                Error::Cancelled
            } else {
                Error::NotFiniteAtStart
            });
        }
        self.lowest.clear();
        if self.history.is_empty() {
            self.record(&point);
        } else if self.validation.is_none() && point.value.objective.is_finite() {
            // Values of different objectives cannot be compared.
            self.settle(&point);
        }
        Ok(point)
    }

    pub(crate) fn goal(&self) -> Option<f64> {
        self.limits.goal
    }

    pub(crate) fn iterations(&self) -> usize {
        self.history.len().saturating_sub(1)
    }

    pub(crate) fn best_iteration(&self) -> Option<usize> {
        self.best.as_ref().map(|best| best.iteration)
    }

    /// Makes `point` the one to keep, whatever came before.
    pub(crate) fn settle(&mut self, point: &Point) {
        let weights = point.weights.clone();
        let iteration = self.history.len() - 1;
        self.best = Some(Best { weights, value: point.value, score: point.value.objective, iteration });
    }

    /// Does one iteration, unless there is a reason to stop. A stage may aim at a `goal` of its own.
    pub(crate) fn advance(
        &mut self,
        objective: &dyn Objective,
        method: &mut dyn Method,
        point: &mut Point,
        goal: Option<f64>,
    ) -> Result<Option<Stop>> {
        if let Some(stop) = self.reason_to_stop(point, goal) {
            let has_diverged = method.has_fixed_steps() && self.has_diverged(stop, objective, point);
            objective.check()?;
            return Ok(Some(if has_diverged { Stop::Diverged } else { stop }));
        }
        let step = method.step(&self.counted(objective), point);
        objective.check()?;
        Ok(match step {
            Step::Taken => {
                self.record(point);
                None
            }
            Step::Stalled => self.interruption().or(Some(Stop::Stalled)),
            Step::Diverged => self.interruption().or(Some(Stop::Diverged)),
        })
    }

    fn counted<'c>(&'c self, objective: &'c dyn Objective) -> Counted<'c> {
        Counted { objective, evaluations: &self.evaluations }
    }

    /// Steps that are too long can circle for ever, which looks like convergence. But then the objective has
    /// risen, or a short step down the gradient lowers it by much.
    fn has_diverged(&self, stop: Stop, objective: &dyn Objective, point: &Point) -> bool {
        let value = point.value.objective;
        let has_risen = self.lowest.first().is_some_and(|&first| value > first + OVERSHOOT * first.abs());
        let short_step_gains = |halvings: i32| {
            let mut weights = point.weights.clone();
            // The longest is the step to the minimum of a parabola that would touch zero.
            add_scaled(
                &mut weights,
                -value.abs() / norm(&point.gradient).powi(2) / 2f64.powi(halvings - 1),
                &point.gradient,
            );
            objective.value(&weights).objective < value - OVERSHOOT * value.abs()
        };
        match stop {
            Stop::SmallDecrease { .. } => has_risen || (0..4).any(short_step_gains),
            Stop::MaxIter { .. } | Stop::MaxTime { .. } | Stop::Validation { .. } => has_risen,
            _ => false,
        }
    }

    pub(crate) fn finish(self, stop: Stop) -> Outcome {
        let best = self.best.expect("the start is recorded before any step");
        Outcome { weights: best.weights, value: best.value, stop, history: self.history }
    }

    fn record(&mut self, point: &Point) {
        let iteration = self.history.len();
        let validation_loss = self.validation.map(|loss| loss(&point.weights).min(f64::MAX));
        let score = validation_loss.unwrap_or(point.value.objective);
        if self.best.as_ref().is_none_or(|best| score < best.score) {
            self.best = Some(Best { weights: point.weights.clone(), value: point.value, score, iteration });
        }
        self.lowest.push(point.value.objective.min(*self.lowest.last().unwrap_or(&f64::INFINITY)));
        let state = Iteration {
            iteration,
            loss: point.value.loss,
            validation_loss,
            evaluations: self.evaluations.get(),
            seconds: self.started.elapsed().as_secs_f64(),
        };
        self.history.push(state);
        if let Some(on_best) = self.on_best
            && self.best_iteration() == Some(iteration)
        {
            on_best(&point.weights, score, &state);
        }
        if let Some(observer) = self.observer {
            observer(&state);
        }
    }

    fn reason_to_stop(&self, point: &Point, goal: Option<f64>) -> Option<Stop> {
        let loss = point.value.loss;
        if let Some(stop) = self.interruption()
            && (stop == Stop::Cancelled || loss.is_nan())
        {
            return Some(stop);
        }
        if let Some(goal) = goal
            && loss <= goal
        {
            return Some(Stop::Goal { loss, goal });
        }
        self.converged(point).or_else(|| self.out_of_patience()).or_else(|| self.out_of_budget())
    }

    fn converged(&self, point: &Point) -> Option<Stop> {
        let Limits { tolerance, window, gradient_tolerance, .. } = self.limits;
        let norm = norm(&point.gradient);
        if norm <= gradient_tolerance {
            return Some(Stop::SmallGradient { norm, tolerance: gradient_tolerance });
        }
        let now = self.lowest.last()?;
        let before = self.lowest.iter().nth_back(window)?;
        let decrease = (before - now) / before.abs();
        (decrease < tolerance).then_some(Stop::SmallDecrease { decrease, tolerance, iterations: window })
    }

    fn out_of_patience(&self) -> Option<Stop> {
        let best_iteration = self.best.as_ref()?.iteration;
        let patience = self.limits.patience;
        (self.validation.is_some() && self.history.len() > best_iteration.saturating_add(patience))
            .then_some(Stop::Validation { best_iteration, patience })
    }

    fn out_of_budget(&self) -> Option<Stop> {
        if self.history.len() > self.limits.max_iter {
            return Some(Stop::MaxIter { iterations: self.limits.max_iter });
        }
        self.interruption()
    }

    /// Cancellation or the time limit. Either may have cut an evaluation short, which then gave NaN.
    fn interruption(&self) -> Option<Stop> {
        if self.cancel.is_cancelled() {
            return Some(Stop::Cancelled);
        }
        let seconds = self.limits.max_time?;
        (self.started.elapsed().as_secs_f64() >= seconds).then_some(Stop::MaxTime { seconds })
    }
}

/// An objective that counts its evaluations.
struct Counted<'a> {
    objective: &'a dyn Objective,
    evaluations: &'a Cell<usize>,
}

impl Objective for Counted<'_> {
    fn gradient(&self, weights: &[f64], gradient: &mut [f64]) -> Value {
        self.evaluations.update(|count| count + 1);
        self.objective.gradient(weights, gradient)
    }

    fn value(&self, weights: &[f64]) -> Value {
        self.evaluations.update(|count| count + 1);
        self.objective.value(weights)
    }

    fn value_scale(&self) -> ValueScale {
        self.objective.value_scale()
    }
}
