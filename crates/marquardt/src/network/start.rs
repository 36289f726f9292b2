//! Random starting weights.

use rand::RngExt;

use super::{Layer, Shape};
use crate::random::Random;
use crate::simd::vectors::norm;

/// How far standardised data reaches from its mean: √3 if it is uniform.
const HALF_WIDTH: f64 = 1.73;
/// Nguyen and Widrow's 0.7, for data of that width and not of ±1.
const STEEPNESS: f64 = 0.7 / HALF_WIDTH;

/// How starting weights are drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Initialization {
    /// For standardised inputs, by the rules of Nguyen and Widrow and of LeCun.
    NguyenWidrow,
    /// Uniformly within ± `range`; or, `by_fan_in`, within that over √n for a unit with n incoming weights.
    Uniform { range: f64, by_fan_in: bool },
}

impl Initialization {
    pub fn draw(self, shape: &Shape, random: &mut Random) -> Vec<f64> {
        match self {
            Self::NguyenWidrow => nguyen_widrow(shape, random),
            Self::Uniform { range, by_fan_in } => uniform(shape, range, by_fan_in, random),
        }
    }
}

fn uniform(shape: &Shape, range: f64, by_fan_in: bool, random: &mut Random) -> Vec<f64> {
    let mut weights = vec![0.0; shape.weight_count()];
    for (layer, span) in shape.spans() {
        let limit = if by_fan_in { range / (layer.fan_in() as f64).sqrt() } else { range };
        // Drawn unit by unit with the bias last, which is the order in which `wread` lists them.
        for unit in 0..layer.units {
            for place in 0..layer.fan_in() {
                let source = (place + usize::from(layer.bias)) % layer.fan_in();
                weights[span.start + source * layer.units + unit] = limit * random.random_range(-1.0..1.0);
            }
        }
    }
    weights
}

/// Weights for standardised inputs. The first hidden layer is spread over the data; the others give
/// their sums a spread near 1 (LeCun's rule), and the outputs start small.
fn nguyen_widrow(shape: &Shape, random: &mut Random) -> Vec<f64> {
    let mut weights = Vec::with_capacity(shape.weight_count());
    for layer in &shape.layers {
        let gain = if layer.activation.is_some() { 1.0 } else { 0.5 };
        let limit = gain * (3.0 / layer.fan_in() as f64).sqrt();
        weights.extend((0..layer.weight_count()).map(|_| random.random_range(-limit..limit)));
    }
    if shape.layers.len() > 1 && shape.layers[0].bias {
        spread(&shape.layers[0], &mut weights, random);
    }
    weights
}

/// Nguyen and Widrow's idea: H units in D dimensions should each cover 1/ᴰ√H of the data's width, and
/// have their centres at even steps across it.
fn spread(layer: &Layer, weights: &mut [f64], random: &mut Random) {
    let Layer { inputs, units, .. } = *layer;
    let steepness = STEEPNESS * (units as f64).powf(1.0 / inputs as f64);
    for unit in 0..units {
        let places = (1..=inputs).map(|source| source * units + unit);
        let direction: Vec<f64> = places.clone().map(|place| weights[place]).collect();
        let factor = steepness / norm(&direction).max(f64::MIN_POSITIVE).copysign(direction[0]);
        let center = HALF_WIDTH * (2.0 * (unit as f64 + random.random::<f64>()) / units as f64 - 1.0);
        for place in places {
            weights[place] *= factor;
        }
        weights[unit] = -steepness * center;
    }
}
