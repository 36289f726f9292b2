//! Nonlinear least squares with a dense Jacobian, for residuals of the user's own.
//!
//! For m residuals and P variables the curvature JᵀJ costs m·P²/2 multiply-adds, and 2·P·(m + P) numbers
//! of memory.

use faer::{Mat, MatRef};

use super::{DampingScale, GaussNewtonModel, Objective, Point, Value};
use crate::cholesky::{Cholesky, add_gram};
use crate::error::{Error, Result};
use crate::parallel::Cancel;
use crate::simd::vectors::{add_scaled, assign_sum, dot};
use crate::value_scale::ValueScale;

/// The share of the velocity over which the residuals' second derivative is taken (Transtrum and Sethna).
const PROBE: f64 = 0.1;

/// Functions whose sum of squares is to be least.
pub trait Residuals {
    /// How many residuals there are.
    fn count(&self) -> usize;

    /// How many variables they depend on.
    fn dimension(&self) -> usize;

    /// Writes the residuals at `x`.
    fn residuals(&self, x: &[f64], residuals: &mut [f64]);

    /// Writes their derivatives at `x`, row by row: that of residual i by variable j goes to
    /// `i * dimension + j`.
    fn jacobian(&self, x: &[f64], jacobian: &mut [f64]);

    /// Gives the cause of any evaluation that has failed, as [`Objective::check`] does.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// What cuts short the building and factoring of a large curvature matrix. Give the driver the same.
    fn cancel(&self) -> Cancel {
        Cancel::default()
    }
}

/// Half the sum of squares of some [`Residuals`], for any solver but the incremental ones. The loss that
/// it reports is the whole sum.
///
/// ```
/// use marquardt::optimize::{Driver, LeastSquares, Limits, Residuals, Solver};
///
/// /// How far e^(rate·t) is from values measured at t = 0, 1, 2 and so on.
/// struct Growth(Vec<f64>);
///
/// impl Residuals for Growth {
///     fn count(&self) -> usize {
///         self.0.len()
///     }
///
///     fn dimension(&self) -> usize {
///         1
///     }
///
///     fn residuals(&self, rate: &[f64], residuals: &mut [f64]) {
///         for (t, residual) in residuals.iter_mut().enumerate() {
///             *residual = (rate[0] * t as f64).exp() - self.0[t];
///         }
///     }
///
///     fn jacobian(&self, rate: &[f64], jacobian: &mut [f64]) {
///         for (t, slope) in jacobian.iter_mut().enumerate() {
///             *slope = t as f64 * (rate[0] * t as f64).exp();
///         }
///     }
/// }
///
/// let problem = LeastSquares(Growth(vec![1.0, 2.0, 4.0, 8.0]));
/// let outcome = Driver::new(Limits::default()).minimize(&problem, Solver::Marquardt, &[0.0])?;
/// assert!((outcome.weights[0] - 2f64.ln()).abs() < 1e-10);
/// # Ok::<(), marquardt::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LeastSquares<R>(pub R);

impl<R: Residuals> LeastSquares<R> {
    fn residuals_at(&self, x: &[f64]) -> Vec<f64> {
        let mut residuals = vec![0.0; self.0.count()];
        self.0.residuals(x, &mut residuals);
        residuals
    }

    fn normal_equations(&self, damping_scale: DampingScale) -> Result<Box<dyn GaussNewtonModel + '_>> {
        let count = self.0.count();
        let size = self.0.dimension();
        let what = format_args!("the curvature matrix of {count} residuals in {size} variables");
        let needed = 16.0 * size as f64 * (count + size) as f64;
        Error::unless_memory_for(what, needed, "the solvers lbfgs and scg need no such matrix")?;
        Ok(Box::new(NormalEquations {
            problem: self,
            damping_scale,
            residuals: Vec::new(),
            jacobian: vec![0.0; count * size],
            matrix: Mat::zeros(size, size),
            factor: Cholesky::new(size),
        }))
    }
}

fn value_of(residuals: &[f64]) -> Value {
    let loss = dot(residuals, residuals);
    Value { objective: 0.5 * loss, loss }
}

/// Writes Jᵀ·`vector`.
fn multiply_transposed(jacobian: &[f64], vector: &[f64], product: &mut [f64]) {
    product.fill(0.0);
    for (row, &entry) in jacobian.chunks(product.len().max(1)).zip(vector) {
        add_scaled(product, entry, row);
    }
}

impl<R: Residuals> Objective for LeastSquares<R> {
    fn value(&self, x: &[f64]) -> Value {
        value_of(&self.residuals_at(x))
    }

    fn gradient(&self, x: &[f64], gradient: &mut [f64]) -> Value {
        assert_eq!(x.len(), self.0.dimension(), "the start must have one value for each variable");
        let residuals = self.residuals_at(x);
        let mut jacobian = vec![0.0; self.0.count() * x.len()];
        self.0.jacobian(x, &mut jacobian);
        multiply_transposed(&jacobian, &residuals, gradient);
        // No step can be taken from a point without derivatives, so none may end there.
        if gradient.iter().all(|slope| slope.is_finite()) { value_of(&residuals) } else { f64::NAN.into() }
    }

    fn check(&self) -> Result<()> {
        self.0.check()
    }

    fn value_scale(&self) -> ValueScale {
        ValueScale::Ratio
    }

    fn gauss_newton_model(&self) -> Result<Box<dyn GaussNewtonModel + '_>> {
        self.normal_equations(DampingScale::Identity)
    }

    fn primal_gauss_newton_model(
        &self,
        damping_scale: DampingScale,
    ) -> Result<Box<dyn GaussNewtonModel + '_>> {
        self.normal_equations(damping_scale)
    }
}

struct NormalEquations<'a, R> {
    problem: &'a LeastSquares<R>,
    damping_scale: DampingScale,
    residuals: Vec<f64>,
    jacobian: Vec<f64>,
    /// The lower triangle of JᵀJ.
    matrix: Mat<f64>,
    factor: Cholesky<f64>,
}

impl<R: Residuals> GaussNewtonModel for NormalEquations<'_, R> {
    fn update(&mut self, at: &Point) {
        self.residuals = self.problem.residuals_at(&at.weights);
        self.problem.0.jacobian(&at.weights, &mut self.jacobian);
        let jacobian = MatRef::from_row_major_slice(&self.jacobian, self.residuals.len(), at.weights.len());
        self.matrix.fill(0.0);
        add_gram(&mut self.matrix, jacobian, &self.problem.0.cancel());
    }

    fn largest_diagonal(&self) -> f64 {
        self.matrix.diagonal().column_vector().max().unwrap_or(0.0)
    }

    fn factor(&mut self, damping: f64) -> bool {
        let cancel = self.problem.0.cancel();
        if cancel.is_cancelled() {
            return false;
        }
        let matrix = &self.matrix;
        let damping_scale = self.damping_scale;
        self.factor.fill(|first, mut panel| {
            panel.copy_from(matrix.submatrix(first, first, panel.nrows(), panel.ncols()));
            for entry in panel.diagonal_mut().column_vector_mut().iter_mut() {
                *entry += damping * damping_scale.entry(*entry);
            }
        });
        self.factor.factor(&cancel)
    }

    fn solve(&mut self, vector: &mut [f64]) {
        self.factor.solve(vector);
    }

    /// Takes r″ from r(x + h·v) ≈ r + h·J·v + ½h²·r″.
    fn acceleration(&mut self, at: &Point, velocity: &[f64], acceleration: &mut [f64]) {
        assign_sum(acceleration, &at.weights, PROBE, velocity);
        // Holds r(x + h·v) at first, and then −r″.
        let mut second_derivatives = self.problem.residuals_at(acceleration);
        let rows = self.jacobian.chunks(velocity.len());
        for ((entry, residual), row) in second_derivatives.iter_mut().zip(&self.residuals).zip(rows) {
            *entry = -2.0 / PROBE * ((*entry - residual) / PROBE - dot(row, velocity));
        }
        multiply_transposed(&self.jacobian, &second_derivatives, acceleration);
        self.solve(acceleration);
    }
}
