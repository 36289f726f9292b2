//! Writes files so that a failure never damages the one that was there, and a slip never replaces the wrong one.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::NamedTempFile;

use crate::{Error, Result};

/// How every model file goes on after the eight bytes that give its header's length.
const MODEL_START: &[u8] = br#"{"__metadata__":{"marquardt":"#;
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
        let path = path.as_ref();
        self.check_replaceable(path)?;
        write(path, contents, true).map_err(Error::io("write", path))
    }

    /// Finds out now, without touching any file, whether writing to `path` could work later.
    pub fn check(self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        self.check_replaceable(path)?;
        temporary_beside(path).map(drop).map_err(Error::io("write", path))
    }

    fn check_replaceable(self, path: &Path) -> Result<()> {
        let Ok(existing) = path.metadata() else { return Ok(()) };
        // Opening a pipe would wait for its other end, so its kind is asked first.
        let reason = if !existing.is_file() {
            Some("is not an ordinary file")
        } else if existing.permissions().readonly() {
            Some("is read-only")
        } else {
            self.reason_to_keep(path).map_err(Error::io("write", path))?
        };
        match reason {
            Some(reason) => Err(Error::Kept { path: path.to_owned(), reason }),
            None => Ok(()),
        }
    }

    fn reason_to_keep(self, path: &Path) -> io::Result<Option<&'static str>> {
        // A rename asks nothing of the old file's owner, so opening it for writing does.
        let mut file = File::options().read(true).write(true).open(path)?;
        let handle = Handle::from_file(file.try_clone()?)?;
        if [Handle::stdout(), Handle::stderr()].iter().flatten().any(|stream| *stream == handle) {
            return Ok(Some("is where this program's messages go"));
        }
        let mut start = Vec::new();
        Read::by_ref(&mut file).take(8 + MODEL_START.len() as u64).read_to_end(&mut start)?;
        let is_model = start.ends_with(MODEL_START);
        let ending = path.extension().unwrap_or_default();
        let is_table = TABLES.iter().any(|table| ending.eq_ignore_ascii_case(table));
        Ok(match self {
            _ if start.is_empty() => None,
            Self::Model if !is_model => Some("is not a model"),
            Self::Other if is_model => Some("is a model"),
            Self::Other if is_table && !is_exported_workbook(path)? => Some("is a table"),
            _ => None,
        })
    }
}

fn is_exported_workbook(path: &Path) -> io::Result<bool> {
    if !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("xlsx")) {
        return Ok(false);
    }
    let sheets = crate::read::sheet_names(&std::fs::read(path)?);
    Ok(sheets.iter().take(3).eq(["Model", "Steps", "Networks"]))
}

/// Writes a file under the first of the `names` that is free, and gives that name. Of two programs that want
/// one name at once, only one gets it.
pub fn write_new(names: impl IntoIterator<Item = PathBuf>, contents: &[u8]) -> Result<PathBuf> {
    let mut taken = PathBuf::new();
    for path in names {
        if path.symlink_metadata().is_err() {
            match write(&path, contents, false) {
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
                outcome => return outcome.map_err(Error::io("write", &path)).map(|()| path),
            }
        }
        taken = path;
    }
    Err(Error::Kept { path: taken, reason: "exists" })
}

fn write(path: &Path, contents: &[u8], may_replace: bool) -> io::Result<()> {
    let (mut file, destination) = temporary_beside(path)?;
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    let renamed = if may_replace { file.persist(&destination) } else { file.persist_noclobber(&destination) };
    renamed.map_err(|failure| failure.error)?;
    // The new name survives a power cut only once its folder is on disk too. Windows and some network file
    // systems cannot sync a folder, and the file is whole all the same.
    if let Some(Ok(folder)) = destination.parent().map(File::open) {
        let _ = folder.sync_all();
    }
    Ok(())
}

/// A new file that can be renamed onto `path`, or onto the file that it links to, and that place.
fn temporary_beside(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let destination = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    // Opened by hand, since tempfile's own files are readable by their owner alone.
    let create = |path: &Path| File::create_new(path);
    let file = tempfile::Builder::new().make_in(destination.parent().unwrap_or(&destination), create)?;
    if let Ok(existing) = destination.metadata() {
        file.as_file().set_permissions(existing.permissions())?;
    }
    Ok((file, destination))
}
