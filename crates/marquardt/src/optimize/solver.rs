//! The methods by name.

use super::lbfgs::Lbfgs;
use super::lm::Lm;
use super::{Method, Objective, Settings};
use crate::Result;
use crate::named::named_enum;

named_enum! {
    /// A method of minimisation.
    pub enum Solver for "solver" {
        /// Levenberg-Marquardt with Nielsen's damping and geodesic acceleration.
        Lm = "lm",
        /// Limited-memory BFGS.
        Lbfgs = "lbfgs",
    }
}

impl Solver {
    /// The method, ready to run on `objective`, which has `dimension` variables.
    pub fn method<'a>(
        self,
        objective: &'a dyn Objective,
        dimension: usize,
        settings: &Settings,
    ) -> Result<Box<dyn Method + 'a>> {
        Ok(match self {
            Self::Lm => {
                Box::new(Lm::new(objective.linearization()?, dimension).with_damping(settings.damping))
            }
            Self::Lbfgs => Box::new(Lbfgs::new(dimension)),
        })
    }

    /// Whether an iteration builds and factors a curvature matrix, and so does the work of many others.
    pub fn is_second_order(self) -> bool {
        self == Self::Lm
    }
}
