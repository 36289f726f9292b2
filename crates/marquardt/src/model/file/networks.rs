//! A model's networks and the record of their training, as its file describes them. The weights are tensors.

use super::saved::{Saved, saved_enum, saved_struct};
use crate::model::{Evidence, Network, Training};
use crate::network::{Activation, Basis, Bump, Layer, Shape};
use crate::stop::{Iteration, Stop};

/// The most iterations that a file lists. A million would pass the format's limit on its metadata.
const SAVED_ITERATIONS: usize = 20_000;

saved_struct! {
    SavedNetwork for Network {
        /// Since format 2.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        bases: Vec<SavedBasis> => bases,
        shape: SavedShape => shape,
        share: f64 => share,
        training: SavedTraining => training,
    } without { weights, rules }
}

saved_struct! {
    SavedBasis for Basis {
        bump: SavedBump => bump,
        features: Vec<usize> => features,
        lengths: Vec<f64> => lengths,
        amplitudes: Vec<f64> => amplitudes,
    } without { centers }
}

saved_enum! {
    SavedBump for Bump {
        Cauchy => Cauchy,
        Gaussian => Gaussian,
        Laplace => Laplace,
    }
}

saved_struct! {
    #[serde(transparent)]
    SavedShape for Shape {
        layers: Vec<SavedLayer> => layers,
    }
}

saved_struct! {
    SavedLayer for Layer {
        inputs: usize => inputs,
        units: usize => units,
        bias: bool => bias,
        activation: Option<Activation> => activation,
    }
}

saved_struct! {
    SavedTraining for Training {
        solver: String => solver,
        alpha: f64 => alpha,
        evidence: Option<SavedEvidence> => evidence,
        stop: SavedStop => stop,
        history: Vec<SavedIteration> => history,
        fold_losses: Vec<f64> => fold_losses,
        gradient_error: Option<f64> => gradient_error,
    }
}

impl SavedTraining {
    /// Of a very long history, keeps evenly spaced iterations and the last.
    pub fn thin(&mut self) {
        if self.history.len() <= SAVED_ITERATIONS {
            return;
        }
        let stride = self.history.len().div_ceil(SAVED_ITERATIONS - 1);
        let last = self.history.pop();
        self.history = self.history.drain(..).step_by(stride).chain(last).collect();
        self.fold_losses = self.fold_losses.drain(..).step_by(stride).collect();
    }
}

saved_struct! {
    SavedEvidence for Evidence {
        precisions: Vec<f64> => precisions,
        noise: Vec<f64> => noise,
        /// Since format 2.
        #[serde(default)]
        final_noise: Vec<f64> => final_noise,
        effective_weights: f64 => effective_weights,
    }
}

saved_enum! {
    #[serde(tag = "reason")]
    SavedStop for Stop {
        Goal { loss: f64 => loss, goal: f64 => goal } => Goal,
        AllCorrect => AllCorrect,
        SmallGradient { norm: f64 => norm, tolerance: f64 => tolerance } => SmallGradient,
        SmallDecrease {
            decrease: f64 => decrease,
            tolerance: f64 => tolerance,
            iterations: usize => iterations,
        } => SmallDecrease,
        Validation { best_iteration: usize => best_iteration, patience: usize => patience } => Validation,
        Stalled => Stalled,
        Diverged => Diverged,
        MaxIter { iterations: usize => iterations } => MaxIter,
        MaxTime { seconds: f64 => seconds } => MaxTime,
        Effort => Effort,
        Cancelled => Cancelled,
    }
}

saved_struct! {
    /// Times are left out, so that equal fits give equal files.
    SavedIteration for Iteration {
        iteration: usize => iteration,
        loss: f64 => loss,
        validation_loss: Option<f64> => validation_loss,
        evaluations: usize => evaluations,
    } without { seconds }
}
