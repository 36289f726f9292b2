//! All of a model but its tensors, as its file holds it.

use serde::{Deserialize, Serialize};

use super::columns::SavedSchema;
use super::errors::{SavedSeriesErrors, SavedSummary, SavedUncertainty};
use super::networks::SavedNetwork;
use super::options::SavedOptions;
use super::saved::Saved;
use crate::data::{Lags, NumericColumn, Schema};
use crate::model::{Model, ModelKind, Network, Series, Summary};
use crate::options::Options;

#[derive(Serialize, Deserialize)]
pub struct Description {
    schema: SavedSchema,
    networks: Vec<SavedNetwork>,
    options: SavedOptions,
    summary: SavedSummary,
    trust: Option<SavedUncertainty>,
    series: Option<SavedSeries>,
}

/// The scaling of the outside inputs is not here: the schema has it, at each of their lags.
#[derive(Serialize, Deserialize)]
struct SavedSeries {
    inputs: Vec<String>,
    lags: Vec<usize>,
    input_lags: Vec<usize>,
    sequence: Option<String>,
    time: Option<String>,
    /// Since format 2.
    step: Option<f64>,
    horizon: Option<usize>,
    errors: Vec<SavedSeriesErrors>,
    growth: Vec<Vec<f64>>,
}

/// A model as its description has it: not yet checked, and without its tensors.
pub struct Parts {
    pub schema: Schema,
    pub networks: Vec<Network>,
    pub kind: ModelKind,
    pub options: Options,
    pub summary: Summary,
}

impl Description {
    pub fn of(model: &Model) -> Self {
        Self {
            schema: Saved::save(&model.schema),
            networks: model.networks().iter().map(Saved::save).collect(),
            options: Saved::save(&model.options),
            summary: Saved::save(&model.summary),
            trust: model.uncertainty().map(Saved::save),
            series: model.series().map(SavedSeries::of),
        }
    }

    /// The same with any very long history thinned.
    pub fn thinned(mut self) -> Self {
        for network in &mut self.networks {
            network.training.thin();
        }
        self
    }

    /// `None` if it describes no kind of model.
    pub fn restore(self) -> Option<Parts> {
        let schema = self.schema.restore();
        let kind = match (self.trust, self.series) {
            (uncertainty, None) => ModelKind::Table(uncertainty.restore()),
            (None, Some(series)) => ModelKind::Series(series.restore(&schema)?),
            (Some(_), Some(_)) => return None,
        };
        Some(Parts {
            schema,
            networks: self.networks.restore(),
            kind,
            options: self.options.restore(),
            summary: self.summary.restore(),
        })
    }
}

impl SavedSeries {
    fn of(series: &Series) -> Self {
        Self {
            inputs: series.inputs.iter().map(|input| input.name.clone()).collect(),
            lags: series.lags.outputs.clone(),
            input_lags: series.lags.inputs.clone(),
            sequence: series.sequence.clone(),
            time: series.time.clone(),
            step: series.step,
            horizon: series.horizon,
            errors: Saved::save(&series.errors),
            growth: series.rmse_by_horizon.clone(),
        }
    }

    fn restore(self, schema: &Schema) -> Option<Series> {
        let output_taps = schema.targets.quantities().len() * self.lags.len();
        let input = |(index, name): (usize, String)| {
            let first_tap = schema.inputs.get(output_taps + index * self.input_lags.len())?;
            Some(NumericColumn { name, ..first_tap.numeric()?.clone() })
        };
        Some(Series {
            inputs: self.inputs.into_iter().enumerate().map(input).collect::<Option<_>>()?,
            lags: Lags { outputs: self.lags, inputs: self.input_lags },
            sequence: self.sequence,
            time: self.time,
            step: self.step,
            horizon: self.horizon,
            errors: self.errors.restore(),
            rmse_by_horizon: self.growth,
        })
    }
}
