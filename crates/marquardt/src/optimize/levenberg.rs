//! The methods of Levenberg and of Marquardt, as Tio (1996, sections 3.4 and 3.5) has them.
//!
//! The step is −(H + λD)⁻¹g; λ falls tenfold after a success and rises tenfold after a failure.
//! Levenberg's D is the identity. Marquardt's is the diagonal of H, which frees the steps of the variables'
//! units; a network adds 1 to it, as the thesis's listing does. An iteration costs one curvature
//! matrix, and a factorisation and a gradient for each trial, in O(P²) memory for P weights.

use super::{DampingScale, GaussNewtonModel, Method, Objective, Point, Step};
use crate::error::Result;

/// The first λ, its factor, and the value past which no step is sought (the thesis's LM).
const FIRST_DAMPING: f64 = 1e-3;
const FACTOR: f64 = 10.0;
const LARGEST_DAMPING: f64 = 1e10;
/// A floor, since a λ that underflowed to zero could never rise again.
const SMALLEST_DAMPING: f64 = 1e-20;

pub struct Levenberg<'a> {
    curvature: Box<dyn GaussNewtonModel + 'a>,
    /// λ, as meant for the sum of squares.
    damping: f64,
    /// What λ is divided by to suit the objective.
    divisor: f64,
    step: Vec<f64>,
    trial: Point,
}

impl<'a> Levenberg<'a> {
    pub fn new(
        objective: &'a dyn Objective,
        damping_scale: DampingScale,
        dimension: usize,
        damping: Option<f64>,
    ) -> Result<Self> {
        Ok(Self {
            curvature: objective.primal_gauss_newton_model(damping_scale)?,
            damping: damping.unwrap_or(FIRST_DAMPING),
            // Marquardt's λ is a pure number.
            divisor: if damping_scale == DampingScale::Identity { objective.divisor() } else { 1.0 },
            step: vec![0.0; dimension],
            trial: Point::blank(dimension),
        })
    }

    /// Whether the step at this damping lowers the objective.
    fn try_step(&mut self, objective: &dyn Objective, point: &Point) -> bool {
        if !self.curvature.factor(self.damping / self.divisor) {
            return false;
        }
        self.curvature.step(point, &mut self.step);
        self.trial.move_to(objective, point, 1.0, &self.step);
        self.trial.value.objective < point.value.objective
    }
}

impl Method for Levenberg<'_> {
    fn step(&mut self, objective: &dyn Objective, point: &mut Point) -> Step {
        self.curvature.update(point);
        while !self.try_step(objective, point) {
            self.damping *= FACTOR;
            if self.damping > LARGEST_DAMPING {
                return Step::Stalled;
            }
        }
        self.damping = (self.damping / FACTOR).max(SMALLEST_DAMPING);
        point.accept_if_finite(&mut self.trial)
    }
}
