//! All of a model but its tensors, as its file holds it.

use super::columns::SavedSchema;
use super::errors::*;
use super::networks::SavedNetwork;
use super::options::SavedOptions;
use super::saved::{Saved, saved_struct};
use crate::model::{Model, Series};

saved_struct! {
    Description for Model {
    schema: SavedSchema => schema,
    networks: Vec<SavedNetwork> => networks,
    options: SavedOptions => options,
    summary: SavedSummary => summary,
    trust: Option<SavedUncertainty> => uncertainty,
    series: Option<SavedSeries> => series,
    }
}
saved_struct! {
    SavedSeries for Series {
        inputs: Vec<String> => inputs,
        lags: Vec<usize> => lags,
        input_lags: Vec<usize> => input_lags,
        sequence: Option<String> => sequence,
        time: Option<String> => time,
        step: Option<f64> => step,
        horizon: Option<usize> => horizon,
        errors: Vec<SavedSeriesErrors> => errors,
        growth: Vec<Vec<f64>> => rmse_by_horizon,
    }
}
impl Description {
    pub fn for_file(model: &Model) -> Self {
        let mut description = Self::save(model);
        for network in &mut description.networks {
            network.training.thin();
        }
        description
    }
    pub fn into_model(self) -> Model {
        self.restore()
    }
}
impl Model {
    /// Everything but its weights, as the JSON that `docs/model-file.md` describes.
    pub fn description(&self) -> String {
        serde_json::to_string(&Description::save(self)).expect("a description is plain data")
    }
}
