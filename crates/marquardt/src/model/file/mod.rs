//! The model file: safetensors, with a tensor for each layer and all else in one JSON metadata entry.
//! `docs/model-file.md` describes the format.
//!
//! The file has structs of its own, so nothing outside this folder can change what it holds.

mod columns;
mod consistency;
mod description;
mod errors;
mod networks;
mod options;
mod saved;

use std::collections::HashMap;
use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use self::consistency::is_consistent;
use self::description::{Description, Parts};
use crate::data::FeatureMap;
use crate::error::{Error, Result};
use crate::likelihood;
use crate::model::{Graph, Model, ModelKind, Uncertainty};
use crate::network::{Rule, unit_count};
use crate::writing;

/// Format 2 only adds to format 1, and each addition has a default that means what format 1 did.
const FORMAT: u32 = 2;
const METADATA_KEY: &str = "marquardt";
const RULE_NUMBERS: usize = 4;

#[derive(Deserialize)]
struct Version {
    format: u32,
}

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    format: u32,
    /// CRC-32 of the text of `model`, then of any rules, then of the centers and layers network by network, and then
    /// of any leverage factors.
    checksum: u32,
    #[serde(borrow)]
    model: &'a RawValue,
}

struct Tensor {
    name: String,
    shape: [usize; 2],
    bytes: Vec<u8>,
}

impl Tensor {
    fn new(name: String, shape: [usize; 2], numbers: &[f64]) -> Self {
        Self { name, shape, bytes: numbers.iter().flat_map(|number| number.to_le_bytes()).collect() }
    }
}

fn layer_name(network: usize, layer: usize) -> String {
    format!("network.{network}.layer.{layer}")
}

fn centers_name(network: usize, basis: usize) -> String {
    format!("network.{network}.centers.{basis}")
}

fn rules_name(network: usize) -> String {
    format!("network.{network}.rules")
}

/// A rule as a row of its tensor.
fn rule_numbers(rule: &Rule) -> [f64; RULE_NUMBERS] {
    [rule.gate as f64, rule.feature as f64, rule.from, rule.to]
}

fn rule_of(&[gate, feature, from, to]: &[f64; RULE_NUMBERS]) -> Rule {
    Rule { gate: gate as usize, feature: feature as usize, from, to }
}

/// The name of a leverage's factor: first the one for flags, and then those of any posteriors.
fn factor_name(index: usize) -> String {
    if index == 0 { "leverage".to_owned() } else { format!("posterior.{}", index - 1) }
}

impl Model {
    /// Writes the model. A model already at `path` is replaced only once the new one is whole on disk, and any
    /// other file not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        writing::replace(path.as_ref(), &self.to_bytes(), writing::keep_unless_model)
    }

    /// Reads a model that [`Model::save`] wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_bytes(&std::fs::read(path).map_err(Error::io("read", path))?, &path.display().to_string())
    }

    /// Everything but its weights, as the JSON that `docs/model-file.md` describes.
    pub fn description(&self) -> String {
        serde_json::to_string(&Description::of(self)).expect("a description is plain data")
    }

    /// The contents of the model's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let description = serde_json::value::to_raw_value(&Description::of(self).thinned());
        let description = description.expect("a description is plain data");
        let tensors = self.tensors();
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(description.get().as_bytes());
        for tensor in &tensors {
            checksum.update(&tensor.bytes);
        }
        let envelope = Envelope { format: FORMAT, checksum: checksum.finalize(), model: &description };
        let text = serde_json::to_string(&envelope).expect("an envelope is plain data");
        let views = tensors.iter().map(|Tensor { name, shape, bytes }| {
            (name, TensorView::new(Dtype::F64, shape.to_vec(), bytes).expect("the bytes match the shape"))
        });
        safetensors::serialize(views, Some(HashMap::from([(METADATA_KEY.to_owned(), text)])))
            .expect("the description is far below the format's limit")
    }

    fn tensors(&self) -> Vec<Tensor> {
        let mut tensors = Vec::new();
        for (number, network) in self.networks().iter().enumerate() {
            if !network.rules.is_empty() {
                let numbers = Vec::from_iter(network.rules.iter().flat_map(rule_numbers));
                tensors.push(Tensor::new(rules_name(number), [network.rules.len(), RULE_NUMBERS], &numbers));
            }
        }
        for (number, network) in self.networks().iter().enumerate() {
            for (index, basis) in network.bases.iter().enumerate() {
                let shape = [basis.units().len(), basis.inputs()];
                tensors.push(Tensor::new(centers_name(number, index), shape, &basis.centers));
            }
            for (index, (layer, span)) in network.shape.spans().enumerate() {
                tensors.push(Tensor::new(
                    layer_name(number, index),
                    [layer.fan_in(), layer.units],
                    &network.weights[span],
                ));
            }
        }
        if let Some(Uncertainty { leverage, posteriors, .. }) = self.uncertainty() {
            let others = posteriors.iter().map(|posterior| &posterior.leverage);
            for (index, leverage) in [leverage].into_iter().chain(others).enumerate() {
                tensors.push(Tensor::new(factor_name(index), [leverage.size; 2], leverage.factor.entries()));
            }
        }
        tensors
    }

    /// Reads the contents of a model file; `name` is its name in messages.
    pub fn from_bytes(bytes: &[u8], name: &str) -> Result<Self> {
        let refuse = |problem: &str| Error::ModelFile { name: name.to_owned(), problem: problem.to_owned() };
        let damaged = || refuse("is damaged; restore it from a copy or train it again");
        let foreign =
            || refuse("is not a Marquardt model, or is cut short; give the file that training wrote");
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(|_| foreign())?;
        let text =
            header.metadata().as_ref().and_then(|entries| entries.get(METADATA_KEY)).ok_or_else(foreign)?;
        match serde_json::from_str(text).map_err(|_| damaged())? {
            Version { format: 1..=FORMAT } => decode(text, bytes).ok_or_else(damaged),
            Version { format } => Err(refuse(&format!(
                "has format {format}, and this release reads formats up to {FORMAT}; upgrade Marquardt"
            ))),
        }
    }
}

/// Sizes are taken from tensors that are really there, so a false claim allocates nothing.
fn decode(text: &str, bytes: &[u8]) -> Option<Model> {
    let envelope: Envelope = serde_json::from_str(text).ok()?;
    let mut parts = serde_json::from_str::<Description>(envelope.model.get()).ok()?.restore()?;
    let likelihood = likelihood::of(&parts.schema.targets, parts.options.loss).ok()?;

    let tensors = SafeTensors::deserialize(bytes).ok()?;
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(envelope.model.get().as_bytes());
    let mut read = |name: &str, shape: [usize; 2]| -> Option<Vec<f64>> {
        let tensor = tensors.tensor(name).ok()?;
        if tensor.dtype() != Dtype::F64 || tensor.shape() != shape {
            return None;
        }
        checksum.update(tensor.data());
        Some(tensor.data().as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect())
    };
    for (number, network) in parts.networks.iter_mut().enumerate() {
        if tensors.tensor(&rules_name(number)).is_ok() {
            let numbers = read(&rules_name(number), [network.shape.layers.first()?.inputs, RULE_NUMBERS])?;
            network.rules = numbers.as_chunks().0.iter().map(rule_of).collect();
        }
    }
    if !is_consistent(&parts, &*likelihood) {
        return None;
    }
    let Parts { schema, mut networks, mut kind, options, summary } = parts;
    for (number, network) in networks.iter_mut().enumerate() {
        for (index, basis) in network.bases.iter_mut().enumerate() {
            let name = centers_name(number, index);
            let units = *tensors.tensor(&name).ok()?.shape().first()?;
            basis.centers = read(&name, [units, basis.inputs()])?;
        }
        if !network.bases.is_empty() && unit_count(&network.bases) != network.shape.inputs() {
            return None;
        }
        for (index, layer) in network.shape.layers.iter().enumerate() {
            network.weights.extend(read(&layer_name(number, index), [layer.fan_in(), layer.units])?);
        }
    }
    if let ModelKind::Table(Some(Uncertainty { leverage, posteriors, .. })) = &mut kind {
        let others = posteriors.iter_mut().map(|posterior| &mut posterior.leverage);
        for (index, leverage) in [leverage].into_iter().chain(others).enumerate() {
            leverage.set_factor(read(&factor_name(index), [leverage.size; 2])?);
        }
    }
    if checksum.finalize() != envelope.checksum {
        return None;
    }
    let graph = Graph::new(FeatureMap::new(&schema), networks, likelihood.link());
    Some(Model { schema, likelihood, graph, kind, options, summary })
}
