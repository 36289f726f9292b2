//! The settings that particular methods have.

use serde::{Deserialize, Serialize};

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
    /// The first damping λ.
    pub damping: Option<f64>,
}
