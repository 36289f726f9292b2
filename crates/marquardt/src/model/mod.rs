//! A fitted model. It never changes, and takes and gives the user's own units and column names.

mod correct;
mod file;
mod folded;
mod predict;
mod score;

pub(crate) use correct::correct_rows;
pub use file::check_writable;
pub use folded::FoldedLayer;
pub use predict::likeliest;
pub use score::{ClassScore, QuantityScore, Score, WorstRow};
use serde::{Deserialize, Serialize};

use crate::Options;
use crate::data::Schema;
use crate::network::Shape;
use crate::optimize::{Iteration, Stop};

/// One trained network. It works on standardised inputs and targets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Network {
    /// Its layers.
    pub shape: Shape,
    /// Its weights, layer by layer. The model file holds them as tensors.
    #[serde(skip)]
    pub weights: Vec<f64>,
    /// Its share of the model's prediction.
    pub share: f64,
    /// How it was trained.
    pub training: Training,
}

/// How one network was trained.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Training {
    /// The method that ran.
    pub solver: String,
    /// The weight decay.
    pub alpha: f64,
    /// Why training ended.
    pub stop: Stop,
    /// The start and every iteration.
    pub history: Vec<Iteration>,
    /// If it was checked, the gradient's relative distance from finite differences at the start.
    pub gradient_error: Option<f64>,
}

impl Training {
    /// Iterations done.
    pub fn iterations(&self) -> usize {
        self.history.len().saturating_sub(1)
    }
}

/// What a model was trained on, and how well it fits that.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    /// Rows trained on.
    pub rows: usize,
    /// Rows used to decide when to stop.
    pub validation_rows: usize,
    /// On the training rows: mean squared error in the user's units, or mean log-loss. Classes
    /// that are not coded as logits have the mean squared error of the outputs.
    pub loss: f64,
}

/// Trained networks together with the scaling of their columns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    pub(crate) schema: Schema,
    /// At least one, the best first.
    pub(crate) networks: Vec<Network>,
    pub(crate) options: Options,
    pub(crate) summary: Summary,
}

impl Model {
    /// Its columns.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The networks whose predictions it averages, the best first.
    pub fn networks(&self) -> &[Network] {
        &self.networks
    }

    /// How its best network was trained.
    pub fn training(&self) -> &Training {
        &self.networks[0].training
    }

    /// The options that it was fitted with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// What it was trained on, and how well it fits that.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }
}
