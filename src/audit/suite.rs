//! An audit of many implementations, each of one job, that ends in one report.

use allbits_float::{Job, Round, Rules};

use allbits_runners::{
    Audit, Error, Host, Probe, Report, Request, Skipped, Target, TargetInfo, choose_inputs,
};
use anyhow::{Result, ensure};

use super::{AuditConfig, AuditKind, ReportOutputs, Targets};
use crate::BuiltinHost;

/// A library has hundreds of jobs, so by default a job with more cases runs only its edge cases.
const MAX_EXHAUSTIVE_CASES: u64 = 1 << 24;

/// Collects the checks of several implementations, such as the functions of a library, into one
/// report. The caller brings one implementation at a time.
///
/// ```
/// use allbits::float::{Format, Job, Op};
/// use allbits::runners::{TargetInfo, foreign::Closure};
/// use allbits::{AuditConfig, BuiltinHost, Suite};
///
/// let mut suite = Suite::new(AuditConfig::default())?;
/// let neg = Closure::new("neg", |x: u16| x ^ 0x8000);
/// suite.run(&neg, Job::new(Format::FP16, Op::Neg, None)?, &BuiltinHost)?;
/// suite.skip("sqrt", Job::new(Format::FP16, Op::Sqrt, None)?, "not written yet");
/// let report = suite.finish(TargetInfo { name: "mine".into(), ..TargetInfo::default() })?;
/// assert_eq!(report.checks().len(), 2);
/// # Ok::<(), anyhow::Error>(())
/// ```
pub struct Suite {
    request: Request,
    outputs: ReportOutputs,
    /// How many implementations [`Self::plan`] announced.
    planned: Option<usize>,
    audit: Audit,
}

impl Suite {
    /// Checks the settings, which may name a shard, but no checkpoint and no other [`AuditKind`].
    pub fn new(config: AuditConfig) -> Result<Self> {
        config.check()?;
        ensure!(
            config.kind == AuditKind::InputSets && config.checkpoint.is_none(),
            "a suite cannot be fuzzed, self-tested or saved in a checkpoint"
        );
        let request = config.final_request(&Targets::default(), &[], &BuiltinHost)?;
        Ok(Self {
            audit: Audit::new(&request, &BuiltinHost)?,
            request,
            outputs: config.outputs,
            planned: None,
        })
    }

    /// Whether the request selects the implementation of `job` that is called `name`.
    pub fn selects(&self, name: &str, job: Job) -> bool {
        let by_name = Request { text: self.request.text.clone(), ..Request::default() };
        self.request.matches_job(job)
            && by_name.matches(&Probe::new(name, name, job, Rules::default()))
    }

    /// Whether the request narrows `job` to a single case.
    pub fn has_one_case(&self, job: Job) -> Result<bool, Error> {
        Ok(choose_inputs(&self.request, job, 1)?.count() == 1)
    }

    /// Announces the job of each selected implementation of a library. The implementations then
    /// share the limit on CSV rows, and by default a job of over 2^24 cases runs its edge cases.
    ///
    /// A requested format or operation that none of the jobs has is an error. A requested
    /// combination that none has is listed in the report as skipped.
    pub fn plan(&mut self, jobs: &[Job]) -> Result<(), Error> {
        let rounds = match &self.request.rounds[..] {
            [] => &[Round::Rne],
            rounds => rounds,
        };
        let pairs = jobs.iter().flat_map(|&job| rounds.iter().map(move |&round| (job, round)));
        self.audit.require(&self.request, &pairs.collect::<Vec<_>>())?;
        self.planned = Some(jobs.len());
        Ok(())
    }

    /// Audits one implementation of `job`, and keeps its checks for the report.
    pub fn run(
        &mut self,
        implementation: &dyn Target,
        job: Job,
        host: &dyn Host,
    ) -> Result<(), Error> {
        let mut request = Request {
            formats: vec![job.format()],
            ops: vec![job.op()],
            to: vec![job.to()],
            ..self.request.clone()
        };
        if let Some(planned) = self.planned {
            let inputs = choose_inputs(&self.request, job, MAX_EXHAUSTIVE_CASES)?;
            request.inputs = inputs.selection().kind;
            request.csv_rows = request.csv_rows.div_ceil(planned.max(1));
        }
        self.audit.run(implementation, &request, host)
    }

    /// Lists the implementation of `job` that is called `name` in the report as skipped.
    pub fn skip(&mut self, name: &str, job: Job, reason: &str) {
        self.audit.skip(Skipped::new(&Probe::new(name, name, job, Rules::default()), reason));
    }

    /// Moves the checks so far into a report on `target`, and delivers the report to the outputs.
    pub fn finish(&mut self, target: TargetInfo) -> Result<Report> {
        let report = self.audit.report(target, &self.request)?;
        self.outputs.deliver(&report)?;
        Ok(report)
    }
}
