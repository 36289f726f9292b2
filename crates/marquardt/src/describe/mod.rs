//! Models and comparisons in words, as summaries and reports give them.

mod comparison;
mod model;

pub use self::comparison::{comparison, hidden, trial};
pub use self::model::{
    Group, dependences, estimate, facts, flags, groups, has_ramps, held_out, overlap, series_errors,
    transformed_inputs,
};
