//! Random starting weights.

use rand::RngExt;

use super::Shape;
use crate::random::Random;

/// Uniform weights that give each unit's sum a spread near 1 on standardised inputs (LeCun's rule).
pub fn starting_weights(shape: &Shape, random: &mut Random) -> Vec<f64> {
    let mut weights = Vec::with_capacity(shape.weight_count());
    for layer in &shape.layers {
        let gain = if layer.activation.is_some() { 1.0 } else { 0.1 };
        let limit = gain * (3.0 / layer.sources() as f64).sqrt();
        weights.extend((0..layer.weight_count()).map(|_| random.random_range(-limit..limit)));
    }
    weights
}
