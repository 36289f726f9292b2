//! Writes files so that a failure never damages the one that was there.

use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// Writes a file. One that is already at `path` is replaced only once the new one is whole on disk.
pub fn write_whole(path: impl AsRef<Path>, contents: &[u8]) -> Result<()> {
    let write = || {
        let (mut file, destination) = temporary_beside(path.as_ref())?;
        file.write_all(contents)?;
        file.as_file().sync_all()?;
        file.persist(destination).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(Error::io("write", path.as_ref()))
}

/// Finds out now, without touching any file, whether saving to `path` could work later.
pub fn check_writable(path: impl AsRef<Path>) -> Result<()> {
    temporary_beside(path.as_ref()).map(drop).map_err(Error::io("write", path.as_ref()))
}

/// A new file that can be renamed onto `path`, or onto the file that it links to, and that place.
fn temporary_beside(path: &Path) -> std::io::Result<(NamedTempFile, PathBuf)> {
    let destination = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let existing = destination.metadata().ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return Err(std::io::Error::other("it is not an ordinary file"));
    }
    // Opened by hand, since tempfile's own files are readable by their owner alone.
    let create = |path: &Path| std::fs::File::create_new(path);
    let file = tempfile::Builder::new().make_in(destination.parent().unwrap_or(&destination), create)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    Ok((file, destination))
}
