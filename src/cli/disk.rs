//! What the file system says of a path: how much room it has, and whether it is another's.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

/// The free bytes on the disk where `path` is or would be made, if the system can tell.
#[cfg(feature = "mpfr")]
pub fn room(path: &Path) -> Option<u64> {
    let path = std::path::absolute(path).ok()?;
    free_bytes(path.ancestors().find_map(|place| rustix::fs::statvfs(place).ok())?)
}

/// The same for an open file, unless it is a pipe or a device.
pub fn room_for(file: &File) -> Option<u64> {
    file.metadata().ok().filter(Metadata::is_file)?;
    free_bytes(rustix::fs::fstatvfs(file).ok()?)
}

fn free_bytes(disk: rustix::fs::StatVfs) -> Option<u64> {
    // Some network and virtual file systems report no size at all.
    (disk.f_blocks > 0).then(|| disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// Refuses to write to `path` if that is `own`, which is `what`.
pub fn spare(path: &Path, own: &Path, what: &str) -> Result<()> {
    let is_same = place(own).is_ok_and(|own| place(path).is_ok_and(|place| place == own));
    ensure!(!is_same, "{} is {what}: name another file", path.display());
    Ok(())
}

/// One path for each spelling of a file, which need not exist.
pub fn place(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let whole = std::path::absolute(path)?;
        let (folder, name) = whole.parent().zip(whole.file_name()).ok_or(error)?;
        Ok(folder.canonicalize()?.join(name))
    })
}
