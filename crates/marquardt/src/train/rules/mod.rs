//! Trains a rule network by gradient boosting (Friedman 2001): each tree of rules takes a short step against the errors
//! of those before it.
//!
//! Training treats the steps as sharp. In the network they climb over the range within which the rows leave their place
//! uncertain, which predicts better and gives it slopes.

mod bins;
mod derivatives;
mod sample;
mod tree;

use std::ops::Range;

use self::bins::Bins;
use self::derivatives::Derivatives;
use self::sample::Sample;
use self::tree::{Grower, Tree};
use super::{Clock, Subset};
use crate::loss::{Criterion, Curvature, Evaluate, LossTile};
use crate::model::{Network, Training};
use crate::network::{Activation, Shape};
use crate::policy::RulePolicy;
use crate::random::{Random, Stream, generator};
use crate::simd::Strip;
use crate::simd::vectors::add_scaled;
use crate::stop::{Iteration, Stop};
use crate::tiles::Tile;

/// Short steps that take the biases to their best, before any tree.
const BIAS_STEPS: usize = 30;

pub struct Booster<'a> {
    bins: Bins,
    /// The rows' targets and weights.
    tiles: Vec<Tile<f32>>,
    criterion: Criterion,
    /// For each output, every row's value so far.
    outputs: Vec<Vec<f32>>,
    derivatives: Vec<Vec<Derivatives>>,
    sample: Sample,
    biases: Vec<f64>,
    trees: Vec<Tree>,
    /// One for the start, and one after each tree.
    history: Vec<Iteration>,
    random: Random,
    clock: &'a Clock,
    policy: &'a RulePolicy,
}

impl<'a> Booster<'a> {
    /// Its rules may take these `features`, and are drawn from a `stream` of the seed.
    pub fn new(
        rows: &Subset,
        features: &[usize],
        (seed, stream): (u64, usize),
        clock: &'a Clock,
        policy: &'a RulePolicy,
    ) -> Self {
        let rows = rows.sample(policy.most_rows);
        let source = rows.encoded.source(0);
        let tile = |index| {
            let mut tile = Tile::new(&source);
            tile.load(&source, &rows.rows, index);
            tile
        };
        let outputs = rows.encoded.likelihood.outputs();
        let mut booster = Self {
            bins: Bins::new(&rows, features, policy),
            tiles: (0..rows.rows.tile_count()).map(tile).collect(),
            criterion: rows.encoded.likelihood.criterion(),
            outputs: vec![vec![0.0; rows.count()]; outputs],
            derivatives: vec![vec![[0.0; 2]; rows.count()]; outputs],
            sample: Sample::default(),
            biases: vec![0.0; outputs],
            trees: Vec::new(),
            history: Vec::new(),
            random: generator(seed, Stream::Cuts, stream),
            clock,
            policy,
        };
        // With no rows in the sample yet, a tree is one leaf.
        for _ in 0..BIAS_STEPS {
            booster.differentiate();
            let steps = booster.grow().weights;
            add_scaled(&mut booster.biases, 1.0, &steps);
        }
        booster.record();
        booster
    }

    pub fn tree_count(&self) -> usize {
        self.trees.len()
    }

    /// That of its whole network.
    pub fn weight_count(&self) -> usize {
        self.trees.iter().map(|tree| tree.rules.len() * (2 + self.biases.len())).sum()
    }

    pub fn add_tree(&mut self) {
        self.sample.draw(&self.derivatives, &mut self.random, self.policy);
        let tree = self.grow();
        self.trees.push(tree);
        self.record();
    }

    /// The network of some of its trees, which has the first biases too if those begin with the first. `None` if they have
    /// no rules.
    pub fn network(&self, trees: Range<usize>, stop: Stop) -> Option<Network> {
        let outputs = self.biases.len();
        let mut weights = if trees.start == 0 { self.biases.clone() } else { vec![0.0; outputs] };
        let mut rules = Vec::new();
        for tree in &self.trees[trees.clone()] {
            add_scaled(&mut weights[..outputs], 1.0, &tree.weights[..outputs]);
            weights.extend_from_slice(&tree.weights[outputs..]);
            rules.extend_from_slice(&tree.rules);
        }
        if rules.is_empty() {
            return None;
        }
        let shape = Shape::new(rules.len(), &[], outputs, Activation::default());
        let training =
            Training::new("boosting", self.policy.decay, stop, self.history[..=trees.end].to_vec());
        Some(Network { bases: Vec::new(), rules, shape, weights, share: 1.0, training })
    }

    fn grow(&mut self) -> Tree {
        let Self { bins, derivatives, outputs, sample, random, policy, .. } = self;
        Grower { bins, derivatives, outputs, sample, random, policy }.grow()
    }

    fn record(&mut self) {
        let loss = self.differentiate();
        let iteration = self.trees.len();
        let seconds = self.clock.started.elapsed().as_secs_f64();
        self.history.push(Iteration {
            iteration,
            loss,
            validation_loss: None,
            evaluations: iteration + 1,
            seconds,
        });
    }

    /// Sets the derivatives at the outputs so far, and gives their loss.
    fn differentiate(&mut self) -> f64 {
        let mut strips = Strip::<f32>::zeros(self.outputs.len());
        let mut gradients = strips.clone();
        let mut curvature = Curvature::new(self.criterion.form().curvature, strips.len());
        let mut totals = self.criterion.empty_totals();
        let mut first = 0;
        for tile in &self.tiles {
            let rows = first..first + tile.rows;
            first = rows.end;
            for (strip, outputs) in strips.iter_mut().zip(&self.outputs) {
                strip[..tile.rows].copy_from_slice(&outputs[rows.clone()]);
            }
            self.criterion.evaluate(LossTile {
                tile,
                outputs: &strips,
                gradients: &mut gradients,
                curvature: &mut curvature,
                totals: &mut totals,
            });
            for (output, derivatives) in self.derivatives.iter_mut().enumerate() {
                let pairs = gradients[output].iter().copied().zip(curvature.of_output(output));
                for (derivatives, pair) in derivatives[rows.clone()].iter_mut().zip(pairs) {
                    *derivatives = pair.into();
                }
            }
        }
        self.criterion.reported_loss(&totals)
    }
}
