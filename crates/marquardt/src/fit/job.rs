//! One network's training problem, from which objectives on any sample and in any precision are made.

use super::plan::Plan;
use crate::network::{Criterion, NetworkObjective};
use crate::optimize::{Objective, Value};
use crate::parallel::Cancel;
use crate::simd::Real;
use crate::tiles::{Rows, Source, Tiles};

pub struct Job<'a> {
    pub plan: &'a Plan,
    /// The plan's, with what training has learned of each target's noise.
    pub criterion: &'a Criterion,
    pub source: &'a dyn Source,
    pub rows: &'a Rows,
    pub total_weight: f64,
    /// For each weight, per unit of row weight, so that it holds for samples too.
    pub decay: Vec<f64>,
    pub cancel: &'a Cancel,
}

impl Job<'_> {
    /// A sample of `count` rows, which is the same each time.
    pub fn tiles<T: Real>(&self, count: usize) -> Tiles<'_, T> {
        Tiles::new(self.source, self.rows.sample(count, self.plan.seed))
    }

    pub fn objective<'t, T: Real>(&'t self, tiles: &'t Tiles<'t, T>) -> NetworkObjective<'t, T> {
        NetworkObjective::new(&self.plan.shape, tiles, self.criterion, &self.decay, self.cancel)
    }

    /// The value on all rows, in double precision.
    pub fn exact_value(&self, weights: &[f64]) -> Value {
        self.objective(&Tiles::<f64>::streamed(self.source, self.rows.clone())).value(weights)
    }
}
