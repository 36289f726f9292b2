//! Feedforward networks as objectives: their shape, passes over tiles of rows, and curvature.

mod activation;
mod dual;
mod effective_parameters;
mod kronecker;
mod loss;
mod objective;
mod pairs;
mod pass;
mod primal;
mod residuals;
mod row;
mod shape;
mod start;
#[cfg(test)]
mod tests;

pub use activation::Activation;
pub use effective_parameters::counting_cost;
pub use kronecker::Kronecker;
pub use loss::{Criterion, Loss};
pub use objective::{NetworkObjective, matrix_cost};
pub use pairs::pair_count;
pub use pass::{Order, Packed, Pass};
pub use residuals::balanced_loss;
pub use shape::{Layer, Shape};
pub use start::starting_weights;
