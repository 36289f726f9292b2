//! `marquardt test`.

use std::path::PathBuf;

use marquardt::front_end::describe;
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
        if !arguments.json {
            return output::print(describe::series_errors(&model, &errors) + "\n");
        }
        let mut json = render::series::json(&model, &errors);
        json["rows"] = table.rows().into();
        json["rmse"] = json["free_run"].clone();
        return output::print_json(&json);
    }
    let score = model.test(&table)?;
    let seen = model.share_trained_on(&Dataset::from(table))?;
    if arguments.json {
        let mut json = render::score::json(&score);
        json["trained_on"] = seen.into();
        return output::print_json(&json);
    }
    let warning = describe::overlap(seen).map(|sentence| sentence + "\n\n").unwrap_or_default();
    output::print(warning + &render::score::full(&score))
}
