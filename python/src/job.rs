//! Resolves the names of formats and operations.

use allbits::float::{self, Format};
use allbits::vectors::export::Container;
use pyo3::prelude::*;

use crate::value_error;

/// An operation with its formats.
#[pyclass(frozen, module = "allbits._native")]
pub struct Job(pub float::Job);

#[pymethods]
impl Job {
    /// `given` is how many operands a case has, or 0 for the usual number.
    #[new]
    fn new(format: &str, op: &str, to: Option<&str>, given: usize) -> PyResult<Self> {
        let parse = || {
            let job =
                float::Job::new(format.parse()?, op.parse()?, to.map(str::parse).transpose()?)?;
            if given == 0 { Ok(job) } else { job.with_arity(given) }
        };
        parse().map(Self).map_err(value_error)
    }

    #[getter]
    fn operands(&self) -> Vec<String> {
        self.0.operand_formats().map(|format| format.to_string()).collect()
    }

    #[getter]
    fn to(&self) -> String {
        self.0.to().to_string()
    }
}

pub fn container(left_aligned: bool) -> Container {
    if left_aligned { Container::Fp32 } else { Container::Bare }
}

/// Describes the word that holds a format's patterns: the word's format, its size in bytes, and how
/// many unused bits lie below the pattern.
#[pyfunction]
pub fn word(format: &str, left_aligned: bool) -> PyResult<(String, usize, u32)> {
    let container = container(left_aligned);
    let format = format.parse::<Format>().map_err(value_error)?;
    let word = container.word(format);
    Ok((word.to_string(), word.bytes(), container.shift(format)))
}
