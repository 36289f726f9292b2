//! Opens a file of rows, whichever format it has.

use std::path::Path;

use super::patterns::{self, Layout};
use super::{Dataset, Numbers, Schema, Table};
use crate::{Error, Result};

impl Table<'static> {
    /// Reads a CSV file whose first line names the columns, or a pattern file such as FANN's.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_as(path, None)
    }

    /// Like [`Table::read`], but a pattern file has the columns `expected`, and need only count its rows.
    pub fn read_as(path: impl AsRef<Path>, expected: Option<&Layout>) -> Result<Self> {
        let path = path.as_ref();
        let (bytes, file) =
            (std::fs::read(path).map_err(Error::io("read", path))?, path.display().to_string());
        let Some(counts) = patterns::leading_counts(&bytes) else { return Self::from_csv(&bytes, &file) };
        // Only its name tells a sample file of 1989, which has the class first, from a TEST.IN.
        let of_1989 = path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("clas"));
        patterns::read(Numbers::new(&bytes, &file)?, counts, expected, of_1989 && counts == 1)
    }
}

impl Schema {
    /// Its columns, for [`Table::read_as`].
    pub fn layout(&self) -> Layout {
        Layout::named(&self.input_names(), &self.targets.names())
    }
}

impl Dataset<'_> {
    /// Reads a file with the same columns, such as one to test on, and checks its cells.
    pub fn read_alike(&self, path: impl AsRef<Path>) -> Result<Dataset<'static>> {
        let named = Layout::named(&self.inputs.names(), &self.targets.names());
        self.same_columns_of(&Table::read_as(path, Some(self.inputs.layout().unwrap_or(&named)))?)
    }
}
