//! What the driver asks of a method.

use super::{Objective, Value};
use crate::simd::vectors::assign_sum;

/// Weights, with the objective's value and gradient there.
#[derive(Clone, Debug)]
pub struct Point {
    /// The variables.
    pub weights: Vec<f64>,
    /// The gradient at `weights`.
    pub gradient: Vec<f64>,
    /// The value at `weights`.
    pub value: Value,
}

impl Point {
    /// Evaluates `objective` at `weights`.
    pub fn new(objective: &dyn Objective, weights: &[f64]) -> Self {
        let mut gradient = vec![0.0; weights.len()];
        let value = objective.gradient(weights, &mut gradient);
        Self { weights: weights.to_vec(), gradient, value }
    }

    /// Room for a trial point.
    pub(crate) fn blank(dimension: usize) -> Self {
        Self { weights: vec![0.0; dimension], gradient: vec![0.0; dimension], value: f64::NAN.into() }
    }

    /// Becomes the point `from + length·direction`.
    pub(crate) fn move_to(
        &mut self,
        objective: &dyn Objective,
        from: &Point,
        length: f64,
        direction: &[f64],
    ) {
        assign_sum(&mut self.weights, &from.weights, length, direction);
        self.value = objective.gradient(&self.weights, &mut self.gradient);
    }

    /// Trades places with `trial`, unless the objective is not finite there.
    pub(crate) fn accept_if_finite(&mut self, trial: &mut Point) -> Step {
        if !trial.value.objective.is_finite() {
            return Step::Diverged;
        }
        std::mem::swap(self, trial);
        Step::Taken
    }
}

/// How an iteration ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The method has updated the point.
    Taken,
    /// No step lowers the objective; the point is unchanged.
    Stalled,
    /// The step led to where the objective is not finite; the point is unchanged.
    Diverged,
}

/// The λ of a Levenberg-Marquardt method.
#[derive(Clone, Copy, Debug)]
pub struct Damping {
    /// λ.
    pub value: f64,
    /// λ as a share of the curvature's largest diagonal entry.
    pub relative: f64,
}

/// One way of taking steps downhill. [`Driver::run`](super::Driver::run) runs any.
///
/// ```
/// use marquardt::optimize::{Driver, Fallible, Limits, Method, Objective, Point, Step};
///
/// /// Gradient descent that halves its step until the objective falls.
/// struct Backtracking;
///
/// impl Method for Backtracking {
///     fn step(&mut self, objective: &dyn Objective, point: &mut Point) -> Step {
///         for halvings in 0..50 {
///             let length = 0.5f64.powi(halvings);
///             let trial = Point::new(objective, &[point.weights[0] - length * point.gradient[0]]);
///             if trial.value.objective < point.value.objective {
///                 *point = trial;
///                 return Step::Taken;
///             }
///         }
///         Step::Stalled
///     }
/// }
///
/// let objective = Fallible::new(|x: &[f64], gradient: &mut [f64]| {
///     gradient[0] = x[0].exp() - 2.0;
///     Ok::<_, String>(x[0].exp() - 2.0 * x[0])
/// });
/// let outcome = Driver::new(Limits::default()).run(&objective, &mut Backtracking, &[3.0])?;
/// assert!((outcome.weights[0] - 2f64.ln()).abs() < 1e-6);
/// # Ok::<(), marquardt::Error>(())
/// ```
pub trait Method {
    /// Does one iteration from `point`.
    fn step(&mut self, objective: &dyn Objective, point: &mut Point) -> Step;

    /// Whether its last step built a curvature matrix, which costs as much as many other steps.
    fn built_a_matrix(&self) -> bool {
        self.damping().is_some()
    }

    /// Whether it takes steps of a given length even if they raise the objective.
    fn has_fixed_steps(&self) -> bool {
        false
    }

    /// Its damping, if it has one.
    fn damping(&self) -> Option<Damping> {
        None
    }
}
