//! Counts what a probe gets wrong, in bounded memory and in any order.

mod judge;
mod sieve;

use allbits_float::digest::of_operands;
use allbits_float::simd::vectorised;
use allbits_float::{Answers, Flags, Format, InputKind, Inputs, Patterns, Rules};

use crate::accuracy::Ruler;
use crate::diagnosis::{Recount, Survey};
use crate::report::kept::Bins;
use crate::{Cases, Check, Example, Probe, Simplest, Verdict};
use judge::{Judge, Standing};
pub(crate) use sieve::{Bits, RIGHT, count, symptoms};

const EXAMPLES: usize = 5;
/// A list of so many cases is taken to have some of every sort.
const LONG_LIST: u64 = 4096;

/// The record of one probe over some of its cases.
pub struct Tally<'p> {
    probe: &'p Probe,
    ruler: Ruler,
    cases: u64,
    pub(crate) survey: Survey,
    /// Whether this is a later pass, and what that has to count, if anything.
    is_repeat: bool,
    recount: Option<Recount<'p>>,
    /// Of the mismatches.
    digest: u64,
    /// The failure of least complexity, and the first of those.
    simplest: Option<((u32, u64), Simplest)>,
    /// Cases by [`Standing`].
    standings: [u64; Standing::COUNT],
    /// The gravest cases, and among those the first.
    examples: Vec<((Standing, u64), Example)>,
    /// The case with the highest floor under its error in ulps, and the first of those.
    worst: Option<(f64, u64, Example)>,
    /// No error is greater.
    most_ulps: f64,
    bins: Bins,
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
        Self {
            probe,
            ruler: Ruler::new(probe.job.to(), probe.rules),
            cases: 0,
            survey: Survey::default(),
            is_repeat: false,
            recount: None,
            digest: 0,
            simplest: None,
            standings: Default::default(),
            examples: Vec::new(),
            worst: None,
            most_ulps: 0.0,
            bins: Bins::default(),
        }
    }

    /// For a later pass, which fills only the survey.
    pub(crate) fn again(probe: &'p Probe, recount: Option<Recount<'p>>) -> Self {
        Self { is_repeat: true, recount, ..Self::new(probe) }
    }

    pub(crate) fn probe(&self) -> &'p Probe {
        self.probe
    }

    /// How many cases have failed so far.
    pub(crate) fn failures(&self) -> u64 {
        self.standings[..Standing::Pinned as usize].iter().sum()
    }

    /// Counts cases that are known to be right by other means, such as a digest.
    pub fn agree(&mut self, cases: u64) {
        self.cases += cases;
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
        if shared.right_under == rules && self.probe.deviation.is_none() && !self.is_repeat {
            self.agree(shared.results.len() as u64);
        } else if self.is_identical(cases, &shared.results, &[]) {
            shared.right_under = rules;
        }
    }

    /// Counts a batch, and says whether every bit of it was right.
    fn is_identical(&mut self, cases: &Cases, results: &Patterns, flags: &[u8]) -> bool {
        if self.is_repeat && self.recount.is_none() {
            return false;
        }
        let want = cases.answers(self.probe.rules);
        assert_eq!(results.len(), want.len(), "results of {}", self.probe.name);
        let flags = self.probe.flags.then(|| &flags[..want.len()]);
        self.cases += want.len() as u64;
        if self.is_repeat {
            Judge::new(self.probe, self.ruler, cases, &want, results, flags).recount(self);
            return false;
        }
        let identical = identical(&want, results, flags);
        if self.probe.deviation.is_some() || !identical {
            Judge::new(self.probe, self.ruler, cases, &want, results, flags).record(self);
        }
        identical
    }

    /// The first case so far that breaks the probe's promise.
    pub(crate) fn first_failure(&self) -> Option<&Example> {
        let ((standing, _), example) = self.examples.first()?;
        (*standing < Standing::Pinned).then_some(example)
    }

    /// Adds the record of other cases of the same probe.
    pub fn merge(&mut self, other: Self) {
        self.cases += other.cases;
        self.bins.merge(other.bins);
        self.survey.merge(other.survey);
        self.digest = self.digest.wrapping_add(other.digest);
        self.simplest =
            self.simplest.take().into_iter().chain(other.simplest).min_by_key(|it| it.0);
        self.standings.iter_mut().zip(other.standings).for_each(|(sum, more)| *sum += more);
        for (order, example) in other.examples {
            self.offer_example(order, || example);
        }
        if let Some((ulps, index, example)) = other.worst {
            self.offer_worst(ulps, index, || example);
        }
        self.most_ulps = self.most_ulps.max(other.most_ulps);
    }

    #[inline]
    fn wants_example(&self, order: (Standing, u64)) -> bool {
        self.examples.get(EXAMPLES - 1).is_none_or(|(last, _)| order < *last)
    }

    #[inline]
    fn offer_example(&mut self, order: (Standing, u64), example: impl FnOnce() -> Example) {
        if self.wants_example(order) {
            let position = self.examples.partition_point(|(other, _)| *other < order);
            self.examples.insert(position, (order, example()));
            self.examples.truncate(EXAMPLES);
        }
    }

    #[inline]
    fn would_be_worst(&self, ulps: f64, index: u64) -> bool {
        self.worst.as_ref().is_none_or(|&(most, first, _)| (ulps, first) > (most, index))
    }

    fn offer_worst(&mut self, ulps: f64, index: u64, example: impl FnOnce() -> Example) {
        if self.would_be_worst(ulps, index) {
            self.worst = Some((ulps, index, example()));
        }
    }

    /// The verdict on a set of inputs.
    ///
    /// # Panics
    /// Unless each of its cases was counted, since anything less must not pass for it.
    pub fn finish(self, inputs: &Inputs) -> Check {
        Check {
            inputs: inputs.kind().name(),
            input_set: input_set(inputs),
            coverage: inputs.coverage(),
            is_narrow: inputs.selection().spans.iter().any(Option::is_some),
            ..self.conclude(inputs.count(), inputs.is_exhaustive())
        }
    }

    /// The verdict on `count` cases that a target chose itself, whose operands have this digest.
    pub(crate) fn finish_listed(self, count: u64, operands: u64) -> Check {
        let of_domain = match self.probe.job.operand_formats().map(Format::bits).sum() {
            0_u32 => String::new(),
            bits => format!(" of 2^{bits}"),
        };
        let coverage = format!("{} listed{of_domain}", allbits_float::group_digits(count));
        let input_set = listed_set(operands);
        let is_narrow = count < LONG_LIST;
        Check { inputs: "listed", input_set, coverage, is_narrow, ..self.conclude(count, false) }
    }

    fn conclude(self, cases: u64, exhaustive: bool) -> Check {
        assert_eq!(self.cases, cases, "cases of {}", self.probe.name);
        let count = |standing: Standing| self.standings[standing as usize];
        // Pinned cases that have come right may have been counted by `agree`, unseen.
        let unseen = match &self.probe.deviation {
            Some(deviation) if exhaustive => {
                deviation.count.abs_diff(count(Standing::Pinned) + count(Standing::Unpinned))
            }
            _ => 0,
        };
        let changed = unseen + count(Standing::Unpinned);
        let failures = count(Standing::Failed) + count(Standing::Undecided) + changed;
        let verdicts = [
            (failures, Verdict::Fail),
            (count(Standing::Pinned), Verdict::KnownDeviation),
            (count(Standing::Unbounded), Verdict::Measured),
            (count(Standing::Allowed), Verdict::WithinBound),
        ];
        let reasons = [
            (changed, "a known deviation has changed"),
            (count(Standing::Undecided), "the bound cannot be decided without a closer reference"),
        ];
        let check = Check {
            verdict: first_counted(verdicts).unwrap_or(Verdict::Exact),
            reason: first_counted(reasons).map(str::to_owned),
            cases: self.cases,
            exhaustive,
            mismatches: self.survey.mismatches(),
            digest: format!("{:016X}", self.digest),
            simplest: self.simplest.map(|simplest| simplest.1),
            failures,
            known_deviations: count(Standing::Pinned),
            max_ulp: self.most_ulps,
            max_ulp_at_least: self.worst.as_ref().map_or(0.0, |worst| worst.0),
            examples: self.examples.into_iter().map(|(_, example)| example).collect(),
            worst: self.worst.map(|worst| worst.2),
            kept: self.probe.keep.finish(self.bins),
            ..Check::blank(self.probe)
        };
        Check { causes: self.survey.causes(self.probe, &check), ..check }
    }
}

fn listed_set(operands: u64) -> String {
    format!("listed {operands:016X}")
}

/// For each case of a batch that fails a probe its symptom, and else [`RIGHT`].
pub(crate) fn failures(probe: &Probe, cases: &Cases, results: &Patterns, flags: &[u8]) -> Vec<u8> {
    let (want, ruler) = (cases.answers(probe.rules), Ruler::new(probe.job.to(), probe.rules));
    Judge::new(probe, ruler, cases, &want, results, probe.flags.then_some(flags)).failures()
}

/// Names the very cases, as in `edges1 0000-FFFF 3C00-3C00`.
fn input_set(inputs: &Inputs) -> String {
    let kind = match inputs.kind() {
        InputKind::Listed => {
            let mut sum = 0_u64;
            inputs.for_each_batch(0..inputs.count(), |first, batch| {
                sum = sum.wrapping_add(of_operands(first, batch))
            });
            return listed_set(sum);
        }
        kind => kind.label(),
    };
    let hex = |bits| inputs.job().format().hex(bits);
    inputs
        .spans()
        .iter()
        .fold(kind, |text, span| format!("{text} {}-{}", hex(span.low), hex(span.high)))
}

fn first_counted<T>(rows: impl IntoIterator<Item = (u64, T)>) -> Option<T> {
    rows.into_iter().find(|(count, _)| *count > 0).map(|(_, row)| row)
}

/// Whether every bit agrees, which is nearly always so.
fn identical(want: &Answers, results: &Patterns, flags: Option<&[u8]>) -> bool {
    let same_flags = |flags: &[u8]| {
        vectorised(
            #[inline(always)]
            || flags.iter().zip(&want.marks).fold(0, |any, (got, want)| any | (got ^ want)),
        ) & Flags::ALL.0
            == 0
    };
    want.results == *results && flags.is_none_or(same_flags)
}
