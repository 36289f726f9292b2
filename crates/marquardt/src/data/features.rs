//! The first part of a model's graph: from its inputs to the features that its networks take.

use std::ops::Range;

use super::operation::{Chain, Operation};
use super::{Encoding, Feature, Input, Schema};
use crate::simd::{Strip, TILE_ROWS};

/// A lookup cannot use vectors, and costs about as much as so many features.
const LOOKUP_COST: usize = 48;

/// How each feature is computed. Training and every use of a model go through the same one.
#[derive(Clone, Debug)]
pub struct FeatureMap {
    /// For each input, the operations that standardise it; none for a category.
    pub scalings: Vec<Chain>,
    pub nodes: Vec<FeatureNode>,
    /// How many features come before the ramps.
    pub plain_width: usize,
}

/// One feature: an operation on one input.
#[derive(Clone, Copy, Debug)]
pub struct FeatureNode {
    pub input: usize,
    /// Whether it starts from the input after its scaling, and not as it was given.
    pub is_scaled: bool,
    pub operation: Option<Operation>,
}

impl FeatureMap {
    pub fn new(schema: &Schema) -> Self {
        let scaling = |input: &Input| match input {
            Input::Number(column) => Chain(column.scaling().chain([Operation::FillMissing]).collect()),
            Input::Category(_) => Chain::default(),
        };
        let node = |feature: &Feature| {
            let (is_scaled, operation) = match (feature.encoding, &schema.inputs[feature.input]) {
                (Encoding::Scaled, _) => (true, None),
                (Encoding::Ramp { from, to }, _) => (true, Some(Operation::Ramp { from, to })),
                (Encoding::Level { level }, _) => (false, Some(Operation::IsLevel(level))),
                (Encoding::Missing, Input::Number(_)) => (false, Some(Operation::IsMissing)),
                (Encoding::Missing, Input::Category(_)) => (false, Some(Operation::IsNoLevel)),
            };
            FeatureNode { input: feature.input, is_scaled, operation }
        };
        Self {
            scalings: schema.inputs.iter().map(scaling).collect(),
            nodes: schema.features.iter().map(node).collect(),
            plain_width: schema.plain_width(),
        }
    }

    /// Turns values of a feature's input into those of the feature.
    pub fn apply(&self, feature: usize, values: &mut [f64]) {
        let node = self.nodes[feature];
        if node.is_scaled {
            self.scalings[node.input].apply(values);
        }
        if let Some(operation) = node.operation {
            operation.apply(values);
        }
    }

    /// Computes all the features of a tile from its `inputs`.
    pub fn apply_to_tile(&self, inputs: &[Strip<f64>], features: &mut [Strip<f64>], rows: usize) {
        // An input's ramps stand together, and share its scaled values.
        let mut scaled = [0.0; TILE_ROWS];
        let mut scaled_input = None;
        for (index, (node, feature)) in self.nodes.iter().zip(features).enumerate() {
            let values = &mut feature[..rows];
            let FeatureNode { is_scaled: true, operation: Some(operation), .. } = *node else {
                values.copy_from_slice(&inputs[node.input][..rows]);
                self.apply(index, values);
                continue;
            };
            if scaled_input != Some(node.input) {
                scaled[..rows].copy_from_slice(&inputs[node.input][..rows]);
                self.scalings[node.input].apply(&mut scaled[..rows]);
                scaled_input = Some(node.input);
            }
            values.copy_from_slice(&scaled[..rows]);
            operation.apply(values);
        }
    }

    /// Writes each feature's derivative by its input.
    pub fn slopes_in_tile(&self, inputs: &[Strip<f64>], slopes: &mut [Strip<f64>], rows: usize) {
        let values = &mut [0.0; TILE_ROWS][..rows];
        for (node, slopes) in self.nodes.iter().zip(slopes) {
            let slopes = &mut slopes[..rows];
            values.copy_from_slice(&inputs[node.input][..rows]);
            slopes.fill(1.0);
            if node.is_scaled {
                self.scalings[node.input].apply_with_slopes(values, slopes);
            }
            if let Some(operation) = node.operation {
                operation.apply_with_slopes(values, slopes);
            }
        }
    }

    /// The levels that a network on so many `features` looks up, since a column of zeros for each would cost more.
    pub fn lookups(&self, features: usize) -> Vec<Range<usize>> {
        self.levels_over(LOOKUP_COST).into_iter().filter(|levels| levels.end <= features).collect()
    }

    /// How many features would cost a network as much as the first so many do with their lookups.
    pub fn costed_width(&self, features: usize) -> usize {
        features - self.lookups(features).iter().map(|levels| levels.len() - LOOKUP_COST).sum::<usize>()
    }

    /// For each category with over so many levels, the features of those.
    pub fn levels_over(&self, count: usize) -> Vec<Range<usize>> {
        let is_level = |node: &FeatureNode| matches!(node.operation, Some(Operation::IsLevel(_)));
        let mut categories = Vec::new();
        let mut first = 0;
        for run in self.nodes.chunk_by(|a, b| a.input == b.input && is_level(a) && is_level(b)) {
            if is_level(&run[0]) && run.len() > count {
                categories.push(first..first + run.len());
            }
            first += run.len();
        }
        categories
    }

    /// For automatic relevance determination (ARD), each feature's group, as the index of the first feature there.
    /// An input's levels share one, and so do its ramps.
    pub fn ard_groups(&self) -> Vec<usize> {
        let kind = |node: &FeatureNode| (node.input, node.operation.as_ref().map(std::mem::discriminant));
        let mut groups = Vec::new();
        for group in self.nodes.chunk_by(|a, b| kind(a) == kind(b)) {
            let first = groups.len();
            groups.resize(first + group.len(), first);
        }
        groups
    }
}
