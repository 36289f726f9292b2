//! How a series model does one step ahead, and running free.

use maud::{Markup, html};
use ndarray::Array2;

use super::chart::{Chart, Mark, Points};
use super::{SHOWN, charts, cut_note, figures, section};
use crate::data::Table;
use crate::error::Result;
use crate::model::Model;
use crate::text::figure;

/// Steps that are drawn.
const STEPS: usize = 1500;

pub fn sections(model: &Model, table: &Table) -> Result<Markup> {
    let runs = model.runs(table)?;
    let one_step = model.predict(table)?;
    let targets = model.schema.targets.quantities();
    let rmse_by_horizon = model.series().map_or(&[][..], |series| &series.rmse_by_horizon);
    let [one_step_errors, free_run_errors] = [&one_step, &runs.free_run].map(|own| &runs.measured - own);
    let of_target = |target: usize| {
        let own = &targets[target];
        let errors = runs.errors[target];
        let line = |array: &Array2<f64>| {
            Mark::Line(
                array
                    .column(target)
                    .iter()
                    .take(STEPS)
                    .zip(1..)
                    .map(|(&y, step)| [f64::from(step), y])
                    .collect(),
            )
        };
        let rising: Points = rmse_by_horizon[target]
            .iter()
            .zip(1..)
            .map(|(error, step)| [f64::from(step), error * own.scale])
            .collect();
        let mut horizon = Chart::new("Error on held-out time", "steps into a free run", "RMSE")
            .with(Mark::Line(rising), "");
        horizon.span = vec![0.0];
        let labels =
            ["RMSE one step ahead", "naive, one step ahead", "RMSE running free", "naive, running free"];
        let headline = [errors.one_step, errors.naive_one_step, errors.free_run, errors.naive_free_run]
            .map(|error| error.map_or("diverges".to_owned(), figure));
        let run = Chart::new("Running free", "step", &own.name)
            .with(line(&runs.measured), "measured")
            .with(line(&runs.free_run), "model");
        let residuals = Chart::new("Residuals", "step", "measured − model")
            .with(line(&free_run_errors), "running free")
            .with(line(&one_step_errors), "one step ahead");
        let body = html! {
            (figures(labels.into_iter().zip(headline)))
            (charts([run, residuals, horizon]))
            (cut_note(STEPS, table.rows(), "steps"))
        };
        section(&format!("Errors in {} on this record", own.name), body)
    };
    Ok(html! {
        @for target in 0..targets.len().min(SHOWN) { (of_target(target)) }
        (cut_note(SHOWN, targets.len(), "targets"))
    })
}
