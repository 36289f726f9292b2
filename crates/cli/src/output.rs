//! Where results go: standard output and files; and notices, to standard error.

use std::fmt::Display;
use std::io::{BufWriter, ErrorKind, StdoutLock, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use marquardt::ndarray::ArrayView1;
use marquardt::{Model, Table};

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
    let is_same = |other: &Path| {
        same_file::is_same_file(other, path)
            .unwrap_or_else(|_| std::path::absolute(other).ok() == std::path::absolute(path).ok())
    };
    ensure!(
        !others.into_iter().any(is_same),
        "{} is one of the input files, or another output, and would be replaced; give it another name",
        path.display()
    );
    Ok(marquardt::check_writable(path)?)
}

/// A name in the current folder that is made of `wanted`, and numbered if that exists.
pub fn fresh_name(wanted: &str, extension: &str) -> PathBuf {
    let words: Vec<&str> =
        wanted.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
    let stem: String =
        if words.is_empty() { "model".to_owned() } else { words.join("-").chars().take(60).collect() };
    let name = |number| {
        PathBuf::from(if number == 1 {
            format!("{stem}.{extension}")
        } else {
            format!("{stem}-{number}.{extension}")
        })
    };
    (1..).map(name).find(|path| path.symlink_metadata().is_err()).expect("some number is free")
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

    /// Begins a header: the table's kept columns, the targets, `others`, and the ends of any intervals.
    pub fn header(&mut self, table: &Table, model: &Model, others: &[String], intervals: bool) -> Result<()> {
        let targets = model.schema().targets.names();
        // A kept column may be the target itself, to compare with.
        let kept = |(name, _): &(String, _)| {
            if targets.contains(&&name[..]) { format!("{name}_actual") } else { name.clone() }
        };
        let ends = targets
            .iter()
            .filter(|_| intervals)
            .flat_map(|name| [format!("{name}_lower"), format!("{name}_upper")]);
        let names = table
            .verbatim()
            .iter()
            .map(kept)
            .chain(targets.iter().map(|&name| name.to_owned()))
            .chain(others.to_vec());
        names.chain(ends).try_for_each(|name| self.text(&name))
    }

    pub fn ends(&mut self, lower: ArrayView1<f64>, upper: ArrayView1<f64>) -> Result<()> {
        lower
            .iter()
            .zip(upper)
            .try_for_each(|(&lower, &upper)| self.number(lower).and_then(|()| self.number(upper)))
    }

    pub fn end_row(&mut self) -> Result<()> {
        Ok(self.0.write_record(None::<&[u8]>)?)
    }

    pub fn finish(mut self) -> Result<()> {
        Ok(self.0.flush()?)
    }
}
