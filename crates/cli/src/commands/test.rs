//! `marquardt test`.

use std::path::PathBuf;

use marquardt::{Dataset, Model};

use crate::source::Reading;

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
    let table = arguments.reading.reader_for(&model).read(&arguments.file)?;
    table.notes().iter().for_each(output::notice);
    let (score, seen) = (model.test(&table)?, model.share_trained_on(&Dataset::new(table.clone(), table))?);
    if arguments.json {
        let mut json = render::score::json(&score);
        json["trained_on"] = seen.into();
        return output::print_json(&json);
    }
    let label = match seen {
        0.9.. => "Training error: the model was trained on these rows, and will do worse on new ones.\n\n"
            .to_owned(),
        0.05.. => format!(
            "Partly training error: the model was trained on about {:.0}% of these rows.\n\n",
            100.0 * seen
        ),
        _ => String::new(),
    };
    output::print(label + &render::score::full(&score))
}
