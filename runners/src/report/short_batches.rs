//! What a target that takes batches gave for some cases when it was asked about only a few at once.

use allbits_float::group_digits;
use serde::{Deserialize, Serialize};

use super::{Check, Example, Verdict};

/// Cases that were asked in a long batch, and again one at a time or in a batch of an odd length.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShortBatches {
    /// How many cases were asked again.
    pub cases: u64,
    /// The cases whose result or flags were not those in the long batch.
    pub differences: u64,
    /// The differences in which either result fails the check.
    pub failures: u64,
    /// The sum of a hash of each of those failures.
    #[serde(with = "crate::stored::text")]
    pub digest: u64,
    /// One difference, a failure if there is any, as it was in the long batch.
    pub long: Option<Example>,
    /// The same case as it was in the short one.
    pub short: Option<Example>,
    /// How many cases that short batch had.
    pub length: u64,
}

impl Check {
    /// The digest of the mismatches among its own cases, without those in short batches.
    pub(super) fn counted_digest(&self) -> u64 {
        let short = self.short_batches.as_ref().map_or(0, |sample| sample.digest);
        u64::from_str_radix(&self.digest, 16).unwrap_or(0).wrapping_sub(short)
    }
}

impl ShortBatches {
    /// Adds the differences to a check. They enter its digest, so that a baseline can hold them.
    pub(crate) fn apply(self, check: &mut Check) {
        if self.failures > 0 {
            check.digest = format!("{:016X}", check.counted_digest().wrapping_add(self.digest));
            if check.verdict != Verdict::Fail {
                // The command for an example runs that case alone, so it suits no other failure.
                check.examples = self.lone_mismatch().cloned().into_iter().collect();
                check.verdict = Verdict::Fail;
                check.failures = self.failures;
                check.reason = None;
            }
        } else if check.verdict == Verdict::Exact && check.bound.is_some() {
            check.verdict = Verdict::WithinBound;
        }
        check.short_batches = Some(self);
    }

    /// The example, if it was asked alone and was not the right answer then.
    fn lone_mismatch(&self) -> Option<&Example> {
        let is_wrong = |it: &&Example| it.got != it.want || it.got_flags != it.want_flags;
        self.short.as_ref().filter(|_| self.length == 1).filter(is_wrong)
    }

    /// The counts and the example, in one line.
    pub(super) fn words(&self) -> String {
        let [cases, differences, failures] =
            [self.cases, self.differences, self.failures].map(group_digits);
        let mut words = format!(
            "{differences} of {cases} sampled cases differ when asked one at a time or in short \
             batches, and {failures} of those fail"
        );
        if let (Some(long), Some(short)) = (&self.long, &self.short) {
            let [in_long, in_short] = [long, short].map(|it| match &it.got_flags {
                Some(flags) if long.got_flags != short.got_flags => {
                    format!("{} flags {flags}", it.got)
                }
                _ => it.got.clone(),
            });
            let how = match self.length {
                1 => "alone".to_owned(),
                length => format!("in a batch of {length}"),
            };
            let operands = short.operands.join(" ");
            words += &format!(": {operands} gives {in_long} in a long batch and {in_short} {how}");
        }
        words
    }
}
