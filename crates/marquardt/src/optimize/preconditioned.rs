//! L-BFGS that starts its recursion from a rough, cheap inverse of the curvature instead of a multiple
//! of the identity. Its pairs then only have to learn what that leaves out.

use super::lbfgs::{InitialInverseHessian, Lbfgs};
use super::{Method, Objective, Point, Step};

/// A cheap stand-in for the inverse of the curvature, right up to a factor.
pub trait Preconditioner {
    /// Fits it to a point.
    fn refresh(&mut self, at: &Point);
    /// Multiplies `vector` by it.
    fn apply(&mut self, vector: &mut [f64]);
}

pub struct Preconditioned<'a> {
    preconditioner: Box<dyn Preconditioner + 'a>,
    /// The most steps between refreshes.
    longest_interval: usize,
    lbfgs: Lbfgs,
    steps: usize,
    next_refresh: usize,
}

impl<'a> Preconditioned<'a> {
    pub fn new(
        preconditioner: Box<dyn Preconditioner + 'a>,
        dimension: usize,
        longest_interval: usize,
    ) -> Self {
        Self { preconditioner, longest_interval, lbfgs: Lbfgs::new(dimension), steps: 0, next_refresh: 0 }
    }
}

impl Method for Preconditioned<'_> {
    fn step(&mut self, objective: &dyn Objective, point: &mut Point) -> Step {
        if self.steps == self.next_refresh {
            self.preconditioner.refresh(point);
            // Curvature changes fastest at the start.
            self.next_refresh += (3 + self.steps / 2).min(self.longest_interval);
        }
        self.steps += 1;
        self.lbfgs.step_from(
            objective,
            point,
            InitialInverseHessian::Rough(&mut |vector| self.preconditioner.apply(vector)),
        )
    }
}
