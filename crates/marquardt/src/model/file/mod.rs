//! The model file: safetensors, with a tensor for each layer and all else in one JSON metadata entry.
//! `docs/model-file.md` describes the format.

mod columns;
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

use self::description::Description;
use super::Model;
use crate::data::{Encoding, Feature, Input, Targets};
use crate::error::{Error, Result};
use crate::options::MAX_UNITS;
use crate::writing;

/// Format 2 only adds to format 1, and each addition has a default that means what format 1 did.
const FORMAT: u32 = 2;
const METADATA_KEY: &str = "marquardt";
const LEVERAGE: &str = "leverage";

#[derive(Deserialize)]
struct Version {
    format: u32,
}

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    format: u32,
    /// CRC-32 of the text of `model` and then of the tensors, in the order of [`Model::tensors`].
    checksum: u32,
    #[serde(borrow)]
    model: &'a RawValue,
}

impl Model {
    /// The name and shape of each tensor: the layers network by network, and then any leverage factor.
    fn tensors(&self) -> Vec<(String, [usize; 2])> {
        let layers = self.networks.iter().enumerate().flat_map(|(number, network)| {
            let layers = network.shape.layers.iter().enumerate();
            layers.map(move |(index, layer)| {
                (format!("network.{number}.layer.{index}"), [layer.fan_in(), layer.units])
            })
        });
        layers
            .chain(
                self.uncertainty
                    .iter()
                    .map(|uncertainty| (LEVERAGE.to_owned(), [uncertainty.leverage.size; 2])),
            )
            .collect()
    }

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

    /// The contents of the model's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let description =
            serde_json::value::to_raw_value(&Description::for_file(self)).expect("a model is plain data");
        let weights = self.networks.iter().flat_map(|network| &network.weights);
        let numbers =
            weights.chain(self.uncertainty.iter().flat_map(|uncertainty| &uncertainty.leverage.factor));
        let bytes: Vec<u8> = numbers.flat_map(|number| number.to_le_bytes()).collect();
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(description.get().as_bytes());
        checksum.update(&bytes);
        let envelope = Envelope { format: FORMAT, checksum: checksum.finalize(), model: &description };
        let text = serde_json::to_string(&envelope).expect("an envelope is plain data");
        let mut rest = &bytes[..];
        let tensors = self.tensors().into_iter().map(|(name, shape)| {
            let own = rest.split_off(..8 * shape[0] * shape[1]).expect("the numbers fill the tensors");
            (name, TensorView::new(Dtype::F64, shape.to_vec(), own).expect("the bytes match the shape"))
        });
        safetensors::serialize(tensors, Some(HashMap::from([(METADATA_KEY.to_owned(), text)])))
            .expect("the description is far below the format's limit")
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

    /// Whether the parts fit together, as prediction assumes.
    fn is_consistent(&self) -> bool {
        let inputs = &self.schema.inputs;
        let targets = &self.schema.targets;
        let has_source = |feature: &Feature| match (feature.encoding, inputs.get(feature.input)) {
            (Encoding::Level { level }, Some(input)) => level < input.levels().len(),
            (Encoding::Missing, input) => input.is_some(),
            (_, input) => matches!(input, Some(Input::Number(_))),
        };
        let least_width = if matches!(targets, Targets::Classes(_)) { 2 } else { 1 };
        let fits = |network: &super::Network| {
            let layers = &network.shape.layers;
            !layers.is_empty()
                && layers.iter().all(|layer| {
                    [layer.inputs, layer.units].iter().all(|size| (1..=MAX_UNITS).contains(size))
                })
                && layers.windows(2).all(|pair| pair[0].units == pair[1].inputs)
                && [self.schema.plain_width(), self.schema.features.len()].contains(&network.shape.inputs())
                && network.training.evidence.as_ref().is_none_or(|evidence| {
                    evidence.precisions.len()
                        == layers.iter().map(crate::network::Layer::fan_in).sum::<usize>()
                        && [0, targets.outputs()].contains(&evidence.noise.len())
                })
                && network.shape.outputs() == targets.outputs()
        };
        let has_values = |input: &Input| {
            input.numeric().map_or(!input.levels().is_empty(), |own| own.lowest <= own.highest)
        };
        targets.width() >= least_width
            && self.summary.rows.max(self.summary.copies) < usize::MAX / 4
            && !self.networks.is_empty()
            && self.networks.iter().all(fits)
            && inputs.iter().all(has_values)
            && self.schema.features.iter().all(has_source)
            && self.uncertainty.as_ref().is_none_or(|uncertainty| uncertainty.fits(self))
            && self.series.as_ref().is_none_or(|series| series.fits(&self.schema))
    }
}

/// Sizes are taken from tensors that are really there, so a false claim allocates nothing.
fn decode(text: &str, bytes: &[u8]) -> Option<Model> {
    let envelope = serde_json::from_str::<Envelope>(text).ok()?;
    let tensors = SafeTensors::deserialize(bytes).ok()?;
    let description: Description = serde_json::from_str(envelope.model.get()).ok()?;
    let mut model = Some(description.into_model()).filter(Model::is_consistent)?;
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(envelope.model.get().as_bytes());
    let mut numbers = Vec::new();
    for (name, shape) in model.tensors() {
        let tensor = tensors
            .tensor(&name)
            .ok()
            .filter(|tensor| tensor.dtype() == Dtype::F64 && tensor.shape() == shape)?;
        checksum.update(tensor.data());
        numbers.extend(tensor.data().as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)));
    }
    let mut numbers = numbers.into_iter();
    for network in &mut model.networks {
        network.weights = numbers.by_ref().take(network.shape.weight_count()).collect();
    }
    if let Some(uncertainty) = &mut model.uncertainty {
        uncertainty.leverage.factor = numbers.collect();
    }
    (checksum.finalize() == envelope.checksum).then_some(model)
}
