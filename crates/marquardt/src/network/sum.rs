//! A weighted sum of networks that share their inputs, in double precision. Predictions and simulations both run it.

use super::{Basis, Order, Packed, Pass, Shape, unit_count};
use crate::simd::Strip;
use crate::simd::vectors::{add_scaled, scale};
use crate::tiles::Tile;

/// One network of a sum.
#[derive(Clone, Debug)]
pub struct Addend {
    share: f64,
    /// If there are any, the dense layers take their units in place of the inputs.
    bases: Vec<Basis>,
    shape: Shape,
    weights: Packed<f64>,
}

impl Addend {
    pub fn new(share: f64, bases: &[Basis], shape: &Shape, weights: &[f64]) -> Self {
        Self {
            share,
            bases: bases.to_vec(),
            shape: shape.clone(),
            weights: Packed::with_inputs(shape, weights),
        }
    }
}

/// Networks with as many outputs each, packed for the kernels. Each takes the first so many inputs of a tile.
#[derive(Clone, Debug)]
pub struct NetworkSum {
    addends: Vec<Addend>,
    outputs: usize,
    weight_count: usize,
}

impl NetworkSum {
    pub fn new(addends: impl IntoIterator<Item = Addend>) -> Self {
        let addends: Vec<Addend> = addends.into_iter().collect();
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
        let of_bases = self.addends.iter().flat_map(|addend| &addend.bases).map(Basis::row_cost);
        self.addends.iter().map(|addend| addend.shape.row_cost()).chain(of_bases).sum()
    }

    pub fn pass(&self) -> SumPass<'_> {
        let units = |addend: &Addend| {
            if addend.bases.is_empty() { None } else { Some(Tile::sized(unit_count(&addend.bases), 0)) }
        };
        SumPass {
            units: self.addends.iter().map(units).collect(),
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
    /// For each network that has bases, the values of their units.
    units: Vec<Option<Tile<f64>>>,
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
        for ((pass, units), addend) in self.passes.iter_mut().zip(&mut self.units).zip(self.addends) {
            if let Some(units) = units {
                units.rows = rows;
                let mut first = 1;
                for basis in &addend.bases {
                    basis.forward(&tile.inputs[1..], &mut units.inputs[first..], rows);
                    first += basis.units().len();
                }
            }
            pass.forward(&addend.weights, units.as_ref().unwrap_or(tile), order);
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

    /// The values that one network's output layer takes, unless those are the inputs.
    pub fn last_hidden(&self, network: usize) -> &[Strip<f64>] {
        match &self.units[network] {
            Some(units) => &units.inputs[1..],
            None => self.passes[network].last_hidden(),
        }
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
    pub fn input_slopes(&mut self, tile: &Tile<f64>, output: usize, slopes: &mut [Strip<f64>]) {
        let rows = tile.rows;
        let widest = self.addends.iter().map(|addend| addend.shape.inputs()).max().unwrap_or(0);
        self.slopes.resize_with(widest, || Strip::filled(0.0));
        for slope in slopes.iter_mut() {
            slope[..rows].fill(0.0);
        }
        for ((pass, units), addend) in self.passes.iter_mut().zip(&self.units).zip(self.addends) {
            let of_network = &mut self.slopes[..addend.shape.inputs()];
            pass.input_slopes(&addend.weights, output, of_network, rows);
            let Some(units) = units else {
                for (sum, slope) in slopes.iter_mut().zip(of_network) {
                    add_scaled(&mut sum[..rows], addend.share, &slope[..rows]);
                }
                continue;
            };
            for slope in of_network.iter_mut() {
                scale(&mut slope[..rows], addend.share);
            }
            let mut first = 0;
            for basis in &addend.bases {
                let values = &units.inputs[1 + first..];
                basis.add_input_slopes(&tile.inputs[1..], values, &of_network[first..], slopes, rows);
                first += basis.units().len();
            }
        }
    }

    /// After [`SumPass::input_slopes`], writes that output's derivatives in one row by the networks' weights, which
    /// lie end to end. The networks must have no bases.
    pub fn weight_slopes(&self, tile: &Tile<f64>, row: usize, mut slopes: &mut [f64]) {
        for (pass, addend) in self.passes.iter().zip(self.addends) {
            let (of_network, rest) = slopes.split_at_mut(addend.shape.weight_count());
            pass.weight_slopes(tile, row, addend.share, of_network);
            slopes = rest;
        }
    }
}
