//! Turns a request into one for a shard, or into one whose progress is saved.

use std::io::ErrorKind;
use std::path::Path;

use allbits_vectors::Shard;

use crate::error::Error;
use crate::host::Host;
use crate::request::{
    CSV_ROWS, Fingerprint, Request, Split, file_hash, program_version, with_libraries,
};
use crate::target::{Access, Target};

impl Request {
    /// Makes this a request for one shard of an audit of `targets`, or for an audit that is saved in
    /// a checkpoint and resumed from it, or both. Set all the other options first.
    ///
    /// A shard always keeps plots and CSV rows, since its merge may be asked for them.
    pub fn divide(
        mut self,
        (shard, checkpoint): (Option<Shard>, Option<&Path>),
        targets: &[&dyn Target],
        host: &dyn Host,
    ) -> Result<Self, Error> {
        if shard.is_none() && checkpoint.is_none() {
            return Ok(self);
        } else if shard.is_some() {
            self.plots = true;
            self.csv_rows = if self.csv_rows == 0 { CSV_ROWS } else { self.csv_rows };
        }
        let mut fingerprint = Fingerprint::default();
        fingerprint.add_options(&self);
        targets.iter().for_each(|target| fingerprint.add_target(&target.identity()));
        let mut are_files_known = !targets.is_empty();
        for target in targets {
            let files = target.source_files(&self)?;
            are_files_known &= files.is_some();
            files.iter().flatten().try_for_each(|path| fingerprint.add_file(path))?;
        }
        // Neither the order of the options nor a machine's folders make another audit.
        let mut depends = self.depends.clone();
        depends.sort_by(|one, other| one.file_name().cmp(&other.file_name()));
        for path in depends.into_iter().flat_map(with_libraries) {
            fingerprint.add_file(&path)?;
        }

        let program = program_version(host);
        let mut checkpoint_fingerprint = Fingerprint::default();
        if checkpoint.is_some() {
            if targets.iter().any(|target| target.access() != Access::Random) {
                let why = "a file is read in one go, so it takes no --checkpoint";
                return Err(Error::Usage(why.into()));
            } else if !are_files_known && self.depends.is_empty() {
                let why = "nothing would show a change in this target, so a checkpoint needs --depends FILE";
                return Err(Error::Usage(why.into()));
            }
            let own = std::env::current_exe().map_err(|error| {
                Error::Usage(format!("cannot find this program's file: {error}"))
            })?;
            checkpoint_fingerprint.add("the program", &program);
            checkpoint_fingerprint.add("the program's hash", file_hash(&own)?);
            checkpoint_fingerprint
                .add("--shard", shard.map_or("not given".to_owned(), |shard| shard.to_string()));
            checkpoint_fingerprint.extend(&fingerprint);
        }
        let checkpoint = checkpoint.map(Path::to_owned);
        let has_targets = !targets.is_empty();
        let split =
            Split { shard, checkpoint, fingerprint, checkpoint_fingerprint, has_targets, program };
        Ok(Self { split, ..self })
    }

    /// Removes the audit's checkpoint, if it has one. Call it once the report has been written.
    pub fn remove_checkpoint(&self) -> Result<(), Error> {
        let Some(path) = self.split.checkpoint() else { return Ok(()) };
        match std::fs::remove_file(path) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::Checkpoint {
                path: path.display().to_string(),
                reason: error.to_string(),
            }),
            _ => Ok(()),
        }
    }
}
