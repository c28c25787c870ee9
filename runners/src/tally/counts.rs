//! What a tally has found. The counts of any parts of a set add up to those of the whole, in any
//! order, which is what lets threads, shards and a resumed run agree.

use serde::{Deserialize, Serialize};

use super::judge::Standing;
use super::{Closer, Rechecks, Record};
use crate::diagnosis::{Counted, Survey};
use crate::report::kept::Bins;
use crate::{Example, Simplest};

pub(super) const EXAMPLES: usize = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Counts {
    pub cases: u64,
    /// The cases whose result is open.
    pub open: u64,
    pub survey: Survey,
    /// The models that have been held against these cases.
    pub counted: Vec<Counted>,
    pub record: Record,
    pub closer: Closer,
    pub rechecks: Rechecks,
    /// Of the mismatches.
    pub digest: u64,
    /// The failure of least complexity, and the first of those.
    pub(super) simplest: Option<((u32, u64), Simplest)>,
    /// Cases by [`Standing`].
    pub(super) standings: [u64; Standing::COUNT],
    /// The gravest cases, and among those the first.
    pub(super) examples: Vec<((Standing, u64), Example)>,
    /// The case with the highest floor under its error in ulps, and the first of those.
    pub(super) worst: Option<(f64, u64, Example)>,
    /// No error is greater.
    pub(super) most_ulps: f64,
    pub(super) bins: Bins,
}

impl Counts {
    /// How many cases have failed.
    pub fn failures(&self) -> u64 {
        self.standings[..Standing::Pinned as usize].iter().sum()
    }

    /// The first case that breaks the probe's promise.
    pub fn first_failure(&self) -> Option<&Example> {
        let ((standing, _), example) = self.examples.first()?;
        (*standing < Standing::Pinned).then_some(example)
    }

    /// Adds the counts of other cases of the same probe.
    pub fn merge(&mut self, other: Self) {
        for (model, survey) in other.counted {
            match self.counted.iter_mut().find(|(own, _)| *own == model) {
                Some((_, own)) => own.merge(survey),
                None => self.counted.push((model, survey)),
            }
        }
        self.record.merge(other.record);
        self.closer.merge(other.closer);
        self.rechecks.merge(other.rechecks);
        self.cases += other.cases;
        self.open += other.open;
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
    pub(super) fn wants_example(&self, order: (Standing, u64)) -> bool {
        self.examples.get(EXAMPLES - 1).is_none_or(|(last, _)| order < *last)
    }

    #[inline]
    pub(super) fn offer_example(
        &mut self,
        order: (Standing, u64),
        example: impl FnOnce() -> Example,
    ) {
        if self.wants_example(order) {
            let position = self.examples.partition_point(|(other, _)| *other < order);
            self.examples.insert(position, (order, example()));
            self.examples.truncate(EXAMPLES);
        }
    }

    #[inline]
    pub(super) fn would_be_worst(&self, ulps: f64, index: u64) -> bool {
        self.worst.as_ref().is_none_or(|&(most, first, _)| (ulps, first) > (most, index))
    }

    pub(super) fn offer_worst(&mut self, ulps: f64, index: u64, example: impl FnOnce() -> Example) {
        if self.would_be_worst(ulps, index) {
            self.worst = Some((ulps, index, example()));
        }
    }
}
