//! A function that may fail, as an objective.

use std::cell::RefCell;

use super::{Objective, Value};
use crate::error::{Error, Result};

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// An objective from a closure that writes the gradient and gives the value, or an error. The first error ends the
/// run as [`Error::Evaluation`], and the closure is not called again before that.
///
/// ```
/// use marquardt::optimize::{Driver, Fallible, Limits, Solver};
///
/// let objective = Fallible::new(|x: &[f64], gradient: &mut [f64]| {
///     if x[0] > 2.0 {
///         return Err("the mesh is tangled");
///     }
///     gradient[0] = 2.0 * (x[0] - 3.0);
///     Ok((x[0] - 3.0).powi(2))
/// });
/// let outcome = Driver::new(Limits::default()).minimize(&objective, Solver::Lbfgs, &[0.0]);
/// assert!(outcome.unwrap_err().to_string().contains("tangled"));
/// ```
pub struct Fallible<F> {
    function: RefCell<F>,
    failure: RefCell<Option<Cause>>,
}

impl<F> Fallible<F> {
    /// Takes `function(weights, gradient)`.
    pub fn new(function: F) -> Self {
        Self { function: RefCell::new(function), failure: RefCell::new(None) }
    }
}

impl<F, E> Objective for Fallible<F>
where
    F: FnMut(&[f64], &mut [f64]) -> Result<f64, E>,
    E: Into<Cause>,
{
    fn gradient(&self, weights: &[f64], gradient: &mut [f64]) -> Value {
        if self.failure.borrow().is_none() {
            match self.function.borrow_mut()(weights, gradient) {
                Ok(value) => return value.into(),
                Err(cause) => *self.failure.borrow_mut() = Some(cause.into()),
            }
        }
        f64::NAN.into()
    }

    fn check(&self) -> Result<()> {
        match self.failure.take() {
            Some(cause) => Err(Error::Evaluation(cause)),
            None => Ok(()),
        }
    }
}
