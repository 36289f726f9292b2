//! One row's way through a network, for methods that move the weights after every row.
//!
//! A tile's pass packs the weights and fills its lanes with rows. Here the weights are read where they
//! lie and the lanes hold a layer's units, always in double precision.

use super::{NetworkObjective, Shape};
use crate::loss::{Criterion, Curvature, Evaluate, LossTile, Totals};
use crate::optimize::{FiniteSum, Term};
use crate::simd::vectors::dot;
use crate::simd::{Real, Strip, TILE_ROWS, vectorized};
use crate::tiles::Tile;

/// The rows of an objective. A row's term is its loss plus the decay, times its weight over the mean
/// weight: the terms average to the objective, and a learning rate does not depend on the weights' unit.
pub(super) struct RowTerms<'o, 'a, T> {
    objective: &'o NetworkObjective<'a, T>,
    spare: Option<Tile<T>>,
    row: Row<'a>,
}

impl<'o, 'a, T: Real> RowTerms<'o, 'a, T> {
    pub fn new(objective: &'o NetworkObjective<'a, T>) -> Self {
        let NetworkObjective { shape, criterion, decay, ref tiles, .. } = *objective;
        let state = |units| State {
            values: vec![1.0; 1 + units],
            slopes: vec![1.0; units],
            deltas: vec![0.0; units],
        };
        let sizes = [shape.inputs()].into_iter().chain(shape.layers.iter().map(|layer| layer.units));
        let row = Row {
            shape,
            criterion,
            decay: decay.iter().any(|&decay| decay > 0.0).then_some(decay),
            turn: 0,
            states: sizes.map(state).collect(),
            lanes: [Strip::filled(0.0); 2],
            tile: Tile { rows: 1, ..Tile::new(tiles.source()) },
            outputs: Strip::zeros(shape.outputs()),
            cotangents: Strip::zeros(shape.outputs()),
            curvature: Curvature::new(criterion.form().curvature, shape.outputs()),
            totals: criterion.empty_totals(),
            root: vec![0.0; shape.weight_count()],
        };
        Self { objective, spare: None, row }
    }
}

impl<T: Real> FiniteSum for RowTerms<'_, '_, T> {
    fn sweep(&mut self, visit: &mut dyn FnMut(&mut dyn Term)) {
        let NetworkObjective { tiles, cancel, .. } = self.objective;
        let mean_weight = tiles.total_weight() / tiles.rows().count() as f64;
        for index in 0..tiles.count() {
            let tile = tiles.get(index, &mut self.spare);
            for row in (0..tile.rows).filter(|&row| tile.weights[row].widen() > 0.0) {
                if cancel.is_cancelled() {
                    return;
                }
                self.row.load(tile, row, mean_weight);
                visit(&mut self.row);
            }
        }
    }
}

/// What a row gives in the inputs, or in one layer.
struct State {
    /// After a one, for the next layer's biases.
    values: Vec<f64>,
    slopes: Vec<f64>,
    deltas: Vec<f64>,
}

struct Row<'a> {
    shape: &'a Shape,
    criterion: &'a Criterion,
    decay: Option<&'a [f64]>,
    /// The weight whose decay the next row's curvature carries.
    turn: usize,
    /// The inputs, and then each layer.
    states: Vec<State>,
    /// Room for units' values and slopes in the form that activations take.
    lanes: [Strip<f64>; 2],
    /// The targets and weight. It and the next three are what the loss takes, with one row in use.
    tile: Tile<f64>,
    outputs: Vec<Strip<f64>>,
    cotangents: Vec<Strip<f64>>,
    curvature: Curvature<f64>,
    totals: Vec<Totals>,
    root: Vec<f64>,
}

impl Row<'_> {
    fn load<T: Real>(&mut self, tile: &Tile<T>, row: usize, mean_weight: f64) {
        for (value, strip) in self.states[0].values.iter_mut().zip(&tile.inputs) {
            *value = strip[row].widen();
        }
        for (target, strip) in self.tile.targets.iter_mut().zip(&tile.targets) {
            target[0] = strip[row].widen();
        }
        self.tile.weights[0] = tile.weights[row].widen() / mean_weight;
    }

    /// Goes forward, sets the cotangents to the loss's gradient, and returns the loss.
    fn evaluate(&mut self, weights: &[f64]) -> f64 {
        for (index, (layer, span)) in self.shape.spans().enumerate() {
            let [below, state] =
                self.states.get_disjoint_mut([index, index + 1]).expect("a state for each layer");
            let sums = &mut state.values[1..];
            weighted_sums(sums, &weights[span], &below.values[usize::from(!layer.bias)..]);
            let Some(activation) = layer.activation else { continue };
            for (sums, slopes) in sums.chunks_mut(TILE_ROWS).zip(state.slopes.chunks_mut(TILE_ROWS)) {
                let (value_lanes, slope_lanes) = self.lanes.split_at_mut(1);
                value_lanes[0].assign(sums);
                activation.apply(value_lanes, [slope_lanes], sums.len());
                sums.copy_from_slice(&value_lanes[0][..sums.len()]);
                slopes.copy_from_slice(&slope_lanes[0][..sums.len()]);
            }
        }
        for (output, &value) in self.outputs.iter_mut().zip(&self.states[self.shape.layers.len()].values[1..])
        {
            output[0] = value;
        }
        self.totals.fill(Totals::default());
        self.criterion.evaluate(LossTile {
            tile: &self.tile,
            outputs: &self.outputs,
            gradients: &mut self.cotangents,
            curvature: &mut self.curvature,
            totals: &mut self.totals,
        });
        self.criterion.weighted_loss(&self.totals)
    }

    /// Turns the cotangents, a function's derivatives by the outputs, into its derivatives by the weights.
    fn backward(&mut self, weights: &[f64], gradient: &mut [f64]) {
        for (delta, cotangent) in self.states[self.shape.layers.len()].deltas.iter_mut().zip(&self.cotangents)
        {
            *delta = cotangent[0];
        }
        vectorized!(_ => for (index, layer) in self.shape.layers.iter().enumerate().rev() {
            let [below, state] = self.states.get_disjoint_mut([index, index + 1]).expect("a state for each layer");
            let span = self.shape.span(index);
            for (delta, slope) in state.deltas.iter_mut().zip(&state.slopes) {
                *delta *= slope;
            }
            let activations = &below.values[usize::from(!layer.bias)..];
            for (row, activation) in gradient[span.clone()].chunks_exact_mut(layer.units).zip(activations) {
                for (slope, delta) in row.iter_mut().zip(&state.deltas) {
                    *slope = activation * delta;
                }
            }
            if index > 0 {
                let rows = weights[span].chunks_exact(layer.units).skip(usize::from(layer.bias));
                for (delta, row) in below.deltas.iter_mut().zip(rows) {
                    *delta = row.iter().zip(&state.deltas).map(|(weight, delta)| weight * delta).sum();
                }
            }
        });
    }
}

/// `sums = Σᵢ activations[i]·(row i of the matrix)`.
fn weighted_sums(sums: &mut [f64], matrix: &[f64], activations: &[f64]) {
    if let [sum] = sums {
        *sum = dot(matrix, activations);
        return;
    }
    sums.fill(0.0);
    vectorized!(_ => for (row, activation) in matrix.chunks_exact(sums.len()).zip(activations) {
        for (sum, weight) in sums.iter_mut().zip(row) {
            *sum += activation * weight;
        }
    });
}

impl Term for Row<'_> {
    fn value(&mut self, weights: &[f64]) -> f64 {
        let penalty = self.decay.map_or(0.0, |decay| super::objective::penalty(decay, weights));
        self.evaluate(weights) + self.tile.weights[0] * penalty
    }

    fn gradient(&mut self, weights: &[f64], gradient: &mut [f64]) -> f64 {
        let value = self.value(weights);
        let share = self.tile.weights[0];
        self.backward(weights, gradient);
        for ((slope, weight), decay) in gradient.iter_mut().zip(weights).zip(self.decay.unwrap_or_default()) {
            *slope += share * decay * weight;
        }
        value
    }

    fn curvature_roots(&mut self, weights: &[f64], visit: &mut dyn FnMut(&[f64])) {
        self.evaluate(weights);
        self.curvature.take_roots(1);
        let mut root = std::mem::take(&mut self.root);
        for output in 0..self.cotangents.len() {
            for (k, cotangent) in self.cotangents.iter_mut().enumerate() {
                cotangent[0] = f64::from(k == output);
            }
            self.curvature.apply_root(&mut self.cotangents, 1);
            self.backward(weights, &mut root);
            visit(&root);
        }
        // The decay's curvature has full rank, so the P weights take turns, each at P times its strength.
        if let Some(decay) = self.decay {
            root.fill(0.0);
            root[self.turn] = (decay.len() as f64 * decay[self.turn]).sqrt();
            self.turn = (self.turn + 1) % decay.len();
            visit(&root);
        }
        self.root = root;
    }
}
