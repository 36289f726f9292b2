//! The one map from a model's inputs to its predictions:
//!
//! 1. the [`FeatureMap`] makes features of the inputs;
//! 2. each network turns the first so many features into outputs, which are summed by the networks' shares;
//! 3. the [`Link`] makes a prediction of those sums.
//!
//! Predictions and derivatives run it here, in double precision. `show` and the exports write it out.

use std::collections::BTreeSet;

use ndarray::{Array2, ArrayViewMut3, Axis};

use super::Training;
use crate::data::{FeatureMap, Table};
use crate::likelihood::Link;
use crate::network::{Addend, Basis, Bump, NetworkSum, Order, Rule, Shape, SumPass};
use crate::parallel;
use crate::simd::vectors::{add_scaled, scale};
use crate::simd::{Strip, interleave, multiply_strips};
use crate::tiles::{Rows, Tile};

/// One trained network. It works on standardised inputs and targets.
#[derive(Clone, Debug)]
pub struct Network {
    /// If there are any, it is a basis-function network: their units come first, and its one layer takes those in
    /// place of the features.
    pub bases: Vec<Basis>,
    /// If there are any, it is a rule network, whose one layer takes these likewise.
    pub rules: Vec<Rule>,
    /// Its layers.
    pub shape: Shape,
    /// Its weights, layer by layer.
    pub weights: Vec<f64>,
    /// Its share of the model's prediction.
    pub share: f64,
    /// How it was trained.
    pub training: Training,
}

impl Network {
    /// One that takes the features through its layers, with neither bases nor rules.
    pub(crate) fn dense(shape: Shape, weights: Vec<f64>, share: f64, training: Training) -> Self {
        Self { bases: Vec::new(), rules: Vec::new(), shape, weights, share, training }
    }

    /// Whether it has neither bases nor rules.
    pub fn is_dense(&self) -> bool {
        self.bases.is_empty() && self.rules.is_empty()
    }

    /// Whether it has rules or Laplace bumps, whose slopes jump.
    pub(crate) fn has_corners(&self) -> bool {
        !self.rules.is_empty() || self.bases.iter().any(|basis| basis.bump == Bump::Laplace)
    }

    /// It takes some or all of the first so many of its model's features.
    pub fn feature_count(&self) -> usize {
        self.chosen_features().last().map_or(self.shape.inputs(), |last| last + 1)
    }

    /// The features of its bases or rules.
    fn chosen_features(&self) -> BTreeSet<usize> {
        let of_bases = self.bases.iter().flat_map(|basis| basis.features.iter().copied());
        of_bases.chain(self.rules.iter().map(|rule| rule.feature)).collect()
    }

    /// Its weights and biases, with the coordinates of any centers and the two ends of any steps.
    pub fn weight_count(&self) -> usize {
        let coordinates: usize = self.bases.iter().map(|basis| basis.centers.len()).sum();
        self.weights.len() + coordinates + 2 * self.rules.len()
    }

    /// The units in each hidden layer.
    pub fn hidden_sizes(&self) -> Vec<usize> {
        if self.is_dense() { self.shape.hidden_sizes() } else { vec![self.shape.inputs()] }
    }

    /// Its inputs and each layer's units, such as `8-30-1`.
    pub fn sizes(&self) -> String {
        if self.is_dense() {
            self.shape.to_string()
        } else {
            format!("{}-{}", self.chosen_features().len(), self.shape)
        }
    }

    /// Multiplies its outputs, which must have no activation, by `factor`.
    pub(crate) fn scale_outputs(&mut self, factor: f64) {
        scale(&mut self.weights[self.shape.output_span()], factor);
    }
}

/// The networks' sum by their shares, packed for the kernels.
pub fn sum_of(networks: &[Network]) -> NetworkSum {
    let addend = |Network { bases, rules, shape, weights, share, .. }: &Network| {
        Addend::new(*share, bases, rules, shape, weights)
    };
    NetworkSum::new(networks.iter().map(addend))
}

#[derive(Clone, Debug)]
pub struct Graph {
    pub features: FeatureMap,
    /// At least one.
    networks: Vec<Network>,
    /// The same networks, packed for the kernels.
    sum: NetworkSum,
    pub link: Link,
}

impl Graph {
    pub fn new(features: FeatureMap, networks: Vec<Network>, link: Link) -> Self {
        let sum = sum_of(&networks);
        Self { features, networks, sum, link }
    }

    pub fn networks(&self) -> &[Network] {
        &self.networks
    }

    pub fn sum(&self) -> &NetworkSum {
        &self.sum
    }

    pub fn evaluator(&self) -> Evaluator<'_> {
        Evaluator {
            graph: self,
            inputs: Strip::zeros(self.features.scalings.len()),
            tile: Tile::sized(self.features.nodes.len(), 0),
            pass: self.sum.pass(),
            columns: Strip::zeros(self.link.width()),
            spare: Vec::new(),
            leverages: Vec::new(),
        }
    }

    /// Takes `rows` of `inputs` through the networks, on all threads. After each tile, `finish` gets that tile's entry
    /// of `results`.
    pub fn for_each_tile<R: Send>(
        &self,
        inputs: &Table,
        rows: &Rows,
        order: Order,
        mut results: &mut [R],
        finish: impl Fn(&mut Evaluator, &mut R) + Sync,
    ) {
        if rows.count() == 0 {
            return;
        }
        let operations = rows.count() as f64 * self.sum.row_cost();
        let count = parallel::piece_count(rows.tile_count(), operations);
        let mut pieces = Vec::new();
        for index in 0..count {
            let tiles = parallel::piece(rows.tile_count(), count, index);
            let of_tiles = results.split_off_mut(..tiles.len()).expect("there is a result for each tile");
            pieces.push((tiles, of_tiles));
        }
        parallel::run(operations, || {
            parallel::for_each(&mut pieces, |_, (tiles, results)| {
                let mut evaluator = self.evaluator();
                for (tile, result) in tiles.zip(results.iter_mut()) {
                    evaluator.load(inputs, rows, tile);
                    evaluator.forward(order);
                    finish(&mut evaluator, result);
                }
            });
        });
    }

    /// The sums of the networks' outputs, before the link.
    pub fn outputs(&self, inputs: &Table, rows: &Rows) -> Array2<f64> {
        let mut outputs = Array2::zeros((rows.count(), self.sum.outputs()));
        let mut tiles = rows.split_by_tile(outputs.as_slice_mut().expect("a new array is contiguous"));
        self.for_each_tile(inputs, rows, Order::Value, &mut tiles, |evaluator, outputs| {
            interleave(evaluator.pass.outputs(), evaluator.rows(), outputs);
        });
        outputs
    }
}

/// One thread's workspace for taking tiles of rows through a [`Graph`].
pub struct Evaluator<'a> {
    graph: &'a Graph,
    /// The inputs as they were given, with the number of its level for a category.
    pub inputs: Vec<Strip<f64>>,
    /// The features.
    pub tile: Tile<f64>,
    pub pass: SumPass<'a>,
    /// Room for the columns of a prediction.
    columns: Vec<Strip<f64>>,
    /// Room for derivatives or leverage, which grows on first use.
    pub spare: Vec<Strip<f64>>,
    /// Room for the leverage under each basis, likewise.
    pub leverages: Vec<Strip<f64>>,
}

impl Evaluator<'_> {
    pub fn rows(&self) -> usize {
        self.tile.rows
    }

    /// Takes in tile `index` of these rows.
    pub fn load(&mut self, inputs: &Table, rows: &Rows, index: usize) {
        self.tile.rows = rows.span(index).len();
        for (column, strip) in inputs.columns().iter().zip(&mut self.inputs) {
            column.read(&rows.tile(index), &mut strip[..self.tile.rows]);
        }
    }

    /// Goes from the inputs to the networks' outputs.
    pub fn forward(&mut self, order: Order) {
        // The tile's first strip holds ones, for the biases.
        self.graph.features.apply_to_tile(&self.inputs, &mut self.tile.inputs[1..], self.tile.rows);
        self.pass.forward(&self.tile, order);
    }

    /// Goes on through the link, and writes the predictions row by row.
    pub fn write_values(&mut self, values: &mut [f64]) {
        self.graph.link.apply(self.pass.outputs(), self.tile.rows, &mut self.columns, values);
    }

    /// Writes the derivatives of these `values`, as rows × columns of a prediction × inputs. It follows a forward
    /// pass of [`Order::First`].
    pub fn write_jacobian(&mut self, values: &[f64], jacobian: &mut [f64]) {
        let Graph { features, sum, link, .. } = self.graph;
        let rows = self.tile.rows;
        let shape = (rows, link.width(), self.inputs.len());
        let mut jacobian = ArrayViewMut3::from_shape(shape, jacobian).expect("there is room for the tile");
        self.spare.resize_with(self.spare.len().max(2 * features.nodes.len() + self.inputs.len()), || {
            Strip::filled(0.0)
        });
        let (feature_slopes, rest) = self.spare.split_at_mut(features.nodes.len());
        let (by_features, by_inputs) = rest.split_at_mut(features.nodes.len());
        features.slopes_in_tile(&self.inputs, feature_slopes, rows);
        for output in 0..sum.outputs() {
            self.pass.input_slopes(&self.tile, output, by_features);
            multiply_strips(by_features, feature_slopes, rows);
            for slopes in by_inputs.iter_mut() {
                slopes[..rows].fill(0.0);
            }
            for (node, slopes) in features.nodes.iter().zip(&*by_features) {
                add_scaled(&mut by_inputs[node.input][..rows], 1.0, &slopes[..rows]);
            }
            for (row, mut of_row) in jacobian.index_axis_mut(Axis(1), output).outer_iter_mut().enumerate() {
                for (slope, slopes) in of_row.iter_mut().zip(&*by_inputs) {
                    *slope = slopes[row];
                }
            }
        }
        for (row, (of_row, values)) in jacobian.outer_iter_mut().zip(values.chunks(link.width())).enumerate()
        {
            link.differentiate(|output| self.pass.outputs()[output][row], values, of_row);
        }
    }
}
