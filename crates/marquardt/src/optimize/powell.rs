//! Beale's three-term directions with Powell's restarts (Powell 1977), as Barnard and Cole (1989) use.
//!
//! A restart at step t keeps the two-term direction instead of falling back to −g. Later directions,
//! d = −g + β·d_old + γ·d_t with γ = g·y_t / d_t·y_t, stay conjugate to d_t as well as to d_old. It costs
//! what the other conjugate gradients do, and three more vectors.

use std::ops::RangeInclusive;

use super::conjugate_gradient::{Formula, LastStep, Rule};
use crate::simd::vectors::{add_scaled, dot};

/// The |g·g_old|/|g|² at which gradients have lost their orthogonality (Powell).
const LARGEST_OVERLAP: f64 = 0.2;
/// The −d·g/|g|² of a direction that is downhill enough (Powell).
const DOWNHILL: RangeInclusive<f64> = 0.8..=1.2;

pub struct Powell {
    /// d_t.
    restart_direction: Vec<f64>,
    /// y_t.
    restart_change: Vec<f64>,
    /// k − t.
    age: usize,
    old_direction: Vec<f64>,
}

impl Powell {
    pub fn new(dimension: usize) -> Self {
        let [restart_direction, restart_change, old_direction] = [(); 3].map(|()| vec![0.0; dimension]);
        Self { restart_direction, restart_change, age: 0, old_direction }
    }

    /// Adds γ·d_t to the two-term `direction`, unless it is time to restart.
    fn add_third_term(&self, last: &LastStep, direction: &mut [f64]) -> bool {
        let g = last.gradient;
        let d_t = &self.restart_direction;
        let y_t = &self.restart_change;
        let square = dot(g, g);
        let overlap = dot(g, last.old_gradient).abs() / square;
        if last.count == 1 || self.age >= g.len() || overlap >= LARGEST_OVERLAP {
            return false;
        }
        let gamma = dot(g, y_t) / dot(d_t, y_t);
        let downhill = DOWNHILL.contains(&(-(dot(direction, g) + gamma * dot(d_t, g)) / square));
        if downhill {
            add_scaled(direction, gamma, d_t);
        }
        downhill
    }
}

impl Rule for Powell {
    fn turn(&mut self, last: &LastStep, direction: &mut [f64]) -> bool {
        self.old_direction.copy_from_slice(direction);
        Formula::BealeSorenson.apply(last, direction);
        self.age += 1;
        if !self.add_third_term(last, direction) {
            std::mem::swap(&mut self.restart_direction, &mut self.old_direction);
            self.restart_change.copy_from_slice(last.change);
            self.age = 1;
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_third_term_keeps_conjugacy_to_a_first_direction_that_is_not_the_gradient() {
        let curvatures = [1.0, 1.5, 2.0, 2.5, 3.0, 3.5];
        let hessian_times = |d: &[f64]| d.iter().zip(curvatures).map(|(d, h)| d * h).collect::<Vec<_>>();
        let first = [-1.0, -1.05, -0.95, -1.0, -1.05, -1.0];
        let mut rule = Powell::new(6);
        let mut direction = first;
        let mut gradient = vec![1.0; 6];
        for count in 1..=3 {
            let length = -dot(&gradient, &direction) / dot(&direction, &hessian_times(&direction));
            let change: Vec<f64> = hessian_times(&direction).iter().map(|entry| length * entry).collect();
            let old_gradient = &gradient.clone();
            add_scaled(&mut gradient, 1.0, &change);
            rule.turn(
                &LastStep { gradient: &gradient, old_gradient, change: &change, length, count },
                &mut direction,
            );
            assert_eq!(rule.age, count);
            assert!(dot(&direction, &hessian_times(&first)).abs() < 1e-12);
        }
    }
}
