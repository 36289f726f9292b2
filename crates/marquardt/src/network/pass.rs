//! One tile's way through a network: forward, backward, and along a direction in weight space.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{Layer, Shape};
use crate::simd::{Coefficients, Mode, Real, Strip, add_dots, combine, multiply_strips, steps, vectorized};
use crate::tiles::{Tile, looked_up, runs_around};

/// Weights, or a direction among them, laid out for the kernels.
#[derive(Clone, Debug, Default)]
pub struct Packed<T> {
    forward: Vec<Coefficients<T>>,
    /// Transposed and without biases, for the layers that a pass goes back through.
    backward: Vec<Coefficients<T>>,
    /// If any inputs are looked up, the first layer's weights without its biases.
    table: Vec<T>,
}

impl<T: Real> Packed<T> {
    /// Packs `weights`.
    pub fn new(shape: &Shape, weights: &[f64]) -> Self {
        Self::back_to(1, shape, weights, &[])
    }

    /// Packs `weights` for tiles with these `lookups`, on which a pass gives only outputs and gradients.
    pub fn with_lookups(shape: &Shape, weights: &[f64], lookups: &[Range<usize>]) -> Self {
        Self::back_to(1, shape, weights, lookups)
    }

    /// Packs `weights` for going back as far as the inputs.
    pub fn with_inputs(shape: &Shape, weights: &[f64]) -> Self {
        Self::back_to(0, shape, weights, &[])
    }

    fn back_to(lowest: usize, shape: &Shape, weights: &[f64], lookups: &[Range<usize>]) -> Self {
        let blank = vec![Coefficients::default(); shape.layers.len()];
        let mut packed = Self { forward: blank.clone(), backward: blank, table: Vec::new() };
        for (index, (layer, span)) in shape.spans().enumerate() {
            let weights = &weights[span];
            let units = layer.units;
            let skip = usize::from(layer.bias);
            if index == 0 && !lookups.is_empty() {
                let stored = stored_sources(layer, lookups);
                packed.forward[0]
                    .assign(stored.len(), units, |place, unit| weights[stored[place] * units + unit]);
                packed.table = weights[skip * units..].iter().map(|&weight| T::of(weight)).collect();
            } else {
                packed.forward[index]
                    .assign(layer.fan_in(), units, |source, unit| weights[source * units + unit]);
            }
            if index >= lowest {
                packed.backward[index]
                    .assign(units, layer.inputs, |unit, input| weights[(skip + input) * units + unit]);
            }
        }
        packed
    }
}

/// The rows of a first layer's matrix that multiply a tile's strips, which are all but those of its `lookups`.
pub(super) fn stored_sources(layer: &Layer, lookups: &[Range<usize>]) -> Vec<usize> {
    let skip = usize::from(layer.bias);
    (0..skip).chain(runs_around(lookups, layer.inputs).flatten().map(|input| skip + input)).collect()
}

/// How many derivatives of the activations a forward pass keeps.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Order {
    /// Enough to predict.
    Value,
    /// Enough to go backward.
    First,
    /// Enough for second derivatives along a direction.
    Second,
}

/// What a pass holds for one layer, a strip for each unit. All but `values` are made on first use.
#[derive(Default)]
struct State<T> {
    /// After a strip of ones, for the next layer's biases.
    values: Vec<Strip<T>>,
    /// f′(z).
    slopes: Vec<Strip<T>>,
    /// f″(z).
    curvatures: Vec<Strip<T>>,
    deltas: Vec<Strip<T>>,
    velocities: Vec<Strip<T>>,
    accelerations: Vec<Strip<T>>,
}

fn sized<T: Real>(strips: &mut Vec<Strip<T>>, count: usize) -> &mut [Strip<T>] {
    strips.resize_with(count, || Strip::filled(0.0));
    strips
}

/// The strips that a layer's weight rows multiply, given the states of the layers below it.
fn activations<'a, T>(layer: &Layer, tile: &'a Tile<T>, below: &'a [State<T>]) -> &'a [Strip<T>] {
    let first = usize::from(!layer.bias);
    match below.last() {
        Some(state) => &state.values[first..],
        None => &tile.inputs[first..=layer.inputs - looked_up(&tile.lookups)],
    }
}

/// The workspace for taking tiles through one network.
pub struct Pass<'a, T> {
    layers: &'a [Layer],
    states: Vec<State<T>>,
}

impl<'a, T: Real> Pass<'a, T> {
    /// Room for networks of this shape.
    pub fn new(shape: &'a Shape) -> Self {
        let state =
            |layer: &Layer| State { values: vec![Strip::filled(1.0); 1 + layer.units], ..State::default() };
        Self { layers: &shape.layers, states: shape.layers.iter().map(state).collect() }
    }

    /// Computes every unit's value, and derivatives up to `order`.
    pub fn forward(&mut self, weights: &Packed<T>, tile: &Tile<T>, order: Order) {
        for (index, layer) in self.layers.iter().enumerate() {
            let (below, rest) = self.states.split_at_mut(index);
            let State { values, slopes, curvatures, .. } = &mut rest[0];
            let sums = &mut values[1..];
            let units = layer.units;
            let rows = tile.rows;
            combine(sums, Mode::Replace, &weights.forward[index], activations(layer, tile, below), rows);
            if index == 0 {
                for &(row, input) in &tile.ones {
                    for (sum, &weight) in sums.iter_mut().zip(&weights.table[input * units..]) {
                        sum[row] += weight;
                    }
                }
            }
            match (layer.activation, order) {
                (None, _) => {}
                (Some(f), Order::Value) => f.apply(sums, [], rows),
                (Some(f), Order::First) => f.apply(sums, [sized(slopes, units)], rows),
                (Some(f), Order::Second) => {
                    f.apply(sums, [sized(slopes, units), sized(curvatures, units)], rows)
                }
            }
        }
    }

    /// The network's outputs.
    pub fn outputs(&self) -> &[Strip<T>] {
        &self.states[self.states.len() - 1].values[1..]
    }

    /// The values of the last hidden layer; none in a linear model.
    pub fn last_hidden(&self) -> &[Strip<T>] {
        self.states.iter().nth_back(1).map_or(&[], |state| &state.values[1..])
    }

    /// Writes the derivatives of one output by the inputs. It follows a forward pass that kept slopes,
    /// with weights that were packed [for this](Packed::with_inputs).
    pub fn input_slopes(&mut self, weights: &Packed<T>, output: usize, slopes: &mut [Strip<T>], rows: usize) {
        for (k, cotangent) in self.cotangents().iter_mut().enumerate() {
            *cotangent = Strip::filled(f64::from(k == output));
        }
        self.backward(weights, rows);
        combine(slopes, Mode::Replace, &weights.backward[0], self.deltas(0), rows);
    }

    /// After [`Pass::input_slopes`], writes `factor` times that output's derivatives by the weights, in one
    /// row.
    pub fn weight_slopes(&self, tile: &Tile<T>, row: usize, factor: f64, mut slopes: &mut [f64]) {
        for (index, layer) in self.layers.iter().enumerate() {
            let of_layer = slopes.split_off_mut(..layer.weight_count()).unwrap_or_default();
            let activations = self.activations(index, tile);
            // The first source's row holds the units' deltas until all the others are written.
            let (first, rest) = of_layer.split_at_mut(layer.units);
            for (slope, delta) in first.iter_mut().zip(self.deltas(index)) {
                *slope = factor * delta[row].widen();
            }
            for (slopes, activation) in rest.chunks_exact_mut(layer.units).zip(&activations[1..]) {
                let value = activation[row].widen();
                for (slope, delta) in slopes.iter_mut().zip(&*first) {
                    *slope = value * delta;
                }
            }
            for slope in first {
                *slope *= activations[0][row].widen();
            }
        }
    }

    /// Where to put some function's derivatives by the outputs, for [`Pass::backward`] to start from.
    pub(super) fn cotangents(&mut self) -> &mut [Strip<T>] {
        let (_, cotangents) = self.outputs_and_cotangents();
        cotangents
    }

    /// [`Pass::outputs`] and [`Pass::cotangents`], borrowed at once.
    pub(super) fn outputs_and_cotangents(&mut self) -> (&[Strip<T>], &mut [Strip<T>]) {
        let State { values, deltas, .. } = &mut self.states[self.layers.len() - 1];
        (&values[1..], sized(deltas, values.len() - 1))
    }

    /// Turns the cotangents into that function's derivatives by every unit's weighted sum.
    pub(super) fn backward(&mut self, weights: &Packed<T>, rows: usize) {
        for (index, layer) in self.layers.iter().enumerate().rev() {
            let (below, rest) = self.states.split_at_mut(index);
            let state = &mut rest[0];
            if layer.activation.is_some() {
                multiply_strips(&mut state.deltas, &state.slopes, rows);
            }
            if let Some(below) = below.last_mut() {
                let deltas = sized(&mut below.deltas, layer.inputs);
                combine(deltas, Mode::Replace, &weights.backward[index], &state.deltas, rows);
            }
        }
    }

    /// After [`Pass::backward`], adds the function's derivatives by the weights, summed over the rows.
    pub(super) fn add_gradient(&self, tile: &Tile<T>, mut gradient: &mut [f64]) {
        for (index, layer) in self.layers.iter().enumerate() {
            let (of_layer, rest) = gradient.split_at_mut(layer.weight_count());
            if index == 0 && !tile.lookups.is_empty() {
                self.add_gradient_with_lookups(tile, of_layer);
            } else {
                add_dots(of_layer, self.activations(index, tile), self.deltas(index), tile.rows);
            }
            gradient = rest;
        }
    }

    /// The same for the first layer alone.
    fn add_gradient_with_lookups(&self, tile: &Tile<T>, gradient: &mut [f64]) {
        let Layer { inputs, units, bias, .. } = self.layers[0];
        let deltas = self.deltas(0);
        let (of_biases, of_inputs) = gradient.split_at_mut(usize::from(bias) * units);
        if bias {
            add_dots(of_biases, &tile.inputs[..1], deltas, tile.rows);
        }
        let mut strips = &tile.inputs[1..];
        for run in runs_around(&tile.lookups, inputs) {
            let (of_run, rest) = strips.split_at(run.len());
            add_dots(&mut of_inputs[run.start * units..], of_run, deltas, tile.rows);
            strips = rest;
        }
        for &(row, input) in &tile.ones {
            for (slope, delta) in of_inputs[input * units..].iter_mut().zip(deltas) {
                *slope += delta[row].widen();
            }
        }
    }

    /// The strips that the weight rows of layer `index` multiply.
    pub(super) fn activations<'b>(&'b self, index: usize, tile: &'b Tile<T>) -> &'b [Strip<T>] {
        activations(&self.layers[index], tile, &self.states[..index])
    }

    pub(super) fn slopes(&self, index: usize) -> &[Strip<T>] {
        &self.states[index].slopes
    }

    pub(super) fn deltas(&self, index: usize) -> &[Strip<T>] {
        &self.states[index].deltas
    }

    /// Sets the cotangents to the outputs' first or second derivative, by `order`, as the weights W move
    /// along V. It follows a forward pass of that order.
    ///
    /// For z = W·a and f(z): z′ = V·a + W·a′, z″ = 2·V·a′ + W·a″, and f(z)″ = f″·z′² + f′·z″. Second
    /// derivatives are carried halved, as Taylor terms, which spares the factor 2 in every layer.
    pub(super) fn derivative_along(
        &mut self,
        weights: &Packed<T>,
        direction: &Packed<T>,
        tile: &Tile<T>,
        order: Order,
    ) {
        let rows = tile.rows;
        for (index, layer) in self.layers.iter().enumerate() {
            let (below, rest) = self.states.split_at_mut(index);
            let w = &weights.forward[index];
            let v = &direction.forward[index];
            let state = &mut rest[0];
            let velocities = sized(&mut state.velocities, layer.units);
            combine(velocities, Mode::Replace, v, activations(layer, tile, below), rows);
            if let Some(below) = below.last() {
                combine(velocities, Mode::Add, w, &below.velocities, rows);
            }
            if order == Order::Second {
                let accelerations = sized(&mut state.accelerations, layer.units);
                if let Some(below) = below.last() {
                    combine(accelerations, Mode::Replace, v, &below.velocities, rows);
                    combine(accelerations, Mode::Add, w, &below.accelerations, rows);
                } else {
                    accelerations.fill(Strip::filled(0.0));
                }
                if layer.activation.is_some() {
                    state.activate_accelerations(rows);
                }
            }
            if layer.activation.is_some() {
                multiply_strips(&mut state.velocities, &state.slopes, rows);
            }
        }
        let State { deltas, velocities, accelerations, .. } = &mut self.states[self.layers.len() - 1];
        std::mem::swap(deltas, if order == Order::Second { accelerations } else { velocities });
        if order == Order::Second {
            for strip in deltas {
                for half in strip.iter_mut() {
                    *half += *half;
                }
            }
        }
    }
}

impl<T: Real> State<T> {
    /// Takes the second Taylor terms through the activation: t ← f′·t + ½·f″·z′².
    fn activate_accelerations(&mut self, rows: usize) {
        vectorized!(simd => for (unit, term) in self.accelerations.iter_mut().enumerate() {
            let slope = &self.slopes[unit];
            let curvature = &self.curvatures[unit];
            let velocity = &self.velocities[unit];
            for at in steps::<T, _>(simd, rows) {
                let velocity = velocity.load(simd, at);
                let quadratic = curvature.load(simd, at) * velocity * velocity * T::of(0.5);
                term.store(at, term.load(simd, at).mul_add(slope.load(simd, at), quadratic));
            }
        });
    }
}
