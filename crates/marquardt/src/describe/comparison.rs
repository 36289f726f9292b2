//! A comparison as a table of text.

use crate::compare::{Comparison, Trial};
use crate::data::Task;
use crate::text::{figure, rounded};

/// A comparison as a header and a row for each trial. A column with nothing in it is left out.
pub fn comparison(Comparison { trials, .. }: &Comparison) -> Vec<Vec<String>> {
    let classifies = trials.iter().flat_map(|trial| &trial.runs).any(|run| run.task == Task::Classify);
    let mut columns = columns(classifies);
    columns.retain(|column| trials.iter().any(|trial| (column.value)(trial).is_some()));
    let mut header = vec!["Solver".to_owned(), "Hidden".to_owned()];
    header.extend(columns.iter().map(|column| column.heading.to_owned()));
    let mut rows = vec![header];
    for trial in trials {
        let mut row = vec![trial.solver.to_owned(), hidden(trial)];
        row.extend(columns.iter().map(|column| column.cell(trial)));
        rows.push(row);
    }
    rows
}

/// Its solver and network.
pub fn trial(trial: &Trial) -> String {
    format!("{}, hidden {}", trial.solver, hidden(trial))
}

struct Column {
    heading: &'static str,
    value: fn(&Trial) -> Option<f64>,
    write: fn(f64) -> String,
}

impl Column {
    fn new(heading: &'static str, value: fn(&Trial) -> Option<f64>, write: fn(f64) -> String) -> Self {
        Self { heading, value, write }
    }

    fn cell(&self, trial: &Trial) -> String {
        (self.value)(trial).map_or("-".to_owned(), self.write)
    }
}

fn columns(classifies: bool) -> Vec<Column> {
    let mut columns = vec![
        Column::new("Seconds", |trial| trial.seconds, |seconds| format!("{seconds:.4}")),
        Column::new("Iterations", |trial| trial.iterations, |count| format!("{count:.0}")),
        Column::new("Evaluations", |trial| trial.evaluations, |count| format!("{count:.0}")),
        Column::new("Reached", |trial| trial.reached, |share| format!("{:.0}%", 100.0 * share)),
    ];
    if classifies {
        let percent = |share: f64| format!("{:.2}%", 100.0 * share);
        columns.push(Column::new("Training accuracy", |trial| trial.training_score, percent));
        columns.push(Column::new("Test accuracy", |trial| trial.test_score, percent));
    } else {
        columns.push(Column::new("Training RMSE", |trial| trial.training_score, figure));
        columns.push(Column::new("Test RMSE", |trial| trial.test_score, figure));
    }
    columns.push(Column::new("Speed", |trial| trial.speed, |speed| rounded(speed, 2)));
    columns
}

/// A trial's layers, as `--hidden` takes them.
pub fn hidden(trial: &Trial) -> String {
    let sizes: Vec<String> = trial.hidden_layer_sizes.iter().map(usize::to_string).collect();
    if sizes.is_empty() { "none".to_owned() } else { sizes.join(",") }
}
