//! Audits of anyone's implementation: a closure, a shared library, a program or a file of results.
//!
//! Each way in is an [`Implementation`], which can be asked about any cases, or a recording, which
//! can only be read. Either becomes a [`Trial`], and from there on they are treated alike.

mod asking;
mod closure;
mod file;
mod float_mode;
mod implementation;
mod library;
pub(crate) mod named_files;
mod options;
mod program;
mod supervised;
mod text;
mod trial;
mod words;

use allbits_float::{Job, Profile, Round, Rules};

use asking::Asking;
pub use closure::{Closure, Function, Returned, Word};
pub use file::ResultFile;
pub use float_mode::FloatMode;
pub use implementation::{Failure, Implementation, Session, Setup};
pub use library::{Library, Signature, WORKER_ARGUMENT, serve};
pub use options::Options;
pub use program::Program;
pub use text::{TextError, WholeLines};
use trial::Trial;
pub(crate) use trial::uneven_flags;
pub use words::Spacing;

use crate::lineup::Lineup;
pub use crate::outcomes::Outcomes;
use crate::report::Invocation;
pub use crate::workers::Threads;
use crate::{Check, Error, Host, Plan, Probe, Report, Request, TargetInfo};

/// By default a job of up to this many cases runs them all, and a larger one runs `edges`.
const EXHAUSTIVE_UP_TO: u64 = 1 << 32;

/// Holds an implementation to what the request states: one check for each job and rounding mode.
pub fn audit(
    implementation: &dyn Implementation,
    request: &Request,
    host: &dyn Host,
) -> Result<Report, Error> {
    Report::new(implementation.target(), request, checks(implementation, request, host)?)
}

/// The checks of [`audit`], for a report on several implementations.
pub fn checks(
    implementation: &dyn Implementation,
    request: &Request,
    host: &dyn Host,
) -> Result<Vec<Check>, Error> {
    FloatMode::plain(|| {
        let mut checks = Vec::new();
        let Plan { tasks, skipped } = plan(&implementation.target(), request)?;
        let shards = request.ledger.shards();
        for task in tasks {
            for (probe, ()) in &task.probes {
                let container = implementation.container(request.container);
                let setup = Setup { container, ..Setup::of(probe, request) };
                let asking = Asking { implementation, setup, inputs: &task.inputs, shards };
                let mut trial = Trial::new(probe, &asking, task.file.as_ref(), host)?;
                if task.own_cases() > EXHAUSTIVE_UP_TO {
                    trial.sample(&request.ledger)?;
                }
                let invocation = Invocation { command: implementation.invocation(), narrows: true };
                checks
                    .push(Check { invocation: Some(invocation), ..trial.check(&request.ledger)? });
            }
        }
        checks.extend(skipped);
        Ok(checks)
    })
}

/// The probes that the request states, to be run one by one.
pub(crate) fn lineup<'a>(
    implementation: &'a dyn Implementation,
    request: &Request,
) -> Result<Lineup<'a>, Error> {
    let (target, container) =
        (implementation.target(), implementation.container(request.container));
    let plan = plan(&target, request)?;
    let mut lineup = Lineup::new(target, plan, move |probe, (), _| {
        asking::fetch(
            implementation,
            Setup { job: probe.job, rules: probe.target_rules(), container },
        )
    });
    for contender in &mut lineup.contenders {
        contender.threads = implementation.threads();
        contender.lone_cases = implementation.lone_cases();
        contender.invocation =
            Some(Invocation { command: implementation.invocation(), narrows: true });
    }
    Ok(lineup)
}

/// Here the options do not select among probes: they state what is expected, so they make them.
fn plan(target: &TargetInfo, request: &Request) -> Result<Plan<()>, Error> {
    let name = target.name.split_once(':').map_or(&*target.name, |(_, rest)| rest);
    let name = if name.contains(' ') { name } else { name.rsplit('/').next().unwrap_or(name) };
    if request.profile.zip(request.expect).is_some_and(|(profile, expect)| profile != expect) {
        return Err(Error::Usage("on this target --profile and --expect have to agree".to_owned()));
    }
    let plain = Rules::of(request.profile.or(request.expect).unwrap_or(Profile::Ieee));
    let rules = Rules {
        daz: request.daz == Some(true),
        ftz: request.ftz == Some(true),
        saturate: request.saturate,
        tininess: request.tininess.unwrap_or(plain.tininess),
        ..plain
    };
    let rounds = if request.rounds.is_empty() { &[Round::Rne] } else { &request.rounds[..] };
    let probes = jobs(request)?.into_iter().flat_map(|job| {
        rounds.iter().map(move |&round| (Probe::new(name, name, job, rules.rounding(round)), ()))
    });
    Plan::new(&Request { text: None, expect: None, ..request.clone() }, probes, EXHAUSTIVE_UP_TO)
}

fn jobs(request: &Request) -> Result<Vec<Job>, Error> {
    if request.formats.is_empty() || request.ops.is_empty() {
        return Err(Error::Usage("this target needs --format and --op".to_owned()));
    }
    let results: Vec<_> = request.to.iter().copied().map(Some).collect();
    let results = if results.is_empty() { vec![None] } else { results };
    let mut jobs = Vec::new();
    for &format in &request.formats {
        for &op in &request.ops {
            for &to in &results {
                jobs.push(Job::new(format, op, to)?);
            }
        }
    }
    Ok(jobs)
}
