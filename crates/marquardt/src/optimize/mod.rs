//! Minimisers that know nothing of networks: give one an [`Objective`] of your own, or
//! [`Residuals`] in [`LeastSquares`].
//!
//! A [`Method`] only takes steps. The [`Driver`] decides when to stop and keeps the best point:
//! [`Driver::minimize`] runs a [`Solver`] by name, and [`Driver::run`] a method of your own.
//!
//! ```
//! use marquardt::optimize::{Driver, Limits, Objective, Solver, Value};
//!
//! struct Bowl;
//!
//! impl Objective for Bowl {
//!     fn gradient(&self, x: &[f64], gradient: &mut [f64]) -> Value {
//!         gradient.copy_from_slice(&[2.0 * (x[0] - 3.0), 8.0 * x[1]]);
//!         Value::from((x[0] - 3.0).powi(2) + 4.0 * x[1] * x[1])
//!     }
//! }
//!
//! let outcome = Driver::new(Limits::default()).minimize(&Bowl, Solver::Lbfgs, &[0.0, 1.0])?;
//! assert!((outcome.weights[0] - 3.0).abs() < 1e-8);
//! # Ok::<(), marquardt::Error>(())
//! ```

mod bfgs;
mod conjugate_gradient;
mod driver;
mod fallible;
mod hybrid;
mod incremental_descent;
mod incremental_levenberg;
mod lbfgs;
mod le;
mod le_search;
mod least_squares;
mod levenberg;
mod line;
mod line_search;
mod lm;
mod method;
mod objective;
mod powell;
mod preconditioned;
mod rprop;
mod scg;
mod settings;
mod solver;
mod steepest_descent;
mod symmetric;

pub use driver::{Driver, Limits, Outcome, ValidationLoss};
pub use fallible::Fallible;
pub(crate) use hybrid::Hybrid;
pub use least_squares::{LeastSquares, Residuals};
pub(crate) use lm::Lm;
pub use method::{Damping, Method, Point, Step};
pub use objective::{DampingScale, FiniteSum, GaussNewtonModel, Objective, Term, Value};
pub(crate) use preconditioned::{Preconditioned, Preconditioner};
pub use settings::Settings;
pub use solver::Solver;

pub use crate::stop::{Iteration, Stop};
pub use crate::value_scale::ValueScale;
