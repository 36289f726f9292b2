//! A model's graph with its scaling folded into the weights, so that those apply to the user's own units.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, s};

use super::{Model, Network};
use crate::data::{Input, NumericColumn, Operation, inverse_scale};
use crate::likelihood::Link;
use crate::network::{Activation, Basis, Layer, Rule, rules};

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

/// A value in the graph, as (`formula` − `center`)/`scale`. The formula is in the user's units, and the rest is left
/// to be folded into the layer that takes it.
#[derive(Clone)]
pub struct FoldedValue {
    pub formula: String,
    pub center: f64,
    pub scale: f64,
}

impl FoldedValue {
    fn plain(formula: String) -> Self {
        Self { formula, center: 0.0, scale: 1.0 }
    }

    /// What `value` is in the formula's units.
    pub fn unscaled(&self, value: f64) -> f64 {
        value * self.scale + self.center
    }

    /// The value after one more operation on `input`.
    fn then(self, operation: Operation, input: &Input) -> Self {
        let x = &self.formula;
        Self::plain(match operation {
            Operation::Standardize { center, scale } => return Self { center, scale, ..self },
            Operation::FillMissing if !input.has_missing() => return self,
            Operation::FillMissing => {
                return Self { formula: format!("fill({x}, {:?})", self.center), ..self };
            }
            Operation::Log => format!("log({x})"),
            Operation::Exp => format!("exp({x})"),
            Operation::Asinh { center: 0.0, width } => format!("asinh({x} / {width:?})"),
            Operation::Asinh { center, width } => {
                let sign = if center < 0.0 { '+' } else { '-' };
                format!("asinh(({x} {sign} {:?}) / {width:?})", center.abs())
            }
            Operation::Sinh { center, width } => format!("({center:?} + {width:?} * sinh({x}))"),
            Operation::Rescale { center, scale } => format!("({x} * {scale:?} + {center:?})"),
            Operation::Ramp { from, to } => {
                format!("ramp({x}, {:?}, {:?})", self.unscaled(from), self.unscaled(to))
            }
            Operation::IsMissing | Operation::IsNoLevel => format!("missing({x})"),
            Operation::IsLevel(level) => format!("{x} == {:?}", input.levels()[level]),
        })
    }

    fn of(input: &Input, operations: impl IntoIterator<Item = Operation>) -> Self {
        let start = Self::plain(input.name().to_owned());
        operations.into_iter().fold(start, |value, operation| value.then(operation, input))
    }
}

impl NumericColumn {
    /// What it stands for in folded layers: its name, or its transform of that, such as `log(y)`.
    pub fn formula(&self) -> String {
        FoldedValue::of(&Input::Number(self.clone()), self.scaling()).formula
    }
}

impl Model {
    /// An input after its scaling.
    pub(crate) fn folded_scaling(&self, input: usize) -> FoldedValue {
        FoldedValue::of(&self.schema.inputs[input], self.graph.features.scalings[input].0.iter().copied())
    }

    fn folded_features(&self, network: &Network) -> impl Iterator<Item = FoldedValue> {
        let features = &self.graph.features;
        features.nodes[..network.feature_count()].iter().map(|node| {
            let scaling = if node.is_scaled { &features.scalings[node.input].0[..] } else { &[] };
            FoldedValue::of(&self.schema.inputs[node.input], scaling.iter().copied().chain(node.operation))
        })
    }

    /// A formula for each input of a network's [folded layers](Model::folded_layers). `ramp(v, a, b)`
    /// climbs from −1 to 1 as `v` goes from `a` to `b`, and is flat elsewhere. `fill(v, c)` is `c` for a missing
    /// value; `missing(x)` and `x == "level"` are 1 or 0. The layer of a basis-function network takes its units, in
    /// which, with `u = (v − c)/l`, `cauchy(v, c, l, a)` is `1 − a + a/(1 + u²)` and `gaussian(v, c, l, a)` is
    /// `1 − a + a·exp(−u²)`, and `laplace(v, c, l, a)` is `1 − a + a·exp(−|u|)`. That of a rule network takes products of
    /// `above(v, a, b)`, which climbs from 0 to 1 as `v` goes from `a` to `b`, and `below(v, a, b)`, which is 1 less that.
    pub fn folded_inputs(&self, network: &Network) -> Vec<String> {
        let features: Vec<String> = self.folded_features(network).map(|feature| feature.formula).collect();
        if network.is_dense() {
            return features;
        }
        let mut units = Vec::new();
        for basis in self.folded_bases(network) {
            let Basis { bump, lengths, amplitudes, .. } = &basis;
            for center in basis.units() {
                let of_input = |(index, &feature): (usize, &usize)| {
                    let formula = &features[feature];
                    format!(
                        "{bump}({formula}, {:?}, {:?}, {:?})",
                        center[index], lengths[index], amplitudes[index]
                    )
                };
                let bumps: Vec<String> = basis.features.iter().enumerate().map(of_input).collect();
                units.push(bumps.join(" * ") + " - 1");
            }
        }
        let folded_rules = self.folded_rules(network);
        let step = |factor: &rules::Factor| {
            let Rule { feature, from, to, .. } = folded_rules[factor.rule];
            let side = if factor.is_above { "above" } else { "below" };
            format!("{side}({}, {from:?}, {to:?})", features[feature])
        };
        for factors in rules::factors(&folded_rules) {
            units.push(Vec::from_iter(factors.iter().map(step)).join(" * "));
        }
        units
    }

    /// A network's bases, in the units of its features' formulas.
    pub(crate) fn folded_bases(&self, network: &Network) -> Vec<Basis> {
        let folded: Vec<FoldedValue> = self.folded_features(network).collect();
        let mut bases = network.bases.clone();
        for Basis { features, lengths, amplitudes, centers, .. } in &mut bases {
            for (index, feature) in features.iter().map(|&feature| &folded[feature]).enumerate() {
                // A constant input is always zero to the network, which has no length in the user's units. Its centers
                // are there too, so its bump is 1.
                if feature.scale == 0.0 {
                    amplitudes[index] = 0.0;
                } else {
                    lengths[index] *= feature.scale;
                }
                for coordinate in centers[index..].iter_mut().step_by(features.len()) {
                    *coordinate = feature.unscaled(*coordinate);
                }
            }
        }
        bases
    }

    /// Its rules, likewise.
    pub(crate) fn folded_rules(&self, network: &Network) -> Vec<Rule> {
        let folded: Vec<FoldedValue> = self.folded_features(network).collect();
        let unscaled = |&rule: &Rule| {
            let feature = &folded[rule.feature];
            Rule { from: feature.unscaled(rule.from), to: feature.unscaled(rule.to), ..rule }
        };
        network.rules.iter().map(unscaled).collect()
    }

    /// The layers of one of its networks, from raw inputs to raw targets or to the classes' coding.
    /// [`Model::folded_inputs`] says what the first one takes.
    pub fn folded_layers(&self, network: &Network) -> Vec<FoldedLayer> {
        let mut layers = unfolded_layers(network);
        let FoldedLayer { weights, biases, .. } = &mut layers[0];
        if network.is_dense() {
            for (mut row, feature) in weights.rows_mut().into_iter().zip(self.folded_features(network)) {
                row *= inverse_scale(feature.scale);
                biases.scaled_add(-feature.center, &row);
            }
        }
        if let Link::Elementwise(chains) = &self.graph.link {
            // Scaling cannot be folded through an activation, so there it takes a layer of its own.
            let identity = || FoldedLayer {
                weights: Array2::eye(chains.len()),
                biases: Array1::zeros(chains.len()),
                activation: None,
            };
            let mut last = layers.pop_if(|last| last.activation.is_none()).unwrap_or_else(identity);
            // The sum of the networks must have each center once, whatever their shares come to.
            let shares: f64 = self.networks().iter().map(|network| network.share).sum();
            for (unit, chain) in chains.iter().enumerate() {
                if let Some(&Operation::Rescale { center, scale }) = chain.0.first() {
                    last.weights.column_mut(unit).mapv_inplace(|weight| weight * scale);
                    last.biases[unit] = last.biases[unit] * scale + center / shares;
                }
            }
            layers.push(last);
        }
        layers
    }
}

fn unfolded_layers(network: &Network) -> Vec<FoldedLayer> {
    let unfolded = |(layer, span): (&Layer, Range<usize>)| {
        let matrix = ArrayView2::from_shape((layer.fan_in(), layer.units), &network.weights[span]);
        let matrix = matrix.expect("a layer's span is as long as its matrix");
        FoldedLayer {
            weights: matrix.slice(s![usize::from(layer.bias).., ..]).to_owned(),
            biases: if layer.bias { matrix.row(0).to_owned() } else { Array1::zeros(layer.units) },
            activation: layer.activation,
        }
    };
    network.shape.spans().map(unfolded).collect()
}
