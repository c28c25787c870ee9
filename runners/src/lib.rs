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
mod error;
pub mod foreign;
pub mod fuzz;
mod host;
mod plan;
mod probe;
mod report;
mod request;
mod shard;
mod stored;
mod sweep;
mod tally;
mod tolerance;

pub use baseline::Baseline;
pub use bound::{Bound, Domain, Metric};
pub use cases::Cases;
pub use diagnosis::{Cause, CauseCount, InputRange, Neighbour, Simplest, diagnose};
pub use error::Error;
pub use host::Host;
pub use plan::{Plan, Task, choose_inputs};
pub use probe::{Configuration, Deviation, Probe, Promise};
pub use report::kept::{CSV_ROWS, Keep, Kept};
pub use report::{Check, Example, Report, TargetInfo, Verdict, Wordings};
pub use request::Request;
pub use shard::{Ledger, Merge, Origin};
pub use sweep::Worker;
pub use tally::Tally;
pub use tolerance::Tolerance;
