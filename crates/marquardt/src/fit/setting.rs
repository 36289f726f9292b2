//! What all the networks of a fit share: its rows, the folds among them, and its clock.

use std::time::Instant;

use super::prepare::Part;
use super::{Trainer, split};
use crate::optimize::Limits;

/// The fewest folds, so that a network trains on at least seven eighths of the rows.
const FEWEST_FOLDS: usize = 8;
/// Rows past which a larger fold judges little better.
const LARGEST_FOLD: usize = 1500;
/// With fewer rows than this, none can be spared.
const FEWEST_ROWS: usize = 2 * FEWEST_FOLDS;

pub struct Setting<'a> {
    pub trainer: &'a Trainer<'a>,
    pub training: &'a Part<'a>,
    /// The user's own.
    pub validation: Option<&'a Part<'a>>,
    pub seed: u64,
    pub started: Instant,
}

impl<'a> Setting<'a> {
    pub fn fold_count(&self) -> usize {
        FEWEST_FOLDS.max(self.training.rows.count() / LARGEST_FOLD)
    }

    /// Whether networks hold out folds of their own.
    pub fn has_folds(&self) -> bool {
        self.validation.is_none() && self.training.rows.count() >= FEWEST_ROWS
    }

    /// The rows to train on and to be judged on: those of a fold, if there are folds.
    pub fn parts(&self, fold: Option<usize>) -> (Part<'a>, Option<Part<'a>>) {
        let all = self.training;
        let Some(fold) = fold.filter(|_| self.has_folds()) else {
            return (all.clone(), self.validation.cloned());
        };
        let count = self.fold_count();
        let (kept, held) = split::fold(&all.rows, fold % count, count, self.seed, |row| all.plain.class(row));
        (all.with_rows(kept), Some(all.with_rows(held)))
    }

    /// Whether the fit is cancelled or out of time.
    pub fn is_over(&self, limits: &Limits) -> bool {
        let late = limits.max_time.is_some_and(|seconds| self.started.elapsed().as_secs_f64() >= seconds);
        late || self.trainer.cancel.is_cancelled()
    }
}
