//! The ready-made host of an audit.

use allbits_float::{Job, Reference, Source};
use allbits_runners::{Error, Host};

/// Gives an audit the correct answers that this build can compute, and shows no progress.
#[derive(Clone, Copy, Debug, Default)]
pub struct BuiltinHost;

impl Host for BuiltinHost {
    fn source(&self, job: Job) -> Result<Box<dyn Source>, Error> {
        crate::source(job)
            .map_err(|_| Error::NoSource { job, reason: "this build lacks MPFR".to_owned() })
    }

    fn reference(&self, job: Job) -> Option<Box<dyn Reference>> {
        crate::reference(job)
    }
}
