//! Feedforward networks as objectives: their shape, passes over tiles of rows, and curvature.

mod activation;
mod basis;
mod dual;
mod effective_parameters;
mod kronecker;
mod objective;
mod pairs;
mod pass;
mod primal;
mod row;
pub mod rules;
mod shape;
mod start;
mod sum;
#[cfg(test)]
mod tests;

pub use activation::Activation;
pub use basis::{Basis, Bump, unit_count};
pub use kronecker::{Kronecker, WIDEST_FACTOR};
pub use objective::{NetworkObjective, has_uniform_curvature, matrix_cost};
pub use pairs::pair_count;
pub use pass::{Order, Packed, Pass};
pub use rules::Rule;
pub use shape::{Layer, Shape};
pub use start::Initialization;
pub use sum::{Addend, NetworkSum, SumPass};
