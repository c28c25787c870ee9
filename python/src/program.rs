//! The two programs, for the package's scripts.

use std::ffi::OsString;
use std::io::{self, Write};
use std::panic::{self, UnwindSafe};

use allbits::cli::{commands, runner};
use pyo3::prelude::*;

/// The status of a Rust program that panics. Python's own would be 1, a conformance failure.
const PANICKED: u8 = 101;

/// Runs `allbits`, and returns its exit status.
#[pyfunction]
pub fn allbits_main(python: Python, words: Vec<OsString>) -> u8 {
    as_program(python, || commands::main(words))
}

/// Runs `runner`, and returns its exit status.
#[pyfunction]
pub fn runner_main(python: Python, words: Vec<OsString>, own_command: Vec<OsString>) -> u8 {
    as_program(python, || runner::main(words, Some(own_command)))
}

/// Checks the outputs of `runner`'s options, and returns the files that they name as the target.
#[pyfunction]
pub fn check_runner_files(options: Vec<String>) -> PyResult<Vec<OsString>> {
    let files = runner::check_files(&options).map_err(crate::refusal)?;
    Ok(files.into_iter().map(Into::into).collect())
}

/// Does what Rust's own start-up code does around `main`.
fn as_program(python: Python, main: impl FnOnce() -> u8 + Send + UnwindSafe) -> u8 {
    python.detach(|| {
        let status = panic::catch_unwind(main).unwrap_or(PANICKED);
        let _ = io::stdout().flush();
        status
    })
}
