//! The form of one series model: its lags, a linear path, and perhaps a network beside that.

use crate::data::{Lags, Records, Tap};
use crate::network::{Activation, Addend, NetworkSum, Shape};

/// Its weights are those of the linear path, and then those of the network.
#[derive(Clone)]
pub struct SeriesArchitecture {
    pub lags: Lags,
    pub taps: Vec<Tap>,
    pub linear: Shape,
    pub network: Option<Shape>,
}

impl SeriesArchitecture {
    /// With no `hidden` layers, it is the linear path alone.
    pub fn new(records: &Records, lags: &Lags, hidden: &[usize], activation: Activation) -> Self {
        let taps = records.taps(lags);
        let shape = |hidden: &[usize]| Shape::new(taps.len(), hidden, records.outputs.len(), activation);
        let linear = shape(&[]);
        let network = if hidden.is_empty() { None } else { Some(shape(hidden)) };
        Self { lags: lags.clone(), taps, linear, network }
    }

    pub fn weight_count(&self) -> usize {
        self.linear.weight_count() + self.network.as_ref().map_or(0, Shape::weight_count)
    }

    /// The linear path's weights, and the network's.
    pub fn split<'w>(&self, weights: &'w [f64]) -> (&'w [f64], &'w [f64]) {
        weights.split_at(self.linear.weight_count())
    }

    pub fn with_weights(&self, weights: &[f64]) -> NetworkSum {
        let (of_linear, of_network) = self.split(weights);
        let network = self.network.as_ref().map(|shape| Addend::new(1.0, &[], &[], shape, of_network));
        NetworkSum::new([Addend::new(1.0, &[], &[], &self.linear, of_linear)].into_iter().chain(network))
    }

    /// The linear path that repeats each output's last value; `None` if that is not among its taps.
    pub fn naive_weights(&self) -> Option<Vec<f64>> {
        let outputs = self.linear.outputs();
        let mut weights = vec![0.0; self.linear.weight_count()];
        for column in 0..outputs {
            let tap = self.taps.iter().position(|&tap| tap == Tap { is_output: true, column, lag: 1 })?;
            // The first row holds the biases.
            weights[(1 + tap) * outputs + column] = 1.0;
        }
        Some(weights)
    }
}
