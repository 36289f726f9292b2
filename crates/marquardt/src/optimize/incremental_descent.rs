//! Backpropagation row by row, with momentum (Tio 1996, section 2.5).
//!
//! After each row the weights move by Δw = γ·Δw_old − (1 − γ)·η·g, where g is that row's gradient. An
//! iteration is one sweep through the rows in order, and one full gradient for the driver. It takes O(P)
//! memory for P weights.

use super::steepest_descent::Momentum;
use super::{Method, Objective, Point, Settings, Step, Terms};
use crate::simd::vectors::add_scaled;

/// η: the smallest of the thesis's Table 4.3, since linear outputs bear less than its logistic ones.
const LEARNING_RATE: f64 = 0.1;

pub struct IncrementalDescent<'a> {
    terms: Box<dyn Terms + 'a>,
    rate: f64,
    momentum: Momentum,
    trial: Point,
}

impl<'a> IncrementalDescent<'a> {
    pub fn new(terms: Box<dyn Terms + 'a>, dimension: usize, settings: &Settings) -> Self {
        Self {
            terms,
            rate: settings.learning_rate.unwrap_or(LEARNING_RATE),
            momentum: Momentum::new(settings.momentum, dimension),
            trial: Point::blank(dimension),
        }
    }
}

impl Method for IncrementalDescent<'_> {
    fn step(&mut self, objective: &dyn Objective, point: &mut Point) -> Step {
        let Point { weights, gradient, value } = &mut self.trial;
        weights.copy_from_slice(&point.weights);
        self.terms.sweep(&mut |term| {
            term.gradient(weights, gradient);
            add_scaled(weights, 1.0, self.momentum.next(self.rate, gradient));
        });
        *value = objective.gradient(weights, gradient);
        point.accept_if_finite(&mut self.trial)
    }
}
