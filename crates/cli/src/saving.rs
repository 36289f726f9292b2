//! Where a run saves its model, and its checkpoints on the way there.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, bail};
use marquardt::front_end::Output;
use marquardt::{Model, Stop};

use crate::output::{Destination, check_destination};

/// Training was stopped by Ctrl-C.
#[derive(Debug)]
pub struct Interrupted {
    partial: PathBuf,
    advice: String,
}

impl std::fmt::Display for Interrupted {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "interrupted; the best model so far is in {}; {}", self.partial.display(), self.advice)
    }
}

pub struct ModelFile {
    pub destination: Destination,
    /// Where this run has written a checkpoint, if it has.
    checkpoint: Mutex<Option<PathBuf>>,
}

fn partial(path: &Path) -> PathBuf {
    path.with_added_extension("partial")
}

impl ModelFile {
    /// Checks the destination at once, so that no work is lost to a bad path. `inputs` must not be replaced.
    pub fn new(destination: Destination, inputs: &[&Path]) -> Result<Self> {
        let path = destination.path();
        check_destination(&path, Output::Model, inputs.iter().copied())?;
        if let Destination::Given(_) = destination {
            check_destination(&partial(&path), Output::Model, inputs.iter().copied())?;
        }
        Ok(Self { destination, checkpoint: Mutex::new(None) })
    }

    /// Saves an unfinished model beside the destination, so that it never replaces a finished one.
    pub fn save_partial(&self, model: &Model) -> marquardt::Result<PathBuf> {
        let mut checkpoint = self.checkpoint.lock().unwrap_or_else(PoisonError::into_inner);
        let path = match (checkpoint.clone(), &self.destination) {
            (Some(path), _) => {
                model.save(&path)?;
                path
            }
            (None, Destination::Given(path)) => {
                let path = partial(path);
                model.save(&path)?;
                path
            }
            (None, new) => {
                let free = new.paths().filter(|path| !path.exists());
                marquardt::front_end::write_new(free.map(|path| partial(&path)), &model.to_bytes())?
            }
        };
        *checkpoint = Some(path.clone());
        Ok(path)
    }

    /// Saves the model, and gives its path. `advice` says how to go on from one that was interrupted.
    pub fn save(&self, model: &Model, advice: &str) -> Result<PathBuf> {
        if model.training().stop == Stop::Cancelled {
            bail!(Interrupted { partial: self.save_partial(model)?, advice: advice.to_owned() });
        }
        let path = self.destination.write(Output::Model, &model.to_bytes())?;
        if let Some(checkpoint) = self.checkpoint.lock().unwrap_or_else(PoisonError::into_inner).take() {
            // Another run with the same destination may have removed it already.
            let _ = std::fs::remove_file(checkpoint);
        }
        Ok(path)
    }
}
