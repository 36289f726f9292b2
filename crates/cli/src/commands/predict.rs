//! `marquardt predict`.

use std::path::PathBuf;

use marquardt::{Model, Table, Targets};

use crate::output::text_cell;

/// Print a model's predictions as CSV: one row for each row of the file, in order
#[derive(clap::Args)]
pub struct Arguments {
    /// A model that `train` wrote
    model: PathBuf,
    /// A table with the model's input columns, in any order; other columns are ignored
    file: PathBuf,
    /// For classes, add a column with each one's probability
    #[arg(long)]
    probabilities: bool,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let model = Model::load(&arguments.model)?;
    let predictions = model.predict(&Table::read_as(&arguments.file, Some(&model.schema().layout()))?)?;
    let targets = &model.schema().targets;
    let mut header: Vec<String> = targets.names().into_iter().map(text_cell).collect();
    let labels = if let Targets::Classes(classes) = targets { &classes.labels[..] } else { &[] };
    if arguments.probabilities {
        header.extend(labels.iter().map(|label| format!("P({label})")));
    }
    let labels: Vec<String> = labels.iter().map(|label| text_cell(label)).collect();
    let mut out = csv::WriterBuilder::new().has_headers(false).from_writer(std::io::stdout().lock());
    out.write_record(header)?;
    for row in predictions.rows() {
        let numbers = row.as_slice().expect("predictions lie row by row");
        match labels.get(marquardt::likeliest(row)) {
            Some(label) if arguments.probabilities => out.serialize((label, numbers))?,
            Some(label) => out.write_record([label])?,
            None => out.serialize(numbers)?,
        }
    }
    Ok(out.flush()?)
}
