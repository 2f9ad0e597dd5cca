//! Writing a file so that it is either whole or untouched.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// As many symbolic links in a row as Linux follows.
const MAX_LINKS: usize = 40;

enum Target {
    /// A device, a pipe or an open descriptor such as `/dev/stdout`, which cannot be replaced.
    Stream,
    /// An ordinary file, which may not exist yet, after following links.
    File(PathBuf),
}

/// Writes a file through a temporary one beside it, so that an existing file survives any failure.
///
/// A replaced file keeps its permissions and a new one gets the usual ones. A symbolic link is
/// followed and stays a link. Devices and pipes, `/dev/stdout` among them, are written directly.
pub fn write_atomically(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let path = path.as_ref();
    let fill = |file: &File| {
        let mut writer = BufWriter::new(file);
        write(&mut writer)?;
        writer.flush()
    };
    let written = target(path).and_then(|target| match target {
        Target::Stream => match fill(&File::options().append(true).open(path)?) {
            // The reader has all that it wants.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            other => other,
        },
        Target::File(path) => {
            let temporary = temporary_for(&path)?;
            fill(temporary.as_file())?;
            temporary.as_file().sync_all()?;
            temporary.persist(path).map(drop).map_err(|failure| failure.error)
        }
    });
    written.map_err(|error| unwritable(path, &error))
}

/// Finds out, changing nothing, whether [`write_atomically`] could write there.
pub fn check_writable(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    let checked = target(path).and_then(|target| match target {
        Target::Stream => Ok(()),
        Target::File(path) => temporary_for(&path).map(drop),
    });
    checked.map_err(|error| unwritable(path, &error))
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::new(format!("cannot be written: {error}")).in_file(path)
}

fn target(path: &Path) -> io::Result<Target> {
    let mut path = std::path::absolute(path)?;
    if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(io::Error::other("it names a folder; give a file name"));
    }
    for _ in 0..MAX_LINKS {
        if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            return Ok(Target::Stream);
        }
        match fs::symlink_metadata(&path) {
            Ok(found) if found.is_symlink() => path = path.with_file_name(fs::read_link(&path)?),
            Ok(found) if !found.is_file() => return Ok(Target::Stream),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => return Ok(Target::File(path)),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

fn temporary_for(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| folder.is_dir());
    let folder = folder.ok_or_else(|| io::Error::other("its folder does not exist; create it"))?;
    let existing = fs::metadata(path).ok().map(|found| found.permissions());
    if existing.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::other("it is read-only"));
    }
    // Opened like any new file, so that the umask decides its permissions.
    let create = |path: &Path| File::create_new(path);
    let temporary = tempfile::Builder::new().prefix(".markova").make_in(folder, create)?;
    if let Some(permissions) = existing {
        temporary.as_file().set_permissions(permissions)?;
    }
    Ok(temporary)
}
