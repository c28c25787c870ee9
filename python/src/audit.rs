//! An audit of one callable or of many.

use std::collections::BTreeMap;

use allbits::cli::runner::Embedded;
use allbits::float::{Round, Rules};
use allbits::runners::foreign::FloatMode;
use allbits::runners::{self, Check, Error, Probe, TargetInfo};
use anyhow::anyhow;
use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::callable::Callable;
use crate::job::{Job, container};
use crate::report::Report;
use crate::{AuditError, pool, refusal};

/// The options, and the checks so far.
#[pyclass(module = "allbits._native")]
pub struct Audit {
    runner: Embedded,
    command: String,
    pool: ThreadPool,
    checks: Vec<Check>,
}

#[pymethods]
impl Audit {
    /// `command` is what comes before the options when a failure is to be run again.
    #[new]
    fn new(options: Vec<String>, command: String, in_shell: bool) -> PyResult<Self> {
        let make = || -> anyhow::Result<Self> {
            let runner = Embedded::new(&options, !in_shell)?;
            if runner.host_ftz() && !FloatMode::IS_SUPPORTED {
                return Err(anyhow!("host_ftz needs an x86-64 or AArch64 processor"));
            }
            let command = command + if runner.host_ftz() { " --host-ftz" } else { "" };
            Ok(Self { pool: pool(runner.threads())?, runner, command, checks: Vec::new() })
        };
        FloatMode::plain(make).map_err(refusal)
    }

    #[staticmethod]
    fn help() -> String {
        Embedded::help()
    }

    fn selects(&self, name: &str, job: &Job) -> bool {
        FloatMode::plain(|| self.runner.selects(name, job.0))
    }

    /// Refuses a format or an operation that is asked for and is in none of the selected jobs, and
    /// lists each missing combination as skipped.
    fn match_names(&mut self, selected: Vec<PyRef<'_, Job>>) -> PyResult<()> {
        let request = self.runner.request();
        let rounds = if request.rounds.is_empty() { &[Round::Rne] } else { &request.rounds[..] };
        let each = selected.iter().flat_map(|job| rounds.iter().map(|&round| (job.0, round)));
        self.checks.extend(request.unmatched(&each.collect::<Vec<_>>()).map_err(refusal)?);
        Ok(())
    }

    /// Whether the options leave a job with a single case.
    fn is_one_case(&self, job: &Job) -> PyResult<bool> {
        let inputs = FloatMode::plain(|| runners::choose_inputs(self.runner.request(), job.0, 1));
        Ok(inputs.map_err(refusal)?.count() == 1)
    }

    fn skip(&mut self, name: &str, job: &Job, reason: &str) {
        self.checks.push(Check::skipped(&Probe::new(name, name, job.0, Rules::default()), reason));
    }

    /// `among` is how many jobs a library has in this audit.
    fn check(
        &mut self,
        name: &str,
        job: &Job,
        function: &Bound<'_, PyAny>,
        left_aligned: bool,
        among: Option<usize>,
    ) -> PyResult<()> {
        let (runner, job, own) = (&self.runner, job.0, FloatMode::current());
        let callable = Callable {
            name,
            command: &self.command,
            function,
            container: container(left_aligned),
            mode: if runner.host_ftz() { own.flushing() } else { own },
        };
        match callable.serve(&self.pool, |remote| runner.checks(remote, job, among))? {
            (Ok(checks), None) => self.checks.extend(checks),
            (Ok(_), Some(raised)) => return Err(raised),
            (Err(error @ Error::Target { .. }), raised) => {
                let py = function.py();
                let error = AuditError::new_err(format!("{:#}", anyhow!(error)));
                error.set_cause(py, raised.filter(|cause| !cause.is_instance_of::<AuditError>(py)));
                return Err(error);
            }
            (Err(error), _) => return Err(refusal(error)),
        }
        Ok(())
    }

    /// Sums up the checks so far. `reword` may replace each command that reproduces a failure.
    fn report(
        &mut self,
        name: String,
        description: String,
        details: BTreeMap<String, String>,
        reword: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Report> {
        let flushing = if self.runner.host_ftz() { ", with the processor flushing" } else { "" };
        let target = TargetInfo { name, description: description + flushing, details };
        let checks = std::mem::take(&mut self.checks);
        let sum_up = || runners::Report::new(target, self.runner.request(), checks);
        let mut report = FloatMode::plain(sum_up).map_err(refusal)?;
        if let Some(reword) = reword {
            report.reword(|command| reword.call1((command,))?.extract())?;
        }
        Ok(Report(report))
    }

    fn deliver(&self, report: &Report) -> PyResult<()> {
        FloatMode::plain(|| self.runner.deliver(&report.0)).map_err(refusal)
    }
}
