//! A weighted sum of networks that share their inputs, in double precision. Predictions and simulations both run it.

use super::rules::{RuleNetwork, RulePass};
use super::{Basis, Order, Packed, Pass, Rule, Shape, unit_count};
use crate::simd::Strip;
use crate::simd::vectors::{add_scaled, scale};
use crate::tiles::Tile;

/// One network of a sum.
#[derive(Clone, Debug)]
pub struct Addend {
    share: f64,
    shape: Shape,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    /// If there are any bases, the layers take their units in place of the inputs.
    Layers {
        bases: Vec<Basis>,
        weights: Packed<f64>,
    },
    Rules(RuleNetwork),
}

impl Addend {
    /// It may have `bases` or `rules`, but not both.
    pub fn new(share: f64, bases: &[Basis], rules: &[Rule], shape: &Shape, weights: &[f64]) -> Self {
        let kind = if rules.is_empty() {
            Kind::Layers { bases: bases.to_vec(), weights: Packed::with_inputs(shape, weights) }
        } else {
            Kind::Rules(RuleNetwork::new(rules, weights))
        };
        Self { share, shape: shape.clone(), kind }
    }

    fn row_cost(&self) -> f64 {
        let of_units = match &self.kind {
            Kind::Layers { bases, .. } => bases.iter().map(Basis::row_cost).sum(),
            Kind::Rules(_) => 6.0 * self.shape.inputs() as f64,
        };
        of_units + self.shape.row_cost()
    }

    fn pass(&self) -> AddendPass<'_> {
        match &self.kind {
            Kind::Layers { bases, weights } if bases.is_empty() => {
                AddendPass::Dense { pass: Pass::new(&self.shape), weights }
            }
            Kind::Layers { bases, weights } => {
                let units = Box::new(Tile::sized(unit_count(bases), 0));
                AddendPass::Bases { bases, units, pass: Pass::new(&self.shape), weights }
            }
            Kind::Rules(network) => AddendPass::Rules(network.pass()),
        }
    }
}

/// The workspace of one network.
enum AddendPass<'a> {
    Dense { pass: Pass<'a, f64>, weights: &'a Packed<f64> },
    Bases { bases: &'a [Basis], units: Box<Tile<f64>>, pass: Pass<'a, f64>, weights: &'a Packed<f64> },
    Rules(RulePass<'a>),
}

impl AddendPass<'_> {
    fn forward(&mut self, tile: &Tile<f64>, order: Order) {
        match self {
            Self::Dense { pass, weights } => pass.forward(weights, tile, order),
            Self::Bases { bases, units, pass, weights } => {
                units.rows = tile.rows;
                let mut first = 1;
                for basis in *bases {
                    basis.forward(&tile.inputs[1..], &mut units.inputs[first..], tile.rows);
                    first += basis.units().len();
                }
                pass.forward(weights, units, order);
            }
            Self::Rules(pass) => pass.forward(&tile.inputs, tile.rows),
        }
    }

    fn outputs(&self) -> &[Strip<f64>] {
        match self {
            Self::Dense { pass, .. } | Self::Bases { pass, .. } => pass.outputs(),
            Self::Rules(pass) => pass.outputs(),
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
        self.addends.iter().map(Addend::row_cost).sum()
    }

    pub fn pass(&self) -> SumPass<'_> {
        SumPass {
            addends: &self.addends,
            passes: self.addends.iter().map(Addend::pass).collect(),
            sums: Strip::zeros(self.outputs()),
            slopes: Vec::new(),
        }
    }
}

/// The workspace for taking tiles through a [`NetworkSum`].
pub struct SumPass<'a> {
    addends: &'a [Addend],
    passes: Vec<AddendPass<'a>>,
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
            pass.forward(tile, order);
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

    /// The values that one network's output layer takes; none if those are the inputs, or rules.
    pub fn last_hidden(&self, network: usize) -> &[Strip<f64>] {
        match &self.passes[network] {
            AddendPass::Dense { pass, .. } => pass.last_hidden(),
            AddendPass::Bases { units, .. } => &units.inputs[1..],
            AddendPass::Rules(_) => &[],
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
        for slope in slopes.iter_mut() {
            slope[..rows].fill(0.0);
        }
        for (pass, Addend { share, shape, .. }) in self.passes.iter_mut().zip(self.addends) {
            match pass {
                AddendPass::Dense { pass, weights } => {
                    let by_inputs = room(&mut self.slopes, shape.inputs());
                    pass.input_slopes(weights, output, by_inputs, rows);
                    for (sum, slope) in slopes.iter_mut().zip(by_inputs) {
                        add_scaled(&mut sum[..rows], *share, &slope[..rows]);
                    }
                }
                AddendPass::Bases { bases, units, pass, weights } => {
                    let by_units = room(&mut self.slopes, shape.inputs());
                    pass.input_slopes(weights, output, by_units, rows);
                    for slope in by_units.iter_mut() {
                        scale(&mut slope[..rows], *share);
                    }
                    let mut first = 0;
                    for basis in *bases {
                        let values = &units.inputs[1 + first..];
                        basis.add_input_slopes(&tile.inputs[1..], values, &by_units[first..], slopes, rows);
                        first += basis.units().len();
                    }
                }
                AddendPass::Rules(pass) => pass.add_input_slopes(&tile.inputs, output, *share, slopes, rows),
            }
        }
    }

    /// After [`SumPass::input_slopes`], writes that output's derivatives in one row by the networks' weights, which
    /// lie end to end. The networks must be dense.
    pub fn weight_slopes(&self, tile: &Tile<f64>, row: usize, mut slopes: &mut [f64]) {
        for (pass, addend) in self.passes.iter().zip(self.addends) {
            let AddendPass::Dense { pass, .. } = pass else { unreachable!("a series has dense networks") };
            let (of_network, rest) = slopes.split_at_mut(addend.shape.weight_count());
            pass.weight_slopes(tile, row, addend.share, of_network);
            slopes = rest;
        }
    }
}

/// The first `count` strips, which are made on first use.
fn room(strips: &mut Vec<Strip<f64>>, count: usize) -> &mut [Strip<f64>] {
    strips.resize_with(strips.len().max(count), || Strip::filled(0.0));
    &mut strips[..count]
}
