//! The two papers' ways of coding classes, on logistic outputs and squared error. They have no formula, so they have
//! no derivatives and export only as JSON.

mod cutoff;
mod one_output;

pub use self::cutoff::Cutoff;
#[cfg(test)]
pub use self::cutoff::CutoffLoss;
pub use self::one_output::{OneOutput, REACHABLE};
