//! `allbits._native`, whose types are in `allbits/_native.pyi`.
//!
//! Arrays cross as bytes, and options as the words of a command line. Dtypes are Python's business.

mod audit;
mod callable;
mod job;
mod program;
mod report;
mod solver;
mod words;

use allbits::cli::options::ThreadOptions;
use pyo3::PyErr;
use pyo3::exceptions::{PyException, PyValueError};
use rayon::{ThreadPool, ThreadPoolBuilder};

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

/// Threads for one call. A global pool would have one size for ever, and would hang after a fork.
///
/// They inherit the floating-point mode, so call this in the plain one.
fn pool(options: &ThreadOptions) -> anyhow::Result<ThreadPool> {
    // Once glibc has freed a block this large, it stops handing each batch's arrays back to the
    // kernel. Faulting them in again can cost more than all the work on them.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
    Ok(ThreadPoolBuilder::new().num_threads(options.threads.map_or(0, usize::from)).build()?)
}

/// A `ValueError` for a request that makes no sense.
fn refusal(error: impl Into<anyhow::Error>) -> PyErr {
    let error = error.into();
    PyValueError::new_err(match error.downcast_ref::<clap::Error>() {
        // The paragraphs after the first are advice for a shell.
        Some(usage) => {
            let text = usage.to_string();
            text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ").to_owned()
        }
        None => format!("{error:#}"),
    })
}
