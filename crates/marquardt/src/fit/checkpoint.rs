//! Keeps the best network of a running fit, and hands it over from time to time as a model to resume from.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::model::{Model, Network};

/// Where to send a long fit's best model so far, and how often.
#[derive(Clone, Copy)]
pub struct Checkpoints<'a> {
    /// The least time before the first, and between two.
    pub interval: Duration,
    /// Called on any thread, one call at a time. A default fit gives its best single network.
    pub save: &'a (dyn Fn(&Model) + Sync),
}

pub struct Keeper<'a> {
    checkpoints: Checkpoints<'a>,
    /// Whether the model's networks were there from the start, and each only gets better.
    resumed: bool,
    state: Mutex<State>,
}

struct State {
    model: Model,
    /// The index and the score of the network that is kept.
    leader: (usize, f64),
    is_new: bool,
    saved: Instant,
}

impl<'a> Keeper<'a> {
    /// `model` has no networks, unless the fit goes on from those.
    pub fn new(checkpoints: Checkpoints<'a>, model: Model) -> Self {
        let resumed = !model.networks.is_empty();
        let state =
            State { model, leader: (usize::MAX, f64::INFINITY), is_new: false, saved: Instant::now() };
        Self { checkpoints, resumed, state: Mutex::new(state) }
    }

    /// Network `index` is at its best so far, with this `score`, of which less is better.
    pub fn offer(&self, index: usize, score: f64, network: impl FnOnce() -> Network) {
        let state = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if self.resumed {
            state.model.networks[index] = network();
        } else if index == state.leader.0 || score < state.leader.1 {
            (state.model.networks, state.leader) =
                (vec![Network { share: 1.0, ..network() }], (index, score));
        } else {
            return;
        }
        state.model.summary.loss = state.model.training().history.last().map_or(0.0, |last| last.loss);
        state.is_new = true;
    }

    pub fn save_if_due(&self) {
        let state = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if state.is_new && state.saved.elapsed() >= self.checkpoints.interval {
            (self.checkpoints.save)(&state.model);
            (state.is_new, state.saved) = (false, Instant::now());
        }
    }
}
