//! Steepest descent with momentum (Tio 1996, section 3.1).
//!
//! A golden-section search finds the η at which w − η·g is lowest, and the weights move by
//! Δw = γ·Δw_old − (1 − γ)·η·g, which may raise the objective. Our bracket starts at zero and the
//! thesis's at 0.0375, so that ours holds the minimum of a steep function too. An iteration costs about
//! 40 values and one gradient, in O(P) memory for P weights.

use super::line::{Sample, along};
use super::{Method, Objective, Point, Step};
use crate::simd::vectors::{add_scaled, assign_scaled, scale};

/// γ: the middle of the thesis's Table 4.3.
const MOMENTUM: f64 = 0.5;
/// The first η tried, and the width of bracket that ends the search (the thesis's LSRCH).
const FIRST_LENGTH: f64 = 0.075;
const TOLERANCE: f64 = 1e-6;
/// The share of the bracket that each golden section keeps.
const GOLDEN: f64 = 0.618_033_988_749_895;
/// The most doublings, and the most sections.
const MAX_TRIALS: usize = 100;

/// A step that is a running mean of the plain descent steps.
pub struct Momentum {
    share: f64,
    step: Vec<f64>,
}

impl Momentum {
    pub fn new(share: Option<f64>, dimension: usize) -> Self {
        Self { share: share.unwrap_or(MOMENTUM), step: vec![0.0; dimension] }
    }

    pub fn forget(&mut self) {
        self.step.fill(0.0);
    }

    /// The next step, by equation 2b.
    pub fn next(&mut self, rate: f64, gradient: &[f64]) -> &[f64] {
        scale(&mut self.step, self.share);
        add_scaled(&mut self.step, -(1.0 - self.share) * rate, gradient);
        &self.step
    }
}

pub struct SteepestDescent {
    momentum: Momentum,
    downhill: Vec<f64>,
    trial: Point,
}

impl SteepestDescent {
    pub fn new(dimension: usize, momentum: Option<f64>) -> Self {
        let momentum = Momentum::new(momentum, dimension);
        Self { momentum, downhill: vec![0.0; dimension], trial: Point::blank(dimension) }
    }
}

impl Method for SteepestDescent {
    fn step(&mut self, objective: &dyn Objective, point: &mut Point) -> Step {
        assign_scaled(&mut self.downhill, -1.0, &point.gradient);
        let line = along(objective, &point.weights, &self.downhill, &mut self.trial.weights);
        let Some(rate) = golden_section(line, point.value.objective) else { return Step::Stalled };
        self.trial.move_to(objective, point, 1.0, self.momentum.next(rate, &point.gradient));
        if !self.trial.value.objective.is_finite() {
            // Momentum has carried the step out of the objective's domain.
            self.momentum.forget();
            self.trial.move_to(objective, point, rate, &self.downhill);
        }
        point.accept_if_finite(&mut self.trial)
    }
}

/// The length at which the line is lowest, if it is below `start` there.
fn golden_section(mut at: impl FnMut(f64) -> Sample, start: f64) -> Option<f64> {
    let mut low = 0.0;
    let mut middle = Sample::origin(start);
    let mut high = at(FIRST_LENGTH);
    for _ in 0..MAX_TRIALS {
        if high.value >= middle.value {
            break;
        }
        low = middle.length;
        middle = high;
        high = at(2.0 * high.length);
    }
    let mut high = high.length;
    let mut left = at(high - GOLDEN * (high - low));
    let mut right = at(low + GOLDEN * (high - low));
    for _ in 0..MAX_TRIALS {
        if high - low < TOLERANCE && left.value < start {
            break;
        }
        // A line may have several valleys, and only the nearest is sure to lie below the start.
        if left.value <= right.value || right.value >= start {
            high = right.length;
            right = left;
            left = at(high - GOLDEN * (high - low));
        } else {
            low = left.length;
            left = right;
            right = at(low + GOLDEN * (high - low));
        }
    }
    [left, middle].into_iter().find(|sample| sample.value < start).map(|sample| sample.length)
}
