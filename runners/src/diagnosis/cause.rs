//! The kinds of cause, and what a report says of each.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a result is not the right answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "&str", rename_all = "kebab-case")]
#[allow(missing_docs, reason = "docs/diagnosis.md describes each")]
pub enum Cause {
    RoundingMode,
    DoubleRounding,
    StickyBitsLost,
    Unfused,
    FlushResults,
    FlushInputs,
    Saturation,
    EarlyOverflow,
    NanLost,
    NanBits,
    ZeroSign,
    Tininess,
    Flags,
    Approximation,
    Unexplained,
}

impl Cause {
    /// Every kind in the enum's order, with its name.
    pub const TABLE: [(Self, &'static str); 15] = [
        (Self::RoundingMode, "rounding-mode"),
        (Self::DoubleRounding, "double-rounding"),
        (Self::StickyBitsLost, "sticky-bits-lost"),
        (Self::Unfused, "unfused"),
        (Self::FlushResults, "flush-results"),
        (Self::FlushInputs, "flush-inputs"),
        (Self::Saturation, "saturation"),
        (Self::EarlyOverflow, "early-overflow"),
        (Self::NanLost, "nan-lost"),
        (Self::NanBits, "nan-bits"),
        (Self::ZeroSign, "zero-sign"),
        (Self::Tininess, "tininess"),
        (Self::Flags, "flags"),
        (Self::Approximation, "approximation"),
        (Self::Unexplained, "unexplained"),
    ];

    /// Whether it replaces the way from the operands to the last rounding. A model has one such.
    pub(super) fn is_a_path(self) -> bool {
        matches!(self, Self::DoubleRounding | Self::StickyBitsLost | Self::Unfused)
    }

    /// Whether it mostly moves results by one step, as any error in the last bit does.
    pub(super) fn is_subtle(self) -> bool {
        self == Self::RoundingMode || self.is_a_path()
    }
}

impl From<Cause> for &str {
    fn from(cause: Cause) -> Self {
        Cause::TABLE[cause as usize].1
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad((*self).into())
    }
}

/// How many mismatches one cause explains.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[allow(missing_docs, reason = "docs/diagnosis.md describes each key")]
pub struct CauseCount {
    pub kind: Cause,
    pub detail: String,
    pub explains: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ranges: Vec<InputRange>,
}

/// Inputs among which some mismatches lie.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct InputRange {
    /// `HEX` or `LO-HI` for each operand, as `--a`, `--b` and `--c` take them.
    pub operands: Vec<String>,
    /// How many.
    pub count: u64,
}
