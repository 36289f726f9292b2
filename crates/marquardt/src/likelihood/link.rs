//! The last part of a model's graph: from its networks' outputs to a prediction.

use fearless_simd::prelude::*;
use ndarray::ArrayViewMut2;

use crate::data::Chain;
use crate::simd::math::{constant, exp, logistic};
use crate::simd::{Strip, interleave, steps, vectorized};

/// An inverse link function.
#[derive(Clone, Debug)]
pub enum Link {
    /// Each output goes through its own operations.
    Elementwise(Vec<Chain>),
    /// The one output is the log-odds of the second of two classes, which each get a probability.
    Logistic,
    /// The outputs are the logits of so many classes.
    Softmax(usize),
    /// A rule that has no formula or derivative. It takes a row of `width` values that begins with the outputs.
    Rule { width: usize, apply: fn(&mut [f64]) },
}

impl Link {
    /// Columns of a prediction.
    pub fn width(&self) -> usize {
        match self {
            Self::Elementwise(chains) => chains.len(),
            Self::Logistic => 2,
            Self::Softmax(width) | Self::Rule { width, .. } => *width,
        }
    }

    pub fn has_formula(&self) -> bool {
        !matches!(self, Self::Rule { .. })
    }

    /// Writes the predictions for a tile's `outputs` to `values`, row by row. `room` has a strip for each column.
    pub fn apply(&self, outputs: &[Strip<f64>], rows: usize, room: &mut [Strip<f64>], values: &mut [f64]) {
        for (strip, output) in room.iter_mut().zip(outputs) {
            strip[..rows].copy_from_slice(&output[..rows]);
        }
        match self {
            Self::Elementwise(chains) => {
                for (strip, chain) in room.iter_mut().zip(chains) {
                    chain.apply(&mut strip[..rows]);
                }
            }
            Self::Logistic => two_probabilities(room, rows),
            Self::Softmax(_) => softmax(room, rows),
            Self::Rule { .. } => {}
        }
        interleave(room, rows, values);
        if let Self::Rule { width, apply } = self {
            for row in values.chunks_mut(*width) {
                apply(row);
            }
        }
    }

    /// The chain rule for one row, whose `output(k)` gave these `values`. The first rows of `jacobian` hold the
    /// outputs' derivatives by the inputs, and it is left with those of the values.
    pub fn differentiate(
        &self,
        output: impl Fn(usize) -> f64,
        values: &[f64],
        mut jacobian: ArrayViewMut2<f64>,
    ) {
        match self {
            Self::Elementwise(chains) => {
                for (index, chain) in chains.iter().enumerate() {
                    let slope = chain.slope(output(index));
                    jacobian.row_mut(index).mapv_inplace(|derivative| derivative * slope);
                }
            }
            // ∂p₁ = p₀·p₁·∂z = −∂p₀.
            Self::Logistic => {
                for mut column in jacobian.columns_mut() {
                    column[1] = values[0] * values[1] * column[0];
                    column[0] = 0.0 - column[1];
                }
            }
            // ∂pₖ = pₖ·(∂zₖ − Σⱼ pⱼ·∂zⱼ).
            Self::Softmax(_) => {
                for mut column in jacobian.columns_mut() {
                    let mean: f64 = column.iter().zip(values).map(|(slope, p)| slope * p).sum();
                    for (slope, p) in column.iter_mut().zip(values) {
                        *slope = p * (*slope - mean);
                    }
                }
            }
            Self::Rule { .. } => jacobian.fill(f64::NAN),
        }
    }
}

/// From the log-odds in the first strip.
fn two_probabilities(strips: &mut [Strip<f64>], rows: usize) {
    vectorized!(simd => for at in steps::<f64, _>(simd, rows) {
        let log_odds = strips[0].load(simd, at);
        strips[0].store(at, logistic(-log_odds));
        strips[1].store(at, logistic(log_odds));
    });
}

fn softmax(logits: &mut [Strip<f64>], rows: usize) {
    vectorized!(simd => for at in steps::<f64, _>(simd, rows) {
        let mut largest = logits[0].load(simd, at);
        for logit in logits.iter() {
            largest = largest.max(logit.load(simd, at));
        }
        let mut sum = constant(largest, 0.0);
        for logit in logits.iter_mut() {
            logit.store(at, exp(logit.load(simd, at) - largest));
            sum += logit.load(simd, at);
        }
        for power in logits.iter_mut() {
            power.store(at, power.load(simd, at) / sum);
        }
    });
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::data::{Chain, Operation};

    fn values(link: &Link, outputs: &[f64]) -> Vec<f64> {
        let strips: Vec<Strip<f64>> = outputs.iter().map(|&output| Strip::filled(output)).collect();
        let mut values = vec![0.0; link.width()];
        link.apply(&strips, 1, &mut Strip::zeros(link.width()), &mut values);
        values
    }

    #[test]
    fn derivatives_match_finite_differences() {
        let log_target = Chain(vec![Operation::Rescale { center: 1.0, scale: 0.5 }, Operation::Exp]);
        let links = [(Link::Elementwise(vec![log_target]), 1), (Link::Logistic, 1), (Link::Softmax(3), 3)];
        for (link, count) in links {
            let slopes = &[0.7, -1.1, 0.2][..count];
            let outputs = |x: f64| slopes.iter().map(|slope| 0.3 + slope * x).collect::<Vec<f64>>();
            let mut jacobian =
                Array2::from_shape_fn((link.width(), 1), |(row, _)| slopes[row.min(count - 1)]);
            link.differentiate(
                |index| outputs(1.0)[index],
                &values(&link, &outputs(1.0)),
                jacobian.view_mut(),
            );
            let [above, below] = [1.0 + 1e-6, 1.0 - 1e-6].map(|x| values(&link, &outputs(x)));
            for (index, exact) in jacobian.iter().enumerate() {
                assert!((exact - (above[index] - below[index]) / 2e-6).abs() < 1e-8, "{link:?}");
            }
        }
    }
}
