//! A layer of rules: units that are products of soft steps, each in one feature.
//!
//! A *step* climbs in a straight line from 0 to 1, and is flat elsewhere. Rules come in *trees*, which share their
//! factors through numbered *gates*. Gate 0 is the constant 1. A tree's rule j takes an earlier gate g, and splits it by
//! its step s into gate 2j + 1, which is g·(1 − s), and gate 2j + 2, which is g·s. The second is the unit's value.

use crate::simd::vectors::add_scaled;
use crate::simd::{Coefficients, Mode, Strip, combine, vectorized};

/// The most rules in a tree, which bounds the room for its gates.
pub const LARGEST_TREE: usize = 255;

/// One unit: a gate times a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rule {
    /// The gate of its tree that it splits. A rule with gate 0 begins a tree.
    pub gate: usize,
    /// The feature that its step is in.
    pub feature: usize,
    /// Up to this value the step is 0.
    pub from: f64,
    /// From this higher value on it is 1.
    pub to: f64,
}

/// One factor of a unit's value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Factor {
    /// The rule whose step it has, as an index among all the rules.
    pub rule: usize,
    /// Whether it is that step, and not 1 less the step.
    pub is_above: bool,
}

pub fn trees(rules: &[Rule]) -> impl Iterator<Item = &[Rule]> {
    rules.chunk_by(|_, next| next.gate > 0)
}

/// The most gates in a tree.
pub fn gate_count(rules: &[Rule]) -> usize {
    1 + 2 * trees(rules).map(<[Rule]>::len).max().unwrap_or(0)
}

/// Whether each rule has a step in one of so many `features`, and a gate that comes before its own.
pub fn are_sound(rules: &[Rule], features: usize) -> bool {
    let is_sound = |(index, rule): (usize, &Rule)| {
        rule.gate <= 2 * index && rule.feature < features && rule.from < rule.to
    };
    trees(rules).all(|tree| tree.len() <= LARGEST_TREE && tree.iter().enumerate().all(is_sound))
}

/// Each unit's factors, from the root of its tree on.
pub fn factors(rules: &[Rule]) -> Vec<Vec<Factor>> {
    let mut units = Vec::new();
    for tree in trees(rules) {
        let mut gates = vec![Vec::new()];
        for rule in tree {
            for is_above in [false, true] {
                let factor = Factor { rule: units.len(), is_above };
                gates.push([&gates[rule.gate][..], &[factor]].concat());
            }
            units.push(gates[gates.len() - 1].clone());
        }
    }
    units
}

/// Rules under a linear output layer. Each tree is taken to the outputs in turn, so that its gates stay in the cache.
#[derive(Clone, Debug)]
pub struct RuleNetwork {
    rules: Vec<Rule>,
    biases: Vec<f64>,
    /// Rule by rule, a weight for each output.
    weights: Vec<f64>,
    /// The same for each tree, packed for the kernels.
    packed: Vec<Coefficients<f64>>,
}

impl RuleNetwork {
    /// `weights` are those of the output layer, with its biases first.
    pub fn new(rules: &[Rule], weights: &[f64]) -> Self {
        let outputs = weights.len() / (1 + rules.len());
        let (biases, weights) = weights.split_at(outputs);
        let mut packed = Vec::new();
        let mut first = 0;
        for tree in trees(rules) {
            let mut coefficients = Coefficients::default();
            coefficients
                .assign(tree.len(), outputs, |rule, output| weights[(first + rule) * outputs + output]);
            packed.push(coefficients);
            first += tree.len();
        }
        Self { rules: rules.to_vec(), biases: biases.to_vec(), weights: weights.to_vec(), packed }
    }

    pub fn pass(&self) -> RulePass<'_> {
        RulePass {
            network: self,
            gates: Gates::new(&self.rules),
            by_gates: Gates::new(&self.rules),
            outputs: Strip::zeros(self.biases.len()),
        }
    }
}

/// Something for each gate of one tree, but for gate 0.
struct Gates {
    below: Vec<Strip<f64>>,
    above: Vec<Strip<f64>>,
}

impl Gates {
    fn new(rules: &[Rule]) -> Self {
        let count = gate_count(rules) / 2;
        Self { below: Strip::zeros(count), above: Strip::zeros(count) }
    }

    /// The entry of the gate that rule `index` splits, unless that is gate 0; and those of the two that it makes.
    fn around(&mut self, index: usize, rule: &Rule) -> (Option<&mut Strip<f64>>, [&mut Strip<f64>; 2]) {
        let (earlier_below, below) = self.below.split_at_mut(index);
        let (earlier_above, above) = self.above.split_at_mut(index);
        let side = if rule.gate % 2 == 1 { earlier_below } else { earlier_above };
        let parent = rule.gate.checked_sub(1).map(|gate| &mut side[gate / 2]);
        (parent, [&mut below[0], &mut above[0]])
    }

    /// Takes the values of a tree's gates. `inputs` are a strip of ones, and then the features.
    fn evaluate(&mut self, tree: &[Rule], inputs: &[Strip<f64>], rows: usize) {
        vectorized!(_ => for (index, rule) in tree.iter().enumerate() {
            let (parent, [below, above]) = self.around(index, rule);
            let parent = parent.map_or(&inputs[0], |parent| parent);
            let steepness = (rule.to - rule.from).recip();
            let sources = parent[..rows].iter().zip(inputs[1 + rule.feature].iter());
            for ((below, above), (gate, x)) in below.iter_mut().zip(above.iter_mut()).zip(sources) {
                *above = gate * ((x - rule.from) * steepness).clamp(0.0, 1.0);
                *below = gate - *above;
            }
        });
    }
}

/// The workspace for taking tiles through a [`RuleNetwork`].
pub struct RulePass<'a> {
    network: &'a RuleNetwork,
    gates: Gates,
    /// An output's derivative by each gate.
    by_gates: Gates,
    outputs: Vec<Strip<f64>>,
}

impl RulePass<'_> {
    /// `inputs` are a strip of ones, and then the features.
    pub fn forward(&mut self, inputs: &[Strip<f64>], rows: usize) {
        let RuleNetwork { rules, biases, packed, .. } = self.network;
        for (output, &bias) in self.outputs.iter_mut().zip(biases) {
            output[..rows].fill(bias);
        }
        for (tree, weights) in trees(rules).zip(packed) {
            self.gates.evaluate(tree, inputs, rows);
            combine(&mut self.outputs, Mode::Add, weights, &self.gates.above[..tree.len()], rows);
        }
    }

    pub fn outputs(&self) -> &[Strip<f64>] {
        &self.outputs
    }

    /// Adds `factor` times one output's derivative by each feature to `slopes`. At a corner it is that to the right.
    pub fn add_input_slopes(
        &mut self,
        inputs: &[Strip<f64>],
        output: usize,
        factor: f64,
        slopes: &mut [Strip<f64>],
        rows: usize,
    ) {
        let RuleNetwork { rules, biases, weights, .. } = self.network;
        let mut weights = weights.iter().skip(output).step_by(biases.len());
        let mut by_step = Strip::filled(0.0);
        for tree in trees(rules) {
            self.gates.evaluate(tree, inputs, rows);
            for (index, weight) in weights.by_ref().take(tree.len()).enumerate() {
                self.by_gates.below[index][..rows].fill(0.0);
                self.by_gates.above[index][..rows].fill(factor * weight);
            }
            for (index, rule) in tree.iter().enumerate().rev() {
                let (mut by_parent, [by_below, by_above]) = self.by_gates.around(index, rule);
                let parent = self.gates.around(index, rule).0.map_or(&inputs[0], |parent| parent);
                let steepness = (rule.to - rule.from).recip();
                for (row, &x) in inputs[1 + rule.feature][..rows].iter().enumerate() {
                    let difference = by_above[row] - by_below[row];
                    let is_climbing = (rule.from..rule.to).contains(&x);
                    by_step[row] = if is_climbing { parent[row] * difference } else { 0.0 };
                    if let Some(by_parent) = &mut by_parent {
                        let step = ((x - rule.from) * steepness).clamp(0.0, 1.0);
                        by_parent[row] += by_below[row] + step * difference;
                    }
                }
                add_scaled(&mut slopes[rule.feature][..rows], steepness, &by_step[..rows]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A tree of three rules, with a split on each side of its root, and a tree of one.
    const RULES: [Rule; 4] = [
        Rule { gate: 0, feature: 0, from: 0.0, to: 1.0 },
        Rule { gate: 1, feature: 1, from: -1.0, to: 1.0 },
        Rule { gate: 2, feature: 0, from: 0.0, to: 0.5 },
        Rule { gate: 0, feature: 1, from: -3.0, to: -2.0 },
    ];
    const WEIGHTS: [f64; 5] = [0.5, 1.0, 10.0, 100.0, 1000.0];

    fn output_at(x: [f64; 2]) -> f64 {
        let network = RuleNetwork::new(&RULES, &WEIGHTS);
        let mut pass = network.pass();
        pass.forward(&[1.0, x[0], x[1]].map(Strip::filled), 1);
        pass.outputs()[0][0]
    }

    #[test]
    fn a_unit_is_the_product_of_its_steps() {
        let expected = 0.5 + 0.25 + 10.0 * (0.75 * 0.5) + 100.0 * (0.25 * 0.5) + 1000.0;
        assert_eq!(output_at([0.25, 0.0]), expected);
        let factor = |rule, is_above| Factor { rule, is_above };
        assert_eq!(factors(&RULES)[1], [factor(0, false), factor(1, true)]);
        assert_eq!(factors(&RULES)[3], [factor(3, true)]);
    }

    #[test]
    fn slopes_match_finite_differences() {
        let network = RuleNetwork::new(&RULES, &WEIGHTS);
        let x = [0.3, -0.2];
        let mut slopes = Strip::zeros(2);
        network.pass().add_input_slopes(&[1.0, x[0], x[1]].map(Strip::filled), 0, 1.0, &mut slopes, 1);
        for input in 0..2 {
            let moved = |step: f64| {
                let mut moved = x;
                moved[input] += step;
                output_at(moved)
            };
            assert!((slopes[input][0] - (moved(1e-6) - moved(-1e-6)) / 2e-6).abs() < 1e-6);
        }
    }

    #[test]
    fn a_rule_may_split_only_an_earlier_gate() {
        assert!(are_sound(&RULES, 2));
        assert!(!are_sound(&RULES, 1));
        assert!(!are_sound(&RULES[1..], 2));
        assert!(!are_sound(&[RULES[0], Rule { gate: 3, ..RULES[1] }], 2));
    }
}
