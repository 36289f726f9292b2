//! Scaled conjugate gradients (Møller 1993; Tio 1996, section 3.3).
//!
//! There is no line search. A difference of gradients gives the curvature p·Hp along the direction p, and
//! the step is α·p with α = −g·p/δ and δ = p·Hp + λ|p|², where λ plays Levenberg's part. We keep p·Hp
//! and form δ afresh, which gives the paper's numbers without its λ̄; and we restart from −g before giving
//! up. An iteration is a successful step. It costs two gradients, in O(P) memory for P weights.

use super::{Method, Objective, Point, Step};
use crate::simd::vectors::{add_scaled, assign_scaled, dot, norm, scale};

/// σ, the length of the probe, and the first λ (the thesis's SCG).
const PROBE_LENGTH: f64 = 1e-4;
const FIRST_DAMPING: f64 = 1e-6;
/// Each failure at least halves the step.
const MAX_FAILURES: usize = 60;

pub struct Scg {
    /// λ.
    damping: f64,
    direction: Vec<f64>,
    /// Steps since the last restart.
    count: usize,
    trial: Point,
}

impl Scg {
    /// `damping` is meant for the sum, which is `divisor` times the objective.
    pub fn new(dimension: usize, damping: Option<f64>, divisor: f64) -> Self {
        let damping = damping.unwrap_or(FIRST_DAMPING) / divisor;
        Self { damping, direction: vec![0.0; dimension], count: 0, trial: Point::blank(dimension) }
    }

    /// Makes the trial a lower point along the direction, and returns the new λ.
    fn descend(&mut self, objective: &dyn Objective, point: &Point, slope: f64) -> Option<f64> {
        let length = norm(&self.direction);
        let square = length * length;
        let sigma = PROBE_LENGTH / length;
        self.trial.move_to(objective, point, sigma, &self.direction);
        let curvature = (dot(&self.trial.gradient, &self.direction) - slope) / sigma;
        // Step 4 turns negative curvature into its mirror image.
        let convex = curvature + self.damping * square > 0.0;
        let mut damping = if convex { self.damping } else { -2.0 * curvature / square };
        for _ in 0..MAX_FAILURES {
            let delta = curvature + damping * square;
            let predicted = 0.5 * slope * slope / delta;
            let is_above_rounding = predicted > f64::EPSILON * point.value.objective.abs();
            if !is_above_rounding {
                return None;
            }
            self.trial.move_to(objective, point, -slope / delta, &self.direction);
            let gain = (point.value.objective - self.trial.value.objective) / predicted;
            let gain = if gain.is_finite() { gain } else { -1.0 };
            if gain >= 0.75 {
                damping /= 4.0;
            } else if gain < 0.25 {
                damping += delta * (1.0 - gain) / square;
            }
            if gain > 0.0 {
                return Some(damping);
            }
        }
        None
    }
}

impl Method for Scg {
    fn step(&mut self, objective: &dyn Objective, point: &mut Point) -> Step {
        loop {
            if self.count == 0 {
                assign_scaled(&mut self.direction, -1.0, &point.gradient);
            }
            let slope = dot(&point.gradient, &self.direction);
            if let Some(damping) = self.descend(objective, point, slope) {
                let g = &self.trial.gradient;
                let old = &point.gradient;
                scale(&mut self.direction, (dot(g, old) - dot(g, g)) / slope);
                add_scaled(&mut self.direction, -1.0, g);
                self.damping = damping;
                self.count = (self.count + 1) % g.len();
                return point.accept_if_finite(&mut self.trial);
            }
            if std::mem::take(&mut self.count) == 0 {
                return Step::Stalled;
            }
        }
    }
}
