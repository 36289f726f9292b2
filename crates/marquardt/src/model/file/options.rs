//! The options that a model was fitted with, as its file holds them.

use std::collections::BTreeMap;

use super::saved::{Saved, saved_enum, saved_struct};
use crate::data::{Coding, ColumnOptions, Task};
use crate::likelihood::ErrorLoss;
use crate::network::Activation;
use crate::options::{ClassWeight, Classic, Options, Settings, Solver};

saved_struct! {
    SavedOptions for Options {
        task: Option<Task> => task,
        columns: SavedColumnOptions => columns,
        folds: Option<usize> => folds,
        independent: bool => independent,
        hidden_layer_sizes: Option<Vec<usize>> => hidden_layer_sizes,
        n_networks: Option<usize> => n_networks,
        max_weights: Option<usize> => max_weights,
        smooth: bool => smooth,
        raw_inputs: bool => raw_inputs,
        log_target: bool => log_target,
        loss: ErrorLoss => loss,
        activation: Activation => activation,
        solver: Option<Solver> => solver,
        settings: SavedSettings => settings,
        alpha: Option<f64> => alpha,
        class_weight: Option<SavedClassWeight> => class_weight,
        goal: Option<f64> => goal,
        max_iter: Option<usize> => max_iter,
        max_time: Option<f64> => max_time,
        /// Since format 2.
        #[serde(default)]
        effort: Option<f64> => effort,
        tol: Option<f64> => tol,
        validation_fraction: Option<f64> => validation_fraction,
        patience: Option<usize> => patience,
        seed: u64 => seed,
        classic: SavedClassic => classic,
    }
}

saved_struct! {
    SavedColumnOptions for ColumnOptions {
        categorical: Vec<String> => categorical,
        missing: Vec<String> => missing,
        allow_codes: bool => allow_codes,
        keep_identifiers: bool => keep_identifiers,
    }
}

saved_struct! {
    SavedSettings for Settings {
        momentum: Option<f64> => momentum,
        learning_rate: Option<f64> => learning_rate,
        p0: Option<f64> => p0,
        forgetting_factor: Option<f64> => forgetting_factor,
        damping: Option<f64> => damping,
    }
}

saved_enum! {
    SavedClassWeight for ClassWeight {
        Balanced => Balanced,
        Given(factors: BTreeMap<String, f64>) => Given,
    }
}

saved_struct! {
    SavedClassic for Classic {
        output_activation: Option<Activation> => output_activation,
        class_coding: Coding => class_coding,
        unscaled: bool => unscaled,
        first_biases_only: bool => first_biases_only,
        start_range: Option<f64> => start_range,
        start_by_fan_in: bool => start_by_fan_in,
        until_correct: bool => until_correct,
        gradient_tol: Option<f64> => gradient_tol,
        check_gradient: bool => check_gradient,
    }
}
