//! An ONNX graph, in the operators that ONNX Runtime has for both precisions.

use std::ops::Range;

use prost::Message;

use self::proto::{
    Attribute, Dimension, Graph, Node, OperatorSet, Shape, Tensor, TensorType, Type, ValueInfo,
};
use super::expression::{Expr, Op};
use super::formula::Formula;
use super::port::Port;
use super::program::{Program, ProgramNetwork};
use crate::network::{Basis, Rule, rules};

mod proto;

/// ONNX's numbers for the types of a tensor's elements.
const FLOAT: i32 = 1;
const INT64: i32 = 7;
const STRING: i32 = 8;
const DOUBLE: i32 = 11;
const MACHINE_LEARNING: &str = "ai.onnx.ml";

/// A graph as it grows. Values go by their names, and each input or step is a column of rows.
struct Builder {
    graph: Graph,
    real: i32,
    inputs: Vec<String>,
    steps: Vec<String>,
    constants: std::collections::HashMap<u64, String>,
}

pub fn write(program: &Program, float: bool) -> Vec<u8> {
    let graph = Graph { name: "marquardt".to_owned(), ..Graph::default() };
    let mut builder = Builder {
        graph,
        real: if float { FLOAT } else { DOUBLE },
        inputs: Vec::new(),
        steps: Vec::new(),
        constants: Default::default(),
    };
    builder.declare_inputs(program);
    for step in &program.steps {
        let value = builder.formula(step, "");
        builder.steps.push(value);
    }
    let features: Vec<String> =
        program.features.iter().map(|feature| builder.formula(&feature.formula.value, "")).collect();
    let mut sources = features.clone();
    sources.extend(program.bases.iter().map(|basis| builder.basis(basis, &features)));
    if !program.rules.is_empty() {
        sources.push(builder.rules(&program.rules, &features));
    }
    let sources = builder.node("Concat", &sources, Attribute::int("axis", 1));
    let outputs: Vec<String> =
        program.networks.iter().map(|network| builder.network(program, network, &sources)).collect();
    let sums = builder.node("Sum", &outputs, None);
    let results = builder.results(program, sums);
    let checked = Op::IfEqual.of([program.fault.clone(), 0.0.into(), Expr::Argument, f64::NAN.into()]);
    builder.formula(&checked, &results);
    builder.finish(program)
}

fn matrix(name: &str, element: i32, columns: usize) -> ValueInfo {
    let rows = Dimension { value: None, parameter: Some("rows".to_owned()) };
    let shape = Shape { dimensions: vec![rows, Dimension { value: Some(columns as i64), parameter: None }] };
    ValueInfo {
        name: name.to_owned(),
        kind: Some(Type { tensor: Some(TensorType { element, shape: Some(shape) }) }),
    }
}

/// The operator for an operation. For a conditional it gives the condition, and for asinh only the sign.
fn operator(op: Op) -> &'static str {
    match op {
        Op::Sum => "Sum",
        Op::Difference => "Sub",
        Op::Product => "Mul",
        Op::Quotient => "Div",
        Op::Min => "Min",
        Op::Max => "Max",
        Op::Abs => "Abs",
        Op::Sqrt => "Sqrt",
        Op::Exp => "Exp",
        Op::Log => "Log",
        Op::Tanh => "Tanh",
        Op::Asinh => "Sign",
        Op::IfNan => "IsNaN",
        Op::IfEqual => "Equal",
        Op::IfLess => "Less",
    }
}

impl Builder {
    fn declare_inputs(&mut self, program: &Program) {
        if program.inputs.iter().all(|port| !port.is_text) {
            self.graph.inputs.push(matrix("inputs", self.real, program.inputs.len()));
            self.inputs = (0..program.inputs.len()).map(|index| self.column("inputs", index)).collect();
            return;
        }
        for port in &program.inputs {
            self.graph.inputs.push(matrix(&port.name, if port.is_text { STRING } else { self.real }, 1));
            let value =
                if port.is_text { self.codes(port, &program.missing_words) } else { port.name.clone() };
            self.inputs.push(value);
        }
    }

    /// A column of text as its levels' numbers: NaN for a missing value, and −1 for what is unknown.
    fn codes(&mut self, port: &Port, missing_words: &[String]) -> String {
        let mut codes: std::collections::BTreeMap<String, f32> =
            missing_words.iter().map(|word| (word.clone(), f32::NAN)).collect();
        codes.extend(port.spellings.iter().map(|(text, code)| (text.clone(), *code as f32)));
        let attributes = [
            Attribute::strings("keys_strings", codes.keys()),
            Attribute::floats("values_floats", codes.values().copied().collect()),
            Attribute::float("default_float", -1.0),
        ];
        let found = self.node("LabelEncoder", std::slice::from_ref(&port.name), attributes);
        self.node("Cast", &[found], Attribute::int("to", self.real.into()))
    }

    /// One network's outputs, times its share.
    fn network(&mut self, program: &Program, network: &ProgramNetwork, sources: &str) -> String {
        let Range { start, end } = network.sources();
        let [start, end, axis] = [start, end, 1].map(|index| self.indices([index]));
        let mut values = self.node("Slice", &[sources.to_owned(), start, end, axis], None);
        for layer in &network.layers {
            let units = layer.units.len();
            let biases = self.tensor(&[units], layer.units.iter().map(|unit| unit[0]));
            let weights = layer.units.iter().flat_map(|unit| unit[1..].to_vec());
            let weights = self.tensor(&[units, layer.inputs], weights);
            let sums = self.node("Gemm", &[values, weights, biases], Attribute::int("transB", 1));
            values = self.formula(&program.activations[layer.activation].value, &sums);
        }
        self.formula(&(Expr::Argument * network.share), &values)
    }

    /// The values of a basis's units, as rows × units.
    fn basis(&mut self, basis: &Basis, features: &[String]) -> String {
        let mut values = self.scalar(0.0);
        for (index, &feature) in basis.features.iter().enumerate() {
            let coordinates = self.tensor(&[basis.units().len()], basis.units().map(|center| center[index]));
            let offsets = self.node("Sub", &[features[feature].clone(), coordinates], None);
            let distances = self.formula(&(Expr::Argument / basis.lengths[index]), &offsets);
            let squares = self.formula(&(Expr::Argument * Expr::Argument), &distances);
            let falls =
                self.formula(&(Formula::of_bump(basis.bump).value * basis.amplitudes[index]), &squares);
            let products = self.formula(&(Expr::Argument + 1.0), &values);
            let changes = self.node("Mul", &[falls, products], None);
            values = self.node("Sub", &[values, changes], None);
        }
        values
    }

    /// The values of rules' units, as rows × units. They are multiplied out one depth at a time.
    fn rules(&mut self, all: &[Rule], features: &[String]) -> String {
        let count = all.len();
        let features = self.node("Concat", features, Attribute::int("axis", 1));
        let inputs = self.columns(&features, all.iter().map(|rule| rule.feature));
        let starts = self.tensor(&[count], all.iter().map(|rule| rule.from));
        let widths = self.tensor(&[count], all.iter().map(|rule| rule.to - rule.from));
        let offsets = self.node("Sub", &[inputs, starts], None);
        let lines = self.node("Div", &[offsets, widths], None);
        let above = self.formula(&Op::Min.of([Op::Max.of([Expr::Argument, 0.0.into()]), 1.0.into()]), &lines);
        let below = self.formula(&(Expr::from(1.0) - Expr::Argument), &above);
        // A unit with fewer factors than others is filled out with ones.
        let any_step = self.column(&above, 0);
        let ones = self.formula(&(Expr::Argument * 0.0 + 1.0), &any_step);
        let steps = self.node("Concat", &[below, above.clone(), ones], Attribute::int("axis", 1));
        let place = |factor: &rules::Factor| factor.rule + count * usize::from(factor.is_above);

        let factors = rules::factors(all);
        let mut values = above;
        for depth in 1..factors.iter().map(Vec::len).max().unwrap_or(0) {
            let places = factors.iter().map(|unit| unit.iter().nth_back(depth).map_or(2 * count, place));
            let next = self.columns(&steps, places);
            values = self.node("Mul", &[values, next], None);
        }
        values
    }

    /// The sums over the networks as probabilities, or in the targets' units.
    fn results(&mut self, program: &Program, sums: String) -> String {
        if program.class.is_some() {
            return self.node("Softmax", &[sums], Attribute::int("axis", 1));
        }
        let mut columns = Vec::new();
        for (index, output) in program.outputs.iter().enumerate() {
            let column = self.column(&sums, index);
            columns.push(self.formula(&output.formula.value, &column));
        }
        self.node("Concat", &columns, Attribute::int("axis", 1))
    }

    fn fresh_name(&self) -> String {
        format!("marquardt/{}", self.graph.nodes.len() + self.graph.constants.len())
    }

    fn node(
        &mut self,
        operator: &str,
        inputs: &[String],
        attributes: impl IntoIterator<Item = Attribute>,
    ) -> String {
        let name = self.fresh_name();
        self.graph.nodes.push(Node {
            inputs: inputs.to_vec(),
            outputs: vec![name.clone()],
            operator: operator.to_owned(),
            attributes: attributes.into_iter().collect(),
            domain: if operator == "LabelEncoder" { MACHINE_LEARNING } else { "" }.to_owned(),
        });
        name
    }

    fn constant(&mut self, element: i32, sizes: &[usize], bytes: Vec<u8>) -> String {
        let name = self.fresh_name();
        let sizes = sizes.iter().map(|&size| size as i64).collect();
        self.graph.constants.push(Tensor { sizes, element, name: name.clone(), bytes });
        name
    }

    fn tensor(&mut self, sizes: &[usize], numbers: impl Iterator<Item = f64>) -> String {
        let bytes = match self.real {
            FLOAT => numbers.flat_map(|number| (number as f32).to_le_bytes()).collect(),
            _ => numbers.flat_map(f64::to_le_bytes).collect(),
        };
        self.constant(self.real, sizes, bytes)
    }

    fn indices(&mut self, indices: impl IntoIterator<Item = usize>) -> String {
        let bytes: Vec<u8> = indices.into_iter().flat_map(|index| (index as i64).to_le_bytes()).collect();
        self.constant(INT64, &[bytes.len() / size_of::<i64>()], bytes)
    }

    fn columns(&mut self, matrix: &str, indices: impl IntoIterator<Item = usize>) -> String {
        let indices = self.indices(indices);
        self.node("Gather", &[matrix.to_owned(), indices], Attribute::int("axis", 1))
    }

    fn column(&mut self, matrix: &str, index: usize) -> String {
        self.columns(matrix, [index])
    }

    /// A constant, which is stored once however often it is used.
    fn scalar(&mut self, number: f64) -> String {
        if let Some(name) = self.constants.get(&number.to_bits()) {
            return name.clone();
        }
        let name = self.tensor(&[], [number].into_iter());
        self.constants.insert(number.to_bits(), name.clone());
        name
    }

    fn formula(&mut self, expr: &Expr, argument: &str) -> String {
        let (op, operands) = match expr {
            Expr::Number(number) => return self.scalar(*number),
            Expr::Input(index) => return self.inputs[*index].clone(),
            Expr::Step(index) => return self.steps[*index].clone(),
            Expr::Argument => return argument.to_owned(),
            Expr::Apply(op, operands) => (*op, operands),
        };
        let mut values: Vec<String> =
            operands.iter().map(|operand| self.formula(operand, argument)).collect();
        if op.is_conditional() {
            let branches = values.split_off(values.len() - 2);
            let condition = self.node(operator(op), &values, None);
            return self.node("Where", &[vec![condition], branches].concat(), None);
        }
        let result = self.node(operator(op), &values, None);
        if op == Op::Asinh {
            // The runtime has asinh only in single precision, so it is sign(x) log(|x| + √(x² + 1)).
            let root = Op::Sqrt.of([Expr::Argument * Expr::Argument + 1.0]);
            let size = Op::Log.of([Op::Abs.of([Expr::Argument]) + root]);
            let size = self.formula(&size, &values[0]);
            return self.node("Mul", &[result, size], None);
        }
        result
    }

    /// The last node gives the result.
    fn finish(mut self, program: &Program) -> Vec<u8> {
        let mut name = "outputs".to_owned();
        while self.graph.inputs.iter().any(|input| input.name == name) {
            name.push('_');
        }
        self.graph.outputs.push(matrix(&name, self.real, program.outputs.len()));
        self.graph.nodes.last_mut().expect("the result has a node").outputs = vec![name];
        let uses = |domain: &str| self.graph.nodes.iter().any(|node| node.domain == domain);
        let sets = [("", 17), (MACHINE_LEARNING, 2)].into_iter().filter(|(domain, _)| uses(domain));
        let names = |key: &str, names: Vec<&String>| proto::Entry {
            key: key.to_owned(),
            value: serde_json::json!(names).to_string(),
        };
        proto::Model {
            version: 8,
            producer: "Marquardt".to_owned(),
            operator_sets: sets
                .map(|(domain, version)| OperatorSet { domain: domain.to_owned(), version })
                .collect(),
            metadata: vec![
                names("inputs", program.inputs.iter().map(|port| &port.name).collect()),
                names("outputs", program.outputs.iter().map(|output| &output.name).collect()),
            ],
            graph: Some(self.graph),
        }
        .encode_to_vec()
    }
}
