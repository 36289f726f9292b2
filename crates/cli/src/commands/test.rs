//! `marquardt test`.

use std::path::PathBuf;

use marquardt::{Dataset, Model};

use crate::source::{self, Reading};

use crate::{output, render};

/// Measure a model's errors on a table whose answers are known
#[derive(clap::Args)]
pub struct Arguments {
    /// A model that `train` wrote
    model: PathBuf,
    /// A table with the model's input and target columns
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let model = Model::load(&arguments.model)?;
    let table = source::read(&arguments.reading.reader_for(&model), &arguments.file)?;
    output::notice_reading(&table, &model);
    if model.series().is_some() {
        let errors = model.runs(&table)?.errors;
        let mut json = render::series::json(&model, &errors);
        (json["rows"], json["rmse"]) = (table.rows().into(), json["free_run"].clone());
        let text = marquardt::front_end::describe::series_errors(&model, &errors) + "\n";
        return if arguments.json { output::print_json(&json) } else { output::print(text) };
    }
    let score = model.test(&table)?;
    let seen = model.share_trained_on(&Dataset::from(table))?;
    if arguments.json {
        let mut json = render::score::json(&score);
        json["trained_on"] = seen.into();
        return output::print_json(&json);
    }
    let label =
        marquardt::front_end::describe::overlap(seen).map(|sentence| sentence + "\n\n").unwrap_or_default();
    output::print(label + &render::score::full(&score))
}
