//! Keeps the best network of a running fit, from which its checkpoints are made.

use std::sync::{Mutex, PoisonError};

use super::builder::ModelBuilder;
use crate::model::{Model, Network};

pub struct BestNetworks<'a> {
    builder: &'a ModelBuilder<'a>,
    /// Whether the fit goes on from a model. All its networks are then kept, since each only gets better.
    is_resumed: bool,
    kept: Mutex<Kept>,
}

struct Kept {
    networks: Vec<Network>,
    /// The number of the one network that is kept, and its score.
    leader: Option<usize>,
    score: f64,
    is_saved: bool,
}

impl<'a> BestNetworks<'a> {
    pub fn new(builder: &'a ModelBuilder<'a>, start: Option<&Model>) -> Self {
        let networks = start.map_or_else(Vec::new, |model| builder.as_trained(model));
        let kept = Kept { networks, leader: None, score: f64::INFINITY, is_saved: true };
        Self { builder, is_resumed: start.is_some(), kept: Mutex::new(kept) }
    }

    /// The network of this `number` is at its best so far, with this `score`, of which less is better.
    pub fn offer(&self, number: usize, score: f64, network: impl FnOnce() -> Network) {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if self.is_resumed {
            kept.networks[number] = network();
        } else if kept.leader == Some(number) || score < kept.score {
            kept.networks = vec![Network { share: 1.0, ..network() }];
            kept.leader = Some(number);
            kept.score = score;
        } else {
            return;
        }
        kept.is_saved = false;
    }

    /// A model of what is kept, if that has changed since the last one.
    pub fn take_unsaved(&self) -> Option<Model> {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if kept.is_saved {
            return None;
        }
        kept.is_saved = true;
        let loss = kept.networks[0].training.history.last().map_or(0.0, |last| last.loss);
        Some(self.builder.model(kept.networks.clone(), loss))
    }
}
