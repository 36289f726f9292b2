//! A fitted model. It never changes, and takes and gives the user's own units and column names.

mod collinearity;
mod file;
mod fingerprints;
mod flags;
mod folded;
mod graph;
mod importance;
mod leverage;
mod predict;
mod predictor;
mod score;
mod series;
mod summary;
mod training;
mod uncertainty;

pub(crate) use self::fingerprints::fingerprints;
pub use self::flags::Flag;
pub use self::folded::FoldedLayer;
pub use self::graph::Network;
pub(crate) use self::graph::{Graph, sum_of};
pub use self::importance::PermutationImportance;
pub(crate) use self::leverage::Leverage;
pub(crate) use self::predict::Detail;
pub use self::predict::{Intervals, Prediction};
pub use self::predictor::Predictor;
pub(crate) use self::series::{ErrorSums, Simulation};
pub use self::series::{Forecast, Series, SeriesErrors, SeriesScore};
pub use self::summary::{Estimate, Summary};
pub use self::training::{Evidence, Training};
pub(crate) use self::uncertainty::{BasisPosterior, Calibration, HeldOutError, Uncertainty, mixed_leverage};
pub use crate::likelihood::{ClassScore, Interval, QuantityScore, Score, WorstRow};
pub use crate::network::{Basis, Bump, Layer, Rule, Shape};
use std::sync::Arc;

use crate::data::{Dataset, Schema, Table};
use crate::error::Result;
use crate::likelihood::Likelihood;
use crate::options::Options;
use crate::tiles::Rows;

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
    pub(crate) likelihood: Arc<dyn Likelihood>,
    pub(crate) graph: Graph,
    pub(crate) kind: ModelKind,
    pub(crate) options: Options,
    pub(crate) summary: Summary,
}

/// What a model's graph is applied to.
#[derive(Clone, Debug)]
pub(crate) enum ModelKind {
    /// Each row of a table by itself. It has an uncertainty if any rows were held out.
    Table(Option<Uncertainty>),
    /// The earlier steps of a record, to give the next one.
    Series(Series),
}

impl Model {
    /// Its columns. The inputs of a series model are its columns at each of their lags.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The networks whose outputs it sums by their shares, the best first. In a series model, the last is the linear
    /// path, which has a share of 1 beside the mean of the others.
    pub fn networks(&self) -> &[Network] {
        self.graph.networks()
    }

    /// How its best network was trained.
    pub fn training(&self) -> &Training {
        &self.networks()[0].training
    }

    /// Each target's noise, as a standard deviation in its own units or, with `log_target`, as a share.
    /// Empty for classes, and unless the evidence set the decay.
    pub fn noise(&self) -> Vec<f64> {
        let Some(noise) = self.likelihood.noise_model() else { return Vec::new() };
        let of_target = |target: usize| {
            let variance = self.mean_evidence(|evidence| evidence.reported_variance(target))?;
            let reported = noise.reported_noise(target, variance);
            if !self.chose_log_targets() {
                return Some(reported);
            }
            // The root mean square of a log-normal target turns a share of it into its own units.
            let column = &self.schema.targets.quantities()[target];
            Some(reported * (column.center + column.scale.powi(2)).exp().min(column.highest))
        };
        (0..noise.targets()).filter_map(of_target).collect()
    }

    /// Whether the fit took the targets in logarithms without being asked to. Its predictions are then means, and its
    /// loss and noise are in the targets' own units.
    pub fn chose_log_targets(&self) -> bool {
        self.schema.has_log_targets() && !self.options.log_target
    }

    /// How many weights the data determine, on average over the networks whose decay the evidence set.
    pub fn effective_weights(&self) -> Option<f64> {
        self.mean_evidence(|evidence| Some(evidence.effective_weights).filter(|&count| count > 0.0))
    }

    fn mean_evidence(&self, figure: impl Fn(&Evidence) -> Option<f64>) -> Option<f64> {
        let mut sum = 0.0;
        let mut shares = 0.0;
        for network in self.networks() {
            if let Some(figure) = network.training.evidence.as_ref().and_then(&figure) {
                sum += network.share * figure;
                shares += network.share;
            }
        }
        if shares > 0.0 { Some(sum / shares) } else { None }
    }

    /// Its lags and errors, if it is of a time series.
    pub fn series(&self) -> Option<&Series> {
        match &self.kind {
            ModelKind::Table(_) => None,
            ModelKind::Series(series) => Some(series),
        }
    }

    /// The options that it was fitted with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// What it was trained on, and how well it fits that.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    pub(crate) fn uncertainty(&self) -> Option<&Uncertainty> {
        match &self.kind {
            ModelKind::Table(uncertainty) => uncertainty.as_ref(),
            ModelKind::Series(_) => None,
        }
    }

    /// The inputs of its graph, for each row of a user's table.
    fn graph_inputs<'a>(&self, table: &Table<'a>) -> Result<Table<'a>> {
        match &self.kind {
            ModelKind::Table(_) => self.schema.inputs_of(table, &Rows::All(table.rows())),
            ModelKind::Series(_) => Ok(self.read_record(table)?.lagged()),
        }
    }

    /// The inputs of its graph with their targets, and the rows that have both.
    pub(crate) fn align<'a>(&self, data: &Dataset<'a>) -> Result<(Dataset<'a>, Rows)> {
        match &self.kind {
            ModelKind::Table(_) => self.schema.align(data),
            ModelKind::Series(_) => {
                let record = self.read_record(&data.joined())?;
                let aligned = Dataset::new(record.lagged(), record.targets());
                let rows = aligned.usable_rows()?;
                Ok((aligned, rows))
            }
        }
    }
}
