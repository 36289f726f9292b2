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
    let goals = goals(trials);
    let mut loss_chart =
        Chart::new("Loss against time, in the first run", "seconds", "training loss").logarithmic([true; 2]);
    let mut time_chart = Chart::new("Median time to a goal", "goal", "seconds").logarithmic([true; 2]);
    for trial in trials {
        let Some(first_run) = trial.runs.first() else { continue };
        let losses: Points = first_run.curve.iter().map(|&(seconds, loss)| [seconds, loss]).collect();
        let median_time = |goal: f64| median(trial.runs.iter().map(|run| time_to(run, goal)).collect());
        let times = goals.iter().map(|&goal| [goal, median_time(goal)]).collect();
        loss_chart = loss_chart.with(Mark::Line(losses), trial.solver);
        time_chart = time_chart.with(Mark::Line(times), trial.solver);
    }
    [loss_chart, time_chart]
}

/// Losses in even ratios, from the lowest that was reached up to that at the start.
fn goals(trials: &[Trial]) -> Vec<f64> {
    let runs = trials.iter().flat_map(|trial| &trial.runs);
    let losses = || runs.clone().flat_map(|run| &run.curve).map(|&(_, loss)| loss);
    let lowest = losses().filter(|&loss| loss > 0.0).fold(f64::NAN, f64::min);
    let highest = losses().next().unwrap_or(1.0);
    (0..=GOALS).map(|step| lowest * (highest / lowest).powf(step as f64 / GOALS as f64)).collect()
}

/// Infinite if the run never reached the goal.
fn time_to(run: &Run, goal: f64) -> f64 {
    let reached = run.curve.iter().find(|&&(_, loss)| loss <= goal);
    reached.map_or(f64::INFINITY, |&(seconds, _)| seconds)
}
