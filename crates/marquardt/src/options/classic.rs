//! The options that rebuild the programs of Tio (1996) and of Barnard and Cole (1989).

use serde::{Deserialize, Serialize};

use crate::data::Coding;
use crate::error::{Error, Result, require};
use crate::network::Activation;

/// How networks were set up before standardisation and softmax. All are off by default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Classic {
    /// One of the two logistic functions, for the outputs. Each quantity's range is then mapped onto
    /// 0.2 to 0.8.
    pub output_activation: Option<Activation>,
    /// How the outputs stand for classes. Any coding but logits makes the task classification, and the
    /// outputs logistic.
    pub class_coding: Coding,
    /// Give the network its inputs and target quantities as they are.
    pub unscaled: bool,
    /// Leave out the biases of every layer but the first.
    pub first_biases_only: bool,
    /// Start every weight uniformly within ± this.
    pub start_range: Option<f64>,
    /// Divide `start_range` by √n for a unit with n incoming weights.
    pub start_by_fan_in: bool,
    /// Stop once every training row is classified correctly.
    pub until_correct: bool,
    /// Stop once the gradient of the objective, summed over the rows, has at most this norm.
    pub gradient_tol: Option<f64>,
    /// Compare the gradient at the start with finite differences, and record how far apart they are.
    pub check_gradient: bool,
}

impl Classic {
    /// Each option's name, and whether it is given.
    pub(super) fn given(&self) -> [(&'static str, bool); 9] {
        [
            ("output_activation", self.output_activation.is_some()),
            ("class_coding", self.class_coding != Coding::Logits),
            ("unscaled", self.unscaled),
            ("first_biases_only", self.first_biases_only),
            ("start_range", self.start_range.is_some()),
            ("start_by_fan_in", self.start_by_fan_in),
            ("until_correct", self.until_correct),
            ("gradient_tol", self.gradient_tol.is_some()),
            ("check_gradient", self.check_gradient),
        ]
    }

    pub(crate) fn check(&self) -> Result<()> {
        let activation = self.output_activation.map(Activation::name);
        require("output_activation", activation, "logistic or half-logistic", |name| {
            name.ends_with("logistic")
        })?;
        if self.start_by_fan_in && self.start_range.is_none() {
            return Err(Error::option(
                "start_by_fan_in",
                "must be off without a range; give start_range too",
            ));
        }
        for (name, value) in [("start_range", self.start_range), ("gradient_tol", self.gradient_tol)] {
            require(name, value, "a finite number above 0", |value| value.is_finite() && *value > 0.0)?;
        }
        Ok(())
    }
}
