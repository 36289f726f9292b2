//! Whether the parts that a file describes fit together, as prediction assumes. A file may have been forged.

use super::description::Parts;
use crate::data::{Encoding, Feature, Input, MAX_LAG, Schema, Targets};
use crate::likelihood::Likelihood;
use crate::model::{BasisPosterior, Evidence, ModelKind, Network, Series};
use crate::network::{Basis, Bump, Layer, rules};
use crate::options::MAX_UNITS;

/// A count of rows that later arithmetic cannot overflow on.
const MOST_ROWS: usize = usize::MAX / 4;

pub fn is_consistent(parts: &Parts, likelihood: &dyn Likelihood) -> bool {
    let Parts { schema, networks, kind, summary, .. } = parts;
    let has_networks =
        !networks.is_empty() && networks.iter().all(|network| network_fits(network, schema, likelihood));
    if !has_networks || !schema_is_whole(schema) || summary.rows.max(summary.copies) >= MOST_ROWS {
        return false;
    }
    match kind {
        ModelKind::Table(None) => true,
        ModelKind::Table(Some(uncertainty)) => {
            let targets = likelihood.noise_model().map_or(0, |noise| noise.targets());
            let posterior_fits = |posterior: &BasisPosterior| {
                posterior.leverage.fits(networks, 0) && posterior.shares.len() == targets
            };
            uncertainty.leverage.fits(networks, schema.plain_width())
                && uncertainty.posteriors.iter().all(posterior_fits)
                && uncertainty.calibrations.len() == targets
        }
        ModelKind::Series(series) => series_fits(series, schema) && networks.iter().all(Network::is_dense),
    }
}

fn schema_is_whole(schema: &Schema) -> bool {
    let has_values = |input: &Input| match input {
        Input::Number(column) => column.lowest <= column.highest,
        Input::Category(category) => !category.levels.is_empty(),
    };
    let has_source = |feature: &Feature| match (feature.encoding, schema.inputs.get(feature.input)) {
        (_, None) => false,
        (Encoding::Level { level }, Some(input)) => level < input.levels().len(),
        (Encoding::Missing, Some(_)) => true,
        (Encoding::Scaled | Encoding::Ramp { .. }, Some(input)) => input.numeric().is_some(),
    };
    let has_targets = match &schema.targets {
        Targets::Quantities(columns) => !columns.is_empty(),
        Targets::Classes(classes) => classes.labels.len() >= 2,
    };
    has_targets && schema.inputs.iter().all(has_values) && schema.features.iter().all(has_source)
}

fn network_fits(network: &Network, schema: &Schema, likelihood: &dyn Likelihood) -> bool {
    let shape = &network.shape;
    let is_sized =
        |layer: &Layer| (1..=MAX_UNITS).contains(&layer.inputs) && (1..=MAX_UNITS).contains(&layer.units);
    let evidence_fits = |evidence: &Evidence| {
        let noises = if likelihood.has_noise() { likelihood.criterion().target_weights.len() } else { 0 };
        let precisions = if network.is_dense() { shape.layers.iter().map(Layer::fan_in).sum() } else { 0 };
        evidence.precisions.len() == precisions && evidence.noise.len() == noises
    };
    let basis_fits = |basis: &Basis| {
        let inputs = basis.features.len();
        inputs > 0
            && basis.features.iter().all(|&feature| feature < schema.plain_width())
            && basis.lengths.len() == inputs
            && basis.amplitudes.len() == inputs
            && (basis.bump != Bump::Laplace || basis.amplitudes.iter().all(|&amplitude| amplitude == 1.0))
    };
    let takes_what_there_is = || {
        if network.is_dense() {
            return [schema.plain_width(), schema.features.len()].contains(&shape.inputs());
        }
        let output = shape.layers[0];
        let has_one_kind = network.bases.is_empty() || network.rules.is_empty();
        has_one_kind && shape.is_linear() && output.bias && output.activation.is_none()
    };
    !shape.layers.is_empty()
        && network.bases.iter().all(basis_fits)
        && rules::are_sound(&network.rules, schema.plain_width())
        && shape.layers.iter().all(is_sized)
        && shape.layers.windows(2).all(|pair| pair[0].units == pair[1].inputs)
        && takes_what_there_is()
        && shape.outputs() == likelihood.outputs()
        && network.training.evidence.as_ref().is_none_or(evidence_fits)
}

fn series_fits(series: &Series, schema: &Schema) -> bool {
    let lags = &series.lags;
    let outputs = schema.targets.quantities().len();
    let taps = outputs * lags.outputs.len() + series.inputs.len() * lags.inputs.len();
    outputs > 0
        && series.errors.len() == outputs
        && series.rmse_by_horizon.len() == outputs
        && series.rmse_by_horizon.iter().all(|errors| !errors.is_empty())
        && lags.outputs.iter().min().is_some_and(|&shortest| shortest > 0)
        && lags.depth() <= MAX_LAG
        && series.inputs.is_empty() == lags.inputs.is_empty()
        && series.horizon != Some(0)
        && schema.inputs.len() == taps
        && schema.features.len() == taps
        && schema.inputs.iter().all(|input| input.numeric().is_some())
}
