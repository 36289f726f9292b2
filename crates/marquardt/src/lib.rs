//! Fits small and medium feedforward networks to tables, with optimizers that need no learning rate.
//!
//! ```
//! use marquardt::ndarray::Array2;
//! use marquardt::{Dataset, Model, Options};
//!
//! let x = Array2::from_shape_fn((100, 1), |(row, _)| row as f64 / 20.0);
//! let y = x.sin();
//! let model = marquardt::fit(&Dataset::new(x.view(), y.view()), &Options::default())?;
//! assert!((model.predictor().predict(&[1.0])?[0] - 1f64.sin()).abs() < 1e-3);
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("sine.mq");
//! model.save(&path)?;
//! let table = x.view().into();
//! assert_eq!(Model::load(&path)?.predict(&table)?, model.predict(&table)?);
//! # Ok::<(), marquardt::Error>(())
//! ```
//!
//! The root has what it takes to ask for a model. [`data`] and [`model`] have the types that describe one, and
//! [`optimize`] has the minimisers, which also work on functions of your own.
//!
//! With no cargo features, the library trains, predicts, saves and loads. `read`, `excel`, `parquet`, `export`,
//! `report` and `system-memory` add the rest, and are on by default.

// Readers and writers use helpers of the core, which are idle in a build without them.
#![cfg_attr(
    not(all(feature = "excel", feature = "parquet", feature = "export", feature = "report")),
    allow(dead_code, unused_imports)
)]

mod cholesky;
pub mod compare;
pub mod data;
mod describe;
mod dynamics;
mod error;
mod example;
#[cfg(feature = "export")]
pub mod export;
mod fit;
mod likelihood;
mod loss;
mod memory;
mod message;
pub mod model;
mod named;
mod network;
#[cfg(feature = "read")]
pub mod opt;
pub mod optimize;
mod options;
#[cfg(feature = "excel")]
mod output;
mod parallel;
mod policy;
mod random;
#[cfg(feature = "read")]
mod read;
mod recipe;
#[cfg(feature = "report")]
mod report;
mod select;
mod simd;
mod stats;
mod stop;
mod text;
mod tiles;
mod train;
mod value_scale;
mod writing;

pub use compare::{Comparer, Comparison, Study, compare};
pub use data::{Coding, Column, ColumnOptions, Dataset, Roles, Table, Task};
pub use error::{Error, Place, Result};
#[cfg(feature = "export")]
pub use export::{Export, Format};
pub use fit::{Trainer, fit};
pub use likelihood::ErrorLoss;
pub use message::{Message, Remedy, Wording};
pub use model::{Model, Predictor, Score, Summary};
pub use ndarray;
pub use network::Activation;
pub use optimize::{Solver, Stop};
pub use options::{ClassWeight, Classic, NARX, Options};
pub use parallel::{Cancel, with_threads};
#[cfg(feature = "read")]
pub use read::Reader;
pub use recipe::Recipe;
pub use train::{Checkpoints, Progress};

/// What the command line and the Python package share. No part of the API.
#[doc(hidden)]
pub mod front_end {
    pub use crate::example::{example_csv, example_series_csv};
    #[cfg(feature = "excel")]
    pub use crate::output::Output;
    pub use crate::parallel::thread_count;
    pub use crate::stats::argmax;
    pub use crate::writing::write_new;

    pub mod describe {
        pub use crate::describe::*;
    }

    pub mod text {
        pub use crate::text::*;
    }
}

/// What the benchmarks time and tune. No part of the API.
#[doc(hidden)]
pub mod internals {
    pub use crate::likelihood::{SoftmaxLoss, SquaredLoss};
    pub use crate::loss::{Criterion, Evaluate};
    pub use crate::network::{NetworkObjective, pair_count};
    pub use crate::parallel::run;
    pub use crate::policy::Policy;
    pub use crate::simd::Real;
    pub use crate::tiles::{Field, Rows, Source, TileRows, Tiles};
}

/// Runs the guide's examples with the other doctests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Guide;
