//! Named columns, and their way to the numbers that a network sees and back.

mod check;
mod coding;
mod csv;
mod encoded;
mod example;
mod file;
mod free_format;
mod moments;
pub(crate) mod patterns;
mod repeats;
mod schema;
mod table;
mod warp;

pub use coding::Coding;
pub(crate) use coding::REACHABLE;
pub(crate) use encoded::Encoded;
pub use example::example_csv;
pub(crate) use free_format::Numbers;
pub use patterns::Layout;
pub use schema::{Classes, Quantity, Schema, Targets, Task};
pub(crate) use schema::{Scaling, infer_task};
pub use table::{Column, Dataset, Table};
pub use warp::{Ramp, Warp};
