//! Solvers side by side.

use marquardt::{Comparison, Task, Trial};

use super::{figure, grid, rounded, row};

/// A heading, a trial's figure, and how to write it.
type Column = (&'static str, fn(&Trial) -> Option<f64>, fn(f64) -> String);

pub fn title(trial: &Trial) -> String {
    format!("{}, hidden {}", trial.solver, hidden(trial))
}

/// A line for each trial, and then the notes. A column with nothing in it is left out.
pub fn table(Comparison { trials, .. }: &Comparison) -> String {
    let classifies = trials.iter().flat_map(|trial| &trial.runs).any(|run| run.task == Task::Classify);
    let mut columns = columns(classifies);
    columns.retain(|(_, value, _)| trials.iter().any(|trial| value(trial).is_some()));
    let mut rows = vec![row("Solver", ["Hidden"].into_iter().chain(columns.iter().map(|column| column.0)))];
    for trial in trials {
        let cells = columns.iter().map(|(_, value, write)| value(trial).map_or("-".to_owned(), write));
        rows.push(row(trial.solver, [hidden(trial)].into_iter().chain(cells)));
    }
    let note = |trial: &Trial| Some(format!("\n{}: {}\n", title(trial), trial.note.as_ref()?));
    grid(&rows) + &trials.iter().filter_map(note).collect::<String>()
}

fn columns(classifies: bool) -> Vec<Column> {
    let (training, test, score): (_, _, fn(f64) -> String) = if classifies {
        ("Training accuracy", "Test accuracy", |share| format!("{:.2}%", 100.0 * share))
    } else {
        ("Training RMSE", "Test RMSE", figure)
    };
    vec![
        ("Seconds", |trial| trial.seconds, |seconds| format!("{seconds:.4}")),
        ("Iterations", |trial| trial.iterations, |count| format!("{count:.0}")),
        ("Evaluations", |trial| trial.evaluations, |count| format!("{count:.0}")),
        ("Reached", |trial| trial.reached, |share| format!("{:.0}%", 100.0 * share)),
        (training, |trial| trial.training_score, score),
        (test, |trial| trial.test_score, score),
        ("Speed", |trial| trial.speed, |speed| rounded(speed, 2)),
    ]
}

/// As `--hidden` takes them.
fn hidden(trial: &Trial) -> String {
    let sizes: Vec<String> = trial.hidden_layer_sizes.iter().map(usize::to_string).collect();
    if sizes.is_empty() { "none".to_owned() } else { sizes.join(",") }
}
