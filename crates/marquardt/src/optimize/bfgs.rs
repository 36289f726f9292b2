//! The quasi-Newton method of Broyden, Fletcher, Goldfarb and Shanno (Nocedal and Wright, section 6.1).
//!
//! The direction is −B·g. After a step s that changes the gradient by y, the inverse curvature B gets the
//! least change for which B·y = s. An iteration costs about one gradient and 3·P² multiply-adds, in P²/2
//! numbers of memory, for P weights.

use super::line_search::{QUASI_NEWTON_C2, WolfeSearch};
use super::symmetric::Symmetric;
use super::{Method, Objective, Point, Step};
use crate::error::Result;
use crate::simd::vectors::{add_scaled, assign_scaled, assign_sum, dot, norm, scale};

pub struct Bfgs {
    /// B.
    inverse: Symmetric,
    /// Whether B holds anything yet.
    informed: bool,
    direction: Vec<f64>,
    step: Vec<f64>,
    change: Vec<f64>,
    search: WolfeSearch,
}

impl Bfgs {
    pub fn new(dimension: usize) -> Result<Self> {
        let inverse = Symmetric::new(dimension)?;
        let [direction, step, change] = [(); 3].map(|()| vec![0.0; dimension]);
        let search = WolfeSearch::new(dimension, QUASI_NEWTON_C2);
        Ok(Self { inverse, informed: false, direction, step, change, search })
    }

    fn choose_direction(&mut self, gradient: &[f64]) {
        if self.informed {
            self.inverse.multiply(gradient, &mut self.direction);
            scale(&mut self.direction, -1.0);
        } else {
            assign_scaled(&mut self.direction, -1.0 / norm(gradient), gradient);
        }
    }

    /// Equation 6.17, written as B ← B + (s·uᵀ + u·sᵀ)/(−s·y) with u = B·y − ½(1 + y·By / s·y)·s.
    fn update(&mut self, point: &Point) {
        let s = &mut self.step;
        let y = &mut self.change;
        let u = &mut self.direction;
        assign_sum(s, &point.weights, -1.0, &self.search.previous().weights);
        assign_sum(y, &point.gradient, -1.0, &self.search.previous().gradient);
        let curvature = dot(s, y);
        if curvature <= 0.0 {
            return;
        }
        if !self.informed {
            self.informed = true;
            // Equation 6.20 gives the first B the objective's scale.
            self.inverse.reset(curvature / dot(y, y));
        }
        self.inverse.multiply(y, u);
        let share = 0.5 * (1.0 + dot(y, u) / curvature);
        add_scaled(u, -share, s);
        self.inverse.add_outer(-1.0 / curvature, s, u);
        self.inverse.add_outer(-1.0 / curvature, u, s);
    }
}

impl Method for Bfgs {
    fn step(&mut self, objective: &dyn Objective, point: &mut Point) -> Step {
        loop {
            self.choose_direction(&point.gradient);
            if self.search.search(objective, point, &self.direction, 1.0).is_some() {
                self.update(point);
                return Step::Taken;
            }
            if !std::mem::take(&mut self.informed) {
                return Step::Stalled;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::optimize::Value;

    struct Quartic;

    impl Objective for Quartic {
        fn gradient(&self, x: &[f64], gradient: &mut [f64]) -> Value {
            for (slope, x) in gradient.iter_mut().zip(x) {
                *slope = 4.0 * x.powi(3);
            }
            x.iter().map(|x| x.powi(4)).sum::<f64>().into()
        }
    }

    #[test]
    fn every_update_meets_the_secant_equation() {
        let mut bfgs = Bfgs::new(3).unwrap();
        let mut point = Point::new(&Quartic, &[1.0, -2.0, 3.0]);
        for _ in 0..8 {
            assert_eq!(bfgs.step(&Quartic, &mut point), Step::Taken);
            let mut error = [0.0; 3];
            bfgs.inverse.multiply(&bfgs.change, &mut error);
            add_scaled(&mut error, -1.0, &bfgs.step);
            assert!(norm(&error) < 1e-12 * norm(&bfgs.step));
        }
    }
}
