//! How a series model does one step ahead, and running free.

use maud::{Markup, html};
use ndarray::Array2;

use super::chart::{Chart, Mark, Points};
use super::{SHOWN, charts, cut_note, figures, section};
use crate::data::Table;
use crate::error::Result;
use crate::model::{Model, SeriesErrors};
use crate::text::figure;

/// Steps that are drawn.
const STEPS: usize = 1500;

pub fn sections(model: &Model, table: &Table) -> Result<Markup> {
    let runs = model.runs(table)?;
    let one_step = model.predict(table)?;
    let targets = model.schema.targets.quantities();
    let rmse_by_horizon = model.series().map_or(&[][..], |series| &series.rmse_by_horizon);
    let one_step_errors = &runs.measured - &one_step;
    let free_run_errors = &runs.measured - &runs.free_run;
    let of_target = |target: usize| {
        let column = &targets[target];
        let line =
            |values: &Array2<f64>| Mark::Line(by_step(values.column(target).iter().copied().take(STEPS)));
        let run = Chart::new("Running free", "step", &column.name)
            .with(line(&runs.measured), "measured")
            .with(line(&runs.free_run), "model");
        let residuals = Chart::new("Residuals", "step", "measured − model")
            .with(line(&free_run_errors), "running free")
            .with(line(&one_step_errors), "one step ahead");
        let horizon = horizon_chart(&rmse_by_horizon[target], column.scale);
        let body = html! {
            (figures(headline(&runs.errors[target])))
            (charts([run, residuals, horizon]))
            (cut_note(STEPS, table.rows(), "steps"))
        };
        section(&format!("Errors in {} on this record", column.name), body)
    };
    Ok(html! {
        @for target in 0..targets.len().min(SHOWN) { (of_target(target)) }
        (cut_note(SHOWN, targets.len(), "targets"))
    })
}

fn headline(errors: &SeriesErrors) -> [(&'static str, String); 4] {
    let written = |error: Option<f64>| error.map_or("diverges".to_owned(), figure);
    [
        ("RMSE one step ahead", written(errors.one_step)),
        ("naive, one step ahead", written(errors.naive_one_step)),
        ("RMSE running free", written(errors.free_run)),
        ("naive, running free", written(errors.naive_free_run)),
    ]
}

/// `scale` takes the standardised errors to the target's units.
fn horizon_chart(rmse_by_horizon: &[f64], scale: f64) -> Chart {
    let points = by_step(rmse_by_horizon.iter().map(|rmse| rmse * scale));
    let mut chart =
        Chart::new("Error on held-out time", "steps into a free run", "RMSE").with(Mark::Line(points), "");
    chart.span = vec![0.0];
    chart
}

/// Values against their steps, from 1.
fn by_step(values: impl Iterator<Item = f64>) -> Points {
    values.zip(1..).map(|(value, step)| [f64::from(step), value]).collect()
}
