//! One way in which a target performs an operation, and what its maker says about it.

use allbits_float::{Acceptance, Job, Latitude, NanMatch, Round, Rules};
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
    /// Whether a NaN is held to [`NanMatch::Quiet`] at least. A GPU has only one kind of NaN.
    pub quiet_nans: bool,
    /// The rounding mode that the target is set to, if its results are held to another.
    #[serde(with = "crate::stored::optional_round")]
    pub target_round: Option<Round>,
    /// How close its results have to be.
    pub promise: Promise,
    /// Whatever the promise, exact zeros, infinities and NaNs have to be right, and so do the
    /// exact results of such operands (C's Annex F).
    pub exact_specials: bool,
    /// The bounds have none of the slack that makers give theirs, which count infinity as the step
    /// after the largest value and always allow one subnormal spacing.
    pub literal_bounds: bool,
    /// At a power of two the ulp is the spacing below it, which is Harrison's definition.
    pub harrison_ulp: bool,
    /// `minimum_number` and `maximum_number` stand for C's `fmin` and `fmax`.
    pub c_min_max: bool,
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
    /// Nothing is promised, but an error past this bound is a fault by any standard.
    MeasuredUpTo(Bound),
}

/// Wrong results that are known, input by input. Any change fails, unless they are optional.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Deviation {
    /// What happens, for the report.
    pub description: String,
    /// The wrong result for these operands, or `None` where the rules hold.
    #[serde(skip, default = "nothing_pinned")]
    pub pinned: fn(&[u64]) -> Option<u64>,
    /// How many inputs of the whole domain are pinned.
    pub count: u64,
    /// It was recorded on other hardware, so a pinned input may also follow the rules.
    pub optional: bool,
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
            quiet_nans: true,
            target_round: None,
            promise: Promise::Exact,
            exact_specials: false,
            literal_bounds: false,
            harrison_ulp: false,
            c_min_max: false,
            deviation: None,
            skipped: None,
            keep: Keep::default(),
        }
    }

    /// Which results are accepted without the help of a bound.
    pub fn acceptance(&self) -> Acceptance {
        let nans = NanMatch::new(self.nan_bits, !self.quiet_nans);
        let latitude = Latitude {
            signalling_operands: self.exact_specials,
            c_min_max: self.c_min_max,
            ..Latitude::new(self.rules, nans)
        };
        Acceptance::new(self.job, self.rules, latitude)
    }

    /// The rules that the target is asked to follow.
    pub fn target_rules(&self) -> Rules {
        self.rules.rounding(self.target_round.unwrap_or(self.rules.round))
    }
}
