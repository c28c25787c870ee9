//! Targets, comparison and reports.
//!
//! A target lists its [`Probe`]s, and a [`Request`] makes a [`Plan`] of them. For each batch of
//! [`Cases`], a [`Tally`] compares the target's results with the right answers. A finished tally
//! is a [`Check`], and the checks make a [`Report`].

mod accuracy;
mod baseline;
mod bound;
mod cases;
mod course;
pub mod cpu;
pub mod cuda;
mod diagnosis;
mod divide;
mod error;
pub mod foreign;
pub mod fuzz;
mod host;
mod lineup;
mod merge;
mod outcomes;
mod plan;
mod probe;
mod report;
mod request;
mod requested;
mod shard;
mod short_batches;
mod side_by_side;
mod stored;
mod subject;
mod sweep;
mod tally;
mod tolerance;
mod workers;

pub use baseline::Baseline;
pub use bound::{Bound, Domain, Metric};
pub use cases::Cases;
pub use diagnosis::{Cause, CauseCount, InputRange, Neighbour, Simplest, diagnose};
pub use error::Error;
pub use host::Host;
pub use merge::Merge;
pub use plan::{Plan, Task, choose_inputs};
pub use probe::{Configuration, Deviation, Probe, Promise};
pub use report::kept::{CSV_ROWS, Keep, Kept};
pub use report::{
    Check, Comparison, Disagreement, Example, Finding, Fuzzed, Invocation, Report, ShortBatches,
    TargetInfo, Verdict, Wordings, escape_controls, junit_error,
};
pub use request::Request;
pub use shard::{Ledger, Origin};
pub use side_by_side::side_by_side;
pub use subject::Subject;
pub use sweep::Worker;
pub use tally::Tally;
pub use tolerance::Tolerance;
