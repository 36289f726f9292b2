//! Compares an objective's gradient with finite differences.

use super::{Precision, Problem};
use crate::error::Result;
use crate::optimize::Point;

/// The most weights whose derivatives are checked, since each costs two passes.
const CHECKED_WEIGHTS: usize = 500;
/// Near the cube root of the precision, where a central difference is most accurate.
const STEP: f64 = 1e-5;

/// The largest difference between a derivative and its central difference, over the largest derivative.
pub fn gradient_error(problem: &dyn Problem, weights: &[f64]) -> Result<f64> {
    let objective = problem.objective(problem.size().rows, Precision::Double)?;
    let gradient = Point::new(&*objective, weights).gradient;
    let moved = |index: usize, step: f64| {
        let mut weights = weights.to_vec();
        weights[index] += step;
        objective.value(&weights).objective
    };
    let mut largest_error = 0.0f64;
    for index in (0..weights.len()).step_by(weights.len().div_ceil(CHECKED_WEIGHTS)) {
        let difference = (moved(index, STEP) - moved(index, -STEP)) / (2.0 * STEP);
        largest_error = largest_error.max((difference - gradient[index]).abs());
    }
    objective.check()?;
    let largest_derivative = gradient.iter().map(|slope| slope.abs()).fold(f64::MIN_POSITIVE, f64::max);
    Ok(largest_error / largest_derivative)
}
