//! What a model knows of its own errors, as its file holds it.

use super::saved::{Saved, saved_enum, saved_struct};
use crate::data::SplitKind;
use crate::model::{BasisPosterior, Calibration, Estimate, Leverage, SeriesErrors, Summary, Uncertainty};

saved_struct! {
    SavedSummary for Summary {
        rows: usize => rows,
        copies: usize => copies,
        validation_rows: usize => validation_rows,
        loss: f64 => loss,
        estimate: Option<SavedEstimate> => estimate,
        fingerprints: Vec<u32> => fingerprints,
    }
}

saved_struct! {
    SavedEstimate for Estimate {
        errors: Vec<Option<f64>> => errors,
        linear: Vec<Option<f64>> => linear,
        rows: usize => rows,
        holdout: SavedSplitKind => split,
        refits: usize => refits,
        /// Since format 2.
        #[serde(default)]
        on_levels: bool => on_levels,
        inherited: bool => inherited,
    }
}

saved_enum! {
    #[serde(tag = "kind")]
    SavedSplitKind for SplitKind {
        Rows => Rows,
        Groups { column: String => column } => Groups,
        Time { column: Option<String> => column } => Time,
        Validation => Validation,
    }
}

saved_struct! {
    SavedUncertainty for Uncertainty {
        leverage: SavedLeverage => leverage,
        /// Since format 2.
        #[serde(default)]
        posteriors: Vec<SavedPosterior> => posteriors,
        calibrations: Vec<SavedCalibration> => calibrations,
    }
}

saved_struct! {
    SavedPosterior for BasisPosterior {
        leverage: SavedLeverage => leverage,
        shares: Vec<f64> => shares,
    }
}

saved_struct! {
    /// Its factor is a tensor.
    SavedLeverage for Leverage {
        network: usize => network,
        features: usize => features,
        size: usize => size,
        /// Since format 2.
        #[serde(default)]
        first_unit: usize => first_unit,
        ridge: f64 => ridge,
        limit: f64 => limit,
    } without { factor }
}

saved_struct! {
    SavedCalibration for Calibration {
        variance: f64 => variance,
        reaches: Vec<f64> => conformal_quantiles,
    }
}

saved_struct! {
    SavedSeriesErrors for SeriesErrors {
        one_step: Option<f64> => one_step,
        free_run: Option<f64> => free_run,
        naive_one_step: Option<f64> => naive_one_step,
        naive_free_run: Option<f64> => naive_free_run,
    }
}
