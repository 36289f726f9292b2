//! Whether the parts that a file describes fit together, as prediction assumes. A file may have been forged.

use super::description::Parts;
use crate::data::{Encoding, Feature, Input, MAX_LAG, Schema, Targets};
use crate::likelihood::Likelihood;
use crate::model::{BasisPosterior, Evidence, ModelKind, Network, Series};
use crate::network::{Basis, Layer};
use crate::options::MAX_UNITS;

/// A count of rows that later arithmetic cannot overflow on.
const MOST_ROWS: usize = usize::MAX / 4;

pub fn is_consistent(parts: &Parts, likelihood: &dyn Likelihood) -> bool {
    let Parts { schema, networks, kind, summary, .. } = parts;
    let has_networks =
        !networks.is_empty() && networks.iter().all(|network| network_fits(network, schema, likelihood));
    // The exports have room for the bases of one network.
    let with_bases = networks.iter().filter(|network| !network.bases.is_empty()).count();
    if !has_networks
        || with_bases > 1
        || !schema_is_whole(schema)
        || summary.rows.max(summary.copies) >= MOST_ROWS
    {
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
        ModelKind::Series(series) => {
            series_fits(series, schema) && networks.iter().all(|network| network.bases.is_empty())
        }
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
        let precisions =
            if network.bases.is_empty() { shape.layers.iter().map(Layer::fan_in).sum() } else { 0 };
        evidence.precisions.len() == precisions && evidence.noise.len() == noises
    };
    let basis_fits = |basis: &Basis| {
        let features = schema.plain_width();
        features > 0 && basis.inputs() == features && basis.amplitudes.len() == features && shape.is_linear()
    };
    !shape.layers.is_empty()
        && network.bases.iter().all(basis_fits)
        && shape.layers.iter().all(is_sized)
        && shape.layers.windows(2).all(|pair| pair[0].units == pair[1].inputs)
        && [schema.plain_width(), schema.features.len()].contains(&network.feature_count())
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
