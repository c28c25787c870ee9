//! What a target gave outside the pass that counts its cases. A wrong result there fails too.

use allbits_float::Patterns;
use serde::{Deserialize, Serialize};

use super::{Counts, Judge, RIGHT, identical};
use crate::{Cases, Cause, CauseCount, Check, Example, Probe, ShortBatches, Verdict};

const VARIES: &str = "it gave other results when it was asked about the same cases again";

/// Why a target was asked about cases outside the pass that counts them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Occasion {
    Sample,
    InterruptedRun,
    Comparison,
    Shrinking,
}

/// Failures outside the pass that counts a probe's cases.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct UncountedFailures {
    pub occasion: Occasion,
    pub count: u64,
    pub example: Example,
}

/// All that is known of a probe from outside the pass that counts its cases.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Rechecks {
    pub failures: Option<UncountedFailures>,
    pub short_batches: Option<ShortBatches>,
    /// Whether two passes over the same cases had different mismatches.
    pub varies: bool,
}

impl Rechecks {
    /// The failures among the counts of a pass over a sample.
    pub fn of_sample(counts: &Counts) -> Self {
        let failures = counts.first_failure().map(|example| UncountedFailures {
            occasion: Occasion::Sample,
            count: counts.failures(),
            example: example.clone(),
        });
        Self { failures, ..Self::default() }
    }

    /// Judges a batch of results, and returns the digest of its mismatches. `flags` is read only
    /// if the probe has flags.
    pub fn judge(
        &mut self,
        occasion: Occasion,
        probe: &Probe,
        cases: &Cases,
        results: &Patterns,
        flags: &[u8],
    ) -> u64 {
        let (want, flags) = (cases.answers(probe.rules), probe.flags.then_some(flags));
        if identical(&want, results, flags) && probe.deviation.is_none() {
            return 0;
        }
        let judge = Judge::new(probe, cases, &want, results, flags);
        let symptoms = judge.failures();
        if let Some(first) = symptoms.iter().position(|&symptom| symptom != RIGHT) {
            let count = symptoms.len() as u64 - super::count(&symptoms, RIGHT);
            let start = || UncountedFailures { occasion, count: 0, example: judge.example(first) };
            self.failures.get_or_insert_with(start).count += count;
        }
        judge.digest()
    }

    /// Adds what was seen elsewhere. Shards run the same samples, so the counts are not summed.
    pub fn merge(&mut self, other: Self) {
        let failures = self.failures.take().into_iter().chain(other.failures);
        self.failures = failures.max_by_key(|it| (it.count, it.example.operands.clone()));
        let samples = [self.short_batches.take(), other.short_batches];
        self.varies |= other.varies
            || matches!(&samples, [Some(one), Some(other)] if one.digest != other.digest);
        self.short_batches = samples.into_iter().flatten().max_by_key(|it| it.differences);
    }

    /// Fails a check for what its own cases do not show.
    pub fn apply(self, check: &mut Check) {
        if let Some(sample) = self.short_batches.filter(|sample| sample.differences > 0) {
            sample.apply(check);
        }
        if let Some(failures) = self.failures.filter(|_| check.verdict != Verdict::Fail) {
            failures.apply(check);
        } else if self.varies {
            // With a reason, no baseline excuses it.
            check.verdict = Verdict::Fail;
            check.reason.get_or_insert_with(|| VARIES.to_owned());
        }
    }
}

impl UncountedFailures {
    /// Adds them to a check that has no failure of its own.
    fn apply(self, check: &mut Check) {
        let Self { occasion, count, example } = self;
        let when = match occasion {
            Occasion::Sample => "in a sample that was run apart from the audit",
            Occasion::InterruptedRun => "in the run that was interrupted",
            Occasion::Comparison => "while it was compared with the other target",
            Occasion::Shrinking => "while a finding was shrunk",
        };
        let repeat = if check.exhaustive { ", so its results do not repeat" } else { "" };
        check.reason = Some(format!("it was wrong {when}, and not in the audit itself{repeat}"));
        check.verdict = Verdict::Fail;
        check.mismatches += count;
        check.failures += count;
        check.examples.insert(0, example);
        check.examples.truncate(super::counts::EXAMPLES);
        check.causes.push(CauseCount {
            kind: Cause::Unexplained,
            detail: "no known cause".to_owned(),
            explains: count,
            ranges: Vec::new(),
        });
    }
}
