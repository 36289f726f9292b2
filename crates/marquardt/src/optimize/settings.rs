//! The settings that particular methods have.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// Settings of the papers' methods. `None` is the paper's default; a method ignores those of others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The share of the last step that gradient descent repeats.
    pub momentum: Option<f64>,
    /// The step length of incremental descent.
    pub learning_rate: Option<f64>,
    /// The multiple of the identity from which incremental Levenberg's inverse starts.
    pub p0: Option<f64>,
    /// Incremental Levenberg's first forgetting factor.
    pub forgetting_factor: Option<f64>,
    /// The first damping λ, as meant for the loss summed over the rows.
    pub damping: Option<f64>,
}

impl Settings {
    pub(crate) fn check(&self) -> Result<()> {
        let positive = ("a finite number above 0", f64::MIN_POSITIVE..=f64::MAX);
        for (name, value, (rule, range)) in [
            ("momentum", self.momentum, ("0 or more and below 1", 0.0..=1f64.next_down())),
            ("learning_rate", self.learning_rate, positive.clone()),
            ("p0", self.p0, positive.clone()),
            ("forgetting_factor", self.forgetting_factor, ("above 0 and at most 1", f64::MIN_POSITIVE..=1.0)),
            ("damping", self.damping, positive),
        ] {
            if let Some(value) = value.filter(|value| !range.contains(value)) {
                return Err(Error::option(name, format!("must be {rule}, not {value:?}")));
            }
        }
        Ok(())
    }
}
