//! The real command, run in scratch folders. One binary, since each takes long to link.

mod bad_input;
mod classes;
mod common;
mod compare;
mod defaults;
mod labels;
mod layouts;
mod losses;
mod opt;
mod process;
mod public_data;
mod quantities;
mod readme;
mod saved;
mod saving;
mod tables;
mod thesis;
