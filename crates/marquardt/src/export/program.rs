//! A model's graph as a list of formulas and layers, from which code, ONNX and workbooks are written:
//!
//! 1. `steps` find the missing values and scale the inputs, and `features` are made of those;
//! 2. the units of any bases, and then of any rules, are made of the features, and join them as *sources*;
//! 3. each network's layers turn a run of those sources into outputs, which are summed;
//! 4. each sum goes through its output's formula, and for classes through softmax;
//! 5. all results are NaN unless `fault` is 0.

use std::ops::Range;

use super::expression::Expr::{self, Argument, Number};
use super::expression::{Op, sum};
use super::formula::{Formula, Operand, equals};
use super::port::{Port, missing_words};
use super::{Cost, Export};
use crate::data::{Chain, FeatureNode, Operation, Sentinels, Targets};
use crate::likelihood::Link;
use crate::model::{Model, Network};
use crate::network::{Activation, Basis, Rule, rules, unit_count};

/// Its two divisions count as one each.
const MULTIPLY_ADDS_PER_BUMP: usize = 6;
const MULTIPLY_ADDS_PER_RULE: usize = 4;

pub struct Dense {
    pub inputs: usize,
    /// For each unit, its bias and then its weights.
    pub units: Vec<Vec<f64>>,
    /// Its place among the program's activations.
    pub activation: usize,
}

pub struct ProgramNetwork {
    /// Its weight in the sum over the networks.
    pub share: f64,
    /// The first of the sources that its first layer takes.
    pub first_source: usize,
    /// The program's bases whose units those are.
    pub bases: Range<usize>,
    pub layers: Vec<Dense>,
}

pub struct ProgramFeature {
    /// The input that it is made of, and that its derivative is by.
    pub input: usize,
    pub formula: Formula,
}

pub struct ProgramOutput {
    pub name: String,
    /// Of its sum, as the [`Argument`].
    pub formula: Formula,
}

pub struct Program {
    pub inputs: Vec<Port>,
    /// The texts that stand for missing values unless they are a label, and the numbers that do.
    pub missing_words: Vec<String>,
    pub missing_numbers: Vec<f64>,
    /// For each input, 1 if it is missing. Then for each, its scaled value; or for a category, 1 if it is unknown.
    pub steps: Vec<Expr>,
    pub fault: Expr,
    pub features: Vec<ProgramFeature>,
    pub bases: Vec<Basis>,
    pub rules: Vec<Rule>,
    /// The first is the identity.
    pub activations: Vec<Formula>,
    pub networks: Vec<ProgramNetwork>,
    pub outputs: Vec<ProgramOutput>,
    /// The target's name, if the outputs are the logits of its classes.
    pub class: Option<String>,
}

impl ProgramNetwork {
    /// The sources that its first layer takes.
    pub fn sources(&self) -> Range<usize> {
        self.first_source..self.first_source + self.layers[0].inputs
    }
}

impl Program {
    /// If the graph's link has no formula, the program stops short of it, and is good only for its cost.
    pub fn new(model: &Model) -> Self {
        let Model { schema, graph, .. } = model;
        let ports: Vec<Port> = schema.inputs.iter().map(Port::new).collect();
        let count = ports.len();
        let sentinels = Sentinels::new(&schema.missing);
        let operand = |input: usize| Operand { is_missing: Expr::Step(input), codes: &ports[input].codes };
        let scale = |(input, scaling): (usize, &Chain)| {
            Formula::of(Expr::Input(input)).then(scaling.0.iter().copied(), &operand(input))
        };
        let scaled: Vec<Formula> = graph.features.scalings.iter().enumerate().map(scale).collect();

        let mut steps = Vec::new();
        for (input, port) in ports.iter().enumerate() {
            steps.push(is_missing(input, if port.is_text { &[] } else { &sentinels.numbers }));
        }
        let mut faults = Vec::new();
        for (input, port) in ports.iter().enumerate() {
            if port.codes.is_empty() {
                steps.push(scaled[input].value.clone());
                continue;
            }
            let is_known = sum(port.codes.iter().map(|&code| equals(Expr::Input(input), code)));
            faults.push(Expr::Step(steps.len()));
            steps.push(operand(input).unless_missing(Number(1.0) - is_known));
        }
        faults.push(equals(sum((0..count).map(Expr::Step)), count as f64));

        let feature = |&FeatureNode { input, is_scaled, operation }| {
            let start = if is_scaled {
                Formula { value: Expr::Step(count + input), slope: scaled[input].slope.clone() }
            } else {
                Formula::of(Expr::Input(input))
            };
            ProgramFeature { input, formula: start.then(operation, &operand(input)) }
        };
        let features: Vec<ProgramFeature> = graph.features.nodes.iter().map(feature).collect();

        let basis_units: usize = graph.networks().iter().map(|network| unit_count(&network.bases)).sum();
        let mut bases = Vec::new();
        let mut rules = Vec::new();
        let mut activations = vec![None];
        let mut networks = Vec::new();
        for network in graph.networks() {
            let first_source = if network.is_dense() {
                0
            } else if network.rules.is_empty() {
                features.len() + unit_count(&bases)
            } else {
                features.len() + basis_units + rules.len()
            };
            networks.push(ProgramNetwork {
                share: network.share,
                first_source,
                bases: bases.len()..bases.len() + network.bases.len(),
                layers: layers(network, &graph.link, &mut activations),
            });
            bases.extend_from_slice(&network.bases);
            rules.extend_from_slice(&network.rules);
        }
        let (outputs, class) = outputs(&graph.link, &schema.targets);
        Self {
            inputs: ports,
            missing_words: missing_words(&sentinels),
            missing_numbers: sentinels.numbers,
            steps,
            fault: sum(faults),
            features,
            bases,
            rules,
            activations: activations.into_iter().map(Formula::of_activation).collect(),
            networks,
            outputs,
            class,
        }
    }

    pub fn layers(&self) -> impl Iterator<Item = &Dense> {
        self.networks.iter().flat_map(|network| &network.layers)
    }

    /// The features, and the units of the bases and rules.
    pub fn source_count(&self) -> usize {
        self.features.len() + unit_count(&self.bases) + self.rules.len()
    }

    /// The most units in a layer.
    pub fn width(&self) -> usize {
        self.layers().map(|layer| layer.units.len()).max().unwrap_or(0)
    }

    pub fn cost(&self, export: &Export) -> Cost {
        let weights: usize = self.layers().map(|layer| (layer.inputs + 1) * layer.units.len()).sum();
        let bumps: usize = self.bases.iter().map(|basis| basis.centers.len()).sum();
        let shapes: usize = self.bases.iter().map(|basis| 3 * basis.inputs()).sum();
        let values = self.source_count() + 2 * self.width();
        let values = values + if self.rules.is_empty() { 0 } else { rules::gate_count(&self.rules) };
        let derivatives = if export.derivatives { values } else { 0 };
        let room = values + derivatives + self.steps.len();
        let size = if export.float { 4 } else { 8 };
        let activations =
            self.layers().filter(|layer| layer.activation > 0).map(|layer| layer.units.len()).sum();
        Cost {
            constants: size * (weights + bumps + shapes + 4 * self.rules.len()),
            stack: size * room,
            multiply_adds: weights
                + MULTIPLY_ADDS_PER_BUMP * bumps
                + MULTIPLY_ADDS_PER_RULE * self.rules.len(),
            activations,
            precision_loss: None,
        }
    }
}

/// 1 for NaN or one of the `sentinels`.
fn is_missing(input: usize, sentinels: &[f64]) -> Expr {
    let mut is_sentinel = Number(0.0);
    for &sentinel in sentinels {
        is_sentinel = Op::IfEqual.of([Expr::Input(input), Number(sentinel), Number(1.0), is_sentinel]);
    }
    Op::IfNan.of([Expr::Input(input), Number(1.0), is_sentinel])
}

/// `activations` gathers those that are used.
fn layers(network: &Network, link: &Link, activations: &mut Vec<Option<Activation>>) -> Vec<Dense> {
    let mut layers = Vec::new();
    for (layer, span) in network.shape.spans() {
        let weights = &network.weights[span];
        let unit = |unit: usize| {
            let missing_bias: &[f64] = if layer.bias { &[] } else { &[0.0] };
            missing_bias.iter().chain(weights[unit..].iter().step_by(layer.units)).copied().collect()
        };
        let activation = match activations.iter().position(|used| *used == layer.activation) {
            Some(place) => place,
            None => {
                activations.push(layer.activation);
                activations.len() - 1
            }
        };
        layers.push(Dense { inputs: layer.inputs, units: (0..layer.units).map(unit).collect(), activation });
    }
    // Two classes get a first logit of zero, so that softmax serves them too.
    if let (Link::Logistic, Some(last)) = (link, layers.last_mut()) {
        last.units.insert(0, vec![0.0; 1 + last.inputs]);
    }
    layers
}

/// With them comes the target's name, if they go through softmax.
fn outputs(link: &Link, targets: &Targets) -> (Vec<ProgramOutput>, Option<String>) {
    let output = |name: &str, operations: &[Operation]| ProgramOutput {
        name: name.to_owned(),
        formula: Formula::of(Argument).then(operations.iter().copied(), &Operand::PRESENT),
    };
    match link {
        Link::Elementwise(chains) => {
            let named_chains = targets.names().into_iter().zip(chains);
            (named_chains.map(|(name, chain)| output(name, &chain.0)).collect(), None)
        }
        Link::Logistic | Link::Softmax(_) | Link::Rule { .. } => {
            let logits = targets.labels().iter().map(|label| output(label, &[])).collect();
            (logits, Some(targets.names().concat()))
        }
    }
}
