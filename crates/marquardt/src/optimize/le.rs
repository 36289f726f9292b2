//! Le's conjugate gradients (Le 1985; Tio 1996, section 3.2.1), which need no formula for β.
//!
//! From x it goes down the gradient and up the far side to a point w as high as x, then along the last
//! direction p to the lowest point z. On a quadratic, x and z are then both lowest along p, which makes
//! z − x conjugate to p: it is the next direction. The restart test is that of the thesis's listing, not
//! its text. We also restart when z − x points uphill. An iteration costs one gradient and about eight
//! values, in O(P) memory for P weights.

use super::le_search::{Found, cross_valley, search_both_ways, search_downhill, search_through};
use super::line::{Sample, along};
use super::{Method, Objective, Point, Step};
use crate::simd::vectors::{add_scaled, assign_scaled, assign_sum, dot, norm, scale};

/// The first step's length (the thesis's LCG).
const FIRST_STEP_LENGTH: f64 = 0.04;
/// Short steps in a row at which a restart is considered (Le).
const SHORT_STEPS: usize = 2;

/// The evidence for a restart.
#[derive(Default)]
struct Progress {
    /// Iterations since the last restart.
    iterations: usize,
    /// Steps in a row that ended short of z (inequality 7).
    short_steps: usize,
    /// Searches in those steps, two in each, that found the objective quadratic.
    quadratic_searches: usize,
}

impl Progress {
    /// Short steps are natural on a quadratic, so there they get the P + 1 iterations that finish it.
    fn calls_for_restart(&self, dimension: usize) -> bool {
        let quadratic = self.quadratic_searches >= 2 * SHORT_STEPS;
        self.iterations == 0 || self.short_steps >= SHORT_STEPS && (!quadratic || self.iterations > dimension)
    }
}

pub struct Le {
    /// p, of length one.
    direction: Vec<f64>,
    /// −g, of length one.
    downhill: Vec<f64>,
    /// w.
    across: Vec<f64>,
    /// |w − x|, which also sets the first trial of each search.
    step_length: f64,
    progress: Progress,
    trial: Point,
}

impl Le {
    pub fn new(dimension: usize) -> Self {
        let [direction, downhill, across] = [(); 3].map(|()| vec![0.0; dimension]);
        let progress = Progress::default();
        let trial = Point::blank(dimension);
        Self { direction, downhill, across, step_length: FIRST_STEP_LENGTH, progress, trial }
    }

    /// Takes −g as the direction, and returns how far to go.
    fn restart(&mut self, objective: &dyn Objective, point: &Point, slope: f64) -> Option<f64> {
        self.progress = Progress::default();
        self.direction.copy_from_slice(&self.downhill);
        let mut line = along(objective, &point.weights, &self.direction, &mut self.trial.weights);
        search_downhill(&mut line, Sample::origin(point.value.objective), slope, self.step_length)
    }

    /// Finds the next direction by equations 4 to 6, and returns how far to go.
    fn conjugate(&mut self, objective: &dyn Objective, point: &Point, slope: f64) -> Option<f64> {
        let x = &point.weights;
        let start = Sample::origin(point.value.objective);
        let room = &mut self.trial.weights;
        let w = cross_valley(&mut along(objective, x, &self.downhill, room), start, slope, self.step_length);
        self.step_length = w.length;
        assign_sum(&mut self.across, x, w.length, &self.downhill);
        let parallel = search_both_ways(
            &mut along(objective, &self.across, &self.direction, room),
            Sample::origin(w.value),
            self.step_length,
        );

        scale(&mut self.direction, parallel.lowest.length);
        add_scaled(&mut self.direction, w.length, &self.downhill);
        let z = Sample { length: norm(&self.direction), value: parallel.lowest.value };
        scale(&mut self.direction, 1.0 / z.length);
        let is_downhill = dot(&self.direction, &point.gradient) < 0.0;
        if !is_downhill {
            return None;
        }
        let Found { lowest, quadratic } =
            search_through(&mut along(objective, x, &self.direction, room), start, z, self.step_length)?;

        if lowest.length > z.length {
            self.progress = Progress { iterations: self.progress.iterations, ..Progress::default() };
        } else {
            self.progress.short_steps += 1;
            self.progress.quadratic_searches += usize::from(parallel.quadratic) + usize::from(quadratic);
        }
        Some(lowest.length)
    }
}

impl Method for Le {
    fn step(&mut self, objective: &dyn Objective, point: &mut Point) -> Step {
        let slope = -norm(&point.gradient);
        assign_scaled(&mut self.downhill, 1.0 / slope, &point.gradient);
        let goes_on = !self.progress.calls_for_restart(point.weights.len());
        let length = if goes_on { self.conjugate(objective, point, slope) } else { None };
        let Some(length) = length.or_else(|| self.restart(objective, point, slope)) else {
            return Step::Stalled;
        };
        self.progress.iterations += 1;
        self.trial.move_to(objective, point, length, &self.direction);
        point.accept_if_finite(&mut self.trial)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_restart_takes_two_short_steps_and_either_other_sign() {
        let restarts = |iterations, short_steps, quadratic_searches| {
            Progress { iterations, short_steps, quadratic_searches }.calls_for_restart(10)
        };
        assert!(!restarts(11, 1, 0));
        assert!(!restarts(10, 2, 4));
        assert!(restarts(10, 2, 3));
        assert!(restarts(11, 2, 4));
    }
}
