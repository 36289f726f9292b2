//! Solvers side by side.

use marquardt::Comparison;
use marquardt::compare::Trial;
use marquardt::front_end::describe;

/// A line for each trial, and then the notes.
pub fn table(comparison: &Comparison) -> String {
    let note = |trial: &Trial| Some(format!("\n{}: {}\n", describe::trial(trial), trial.note.as_ref()?));
    super::grid(&describe::comparison(comparison))
        + &comparison.trials.iter().filter_map(note).collect::<String>()
}
