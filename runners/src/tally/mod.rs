//! Counts what a probe gets wrong, in bounded memory and in any order.

mod closer;
mod counts;
mod judge;
mod rechecks;
mod record;
mod scope;
mod sieve;

use allbits_float::digest::of_operands;
use allbits_float::simd::vectorised;
use allbits_float::{Answers, Batch, DistinctCases, Flags, Format, Inputs, Patterns, Rules};
use allbits_vectors::Shard;

use crate::diagnosis::{Model, Recount, Repeated, Sources, Survey};
use crate::shard::SavedFailure;
use crate::{Cases, Check, Probe, Verdict};
pub(crate) use closer::Closer;
pub(crate) use counts::Counts;
pub(crate) use judge::Judge;
use judge::Standing;
pub(crate) use rechecks::{Occasion, Rechecks, UncountedFailures};
pub(crate) use record::{Record, Room};
pub(crate) use scope::{Scope, part_coverage};
pub(crate) use sieve::{RIGHT, count, symptoms};

/// The record of one probe over some of its cases.
pub struct Tally<'p> {
    probe: &'p Probe,
    pub(crate) counts: Counts,
    /// Whether this is a later pass, which counts only the model.
    is_repeat: bool,
    /// The model that is held against each case, if any.
    recount: Option<Recount<'p>>,
    /// What is left for records, if the results are to be recorded.
    room: Option<&'p Room>,
    /// Where the first failure goes at once, until it has.
    saved: Option<SavedFailure>,
}

/// A batch's results that several probes have in common, so that one comparison can do for all.
pub(crate) struct Shared {
    results: Patterns,
    right_under: Option<Rules>,
}

impl Shared {
    pub fn new(to: Format) -> Self {
        Self { results: Patterns::new(to), right_under: None }
    }

    /// The buffer, for other results.
    pub fn rewrite(&mut self) -> &mut Patterns {
        self.right_under = None;
        &mut self.results
    }
}

impl<'p> Tally<'p> {
    /// No cases yet.
    pub fn new(probe: &'p Probe) -> Self {
        let counts = Counts::default();
        Self { probe, counts, is_repeat: false, recount: None, room: None, saved: None }
    }

    /// The same, but its first failure is saved at once, so that an interruption cannot lose it.
    pub(crate) fn saving_to(self, saved: SavedFailure) -> Self {
        Self { saved: Some(saved), ..self }
    }

    /// For a first pass that also counts a guess at the model, and records the results, if asked.
    pub(crate) fn first(
        probe: &'p Probe,
        guess: Option<&'p (Model, Sources)>,
        room: Option<&'p Room>,
    ) -> Self {
        let recount = guess.map(|(model, sources)| Recount::new(model, sources));
        let mut tally = Self { recount, room, ..Self::new(probe) };
        tally.counts.counted.extend(guess.map(|(model, _)| (model.clone(), Survey::default())));
        tally
    }

    /// With what has been counted already.
    pub(crate) fn with(probe: &'p Probe, counts: Counts) -> Self {
        Self { counts, ..Self::new(probe) }
    }

    /// For a later pass, which ends in [`Tally::into_survey`].
    pub(crate) fn again(probe: &'p Probe, recount: Option<Recount<'p>>) -> Self {
        Self { is_repeat: true, recount, ..Self::new(probe) }
    }

    /// What a later pass found.
    pub(crate) fn into_survey(self) -> Survey {
        let Counts { mut survey, cases, digest, .. } = self.counts;
        survey.repeated = Repeated { cases, digest };
        survey
    }

    pub(crate) fn probe(&self) -> &'p Probe {
        self.probe
    }

    /// How many cases have failed so far.
    pub(crate) fn failures(&self) -> u64 {
        self.counts.failures()
    }

    /// Whether it has to see each case, the right ones too.
    pub(crate) fn has_model(&self) -> bool {
        self.recount.is_some()
    }

    pub(crate) fn is_repeat(&self) -> bool {
        self.is_repeat
    }

    /// Its place in the checkpoint, until it has saved a failure there.
    pub(crate) fn saved(&self) -> SavedFailure {
        self.saved.clone().unwrap_or_default()
    }

    /// Counts a block whose digest was looked into.
    pub(crate) fn add_closer(&mut self, closer: Closer) {
        self.counts.closer.merge(closer);
        self.saved.iter().filter(|_| closer.changed).for_each(SavedFailure::save_variation);
    }

    /// Counts cases that are known to be right by other means, such as a digest.
    pub fn agree(&mut self, cases: u64) {
        self.counts.cases += cases;
    }

    /// Compares the probe's results for a batch. `flags` is read only if the probe has flags.
    ///
    /// # Panics
    /// Unless there is one result for each case.
    pub fn compare(&mut self, cases: &Cases, results: &Patterns, flags: &[u8]) {
        self.is_identical(cases, results, flags);
    }

    /// [`Tally::compare`], for results without flags that another probe may have had too.
    pub(crate) fn compare_shared(&mut self, cases: &Cases, shared: &mut Shared) {
        let rules = Some(cases.telling(self.probe.rules));
        if shared.right_under == rules && self.probe.deviation.is_none() && !self.has_model() {
            self.agree(shared.results.len() as u64);
        } else if self.is_identical(cases, &shared.results, &[]) {
            shared.right_under = rules;
        }
    }

    /// Counts a batch, and says whether every bit of it was right.
    fn is_identical(&mut self, cases: &Cases, results: &Patterns, flags: &[u8]) -> bool {
        let want = cases.answers(self.probe.rules);
        assert_eq!(results.len(), want.len(), "results of {}", self.probe.name);
        let flags = self.probe.flags.then(|| &flags[..want.len()]);
        self.counts.cases += want.len() as u64;
        self.counts.open += open_results(&want);
        let identical = identical(&want, results, flags);
        let is_plainly_right = identical && self.probe.deviation.is_none();
        if is_plainly_right && self.recount.is_none() {
            return true;
        }
        let judge = Judge::new(self.probe, cases, &want, results, flags);
        if self.is_repeat {
            if !identical {
                self.counts.digest = self.counts.digest.wrapping_add(judge.digest());
            }
            if let Some(recount) = &mut self.recount {
                judge.recount(recount, &mut self.counts.survey);
            }
            return identical;
        }
        if !is_plainly_right {
            judge.record(&mut self.counts);
        }
        if let Some(example) = self.counts.first_failure()
            && let Some(saved) = self.saved.take()
        {
            saved.save(example);
        }
        let Counts { counted, record, .. } = &mut self.counts;
        let guessed = self.recount.as_mut().map(|guess| judge.recount(guess, &mut counted[0].1));
        if let Some(room) = self.room {
            record.add(self.probe, &judge.seen(), guessed.as_ref().unwrap_or(&want), room);
        }
        identical
    }

    /// Adds the record of other cases of the same probe.
    pub fn merge(&mut self, other: Self) {
        self.counts.merge(other.counts);
    }

    /// The verdict on a set of inputs.
    ///
    /// # Panics
    /// Unless each of its cases was counted, since anything less must not pass for it.
    pub fn finish(self, inputs: &Inputs) -> Check {
        self.conclude(&Scope::of(inputs))
    }

    /// The verdict on a list of cases.
    pub(crate) fn finish_list(self, operands: &Batch) -> Check {
        let mut distinct = DistinctCases::default();
        distinct.add(operands);
        let (job, cases) = (self.probe.job, operands.len() as u64);
        self.conclude(&Scope::listed(job, cases, of_operands(0, operands), &distinct))
    }

    /// The verdict on a shard's cases of a set, which are those that were counted.
    pub(crate) fn conclude_part(self, whole: &Scope, shard: Shard) -> Check {
        let scope = whole.part(shard, self.counts.cases);
        match self.conclude(&scope) {
            check if check.cases > 0 => check,
            check => Check {
                verdict: Verdict::Skipped,
                reason: Some("none of its cases is in this shard".to_owned()),
                ..check
            },
        }
    }

    pub(crate) fn conclude(self, scope: &Scope) -> Check {
        let Self { probe, counts, .. } = self;
        let Scope { cases, inputs, input_set, coverage, exhaustive, is_narrow, distinct } =
            scope.clone();
        assert_eq!(counts.cases, cases, "cases of {}", probe.name);
        let count = |standing: Standing| counts.standings[standing as usize];
        // Pinned cases that have come right may have been counted by `agree`, unseen.
        let unseen = match &probe.deviation {
            Some(deviation) if exhaustive && !deviation.optional => {
                deviation.count.abs_diff(count(Standing::Pinned) + count(Standing::Unpinned))
            }
            _ => 0,
        };
        let changed = unseen + count(Standing::Unpinned);
        let failures = count(Standing::Failed) + count(Standing::Undecided) + changed;
        let only_open = if counts.open == cases && failures == 0 { cases } else { 0 };
        let verdicts = [
            (failures, Verdict::Fail),
            (count(Standing::Pinned), Verdict::KnownDeviation),
            (count(Standing::Unbounded), Verdict::Measured),
            (count(Standing::Allowed), Verdict::WithinBound),
            (only_open, Verdict::Skipped),
        ];
        let reasons = [
            (changed, "a known deviation has changed"),
            (count(Standing::Undecided), "the bound cannot be decided without a closer reference"),
            (only_open, "every result is open, so any would do: a --profile may fix them"),
        ];
        let check = Check {
            verdict: first_counted(verdicts).unwrap_or(Verdict::Exact),
            reason: first_counted(reasons).map(str::to_owned),
            cases,
            inputs,
            input_set,
            coverage,
            is_narrow,
            distinct_cases: distinct,
            open_results: counts.open,
            exhaustive,
            mismatches: counts.survey.mismatches(),
            digest: format!("{:016X}", counts.digest),
            simplest: counts.simplest.map(|simplest| simplest.1),
            failures,
            known_deviations: count(Standing::Pinned),
            max_ulp: counts.most_ulps,
            max_ulp_at_least: counts.worst.as_ref().map_or(0.0, |worst| worst.0),
            examples: counts.examples.into_iter().map(|(_, example)| example).collect(),
            worst: counts.worst.map(|worst| worst.2),
            kept: probe.keep.finish(counts.bins),
            ..Check::blank(probe)
        };
        Check { causes: counts.survey.causes(probe, &check), ..check }
    }
}

/// For each case of a batch that fails a probe its symptom, and else [`RIGHT`].
pub(crate) fn failures(probe: &Probe, cases: &Cases, results: &Patterns, flags: &[u8]) -> Vec<u8> {
    let want = cases.answers(probe.rules);
    Judge::new(probe, cases, &want, results, probe.flags.then_some(flags)).failures()
}

fn open_results(want: &Answers) -> u64 {
    let in_part =
        |part: &[u8]| part.iter().map(|&mark| u16::from(mark >= Answers::OPEN)).sum::<u16>();
    vectorised(
        #[inline(always)]
        || match want.marks.iter().fold(0, |any, mark| any | mark) & Answers::OPEN {
            0 => 0,
            _ => want.marks.chunks(1 << 15).map(|part| u64::from(in_part(part))).sum(),
        },
    )
}

fn first_counted<T>(rows: impl IntoIterator<Item = (u64, T)>) -> Option<T> {
    rows.into_iter().find(|(count, _)| *count > 0).map(|(_, row)| row)
}

/// Whether every bit agrees, which is nearly always so.
fn identical(want: &Answers, results: &Patterns, flags: Option<&[u8]>) -> bool {
    want.results == *results && same_flags(want, flags)
}

fn same_flags(want: &Answers, flags: Option<&[u8]>) -> bool {
    flags.is_none_or(|flags| {
        vectorised(
            #[inline(always)]
            || flags.iter().zip(&want.marks).fold(0, |any, (got, want)| any | (got ^ want)),
        ) & Flags::ALL.0
            == 0
    })
}
