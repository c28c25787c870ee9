//! What an audit needs from the program that runs it.

use std::ops::Range;
use std::path::Path;

use allbits_float::{Job, Reference, Source};

use crate::error::Error;

/// The program that runs an audit. It supplies the right answers, which may need MPFR, and may
/// show progress.
pub trait Host: Sync {
    /// Returns an evaluator of the job's exact values, or [`Error::NoSource`].
    fn source(&self, job: Job) -> Result<Box<dyn Source>, Error>;

    /// Returns a high-precision evaluator for single cases. Without one, errors are measured only
    /// to within half an ulp.
    fn reference(&self, job: Job) -> Option<Box<dyn Reference>>;

    /// Lets the host estimate how long a run of `cases` will take. It may call `work` on any
    /// ranges of `chunk_cases` cases that start at a multiple of that number.
    fn sample(
        &self,
        _cases: u64,
        _chunk_cases: u64,
        _work: &mut dyn FnMut(Range<u64>) -> Result<(), Error>,
    ) {
    }

    /// Announces `total` more steps of work. Any estimates for that work have been offered already.
    fn begin(&self, _total: u64) {}

    /// Names the work that is starting.
    fn stage(&self, _label: &str) {}

    /// Reports that `steps` more steps are done.
    fn advance(&self, _steps: u64) {}

    /// Reports that the audit continues from the checkpoint at `path`.
    fn resumed(&self, _path: &Path) {}
}

/// The evaluators that give the right answers for one job.
pub(crate) struct Oracle {
    pub source: Box<dyn Source>,
    pub reference: Option<Box<dyn Reference>>,
}

impl Oracle {
    pub fn new(job: Job, host: &dyn Host) -> Result<Self, Error> {
        Ok(Self { source: host.source(job)?, reference: host.reference(job) })
    }
}
