//! What a user may choose about a fit. Every default of every interface is here.

use serde::{Deserialize, Serialize};

use crate::data::Task;
use crate::network::Activation;
use crate::optimize::{Settings, Solver};
use crate::{Classic, Error, Result};

/// The most units in a layer, and the most layers.
pub(crate) const MAX_UNITS: usize = 1_000_000;
pub(crate) const MAX_LAYERS: usize = 100;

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
    /// Units in each hidden layer; an empty list gives a linear model.
    pub hidden_layer_sizes: Option<Vec<usize>>,
    /// The hidden units' activation.
    pub activation: Activation,
    /// The optimizer. A named one is never replaced.
    pub solver: Option<Solver>,
    /// The settings that particular solvers have.
    pub settings: Settings,
    /// Weight decay: α/2 times the sum of squared weights, biases excluded, joins the loss summed over
    /// the standardised rows. With a `goal` or a solver from the papers, the default is 0.
    pub alpha: Option<f64>,
    /// Factors on the rows of each class.
    pub class_weight: Option<ClassWeight>,
    /// Stop at this training loss: mean squared error in the user's units, or mean log-loss.
    pub goal: Option<f64>,
    /// The most iterations.
    pub max_iter: Option<usize>,
    /// The most seconds.
    pub max_time: Option<f64>,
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
        require("patience", self.patience, "1 or more", |patience| *patience > 0)?;
        self.settings.check()?;
        self.classic.check()?;
        let sizes = format!("at most {MAX_LAYERS} layers of 1 to {MAX_UNITS} units");
        require("hidden_layer_sizes", self.hidden_layer_sizes.as_ref(), &sizes, |sizes| {
            sizes.len() <= MAX_LAYERS && sizes.iter().all(|size| (1..=MAX_UNITS).contains(size))
        })
    }
}

pub(crate) fn require<T: std::fmt::Debug>(
    name: &'static str,
    value: Option<T>,
    rule: &str,
    holds: impl Fn(&T) -> bool,
) -> Result<()> {
    match value {
        Some(value) if !holds(&value) => Err(Error::option(name, format!("must be {rule}, not {value:?}"))),
        _ => Ok(()),
    }
}
