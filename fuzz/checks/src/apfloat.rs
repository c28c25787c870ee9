//! Results and flags against rustc_apfloat, in each of its rounding modes.

use std::sync::LazyLock;

use allbits_float::Job;
use allbits_testkit::apfloat::{Comparison, comparisons};
use arbitrary::Unstructured;

use crate::draw;

static COMPARISONS: LazyLock<Vec<(Job, Comparison)>> = LazyLock::new(comparisons);

/// Takes a job and its cases from `bytes`.
pub fn check(bytes: &[u8]) {
    let bytes = &mut Unstructured::new(bytes);
    let &(job, compare) = draw::one_of(bytes, &COMPARISONS);
    compare(&draw::cases(bytes, job));
}
