//! Trains one network. It knows nothing of folds, ensembles or options.
//!
//! [`train`] takes a [`Problem`], which is what to minimise; a [`TrainState`], which is all that carries over from one
//! call to the next; and a [`Budget`]. A [`Learner`] adds the rounds between which the evidence sets the decay.
//!
//! | Loop | One turn is | Between turns | File |
//! |---|---|---|---|
//! | Rounds | One setting of the hyperparameters | The evidence sets them anew | `rounds.rs` |
//! | Stages | One method on one objective | More rows, better curvature or more precision | `continuation.rs` |
//! | Iterations | One step | The driver checks the limits | `optimize/driver.rs` |
//!
//! Those are for dense networks. `basis` and `rules` train the two other kinds.

mod basis;
mod budget;
mod continuation;
mod evidence;
mod fidelity;
mod gradient_check;
mod hyperparameters;
mod learner;
mod local;
mod monitor;
mod problem;
mod rounds;
mod rows;
mod rules;
mod state;
#[cfg(test)]
pub mod testing;

pub use self::basis::{BasisFit, BasisUncertainty, RoughFit, Samples};
pub use self::budget::{Budget, Clock};
pub use self::fidelity::{Fidelity, SolverConfig};
pub use self::hyperparameters::Regularizer;
pub use self::learner::{HeldOut, Learner, Start, TrainConfig};
pub use self::local::LocalProblem;
pub use self::monitor::{Checkpoints, Monitor, Progress, Span};
pub use self::problem::{Precision, Problem, ProblemSize, StageObjective};
pub use self::rows::{Encoded, Subset};
pub use self::rules::Booster;
pub use self::state::{Observer, TrainState, Unobserved, train};
use crate::model::Network;

/// A finished network that is not dense.
pub struct Solution {
    pub network: Network,
    /// For each of its bases, if they are smooth.
    pub uncertainties: Vec<BasisUncertainty>,
}

impl From<Network> for Solution {
    fn from(network: Network) -> Self {
        Self { network, uncertainties: Vec::new() }
    }
}
