//! The target `cpu`: this processor's instructions, and the system's libm.

#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused))]
#[macro_use]
mod instruction;

#[cfg(target_arch = "aarch64")]
mod aarch64;
mod control;
mod kernel;
mod libm;
mod listed;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod other;
mod probes;
mod resize;
mod through_odd;
mod worker;
#[cfg(target_arch = "x86_64")]
mod x86;

#[cfg(target_arch = "aarch64")]
use aarch64 as arch;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
use other as arch;
#[cfg(target_arch = "x86_64")]
use x86 as arch;

pub use listed::JobProbes;

use allbits_float::{Family, Op};

use crate::lineup::Lineup;
use crate::{Check, Error, Host, Plan, Report, Request, TargetInfo, Worker};

/// By default a job of up to this many cases runs them all, and a larger one runs `edges`.
const EXHAUSTIVE_UP_TO: u64 = 1 << 24;

/// Where a processor's rules are not IEEE 754's, and the checks for which that is worth saying.
type Departure = (&'static str, fn(&Check) -> bool);

fn plan(request: &Request) -> Result<Plan<worker::Method>, Error> {
    // These two run only by name, since the stricter minimum_number and maximum_number cover them.
    let is_offered = |op: Op| op.answered_as() == op || request.ops.contains(&op);
    let offered = probes::all().into_iter().filter(|(probe, _)| is_offered(probe.job.op()));
    Plan::new(request, offered, EXHAUSTIVE_UP_TO)
}

/// Runs the probes that are asked for.
pub fn audit(request: &Request, host: &dyn Host) -> Result<Report, Error> {
    let mut checks = plan(request)?.run::<worker::Buffers>(host)?;
    checks.sort_by_key(|check| check.group.starts_with("libm"));
    let mut report = Report::new(target(), request, checks)?;
    let ran = || report.checks().iter().filter(|check| check.inputs != "none");
    let departures: Vec<_> = arch::DEPARTURES
        .iter()
        .filter(|(_, applies)| ran().any(applies))
        .map(|(text, _)| *text)
        .collect();
    let has_function = ran().any(|check| {
        check.group.starts_with("libm")
            && check.op.row().family == Family::Function
            && check.bound.is_none()
    });
    let can_go_further = request.inputs.is_none()
        && !request.names_jobs()
        && request.vectors.is_none()
        && ran().any(|check| check.inputs == "edges");
    report.notes.extend(match request.expect {
        Some(profile) => {
            Some(format!("Held to the plain rules of {profile}, not to each probe's own."))
        }
        None if departures.is_empty() => None,
        None => Some(format!("Unlike IEEE 754, as documented: {}.", departures.join("; "))),
    });
    if has_function {
        let limit = probes::LIBM_LIMIT;
        report.notes.push(format!("libm's functions are measured, and fail only beyond {limit}."));
    }
    if can_go_further {
        report.notes.push("Jobs of over 2^24 cases ran their edge cases: --inputs all runs every case up to 2^32.".to_owned());
    }
    Ok(report)
}

/// The probes that are asked for, to be run one by one.
pub(crate) fn lineup<'a>(request: &Request) -> Result<Lineup<'a>, Error> {
    Ok(Lineup::new(target(), plan(request)?, |probe, method, _| {
        let (mut buffers, has_flags) =
            (<worker::Buffers as Worker<_>>::new(probe.job), probe.flags);
        Ok(Box::new(move |inputs, cases, outcomes| {
            outcomes.clear();
            inputs.for_each_batch(cases, |_, batch| {
                let (results, flags) = buffers.outcomes(method, batch);
                outcomes.results.extend_from(results, 0..batch.len());
                if has_flags {
                    outcomes.flags.extend_from_slice(&flags[..batch.len()]);
                }
            });
            Ok(())
        }))
    }))
}

pub(crate) fn target() -> TargetInfo {
    let details = [("processor", Some(arch::processor())), ("libm", libm::version())];
    let details: Vec<_> =
        details.into_iter().filter_map(|(key, text)| Some((key.to_owned(), text?))).collect();
    TargetInfo {
        name: "cpu".to_owned(),
        description: details.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("; "),
        details: details.into_iter().collect(),
    }
}
