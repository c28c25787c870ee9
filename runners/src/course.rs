//! Takes some probes through a set of cases: a pilot, the first pass, and as many more as their
//! diagnosis asks for. It is the same for every target, whole or in a shard, resumed or not.

use allbits_float::{BadInteger, Format, Inputs};
use allbits_vectors::VectorFile;
use rayon::prelude::*;

use crate::diagnosis::{Inquiry, Omen, Pilot, Sources, Start, Survey, inquired};
use crate::report::kept::Rows;
use crate::shard::{Origin, Part, Pieces, Run, SavedFailure, Setting, Share, Way};
use crate::stored::file_hash;
use crate::tally::{Closer, Counts, Rechecks, Room, Scope};
use crate::{Check, Error, Host, Ledger, Probe, Tally, Verdict};

/// How one kind of target makes a pass.
pub(crate) trait Course: Sync {
    fn inputs(&self) -> &Inputs;

    /// The stored values, in a replay.
    fn file(&self) -> Option<&VectorFile>;

    /// They may change when the first results show whether the target has flags.
    fn probes(&self) -> Vec<&Probe>;

    /// What is dealt to a shard at a time.
    fn piece_cases(&self) -> u64;

    /// So many cases as the host counts progress.
    fn steps(&self, cases: u64) -> u64;

    /// Has tallies from `start` count the cases of some pieces, and returns their sum.
    fn pass<'p>(&self, pieces: Pieces, start: Start<'_, 'p>) -> Result<Vec<Tally<'p>>, Error>;

    /// Each probe's counts over other cases, if it can be asked about them.
    fn pilot(&self, cases: &Inputs, saved: &[SavedFailure]) -> Result<Option<Vec<Counts>>, Error>;

    /// What each probe gave when it was timed, or nothing if none was.
    fn timed(&self) -> Vec<Rechecks> {
        Vec::new()
    }

    /// What each probe gives in short batches, or nothing if it takes no batches.
    fn short_batches(&self, _saved: &[SavedFailure]) -> Result<Vec<Rechecks>, Error> {
        Ok(Vec::new())
    }

    /// Whether the first pass is so quick that even a pilot would show in it.
    fn is_quick(&self) -> bool {
        false
    }

    /// The cases, once they have been gone over.
    fn scope(&self) -> Scope {
        Scope::of(self.inputs())
    }

    /// How each probe is compared.
    fn ways(&self) -> Vec<Way> {
        vec![Way::Cases; self.probes().len()]
    }
}

/// A check for each probe. The caller tells the host of the first pass.
pub(crate) fn checks(
    course: &dyn Course,
    ledger: &Ledger,
    host: &dyn Host,
) -> Result<Vec<Check>, Error> {
    let (inputs, piece_cases) = (course.inputs(), course.piece_cases());
    let share = ledger.share(inputs.count().div_ceil(piece_cases));
    let file = course.file().filter(|_| ledger.is_open()).map(hashed).transpose()?;
    let saved = ledger.saved_failures(course.probes().len());
    let mut rechecks: Vec<_> = saved.iter().map(SavedFailure::load).collect();
    let mut add = |more: Vec<Rechecks>| {
        for ((sum, saved), more) in rechecks.iter_mut().zip(&saved).zip(more) {
            saved.save_rechecks(&more);
            sum.merge(more);
        }
    };
    add(course.timed());
    let (omens, piloted) = omens(course, ledger, &saved, host)?;
    add(piloted);
    let mut counts = first_pass(course, (ledger, share), (&omens, &file), &saved, host)?;
    add(course.short_batches(&saved)?);
    counts.iter_mut().zip(rechecks).for_each(|(counts, rechecks)| counts.rechecks = rechecks);

    let (probes, scope) = (course.probes(), course.scope());
    let closers: Vec<_> = counts.iter().map(|counts| counts.closer).collect();
    let handed_on = |(counts, probe): (&mut Counts, &&Probe)| {
        let (mut record, has_failures) =
            (std::mem::take(&mut counts.record), counts.failures() > 0);
        ledger.keep(&mut record, has_failures);
        let mut copy = counts.clone();
        copy.record = record;
        (copy, probe.keep.rows())
    };
    let parts: Vec<_> = match ledger.shard() {
        Some(_) => counts.iter_mut().zip(&probes).map(handed_on).collect(),
        None => Vec::new(),
    };
    let tallies = probes.iter().zip(counts).map(|(probe, counts)| Tally::with(probe, counts));
    let finish = |tally: Tally| match ledger.shard() {
        Some(shard) => tally.conclude_part(&scope, shard),
        None => tally.conclude(&scope),
    };
    // A model has to be held against every case, so a part of a set is not diagnosed.
    let (mut checks, inquiries) = if share.is_whole() {
        let again = |start: Start| further_pass(course, (ledger, share), start, scope.cases, host);
        inquired(tallies.collect(), finish, host, again)?
    } else {
        let rechecked = |mut tally: Tally| {
            let rechecks = std::mem::take(&mut tally.counts.rechecks);
            let mut check = finish(tally);
            rechecks.apply(&mut check);
            check
        };
        (tallies.map(rechecked).collect(), Vec::new())
    };

    let ways = course.ways();
    for (at, check) in checks.iter_mut().enumerate() {
        check.vectors = course.file().map(|file| file.path().display().to_string());
        amend(check, probes[at], ways[at], closers[at]);
    }
    for (at, (mut counts, rows)) in parts.into_iter().enumerate() {
        if let Some(Some(Inquiry { counted, .. })) = inquiries.get(at) {
            counts.counted = counted[1..].to_vec();
        }
        let (scope, selection, file) = (scope.clone(), inputs.selection(), file.clone());
        let setting =
            Setting { scope, selection, file, way: ways[at], piece_cases, turn: share.turn };
        let part = Part { omen: omens[at].clone(), counts, ..Part::default() };
        checks[at].origin = Origin::new(probes[at], Some(Run { setting, part, rows }));
    }
    Ok(checks)
}

type HashedFile = (std::path::PathBuf, String);

fn hashed(file: &VectorFile) -> Result<HashedFile, Error> {
    Ok((file.path().to_owned(), file_hash(file.path())?))
}

/// Runs a pilot, if one is of use. Returns each probe's omen, and the failures that it had there.
fn omens(
    course: &dyn Course,
    ledger: &Ledger,
    saved: &[SavedFailure],
    host: &dyn Host,
) -> Result<(Vec<Omen>, Vec<Rechecks>), Error> {
    let is_wanted = ledger.is_open() || !course.is_quick();
    if let Some(pilot) = is_wanted.then(|| Pilot::new(course.inputs(), ledger)).flatten()
        && let Some(counts) = course.pilot(&pilot.cases, saved)?
    {
        let mut rechecks: Vec<_> = counts.iter().map(Rechecks::of_sample).collect();
        // A baseline may excuse the probe's failures, but only if they are the same every time.
        if rechecks.iter().any(|rechecks| rechecks.failures.is_some()) {
            let again = course.pilot(&pilot.cases, saved)?.into_iter().flatten();
            for ((rechecks, first), again) in rechecks.iter_mut().zip(&counts).zip(again) {
                rechecks.merge(Rechecks::of_sample(&again));
                rechecks.varies = rechecks.failures.is_some() && first.digest != again.digest;
            }
        }
        let each = course.probes().into_par_iter().zip(counts);
        return Ok((
            each.map(|(probe, counts)| pilot.omen(probe, counts, host)).collect(),
            rechecks,
        ));
    }
    Ok((vec![Omen::default(); course.probes().len()], Vec::new()))
}

fn first_pass(
    course: &dyn Course,
    (ledger, share): (&Ledger, Share),
    (omens, file): (&[Omen], &Option<HashedFile>),
    failures: &[SavedFailure],
    host: &dyn Host,
) -> Result<Vec<Counts>, Error> {
    let with_sources = |model| (model, Sources::new(course.inputs().job(), host));
    let guesses: Vec<_> = omens.iter().map(|omen| omen.guess.clone().map(with_sources)).collect();
    let (mut pass, saved) = ledger.pass(&(course.probes(), omens, file), share)?;
    let (mut counts, rows): (Vec<Counts>, Vec<Rows>) =
        saved.unwrap_or_else(|| (vec![Counts::default(); omens.len()], Vec::new()));
    course.probes().iter().zip(rows).for_each(|(probe, rows)| probe.keep.restore(rows));
    host.advance(course.steps(pass.done * course.piece_cases()));
    while let Some(pieces) = pass.next() {
        let recorded: usize = counts.iter().map(|counts| counts.record.bytes.len()).sum();
        let room = Room((ledger.room() as i64 - recorded as i64).into());
        let start = || {
            let each = course.probes().into_iter().zip(&guesses).zip(&counts).zip(failures);
            each.map(|(((probe, guess), counts), failure)| {
                let is_recorded = !share.is_whole() && !counts.record.is_lost;
                Tally::first(probe, guess.as_ref(), is_recorded.then_some(&room))
                    .saving_to(failure.clone())
            })
            .collect()
        };
        let found: Vec<_> = course.pass(pieces, &start)?.into_iter().map(|it| it.counts).collect();
        counts.iter_mut().zip(found).for_each(|(counts, more)| counts.merge(more));
        let rows = || course.probes().iter().map(|probe| probe.keep.rows()).collect::<Vec<_>>();
        pass.note(|| (&counts, rows()))?;
    }
    Ok(counts)
}

fn further_pass(
    course: &dyn Course,
    (ledger, share): (&Ledger, Share),
    start: Start,
    cases: u64,
    host: &dyn Host,
) -> Result<Vec<Survey>, Error> {
    let (mut pass, saved) = ledger.pass(&"again", share)?;
    let mut surveys = saved.unwrap_or_else(|| vec![Survey::default(); course.probes().len()]);
    host.begin(course.steps(cases));
    host.advance(course.steps(pass.done * course.piece_cases()));
    while let Some(pieces) = pass.next() {
        let found = course.pass(pieces, start)?;
        surveys.iter_mut().zip(found).for_each(|(survey, more)| survey.merge(more.into_survey()));
        pass.note(|| &surveys)?;
    }
    Ok(surveys)
}

/// Says what a check by digests rests on. A digest that differs is never passed over.
pub(crate) fn amend(check: &mut Check, probe: &Probe, way: Way, closer: Closer) {
    let (Way::Digests { published }, 1..) = (way, check.cases) else { return };
    let origin = if published { "published" } else { "computed" };
    check.evidence = Some(match closer.blocks {
        0 => format!("{origin} digests"),
        blocks => format!("{origin} digests; {blocks} block(s) compared case by case"),
    });
    // An open result changes a digest and is no mismatch.
    let may_be_open = matches!(probe.job.to(), Format::Integer { .. })
        && probe.rules.profile.row().bad_integer == BadInteger::Open;
    let reason = if closer.changed {
        "a digest differed, and a second run gave another: results do not repeat"
    } else if closer.blocks > 0 && check.mismatches == 0 && !may_be_open {
        "a digest differed, though every result is right: the expected digest is wrong"
    } else {
        return;
    };
    (check.verdict, check.reason) = (Verdict::Fail, Some(reason.to_owned()));
}
