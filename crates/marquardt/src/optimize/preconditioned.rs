//! L-BFGS that starts its recursion from a rough, cheap inverse of the curvature instead of a multiple
//! of the identity. Its pairs then only have to learn what that leaves out.

use super::lbfgs::{InitialInverseHessian, Lbfgs};
use super::{Method, Objective, Point, Step};

/// The most steps between refreshes. Anything from 10 to 40 does about as well.
const LONGEST_INTERVAL: usize = 20;

/// A cheap stand-in for the inverse of the curvature, right up to a factor.
pub trait Preconditioner {
    /// Fits it to a point.
    fn refresh(&mut self, at: &Point);
    /// Multiplies `vector` by it.
    fn apply(&mut self, vector: &mut [f64]);
}

pub struct Preconditioned<P> {
    preconditioner: P,
    lbfgs: Lbfgs,
    steps: usize,
    next_refresh: usize,
}

impl<P> Preconditioned<P> {
    pub fn new(preconditioner: P, dimension: usize) -> Self {
        Self { preconditioner, lbfgs: Lbfgs::new(dimension), steps: 0, next_refresh: 0 }
    }
}

impl<P: Preconditioner> Method for Preconditioned<P> {
    fn step(&mut self, objective: &dyn Objective, point: &mut Point) -> Step {
        if self.steps == self.next_refresh {
            self.preconditioner.refresh(point);
            // Curvature changes fastest at the start.
            self.next_refresh += (3 + self.steps / 2).min(LONGEST_INTERVAL);
        }
        self.steps += 1;
        self.lbfgs.step_from(
            objective,
            point,
            InitialInverseHessian::Rough(&mut |vector| self.preconditioner.apply(vector)),
        )
    }
}
