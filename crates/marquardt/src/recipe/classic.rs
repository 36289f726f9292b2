//! What the papers' options change in a model's scaling and layers. By default they change nothing.

use crate::data::{Coding, Input, NumericColumn, Schema, Targets, Task};
use crate::error::{Error, Result};
use crate::likelihood::REACHABLE;
use crate::network::{Activation, Shape};
use crate::options::Classic;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClassicLayout(Classic);

impl ClassicLayout {
    pub(super) fn of(classic: &Classic) -> Self {
        Self(*classic)
    }

    fn codes_classes(&self) -> bool {
        self.0.class_coding != Coding::Logits
    }

    /// The task that they imply.
    pub(super) fn task(&self) -> Option<Task> {
        if self.codes_classes() { Some(Task::Classify) } else { None }
    }

    /// Replaces the usual scaling and class coding.
    pub fn adapt_schema(&self, schema: &mut Schema) -> Result<()> {
        let Classic { unscaled, output_activation, class_coding, until_correct, .. } = self.0;
        for input in &mut schema.inputs {
            if unscaled && let Input::Number(column) = input {
                leave_unscaled(column);
            }
        }
        match &mut schema.targets {
            Targets::Classes(_) if output_activation.is_some() && !self.codes_classes() => {
                let problem = "logits take none; choose the class coding one-output or cutoff, or regress";
                return Err(Error::option("output_activation", problem));
            }
            Targets::Classes(classes) => classes.coding = class_coding,
            Targets::Quantities(_) if self.codes_classes() || until_correct => {
                let name = if self.codes_classes() { "class_coding" } else { "until_correct" };
                return Err(Error::option(name, "it is for classes; classify, or leave it out"));
            }
            Targets::Quantities(targets) => {
                for target in targets {
                    if unscaled {
                        leave_unscaled(target);
                    } else if output_activation.is_some() {
                        scale_to_reachable(target);
                    }
                }
            }
        }
        Ok(())
    }

    /// Replaces the usual linear outputs and biases.
    pub fn adapt_shape(&self, shape: &mut Shape) {
        let implied = if self.codes_classes() { Some(Activation::Logistic) } else { None };
        let last = shape.layers.len() - 1;
        shape.layers[last].activation = self.0.output_activation.or(implied);
        for layer in &mut shape.layers[1..] {
            layer.bias = !self.0.first_biases_only;
        }
    }

    /// The name and value of each option that makes another kind of network.
    pub(super) fn structure(&self) -> [(&'static str, String); 4] {
        [
            ("class_coding", self.0.class_coding.to_string()),
            ("output_activation", self.0.output_activation.map_or("none", Activation::name).to_owned()),
            ("unscaled", self.0.unscaled.to_string()),
            ("first_biases_only", self.0.first_biases_only.to_string()),
        ]
    }
}

fn leave_unscaled(column: &mut NumericColumn) {
    column.center = 0.0;
    column.scale = 1.0;
}

/// Maps the target's range onto the part of a logistic output's that it can reach.
fn scale_to_reachable(target: &mut NumericColumn) {
    let [low, high] = REACHABLE;
    target.scale = (target.highest - target.lowest) / (high - low);
    target.center = target.lowest - low * target.scale;
}
