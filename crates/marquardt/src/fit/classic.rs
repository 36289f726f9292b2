//! What the [`Classic`] options change in a fit.

use rand::RngExt;

use super::job::Job;
use super::plan::Plan;
use crate::data::{Coding, Input, NumericColumn, REACHABLE, Schema, Targets};
use crate::error::{Error, Result};
use crate::model::correct_rows;
use crate::network::{Activation, Shape, starting_weights};
use crate::optimize::{Objective, Point};
use crate::options::Classic;
use crate::random::Random;

/// The most weights whose slopes are checked, since each costs two passes.
const CHECKED_WEIGHTS: usize = 500;
/// Near the cube root of the precision, where a central difference is most accurate.
const NUDGE: f64 = 1e-5;

impl Classic {
    /// Replaces the usual scaling and class coding.
    pub(super) fn adapt_schema(&self, mut schema: Schema) -> Result<Schema> {
        let leave = |quantity: &mut NumericColumn| (quantity.center, quantity.scale) = (0.0, 1.0);
        if self.unscaled {
            for input in &mut schema.inputs {
                if let Input::Number(quantity) = input {
                    leave(quantity);
                }
            }
        }
        let coded = self.class_coding != Coding::Logits;
        match &mut schema.targets {
            Targets::Classes(_) if self.output_activation.is_some() && !coded => {
                let problem = "logits take none; choose the class coding one-output or cutoff, or regress";
                return Err(Error::option("output_activation", problem));
            }
            Targets::Classes(classes) => classes.coding = self.class_coding,
            Targets::Quantities(_) if coded || self.until_correct => {
                let name = if coded { "class_coding" } else { "until_correct" };
                return Err(Error::option(name, "it is for classes; classify, or leave it out"));
            }
            Targets::Quantities(targets) if self.unscaled => targets.iter_mut().for_each(leave),
            Targets::Quantities(targets) if self.output_activation.is_some() => {
                for target in targets {
                    target.scale = (target.highest - target.lowest) / (REACHABLE[1] - REACHABLE[0]);
                    target.center = target.lowest - REACHABLE[0] * target.scale;
                }
            }
            Targets::Quantities(_) => {}
        }
        Ok(schema)
    }

    pub(super) fn adapt_shape(&self, mut shape: Shape) -> Shape {
        let implied = (self.class_coding != Coding::Logits).then_some(Activation::Logistic);
        let last = shape.layers.len() - 1;
        shape.layers[last].activation = self.output_activation.or(implied);
        shape.layers[1..].iter_mut().for_each(|layer| layer.bias = !self.first_biases_only);
        shape
    }

    /// The first option that makes another kind of network than `kept` did, and its value there.
    pub(super) fn conflict_with(&self, kept: &Self) -> Option<(&'static str, String)> {
        let structure = |classic: &Self| {
            [
                ("class_coding", classic.class_coding.to_string()),
                ("output_activation", classic.output_activation.map_or("none", Activation::name).to_owned()),
                ("unscaled", classic.unscaled.to_string()),
                ("first_biases_only", classic.first_biases_only.to_string()),
            ]
        };
        structure(kept).into_iter().find(|setting| !structure(self).contains(setting))
    }
}

impl Plan {
    /// Weights to start from: uniform if a range is given, or else the usual ones.
    pub fn starting_weights(&self, random: &mut Random) -> Vec<f64> {
        let Some(range) = self.classic.start_range else { return starting_weights(&self.shape, random) };
        let mut weights = vec![0.0; self.shape.weight_count()];
        for (layer, span) in self.shape.spans() {
            let fan_in = if self.classic.start_by_fan_in { layer.fan_in() } else { 1 };
            let limit = range / (fan_in as f64).sqrt();
            // Drawn in the order that `wread` lists them: unit by unit, with the bias last.
            for unit in 0..layer.units {
                for place in 0..layer.fan_in() {
                    let source = (place + usize::from(layer.bias)) % layer.fan_in();
                    weights[span.start + source * layer.units + unit] =
                        limit * random.random_range(-1.0..1.0);
                }
            }
        }
        weights
    }
}

impl Job<'_> {
    /// Whether training was to go on until every row is correct, and now they are.
    pub fn is_all_correct(&self, weights: &[f64]) -> bool {
        self.plan.until_correct.as_ref().is_some_and(|classes| {
            correct_rows(&self.plan.shape, weights, classes, self.source, self.rows) == self.rows.count()
        })
    }

    /// If asked for: the largest gap between a slope and its central difference, over the largest slope.
    pub fn gradient_error(&self, weights: &[f64]) -> Option<f64> {
        let tiles = self.plan.classic.check_gradient.then(|| self.tiles::<f64>(self.rows.count()))?;
        let objective = self.objective(&tiles);
        let gradient = Point::new(&objective, weights).gradient;
        let nudged = |index: usize, length: f64| {
            let mut weights = weights.to_vec();
            weights[index] += length;
            objective.value(&weights).objective
        };
        let gap = |index| (nudged(index, NUDGE) - nudged(index, -NUDGE)) / (2.0 * NUDGE) - gradient[index];
        let gaps = (0..weights.len()).step_by(weights.len().div_ceil(CHECKED_WEIGHTS)).map(gap);
        let largest = |size: f64, value: f64| size.max(value.abs());
        Some(gaps.fold(0.0, largest) / gradient.iter().copied().fold(f64::MIN_POSITIVE, largest))
    }
}
