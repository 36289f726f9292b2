//! The methods by name.

use super::bfgs::Bfgs;
use super::conjugate_gradient::{ConjugateGradient, Formula};
use super::incremental_descent::IncrementalDescent;
use super::incremental_levenberg::IncrementalLevenberg;
use super::lbfgs::Lbfgs;
use super::le::Le;
use super::levenberg::Levenberg;
use super::lm::Lm;
use super::powell::Powell;
use super::rprop::Rprop;
use super::scg::Scg;
use super::steepest_descent::SteepestDescent;
use super::{DampingScale, Method, Objective, Settings};
use crate::error::Result;
use crate::named::named_enum;

named_enum! {
    /// A method of minimisation.
    pub enum Solver for "solver" {
        /// Levenberg-Marquardt with Nielsen's damping and geodesic acceleration.
        Lm = "lm",
        /// Limited-memory BFGS.
        Lbfgs = "lbfgs",
        /// Steepest descent with a golden-section search and momentum.
        SteepestDescent = "steepest-descent",
        /// Gradient descent row by row, with a learning rate and momentum.
        IncrementalDescent = "incremental-descent",
        /// Conjugate gradients by Fletcher and Reeves's formula.
        CgFletcherReeves = "cg-fletcher-reeves",
        /// Conjugate gradients by Polak and Ribière's formula.
        CgPolakRibiere = "cg-polak-ribiere",
        /// Conjugate gradients by Beale and Sorenson's formula.
        CgBealeSorenson = "cg-beale-sorenson",
        /// Conjugate gradients by Perry's formula.
        CgPerry = "cg-perry",
        /// Le's conjugate gradients, whose line searches use values alone.
        CgLe = "cg-le",
        /// Beale's conjugate gradients with Powell's restarts.
        CgPowell = "cg-powell",
        /// Møller's scaled conjugate gradients.
        Scg = "scg",
        /// Gauss-Newton damped by λI.
        Levenberg = "levenberg",
        /// Gauss-Newton damped by λ·diag(JᵀJ).
        Marquardt = "marquardt",
        /// Levenberg's method row by row, with a recursive inverse.
        IncrementalLevenberg = "incremental-levenberg",
        /// BFGS with a dense inverse curvature.
        Bfgs = "bfgs",
        /// Resilient propagation, iRprop+.
        Rprop = "rprop",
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
        settings.check()?;
        let damping = settings.damping;
        let divisor = objective.divisor();
        let conjugate = |formula: Formula| Box::new(ConjugateGradient::new(formula, dimension));
        Ok(match self {
            Self::Lm => {
                let damping = damping.map(|damping| damping / divisor);
                Box::new(Lm::new(objective.gauss_newton_model()?, dimension).with_damping(damping))
            }
            Self::Lbfgs => Box::new(Lbfgs::new(dimension)),
            Self::SteepestDescent => Box::new(SteepestDescent::new(dimension, settings.momentum)),
            Self::IncrementalDescent => {
                Box::new(IncrementalDescent::new(objective.terms()?, dimension, settings))
            }
            Self::CgFletcherReeves => conjugate(Formula::FletcherReeves),
            Self::CgPolakRibiere => conjugate(Formula::PolakRibiere),
            Self::CgBealeSorenson => conjugate(Formula::BealeSorenson),
            Self::CgPerry => conjugate(Formula::Perry { divisor }),
            Self::CgLe => Box::new(Le::new(dimension)),
            Self::CgPowell => Box::new(ConjugateGradient::new(Powell::new(dimension), dimension)),
            Self::Scg => Box::new(Scg::new(dimension, damping, divisor)),
            Self::Levenberg => {
                Box::new(Levenberg::new(objective, DampingScale::Identity, dimension, damping)?)
            }
            Self::Marquardt => {
                Box::new(Levenberg::new(objective, DampingScale::Diagonal, dimension, damping)?)
            }
            Self::IncrementalLevenberg => {
                Box::new(IncrementalLevenberg::new(objective.terms()?, dimension, settings)?)
            }
            Self::Bfgs => Box::new(Bfgs::new(dimension)?),
            Self::Rprop => Box::new(Rprop::new(dimension)),
        })
    }

    /// The fields of [`Settings`] that it uses.
    pub fn settings(self) -> &'static [&'static str] {
        match self {
            Self::SteepestDescent => &["momentum"],
            Self::IncrementalDescent => &["learning_rate", "momentum"],
            Self::IncrementalLevenberg => &["p0", "forgetting_factor", "damping"],
            Self::Lm | Self::Scg | Self::Levenberg | Self::Marquardt => &["damping"],
            _ => &[],
        }
    }

    /// Whether the objective may rise for a while in its ordinary course.
    pub fn may_rise(self) -> bool {
        matches!(
            self,
            Self::SteepestDescent | Self::IncrementalDescent | Self::IncrementalLevenberg | Self::Rprop
        )
    }

    /// Whether an iteration builds a whole curvature matrix, and so does the work of many others.
    pub fn is_second_order(self) -> bool {
        matches!(self, Self::Lm | Self::Levenberg | Self::Marquardt | Self::IncrementalLevenberg)
    }
}
