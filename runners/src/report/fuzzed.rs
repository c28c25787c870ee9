//! What fuzzing adds to a report.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Example;
use crate::Cause;

/// What fuzzing adds to a check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[allow(missing_docs, reason = "docs/fuzzing.md describes each key")]
pub struct Fuzzed {
    pub seed: u64,
    pub replayed: u64,
    pub first_failure: Option<u64>,
    pub failures_by_kind: BTreeMap<&'static str, u64>,
    pub findings: Vec<Finding>,
}

/// The simplest failing case that was found for one of a check's causes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[allow(missing_docs, reason = "docs/fuzzing.md describes each key")]
pub struct Finding {
    pub kind: Cause,
    pub detail: String,
    #[serde(flatten)]
    pub example: Example,
}
