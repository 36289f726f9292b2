//! The `marquardt` command, as a library so that the Python package can carry it too.

mod arguments;
mod classic;
mod commands;
mod lags;
mod output;
mod progress;
mod render;
mod saving;
mod source;
mod wording;

use std::ffi::OsString;
use std::path::Path;

use clap::Parser;
use marquardt::Error;

use crate::arguments::{Arguments, Command};
use crate::wording::{flag_for, in_flags};

const FAILURE: u8 = 1;
const WRONG_USAGE: u8 = 2;
const INTERRUPTED: u8 = 130;

/// Runs the command line, program name first, and returns the exit code.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Arguments { command, threads } = match Arguments::try_parse_from(with_linked_command(arguments)) {
        Ok(arguments) => arguments,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { WRONG_USAGE } else { 0 };
        }
    };
    let outcome = marquardt::with_threads(threads.map(usize::from), || match command {
        Command::Train(arguments) => commands::train::run(&arguments),
        Command::Predict(arguments) => commands::predict::run(&arguments),
        Command::Test(arguments) => commands::test::run(&arguments),
        Command::Compare(arguments) => commands::compare::run(&arguments),
        Command::Show(arguments) => commands::show::run(&arguments),
        Command::Forecast(arguments) => commands::forecast::run(&arguments),
        Command::Export(arguments) => commands::export::run(&arguments),
        Command::Report(arguments) => commands::report::run(&arguments),
        Command::Completions(arguments) => commands::completions::run(&arguments),
        Command::Example(arguments) => commands::example::run(&arguments),
        Command::Opt(arguments) => commands::opt::train(&arguments, false),
        Command::OptLinear(arguments) => commands::opt::train(&arguments, true),
        Command::Optest(arguments) => commands::opt::test(&arguments),
        Command::Wread(arguments) => commands::opt::list(&arguments),
    });
    match outcome {
        Ok(()) => 0,
        Err(error) => report(&error),
    }
}

/// Run through a link named `opt`, it is `marquardt opt`; likewise for the other programs of 1989.
fn with_linked_command(arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments: Vec<OsString> = arguments.into_iter().collect();
    let called = arguments.first().and_then(|program| Path::new(program).file_stem());
    if let Some(name) = commands::opt::PROGRAMS.into_iter().find(|name| called == Some(name.as_ref())) {
        arguments.insert(1, name.into());
    }
    arguments
}

fn report(error: &anyhow::Error) -> u8 {
    if output::is_closed_pipe(error) {
        return 0;
    }
    if error.is::<saving::Interrupted>() {
        output::notice(error);
        return INTERRUPTED;
    }
    let (message, code) = match error.downcast_ref() {
        Some(Error::Option { name, problem }) => {
            (format!("{}: {}", flag_for(name), problem.worded(in_flags)), WRONG_USAGE)
        }
        Some(Error::Cancelled) => (error.to_string(), INTERRUPTED),
        Some(error) => (error.worded(in_flags), FAILURE),
        None => (format!("{error:#}"), FAILURE),
    };
    output::notice(format_args!("error: {message}"));
    code
}
