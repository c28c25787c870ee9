//! `allbits._native`, whose types are in `allbits/_native.pyi`.
//!
//! Arrays cross as bytes, and options as a dict of keywords. Only the Python side knows dtypes.

mod audit;
mod callable;
mod column;
mod job;
mod keywords;
mod program;
mod report;
mod solver;

use allbits::options::ThreadOptions;
use pyo3::PyErr;
use pyo3::exceptions::{PyException, PyValueError};
use rayon::ThreadPool;

pyo3::create_exception!(
    allbits,
    AuditError,
    PyException,
    "The callable raised, or returned something other than one result for each case."
);

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::job::{Job, word};
    #[pymodule_export]
    use super::{
        AuditError,
        audit::Audit,
        program::{allbits_main, check_runner_files, runner_main},
        report::Report,
        solver::Solver,
    };

    #[pymodule_export]
    const OPEN: u8 = allbits::float::Answers::OPEN;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

/// A thread pool for one call. A global pool would have one size for ever, and would hang after a
/// fork.
///
/// New threads inherit the floating-point mode, so call this inside `FloatMode::plain`.
fn pool(options: &ThreadOptions) -> anyhow::Result<ThreadPool> {
    // Once glibc has freed a block this large, it stops handing each batch's arrays back to the
    // kernel. Faulting the pages in again can cost more than all the work on the arrays.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
    options.pool()
}

/// A `ValueError` with the message of `error` and of its causes.
fn value_error(error: impl Into<anyhow::Error>) -> PyErr {
    PyValueError::new_err(format!("{:#}", error.into()))
}
