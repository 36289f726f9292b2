//! What a model was trained on, and the error to expect of it.

use std::fmt;

use crate::data::SplitKind;
use crate::text::counted;

/// What a model was trained on, and how well it fits that.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Rows trained on.
    pub rows: usize,
    /// Further rows that were copies of those, and were merged with them.
    pub copies: usize,
    /// Rows used to decide when to stop.
    pub validation_rows: usize,
    /// On the training rows: mean squared error in the user's units, or mean log-loss. Classes
    /// that are not coded as logits have the mean squared error of the outputs.
    pub loss: f64,
    /// The error to expect on new data, if any rows were held out to measure it.
    pub estimate: Option<Estimate>,
    /// Checksums of a few training rows, by which a test on those is recognised.
    pub(crate) fingerprints: Vec<u32>,
}

/// The error to expect on new data.
#[derive(Clone, Debug)]
pub struct Estimate {
    /// Each target's RMSE, or for classes the share that is wrong.
    pub errors: Vec<Option<f64>>,
    /// The same for a linear model on the same rows.
    pub linear: Vec<Option<f64>>,
    /// How many rows it was measured on.
    pub rows: usize,
    /// How those were chosen.
    pub split: SplitKind,
    /// How often the whole fit was repeated for it; 0 if it comes from the fit's own folds.
    pub refits: usize,
    /// Whether every input had only a few levels, so that it says nothing of the error between them.
    pub on_levels: bool,
    /// Whether it is that of the model from which this one went on.
    pub inherited: bool,
}

impl fmt::Display for Estimate {
    /// How it was made.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "from {} ", counted(self.rows, "row"))?;
        match &self.split {
            SplitKind::Rows => write!(out, "held out at random")?,
            SplitKind::Groups { column } => write!(out, "held out in whole groups of {column:?}")?,
            SplitKind::Time { column: Some(column) } => {
                write!(out, "in later blocks of time, by {column:?}")?
            }
            SplitKind::Time { .. } => {
                write!(out, "in later blocks of time, since errors are alike from row to row")?
            }
            SplitKind::Validation => write!(out, "for validation, which also decided when to stop")?,
        }
        if self.refits > 0 {
            write!(out, ", in {}", counted(self.refits, "separate fit"))?;
        }
        if self.inherited {
            write!(out, ", before training was resumed")?;
        }
        if self.on_levels {
            write!(
                out,
                "; it holds at the inputs' few levels, and the error between those may be far larger"
            )?;
        }
        Ok(())
    }
}
