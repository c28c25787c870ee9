//! What one pass learns of the cases that a model gets wrong. The first pass has the empty model.

use allbits_float::digest::hash;
use allbits_float::{Answers, Patterns};
use serde::{Deserialize, Serialize};

use super::Cause;
use super::extent::Extent;
use super::sample::Sample;
use crate::tally::{RIGHT, count};
use crate::{Cases, Probe};

/// What one look at a mismatch can show, without a model.
pub(super) const SYMPTOMS: [Cause; 6] = [
    Cause::NanLost,
    Cause::NanBits,
    Cause::ZeroSign,
    Cause::Flags,
    Cause::Approximation,
    Cause::Unexplained,
];

/// The look of a case that is right, although the model says otherwise.
pub(super) const FALSE_ALARM: u8 = RIGHT - 1;

/// A batch with its right answers and the target's.
#[derive(Clone, Copy)]
pub(crate) struct Seen<'a> {
    pub cases: &'a Cases<'a>,
    pub want: &'a Answers,
    pub results: &'a Patterns,
    pub flags: Option<&'a [u8]>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Survey {
    /// The mismatches that the model does not explain, by symptom.
    pub(super) left: [(u64, Extent); SYMPTOMS.len()],
    /// Those that each of its steps does.
    pub(super) explained: Vec<u64>,
    /// Whether the model had a result right and its flags wrong.
    pub(super) misses_flags: bool,
    pub(super) sample: Sample,
    pub repeated: Repeated,
}

/// How many results a later pass asked the target for, and the digest of their mismatches.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Repeated {
    pub cases: u64,
    pub digest: u64,
}

impl Survey {
    /// Takes a batch with a look for each case: a symptom, [`RIGHT`] or [`FALSE_ALARM`].
    ///
    /// Only a batch that `matters` is sampled, and `picked` is told of each mismatch that is tried.
    pub fn record(
        &mut self,
        (probe, seen): (&Probe, &Seen),
        looks: &[u8],
        matters: bool,
        mut picked: impl FnMut(usize),
    ) {
        let batch = seen.cases.batch();
        for (symptom, (sum, extent)) in SYMPTOMS.into_iter().zip(&mut self.left) {
            if memchr::memchr(symptom as u8, looks).is_none() {
                continue;
            }
            *sum += count(looks, symptom as u8);
            if matters || symptom != Cause::Approximation {
                extent.add(&batch, &seen.want.results, looks, symptom as u8);
            }
        }
        if !matters {
            return;
        }
        for look in SYMPTOMS.map(|symptom| symptom as u8).into_iter().chain([FALSE_ALARM, RIGHT]) {
            for_some(seen.cases.first(), looks, look, |index| {
                self.sample.offer((probe, seen), &batch, index, look);
                if look < FALSE_ALARM {
                    picked(index);
                }
            });
        }
    }

    pub fn merge(&mut self, other: Self) {
        for ((sum, extent), (more, further)) in self.left.iter_mut().zip(&other.left) {
            *sum += more;
            extent.merge(further);
        }
        self.explained.resize(self.explained.len().max(other.explained.len()), 0);
        self.explained.iter_mut().zip(other.explained).for_each(|(sum, more)| *sum += more);
        self.misses_flags |= other.misses_flags;
        self.sample.merge(other.sample);
        self.repeated.cases += other.repeated.cases;
        self.repeated.digest = self.repeated.digest.wrapping_add(other.repeated.digest);
    }

    /// How many cases are not the right answer.
    pub fn mismatches(&self) -> u64 {
        self.left.iter().map(|(count, _)| count).chain(&self.explained).sum()
    }

    /// Where the mismatches lie whose symptom says nothing of their cause.
    pub(super) fn obscure(&self) -> Extent {
        let [.., (_, near), (_, far)] = &self.left;
        let mut extent = near.clone();
        extent.merge(far);
        extent
    }
}

/// Visits cases of one look: all among the first 2^16, then fewer and fewer, but some of each batch.
fn for_some(first: u64, looks: &[u8], look: u8, mut visit: impl FnMut(usize)) {
    let window = (first >> 15).clamp(1, looks.len() as u64) as usize;
    let mut start = 0;
    while let Some(found) = memchr::memchr(look, &looks[start..]) {
        let index = start + found;
        start = looks.len().min(index + window);
        // The first tends to have simple operands, so another is drawn too.
        visit(index);
        let drawn = index + (hash(first, index as u64) as u32 % (start - index) as u32) as usize;
        if drawn > index
            && let Some(further) = memchr::memchr(look, &looks[drawn..start])
        {
            visit(drawn + further);
        }
    }
}
