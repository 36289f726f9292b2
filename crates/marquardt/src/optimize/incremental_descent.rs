//! Backpropagation row by row, with momentum (Tio 1996, section 2.5).
//!
//! After each row the weights move by Δw = γ·Δw_old − (1 − γ)·η·g, where g is that row's gradient. An
//! iteration is one sweep through the rows in order, and one full gradient for the driver. It takes O(P)
//! memory for P weights.

use super::steepest_descent::Momentum;
use super::{FiniteSum, Method, Objective, Point, Settings, Step};
use crate::simd::vectors::add_scaled;

/// The first η: the smallest of the thesis's Table 4.3, since linear outputs bear less than its logistic ones.
const LEARNING_RATE: f64 = 0.1;
/// A sweep ends nearer to its last rows than to the minimum, by more the higher η is, and most of all in a sorted
/// table. So unless η is given, a sweep that raises the objective is undone, and η is multiplied by this.
const RATE_FACTOR: f64 = 0.7;

pub struct IncrementalDescent<'a> {
    terms: Box<dyn FiniteSum + 'a>,
    rate: f64,
    is_rate_given: bool,
    momentum: Momentum,
    trial: Point,
}

impl<'a> IncrementalDescent<'a> {
    pub fn new(terms: Box<dyn FiniteSum + 'a>, dimension: usize, settings: &Settings) -> Self {
        Self {
            terms,
            rate: settings.learning_rate.unwrap_or(LEARNING_RATE),
            is_rate_given: settings.learning_rate.is_some(),
            momentum: Momentum::new(settings.momentum, dimension),
            trial: Point::blank(dimension),
        }
    }

    fn sweep(&mut self, objective: &dyn Objective, from: &Point) {
        let Point { weights, gradient, value } = &mut self.trial;
        weights.copy_from_slice(&from.weights);
        self.terms.sweep(&mut |term| {
            term.gradient(weights, gradient);
            add_scaled(weights, 1.0, self.momentum.next(self.rate, gradient));
        });
        *value = objective.gradient(weights, gradient);
    }
}

impl Method for IncrementalDescent<'_> {
    fn step(&mut self, objective: &dyn Objective, point: &mut Point) -> Step {
        self.sweep(objective, point);
        if self.is_rate_given || self.trial.value.objective < point.value.objective {
            return point.accept_if_finite(&mut self.trial);
        }
        self.rate *= RATE_FACTOR;
        self.momentum.forget();
        Step::Taken
    }

    fn has_fixed_steps(&self) -> bool {
        self.is_rate_given
    }
}
