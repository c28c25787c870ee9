//! How much free space a disk has.

use std::fs::{File, Metadata};
use std::path::Path;

/// The free bytes on the disk where `path` is or would be made, if the system can tell.
pub fn free_bytes_at(path: &Path) -> Option<u64> {
    let path = std::path::absolute(path).ok()?;
    free_bytes(path.ancestors().find_map(|place| rustix::fs::statvfs(place).ok())?)
}

/// The free bytes on the disk that holds an open file. A pipe or a device has no such disk.
pub fn free_bytes_for(file: &File) -> Option<u64> {
    file.metadata().ok().filter(Metadata::is_file)?;
    free_bytes(rustix::fs::fstatvfs(file).ok()?)
}

fn free_bytes(disk: rustix::fs::StatVfs) -> Option<u64> {
    // Some network and virtual file systems report no size at all.
    (disk.f_blocks > 0).then(|| disk.f_bavail.saturating_mul(disk.f_frsize))
}
