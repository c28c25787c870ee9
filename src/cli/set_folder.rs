//! The folder into which `gen` and `merge` write, and what they may replace there.

use std::path::{Path, PathBuf};

use allbits_vectors::manifest::{self, Update};
use anyhow::{Result, ensure};

use crate::io::files::Files;

/// The folder that `--out` names for vector sets.
pub struct SetFolder<'a> {
    pub path: &'a Path,
    /// Whether `--force` is given.
    pub force: bool,
}

impl SetFolder<'_> {
    /// Refuses to write these sets and the manifest over any of a command's other `files`, or to
    /// replace a `manifest.csv` that is someone else's.
    pub fn check(&self, sets: &[PathBuf], mut files: Files) -> Result<()> {
        let listing = self.path.join(manifest::FILE_NAME);
        files.replace(sets, "a set that is written");
        files.replace([&listing], "the manifest");
        files.check()?;
        self.refuse_other(&listing, "a manifest of allbits", || manifest::is_own(self.path))
    }

    /// Refuses to replace an existing file unless `--force` is given or `is_same` returns true.
    /// `what` describes the expected file in the message.
    pub fn refuse_other(
        &self,
        path: &Path,
        what: &str,
        is_same: impl FnOnce() -> bool,
    ) -> Result<()> {
        ensure!(
            self.force || path.symlink_metadata().is_err() || is_same(),
            "{} is there already, and is not {what}: use another --out, or --force to replace it",
            path.display()
        );
        Ok(())
    }

    /// Adds the `written` sets to the folder's manifest. A missing manifest is made if `create` is
    /// set.
    pub fn update_manifest(&self, written: &[PathBuf], create: bool) -> Result<()> {
        Ok(manifest::update(self.path, Update { written, create, force: self.force })?)
    }
}
