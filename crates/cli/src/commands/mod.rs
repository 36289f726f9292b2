//! One file for each command: its arguments, and what it does with them.

pub mod compare;
pub mod completions;
pub mod example;
pub mod export;
pub mod forecast;
pub mod opt;
pub mod predict;
pub mod report;
pub mod show;
pub mod test;
pub mod train;
