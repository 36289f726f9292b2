//! The library through its public API. One binary, since each takes long to link.

mod common;
mod compare;
mod model_file;
mod objective;
mod scaling;
mod stopping;
