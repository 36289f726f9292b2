//! `marquardt compare`.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use marquardt::front_end::Output;
use marquardt::{Comparer, Error, Solver, Study, Trainer};

use crate::arguments::{Auto, Layers, SharedFitFlags, any_solver};
use crate::progress::{Bar, cancel_on_interrupt};
use crate::source::Source;
use crate::{output, render};

/// Train with several solvers from the same starting weights, and compare them
#[derive(clap::Args)]
#[command(after_help = "\
There is no weight decay unless --alpha gives it. The limits under Stopping hold for each run.

Examples:
  marquardt compare beams.csv --target deflection --goal 1e-4 --max-time 2
  marquardt compare beams.csv --target stress --solvers lm,scg --hidden 10 --hidden 20,20 --validation 0.2")]
pub struct Arguments {
    /// The optimizers to compare [default: all but auto]
    #[arg(long, value_name = "NAME[,NAME]", value_delimiter = ',', value_parser = any_solver())]
    solvers: Vec<Auto<Solver>>,
    /// Units in each hidden layer, such as 30,30; repeat it for more networks [default: 10]
    #[arg(long, value_name = "SIZES")]
    hidden: Vec<Layers>,
    /// Runs of each solver on each network, counting up from --seed
    #[arg(long, value_name = "N", default_value_t = Study::default().seeds)]
    seeds: u64,
    /// Also score each run on this file
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// Also write a page with the table and its curves
    #[arg(long, value_name = "PAGE.html")]
    report: Option<PathBuf>,
    /// Print JSON, with every run and its loss against time
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    fit: SharedFitFlags,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let source = &arguments.source;
    let table = source.read(None)?;
    let (data, options) = source.dataset_and_options(&table, None, arguments.fit.options())?;
    let inputs = [
        Some(source.file.as_path()),
        arguments.test.as_deref(),
        arguments.fit.validation_file().map(Path::new),
    ];
    if let Some(page) = &arguments.report {
        output::check_destination(page, Output::Other, inputs.into_iter().flatten())?;
    }
    let validation = source.read_alike(arguments.fit.validation_file(), &data)?;
    let test = source.read_alike(arguments.test.as_ref(), &data)?;
    let study = Study {
        solvers: arguments.solvers.iter().map(|solver| solver.0).collect(),
        hidden_layer_sizes: arguments.hidden.iter().map(|layers| layers.0.clone()).collect(),
        seeds: arguments.seeds,
    };

    let bar = Mutex::new(Bar::new());
    let lock = || bar.lock().expect("drawing does not panic");
    let comparer = Comparer {
        trainer: Trainer {
            validation: validation.as_ref(),
            checked: test.as_ref(),
            observer: Some(&|progress| lock().show(progress)),
            cancel: cancel_on_interrupt()?,
            ..Trainer::default()
        },
        test: test.as_ref(),
        announce: Some(&|trial| {
            // Dropping the last trial's bar clears the line.
            *lock() = Bar::new();
            output::notice(marquardt::front_end::describe::trial(trial));
        }),
    };
    let comparison = comparer.compare(&data, &study, &options)?;
    drop(bar);
    if arguments.json {
        output::print_json(&comparison)?;
    } else {
        output::print(render::comparison::table(&comparison))?;
    }
    if let Some(page) = &arguments.report {
        Output::Other.write(page, comparison.report().as_bytes())?;
    }
    if !comparison.complete {
        return Err(Error::Cancelled).context("interrupted; only the solvers that had finished are listed");
    }
    Ok(())
}
