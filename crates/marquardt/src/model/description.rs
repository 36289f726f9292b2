//! All of a model but its weights, as its file holds it. The model itself does not go through serde, which would
//! lose those.

use serde::{Deserialize, Serialize};

use super::{Model, Network, Series, Summary, Training, Trust};
use crate::{Options, Schema, Shape};

/// The most iterations that a file lists. A million would pass the format's limit on its metadata.
const SAVED_ITERATIONS: usize = 20_000;

#[derive(Serialize, Deserialize)]
pub(super) struct Description {
    schema: Schema,
    networks: Vec<NetworkDescription>,
    options: Options,
    summary: Summary,
    trust: Option<Trust>,
    series: Option<Series>,
}

#[derive(Serialize, Deserialize)]
struct NetworkDescription {
    shape: Shape,
    share: f64,
    training: Training,
}

impl Description {
    fn of(model: &Model) -> Self {
        let network = |Network { shape, share, training, .. }: &Network| NetworkDescription {
            shape: shape.clone(),
            share: *share,
            training: training.clone(),
        };
        Self {
            schema: model.schema.clone(),
            networks: model.networks.iter().map(network).collect(),
            options: model.options.clone(),
            summary: model.summary.clone(),
            trust: model.trust.clone(),
            series: model.series.clone(),
        }
    }

    pub fn for_file(model: &Model) -> Self {
        let mut description = Self::of(model);
        description.networks.iter_mut().for_each(|network| thin(&mut network.training));
        description
    }

    /// The model, as yet without its weights.
    pub fn into_model(self) -> Model {
        let Self { schema, networks, options, summary, trust, series } = self;
        let network = |NetworkDescription { shape, share, training }| Network {
            shape,
            weights: Vec::new(),
            share,
            training,
        };
        Model {
            schema,
            networks: networks.into_iter().map(network).collect(),
            options,
            summary,
            trust,
            series,
        }
    }
}

/// Keeps evenly spaced iterations, and the last.
fn thin(training: &mut Training) {
    let Some(&last) = training.history.last().filter(|_| training.history.len() > SAVED_ITERATIONS) else {
        return;
    };
    let stride = training.history.len().div_ceil(SAVED_ITERATIONS - 1);
    training.history.pop();
    training.history = training.history.iter().copied().step_by(stride).chain([last]).collect();
    training.fold_losses = training.fold_losses.iter().copied().step_by(stride).collect();
}

impl Model {
    /// Everything but its weights, as the JSON that `docs/model-file.md` describes.
    pub fn description(&self) -> String {
        serde_json::to_string(&Description::of(self)).expect("a description is plain data")
    }
}
