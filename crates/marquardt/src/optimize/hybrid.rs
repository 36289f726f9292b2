//! Levenberg-Marquardt steps with L-BFGS steps between them, which reuse the last factorisation.
//!
//! A *round* is one matrix and the cheap steps that follow it. It ends when those gain less for each
//! operation than the round has on average, which is the moment that makes the average highest.

use super::lbfgs::{InitialInverseHessian, Lbfgs};
use super::lm::Lm;
use super::{Damping, Method, Objective, Point, Step};

pub struct Hybrid<'a> {
    lm: Lm<'a>,
    lbfgs: Lbfgs,
    /// What a step with a new matrix costs, in cheap steps.
    matrix_cost: f64,
    /// The most that a round may cost, likewise.
    longest_round: f64,
    round_gain: f64,
    round_cost: f64,
    /// A moving average of the cheap steps' gains.
    recent_gain: f64,
}

impl<'a> Hybrid<'a> {
    /// A round lasts for at most the cost of `most_matrices`.
    pub fn new(lm: Lm<'a>, dimension: usize, matrix_cost: f64, most_matrices: f64) -> Self {
        Self {
            lm,
            lbfgs: Lbfgs::new(dimension),
            matrix_cost,
            longest_round: most_matrices * matrix_cost,
            round_gain: 0.0,
            round_cost: 0.0,
            recent_gain: 0.0,
        }
    }
}

impl Method for Hybrid<'_> {
    fn step(&mut self, objective: &dyn Objective, point: &mut Point) -> Step {
        let before = point.value.objective;
        let pays =
            self.recent_gain * self.round_cost > self.round_gain && self.round_cost < self.longest_round;
        let initial = InitialInverseHessian::Exact(&mut |vector| self.lm.solve(vector));
        if pays && self.lbfgs.step_from(objective, point, initial) == Step::Taken {
            let gain = objective.value_scale().gain(before, point.value.objective);
            self.recent_gain += 0.5 * (gain - self.recent_gain);
            self.round_gain += gain;
            self.round_cost += 1.0;
            return Step::Taken;
        }
        let step = self.lm.step(objective, point);
        self.lbfgs.forget();
        self.round_gain = objective.value_scale().gain(before, point.value.objective);
        self.round_cost = self.matrix_cost;
        // Begin hopeful, or no cheap step would ever be tried.
        self.recent_gain = 2.0 * self.round_gain / self.round_cost;
        step
    }

    fn built_a_matrix(&self) -> bool {
        self.round_cost == self.matrix_cost
    }

    fn damping(&self) -> Option<Damping> {
        self.lm.damping()
    }
}
