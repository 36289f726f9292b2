//! `marquardt test`.

use std::path::PathBuf;

use marquardt::{Model, Table};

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
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let model = Model::load(&arguments.model)?;
    let score = model.test(&Table::read_as(&arguments.file, Some(&model.schema().layout()))?)?;
    if arguments.json {
        output::print_json(&render::score::json(&score))
    } else {
        output::print(render::score::full(&score))
    }
}
