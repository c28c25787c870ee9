//! The targets that run someone's own code or read their results: a closure, a shared library, a
//! program or a file.
//!
//! To audit other code, implement [`Implementation`] and pass it to [`audit`].

mod closure;
mod file;
mod implementation;
mod library;
mod named_files;
mod options;
mod program;
mod session;

use allbits_float::{Flags, Job, Profile, Round, Rules};
pub use allbits_os::FloatMode;

pub use crate::audit::audit;
use crate::error::Error;
use crate::plan::{Plan, Task};
use crate::probe::Probe;
use crate::request::Request;
use crate::target::TargetInfo;
pub use crate::target::{Outcomes, Threads};
pub use closure::{Closure, Function, Returned, Word};
pub use file::ResultFile;
pub use implementation::{Failure, Implementation, Session, Setup};
pub use library::{Library, Signature, WORKER_ARGUMENT, serve};
pub use options::Options;
pub use program::Program;

/// By default a job with up to this many cases runs them all, and a larger one runs `edges`.
const EXHAUSTIVE_UP_TO: u64 = 1 << 32;

/// A plan with one task for each job and rounding mode of the request. These targets have no table
/// of probes, so the options state what is expected of them.
fn plan_from_options(target: &TargetInfo, request: &Request) -> Result<Plan, Error> {
    let name = target.name.split_once(':').map_or(&*target.name, |(_, rest)| rest);
    let name = if name.contains(' ') { name } else { name.rsplit('/').next().unwrap_or(name) };
    if request.profile.zip(request.expect).is_some_and(|(profile, expect)| profile != expect) {
        return Err(Error::Usage("on this target --profile and --expect have to agree".to_owned()));
    }
    let profile_rules = Rules::of(request.profile.or(request.expect).unwrap_or(Profile::Ieee));
    let rules = Rules {
        daz: request.daz == Some(true),
        ftz: request.ftz == Some(true),
        saturate: request.saturate,
        tininess: request.tininess.unwrap_or(profile_rules.tininess),
        ..profile_rules
    };
    let rounds = if request.rounds.is_empty() { &[Round::Rne] } else { &request.rounds[..] };
    let probes = requested_jobs(request)?.into_iter().flat_map(|job| {
        rounds.iter().map(move |&round| Probe::new(name, name, job, rules.rounding(round)))
    });
    let request = Request { text: None, expect: None, ..request.clone() };
    let mut plan = Plan::new(&request, probes, EXHAUSTIVE_UP_TO)?;
    for task in std::mem::take(&mut plan.tasks) {
        let alone = |probe| Task { is_required: true, ..task.only(probe) };
        plan.tasks.extend((0..task.probes.len()).map(alone));
    }
    Ok(plan)
}

fn requested_jobs(request: &Request) -> Result<Vec<Job>, Error> {
    if request.formats.is_empty() || request.ops.is_empty() {
        return Err(Error::Usage("this target needs --format and --op".to_owned()));
    }
    let result_formats: Vec<_> = request.to.iter().copied().map(Some).collect();
    let result_formats = if result_formats.is_empty() { vec![None] } else { result_formats };
    let mut jobs = Vec::new();
    for &format in &request.formats {
        for &op in &request.ops {
            for &to in &result_formats {
                jobs.push(Job::new(format, op, to)?);
            }
        }
    }
    Ok(jobs)
}

/// Finds the first case whose flags have a bit that is no flag, and returns its index and a
/// message. Such a bit shows that the flags are in another encoding.
fn find_invalid_flags(flags: &[u8]) -> Option<(usize, String)> {
    if flags.iter().fold(0, |any, flags| any | flags) <= Flags::ALL.0 {
        return None;
    }
    let index = flags.iter().position(|&flags| flags > Flags::ALL.0)?;
    let flags = Flags(flags[index]);
    Some((index, format!("it gave the flags {flags}, but flags are from 00 to {}", Flags::ALL)))
}
