//! The library through its public API. One binary, since each takes long to link.

mod common;
mod compare;
mod defaults;
mod degenerate;
mod ensemble;
mod fuzz;
mod model_file;
mod objective;
mod outliers;
mod parquet;
mod scaling;
mod stopping;
mod transforms;
mod weights;
