//! Turns a request into one for a shard, or one that is saved as it goes.

use std::path::Path;

use allbits_vectors::Shard;
use allbits_vectors::hash::hash_of_file;

use crate::foreign::named_files::with_libraries;
use crate::shard::{Checkpoint, Terms, program};
use crate::{CSV_ROWS, Error, Host, Ledger, Request, Subject};

impl Request {
    /// Makes it a request for one shard of an audit of `subjects`, or for an audit that is saved in
    /// a checkpoint and resumed from it, or both. It is then good for one audit.
    ///
    /// A shard keeps plots and rows, which its merge may be asked for.
    pub fn divide(
        mut self,
        (shard, checkpoint): (Option<Shard>, Option<&Path>),
        subjects: &[Subject],
        host: &dyn Host,
    ) -> Result<Self, Error> {
        if shard.is_none() && checkpoint.is_none() {
            return Ok(self);
        } else if shard.is_some() {
            self.plots = true;
            self.csv_rows = if self.csv_rows == 0 { CSV_ROWS } else { self.csv_rows };
        }
        let (program, mut options, mut files) = (program(host), Terms::default(), Terms::default());
        options.add_options(&self);
        let mut is_known = !subjects.is_empty();
        for &subject in subjects {
            if let Subject::Implementation(target) = subject
                && target.has_unlisted_files()
                && self.depends.is_empty()
            {
                return Err(Error::Usage(format!(
                    "{} may run other code, and shards or a checkpoint would miss a change in that: \
                     add --depends FILE for each script, program or image that its results come from",
                    target.target().name
                )));
            }
            let own = subject.files()?;
            is_known &= own.is_some();
            own.iter().flatten().try_for_each(|path| files.add_file(path))?;
        }
        // Neither the order of the options nor a machine's folders make another audit.
        let mut depends = self.depends.clone();
        depends.sort_by(|one, other| one.file_name().cmp(&other.file_name()));
        is_known |= !depends.is_empty();
        depends.into_iter().flat_map(with_libraries).try_for_each(|path| files.add_file(&path))?;
        let open = |path| {
            if subjects.iter().any(|subject| matches!(subject, Subject::File(_))) {
                return Err(Error::Usage(
                    "a file is read in one go, so it takes no --checkpoint".into(),
                ));
            } else if !is_known {
                let why = "nothing would show a change in this target, so a checkpoint needs --depends FILE";
                return Err(Error::Usage(why.into()));
            }
            let mut terms = Terms::default();
            terms.add("the program", &program);
            let own = std::env::current_exe().and_then(|path| hash_of_file(&path));
            let unreadable =
                |error| Error::Usage(format!("cannot read this program's file: {error}"));
            terms.add("the program's hash", own.map_err(unreadable)?);
            terms.add("--shard", shard.map_or("not given".to_owned(), |shard| shard.to_string()));
            terms.extend(&options);
            subjects.iter().for_each(|subject| terms.add_target(&subject.target()));
            terms.extend(&files);
            Checkpoint::open(path, terms)
        };
        let checkpoint = checkpoint.map(open).transpose()?;
        Ok(Self { ledger: Ledger::open(shard, program, options, files, checkpoint), ..self })
    }
}
