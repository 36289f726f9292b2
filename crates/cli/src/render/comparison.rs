//! Solvers side by side.

use marquardt::Comparison;
use marquardt::front_end::describe;

/// A line for each trial, and then the notes.
pub fn table(comparison: &Comparison) -> String {
    let mut text = super::grid(&describe::comparison(comparison));
    for trial in &comparison.trials {
        if let Some(note) = &trial.note {
            text += &format!("\n{}: {note}\n", describe::trial(trial));
        }
    }
    text
}
