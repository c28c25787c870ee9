//! Two targets of any kinds: where they disagree, and which one is right.

mod compared;
mod comparison;

use std::ops::Range;
use std::path::PathBuf;

use allbits_float::Inputs;

use super::asking::Asker;
use super::{FloatMode, Implementation, Invocation, Outcomes, ResultFile, Setup, Threads};
use crate::cuda::{self, Device, Row};
use crate::{Check, Error, Host, Plan, Probe, Report, Request, TargetInfo, cpu};
pub(crate) use compared::Compared;
pub(crate) use comparison::summary;
pub use comparison::{Comparison, Disagreement};

/// Any target.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// This processor.
    Cpu,
    /// A GPU.
    Cuda(&'a dyn Device),
    /// Someone's code.
    Implementation(&'a dyn Implementation),
    /// Results that were computed elsewhere.
    File(&'a ResultFile),
}

impl<'a> Subject<'a> {
    /// Audits it alone.
    pub fn audit(self, request: &Request, host: &dyn Host) -> Result<Report, Error> {
        match self {
            Self::Cpu => cpu::audit(request, host),
            Self::Cuda(device) => cuda::audit(device, request, host),
            Self::Implementation(implementation) => super::audit(implementation, request, host),
            Self::File(file) => file.audit(request, host),
        }
    }

    pub(crate) fn target(self) -> TargetInfo {
        match self {
            Self::Cpu => cpu::target(),
            Self::Cuda(device) => cuda::target(device.card()),
            Self::Implementation(implementation) => implementation.target(),
            Self::File(file) => file.target(),
        }
    }

    /// As [`Implementation::files`].
    pub(crate) fn files(self) -> Result<Option<Vec<PathBuf>>, Error> {
        match self {
            Self::Cpu | Self::Cuda(_) => Ok(Some(Vec::new())),
            Self::Implementation(implementation) => Ok(implementation.files()),
            Self::File(file) => file.files().map(Some),
        }
    }

    /// A GPU's probes, for [`Subject::lineup`].
    pub(crate) fn rows(self) -> Vec<Row> {
        match self {
            Self::Cuda(device) => cuda::table(device.card().capability),
            _ => Vec::new(),
        }
    }

    pub(crate) fn lineup(self, rows: &'a [Row], request: &Request) -> Result<Lineup<'a>, Error> {
        let implementation = match self {
            Self::Cpu => return cpu::lineup(request),
            Self::Cuda(device) => return cuda::lineup(device, rows, request),
            Self::File(file) => return file.lineup(request),
            Self::Implementation(implementation) => implementation,
        };
        let (target, container) = (implementation.target(), request.container);
        let plan = super::plan(&target, request)?;
        let mut lineup = Lineup::new(target, plan, move |probe, (), _| {
            let setup = Setup { job: probe.job, rules: probe.rules, container };
            let mut asker = Asker::start(implementation, setup)?;
            let mut part = Outcomes::new(setup.job.to());
            Ok(Box::new(move |inputs, mut cases, outcomes| {
                outcomes.clear();
                while !cases.is_empty() {
                    let end =
                        cases.end.min(cases.start + implementation.batch_cases().max(1) as u64);
                    asker.ask(inputs, cases.start..end, &mut part)?;
                    outcomes.extend_from(&part, 0..part.results.len());
                    cases.start = end;
                }
                Ok(())
            }))
        });
        for contender in &mut lineup.contenders {
            contender.threads = implementation.threads();
            contender.invocation =
                Some(Invocation { command: implementation.invocation(), narrows: true });
        }
        Ok(lineup)
    }
}

/// Gives the outcomes of some cases of a set. A file has only its own set, and only in order.
pub(crate) type Fetch<'a> =
    Box<dyn FnMut(&Inputs, Range<u64>, &mut Outcomes) -> Result<(), Error> + 'a>;
type Open<'a> = Box<dyn Fn(&Inputs) -> Result<Fetch<'a>, Error> + Sync + 'a>;

/// One probe of any target.
pub(crate) struct Contender<'a> {
    pub probe: Probe,
    /// What it would run alone.
    pub inputs: Inputs,
    pub threads: Threads,
    pub invocation: Option<Invocation>,
    pub open: Open<'a>,
}

/// The probes of a target that a request selects.
pub(crate) struct Lineup<'a> {
    pub target: TargetInfo,
    pub contenders: Vec<Contender<'a>>,
    pub skipped: Vec<Check>,
}

impl<'a> Lineup<'a> {
    /// Every probe of a plan, which `open` starts on this thread.
    pub fn new<T: Copy + Sync + 'a>(
        target: TargetInfo,
        plan: Plan<T>,
        open: impl Fn(&Probe, T, &Inputs) -> Result<Fetch<'a>, Error> + Copy + Sync + 'a,
    ) -> Self {
        let mut contenders = Vec::new();
        for task in plan.tasks {
            for (probe, how) in task.probes {
                let (own, inputs, threads) =
                    (probe.clone(), task.inputs.clone(), Threads::UpTo(usize::MAX));
                let open: Open = Box::new(move |inputs| open(&own, how, inputs));
                contenders.push(Contender { probe, inputs, threads, invocation: None, open });
            }
        }
        Self { target, contenders, skipped: plan.skipped }
    }
}

impl Contender<'_> {
    /// Whether both were asked for the same, however their own rules then differ.
    pub fn matches(&self, other: &Self) -> bool {
        let asked = |Probe { job, rules, configuration, .. }: &Probe| {
            (*job, rules.round, rules.saturate, configuration.daz, configuration.ftz)
        };
        asked(&self.probe) == asked(&other.probe)
    }
}

/// Audits both targets, and compares each probe of one with those of the other that do the same.
pub fn side_by_side(
    subjects: [Subject; 2],
    request: &Request,
    host: &dyn Host,
) -> Result<Report, Error> {
    let rows = subjects.map(Subject::rows);
    let first = subjects[0].lineup(&rows[0], request)?.contenders;
    let second = subjects[1].lineup(&rows[1], request)?.contenders;
    // A file has no other results than it holds. Otherwise the smaller set is the quicker one.
    let is_file = subjects.map(|subject| matches!(subject, Subject::File(_)));
    let mut comparisons = Vec::new();
    for a in &first {
        for b in second.iter().filter(|b| a.matches(b)) {
            let is_smaller = a.inputs.count() <= b.inputs.count();
            let inputs =
                if is_file[0] || (is_smaller && !is_file[1]) { &a.inputs } else { &b.inputs };
            match FloatMode::plain(|| Compared::of([a, b], is_file, inputs, request, host)) {
                // Each side's own report says what it skipped.
                Err(Error::NoSource { .. }) => {}
                compared => comparisons.push(compared?),
            }
        }
    }
    if comparisons.is_empty() {
        return Err(Error::NothingInCommon);
    }
    let audit = |side: usize| {
        let baseline = request.baseline.as_ref().map(|baseline| baseline.of_side(side));
        subjects[side].audit(&Request { baseline, ..request.clone() }, host)
    };
    Ok(paired([audit(0)?, audit(1)?], comparisons))
}

/// One report of both sides' and of what comparing them found.
pub(crate) fn paired([first, second]: [Report; 2], compared: Vec<Compared>) -> Report {
    let mut report = first.beside(second);
    let shard = report.shard();
    report.comparisons = compared.iter().map(|compared| compared.shown(shard)).collect();
    report.notes.extend(summary(&report.comparisons));
    if let Some(pending) = report.pending_mut() {
        pending.compared = compared;
    }
    report
}
