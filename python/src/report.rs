//! A finished audit, in each of its forms.

use allbits::runners;
use allbits::runners::foreign::FloatMode;
use anyhow::bail;
use pyo3::prelude::*;

use crate::value_error;

/// What an audit found.
#[pyclass(frozen, module = "allbits._native")]
pub struct Report(pub runners::Report);

#[pymethods]
impl Report {
    #[getter]
    fn passed(&self) -> bool {
        self.0.passed()
    }

    #[getter]
    fn has_failure(&self) -> bool {
        self.0.has_failure()
    }

    fn render(&self, form: &str) -> PyResult<String> {
        let render = || {
            Ok(match form {
                "json" => self.0.json(),
                "text" => self.0.table(false),
                "html" => self.0.html(),
                "fragment" => self.0.html_fragment(),
                "junit" => self.0.junit(),
                "csv" => self.0.csv(),
                _ => bail!("the forms are json, html, junit, csv and text, not {form:?}"),
            })
        };
        FloatMode::plain(render).map_err(value_error)
    }
}
