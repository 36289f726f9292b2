//! A weighted sum of networks that share their inputs, in double precision. Predictions and simulations both run it.

use super::{Order, Packed, Pass, Shape};
use crate::simd::Strip;
use crate::simd::vectors::add_scaled;
use crate::tiles::Tile;

#[derive(Clone, Debug)]
struct Addend {
    share: f64,
    shape: Shape,
    weights: Packed<f64>,
}

/// Networks with as many outputs each, packed for the kernels. Each takes the first so many inputs of a tile.
#[derive(Clone, Debug)]
pub struct NetworkSum {
    addends: Vec<Addend>,
    outputs: usize,
    weight_count: usize,
}

impl NetworkSum {
    /// Takes each network's share, shape and weights.
    pub fn new<'a>(networks: impl IntoIterator<Item = (f64, &'a Shape, &'a [f64])>) -> Self {
        let pack = |(share, shape, weights): (f64, &Shape, &[f64])| Addend {
            share,
            shape: shape.clone(),
            weights: Packed::with_inputs(shape, weights),
        };
        let addends: Vec<Addend> = networks.into_iter().map(pack).collect();
        let outputs = addends[0].shape.outputs();
        let weight_count = addends.iter().map(|addend| addend.shape.weight_count()).sum();
        Self { addends, outputs, weight_count }
    }

    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// The weights of all the networks.
    pub fn weight_count(&self) -> usize {
        self.weight_count
    }

    /// Multiply-adds that one row is worth.
    pub fn row_cost(&self) -> f64 {
        self.addends.iter().map(|addend| addend.shape.row_cost()).sum()
    }

    pub fn pass(&self) -> SumPass<'_> {
        SumPass {
            addends: &self.addends,
            passes: self.addends.iter().map(|addend| Pass::new(&addend.shape)).collect(),
            sums: Strip::zeros(self.outputs()),
            slopes: Vec::new(),
        }
    }
}

/// The workspace for taking tiles through a [`NetworkSum`].
pub struct SumPass<'a> {
    addends: &'a [Addend],
    passes: Vec<Pass<'a, f64>>,
    sums: Vec<Strip<f64>>,
    /// Room for one network's derivatives by its inputs.
    slopes: Vec<Strip<f64>>,
}

impl<'a> SumPass<'a> {
    pub fn forward(&mut self, tile: &Tile<f64>, order: Order) {
        let rows = tile.rows;
        for sum in &mut self.sums {
            sum[..rows].fill(0.0);
        }
        for (pass, addend) in self.passes.iter_mut().zip(self.addends) {
            pass.forward(&addend.weights, tile, order);
            for (sum, output) in self.sums.iter_mut().zip(pass.outputs()) {
                // A simulation has one row at a time, for which choosing a vector kernel would cost more than it saves.
                for (sum, output) in sum[..rows].iter_mut().zip(&output[..rows]) {
                    *sum += addend.share * output;
                }
            }
        }
    }

    /// The sums of the networks' outputs.
    pub fn outputs(&self) -> &[Strip<f64>] {
        &self.sums
    }

    /// The pass through one network.
    pub fn network(&self, index: usize) -> &Pass<'a, f64> {
        &self.passes[index]
    }

    /// The variance of the networks' outputs about their sum, in one row. Their shares must sum to 1.
    pub fn variance(&self, output: usize, row: usize) -> f64 {
        let mut variance = 0.0;
        for (pass, addend) in self.passes.iter().zip(self.addends) {
            let deviation = pass.outputs()[output][row] - self.sums[output][row];
            variance += addend.share * deviation * deviation;
        }
        variance
    }

    /// Writes one output's derivative by each input. It follows a forward pass of [`Order::First`].
    pub fn input_slopes(&mut self, output: usize, slopes: &mut [Strip<f64>], rows: usize) {
        self.slopes.resize_with(slopes.len(), || Strip::filled(0.0));
        for slope in slopes.iter_mut() {
            slope[..rows].fill(0.0);
        }
        for (pass, addend) in self.passes.iter_mut().zip(self.addends) {
            let of_network = &mut self.slopes[..addend.shape.inputs()];
            pass.input_slopes(&addend.weights, output, of_network, rows);
            for (sum, slope) in slopes.iter_mut().zip(of_network) {
                add_scaled(&mut sum[..rows], addend.share, &slope[..rows]);
            }
        }
    }

    /// After [`SumPass::input_slopes`], writes that output's derivatives in one row by the networks' weights, which
    /// lie end to end.
    pub fn weight_slopes(&self, tile: &Tile<f64>, row: usize, mut slopes: &mut [f64]) {
        for (pass, addend) in self.passes.iter().zip(self.addends) {
            let (of_network, rest) = slopes.split_at_mut(addend.shape.weight_count());
            pass.weight_slopes(tile, row, addend.share, of_network);
            slopes = rest;
        }
    }
}
