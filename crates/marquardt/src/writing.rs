//! Writes files so that a failure never damages the one that was there, and a slip never replaces the wrong one.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// How every model file goes on after the eight bytes that give its header's length.
const MODEL_START: &[u8] = br#"{"__metadata__":{"marquardt":"#;

/// Gives any reason to keep a file that is in the way. It is told the file's path, and whether it is a model.
pub type Guard = fn(&Path, bool) -> io::Result<Option<&'static str>>;

/// The [`Guard`] for saving a model, which replaces only another model.
pub fn keep_unless_model(_: &Path, is_model: bool) -> io::Result<Option<&'static str>> {
    Ok(if is_model { None } else { Some("is not a model") })
}

/// Writes a file. One that is already at `path` is replaced only once the new one is whole on disk.
pub fn replace(path: &Path, contents: &[u8], guard: Guard) -> Result<()> {
    check_replaceable(path, guard)?;
    write(path, contents, true).map_err(Error::io("write", path))
}

/// Finds out now, without touching any file, whether [`replace`] could work later.
pub fn check(path: &Path, guard: Guard) -> Result<()> {
    check_replaceable(path, guard)?;
    temporary_beside(path).map(drop).map_err(Error::io("write", path))
}

fn check_replaceable(path: &Path, guard: Guard) -> Result<()> {
    let Ok(existing) = path.metadata() else { return Ok(()) };
    // Opening a pipe would wait for its other end, so its kind is asked first.
    let reason = if !existing.is_file() {
        Some("is not an ordinary file")
    } else if existing.permissions().readonly() {
        Some("is read-only")
    } else {
        reason_to_keep(path, guard).map_err(Error::io("write", path))?
    };
    match reason {
        Some(reason) => Err(Error::Kept { path: path.to_owned(), reason }),
        None => Ok(()),
    }
}

fn reason_to_keep(path: &Path, guard: Guard) -> io::Result<Option<&'static str>> {
    // A rename asks nothing of the old file's owner, so opening it for writing does.
    let file = File::options().read(true).write(true).open(path)?;
    let handle = Handle::from_file(file.try_clone()?)?;
    if [Handle::stdout(), Handle::stderr()].iter().flatten().any(|stream| *stream == handle) {
        return Ok(Some("is where this program's messages go"));
    }
    let mut start = Vec::new();
    file.take(8 + MODEL_START.len() as u64).read_to_end(&mut start)?;
    if start.is_empty() {
        return Ok(None);
    }
    guard(path, start.ends_with(MODEL_START))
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
