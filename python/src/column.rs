//! Columns of operands or results, as they pass to and from Python.

use allbits::float::{Batch, Format};
use allbits::vectors::export::Container;
use allbits::vectors::raw;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

/// One operand, or the result, of each case of a batch.
pub enum Column {
    /// Little-endian words.
    Words(Vec<u8>),
    /// Decimal numbers.
    Texts(Vec<String>),
}

impl Column {
    /// The operands of a batch, as words of the container. `is_aligned` says that its patterns
    /// are already aligned as the container requires.
    pub fn all_of(batch: &Batch, container: Container, is_aligned: bool) -> Vec<Self> {
        let column = |(patterns, format)| {
            if format == Format::Decimal {
                return Self::Texts(batch.texts().to_vec());
            }
            let shift = if is_aligned { 0 } else { container.shift(format) };
            let mut words = Vec::new();
            raw::append(patterns, shift, container.word(format).bytes(), &mut words);
            Self::Words(words)
        };
        batch.columns().iter().zip(batch.job().operand_formats()).map(column).collect()
    }
}

/// Python gets memory of its own, which it may change or keep.
impl<'py> IntoPyObject<'py> for Column {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        match self {
            Self::Words(words) => Ok(PyByteArray::new(py, &words).into_any()),
            Self::Texts(texts) => texts.into_pyobject(py),
        }
    }
}

/// A copy of an array of bytes.
pub fn bytes_of(array: &Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
    pyo3::buffer::PyBuffer::<u8>::get(array)?.to_vec(array.py())
}
