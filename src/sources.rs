//! Where a job's exact values come from, in builds with MPFR and without.

use allbits_float::{Job, Reference, Source};

/// The fastest source of a job's exact values, which a [`allbits_float::Solver`] rounds to answers.
///
/// Without the feature `mpfr`, this fails unless the operation needs no MPFR or has a published
/// set.
pub fn source(job: Job) -> anyhow::Result<Box<dyn Source>> {
    #[cfg(feature = "mpfr")]
    return Ok(allbits_gen::fastest(job));
    #[cfg(not(feature = "mpfr"))]
    match allbits_float::Exact::new(job) {
        Some(exact) => Ok(Box::new(exact)),
        None => match allbits_vectors::published::table(job) {
            Some(table) => Ok(Box::new(table)),
            None => anyhow::bail!(
                "{job} is in no published set, and this build lacks the feature `mpfr` to compute it"
            ),
        },
    }
}

/// A high-precision reference for measuring errors, or `None` without the feature `mpfr`.
#[cfg_attr(not(feature = "mpfr"), expect(unused_variables))]
pub fn reference(job: Job) -> Option<Box<dyn Reference>> {
    #[cfg(feature = "mpfr")]
    return Some(Box::new(allbits_gen::Oracle::new(job)));
    #[cfg(not(feature = "mpfr"))]
    None
}
