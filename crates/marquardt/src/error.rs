//! What can go wrong. Each message says where, what was found, and how to mend it.

use std::fmt;
use std::path::PathBuf;

use crate::message::{Message, Wording};

/// The result of anything here that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Misuse or bad input. A fit that merely stops early is no error: see [`Stop`](crate::Stop).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("cannot {action} {}: {cause}; check the path and its permissions", path.display())]
    Io {
        /// "read" or "write".
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A file was not written, because it would have replaced one that is to be kept.
    #[error("{} {reason}, and would be replaced; give another name, or move it away first", path.display())]
    Kept {
        /// The file that is there.
        path: PathBuf,
        /// What it is.
        reason: &'static str,
    },
    /// The data cannot be used as it is.
    #[error("{place}{problem}")]
    Data {
        /// Where the fault lies.
        place: Place,
        /// What was found, and the remedy.
        problem: Message,
    },
    /// An option has a value that cannot be used.
    #[error("{name}: {problem}")]
    Option {
        /// The option or argument, such as a field of [`Options`](crate::Options).
        name: &'static str,
        /// What was found, and the remedy.
        problem: Message,
    },
    /// The job would not fit in memory, and was refused before allocating.
    #[error("{what} needs {:.2} GB of memory and {:.2} GB is available; {remedy}", needed / 1e9, available / 1e9)]
    Memory {
        /// What would be allocated.
        what: String,
        /// Bytes needed.
        needed: f64,
        /// Bytes available.
        available: f64,
        /// What would fit.
        remedy: &'static str,
    },
    /// A model file cannot be opened.
    #[error("{name} {problem}")]
    ModelFile {
        /// The file's name.
        name: String,
        /// What was found, and the remedy.
        problem: String,
    },
    /// The objective is not finite where a minimisation was to start.
    #[error("the objective is not finite at the starting weights; start elsewhere")]
    NotFiniteAtStart,
    /// An objective could not be evaluated, as when a simulation crashes or a worker is lost.
    #[error("the objective could not be evaluated: {0}")]
    Evaluation(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// The fit was cancelled before it had any weights to keep.
    #[error("cancelled before training began")]
    Cancelled,
}

impl Error {
    /// Its message, with any remedies in another interface's terms.
    pub fn worded(&self, wording: Wording) -> String {
        match self {
            Self::Data { place, problem } => format!("{place}{}", problem.worded(wording)),
            Self::Option { name, problem } => format!("{name}: {}", problem.worded(wording)),
            other => other.to_string(),
        }
    }

    pub(crate) fn option(name: &'static str, problem: impl Into<Message>) -> Self {
        Self::Option { name, problem: problem.into() }
    }

    pub(crate) fn io(action: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io { action, path: path.into(), cause }
    }

    /// Refuses `needed` bytes if the machine does not have them.
    pub(crate) fn unless_memory_for(
        what: impl fmt::Display,
        needed: f64,
        remedy: &'static str,
    ) -> Result<()> {
        match crate::memory::shortfall(needed) {
            Some(available) => Err(Self::Memory { what: what.to_string(), needed, available, remedy }),
            None => Ok(()),
        }
    }
}

/// Refuses an option's `value`, if it has one, unless it `holds`. `rule` completes "must be".
pub(crate) fn require<T: fmt::Debug>(
    name: &'static str,
    value: Option<T>,
    rule: &str,
    holds: impl Fn(&T) -> bool,
) -> Result<()> {
    match value {
        Some(value) if !holds(&value) => Err(Error::option(name, format!("must be {rule}, not {value:?}"))),
        _ => Ok(()),
    }
}

/// A place in the user's data, as exact as is known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    /// The file's name.
    pub file: Option<String>,
    /// The line of the file, from 1; or, without a file, the index of the row, from 0.
    pub row: Option<usize>,
    /// The column's name.
    pub column: Option<String>,
}

impl Place {
    pub(crate) fn of(file: &str) -> Self {
        Self { file: Some(file.to_owned()), ..Self::default() }
    }

    pub(crate) fn at(file: &str, line: usize) -> Self {
        Self { row: Some(line), ..Self::of(file) }
    }

    pub(crate) fn error(self, problem: impl Into<Message>) -> Error {
        Error::Data { place: self, problem: problem.into() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let row = self.row.map(|row| format!("{} {row}", if self.file.is_some() { "line" } else { "row" }));
        let column = self.column.as_ref().map(|name| format!("column {name:?}"));
        let parts: Vec<String> = [self.file.clone(), row, column].into_iter().flatten().collect();
        if parts.is_empty() { Ok(()) } else { write!(out, "{}: ", parts.join(", ")) }
    }
}
