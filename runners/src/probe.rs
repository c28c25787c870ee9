//! One way in which a target performs an operation, and what its maker says about it.

use allbits_float::{Batch, Job, Op, Profile, Rules};
use serde::{Deserialize, Serialize};

use crate::{Bound, Keep};

/// A probe in one configuration.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Probe {
    /// The instruction or function.
    pub name: String,
    /// The row of the summary that it counts towards, such as an instruction set.
    pub group: String,
    /// What it computes.
    #[serde(with = "crate::stored::job")]
    pub job: Job,
    /// The rules that its maker documents for this configuration.
    #[serde(with = "crate::stored::StoredRules")]
    pub rules: Rules,
    /// How the target is set up.
    pub configuration: Configuration,
    /// Whether it reports exception flags, which are then compared.
    pub flags: bool,
    /// Whether the bits of its NaNs are defined. [`crate::Request::select`] leaves this on only
    /// if they are to be compared.
    pub nan_bits: bool,
    /// How close its results have to be.
    pub promise: Promise,
    /// Whatever the promise, exact zeros, infinities and NaNs have to be right, and so do the
    /// exact results of such operands (C's Annex F).
    pub exact_specials: bool,
    /// A departure from the rules that is known for this target.
    pub deviation: Option<Deviation>,
    /// Why it cannot run here.
    pub skipped: Option<String>,
    /// What is kept of its mismatches for the CSV and the plots.
    pub keep: Keep,
}

/// What was asked of the target, which a probe's rules may ignore. `--daz` and `--ftz` select by it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Configuration {
    /// As in `MXCSR 9FC0` or `--use_fast_math`. It may be empty.
    pub label: String,
    /// Flushing of operands is switched on.
    pub daz: bool,
    /// Flushing of results is switched on.
    pub ftz: bool,
}

/// How close results have to be.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Promise {
    /// Correctly rounded.
    Exact,
    /// Within the first of these whose domain holds the operands. Elsewhere it is only measured.
    Within(Vec<Bound>),
    /// Within at least one of these, and an exact zero does not get the other sign.
    WithinAny(Vec<Bound>),
    /// Nothing is promised.
    Measured,
}

/// Wrong results that are known, input by input. Any change in them is a failure.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Deviation {
    /// What happens, for the report.
    pub description: String,
    /// The wrong result for these operands, or `None` where the rules hold.
    #[serde(skip, default = "nothing_pinned")]
    pub pinned: fn(&[u64]) -> Option<u64>,
    /// How many inputs of the whole domain are pinned.
    pub count: u64,
}

/// Only a first pass looks at what is pinned, and a probe that was stored has had that.
fn nothing_pinned() -> fn(&[u64]) -> Option<u64> {
    |_| None
}

impl Probe {
    /// A correctly rounded probe without flags, configured as its rules say.
    pub fn new(group: impl Into<String>, name: impl Into<String>, job: Job, rules: Rules) -> Self {
        Self {
            name: name.into(),
            group: group.into(),
            job,
            rules,
            configuration: Configuration { label: String::new(), daz: rules.daz, ftz: rules.ftz },
            flags: false,
            nan_bits: true,
            promise: Promise::Exact,
            exact_specials: false,
            deviation: None,
            skipped: None,
            keep: Keep::default(),
        }
    }

    /// Whether a case may raise no flag, whatever its answer has: IEEE 754 leaves open whether
    /// `fma(0, infinity, quiet NaN)` is invalid.
    pub fn invalid_is_optional(&self, batch: &Batch, index: usize) -> bool {
        (self.rules.profile, self.job.op()) == (Profile::Ieee, Op::Fma)
            && self.job.format().layout().is_some_and(|from| {
                from.is_nan(batch.columns()[2].get(index))
                    && !batch.columns().iter().any(|column| from.is_signalling(column.get(index)))
            })
    }
}
