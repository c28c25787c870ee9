//! Each fault in words.

use std::mem::discriminant;

use allbits_float::{Format, Round, Value, decimal_text};

use super::hypothesis::{BY_SIGN, Fault, Truncation};

impl Fault {
    /// Describes this fault together with `variants` of it that fit the results as well.
    pub fn describe_among(self, variants: &[Self], to: Format, last: Round) -> String {
        match self {
            Self::Truncates { truncation, hides_flags } => {
                let similar = variants.iter().filter_map(|variant| match variant {
                    Self::Truncates { truncation: other, .. } => {
                        (discriminant(other) == discriminant(&truncation)).then(|| other.bits())
                    }
                    _ => None,
                });
                truncation.describe(similar.fold(truncation.bits(), u32::min), hides_flags)
            }
            Self::Flush(Some(_)) | Self::FlushRounded if !variants.is_empty() => {
                "flushes results that are tiny".into()
            }
            _ => {
                let each = [&self].into_iter().chain(variants).map(|it| it.describe(to, last));
                each.collect::<Vec<_>>().join("; or ")
            }
        }
    }

    /// Describes what a target with this fault does. `last` is the mode of its last rounding.
    pub fn describe(self, to: Format, last: Round) -> String {
        let value = |bits| decimal_text(Value::of(to, bits).to_f64());
        match self {
            Self::Round(round) => format!("rounds {} ({round})", round.row().summary),
            Self::RoundsBySign(positive, negative) => {
                let row = BY_SIGN.iter().find(|(modes, _)| *modes == (positive, negative));
                format!("rounds {}", row.expect("it is from the table").1)
            }
            Self::Through(via, Round::Rne) if last == Round::Rne => {
                format!("rounds twice, through {via}")
            }
            Self::Through(via, first) => {
                format!("rounds twice, through {via} ({first}, then {last})")
            }
            Self::Truncates { truncation, hides_flags } => {
                truncation.describe(truncation.bits(), hides_flags)
            }
            Self::Unfused => "rounds the product before it adds".into(),
            Self::Flush(Some(rule)) => format!("flushes results that are tiny {rule} rounding"),
            Self::Flush(None) => "does not flush tiny results".into(),
            Self::FlushRounded => "flushes results that round to a subnormal".into(),
            Self::Daz(true) => "takes subnormal operands as zero".into(),
            Self::Daz(false) => "does not take subnormal operands as zero".into(),
            Self::Saturate(true) => "saturates overflow and infinity".into(),
            Self::Saturate(false) => "does not saturate".into(),
            Self::ClampsOverflow => "saturates overflow, but not infinity".into(),
            Self::OverflowsToInfinity => {
                "overflows to infinity, and not to the largest finite value".into()
            }
            Self::OverflowsPastLargest => "overflows just past the largest finite value".into(),
            Self::OverflowsFrom(bits) => format!("overflows from a result of {} on", value(bits)),
            Self::NanBecomes(bits, false) => format!("gives {} for NaN", value(bits)),
            Self::NanBecomes(bits, true) => {
                format!("gives {} for NaN, with the sign of a", value(bits))
            }
            Self::NanBits(profile) if to.layout().is_none() => {
                format!("gives the invalid integers of {profile}")
            }
            Self::NanBits(profile) => format!("gives the NaN bits of {profile}"),
            Self::PositiveZero { exact: true, inexact: true } => "never gives -0".into(),
            Self::PositiveZero { exact: true, .. } => "gives +0 for an exact -0".into(),
            Self::PositiveZero { .. } => "gives +0 for a negative value that underflows".into(),
            Self::CancelsWrongly => "gives the other zero when terms cancel".into(),
            Self::Tininess(rule) => format!("detects tininess {rule} rounding"),
            Self::NeverRaises(flags) => {
                format!("never raises {}", flags.names().collect::<Vec<_>>().join(", "))
            }
            Self::UnderflowsExactly => "raises underflow for exact subnormal results".into(),
        }
    }
}

impl Truncation {
    fn bits(self) -> u32 {
        let (Self::Significant(bits) | Self::Guard(bits) | Self::Aligned(bits)) = self;
        bits
    }

    /// Describes a truncation that keeps from `min_bits` up to this one's number of bits.
    fn describe(self, min_bits: u32, hides_flags: bool) -> String {
        let max_bits = self.bits();
        let bits = if min_bits < max_bits {
            format!("{min_bits} to {max_bits}")
        } else {
            max_bits.to_string()
        };
        let which = match self {
            Self::Significant(_) => format!("beyond {bits} significant bits"),
            Self::Guard(_) => format!("beyond {bits} below the last place"),
            Self::Aligned(_) => format!("of the smaller term, with {bits} guard bits"),
        };
        let flags = if hides_flags { ", in the flags too" } else { "" };
        format!("loses the sticky bits {which}{flags}")
    }
}
