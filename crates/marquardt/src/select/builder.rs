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
    pub schema: &'a Schema,
    likelihood: &'a Arc<dyn Likelihood>,
    recipe: &'a Recipe,
    /// All but the loss and the estimate.
    pub summary: Summary,
}

impl<'a> ModelBuilder<'a> {
    pub fn new(prepared: &'a Prepared, folds: &Folds, recipe: &'a Recipe) -> Self {
        let summary = Summary {
            rows: folds.training.count(),
            copies: prepared.copies,
            validation_rows: folds.validation.as_ref().map_or(0, Subset::count),
            fingerprints: fingerprints(&prepared.data, &prepared.rows),
            ..Summary::default()
        };
        Self { schema: &prepared.schema, likelihood: &prepared.likelihood, recipe, summary }
    }

    /// Whether the targets are in logarithms, though the user did not ask for that.
    pub fn chose_log_targets(&self) -> bool {
        self.schema.has_log_targets() && !self.recipe.preprocessing.scaling.log_targets
    }

    /// A fit to logarithms with the noise σ predicts medians. The means are larger by a factor of exp(σ²/2), and this
    /// multiplies its predictions by that factor to a `power`.
    fn towards_means(&self, network: &mut Network, power: f64) {
        if !self.chose_log_targets() {
            return;
        }
        let Some(evidence) = &network.training.evidence else { return };
        let biases = &mut network.weights[network.shape.output_span()];
        for (index, (bias, target)) in biases.iter_mut().zip(self.schema.targets.quantities()).enumerate() {
            *bias += power * 0.5 * target.scale * evidence.reported_variance(index).unwrap_or(0.0);
        }
    }

    /// The networks of an earlier model, as they were before that model was made of them.
    pub fn as_trained(&self, model: &Model) -> Vec<Network> {
        let mut networks = model.networks().to_vec();
        for network in &mut networks {
            self.towards_means(network, -1.0);
        }
        networks
    }

    /// A model with no estimate of its error yet. `loss` is that on the training rows.
    pub fn model(&self, mut networks: Vec<Network>, loss: f64) -> Model {
        for network in &mut networks {
            self.towards_means(network, 1.0);
        }
        let mut schema = self.schema.clone();
        // Ramps that no network takes would only cost time.
        schema.features.truncate(networks.iter().map(|network| network.feature_count()).max().unwrap_or(0));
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
