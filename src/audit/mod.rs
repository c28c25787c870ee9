//! The typed API for audits, which `runner`, [`crate::audit()`] and the Python package all call.

mod config;
mod files;
mod open;
mod outputs;
mod run;
mod suite;
mod target;

pub(crate) use config::nan_match;
pub use config::{AuditConfig, AuditKind};
pub use outputs::{ReportOutputs, StdoutFormat};

pub use suite::Suite;
pub use target::{TargetSpec, Targets};
