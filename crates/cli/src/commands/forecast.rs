//! `marquardt forecast`.

use std::path::PathBuf;

use marquardt::{Model, Reader};

use crate::output::Csv;
use crate::source::{self, Reading};

/// Run a series model free over the rows whose target is empty, and print those rows' values as CSV
#[derive(clap::Args)]
pub struct Arguments {
    /// A model that `train --lags` wrote
    model: PathBuf,
    /// A record with measured rows, and then rows that have only the inputs
    file: PathBuf,
    /// Go on for this many steps past the end of a series that has no inputs
    #[arg(long, value_name = "N", default_value_t)]
    steps: usize,
    /// Add the ends of an interval that holds the true value with this probability
    #[arg(long, value_name = "LEVEL", num_args = 0..=1, default_missing_value = "0.95")]
    interval: Option<f64>,
    /// Copy these columns to the output, such as the time
    #[arg(long, value_name = "COLS")]
    keep: Vec<String>,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let model = Model::load(&arguments.model)?;
    let reader = Reader { verbatim: arguments.keep.clone(), ..arguments.reading.reader_for(&model) };
    let table = source::read(&reader, &arguments.file)?;
    let forecast = model.forecast(&table, arguments.steps, arguments.interval.unwrap_or(0.95))?;
    let mut out = Csv::new();
    let sequence = model.series().and_then(|series| series.sequence.as_ref());
    out.header(&table, &model, &[], arguments.interval.is_some())?;
    out.end_row()?;
    for (step, (&row, &ahead)) in forecast.rows.iter().zip(&forecast.ahead).enumerate() {
        for (name, cells) in table.verbatim() {
            // Past the end, only the record's name still holds.
            let holds = ahead == 0 || Some(name) == sequence;
            out.text(if holds { &cells[row] } else { "" })?;
        }
        out.numbers(forecast.values.row(step))?;
        if arguments.interval.is_some() {
            out.ends(forecast.lower.row(step), forecast.upper.row(step))?;
        }
        out.end_row()?;
    }
    out.finish()
}
