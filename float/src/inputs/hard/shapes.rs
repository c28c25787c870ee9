//! Cases that are chosen for their operands' patterns, whatever the result.

use super::{HardCases, Kind, source};
use crate::inputs::boundary;
use crate::{Draws, Format, Layout};

/// A random field of `width` bits. Half of the fields are any bits, and the rest are a run of ones
/// or of zeros.
#[inline]
pub(super) fn shaped(width: u32, draws: &mut impl Draws) -> u64 {
    let from = |position: u64| u64::MAX.unbounded_shl(position as u32);
    let [start, end] = [(); 2].map(|()| draws.below(u64::from(width) + 1));
    let any = draws.bits(width);
    let run = from(start) ^ from(end);
    let bit = from(start) ^ from(start + 1);
    draws.pick(&[any, any, any, any & from(start), run, !run, bit, !from(start)])
        & !from(width.into())
}

pub(in crate::inputs) fn specials(format: Format) -> Vec<u64> {
    let Some(layout) = format.layout().filter(|layout| layout.fraction_bits > 0) else {
        let (top, middle) = (format.mask(), format.mask() / 2);
        return vec![0, 1, 2, middle - 1, middle, middle + 1, middle + 2, top - 1, top];
    };
    // Zeros and infinities have the most rules of their own.
    let ends = [0, layout.infinity().unwrap_or(layout.max_finite())];
    let ends = ends.map(|size| [size, size | layout.sign_bit()]);
    [boundary::specials(layout), ends.concat().repeat(4)].concat()
}

impl HardCases {
    #[inline]
    pub(super) fn unaimed(&self, kind: Kind, draws: &mut impl Draws) -> [u64; 3] {
        let format = source(self.job);
        let mut operands = [0; 3];
        let arity = self.job.arity();
        let centre = draws.bits(11);
        for operand in &mut operands[..arity] {
            *operand = match kind {
                Kind::Uniform => draws.bits(format.bits()),
                Kind::Special | Kind::Nan if draws.below(4) > 0 => draws.pick(&self.specials),
                _ => pattern(format, centre, draws),
            };
        }
        if let (Kind::Nan, Some(layout)) = (kind, format.layout()) {
            operands[draws.below(arity as u64) as usize] = nan(layout, draws);
        }
        operands
    }
}

/// A random pattern whose exponent field is near `centre`, near that of 1.0, or at an end.
#[inline]
fn pattern(format: Format, centre: u64, draws: &mut impl Draws) -> u64 {
    let Some(layout) = format.layout() else { return shaped(format.bits(), draws) };
    let width = layout.fraction_bits;
    let top = layout.max_finite() >> layout.fraction_bits;
    let step = draws.between(-(width as i32) - 2, width as i32 + 2).into();
    let [near, middle, high] =
        [centre, layout.bias as u64, top].map(|field| field.wrapping_add_signed(step));
    let field = draws.pick(&[near, near, near, middle, middle, high, top, 0]);
    let size = (field << width | shaped(width, draws)) & layout.magnitude_mask();
    size | (draws.below(2) * layout.sign_bit())
}

fn nan(layout: Layout, draws: &mut impl Draws) -> u64 {
    let sign = draws.below(2) * layout.sign_bit();
    let Some(infinity) = layout.infinity() else { return layout.nan().unwrap_or(0) | sign };
    let width = layout.fraction_bits;
    let payloads = [1 << draws.below(width.into()), shaped(width, draws).max(1)];
    sign | infinity | draws.pick(&payloads)
}
