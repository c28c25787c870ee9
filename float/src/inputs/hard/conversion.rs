//! Solves for the operand of a conversion.

use super::desired::DesiredResult;
use super::{HardCases, Kind, source};
use crate::Draws;
use crate::inputs::decimal::{Expansion, SPELLINGS, VARIANTS};
use crate::inputs::edges::pattern_toward_zero;

impl HardCases {
    #[inline]
    pub(super) fn source(&self, kind: Kind, draws: &mut impl Draws) -> u64 {
        self.pattern(self.results.pick(kind, draws), draws)
    }

    #[inline]
    fn pattern(&self, desired: DesiredResult, draws: &mut impl Draws) -> u64 {
        self.signed_pattern(desired, draws.below(2) == 1, draws)
    }

    #[inline]
    pub(super) fn signed_pattern(
        &self,
        desired: DesiredResult,
        negative: bool,
        draws: &mut impl Draws,
    ) -> u64 {
        let (from, DesiredResult { quarters, scale, far }) = (source(self.job), desired);
        let signed = |negative| pattern_toward_zero(from, negative, quarters, scale);
        let bits = signed(negative).or_else(|| signed(false)).unwrap_or(from.mask());
        let (last_bit, width) = from.layout().map_or((0, from.bits() - 1), |layout| {
            (layout.split(bits & layout.magnitude_mask()).1, layout.fraction_bits)
        });
        // This counts the operand's bits that lie below half of the result's last place.
        let spare = (scale + 1 - last_bit).min(width as i32);
        bits.wrapping_add_signed(far << draws.between(0, spare - 1)) & from.mask()
    }

    pub(super) fn text(&self, kind: Kind, draws: &mut impl Draws) -> String {
        match kind {
            Kind::Special => draws.pick(SPELLINGS).to_owned(),
            Kind::Shapes | Kind::Uniform => {
                format!("{:e}", f64::from_bits(self.unaimed(kind, draws)[0]))
            }
            _ => {
                // The far-off digit is a decimal one.
                let desired = self.results.pick(kind, draws);
                let variant =
                    if desired.far == 0 { 0 } else { draws.between(1, VARIANTS as i32 - 1) };
                Expansion::of(self.pattern(DesiredResult { far: 0, ..desired }, draws))
                    .text(variant as usize)
            }
        }
    }
}
