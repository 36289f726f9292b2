//! What a method may ask of the function that it minimises.

use super::Point;
use crate::error::{Error, Result};
use crate::simd::vectors::assign_scaled;
use crate::value_scale::ValueScale;

/// A function's value at one point. If it is not finite, the step that led there is rejected.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Value {
    /// What is minimised, penalties included.
    pub objective: f64,
    /// What the user reads and sets goals on.
    pub loss: f64,
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        Self { objective: value, loss: value }
    }
}

/// A smooth function to minimise. It must not change while a method runs on it.
pub trait Objective {
    /// The value at `weights`; writes the gradient there too.
    fn gradient(&self, weights: &[f64], gradient: &mut [f64]) -> Value;

    /// The value alone. Override this if it is cheaper than the gradient.
    fn value(&self, weights: &[f64]) -> Value {
        self.gradient(weights, &mut vec![0.0; weights.len()])
    }

    /// Gives the cause of any evaluation that has failed. Such an evaluation returns NaN; the driver asks here after
    /// every step, and ends the run with the error. See [`Fallible`](super::Fallible).
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// How its values are compared.
    fn value_scale(&self) -> ValueScale {
        ValueScale::Difference
    }

    /// Room for the curvature, which Levenberg-Marquardt methods need.
    fn gauss_newton_model(&self) -> Result<Box<dyn GaussNewtonModel + '_>> {
        Err(Error::option("solver", "this objective gives no curvature; use lbfgs"))
    }

    /// The same as a weights × weights matrix, for which [`GaussNewtonModel::factor`] factors H + λD with the
    /// D of `damping_scale`.
    fn primal_gauss_newton_model(
        &self,
        damping_scale: DampingScale,
    ) -> Result<Box<dyn GaussNewtonModel + '_>> {
        match damping_scale {
            DampingScale::Identity => self.gauss_newton_model(),
            DampingScale::Diagonal => {
                Err(Error::option("solver", "this objective gives no scaled curvature; use lm or lbfgs"))
            }
        }
    }

    /// The objective as a mean of terms, which incremental methods need.
    fn terms(&self) -> Result<Box<dyn FiniteSum + '_>> {
        Err(Error::option(
            "solver",
            "this objective is not split into rows; use a solver that is not incremental",
        ))
    }

    /// What a sum was divided by, if the objective is a mean. The papers' constants are meant for the sum.
    fn divisor(&self) -> f64 {
        1.0
    }
}

/// Terms, such as one for each row of data, whose mean is an objective.
pub trait FiniteSum {
    /// Visits each in turn.
    fn sweep(&mut self, visit: &mut dyn FnMut(&mut dyn Term));
}

/// One row's share of an objective.
pub trait Term {
    /// The value at `weights`.
    fn value(&mut self, weights: &[f64]) -> f64;

    /// The value at `weights`; writes the gradient there too.
    fn gradient(&mut self, weights: &[f64], gradient: &mut [f64]) -> f64;

    /// Visits vectors v for which Σ v·vᵀ models the curvature: in least squares, the Jacobian's rows.
    fn curvature_roots(&mut self, weights: &[f64], visit: &mut dyn FnMut(&[f64]));
}

/// The D of a damped curvature H + λD.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DampingScale {
    /// Levenberg's: the identity.
    Identity,
    /// Marquardt's: the diagonal of H, with ones for its zeros.
    Diagonal,
}

impl DampingScale {
    /// The entry of D that goes with this `diagonal` entry of H.
    pub fn entry(self, diagonal: f64) -> f64 {
        match self {
            Self::Diagonal if diagonal > 0.0 => diagonal,
            _ => 1.0,
        }
    }
}

/// A positive semidefinite model H of an objective's curvature, however it is built and stored.
pub trait GaussNewtonModel {
    /// Builds H at a point.
    fn update(&mut self, at: &Point);

    /// The largest diagonal entry of H, which sets the scale of the damping.
    fn largest_diagonal(&self) -> f64;

    /// Factors H + λI. False if rounding has left it indefinite.
    fn factor(&mut self, damping: f64) -> bool;

    /// Replaces `vector` by (H + λI)⁻¹·`vector`.
    fn solve(&mut self, vector: &mut [f64]);

    /// The step −(H + λI)⁻¹g, at the point of the last update.
    fn step(&mut self, at: &Point, step: &mut [f64]) {
        assign_scaled(step, -1.0, &at.gradient);
        self.solve(step);
    }

    /// The geodesic acceleration −(H + λI)⁻¹Jᵀr″, where r″ is the residuals' second derivative along
    /// `velocity`. Zero if that is not known.
    fn acceleration(&mut self, _at: &Point, _velocity: &[f64], acceleration: &mut [f64]) {
        acceleration.fill(0.0);
    }
}
