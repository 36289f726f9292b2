//! Nonlinear conjugate gradients (Tio 1996, section 3.2).
//!
//! Each direction is d = −g + β·d_old. The formulas for β agree on a quadratic, which they finish in P
//! steps for P weights; after that many they restart from −g. The line search starts at the vertex of a
//! parabola through one probe (Hager and Zhang 2006), so it is exact on a quadratic, and ends at the strong
//! Wolfe conditions. An iteration costs one value and one or two gradients, in O(P) memory.

use super::line::{Sample, along};
use super::line_search::WolfeSearch;
use super::{Method, Objective, Point, Step};
use crate::simd::vectors::{add_scaled, assign_scaled, assign_sum, dot, norm, scale};

/// Wolfe's c₂ for conjugate gradients (Nocedal and Wright).
const C2: f64 = 0.1;
/// The factor by which the parabola may correct the probe's length, either way.
const LARGEST_CORRECTION: f64 = 100.0;

/// What the last step showed.
pub struct LastStep<'a> {
    /// g.
    pub gradient: &'a [f64],
    /// g_old.
    pub old_gradient: &'a [f64],
    /// y = g − g_old.
    pub change: &'a [f64],
    /// The step s as a multiple of d_old.
    pub length: f64,
    /// Steps since the direction was last −g, that one included.
    pub count: usize,
}

/// A way to choose conjugate directions.
pub trait Rule {
    /// Turns d_old into d. False asks for a restart from −g instead.
    fn turn(&mut self, last: &LastStep, direction: &mut [f64]) -> bool;
}

/// The classic formulas for β.
#[derive(Clone, Copy)]
pub enum Formula {
    /// g·g / g_old·g_old.
    FletcherReeves,
    /// y·g / g_old·g_old.
    PolakRibiere,
    /// y·g / y·d_old.
    BealeSorenson,
    /// (y − s)·g / y·d_old. It alone depends on the objective's scale, and is meant for the sum.
    Perry { divisor: f64 },
}

impl Formula {
    /// Turns d_old into −g + β·d_old.
    pub fn apply(self, last: &LastStep, direction: &mut [f64]) {
        let LastStep { gradient: g, old_gradient: old, change: y, length, .. } = *last;
        let beta = match self {
            Self::FletcherReeves => dot(g, g) / dot(old, old),
            Self::PolakRibiere => dot(y, g) / dot(old, old),
            Self::BealeSorenson => dot(y, g) / dot(y, direction),
            Self::Perry { divisor } => (dot(y, g) - length / divisor * dot(direction, g)) / dot(y, direction),
        };
        scale(direction, beta);
        add_scaled(direction, -1.0, g);
    }
}

impl Rule for Formula {
    fn turn(&mut self, last: &LastStep, direction: &mut [f64]) -> bool {
        self.apply(last, direction);
        last.count < direction.len()
    }
}

pub struct ConjugateGradient<R> {
    rule: R,
    direction: Vec<f64>,
    change: Vec<f64>,
    probe: Vec<f64>,
    search: WolfeSearch,
    /// Steps since the last restart from −g.
    count: usize,
    /// g_old·s, which the next step is guessed to match (Nocedal and Wright, section 3.5).
    first_order_change: Option<f64>,
}

impl<R: Rule> ConjugateGradient<R> {
    pub fn new(rule: R, dimension: usize) -> Self {
        let [direction, change, probe] = [(); 3].map(|()| vec![0.0; dimension]);
        let search = WolfeSearch::new(dimension, C2);
        Self { rule, direction, change, probe, search, count: 0, first_order_change: None }
    }

    /// Moves `point` along the direction and returns how far, unless nothing there is lower.
    fn descend(&mut self, objective: &dyn Objective, point: &mut Point) -> Option<f64> {
        let slope = dot(&point.gradient, &self.direction);
        let guess = self.first_order_change.map_or_else(|| 1.0 / norm(&self.direction), |last| last / slope);
        let can_descend = slope < 0.0 && guess > 0.0;
        if !can_descend {
            return None;
        }
        let probe = along(objective, &point.weights, &self.direction, &mut self.probe)(guess);
        let vertex = Sample::origin(point.value.objective).vertex(slope, probe).unwrap_or(2.0 * guess);
        let first = vertex.clamp(guess / LARGEST_CORRECTION, guess * LARGEST_CORRECTION);
        let length = self.search.search(objective, point, &self.direction, first);
        self.first_order_change = length.map(|length| length * slope);
        length
    }

    fn turn(&mut self, gradient: &[f64], length: f64) {
        let old_gradient = &self.search.previous().gradient;
        assign_sum(&mut self.change, gradient, -1.0, old_gradient);
        let last = LastStep { gradient, old_gradient, change: &self.change, length, count: self.count + 1 };
        self.count = if self.rule.turn(&last, &mut self.direction) { last.count } else { 0 };
    }
}

impl<R: Rule> Method for ConjugateGradient<R> {
    fn step(&mut self, objective: &dyn Objective, point: &mut Point) -> Step {
        loop {
            if self.count == 0 {
                assign_scaled(&mut self.direction, -1.0, &point.gradient);
            }
            if let Some(length) = self.descend(objective, point) {
                self.turn(&point.gradient, length);
                return Step::Taken;
            }
            if std::mem::take(&mut self.count) == 0 {
                return Step::Stalled;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_formulas_differ_after_an_inexact_search() {
        let gradient = &[1.0, 2.0];
        let old_gradient = &[-3.0, 1.0];
        let change = &[4.0, 1.0];
        let last = LastStep { gradient, old_gradient, change, length: 0.5, count: 1 };
        for (formula, beta) in [
            (Formula::FletcherReeves, 5.0 / 10.0),
            (Formula::PolakRibiere, 6.0 / 10.0),
            (Formula::BealeSorenson, 6.0 / 8.0),
            (Formula::Perry { divisor: 1.0 }, 5.0 / 8.0),
        ] {
            let mut direction = [2.0, 0.0];
            formula.apply(&last, &mut direction);
            assert_eq!(direction, [2.0 * beta - 1.0, -2.0]);
        }
    }
}
