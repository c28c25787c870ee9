//! Why results are wrong.
//!
//! A hypothesis is one fault from a table, and a model is the right answers with a few of them in
//! it. The first pass over a target keeps a [`Survey`] of its mismatches. An [`Inquiry`] screens
//! models on the survey's sample, and has the best one counted against every case.

mod attribution;
mod cause;
mod conclusion;
mod extent;
mod hypothesis;
mod inquiry;
mod model;
mod patch;
mod pilot;
mod predict;
mod recount;
mod sample;
mod screen;
mod simplest;
mod survey;
mod wording;

use allbits_float::{Batch, Patterns};
use rayon::prelude::*;

pub use cause::{Cause, CauseCount, InputRange};
pub(crate) use conclusion::approximation_steps;
pub(crate) use inquiry::{Counted, Inquiry};
pub(crate) use model::Model;
pub(crate) use pilot::{Omen, Pilot};
pub(crate) use predict::Sources;
pub(crate) use recount::Recount;
pub(crate) use simplest::complexity;
pub use simplest::{Neighbour, Simplest};
pub(crate) use survey::{Repeated, Seen, Survey};

use crate::{Cases, Check, Error, Host, Probe, Tally, Verdict};

/// Makes a thread's tallies, one for each probe.
pub(crate) type Start<'a, 't> = &'a (dyn Fn() -> Vec<Tally<'t>> + Sync);

/// The checks of some probes' first pass, with the causes of those that fail, and the inquiry into
/// each that had one.
///
/// `again` goes over the same cases with other tallies, and returns their surveys.
pub(crate) fn inquired<'p>(
    tallies: Vec<Tally<'p>>,
    finish: impl FnMut(Tally) -> Check,
    host: &dyn Host,
    mut again: impl FnMut(Start) -> Result<Vec<Survey>, Error>,
) -> Result<(Vec<Check>, Vec<Option<Inquiry<'p>>>), Error> {
    let probes: Vec<_> = tallies.iter().map(Tally::probe).collect();
    let first = |tally: &Tally| (tally.counts.survey.clone(), tally.counts.counted.clone());
    let surveys: Vec<_> = tallies.iter().map(first).collect();
    let digests: Vec<_> = tallies.iter().map(|tally| tally.counts.digest).collect();
    let mut rechecks: Vec<_> = tallies.iter().map(|tally| tally.counts.rechecks.clone()).collect();
    let mut checks: Vec<_> = tallies.into_iter().map(finish).collect();
    let open = |(((survey, known), check), probe): ((_, &Check), _)| {
        (check.verdict == Verdict::Fail && check.mismatches > 0)
            .then(|| Inquiry::new(probe, check.cases, survey, known, host))
    };
    let mut inquiries: Vec<_> =
        surveys.into_par_iter().zip(&checks).zip(probes.clone()).map(open).collect();
    while inquiries.iter().flatten().any(|inquiry| inquiry.recount().is_some()) {
        let start = || {
            let each = probes.iter().zip(&inquiries);
            each.map(|(probe, inquiry)| {
                Tally::again(probe, inquiry.as_ref().and_then(Inquiry::recount))
            })
            .collect()
        };
        let surveys = again(&start)?;
        for (at, Survey { repeated, .. }) in surveys.iter().enumerate() {
            rechecks[at].varies |=
                repeated.cases == checks[at].cases && repeated.digest != digests[at];
        }
        inquiries.par_iter_mut().zip(surveys).for_each(|(inquiry, survey)| {
            if let Some(inquiry) = inquiry {
                inquiry.learn(survey);
            }
        });
    }
    for ((inquiry, check), probe) in inquiries.iter().zip(&mut checks).zip(probes) {
        if let Some(inquiry) = inquiry {
            inquiry.conclude(probe, check);
        }
    }
    rechecks.into_iter().zip(&mut checks).for_each(|(rechecks, check)| rechecks.apply(check));
    Ok((checks, inquiries))
}

/// Checks and diagnoses a probe's results for any list of cases. `flags` is read if it has flags.
///
/// List the cases that passed too: they are what rules out a wrong cause.
///
/// # Panics
/// Unless there is one result for each case.
pub fn diagnose(
    probe: &Probe,
    operands: &Batch,
    (results, flags): (&Patterns, &[u8]),
    host: &dyn Host,
) -> Result<Check, Error> {
    assert_eq!(operands.len(), results.len(), "results of {}", probe.name);
    let (source, reference) = (host.source(probe.job)?, host.reference(probe.job));
    let mut cases = Cases::new(&*source, reference.as_deref());
    let mut pass = |tally: &mut Tally| {
        let mut left = 0..operands.len() as u64;
        while !left.is_empty() {
            let taken = cases.fill_listed((0, operands), left.clone());
            let (part, mut own) =
                (taken.start as usize..taken.end as usize, Patterns::new(probe.job.to()));
            own.extend_from(results, part.clone());
            tally.compare(&cases, &own, flags.get(part).unwrap_or_default());
            left.start = taken.end;
        }
    };
    let mut first = Tally::new(probe);
    pass(&mut first);
    let checks = inquired(
        vec![first],
        |tally| tally.finish_list(operands),
        host,
        |start| {
            let mut tally = start().remove(0);
            pass(&mut tally);
            Ok(vec![tally.counts.survey])
        },
    );
    Ok(checks?.0.remove(0))
}
