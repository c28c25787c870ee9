//! The kinds of cause that a report can name.

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

/// Why a result is not the right answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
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
    /// Every kind, in order.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// Whether this fault changes the value that is finally rounded. A model has at most one such.
    pub(crate) fn alters_computation(self) -> bool {
        matches!(self, Self::DoubleRounding | Self::StickyBitsLost | Self::Unfused)
    }

    /// Whether this fault mostly moves results by one ulp, and so resembles any last-bit error.
    pub(crate) fn is_rounding_fault(self) -> bool {
        self == Self::RoundingMode || self.alters_computation()
    }
}
