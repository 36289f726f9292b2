//! Made-up rows on which an export is checked, and what single precision loses on them.

use rand::RngExt;

use super::expression::Values;
use super::port::Port;
use super::program::Program;
use crate::data::{Chain, Input, NumericColumn};
use crate::error::{Error, Result};
use crate::message::{Message, Remedy};
use crate::model::Model;
use crate::network::{Basis, Rule, rules};
use crate::random::{Stream, generator};
use crate::text::{printable, rounded};

/// Rows on which the loss of precision is measured.
const PRECISION_ROWS: usize = 200;
/// The share of an output's scale that single precision may lose.
const SINGLE_TOLERANCE: f64 = 1e-3;
/// It may also lose this share of the error that the model has anyway.
const SHARE_OF_ERROR: f64 = 0.25;
/// Made-up numbers lie within this many standard deviations of their mean.
const REACH: f64 = 1.5;

/// A row of inputs as an export takes them, and what the library predicts for it.
pub struct Probe {
    pub inputs: Vec<f64>,
    pub outputs: Vec<f64>,
}

/// Rows within the training range.
pub fn probes(model: &Model, program: &Program, count: usize) -> Result<Vec<Probe>> {
    let mut random = generator(0, Stream::Example, 0);
    let inputs = &model.schema().inputs;
    // For each row, its inputs as the library takes them.
    let mut rows = vec![Vec::new(); count];
    for input in inputs {
        for row in &mut rows {
            row.push(match input {
                Input::Number(column) => {
                    column.restore(random.random_range(-REACH..REACH)).clamp(column.lowest, column.highest)
                }
                Input::Category(category) => random.random_range(0..category.levels.len()) as f64,
            });
        }
    }
    let mut predictor = model.predictor();
    let probe = |row: Vec<f64>| {
        let exported = |(&value, port): (&f64, &Port)| {
            if port.codes.is_empty() { value } else { port.codes[value as usize] }
        };
        Ok(Probe {
            inputs: row.iter().zip(&program.inputs).map(exported).collect(),
            outputs: predictor.predict(&row)?.to_vec(),
        })
    };
    rows.into_iter().map(probe).collect()
}

/// For each output, the size against which an error at this value is judged.
pub fn scales(model: &Model, outputs: &[f64]) -> Vec<f64> {
    let targets = model.schema().targets.quantities();
    let scale = |(index, &value): (usize, &f64)| match targets.get(index) {
        // A probability.
        None => 1.0,
        Some(target) if target.scale == 0.0 => value.abs(),
        Some(target) => 1.0 / Chain(target.scaling().collect()).slope(value),
    };
    outputs.iter().enumerate().map(scale).collect()
}

/// By how much single precision may change each of these outputs.
pub fn single_tolerances(model: &Model, outputs: &[f64]) -> Vec<f64> {
    let mut tolerances: Vec<f64> =
        scales(model, outputs).iter().map(|scale| SINGLE_TOLERANCE * scale).collect();
    if let Some(estimate) = &model.summary().estimate
        && !model.schema().targets.quantities().is_empty()
    {
        for (tolerance, error) in tolerances.iter_mut().zip(&estimate.errors) {
            *tolerance = tolerance.max(SHARE_OF_ERROR * error.unwrap_or(0.0));
        }
    }
    tolerances
}

/// The largest error of single precision, as a share of an output's scale. One that would spoil the model
/// is refused.
pub fn single_precision_loss(model: &Model, program: &Program) -> Result<f64> {
    let mut loss = 0.0f64;
    let mut is_tolerable = true;
    for probe in probes(model, program, PRECISION_ROWS)? {
        let found = in_single_precision(program, &probe.inputs);
        let scales = scales(model, &probe.outputs);
        let tolerances = single_tolerances(model, &probe.outputs);
        for (output, expected) in probe.outputs.iter().enumerate() {
            let error = (f64::from(found[output]) - expected).abs();
            loss = if error.is_nan() { f64::INFINITY } else { loss.max(error / scales[output]) };
            is_tolerable &= error <= tolerances[output];
        }
    }
    if is_tolerable {
        return Ok(loss);
    }
    let size =
        if loss < 1.0 { format!("up to {}% of", rounded(100.0 * loss, 2)) } else { "more than".to_owned() };
    let found = format!("single precision would change predictions by {size} their spread; leave it out");
    let mut problem = Message::from(found + &offset_remedy(model));
    if !program.bases.is_empty() {
        problem = problem
            + ". For a dense network, which needs fewer digits, train again and "
            + Remedy::LimitWeights;
    }
    Err(Error::option("float", problem))
}

/// Advice on the column whose offset costs the most digits; empty if none costs many.
fn offset_remedy(model: &Model) -> String {
    let schema = model.schema();
    let columns = schema.inputs.iter().filter_map(Input::numeric).chain(schema.targets.quantities());
    let offset = |column: &NumericColumn| column.center.abs() * column.inv_scale();
    match columns.max_by(|a, b| offset(a).total_cmp(&offset(b))) {
        Some(worst) if offset(worst) * f64::from(f32::EPSILON) > 0.01 * SINGLE_TOLERANCE => {
            format!(
                ", or subtract a constant from {}, which varies little beside its size, and train again",
                printable(&worst.name)
            )
        }
        _ => String::new(),
    }
}

/// What the exported code computes.
fn in_single_precision(program: &Program, inputs: &[f64]) -> Vec<f32> {
    let mut values = Values { inputs: inputs.iter().map(|&input| input as f32).collect(), steps: Vec::new() };
    for step in &program.steps {
        values.steps.push(step.evaluate(&values, 0.0));
    }
    let features: Vec<f32> =
        program.features.iter().map(|feature| feature.formula.value.evaluate(&values, 0.0)).collect();
    let mut sums = vec![0.0f32; program.outputs.len()];
    let mut sources = features.clone();
    for basis in &program.bases {
        sources.extend(basis.units().map(|center| unit_value(basis, center, &features)));
    }
    sources.extend(rule_values(&program.rules, &features));
    for network in &program.networks {
        let mut below = sources[network.sources()].to_vec();
        for layer in &network.layers {
            let activation = &program.activations[layer.activation].value;
            let unit = |weights: &Vec<f64>| {
                let terms = weights[1..].iter().zip(&below).map(|(&weight, source)| weight as f32 * source);
                activation.evaluate(&values, terms.fold(weights[0] as f32, |sum, term| sum + term))
            };
            below = layer.units.iter().map(unit).collect();
        }
        for (sum, output) in sums.iter_mut().zip(below) {
            *sum += network.share as f32 * output;
        }
    }
    if program.fault.evaluate(&values, 0.0) != 0.0 {
        return vec![f32::NAN; sums.len()];
    }
    if program.class.is_none() {
        return sums
            .iter()
            .zip(&program.outputs)
            .map(|(&sum, output)| output.formula.value.evaluate(&values, sum))
            .collect();
    }
    softmax(&sums)
}

fn unit_value(basis: &Basis, center: &[f64], features: &[f32]) -> f32 {
    let mut value = 0.0;
    for (index, &coordinate) in center.iter().enumerate() {
        let distance = (features[basis.features[index]] - coordinate as f32) / basis.lengths[index] as f32;
        let fall = basis.bump.fall(f64::from(distance * distance)) as f32;
        value -= basis.amplitudes[index] as f32 * fall * (1.0 + value);
    }
    value
}

fn rule_values(all: &[Rule], features: &[f32]) -> Vec<f32> {
    let mut values = Vec::new();
    for tree in rules::trees(all) {
        let mut gates = vec![1.0];
        for &Rule { gate, feature, from, to } in tree {
            let step = (features[feature] - from as f32) / (to - from) as f32;
            let above = gates[gate] * step.clamp(0.0, 1.0);
            gates.extend([gates[gate] - above, above]);
            values.push(above);
        }
    }
    values
}

fn softmax(logits: &[f32]) -> Vec<f32> {
    let top = logits.iter().copied().fold(f32::MIN, f32::max);
    let total: f32 = logits.iter().map(|logit| (logit - top).exp()).sum();
    logits.iter().map(|logit| (logit - top).exp() / total).collect()
}
