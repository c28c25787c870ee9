//! The host of an audit that a test runs through `allbits::runners`.

use allbits::runners::{Error, Host};
use allbits_float::{Job, Reference, Source};

/// It has the answers of this build, and shows nothing.
pub struct Answering;

impl Host for Answering {
    fn source(&self, job: Job) -> Result<Box<dyn Source>, Error> {
        Ok(allbits::source(job).unwrap())
    }

    fn reference(&self, job: Job) -> Option<Box<dyn Reference>> {
        allbits::reference(job)
    }
}
