//! Where results go: standard output and files; and notices, to standard error.

use std::fmt::Display;
use std::io::{BufWriter, ErrorKind, StdoutLock, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use marquardt::front_end::Output;
use marquardt::front_end::text::is_formula;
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

/// Tells what was unusual in a file for a model: the way that it was read, and any new category.
pub fn notice_reading(table: &Table, model: &Model) {
    for note in table.notes() {
        notice(note);
    }
    if let Some(unseen) = model.schema().first_unseen(table) {
        notice(unseen);
    }
}

/// A reader that has seen enough, such as `head`, is no failure.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let in_csv = error.downcast_ref().and_then(|error: &csv::Error| match error.kind() {
        csv::ErrorKind::Io(cause) => Some(cause),
        _ => None,
    });
    in_csv.or(error.downcast_ref()).is_some_and(|cause| cause.kind() == ErrorKind::BrokenPipe)
}

/// Where an output goes.
pub enum Destination {
    Given(PathBuf),
    /// A file in the current folder with this stem and ending, numbered if that name is taken.
    New(String, &'static str),
}

impl Destination {
    /// The `given` path, or else a new file whose name is made of `wanted`.
    pub fn new(given: Option<&PathBuf>, wanted: &str, extension: &'static str) -> Self {
        if let Some(path) = given {
            return Self::Given(path.clone());
        }
        let words = wanted.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
        let stem: String = words.collect::<Vec<_>>().join("-").chars().take(60).collect();
        Self::New(if stem.is_empty() { "model".to_owned() } else { stem }, extension)
    }

    /// The paths that it may take, in order of preference.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        (1..).map(move |number| match self {
            Self::Given(path) => path.clone(),
            Self::New(stem, extension) if number == 1 => format!("{stem}.{extension}").into(),
            Self::New(stem, extension) => format!("{stem}-{number}.{extension}").into(),
        })
    }

    /// The path that it would take now.
    pub fn path(&self) -> PathBuf {
        let is_free = |path: &PathBuf| matches!(self, Self::Given(_)) || path.symlink_metadata().is_err();
        self.paths().find(is_free).expect("some number is free")
    }

    /// Writes the file, and gives its path.
    pub fn write(&self, output: Output, contents: &[u8]) -> marquardt::Result<PathBuf> {
        match self {
            Self::Given(path) => output.write(path, contents).map(|()| path.clone()),
            Self::New(..) => marquardt::front_end::write_new(self.paths(), contents),
        }
    }
}

/// Finds out before any work is done that `path` can be written, and is none of the `others` in use.
pub fn check_destination<'p>(
    path: &Path,
    output: Output,
    others: impl IntoIterator<Item = &'p Path>,
) -> Result<()> {
    let is_same = |other: &Path| {
        // Comparing files opens them, and opening a pipe waits for its other end.
        if other.is_file() && path.is_file() {
            return same_file::is_same_file(other, path).unwrap_or(false);
        }
        std::path::absolute(other).ok() == std::path::absolute(path).ok()
    };
    ensure!(
        !others.into_iter().any(is_same),
        "{} is one of the input files, or another output, and would be replaced; give it another name",
        path.display()
    );
    Ok(output.check(path)?)
}

/// CSV on standard output.
pub struct Csv(csv::Writer<BufWriter<StdoutLock<'static>>>);

impl Csv {
    pub fn new() -> Self {
        Self(csv::Writer::from_writer(BufWriter::with_capacity(1 << 16, std::io::stdout().lock())))
    }

    /// A cell that a spreadsheet shows as text. Without the apostrophe it would run `=cmd` as a formula.
    pub fn text(&mut self, text: &str) -> Result<()> {
        if is_formula(text) {
            self.0.write_field(format!("'{text}"))?;
        } else {
            self.0.write_field(text)?;
        }
        Ok(())
    }

    /// NaN is an empty cell.
    pub fn number(&mut self, number: f64) -> Result<()> {
        let mut digits = ryu::Buffer::new();
        Ok(self.0.write_field(if number.is_nan() { "" } else { digits.format(number) })?)
    }

    /// Begins a header: the table's kept columns, the targets, `others`, and the ends of any intervals.
    pub fn header(&mut self, table: &Table, model: &Model, others: &[String], intervals: bool) -> Result<()> {
        let targets = model.schema().targets.names();
        for (name, _) in table.verbatim() {
            // A kept column may be the target itself, to compare with.
            if targets.contains(&name.as_str()) {
                self.text(&format!("{name}_actual"))?;
            } else {
                self.text(name)?;
            }
        }
        for name in &targets {
            self.text(name)?;
        }
        for name in others {
            self.text(name)?;
        }
        if intervals {
            for name in &targets {
                self.text(&format!("{name}_lower"))?;
                self.text(&format!("{name}_upper"))?;
            }
        }
        Ok(())
    }

    pub fn numbers(&mut self, numbers: ArrayView1<f64>) -> Result<()> {
        for &number in numbers {
            self.number(number)?;
        }
        Ok(())
    }

    /// The two ends of each target's interval.
    pub fn ends(&mut self, lower: ArrayView1<f64>, upper: ArrayView1<f64>) -> Result<()> {
        for (&lower, &upper) in lower.iter().zip(upper) {
            self.number(lower)?;
            self.number(upper)?;
        }
        Ok(())
    }

    pub fn end_row(&mut self) -> Result<()> {
        Ok(self.0.write_record(None::<&[u8]>)?)
    }

    pub fn finish(mut self) -> Result<()> {
        Ok(self.0.flush()?)
    }
}
