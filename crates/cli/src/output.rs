//! The two streams: results go to standard output, notices to standard error.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use anyhow::Result;

/// Unlike `print!`, this does not panic when the reader has gone.
pub fn print(text: impl Display) -> Result<()> {
    let mut out = std::io::stdout().lock();
    write!(out, "{text}")?;
    Ok(out.flush()?)
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)? + "\n")
}

pub fn notice(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

/// A reader that has seen enough, such as `head`, is no failure.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let in_csv = error.downcast_ref().and_then(|error: &csv::Error| match error.kind() {
        csv::ErrorKind::Io(cause) => Some(cause),
        _ => None,
    });
    in_csv.or(error.downcast_ref()).is_some_and(|cause| cause.kind() == ErrorKind::BrokenPipe)
}

/// A CSV cell that a spreadsheet shows as text. Without the apostrophe it would run `=cmd` as a formula.
pub fn text_cell(text: &str) -> String {
    let runs = text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    if runs { format!("'{text}") } else { text.to_owned() }
}
