//! Reasons to doubt a prediction.

use crate::data::{Input, UNSEEN};
use crate::simd::{Strip, TILE_ROWS, vectorized};

/// The share of an input's training range by which it may pass that range without being flagged.
const MARGIN: f64 = 0.1;
/// The same as a share of its size, which allows for rounding in an input that never varied.
const ROUNDING: f64 = 1e-6;

/// Why a row's prediction is not to be trusted. Of several reasons, the last in this list is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flag {
    /// Its inputs are each in range, but together unlike any training row's.
    Far,
    /// An input is outside its training range, by over a tenth of that.
    Range,
    /// It has a missing value in a column that had none in training, or a category that training never saw.
    Missing,
    /// It has no inputs at all, and its prediction is NaN.
    Empty,
}

impl Flag {
    /// Every reason.
    pub const ALL: [Self; 4] = [Self::Far, Self::Range, Self::Missing, Self::Empty];

    /// One word for it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Far => "far",
            Self::Range => "range",
            Self::Missing => "gap",
            Self::Empty => "empty",
        }
    }
}

/// Writes the flag that each row of a tile earns by its `values` of the `inputs` alone.
pub fn flag_inputs(inputs: &[Input], values: &[Strip<f64>], flags: &mut [Option<Flag>]) {
    let rows = flags.len();
    let is_outside = &mut [false; TILE_ROWS][..rows];
    let is_unexpected = &mut [false; TILE_ROWS][..rows];
    let has_value = &mut [false; TILE_ROWS][..rows];
    for (input, values) in inputs.iter().zip(values) {
        let values = &values[..rows];
        mark(has_value, values, |value| !value.is_nan());
        if !input.has_missing() {
            mark(is_unexpected, values, f64::is_nan);
        }
        match input {
            Input::Number(column) => {
                let margin = MARGIN * (column.highest - column.lowest) + ROUNDING * column.lowest.abs();
                let low = column.lowest - margin;
                let high = column.highest + margin;
                mark(is_outside, values, |value| (value < low) | (value > high));
            }
            Input::Category(_) => mark(is_unexpected, values, |level| level == UNSEEN),
        }
    }
    for (row, flag) in flags.iter_mut().enumerate() {
        *flag = if !has_value[row] {
            Some(Flag::Empty)
        } else if is_unexpected[row] {
            Some(Flag::Missing)
        } else if is_outside[row] {
            Some(Flag::Range)
        } else {
            None
        };
    }
}

/// Sets the mark of each value that passes the test, in a loop with no branch.
fn mark(marks: &mut [bool], values: &[f64], test: impl Fn(f64) -> bool) {
    vectorized!(_ => for (mark, &value) in marks.iter_mut().zip(values) {
        *mark |= test(value);
    });
}
