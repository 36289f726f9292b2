//! Solvers side by side.

use maud::html;

use super::chart::{Chart, Mark, Points};
use super::{charts, page, section};
use crate::compare::{Comparison, Run, Trial};
use crate::describe;
use crate::stats::median;

/// Goals at which the time is worked out.
const GOALS: usize = 60;

impl Comparison {
    /// A page with the table, the loss against time, and the time that each goal would have taken.
    pub fn report(&self) -> String {
        let rows = describe::comparison(self);
        let body = html! {
            (section("Means over the runs", html! {
                div.scroll { table.results {
                    tr { @for heading in &rows[0] { th scope="col" { (heading) } } }
                    @for row in &rows[1..] { tr { @for cell in row { td { (cell) } } } }
                } }
                @for trial in &self.trials {
                    @if let Some(note) = &trial.note { p.note { (describe::trial(trial)) ": " (note) } }
                }
            }))
            @for trials in self.trials.chunk_by(|a, b| a.hidden_layer_sizes == b.hidden_layer_sizes) {
                @let title = format!("Hidden layers: {}", describe::hidden(&trials[0]));
                (section(&title, html! { div.large { (charts(curves(trials))) } }))
            }
        };
        page("Solvers compared", "From the same starting weights", body)
    }
}

fn curves(trials: &[Trial]) -> [Chart; 2] {
    let losses = || {
        trials
            .iter()
            .flat_map(|trial| &trial.runs)
            .flat_map(|run| &run.curve)
            .map(|point| point.1)
            .filter(|&loss| loss > 0.0)
    };
    let lowest = losses().fold(f64::NAN, f64::min);
    let highest = first_loss(trials);
    let goals: Vec<f64> =
        (0..=GOALS).map(|step| lowest * (highest / lowest).powf(step as f64 / GOALS as f64)).collect();
    let time_to = |run: &Run, goal: f64| {
        run.curve.iter().find(|point| point.1 <= goal).map_or(f64::INFINITY, |point| point.0)
    };
    let mut charts = [
        Chart::new("Loss against time, in the first run", "seconds", "training loss"),
        Chart::new("Median time to a goal", "goal", "seconds"),
    ]
    .map(|chart| chart.logarithmic([true; 2]));
    for trial in trials.iter().filter(|trial| !trial.runs.is_empty()) {
        let falling: Points = trial.runs[0].curve.iter().map(|&(seconds, loss)| [seconds, loss]).collect();
        let times = goals
            .iter()
            .map(|&goal| [goal, median(trial.runs.iter().map(|run| time_to(run, goal)).collect())])
            .collect();
        let [first, second] = charts;
        charts =
            [first.with(Mark::Line(falling), trial.solver), second.with(Mark::Line(times), trial.solver)];
    }
    charts
}

fn first_loss(trials: &[Trial]) -> f64 {
    trials.iter().flat_map(|trial| &trial.runs).find_map(|run| run.curve.first()).map_or(1.0, |point| point.1)
}
