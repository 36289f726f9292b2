//! Levenberg's method row by row (Tio 1996, section 3.6).
//!
//! The curvature is a fading sum over the rows seen, H ← f·H + Σ v·vᵀ, and Sherman and Morrison's formula
//! keeps its inverse (equation 25). With g the row's gradient, the step is −(H⁻¹g + λg)/(1 + λ)²
//! (equation 27); it is dropped if it raises that row's error. Where the thesis's listing forgets once for
//! each output, we do so once for each row, as equation 20 does; and we guard the inverse against blowing
//! up. An iteration is one sweep through the rows in order. With P weights, each output of each row costs
//! O(P²), in P²/2 numbers of memory.

use super::symmetric::Symmetric;
use super::{FiniteSum, Method, Objective, Point, Settings, Step, Term};
use crate::error::Result;
use crate::simd::vectors::{add_scaled, assign_sum, dot};

/// The first H⁻¹ as a multiple of I, and the first f: the most cautious of the thesis's Table 4.3.
const P0: f64 = 1.0;
const FORGETTING_FACTOR: f64 = 0.95;
/// The share of its distance from 1 that f keeps after each row (equation 21).
const FORGETTING_DECAY: f64 = 0.99;
/// The first λ, its factor after a success, and its floor (the thesis's ILEV).
const FIRST_DAMPING: f64 = 1e-3;
const FACTOR: f64 = 0.95;
const SMALLEST_DAMPING: f64 = 1e-40;
/// Forgetting inflates the inverse in directions that no row excites. It pauses at this multiple of p0,
/// beyond the e¹³ that the thesis's factors can give.
const LARGEST_GROWTH: f64 = 1e6;

pub struct IncrementalLevenberg<'a> {
    terms: Box<dyn FiniteSum + 'a>,
    learner: Learner,
    trial: Point,
}

/// What passes from one row to the next.
struct Learner {
    inverse: Symmetric,
    p0: f64,
    /// f.
    forgetting: f64,
    /// λ.
    damping: f64,
    gradient: Vec<f64>,
    product: Vec<f64>,
    moved: Vec<f64>,
}

impl<'a> IncrementalLevenberg<'a> {
    pub fn new(terms: Box<dyn FiniteSum + 'a>, dimension: usize, settings: &Settings) -> Result<Self> {
        Ok(Self { terms, learner: Learner::new(dimension, settings)?, trial: Point::blank(dimension) })
    }
}

impl Method for IncrementalLevenberg<'_> {
    fn step(&mut self, objective: &dyn Objective, point: &mut Point) -> Step {
        let Point { weights, gradient, value } = &mut self.trial;
        weights.copy_from_slice(&point.weights);
        self.terms.sweep(&mut |term| self.learner.learn(term, weights));
        *value = objective.gradient(weights, gradient);
        point.accept_if_finite(&mut self.trial)
    }
}

impl Learner {
    fn new(dimension: usize, settings: &Settings) -> Result<Self> {
        let mut inverse = Symmetric::new(dimension)?;
        let p0 = settings.p0.unwrap_or(P0);
        inverse.reset(p0);
        let forgetting = settings.forgetting_factor.unwrap_or(FORGETTING_FACTOR);
        let damping = settings.damping.unwrap_or(FIRST_DAMPING);
        let [gradient, product, moved] = [(); 3].map(|()| vec![0.0; dimension]);
        Ok(Self { inverse, p0, forgetting, damping, gradient, product, moved })
    }

    fn learn(&mut self, term: &mut dyn Term, weights: &mut [f64]) {
        self.forget();
        term.curvature_roots(weights, &mut |root| self.absorb(root));
        let before = term.gradient(weights, &mut self.gradient);
        self.inverse.multiply(&self.gradient, &mut self.product);
        add_scaled(&mut self.product, self.damping, &self.gradient);
        assign_sum(&mut self.moved, weights, -(1.0 + self.damping).powi(-2), &self.product);
        let after = term.value(&self.moved);
        if after < before {
            weights.copy_from_slice(&self.moved);
            self.damping = (self.damping * FACTOR).max(SMALLEST_DAMPING);
        } else if after != before {
            self.damping /= FACTOR;
        }
    }

    fn forget(&mut self) {
        let fades = self.forgetting < 1.0 - 1e-12;
        if fades && self.inverse.largest_diagonal() < LARGEST_GROWTH * self.p0 * self.forgetting {
            self.inverse.scale(1.0 / self.forgetting);
        }
        self.forgetting = 1.0 - FORGETTING_DECAY * (1.0 - self.forgetting);
    }

    /// Adds v·vᵀ to the curvature.
    fn absorb(&mut self, root: &[f64]) {
        self.inverse.multiply(root, &mut self.product);
        let leverage = dot(root, &self.product);
        if (0.0..f64::INFINITY).contains(&leverage) {
            self.inverse.add_outer(-1.0 / (1.0 + leverage), &self.product, &self.product);
        } else {
            // Rounding has left the inverse indefinite.
            self.inverse.reset(self.p0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Half the squared error of a linear model on these inputs and this target.
    struct Row {
        inputs: [f64; 3],
        target: f64,
    }

    impl Term for Row {
        fn value(&mut self, weights: &[f64]) -> f64 {
            0.5 * (dot(&self.inputs, weights) - self.target).powi(2)
        }

        fn gradient(&mut self, weights: &[f64], gradient: &mut [f64]) -> f64 {
            gradient.copy_from_slice(
                &self.inputs.map(|input| input * (dot(&self.inputs, weights) - self.target)),
            );
            self.value(weights)
        }

        fn curvature_roots(&mut self, _: &[f64], visit: &mut dyn FnMut(&[f64])) {
            visit(&self.inputs);
        }
    }

    fn learner(p0: f64, forgetting_factor: f64, damping: f64) -> Learner {
        let [p0, forgetting_factor, damping] = [p0, forgetting_factor, damping].map(Some);
        Learner::new(3, &Settings { p0, forgetting_factor, damping, ..Settings::default() }).unwrap()
    }

    #[test]
    fn the_inverse_is_that_of_the_batch_curvature_with_and_without_forgetting() {
        for mut f in [1.0, 0.9] {
            let mut learner = learner(100.0, f, 1e-3);
            let mut weights = [0.0; 3];
            let mut batch = [[0.01, 0.0, 0.0], [0.0, 0.01, 0.0], [0.0, 0.0, 0.01]];
            for t in (0..30).map(f64::from) {
                let inputs = [1.0, t.sin(), (2.0 * t).cos()];
                learner.learn(&mut Row { inputs, target: t }, &mut weights);
                batch =
                    std::array::from_fn(|i| std::array::from_fn(|j| f * batch[i][j] + inputs[i] * inputs[j]));
                f = 0.99 * f + 0.01;
            }
            for (i, column) in batch.iter().enumerate() {
                let mut unit = [0.0; 3];
                learner.inverse.multiply(column, &mut unit);
                unit[i] -= 1.0;
                assert!(dot(&unit, &unit) < 1e-20, "{unit:?}");
            }
        }
    }

    #[test]
    fn the_step_follows_equation_27() {
        let mut learner = learner(2.0, 1.0, 0.25);
        let mut weights = [0.0; 3];
        learner.learn(&mut Row { inputs: [0.0, 2.0, 0.0], target: 1.0 }, &mut weights);
        let gradient = -2.0;
        let inverse = 1.0 / (0.5 + 4.0);
        let expected = -(inverse * gradient + 0.25 * gradient) / (1.25 * 1.25);
        assert!((weights[1] - expected).abs() < 1e-15);
        assert_eq!(learner.damping, 0.25 * 0.95);
    }

    #[test]
    fn a_step_that_raises_the_error_of_its_row_is_dropped() {
        let mut learner = learner(2.0, 1.0, 0.25);
        let mut weights = [0.0; 3];
        learner.learn(&mut Row { inputs: [0.0, 20.0, 0.0], target: 1.0 }, &mut weights);
        assert_eq!(weights, [0.0; 3]);
        assert_eq!(learner.damping, 0.25 / 0.95);
    }

    #[test]
    fn forgetting_cannot_blow_up_the_inverse() {
        let mut learner = learner(1.0, 0.01, 1e-3);
        let mut weights = [0.0; 3];
        for _ in 0..500 {
            learner.learn(&mut Row { inputs: [1.0, 0.0, 0.0], target: 1.0 }, &mut weights);
        }
        assert!(learner.inverse.largest_diagonal() <= LARGEST_GROWTH);
    }
}
