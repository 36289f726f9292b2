//! A network's weights with the scaling folded in, so that they apply to raw inputs.

use ndarray::{Array1, Array2, ArrayView2, s};

use super::{Model, Network};
use crate::data::Targets;
use crate::network::Activation;

/// One layer in the user's units: `activation(inputs · weights + biases)`.
#[derive(Clone, Debug)]
pub struct FoldedLayer {
    /// Inputs × units.
    pub weights: Array2<f64>,
    /// One for each unit.
    pub biases: Array1<f64>,
    /// What is applied to the sums, if anything.
    pub activation: Option<Activation>,
}

impl Model {
    /// The layers of one of its networks, from raw inputs to raw targets or to the classes' coding.
    /// A column with a [`Warp`](crate::Warp) stands for its warped value. Any ramps follow the inputs.
    pub fn folded_layers(&self, network: &Network) -> Vec<FoldedLayer> {
        let unfolded = network.shape.spans().map(|(layer, span)| {
            let matrix = ArrayView2::from_shape((layer.sources(), layer.units), &network.weights[span]);
            let matrix = matrix.expect("a layer's span is as long as its matrix");
            FoldedLayer {
                weights: matrix.slice(s![usize::from(layer.bias).., ..]).to_owned(),
                biases: if layer.bias { matrix.row(0).to_owned() } else { Array1::zeros(layer.units) },
                activation: layer.activation,
            }
        });
        let mut layers: Vec<_> = unfolded.collect();
        let FoldedLayer { weights, biases, .. } = &mut layers[0];
        for (mut row, input) in weights.rows_mut().into_iter().zip(&self.schema.inputs) {
            row *= input.gain();
            biases.scaled_add(-input.center, &row);
        }
        if let Targets::Quantities(targets) = &self.schema.targets {
            // Scaling cannot be folded through an activation, so there it takes a layer of its own.
            let identity = || FoldedLayer {
                weights: Array2::eye(targets.len()),
                biases: Array1::zeros(targets.len()),
                activation: None,
            };
            let mut last = layers.pop_if(|last| last.activation.is_none()).unwrap_or_else(identity);
            for (unit, target) in targets.iter().enumerate() {
                last.weights.column_mut(unit).map_inplace(|weight| *weight *= target.spread);
                last.biases[unit] = last.biases[unit] * target.spread + target.center;
            }
            layers.push(last);
        }
        layers
    }
}
