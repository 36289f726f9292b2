//! What a user may choose about a fit. `recipe` works out what each choice means, and what is done if it is left open.

mod classic;
mod narx;

use serde::{Deserialize, Serialize};

pub use self::classic::Classic;
pub use self::narx::NARX;
use crate::data::{ColumnOptions, Task};
use crate::error::{Error, Result, require};
use crate::likelihood::ErrorLoss;
use crate::network::Activation;
pub use crate::optimize::{Settings, Solver};

/// The most units in a layer, and the most layers.
pub(crate) const MAX_UNITS: usize = 1_000_000;
pub(crate) const MAX_LAYERS: usize = 100;

const MAX_NETWORKS: usize = 1000;

/// How much the rows of each class count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClassWeight {
    /// Every class counts as much in all as every other.
    Balanced,
    /// A factor for each label listed; others have 1.
    Given(std::collections::BTreeMap<String, f64>),
}

/// The settings of a fit. `None` leaves the choice to Marquardt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Whether to predict numbers or classes. By default it follows from the target.
    pub task: Option<Task>,
    /// What the user says of the columns.
    pub columns: ColumnOptions,
    /// Check the estimate of the error on new data by training afresh on this many folds; 0 never trains afresh for it.
    pub folds: Option<usize>,
    /// Take the rows as independent, even if their dates or errors show an order in time.
    pub independent: bool,
    /// Units in each hidden layer; an empty list gives a linear model.
    pub hidden_layer_sizes: Option<Vec<usize>>,
    /// How many networks are averaged.
    pub n_networks: Option<usize>,
    /// Give the best single network that has at most this many weights.
    pub max_weights: Option<usize>,
    /// Give a model whose derivatives are continuous.
    pub smooth: bool,
    /// Never take inputs in logarithms.
    pub raw_inputs: bool,
    /// Fit the targets' logarithms, so that predictions are positive and errors relative.
    pub log_target: bool,
    /// How errors in quantities are counted.
    pub loss: ErrorLoss,
    /// The hidden units' activation.
    pub activation: Activation,
    /// The optimizer. A named one is never replaced.
    pub solver: Option<Solver>,
    /// The settings that particular solvers have.
    pub settings: Settings,
    /// Weight decay: α/2 times the sum of squared weights, biases excluded, joins the loss summed over
    /// the standardised rows. By default the evidence sets it; with a `goal`, or a solver or
    /// setting from the papers, it is 0.
    pub alpha: Option<f64>,
    /// Factors on the rows of each class.
    pub class_weight: Option<ClassWeight>,
    /// Stop at this training loss: mean squared error in the user's units, or mean log-loss.
    pub goal: Option<f64>,
    /// The most iterations.
    pub max_iter: Option<usize>,
    /// The most seconds, with those of any `folds`. A limit that is not needed changes nothing.
    pub max_time: Option<f64>,
    /// A factor on the work that the size of the data usually sets. More may give a better model.
    pub effort: Option<f64>,
    /// Stop once ten iterations lower the objective by less than this share; 0 turns the test off.
    pub tol: Option<f64>,
    /// Hold back this share of the rows, and stop when their loss no longer improves.
    pub validation_fraction: Option<f64>,
    /// Iterations without a better validation loss after which to stop.
    pub patience: Option<usize>,
    /// The seed of the starting weights and of any split.
    pub seed: u64,
    /// The ways of the two papers' programs.
    pub classic: Classic,
}

impl Options {
    pub(crate) fn check(&self) -> Result<()> {
        for (name, value) in
            [("alpha", self.alpha), ("goal", self.goal), ("max_time", self.max_time), ("tol", self.tol)]
        {
            require(name, value, "a finite number, zero or more", |value| {
                value.is_finite() && *value >= 0.0
            })?;
        }
        require("validation_fraction", self.validation_fraction, "above 0 and below 1", |share| {
            0.0 < *share && *share < 1.0
        })?;
        require("effort", self.effort, "from 0.001 to 1000", |effort| (1e-3..=1e3).contains(effort))?;
        require("patience", self.patience, "1 or more", |patience| *patience > 0)?;
        require("folds", self.folds, "from 2 to 100, or 0", |&folds| folds != 1 && folds <= 100)?;
        self.settings.check()?;
        require("n_networks", self.n_networks, &format!("from 1 to {MAX_NETWORKS}"), |count| {
            (1..=MAX_NETWORKS).contains(count)
        })?;
        require(
            "n_networks",
            self.max_weights.and(self.n_networks),
            "1 when the weights are limited",
            |count| *count == 1,
        )?;
        if self.smooth && self.activation == Activation::Relu {
            return Err(Error::option(
                "smooth",
                "relu has a corner; choose another activation, such as softplus",
            ));
        }

        self.classic.check()?;
        let sizes = format!("at most {MAX_LAYERS} layers of 1 to {MAX_UNITS} units");
        require("hidden_layer_sizes", self.hidden_layer_sizes.as_ref(), &sizes, |sizes| {
            sizes.len() <= MAX_LAYERS && sizes.iter().all(|size| (1..=MAX_UNITS).contains(size))
        })
    }
}
