//! A model's columns, as its file holds them.

use super::saved::{Saved, saved_enum, saved_struct};
use crate::data::{
    Category, Classes, Coding, Encoding, Feature, Input, NumericColumn, Reason, Schema, Targets, Transform,
};

saved_struct! {
    SavedSchema for Schema {
        inputs: Vec<SavedInput> => inputs,
        features: Vec<SavedFeature> => features,
        targets: SavedTargets => targets,
        missing: Vec<String> => missing,
        left_out: Vec<(String, SavedReason)> => left_out,
        header: Vec<String> => header,
        named: bool => named,
        /// Since format 2.
        #[serde(default)]
        decimal_comma: bool => decimal_comma,
    }
}

saved_enum! {
    #[serde(tag = "kind")]
    SavedInput for Input {
        Number(column: SavedNumbers) => Number,
        Category(column: SavedCategory) => Category,
    }
}

saved_struct! {
    SavedNumbers for NumericColumn {
        name: String => name,
        warp: Option<SavedTransform> => transform,
        center: f64 => center,
        spread: f64 => scale,
        lowest: f64 => lowest,
        highest: f64 => highest,
        gaps: bool => has_missing,
    }
}

saved_enum! {
    #[serde(tag = "kind")]
    SavedTransform for Transform {
        Log => Log,
        Asinh { center: f64 => center, width: f64 => width } => Asinh,
    }
}

saved_struct! {
    SavedCategory for Category {
        name: String => name,
        levels: Vec<String> => levels,
        /// Since format 2.
        #[serde(default)]
        exact: bool => exact,
        gaps: bool => has_missing,
    }
}

saved_struct! {
    SavedFeature for Feature {
        input: usize => input,
        #[serde(flatten)]
        encoding: SavedEncoding => encoding,
    }
}

saved_enum! {
    #[serde(tag = "kind")]
    SavedEncoding for Encoding {
        Scaled => Scaled,
        Level { level: usize => level } => Level,
        Gap => Missing,
        Ramp { from: f64 => from, to: f64 => to } => Ramp,
    }
}

saved_enum! {
    SavedTargets for Targets {
        Quantities(columns: Vec<SavedNumbers>) => Quantities,
        Classes(column: SavedClasses) => Classes,
    }
}

saved_struct! {
    SavedClasses for Classes {
        name: String => name,
        labels: Vec<String> => labels,
        numeric: bool => numeric,
        /// Since format 2.
        #[serde(default)]
        exact: bool => exact,
        #[serde(default)]
        coding: Coding => coding,
    }
}

saved_enum! {
    SavedReason for Reason {
        Empty => Empty,
        Dates => Dates,
        Identifier => Identifier,
        Unreadable => Unreadable,
        Notes => Notes,
    }
}
