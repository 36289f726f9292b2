//! Which files a front end's results may replace.

use std::io;
use std::path::Path;

use crate::error::Result;
use crate::writing::{self, Guard};

/// The endings of the tables that an export or a page could be named after by mistake.
const TABLES: [&str; 12] =
    ["csv", "tsv", "dat", "data", "gz", "parquet", "xls", "xlsx", "ods", "mat", "npy", "npz"];

/// What is being written, which decides what it may replace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Output {
    /// A model. It replaces only another model.
    Model,
    /// An export or a page. It replaces neither a model nor a table.
    Other,
}

impl Output {
    /// Writes a file. One that is already at `path` is replaced only once the new one is whole on disk.
    pub fn write(self, path: impl AsRef<Path>, contents: &[u8]) -> Result<()> {
        writing::replace(path.as_ref(), contents, self.guard())
    }

    /// Finds out now, without touching any file, whether writing to `path` could work later.
    pub fn check(self, path: impl AsRef<Path>) -> Result<()> {
        writing::check(path.as_ref(), self.guard())
    }

    fn guard(self) -> Guard {
        match self {
            Self::Model => writing::keep_unless_model,
            Self::Other => keep_models_and_tables,
        }
    }
}

fn keep_models_and_tables(path: &Path, is_model: bool) -> io::Result<Option<&'static str>> {
    if is_model {
        return Ok(Some("is a model"));
    }
    let ending = path.extension().unwrap_or_default();
    let is_table = TABLES.iter().any(|table| ending.eq_ignore_ascii_case(table));
    if is_table && !is_exported_workbook(path)? {
        return Ok(Some("is a table"));
    }
    Ok(None)
}

fn is_exported_workbook(path: &Path) -> io::Result<bool> {
    if !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("xlsx")) {
        return Ok(false);
    }
    let sheets = crate::read::sheet_names(&std::fs::read(path)?);
    Ok(sheets.iter().take(3).eq(["Model", "Steps", "Networks"]))
}
