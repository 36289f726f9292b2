//! A network's layers, and where each one's weights lie in the flat vector.

use std::fmt;
use std::ops::Range;

use super::Activation;

/// One fully connected layer.
///
/// Its weights form a matrix with a row for each *source* and a column for each unit, stored row by
/// row. The sources are the constant 1, if the layer has biases, and then its inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layer {
    /// Values that it receives.
    pub inputs: usize,
    /// Values that it gives.
    pub units: usize,
    /// Whether its units have biases.
    pub bias: bool,
    /// What is applied to the weighted sums, if anything.
    pub activation: Option<Activation>,
}

impl Layer {
    /// Rows of its weight matrix.
    pub fn fan_in(&self) -> usize {
        self.inputs + usize::from(self.bias)
    }

    /// Its weights and biases.
    pub fn weight_count(&self) -> usize {
        self.fan_in() * self.units
    }
}

/// The layers of a network, from the first hidden one to the output.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    /// At least one layer.
    pub layers: Vec<Layer>,
}

impl Shape {
    /// Hidden layers of the given sizes, perhaps none, under a linear output layer.
    pub fn new(inputs: usize, hidden: &[usize], outputs: usize, activation: Activation) -> Self {
        let sizes: Vec<usize> = [&[inputs], hidden, &[outputs]].concat();
        let layer = |index: usize| Layer {
            inputs: sizes[index],
            units: sizes[index + 1],
            bias: true,
            activation: (index < hidden.len()).then_some(activation),
        };
        Self { layers: (0..=hidden.len()).map(layer).collect() }
    }

    /// Values that the network receives.
    pub fn inputs(&self) -> usize {
        self.layers[0].inputs
    }

    /// Values that the network gives.
    pub fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].units
    }

    /// The units in each hidden layer.
    pub fn hidden_sizes(&self) -> Vec<usize> {
        self.layers[1..].iter().map(|layer| layer.inputs).collect()
    }

    /// Whether it has no hidden layer.
    pub fn is_linear(&self) -> bool {
        self.layers.len() == 1
    }

    /// Where the weights of the output layer lie.
    pub fn output_span(&self) -> Range<usize> {
        self.span(self.layers.len() - 1)
    }

    /// All weights and biases.
    pub fn weight_count(&self) -> usize {
        self.layers.iter().map(Layer::weight_count).sum()
    }

    /// Where the weights of layer `index` lie.
    pub fn span(&self, index: usize) -> Range<usize> {
        let start = self.layers[..index].iter().map(Layer::weight_count).sum();
        start..start + self.layers[index].weight_count()
    }

    /// Each layer with the place of its weights.
    pub fn spans(&self) -> impl Iterator<Item = (&Layer, Range<usize>)> {
        self.layers.iter().enumerate().map(|(index, layer)| (layer, self.span(index)))
    }

    /// The place of each row of each layer's matrix, with its layer's index and its own within that.
    pub fn source_spans(&self) -> impl Iterator<Item = ((usize, usize), Range<usize>)> {
        self.spans().enumerate().flat_map(|(index, (layer, span))| {
            let starts = span.step_by(layer.units).enumerate();
            starts.map(move |(source, start)| ((index, source), start..start + layer.units))
        })
    }

    /// `value` for every weight, and zero for every bias.
    pub fn on_weights(&self, value: f64) -> Vec<f64> {
        let mut values = vec![value; self.weight_count()];
        for (layer, span) in self.spans().filter(|(layer, _)| layer.bias) {
            values[span][..layer.units].fill(0.0);
        }
        values
    }

    /// The same layers on so many inputs.
    pub(crate) fn with_inputs(&self, inputs: usize) -> Self {
        let mut shape = self.clone();
        shape.layers[0].inputs = inputs;
        shape
    }

    /// Multiply-adds that one row's forward pass is worth, counting an activation as 16.
    pub fn row_cost(&self) -> f64 {
        self.layers.iter().map(|layer| (layer.weight_count() + 16 * layer.units) as f64).sum()
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.inputs())?;
        for layer in &self.layers {
            write!(out, "-{}", layer.units)?;
        }
        Ok(())
    }
}
