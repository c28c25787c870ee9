//! The two programs, for the package's scripts.

use std::ffi::OsString;
use std::io::{self, Write};
use std::panic::{self, UnwindSafe};

use allbits::cli::{commands, runner};
use pyo3::prelude::*;

/// The exit status of a Rust program that panics. Python would give 1, which means a wrong result.
const PANICKED: u8 = 101;

/// Runs `allbits`, and returns its exit status.
#[pyfunction]
pub fn allbits_main(python: Python, words: Vec<OsString>) -> u8 {
    as_program(python, || commands::main(words))
}

/// Runs `runner`, and returns its exit status.
#[pyfunction]
pub fn runner_main(python: Python, words: Vec<OsString>, runner_command: Vec<OsString>) -> u8 {
    as_program(python, || runner::main(words, Some(runner_command)))
}

/// Checks a command line of `runner` and its output files, and returns the target's files.
#[pyfunction]
pub fn check_runner_files(options: Vec<String>) -> PyResult<Vec<OsString>> {
    let files = runner::check_files(&options).map_err(crate::value_error)?;
    Ok(files.into_iter().map(Into::into).collect())
}

/// Runs `main` as Rust's start-up code would: a panic becomes an exit status, and stdout is
/// flushed.
fn as_program(python: Python, main: impl FnOnce() -> u8 + Send + UnwindSafe) -> u8 {
    python.detach(|| {
        let status = panic::catch_unwind(main).unwrap_or(PANICKED);
        let _ = io::stdout().flush();
        status
    })
}
