//! The model file: safetensors, with a tensor for each layer and all else in one JSON metadata entry.
//! `docs/model-file.md` describes the format.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tempfile::NamedTempFile;

use super::Model;
use crate::data::Targets;
use crate::{Error, Result};

const FORMAT: u32 = 1;
const METADATA_KEY: &str = "marquardt";

#[derive(Deserialize)]
struct Version {
    format: u32,
}

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    format: u32,
    /// CRC-32 of the text of `model` and then of the tensors, network by network and layer by layer.
    checksum: u32,
    #[serde(borrow)]
    model: &'a RawValue,
}

fn tensor_name(network: usize, layer: usize) -> String {
    format!("network.{network}.layer.{layer}")
}

impl Model {
    /// Writes the model. A file already at `path` is replaced only once the new one is whole on disk.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let write = || {
            let (mut file, destination) = temporary_beside(path)?;
            file.write_all(&self.to_bytes())?;
            file.as_file().sync_all()?;
            file.persist(destination).map(drop).map_err(|failure| failure.error)
        };
        write().map_err(Error::io("write", path))
    }

    /// Reads a model that [`Model::save`] wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_bytes(&std::fs::read(path).map_err(Error::io("read", path))?, &path.display().to_string())
    }

    /// The contents of the model's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let description = serde_json::value::to_raw_value(self).expect("a model is plain data");
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(description.get().as_bytes());
        let mut layers = Vec::new();
        for (number, network) in self.networks.iter().enumerate() {
            for (index, (layer, span)) in network.shape.spans().enumerate() {
                let bytes: Vec<u8> =
                    network.weights[span].iter().flat_map(|weight| weight.to_le_bytes()).collect();
                checksum.update(&bytes);
                layers.push((tensor_name(number, index), vec![layer.sources(), layer.units], bytes));
            }
        }
        let envelope = Envelope { format: FORMAT, checksum: checksum.finalize(), model: &description };
        let text = serde_json::to_string(&envelope).expect("an envelope is plain data");
        let tensors = layers.iter().map(|(name, shape, bytes)| {
            (name, TensorView::new(Dtype::F64, shape.clone(), bytes).expect("the bytes match the shape"))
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
            Version { format: FORMAT } => decode(text, bytes).ok_or_else(damaged),
            Version { format } => Err(refuse(&format!(
                "has format {format}, and this release reads format {FORMAT}; upgrade Marquardt"
            ))),
        }
    }

    /// Whether the parts fit together, as prediction assumes.
    fn is_consistent(&self) -> bool {
        let (inputs, targets) = (self.schema.inputs.len(), &self.schema.targets);
        let least_width = if matches!(targets, Targets::Classes(_)) { 2 } else { 1 };
        let fits = |network: &super::Network| {
            let layers = &network.shape.layers;
            !layers.is_empty()
                && layers.iter().all(|layer| layer.inputs > 0 && layer.units > 0)
                && layers.windows(2).all(|pair| pair[0].units == pair[1].inputs)
                && [inputs, inputs + self.schema.ramps.len()].contains(&network.shape.inputs())
                && network.training.evidence.as_ref().is_none_or(|evidence| {
                    let sources = layers.iter().fold(0usize, |sum, layer| {
                        sum.saturating_add(layer.inputs).saturating_add(layer.bias.into())
                    });
                    evidence.precisions.len() == sources
                        && [0, targets.outputs()].contains(&evidence.noise.len())
                })
                && network.shape.outputs() == targets.outputs()
        };
        targets.width() >= least_width
            && self.schema.ramps.iter().all(|ramp| ramp.input < inputs)
            && !self.networks.is_empty()
            && self.networks.iter().all(fits)
    }
}

/// Sizes are taken from tensors that are really there, so a false claim allocates nothing.
fn decode(text: &str, bytes: &[u8]) -> Option<Model> {
    let (envelope, tensors) =
        (serde_json::from_str::<Envelope>(text).ok()?, SafeTensors::deserialize(bytes).ok()?);
    let mut model = serde_json::from_str(envelope.model.get()).ok().filter(Model::is_consistent)?;
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(envelope.model.get().as_bytes());
    for (number, network) in model.networks.iter_mut().enumerate() {
        for (index, layer) in network.shape.layers.iter().enumerate() {
            let tensor = tensors.tensor(&tensor_name(number, index)).ok()?;
            (tensor.dtype() == Dtype::F64 && tensor.shape() == [layer.sources(), layer.units])
                .then_some(())?;
            checksum.update(tensor.data());
            network
                .weights
                .extend(tensor.data().as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)));
        }
    }
    (checksum.finalize() == envelope.checksum).then_some(model)
}

/// Finds out now, without touching any file, whether saving to `path` could work later.
pub fn check_writable(path: impl AsRef<Path>) -> Result<()> {
    temporary_beside(path.as_ref()).map(drop).map_err(Error::io("write", path.as_ref()))
}

/// A new file that can be renamed onto `path`, or onto the file that it links to, and that place.
fn temporary_beside(path: &Path) -> std::io::Result<(NamedTempFile, PathBuf)> {
    let destination = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let existing = destination.metadata().ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return Err(std::io::Error::other("it is not an ordinary file"));
    }
    // Opened by hand, since tempfile's own files are readable by their owner alone.
    let create = |path: &Path| std::fs::File::create_new(path);
    let file = tempfile::Builder::new().make_in(destination.parent().unwrap_or(&destination), create)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    Ok((file, destination))
}
