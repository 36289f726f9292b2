//! `marquardt export`.

use std::path::PathBuf;

use marquardt::front_end::Output;
use marquardt::{Export, Format, Model};

use crate::arguments::one_of;
use crate::output::{self, Destination};

/// Write a model as code, ONNX or a workbook that takes raw inputs and gives what predict gives
#[derive(clap::Args)]
pub struct Arguments {
    /// A model that `train` wrote
    model: PathBuf,
    /// The format
    #[arg(long, value_name = "FORMAT", value_parser = one_of::<Format>(Format::ALL))]
    to: Format,
    /// Where to write it [default: standard output for text, or else a new file named after the model]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What C's names begin with, and the name of MATLAB's function [default: model]
    #[arg(long)]
    name: Option<String>,
    /// Work in single precision, in C, Rust and ONNX
    #[arg(long)]
    float: bool,
    /// Add a function for the derivatives by the inputs, in C
    #[arg(long)]
    derivatives: bool,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let model = Model::load(&arguments.model)?;
    let to = arguments.to;
    let stem = arguments.model.file_stem().unwrap_or_default().to_string_lossy();
    let usual = Export::for_file(to, arguments.output.as_deref())?;
    let export = Export {
        name: arguments.name.clone().unwrap_or(usual.name),
        to,
        float: arguments.float,
        derivatives: arguments.derivatives,
    };
    let (contents, cost) = model.export(&export)?;
    if to.is_text() && arguments.output.is_none() {
        output::notice(cost);
        return output::print(String::from_utf8(contents)?);
    }
    let destination = Destination::new(arguments.output.as_ref(), &stem, to.extension());
    output::check_destination(&destination.path(), Output::Other, [arguments.model.as_path()])?;
    let path = destination.write(Output::Other, &contents)?;
    output::print(format_args!("Wrote {}. {cost}\n", path.display()))
}
