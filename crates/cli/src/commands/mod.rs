//! One file for each command: its arguments, and what it does with them.

pub mod example;
pub mod opt;
pub mod predict;
pub mod show;
pub mod test;
pub mod train;
