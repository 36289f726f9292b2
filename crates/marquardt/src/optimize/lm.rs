//! Levenberg-Marquardt with Nielsen's damping (1999) and geodesic acceleration (Transtrum and Sethna 2012).
//!
//! The velocity v = −(H + λI)⁻¹g is corrected by half the acceleration a, which bends the step along
//! a curved valley. We depart from the paper in one way: a large acceleration is dropped, where they
//! reject the step. An iteration costs one curvature matrix, a factorisation for each trial, and about
//! four gradients.

use super::{Damping, GaussNewtonModel, Method, Objective, Point, Step};
use crate::simd::vectors::{add_scaled, dot, norm};

/// The first damping, as a share of the largest diagonal entry (Nielsen's τ).
const FIRST_DAMPING: f64 = 1e-3;
/// The largest |a|/|v| that is still a correction.
const LARGEST_ACCELERATION: f64 = 1.5;
/// Failures in a row after which λ has grown 2¹⁰⁵-fold, past any effect.
const MAX_FAILURES: i32 = 14;

pub struct Lm<'a> {
    curvature: Box<dyn GaussNewtonModel + 'a>,
    /// λ; unknown until the first matrix is.
    damping: Option<f64>,
    largest_diagonal: f64,
    step: Vec<f64>,
    acceleration: Vec<f64>,
    trial: Point,
}

impl<'a> Lm<'a> {
    pub fn new(curvature: Box<dyn GaussNewtonModel + 'a>, dimension: usize) -> Self {
        let step = vec![0.0; dimension];
        let acceleration = vec![0.0; dimension];
        Self {
            curvature,
            damping: None,
            largest_diagonal: 0.0,
            step,
            acceleration,
            trial: Point::blank(dimension),
        }
    }

    /// Goes on from the damping of an earlier stage, if there was one.
    pub fn with_damping(self, damping: Option<f64>) -> Self {
        Self { damping, ..self }
    }

    /// Applies the damped inverse that the last step was taken with.
    pub fn solve(&mut self, vector: &mut [f64]) {
        self.curvature.solve(vector);
    }

    /// Proposes a step at this damping and returns the reduction that the quadratic model predicts.
    fn propose(&mut self, point: &Point, damping: f64) -> Option<f64> {
        if !self.curvature.factor(damping) {
            return None;
        }
        self.curvature.step(point, &mut self.step);
        let speed = norm(&self.step);
        let predicted = 0.5 * (damping * speed * speed - dot(&point.gradient, &self.step));
        self.curvature.acceleration(point, &self.step, &mut self.acceleration);
        if norm(&self.acceleration) < LARGEST_ACCELERATION * speed {
            add_scaled(&mut self.step, 0.5, &self.acceleration);
        }
        (predicted > 0.0).then_some(predicted)
    }
}

impl Method for Lm<'_> {
    fn step(&mut self, objective: &dyn Objective, point: &mut Point) -> Step {
        self.curvature.update(point);
        self.largest_diagonal = self.curvature.largest_diagonal();
        let mut damping = self.damping.unwrap_or(FIRST_DAMPING * self.largest_diagonal);
        for failures in 1..=MAX_FAILURES {
            if let Some(predicted) = self.propose(point, damping) {
                self.trial.move_to(objective, point, 1.0, &self.step);
                let gain = (point.value.objective - self.trial.value.objective) / predicted;
                if gain > 0.0 && gain.is_finite() {
                    self.damping = Some(damping * (1.0 - (2.0 * gain - 1.0).powi(3)).max(1.0 / 3.0));
                    std::mem::swap(point, &mut self.trial);
                    return Step::Taken;
                }
                if predicted <= f64::EPSILON * point.value.objective.abs() {
                    break;
                }
            }
            damping *= 2f64.powi(failures);
        }
        Step::Stalled
    }

    fn damping(&self) -> Option<Damping> {
        self.damping.map(|value| Damping { value, relative: value / self.largest_diagonal })
    }
}
