//! `marquardt report`.

use std::path::PathBuf;

use marquardt::front_end::Output;
use marquardt::{Dataset, Model};

use crate::output::{self, Destination};
use crate::source::{self, Reading};

/// Write a page that shows a model, and how it does on a table
#[derive(clap::Args)]
pub struct Arguments {
    /// A model that `train` wrote
    model: PathBuf,
    /// A table with the model's input and target columns
    file: PathBuf,
    /// Where to write the page [default: a new file named after the model]
    #[arg(short, long, value_name = "PAGE.html")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let model = Model::load(&arguments.model)?;
    let stem = arguments.model.file_stem().unwrap_or_default().to_string_lossy();
    let destination = Destination::new(arguments.output.as_ref(), &stem, "html");
    output::check_destination(
        &destination.path(),
        Output::Other,
        [arguments.model.as_path(), &arguments.file],
    )?;
    let table = source::read(&arguments.reading.reader_for(&model), &arguments.file)?;
    output::notice_reading(&table, &model);
    let page = model.report(&Dataset::from(table))?;
    let path = destination.write(Output::Other, page.as_bytes())?;
    output::print(format_args!("Wrote {}\n", path.display()))
}
