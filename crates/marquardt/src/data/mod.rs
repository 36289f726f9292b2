//! Named columns, and their way to the numbers that a network sees and back.

mod check;
mod csv;
mod encoded;
mod example;
mod moments;
mod schema;
mod table;

pub(crate) use encoded::Encoded;
pub use example::example_csv;
pub use schema::{Classes, Quantity, Schema, Targets, Task};
pub use table::{Column, Dataset, Table};
