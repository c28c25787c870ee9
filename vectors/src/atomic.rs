//! A file that appears whole or not at all.

use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use allbits_os::file::FileId;
use tempfile::{NamedTempFile, TempPath};

/// A file that is written under a hidden name ending in `.part`, until [`AtomicFile::commit`]
/// renames it. If it is dropped before that, the partial file is removed and the destination is
/// untouched.
#[derive(Debug)]
pub struct AtomicFile {
    partial: NamedTempFile,
    destination: PathBuf,
    claimed: bool,
}

impl AtomicFile {
    /// Starts a file beside `path`, or beside the file that `path` links to.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        let destination = destination(path.as_ref())?;
        // Unlike the default for temporary files, this leaves the permissions to the umask.
        let partial = tempfile::Builder::new()
            .prefix(".allbits-")
            .suffix(".part")
            .make_in(destination.with_file_name(""), |path| File::create_new(path))?;
        Ok(Self { partial, destination, claimed: false })
    }

    /// Opens and locks the partial file of `path`, with whatever an earlier run left there.
    /// Returns `None` if another run holds the lock.
    pub(crate) fn try_claim(path: &Path) -> io::Result<Option<Self>> {
        Self::lock(path, File::try_lock)
    }

    /// Opens and locks the partial file of `path`, and waits if another run holds the lock.
    pub(crate) fn claim(path: &Path) -> io::Result<Self> {
        let claimed = Self::lock(path, |file| file.lock().map_err(TryLockError::Error))?;
        Ok(claimed.expect("it waited"))
    }

    fn lock(path: &Path, lock: fn(&File) -> Result<(), TryLockError>) -> io::Result<Option<Self>> {
        let destination = destination(path)?;
        let name = Self::claimed_path(path)?;
        loop {
            if name.symlink_metadata().is_ok_and(|found| !found.is_file()) {
                return Err(io::Error::other(format!("{} is in the way", name.display())));
            }
            let file = File::options().write(true).create(true).truncate(false).open(&name)?;
            match lock(&file) {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Ok(None),
                // On a file system without locks, only a name that no other run knows is safe.
                Err(TryLockError::Error(_)) => {
                    let _ = std::fs::remove_file(&name);
                    return Ok(Some(Self::create(path)?));
                }
            }
            // The run that had the lock may have renamed or removed the file since it was opened.
            let opened = FileId::of(&file.metadata()?).inode;
            if name.symlink_metadata().is_ok_and(|named| FileId::of(&named).inode == opened) {
                let partial = NamedTempFile::from_parts(file, TempPath::try_from_path(name)?);
                return Ok(Some(Self { partial, destination, claimed: true }));
            }
        }
    }

    /// The path of the partial file that [`AtomicFile::claim`] uses for `path`.
    pub(crate) fn claimed_path(path: &Path) -> io::Result<PathBuf> {
        let destination = destination(path)?;
        let name = [".".as_ref(), destination.file_name().unwrap_or_default(), ".part".as_ref()];
        Ok(destination.with_file_name(OsString::from_iter(name)))
    }

    /// Sets whether a claimed partial file survives a drop, for a later run to resume.
    pub(crate) fn keep_if_dropped(&mut self, keep: bool) {
        self.partial.disable_cleanup(keep && self.claimed);
    }

    pub(crate) fn partial_path(&self) -> &Path {
        self.partial.path()
    }

    /// The partial file.
    pub fn file(&self) -> &File {
        self.partial.as_file()
    }

    /// Flushes the data to disk, and then renames the partial file to the destination.
    pub fn commit(self) -> io::Result<()> {
        self.file().sync_all()?;
        self.partial.persist(self.destination)?;
        Ok(())
    }
}

fn destination(path: &Path) -> io::Result<PathBuf> {
    let destination = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    if destination.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Ok(destination) }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file().flush()
    }
}
