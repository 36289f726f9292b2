//! The library through its public API. One binary, since each takes long to link.

mod common;
mod compare;
mod defaults;
mod degenerate;
mod ensemble;
mod fuzz;
mod layers;
mod model_file;
mod objective;
mod outliers;
mod parquet;
mod policy;
mod predictor;
mod scaling;
mod series;
mod stopping;
mod transforms;
mod weights;
