//! A line search for the strong Wolfe conditions (Nocedal and Wright, algorithms 3.5 and 3.6).
//!
//! With φ(t) the objective at distance t along a direction, it looks for a t at which
//! φ(t) ≤ φ(0) + c₁·t·φ′(0) and |φ′(t)| ≤ c₂·|φ′(0)|, guessing by cubics through values and slopes.

use super::{Objective, Point};
use crate::simd::vectors::dot;

/// c₁, as Nocedal and Wright advise.
const SUFFICIENT_DECREASE: f64 = 1e-4;
/// c₂ for quasi-Newton methods, as they advise.
pub const QUASI_NEWTON_C2: f64 = 0.9;
const MAX_TRIALS: usize = 30;

#[derive(Clone, Copy)]
struct Sample {
    length: f64,
    value: f64,
    slope: f64,
}

/// The search, and room for its trial points.
pub struct WolfeSearch {
    /// c₂.
    c2: f64,
    trial: Point,
    found: Point,
}

impl WolfeSearch {
    pub fn new(dimension: usize, c2: f64) -> Self {
        Self { c2, trial: Point::blank(dimension), found: Point::blank(dimension) }
    }

    /// The point that the last successful search started from.
    pub fn previous(&self) -> &Point {
        &self.found
    }

    /// Moves `point` along `direction`, trying `length` first, and returns how far. `None`, with the
    /// point unchanged, if nothing along the line is lower.
    pub fn search(
        &mut self,
        objective: &dyn Objective,
        point: &mut Point,
        direction: &[f64],
        mut length: f64,
    ) -> Option<f64> {
        let start =
            Sample { length: 0.0, value: point.value.objective, slope: dot(&point.gradient, direction) };
        if start.slope >= 0.0 || start.slope.is_nan() {
            return None;
        }
        let mut low = start;
        let mut high = None;
        for _ in 0..MAX_TRIALS {
            self.trial.move_to(objective, point, length, direction);
            let slope = dot(&self.trial.gradient, direction);
            let trial = Sample { length, value: self.trial.value.objective, slope };
            let last_low = low;
            let sufficient = trial.value <= start.value + SUFFICIENT_DECREASE * length * start.slope;
            if sufficient && trial.value < low.value && trial.value.is_finite() && slope.is_finite() {
                std::mem::swap(&mut self.found, &mut self.trial);
                low = trial;
                if slope.abs() <= -self.c2 * start.slope {
                    break;
                }
                if slope * (length - last_low.length) > 0.0 {
                    high = Some(last_low);
                }
            } else {
                high = Some(trial);
            }
            length = high.map_or_else(|| extrapolate(last_low, low), |high| interpolate(low, high));
            if ((length - low.length) * start.slope).abs() <= f64::EPSILON * start.value.abs() {
                break;
            }
        }
        if low.length > 0.0 {
            std::mem::swap(point, &mut self.found);
            Some(low.length)
        } else {
            None
        }
    }
}

/// Where the cubic through two samples is lowest, as a share of the way from `a` to `b`; NaN if nowhere.
/// d₁ and d₂ are those of Nocedal and Wright's equation 3.59, for a span of one.
fn cubic_minimum(a: Sample, b: Sample) -> f64 {
    let span = b.length - a.length;
    let slope_a = a.slope * span;
    let slope_b = b.slope * span;
    let d1 = slope_a + slope_b - 3.0 * (b.value - a.value);
    let d2 = (d1 * d1 - slope_a * slope_b).sqrt();
    1.0 - (slope_b + d2 - d1) / (slope_b - slope_a + 2.0 * d2)
}

fn interpolate(low: Sample, high: Sample) -> f64 {
    let share = cubic_minimum(low, high);
    low.length + (high.length - low.length) * if share.is_nan() { 0.1 } else { share.clamp(0.02, 0.9) }
}

fn extrapolate(before: Sample, last: Sample) -> f64 {
    let share = cubic_minimum(before, last);
    before.length + (last.length - before.length) * if share > 1.0 { share.clamp(1.1, 10.0) } else { 4.0 }
}
