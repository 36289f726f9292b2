//! Limited-memory BFGS (Liu and Nocedal 1989).
//!
//! The last few steps s and changes of gradient y stand for an inverse Hessian, which the two-loop
//! recursion applies to the gradient. An iteration costs about one gradient and 4·m·P operations, in
//! 2·m·P numbers of memory, for m pairs and P weights.

use std::collections::VecDeque;

use super::line_search::{QUASI_NEWTON_C2, WolfeSearch};
use super::{Method, Objective, Point, Step};
use crate::simd::vectors::{add_scaled, assign_scaled, assign_sum, dot, norm, scale};

/// Pairs kept. Networks are ill-conditioned enough to repay more than the customary 10.
const MEMORY: usize = 20;

struct Pair {
    step: Vec<f64>,
    change: Vec<f64>,
    /// s·y.
    curvature: f64,
    /// What the first loop of the recursion leaves for the second.
    share: f64,
}

impl Pair {
    fn blank(dimension: usize) -> Self {
        Self { step: vec![0.0; dimension], change: vec![0.0; dimension], curvature: 0.0, share: 0.0 }
    }
}

/// The inverse curvature that the recursion starts from, as a function that applies it.
pub enum InitialInverseHessian<'a> {
    /// Right up to a factor, which the newest pair supplies.
    Rough(&'a mut dyn FnMut(&mut [f64])),
    /// Right in scale too.
    Exact(&'a mut dyn FnMut(&mut [f64])),
}

pub struct Lbfgs {
    pairs: VecDeque<Pair>,
    direction: Vec<f64>,
    search: WolfeSearch,
}

impl Lbfgs {
    pub fn new(dimension: usize) -> Self {
        Self {
            pairs: VecDeque::new(),
            direction: vec![0.0; dimension],
            search: WolfeSearch::new(dimension, QUASI_NEWTON_C2),
        }
    }

    /// Drops the pairs.
    pub fn forget(&mut self) {
        self.pairs.clear();
    }

    /// One iteration, with the recursion started from `initial`.
    pub fn step_from(
        &mut self,
        objective: &dyn Objective,
        point: &mut Point,
        mut initial: InitialInverseHessian,
    ) -> Step {
        loop {
            self.choose_direction(&point.gradient, &mut initial);
            if self.search.search(objective, point, &self.direction, 1.0).is_some() {
                self.remember(point);
                return Step::Taken;
            }
            if self.pairs.is_empty() {
                return Step::Stalled;
            }
            self.forget();
        }
    }

    fn choose_direction(&mut self, gradient: &[f64], initial: &mut InitialInverseHessian) {
        let direction = &mut self.direction;
        assign_scaled(direction, -1.0, gradient);
        for pair in self.pairs.iter_mut().rev() {
            pair.share = dot(&pair.step, direction) / pair.curvature;
            add_scaled(direction, -pair.share, &pair.change);
        }
        match (initial, self.pairs.back()) {
            (InitialInverseHessian::Exact(apply), _) => apply(direction),
            (InitialInverseHessian::Rough(apply), Some(newest)) => {
                let mut change = newest.change.clone();
                apply(&mut change);
                apply(direction);
                scale(direction, newest.curvature / dot(&newest.change, &change));
            }
            (InitialInverseHessian::Rough(apply), None) => {
                apply(direction);
                let length = norm(direction);
                scale(direction, 1.0 / length);
            }
        }
        for pair in &self.pairs {
            let correction = pair.share - dot(&pair.change, direction) / pair.curvature;
            add_scaled(direction, correction, &pair.step);
        }
    }

    fn remember(&mut self, point: &Point) {
        let recycled = if self.pairs.len() == MEMORY { self.pairs.pop_front() } else { None };
        let Pair { mut step, mut change, .. } = recycled.unwrap_or_else(|| Pair::blank(point.weights.len()));
        assign_sum(&mut step, &point.weights, -1.0, &self.search.previous().weights);
        assign_sum(&mut change, &point.gradient, -1.0, &self.search.previous().gradient);
        let curvature = dot(&step, &change);
        if curvature > 0.0 {
            self.pairs.push_back(Pair { step, change, curvature, share: 0.0 });
        }
    }
}

impl Method for Lbfgs {
    fn step(&mut self, objective: &dyn Objective, point: &mut Point) -> Step {
        self.step_from(objective, point, InitialInverseHessian::Rough(&mut |_| {}))
    }
}
