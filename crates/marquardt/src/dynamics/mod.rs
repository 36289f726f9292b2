//! Fits a time series or a dynamic system: a network that predicts each step from earlier ones (NARX), beside a linear
//! path.
//!
//! [`fit`] is the whole procedure. It shares the splitter, [`train`](crate::train::train), the budget, progress,
//! checkpoints and the graph with tables. Its rule of selection is its own: the simplest model, unless one is clearly
//! better.

mod architecture;
mod builder;
mod context;
mod horizon;
mod lags;
mod linear;
mod problem;
mod refit;
mod selection;
mod trainer;

use self::builder::SeriesBuilder;
use self::context::SeriesContext;
use self::lags::LagSets;
use crate::data::{Dataset, Records, SeriesColumns, Table, step_count};
use crate::error::Result;
use crate::model::Model;
use crate::parallel;
use crate::recipe::SeriesRecipe;
use crate::train::Monitor;

/// The fewest steps that can be fitted.
const FEWEST_STEPS: usize = 12;

pub fn fit(data: &Dataset, recipe: &SeriesRecipe, monitor: &Monitor) -> Result<Model> {
    let columns = SeriesColumns::new(data, &recipe.columns)?;
    let records = Records::new(
        &columns.table,
        &columns.targets,
        &columns.inputs,
        data.groups.as_ref(),
        data.time.as_ref(),
    )?;
    require_length(&columns.table, &records, 1)?;
    let lag_sets = LagSets::choose(&records, recipe);
    require_length(&columns.table, &records, lag_sets.depth())?;

    let context = SeriesContext::new(recipe, &records, &columns.targets, lag_sets.depth(), monitor);
    let builder = SeriesBuilder { context: &context, data, columns: &columns };
    parallel::run(f64::INFINITY, || {
        let winner = selection::select(&builder, &lag_sets)?;
        let networks = refit::refit(&context, &winner)?;
        Ok(builder.model(&winner, networks))
    })
}

fn require_length(table: &Table, records: &Records, depth: usize) -> Result<()> {
    if let Some(short) = records.spans.iter().find(|span| span.len() <= depth) {
        let found = format!("this record has {} rows and the lags reach back {depth}", short.len());
        return Err(table.place(Some(short.start), None).error(found + "; remove it, or give shorter lags"));
    }
    if step_count(&records.stretches(depth)) < FEWEST_STEPS {
        let found = format!("fewer than {FEWEST_STEPS} steps follow {depth} others with no gap");
        return Err(table.place(None, None).error(found + "; give a longer record, or shorter lags"));
    }
    Ok(())
}
