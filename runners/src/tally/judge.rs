//! Looks at each case of a batch in which something differs.

mod keep;

use std::cell::Ref;

use allbits_float::{
    Acceptance, Answer, Answers, Enclosure, Flags, Format, Layout, Op, Patterns, with_codes,
};
use serde::{Deserialize, Serialize};

use super::Counts;
use super::sieve::{RIGHT, count, digest, mark_large_errors, symptoms};
use crate::accuracy::{Place, Ruler, next_distinct, number};
use crate::cases::Valued;
use crate::diagnosis::{Recount, Seen, Survey, complexity};
use crate::{Cases, Cause, Example, Probe, Promise, Simplest};

/// What a case means for the verdict, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Standing {
    Failed,
    /// A known deviation gave another result than it used to.
    Unpinned,
    /// Too close to its bound to tell.
    Undecided,
    Pinned,
    Unbounded,
    Allowed,
}

impl Standing {
    pub const COUNT: usize = Self::Allowed as usize + 1;
}

pub(crate) struct Judge<'a> {
    probe: &'a Probe,
    to: Format,
    acceptance: Acceptance,
    ruler: Ruler,
    cases: &'a Cases<'a>,
    valued: Ref<'a, Valued>,
    want: &'a Answers,
    results: &'a Patterns,
    flags: Option<&'a [u8]>,
}

impl<'a> Judge<'a> {
    pub fn new(
        probe: &'a Probe,
        cases: &'a Cases<'a>,
        want: &'a Answers,
        results: &'a Patterns,
        flags: Option<&'a [u8]>,
    ) -> Self {
        let (to, valued) = (probe.job.to(), cases.valued(probe.rules.daz));
        Self {
            probe,
            to,
            acceptance: probe.acceptance(),
            ruler: Ruler::new(probe),
            cases,
            valued,
            want,
            results,
            flags,
        }
    }

    /// Adds the batch's mismatches to the counts.
    pub fn record(&self, counts: &mut Counts) {
        let mut causes = symptoms(self.probe, &self.seen());
        let (mismatches, is_plain) =
            (causes.len() as u64 - count(&causes, RIGHT), self.probe.deviation.is_none());
        if mismatches == 0 && is_plain {
            return;
        }
        self.keep(&causes, &mut counts.bins);
        self.measure_all(&causes, counts);
        let all_fail = is_plain && matches!(self.probe.promise, Promise::Exact);
        let matters = if all_fail && !counts.wants_example((Standing::Failed, self.number(0))) {
            counts.standings[Standing::Failed as usize] += mismatches;
            true
        } else {
            self.judge_each(&mut causes, all_fail, counts)
        };
        counts.digest = counts.digest.wrapping_add(digest(self.probe, &self.seen(), &causes));
        let Counts { survey, simplest, .. } = counts;
        survey.record((self.probe, &self.seen()), &causes, matters, |index| {
            if all_fail {
                self.offer_simplest(index, simplest);
            }
        });
    }

    /// Holds a model against the batch, and returns what [`Recount::record`] does.
    pub fn recount(&self, recount: &mut Recount, survey: &mut Survey) -> Answers {
        let (mut causes, mut numbers) = (symptoms(self.probe, &self.seen()), Vec::new());
        if !matches!(self.probe.promise, Promise::Exact) {
            let obscure = causes
                .iter_mut()
                .enumerate()
                .filter(|(_, cause)| **cause == Cause::Unexplained as u8);
            for (index, cause) in obscure {
                *cause =
                    self.unless_approximation(index, self.standing(index, &mut numbers), *cause);
            }
        }
        recount.record(self.probe, &self.seen(), &causes, survey)
    }

    /// The digest of the batch's mismatches.
    pub fn digest(&self) -> u64 {
        digest(self.probe, &self.seen(), &symptoms(self.probe, &self.seen()))
    }

    /// The symptom of each case that fails the check, and [`RIGHT`] for the others.
    pub fn failures(&self) -> Vec<u8> {
        let (mut causes, mut buffers) = (symptoms(self.probe, &self.seen()), Default::default());
        if self.probe.deviation.is_none() && matches!(self.probe.promise, Promise::Exact) {
            return causes;
        }
        for (index, cause) in causes.iter_mut().enumerate() {
            *cause = match self.unless_right(index, *cause, &mut buffers) {
                Some(standing) if standing < Standing::Pinned => {
                    self.unless_approximation(index, standing, *cause)
                }
                _ => RIGHT,
            };
        }
        causes
    }

    #[inline]
    fn unless_right(
        &self,
        index: usize,
        cause: u8,
        (operands, numbers): &mut (Vec<u64>, Vec<f64>),
    ) -> Option<Standing> {
        let pinned = self.probe.deviation.as_ref().and_then(|deviation| {
            operands.clear();
            operands.extend(self.cases.batch().columns().iter().map(|column| column.get(index)));
            let is_met = |&bits: &u64| {
                cause != RIGHT && self.acceptance.agree(self.results.get(index), bits)
            };
            (deviation.pinned)(operands).filter(|bits| !deviation.optional || is_met(bits))
        });
        Some(match (pinned, cause) {
            (None, RIGHT) => return None,
            (None, cause) if cause == Cause::Flags as u8 => Standing::Failed,
            (None, _) => self.standing(index, numbers),
            (Some(pinned), cause)
                if cause != RIGHT && self.acceptance.agree(self.results.get(index), pinned) =>
            {
                Standing::Pinned
            }
            (Some(_), _) => Standing::Unpinned,
        })
    }

    /// Returns whether any case fails.
    fn judge_each(&self, causes: &mut [u8], all_fail: bool, counts: &mut Counts) -> bool {
        let (mut buffers, mut gravest) = (Default::default(), Standing::Allowed);
        for (index, cause) in causes.iter_mut().enumerate() {
            let Some(standing) = self.unless_right(index, *cause, &mut buffers) else { continue };
            gravest = gravest.min(standing);
            counts.standings[standing as usize] += 1;
            *cause = self.unless_approximation(index, standing, *cause);
            counts.offer_example((standing, self.number(index)), || self.example(index));
            if standing == Standing::Failed && !all_fail {
                self.offer_simplest(index, &mut counts.simplest);
            }
        }
        gravest < Standing::Pinned
    }

    fn offer_simplest(&self, index: usize, simplest: &mut Option<((u32, u64), Simplest)>) {
        let order = (complexity(&self.cases.batch(), index), self.number(index));
        if simplest.as_ref().is_none_or(|(least, _)| order < *least) {
            let example = self.example(index);
            *simplest = Some((order, Simplest::new(self.cases, self.probe.rules, index, example)));
        }
    }

    pub fn seen(&self) -> Seen<'a> {
        Seen { cases: self.cases, want: self.want, results: self.results, flags: self.flags }
    }

    fn number(&self, index: usize) -> u64 {
        self.cases.first() + index as u64
    }

    fn operands(&self, index: usize) -> impl Iterator<Item = f64> {
        let columns = self.valued.batch.columns().iter().zip(self.probe.job.operand_formats());
        columns.map(move |(column, format)| match format {
            Format::Decimal => f64::NAN,
            _ => number(format, column.get(index)),
        })
    }

    /// Where the stored value puts the exact one, if that and the result are numbers.
    #[inline]
    fn place(&self, index: usize) -> Option<Place> {
        let place = || match self.probe.job.op() {
            // The value of `rint` is its operand, from which a result that is no integer is not far.
            Op::Rint => self.ruler.place_of(self.want.results.get(index)),
            _ => self.ruler.place(self.valued.values.get(index)),
        };
        self.acceptance.is_number(self.results.get(index)).then(place).flatten()
    }

    fn closer(&self, index: usize, place: Place) -> Place {
        let reference = self.cases.reference.filter(|_| !place.is_exact());
        let enclosure = reference.and_then(|reference| match self.probe.job.format() {
            // The operand is the exact value, and far cheaper than the reference.
            from @ Format::Float(_) if self.probe.job.op() == Op::Convert => {
                let exact = number(from, self.valued.batch.columns()[0].get(index));
                Some(Enclosure { low: exact, high: exact })
            }
            _ => reference.enclose(&self.valued.batch, index),
        });
        enclosure.map_or(place, |enclosure| place.within(enclosure))
    }

    /// Holds a mismatch that is no known deviation to the probe's promise. `operands` is a buffer.
    #[inline]
    fn standing(&self, index: usize, operands: &mut Vec<f64>) -> Standing {
        let (bounds, if_within) = match &self.probe.promise {
            Promise::Exact => return Standing::Failed,
            _ if self.probe.exact_specials && self.is_special(index) => return Standing::Failed,
            _ if !self.has_approximate_flags(index) => return Standing::Failed,
            Promise::Measured => return Standing::Unbounded,
            Promise::MeasuredUpTo(bound) => (std::slice::from_ref(bound), Standing::Unbounded),
            Promise::Within(bounds) | Promise::WithinAny(bounds) => {
                (&bounds[..], Standing::Allowed)
            }
        };
        operands.clear();
        operands.extend(self.operands(index));
        let is_any = matches!(self.probe.promise, Promise::WithinAny(_));
        let most = if is_any { bounds.len() } else { 1 };
        let limits =
            bounds.iter().filter_map(|bound| Some((bound.metric, bound.limit_at(operands)?)));
        let against = |bound| {
            let Some(place) = self.place(index) else { return Standing::Failed };
            let (got, want) = (self.results.get(index), self.want.get(index));
            // The zero of the other sign is no distance away, so no bound would see it.
            if is_any && place.is_zero && number(self.to, got) == 0.0 {
                return Standing::Failed;
            }
            if self.probe.literal_bounds && !self.are_in_range(got, want) {
                return Standing::Failed;
            }
            let within = |place: Place| self.ruler.within(bound, &place, got, want.bits);
            match within(place).or_else(|| within(self.closer(index, place))) {
                Some(true) => if_within,
                Some(false) => Standing::Failed,
                None => Standing::Undecided,
            }
        };
        limits.take(most).map(against).max().unwrap_or(Standing::Unbounded)
    }

    /// Whether the flags of a mismatch are those that an approximation may raise.
    fn has_approximate_flags(&self, index: usize) -> bool {
        self.flags.is_none_or(|flags| {
            let (want, result) = (self.want.get(index).flags, self.results.get(index));
            self.acceptance.accepts_approximate_flags(want, result, Flags(flags[index]))
        })
    }

    /// Whether a result that is no NaN and the right answer are both finite values.
    fn are_in_range(&self, got: u64, want: Answer) -> bool {
        match self.to.layout() {
            Some(to) => [got, want.bits].into_iter().all(|bits| {
                bits & to.magnitude_mask() <= to.max_finite() && self.acceptance.is_number(bits)
            }),
            None => !want.flags.contains(Flags::INVALID),
        }
    }

    fn is_special(&self, index: usize) -> bool {
        let want = self.want.get(index);
        let special = |value: f64| value == 0.0 || !value.is_finite();
        !want.flags.contains(Flags::INEXACT)
            && (special(number(self.to, want.bits)) || self.operands(index).any(special))
    }

    /// Raises the largest error to that of any wrong result here.
    fn measure_all(&self, causes: &[u8], counts: &mut Counts) {
        let mut marks = vec![true; causes.len()];
        let to = self.screened_layout();
        if let (Some(to), Patterns::Narrow(results), Some((worst, first, _))) =
            (to, self.results, &counts.worst)
            && *first < self.number(0)
        {
            // A closer look may move the least error right up to the most.
            let most = if self.cases.reference.is_some() { *worst } else { counts.most_ulps };
            let limits = self.ruler.in_usual_ulps((next_distinct(*worst), next_distinct(most)));
            with_codes!(&self.valued.values, codes => mark_large_errors(to, codes, results, limits, &mut marks));
        }
        if marks.iter().fold(false, |any, mark| any | mark) {
            let wrong = |&index: &usize| {
                marks[index] && causes[index] != RIGHT && causes[index] != Cause::Flags as u8
            };
            (0..causes.len()).filter(wrong).for_each(|index| self.measure(index, counts));
        }
    }

    /// The result's layout, if [`mark_large_errors`] can screen this job's errors.
    fn screened_layout(&self) -> Option<Layout> {
        self.to.layout().filter(|to| to.fraction_bits > 0 && self.probe.job.op() != Op::Rint)
    }

    /// Asks the reference only if this case could be the worst.
    fn measure(&self, index: usize, counts: &mut Counts) {
        let Some(place) = self.place(index).filter(|place| !place.out_of_range) else { return };
        let got = self.results.get(index);
        if counts.would_be_worst(self.ruler.ulps(&place, got).1, self.number(index)) {
            let (least, most) = self.ruler.ulps(&self.closer(index, place), got);
            counts.most_ulps = counts.most_ulps.max(most);
            counts.offer_worst(least, self.number(index), || self.example(index));
        }
    }

    /// Any error that a bound allows is one, and without a bound, any that has a size.
    fn unless_approximation(&self, index: usize, standing: Standing, cause: u8) -> u8 {
        let has_size = || self.place(index).is_some_and(|place| !place.out_of_range);
        let is_excused =
            || standing == Standing::Allowed || (standing == Standing::Unbounded && has_size());
        if cause == Cause::Unexplained as u8 && is_excused() {
            Cause::Approximation as u8
        } else {
            cause
        }
    }

    #[cold]
    pub fn example(&self, index: usize) -> Example {
        let want = self.want.get(index);
        Example {
            operands: self.cases.batch().case_text(index),
            got: self.to.hex(self.results.get(index)),
            want: self.to.hex(want.bits),
            got_flags: self.flags.map(|got| Flags(got[index]).to_string()),
            want_flags: self.flags.map(|_| want.flags.to_string()),
        }
    }
}
