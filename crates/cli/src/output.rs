//! Where results go: standard output and files; and notices, to standard error.

use std::fmt::Display;
use std::io::{BufWriter, ErrorKind, StdoutLock, Write};
use std::path::Path;

use anyhow::{Result, ensure};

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

/// Finds out before any work is done that `path` can be written, and is none of the `others` in use.
pub fn check_destination<'p>(path: &Path, others: impl IntoIterator<Item = &'p Path>) -> Result<()> {
    let is_same = |other: &Path| same_file::is_same_file(other, path).unwrap_or(other == path);
    ensure!(
        !others.into_iter().any(is_same),
        "{} is one of the input files, or another output, and would be replaced; give it another name",
        path.display()
    );
    Ok(marquardt::check_writable(path)?)
}

/// CSV on standard output.
pub struct Csv(csv::Writer<BufWriter<StdoutLock<'static>>>);

impl Csv {
    pub fn new() -> Self {
        Self(csv::Writer::from_writer(BufWriter::with_capacity(1 << 16, std::io::stdout().lock())))
    }

    /// A cell that a spreadsheet shows as text. Without the apostrophe it would run `=cmd` as a formula.
    pub fn text(&mut self, text: &str) -> Result<()> {
        let runs = text.starts_with(['=', '+', '-', '@', '\t', '\r'])
            && text.replace(',', ".").parse::<f64>().is_err();
        Ok(if runs { self.0.write_field(format!("'{text}")) } else { self.0.write_field(text) }?)
    }

    /// NaN is an empty cell.
    pub fn number(&mut self, number: f64) -> Result<()> {
        let mut digits = ryu::Buffer::new();
        Ok(self.0.write_field(if number.is_nan() { "" } else { digits.format(number) })?)
    }

    pub fn end_row(&mut self) -> Result<()> {
        Ok(self.0.write_record(None::<&[u8]>)?)
    }

    pub fn finish(mut self) -> Result<()> {
        Ok(self.0.flush()?)
    }
}
