//! Fits small and medium feedforward networks to tables, with optimizers that need no learning rate.
//!
//! ```
//! use marquardt::{Model, Options, Reader};
//!
//! let table = Reader::default().read_bytes(marquardt::example_csv(200, 0).as_bytes(), "throws.csv")?;
//! let model = marquardt::fit(&table.with_targets(&["range_m"])?, &Options::default())?;
//! let ranges = model.predict(&table)?;
//! assert_eq!(ranges.dim(), (200, 1));
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("throws.mq");
//! model.save(&path)?;
//! assert_eq!(Model::load(&path)?.predict(&table)?, ranges);
//! # Ok::<(), marquardt::Error>(())
//! ```
//!
//! Arrays are borrowed as they are: give [`Dataset::new`] two views from [`ndarray`]. The minimisers
//! also work on functions of your own: see [`optimize`].

mod cholesky;
mod data;
pub mod describe;
mod error;
mod export;
mod fit;
mod memory;
mod message;
mod model;
mod named;
mod network;
pub mod opt;
pub mod optimize;
mod options;
#[cfg(feature = "excel")]
mod output;
mod parallel;
mod random;
mod read;
mod report;
mod series;
mod simd;
pub mod text;
mod tiles;
mod writing;

pub use data::{
    Category, Cell, Classes, Coding, Column, ColumnOptions, Dataset, Decimal, Encoding, Feature, Input,
    Layout, NumericColumn, Overview, Reason, Roles, Schema, Table, Targets, Task, Transform, example_csv,
    example_series_csv,
};
pub use error::{Error, Place, Result};
pub use export::{Cost, Export, Format};
pub use fit::comparison::{Comparison, Run, Trial};
pub use fit::{Checkpoints, Comparer, Progress, Study, Trainer, compare, fit};
pub use message::{Message, Remedy, Wording};
pub use model::{
    ClassScore, Estimate, Evidence, Flag, FoldedLayer, Intervals, Model, Network, PermutationImportance,
    Prediction, QuantityScore, Score, Series, SeriesErrors, SplitKind, Summary, Tap, Training, WorstRow,
    argmax,
};
pub use ndarray;
pub use network::{Activation, Layer, Shape};
pub use optimize::{Solver, Stop};
pub use options::{ClassWeight, Classic, ErrorLoss, Options};
pub use output::Output;
pub use parallel::{Cancel, thread_count, with_threads};
pub use read::Reader;
pub use series::{Forecast, NARX, SeriesScore};
pub use writing::write_new;

/// What the kernel benchmark times. No part of the API.
#[doc(hidden)]
pub mod internals {
    pub use crate::network::{Criterion, Loss, NetworkObjective, pair_count};
    pub use crate::parallel::run;
    pub use crate::simd::Real;
    pub use crate::tiles::{Field, Rows, Source, TileRows, Tiles};
}

/// Runs the guide's example with the other doctests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Guide;
