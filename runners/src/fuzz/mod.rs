//! Audits that aim at hard cases for as long as they are given. `docs/fuzzing.md` describes them.
//!
//! The probes of one job and rounding mode are a hunt, which puts a seed's sequence of cases to
//! them. What fails is diagnosed, shrunk for each cause, and kept in the corpus.

mod clock;
mod corpus;
mod findings;
mod hands;
mod haul;
mod hunt;
mod sequence;
mod shrink;

use std::path::PathBuf;
use std::time::Duration;

use allbits_float::{Inputs, Reference, Source, group_digits};

use crate::foreign::FloatMode;
use crate::lineup::{Contender, Lineup};
use crate::report::comparison::summary;
use crate::report::grouped;
use crate::{Check, Error, Host, Report, Request, Subject};
use clock::Clock;
use corpus::Corpus;
use hunt::Hunt;
use sequence::{Sequence, is_small};

/// How far a run goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    /// For about so long in all.
    Time(Duration),
    /// So many new cases for each job and rounding mode, which gives the same report every time.
    Cases(u64),
}

/// How to fuzz.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fuzz {
    /// How far to go.
    pub budget: Budget,
    /// Decides the cases, together with the corpus and the target's results.
    pub seed: u64,
    /// A folder of findings, which are replayed first and added to.
    pub corpus: Option<PathBuf>,
}

/// A probe, and which of the targets it belongs to.
type Entrant<'a, 't> = (usize, &'a Contender<'t>);
type Oracle = (Box<dyn Source>, Option<Box<dyn Reference>>);

impl Fuzz {
    /// Fuzzes one target, or two side by side.
    pub fn run(
        &self,
        subjects: &[Subject],
        request: &Request,
        host: &dyn Host,
    ) -> Result<Report, Error> {
        let refusal = if subjects.iter().any(|subject| matches!(subject, Subject::File(_))) {
            "a file cannot be asked about new cases, so it cannot be fuzzed: use exec: or lib:"
        } else if request.vectors.is_some() || request.inputs.is_some() {
            "fuzzing makes its own cases, so it takes no --vectors, --inputs or --cases"
        } else if self.budget == Budget::Cases(0) {
            "fuzzing needs at least one case"
        } else if !(1..=2).contains(&subjects.len()) {
            "fuzzing takes one target or two"
        } else {
            return FloatMode::plain(|| self.report(subjects, request, host));
        };
        Err(Error::Usage(refusal.to_owned()))
    }

    fn report(
        &self,
        subjects: &[Subject],
        request: &Request,
        host: &dyn Host,
    ) -> Result<Report, Error> {
        let mut corpus = Corpus::open(self.corpus.as_deref())?;
        let rows: Vec<_> = subjects.iter().map(|subject| subject.rows()).collect();
        let (mut targets, mut sides, mut checks) = (Vec::new(), Vec::new(), Vec::new());
        let of_each = Request { skip_absent: subjects.len() > 1, ..request.clone() };
        let lineups =
            subjects.iter().zip(&rows).map(|(subject, rows)| subject.lineup(rows, &of_each));
        let lineups = lineups.collect::<Result<Vec<_>, _>>()?;
        if let [first, second] = &lineups[..] {
            request.check_either_has([first, second])?;
        }
        for Lineup { target, contenders, skipped } in lineups {
            targets.push(target);
            sides.push(contenders);
            checks.push(skipped);
        }
        let hunts = hunts(&sides, &mut checks)?;
        let timed = hunts.iter().filter(|hunt| !is_small(inputs(hunt))).count();
        let (mut clock, mut comparisons) = (Clock::new(self.budget, timed, host), Vec::new());
        for hunts in hunts.chunk_by(|one, other| inputs(one).job() == inputs(other).job()) {
            let job = inputs(&hunts[0]).job();
            host.stage(&job.to_string());
            let oracle = match host.source(job) {
                Err(Error::NoSource { reason, .. }) => {
                    for (side, contender) in hunts.concat() {
                        checks[side].push(Check::skipped(&contender.probe, &reason));
                    }
                    continue;
                }
                source => (source?, host.reference(job)),
            };
            let known = corpus.replay(inputs(&hunts[0]))?;
            for entrants in hunts {
                let sequence = Sequence::new(inputs(entrants), self, &known)
                    .in_version_of(request.baseline.as_ref());
                if !is_small(inputs(entrants)) {
                    clock.start_share();
                }
                let found = Hunt::run(entrants, &oracle, sequence, &clock, request, host)?;
                corpus.keep(job, &found.cases)?;
                comparisons.extend(found.comparisons);
                entrants
                    .iter()
                    .zip(found.checks)
                    .for_each(|((side, _), check)| checks[*side].push(check));
            }
        }
        let mut reports =
            targets.into_iter().zip(checks).enumerate().map(|(side, (target, mut checks))| {
                checks.sort_by_key(|check| check.cases == 0);
                let baseline = match &request.baseline {
                    Some(both) if subjects.len() > 1 => Some(both.of_side(side)),
                    baseline => baseline.clone(),
                };
                Report::new(target, &Request { baseline, ..request.clone() }, checks)
            });
        let mut report = reports.next().expect("one target or two")?;
        if let Some(other) = reports.next() {
            report = report.beside(other?);
            report.notes.extend(summary(&comparisons));
            report.comparisons = comparisons;
        }
        report.notes.push(self.note(&corpus));
        Ok(report)
    }

    fn note(&self, corpus: &Corpus) -> String {
        let kept = self.corpus.as_ref().map_or(String::new(), |folder| {
            let [replayed, added] = [corpus.replayed, corpus.added].map(group_digits);
            let folder = folder.display();
            match corpus.is_new {
                true => format!(
                    " Corpus {folder} did not exist, so nothing was replayed: it was created, and \
                     {added} added."
                ),
                false => format!(" Corpus {folder}: {replayed} replayed, {added} added."),
            }
        });
        format!("Fuzzed with --seed {}.{kept}", self.seed)
    }
}

/// The probes by job and rounding mode, the small jobs first. Two targets run only what both can,
/// and their other probes are added to `skipped`.
fn hunts<'a, 't>(
    sides: &'a [Vec<Contender<'t>>],
    skipped: &mut [Vec<Check>],
) -> Result<Vec<Vec<Entrant<'a, 't>>>, Error> {
    let is_on_all =
        |one: &Contender<'t>| sides.iter().all(|side| side.iter().any(|other| one.matches(other)));
    let entrants =
        sides.iter().enumerate().flat_map(|(side, all)| all.iter().map(move |one| (side, one)));
    let (entrants, alone): (Vec<_>, Vec<_>) =
        entrants.partition(|(_, one)| sides.len() == 1 || is_on_all(one));
    for (side, one) in alone {
        skipped[side].push(Check::skipped(&one.probe, "the other target has no probe like it"));
    }
    let jobs = grouped(entrants, |(_, one)| one.probe.job);
    if jobs.is_empty() && sides.len() > 1 {
        return Err(Error::NothingInCommon);
    }
    let modes = |job| grouped(job, |(_, one): &Entrant| one.probe.rules.round);
    let mut hunts: Vec<_> = jobs.into_iter().flat_map(modes).collect();
    hunts.sort_by_key(|hunt| !is_small(inputs(hunt)));
    Ok(hunts)
}

/// What an audit would run, which has the job and the ranges of its operands.
fn inputs<'a>(hunt: &[Entrant<'a, '_>]) -> &'a Inputs {
    &hunt[0].1.inputs
}
