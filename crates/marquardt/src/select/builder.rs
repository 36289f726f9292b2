//! Makes a model of a fit's networks, at its end or for a checkpoint.

use std::sync::Arc;

use super::folds::Folds;
use super::prepare::Prepared;
use crate::data::{FeatureMap, Schema};
use crate::likelihood::Likelihood;
use crate::model::{Graph, Model, ModelKind, Network, Summary, fingerprints};
use crate::recipe::Recipe;
use crate::train::Subset;

pub struct ModelBuilder<'a> {
    schema: &'a Schema,
    likelihood: &'a Arc<dyn Likelihood>,
    recipe: &'a Recipe,
    /// All but the loss and the estimate.
    pub summary: Summary,
}

impl<'a> ModelBuilder<'a> {
    pub fn new(prepared: &'a Prepared, folds: &Folds, recipe: &'a Recipe) -> Self {
        let summary = Summary {
            rows: folds.training.count(),
            copies: prepared.usable_rows - prepared.rows.count(),
            validation_rows: folds.validation.as_ref().map_or(0, Subset::count),
            fingerprints: fingerprints(&prepared.data, &prepared.rows),
            ..Summary::default()
        };
        Self { schema: &prepared.schema, likelihood: &prepared.likelihood, recipe, summary }
    }

    /// A model with no estimate of its error yet. `loss` is that on the training rows.
    pub fn model(&self, networks: Vec<Network>, loss: f64) -> Model {
        let mut schema = self.schema.clone();
        // Ramps that no network takes would only cost time.
        schema.features.truncate(networks.iter().map(|network| network.shape.inputs()).max().unwrap_or(0));
        Model {
            graph: Graph::new(FeatureMap::new(&schema), networks, self.likelihood.link()),
            likelihood: self.likelihood.clone(),
            kind: ModelKind::Table(None),
            options: self.recipe.recorded_options(schema.targets.task()),
            summary: Summary { loss, ..self.summary.clone() },
            schema,
        }
    }
}
