//! A fitted model. It never changes, and takes and gives the user's own units and column names.

mod correct;
mod file;
mod folded;
mod forward;
mod influence;
mod jacobian;
mod leverage;
mod predict;
mod score;
mod series;
mod uncertainty;

pub(crate) use series::MAX_LAG;
pub use series::{Series, SeriesErrors, Tap};

pub(crate) use correct::correct_rows;
pub use folded::FoldedLayer;
pub use influence::PermutationImportance;
pub(crate) use leverage::Leverage;
pub use predict::{Flag, Prediction, argmax};
pub use score::{ClassScore, QuantityScore, Score, WorstRow};
pub(crate) use uncertainty::{Calibration, Uncertainty, check_level, fingerprints, normal_reach};
pub use uncertainty::{Estimate, Intervals, SplitKind};

use crate::data::{NumericColumn, Schema};
use crate::network::Shape;
use crate::optimize::{Iteration, Stop};
use crate::options::Options;

/// One trained network. It works on standardised inputs and targets.
#[derive(Clone, Debug)]
pub struct Network {
    /// Its layers.
    pub shape: Shape,
    /// Its weights, layer by layer.
    pub weights: Vec<f64>,
    /// Its share of the model's prediction.
    pub share: f64,
    /// How it was trained.
    pub training: Training,
}

impl Network {
    /// Multiplies the outputs, which have no activation, by `factor`.
    pub(crate) fn scale_outputs(&mut self, factor: f64) {
        crate::simd::vectors::scale(&mut self.weights[self.shape.span(self.shape.layers.len() - 1)], factor);
    }
}

/// How one network was trained.
#[derive(Clone, Debug)]
pub struct Training {
    /// The method that ran.
    pub solver: String,
    /// The weight decay; if the evidence set it, a typical value.
    pub alpha: f64,
    /// What the evidence found, if it set the decay.
    pub evidence: Option<Evidence>,
    /// Why training ended.
    pub stop: Stop,
    /// The start and every iteration; for all but a model's best network, only the last. A file keeps an even
    /// selection of a very long history.
    pub history: Vec<Iteration>,
    /// Its loss on its own fold, at the start and after each of those iterations for as long as it held one out.
    pub fold_losses: Vec<f64>,
    /// If it was checked, the gradient's relative distance from finite differences at the start.
    pub gradient_error: Option<f64>,
}

impl Training {
    /// Iterations done.
    pub fn iterations(&self) -> usize {
        self.history.last().map_or(0, |last| last.iteration)
    }

    pub(crate) fn keep_last_iteration(&mut self) {
        self.history.drain(..self.history.len().saturating_sub(1));
        self.fold_losses.clear();
    }
}

/// What Bayesian regularisation found for one network.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// For each row of each layer's matrix, one over the variance expected of its weights.
    pub precisions: Vec<f64>,
    /// Each standardised target's noise variance, as the network was trained with it; empty for classes.
    pub noise: Vec<f64>,
    /// The same as its final residuals show it; empty if training did not come to its end.
    pub final_noise: Vec<f64>,
    /// How many of the weights the data determine.
    pub effective_weights: f64,
}

/// What a model was trained on, and how well it fits that.
#[derive(Clone, Debug)]
pub struct Summary {
    /// Rows trained on.
    pub rows: usize,
    /// Further rows that were copies of those, and were merged with them.
    pub copies: usize,
    /// Rows used to decide when to stop.
    pub validation_rows: usize,
    /// On the training rows: mean squared error in the user's units, or mean log-loss. Classes
    /// that are not coded as logits have the mean squared error of the outputs.
    pub loss: f64,
    /// The error to expect on new data, if any rows were held out to measure it.
    pub estimate: Option<Estimate>,
    /// Checksums of a few training rows, by which a test on those is recognised.
    pub(crate) fingerprints: Vec<u32>,
}

/// Trained networks together with the scaling of their columns. To keep one in a structure of your own, store
/// [`Model::to_bytes`]: serde would leave out the weights, so it is not offered.
///
/// ```compile_fail,E0277
/// fn stored(model: &marquardt::Model) -> String {
///     serde_json::to_string(model).unwrap()
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) schema: Schema,
    /// At least one, the best first.
    pub(crate) networks: Vec<Network>,
    pub(crate) options: Options,
    pub(crate) summary: Summary,
    /// What intervals and leverage need; only if rows were held out.
    pub(crate) uncertainty: Option<Uncertainty>,
    pub(crate) series: Option<Series>,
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

    /// Each target's noise, as a standard deviation in its own units or, for a log target, as a share.
    /// Empty for classes, and unless the evidence set the decay.
    pub fn noise(&self) -> Vec<f64> {
        let targets = self.schema.targets.quantities();
        let of_target = |(index, target): (usize, &NumericColumn)| {
            let variance =
                |evidence: &Evidence| evidence.final_noise.get(index).or(evidence.noise.get(index)).copied();
            Some(target.scale * self.mean_evidence(variance)?.sqrt())
        };
        targets.iter().enumerate().filter_map(of_target).collect()
    }

    /// How many weights the data determine, on average over the networks whose decay the evidence set.
    pub fn effective_weights(&self) -> Option<f64> {
        self.mean_evidence(|evidence| Some(evidence.effective_weights))
    }

    fn mean_evidence(&self, figure: impl Fn(&Evidence) -> Option<f64>) -> Option<f64> {
        let of_network =
            |network: &Network| Some((network.share, figure(network.training.evidence.as_ref()?)?));
        let figures = self.networks.iter().filter_map(of_network);
        let (shares, sum) =
            figures.fold((0.0, 0.0), |(shares, sum), (share, figure)| (shares + share, sum + share * figure));
        (shares > 0.0).then(|| sum / shares)
    }

    /// Its lags and errors, if it is of a time series.
    pub fn series(&self) -> Option<&Series> {
        self.series.as_ref()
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
