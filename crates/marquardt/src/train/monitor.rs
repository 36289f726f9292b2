//! How a running fit reports its progress and saves checkpoints. Tables and series both use it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::Clock;
use crate::model::Model;
use crate::stop::Iteration;

/// A report on a running fit.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The iteration just done.
    pub state: Iteration,
    /// The number of the network that did it, from 0.
    pub network: usize,
    /// Roughly what share of the whole fit is done. It may end sooner.
    pub done: f64,
}

/// Where to send a long fit's best model so far, and how often.
#[derive(Clone, Copy)]
pub struct Checkpoints<'a> {
    /// The least time before the first, and between two.
    pub interval: Duration,
    /// Called on any thread, one call at a time. A default fit gives its best single network.
    pub save: &'a (dyn Fn(&Model) + Sync),
}

/// A fit's clock, and those who watch it.
pub struct Monitor<'a> {
    pub clock: Clock,
    pub observer: Option<&'a (dyn Fn(&Progress) + Sync)>,
    pub checkpointer: Option<Checkpointer<'a>>,
    /// The bits of the highest [`Progress::done`] so far, which are in the same order as the numbers.
    furthest: AtomicU64,
}

impl<'a> Monitor<'a> {
    pub fn new(
        clock: Clock,
        observer: Option<&'a (dyn Fn(&Progress) + Sync)>,
        checkpoints: Option<Checkpoints<'a>>,
    ) -> Self {
        let checkpointer = checkpoints
            .map(|checkpoints| Checkpointer { checkpoints, last_saved: Mutex::new(Instant::now()) });
        Self { clock, observer, checkpointer, furthest: AtomicU64::new(0) }
    }

    /// Networks train side by side, so the share that is done is that of the furthest.
    pub fn report(&self, progress: Progress) {
        if let Some(observer) = self.observer {
            let before = f64::from_bits(self.furthest.fetch_max(progress.done.to_bits(), Ordering::Relaxed));
            observer(&Progress { done: progress.done.max(before), ..progress });
        }
    }

    /// If a checkpoint is due, saves the model that `newest` gives, if it has one that is not yet saved.
    pub fn save_if_due(&self, newest: impl FnOnce() -> Option<Model>) {
        let Some(Checkpointer { checkpoints, last_saved }) = &self.checkpointer else { return };
        let mut last_saved = last_saved.lock().unwrap_or_else(PoisonError::into_inner);
        if last_saved.elapsed() >= checkpoints.interval
            && let Some(model) = newest()
        {
            (checkpoints.save)(&model);
            *last_saved = Instant::now();
        }
    }
}

pub struct Checkpointer<'a> {
    checkpoints: Checkpoints<'a>,
    last_saved: Mutex<Instant>,
}

/// The part of a whole fit, from 0 to 1, that some work stands for in its progress.
#[derive(Clone, Copy)]
pub struct Span {
    pub from: f64,
    pub to: f64,
}

impl Span {
    /// How far the fit is, when this share of the work is done.
    pub fn at(self, done: f64) -> f64 {
        self.from + (self.to - self.from) * done
    }

    /// Part `index` of `count` equal ones.
    pub fn part(self, index: usize, count: usize) -> Self {
        Self { from: self.at(index as f64 / count as f64), to: self.at((index + 1) as f64 / count as f64) }
    }
}
