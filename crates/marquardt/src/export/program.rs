//! A model's whole computation, from raw inputs to what `predict` gives:
//!
//! 1. `steps` find the gaps and scale the inputs, and `features` are made of those;
//! 2. each network's layers turn the first so many features into outputs, which are summed;
//! 3. each sum goes through its output's formula, and for classes through softmax;
//! 4. all results are NaN unless `fault` is 0.
//!
//! Centers are subtracted before anything is multiplied, so that a column with a large offset keeps its
//! digits.

use super::expression::Expr::{self, Argument, Number};
use super::expression::{Op, sum};
use super::port::{Port, gap_words};
use super::{Cost, Export};
use crate::data::{Coding, Encoding, Feature, Input, NumericColumn, Sentinels, Targets, Transform};
use crate::model::{Model, Network};
use crate::network::Activation;

pub struct Dense {
    pub inputs: usize,
    /// For each unit, its bias and then its weights.
    pub units: Vec<Vec<f64>>,
    /// Its place among the program's activations.
    pub activation: usize,
}

pub struct Program {
    pub inputs: Vec<Port>,
    /// The texts that stand for gaps unless they are a label, and the numbers that do.
    pub gap_words: Vec<String>,
    pub gap_numbers: Vec<f64>,
    pub steps: Vec<Expr>,
    pub fault: Expr,
    /// Each with the input that it is made of, and its derivative by that.
    pub features: Vec<(Expr, usize, Expr)>,
    /// Each with its derivative. The first is the identity.
    pub activations: Vec<[Expr; 2]>,
    /// Each with its share.
    pub networks: Vec<(f64, Vec<Dense>)>,
    /// Each with its name and its derivative.
    pub outputs: Vec<(String, [Expr; 2])>,
    /// The target's name, if the outputs are the logits of its classes.
    pub class: Option<String>,
    /// False if the classes have a coding that this cannot express.
    pub is_whole: bool,
}

impl Program {
    pub fn new(model: &Model) -> Self {
        let schema = model.schema();
        let inputs: Vec<Port> = schema.inputs.iter().map(Port::new).collect();
        let missing = Sentinels::new(&schema.missing);
        let mut steps: Vec<Expr> = inputs
            .iter()
            .enumerate()
            .map(|(index, port)| gap(index, if port.is_text { &[] } else { &missing.numbers }))
            .collect();
        let count = inputs.len();
        for (index, input) in schema.inputs.iter().enumerate() {
            // A category's step is 1 if its level is unknown.
            let known = inputs[index].codes.iter().map(|&code| is_level(index, code));
            steps.push(unless_gap(
                index,
                input.numeric().map_or_else(|| Number(1.0) - sum(known), |own| scaled(index, own)),
            ));
        }
        let empty =
            Op::IfEqual.of([sum((0..count).map(Expr::Step)), Number(count as f64), Number(1.0), Number(0.0)]);
        let unknown = (0..count)
            .filter(|&index| !inputs[index].codes.is_empty())
            .map(|index| Expr::Step(count + index));

        let mut used = vec![None];
        let networks = model
            .networks()
            .iter()
            .map(|own| (own.share, layers(own, schema.targets.width(), &mut used)))
            .collect();
        let labels = schema.targets.labels().iter().map(|label| (label.clone(), [Argument, Number(1.0)]));
        Self {
            gap_words: gap_words(&missing),
            gap_numbers: missing.numbers,
            steps,
            fault: sum(unknown.chain([empty])),
            features: schema
                .features
                .iter()
                .map(|own| feature(own, &schema.inputs[own.input], &inputs))
                .collect(),
            activations: used.into_iter().map(activation).collect(),
            networks,
            outputs: schema.targets.quantities().iter().map(output).chain(labels).collect(),
            class: schema.targets.quantities().is_empty().then(|| schema.targets.names().concat()),
            is_whole: !matches!(&schema.targets, Targets::Classes(classes) if classes.coding != Coding::Logits),
            inputs,
        }
    }

    pub fn layers(&self) -> impl Iterator<Item = &Dense> {
        self.networks.iter().flat_map(|(_, layers)| layers)
    }

    /// The most units in a layer.
    pub fn width(&self) -> usize {
        self.layers().map(|layer| layer.units.len()).max().unwrap_or(0)
    }

    pub fn cost(&self, export: &Export) -> Cost {
        let weights: usize = self.layers().map(|layer| (layer.inputs + 1) * layer.units.len()).sum();
        let room = (self.features.len() + 2 * self.width()) * (1 + usize::from(export.derivatives))
            + self.steps.len();
        let size = if export.float { 4 } else { 8 };
        let activations =
            self.layers().filter(|layer| layer.activation > 0).map(|layer| layer.units.len()).sum();
        Cost {
            constants: size * weights,
            stack: size * room,
            multiply_adds: weights,
            activations,
            precision_loss: None,
        }
    }
}

/// 1 for NaN or one of the `codes`.
fn gap(index: usize, codes: &[f64]) -> Expr {
    let coded = codes.iter().fold(Number(0.0), |rest, &code| {
        Op::IfEqual.of([Expr::Input(index), Number(code), Number(1.0), rest])
    });
    Op::IfNan.of([Expr::Input(index), Number(1.0), coded])
}

fn unless_gap(index: usize, value: Expr) -> Expr {
    Op::IfEqual.of([Expr::Step(index), Number(0.0), value, Number(0.0)])
}

fn is_level(index: usize, code: f64) -> Expr {
    Op::IfEqual.of([Expr::Input(index), Number(code), Number(1.0), Number(0.0)])
}

fn scaled(index: usize, input: &NumericColumn) -> Expr {
    let warped = match input.transform {
        None => Expr::Input(index),
        Some(Transform::Log) => Op::Log.of([Expr::Input(index)]),
        Some(Transform::Asinh { center, width }) => Op::Asinh.of([(Expr::Input(index) - center) / width]),
    };
    (warped - input.center) * input.inv_scale()
}

fn feature(
    &Feature { input: index, encoding }: &Feature,
    input: &Input,
    ports: &[Port],
) -> (Expr, usize, Expr) {
    let raw = || Expr::Input(index);
    let scaled = || Expr::Step(ports.len() + index);
    let slope = input.numeric().map_or(Number(0.0), |own| match own.transform {
        None => Number(own.inv_scale()),
        Some(Transform::Log) => Number(own.inv_scale()) / raw(),
        Some(Transform::Asinh { center, width }) => {
            Number(own.inv_scale()) / Op::Sqrt.of([(raw() - center) * (raw() - center) + width * width])
        }
    });
    let (value, slope) = match encoding {
        Encoding::Scaled => (scaled(), unless_gap(index, slope)),
        Encoding::Level { level } => {
            (unless_gap(index, is_level(index, ports[index].codes[level])), Number(0.0))
        }
        Encoding::Missing => (Expr::Step(index), Number(0.0)),
        Encoding::Ramp { from, to } => {
            let steepness = 2.0 / (to - from);
            let line = (scaled() - 0.5 * (from + to)) * (2.0 / (to - from));
            let inside = Op::IfLess.of([scaled(), Number(to), slope * steepness, Number(0.0)]);
            let slope = Op::IfLess.of([scaled(), Number(from), Number(0.0), inside]);
            (Op::Min.of([Op::Max.of([line, Number(-1.0)]), Number(1.0)]), unless_gap(index, slope))
        }
    };
    (value, index, slope)
}

/// `used` gathers the activations. Two classes get a first logit of zero, so that softmax serves them too.
fn layers(network: &Network, width: usize, used: &mut Vec<Option<Activation>>) -> Vec<Dense> {
    let mut layers = Vec::new();
    for (layer, span) in network.shape.spans() {
        let weights = &network.weights[span];
        let unit = |unit| {
            (!layer.bias)
                .then_some(0.0)
                .into_iter()
                .chain(weights[unit..].iter().step_by(layer.units).copied())
                .collect()
        };
        if !used.contains(&layer.activation) {
            used.push(layer.activation);
        }
        let activation = used.iter().position(|own| *own == layer.activation).unwrap_or(0);
        layers.push(Dense { inputs: layer.inputs, units: (0..layer.units).map(unit).collect(), activation });
    }
    if let Some(last) = layers.last_mut().filter(|last| last.units.len() < width) {
        last.units.insert(0, vec![0.0; 1 + last.inputs]);
    }
    layers
}

fn activation(activation: Option<Activation>) -> [Expr; 2] {
    // Through tanh, the logistic function never overflows.
    let logistic = |steepness: f64| Op::Tanh.of([Argument * (0.5 * steepness)]) * 0.5 + 0.5;
    let sigmoid = |steepness: f64| {
        [logistic(steepness), logistic(steepness) * (Number(1.0) - logistic(steepness)) * steepness]
    };
    let tanh = || Op::Tanh.of([Argument]);
    let positive = Op::Max.of([Argument, Number(0.0)]);
    match activation {
        None => [Argument, Number(1.0)],
        Some(Activation::Tanh) => [tanh(), Number(1.0) - tanh() * tanh()],
        Some(Activation::Logistic) => sigmoid(1.0),
        Some(Activation::HalfLogistic) => sigmoid(0.5),
        Some(Activation::Relu) => {
            [positive, Op::IfLess.of([Number(0.0), Argument, Number(1.0), Number(0.0)])]
        }
        Some(Activation::Softplus) => {
            [positive + Op::Log.of([Op::Exp.of([Number(0.0) - Op::Abs.of([Argument])]) + 1.0]), logistic(1.0)]
        }
        Some(Activation::Silu) => {
            [Argument * logistic(1.0), logistic(1.0) * (Argument * (Number(1.0) - logistic(1.0)) + 1.0)]
        }
    }
}

fn output(target: &NumericColumn) -> (String, [Expr; 2]) {
    let line = Argument * target.scale + target.center;
    let power = || Op::Exp.of([line.clone()]);
    (
        target.name.clone(),
        if target.transform.is_some() {
            [power(), power() * target.scale]
        } else {
            [line, Number(target.scale)]
        },
    )
}
