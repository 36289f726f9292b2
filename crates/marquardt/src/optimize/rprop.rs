//! Resilient propagation with weight backtracking, iRprop+ (Igel and Hüsken 2000).
//!
//! Each weight moves against the sign of its slope by a size of its own, which grows while that sign
//! holds and shrinks when it flips. A flip also undoes the weight's last move, if the objective rose. We
//! shorten a step that ends where the objective is not finite. An iteration costs one gradient, in O(P)
//! memory for P weights.

use super::{Method, Objective, Point, Step};
use crate::simd::vectors::scale;

/// Δ₀, Δ_max, η⁺ and η⁻ (Riedmiller and Braun 1993).
const FIRST_SIZE: f64 = 0.1;
const LARGEST_SIZE: f64 = 50.0;
const GROWTH: f64 = 1.2;
const SHRINKAGE: f64 = 0.5;
const MAX_FAILURES: usize = 60;

pub struct Rprop {
    sizes: Vec<f64>,
    /// The sign of each slope at the last step; zero after a flip, so that it is not counted twice.
    signs: Vec<f64>,
    step: Vec<f64>,
    /// Whether the last step raised the objective.
    rose: bool,
    trial: Point,
}

impl Rprop {
    pub fn new(dimension: usize) -> Self {
        let [sizes, signs, step] = [FIRST_SIZE, 0.0, 0.0].map(|value| vec![value; dimension]);
        Self { sizes, signs, step, rose: false, trial: Point::blank(dimension) }
    }

    fn choose_step(&mut self, gradient: &[f64]) {
        let weights = self.sizes.iter_mut().zip(&mut self.signs).zip(&mut self.step);
        for (((size, sign), step), &slope) in weights.zip(gradient) {
            let agreement = *sign * slope;
            if agreement < 0.0 {
                *size *= SHRINKAGE;
                *sign = 0.0;
                *step = if self.rose { -*step } else { 0.0 };
            } else {
                if agreement > 0.0 {
                    *size = (*size * GROWTH).min(LARGEST_SIZE);
                }
                *sign = if slope == 0.0 { 0.0 } else { slope.signum() };
                *step = -*sign * *size;
            }
        }
    }
}

impl Method for Rprop {
    fn step(&mut self, objective: &dyn Objective, point: &mut Point) -> Step {
        self.choose_step(&point.gradient);
        for _ in 0..MAX_FAILURES {
            self.trial.move_to(objective, point, 1.0, &self.step);
            if self.trial.value.objective.is_finite() {
                break;
            }
            scale(&mut self.step, SHRINKAGE);
            scale(&mut self.sizes, SHRINKAGE);
        }
        self.rose = self.trial.value.objective > point.value.objective;
        point.accept_if_finite(&mut self.trial)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flip_undoes_the_last_move_only_after_a_rise() {
        for (rose, undone) in [(true, 0.1), (false, 0.0)] {
            let mut rprop = Rprop { rose, ..Rprop::new(3) };
            rprop.choose_step(&[5.0, 1e-9, 0.0]);
            assert_eq!(rprop.step, [-0.1, -0.1, 0.0]);
            rprop.choose_step(&[2.0, -3.0, 0.0]);
            assert_eq!(rprop.step, [-0.1 * 1.2, undone, 0.0]);
            rprop.choose_step(&[2.0, -3.0, 0.0]);
            assert_eq!(rprop.step[1], 0.05);
        }
    }
}
