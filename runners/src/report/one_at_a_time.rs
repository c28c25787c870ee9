//! What a target that takes batches gave for some cases when it was asked about each alone.

use allbits_float::group_digits;
use serde::{Deserialize, Serialize};

use super::{Check, Example, Verdict};

/// A sample of cases that were asked both in one batch and one at a time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OneAtATime {
    /// How many cases the sample has.
    pub cases: u64,
    /// The cases whose result or flags differ between the two ways of asking.
    pub differences: u64,
    /// The differences in which either result fails the check.
    pub failures: u64,
    /// The sum of a hash of each of those failures.
    #[serde(with = "crate::stored::text")]
    pub digest: u64,
    /// One difference, a failure if there is any, as it was in the batch.
    pub in_batch: Option<Example>,
    /// The same case as it was alone.
    pub alone: Option<Example>,
}

impl Check {
    /// The digest of the mismatches among its own cases, without those of the lone cases.
    pub(super) fn counted_digest(&self) -> u64 {
        let lone = self.one_at_a_time.as_ref().map_or(0, |sample| sample.digest);
        u64::from_str_radix(&self.digest, 16).unwrap_or(0).wrapping_sub(lone)
    }
}

impl OneAtATime {
    /// Adds the differences to a check. They enter its digest, so that a baseline can hold them.
    pub(crate) fn apply(self, check: &mut Check) {
        if self.failures > 0 {
            check.digest = format!("{:016X}", check.counted_digest().wrapping_add(self.digest));
            if check.verdict != Verdict::Fail {
                check.examples.splice(0..0, self.wrong_example().cloned());
                (check.verdict, check.failures, check.reason) =
                    (Verdict::Fail, self.failures, None);
            }
        } else if check.verdict == Verdict::Exact && check.bound.is_some() {
            check.verdict = Verdict::WithinBound;
        }
        check.one_at_a_time = Some(self);
    }

    /// The side of the example that is not the right answer, which is the lone one if both are wrong.
    fn wrong_example(&self) -> Option<&Example> {
        let is_wrong = |it: &&Example| it.got != it.want || it.got_flags != it.want_flags;
        [&self.alone, &self.in_batch].into_iter().flatten().find(is_wrong)
    }

    /// As in `36 of 256 cases differ when asked one at a time, and 36 of those fail: ...`.
    pub(super) fn words(&self) -> String {
        let [cases, differences, failures] =
            [self.cases, self.differences, self.failures].map(group_digits);
        let mut words = format!(
            "{differences} of {cases} sampled cases differ when asked one at a time, and \
             {failures} of those fail"
        );
        if let (Some(in_batch), Some(alone)) = (&self.in_batch, &self.alone) {
            let outcome = |it: &Example| match &it.got_flags {
                Some(flags) if in_batch.got_flags != alone.got_flags => {
                    format!("{} flags {flags}", it.got)
                }
                _ => it.got.clone(),
            };
            let operands = alone.operands.join(" ");
            words += &format!(
                ": {operands} gives {} in a batch and {} alone",
                outcome(in_batch),
                outcome(alone)
            );
        }
        words
    }
}
