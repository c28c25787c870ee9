//! Converts the core formats to fp32 and back. Only the hardware ever decides a rounding.

use allbits_float::simd::vectorised;
use allbits_float::{Format, Layout, Patterns, Round};

use super::arch::{ADD_AND_OFFSET, NARROW_TO_FP16};
use super::control::Control;
use super::kernel::{Kernel, widest};

pub(super) const SIGN: u32 = 1 << 31;
const EXPONENT: u32 = 0xFF << 23;
const FRACTION: u32 = (1 << 23) - 1;
const ONE: u32 = 127 << 23;

fn layout(format: Format) -> Layout {
    format.layout().expect("a core format or fp32")
}

/// Replaces `to` with the result of `change` for each pattern of `from`.
#[inline(always)]
fn map(from: &[u32], to: &mut Patterns, change: impl Fn(u32) -> u32) {
    to.resize(from.len());
    let to = to.narrow_mut();
    vectorised(
        #[inline(always)]
        move || to.iter_mut().zip(from).for_each(|(to, &from)| *to = change(from)),
    );
}

/// Replaces `to` with the fp32 patterns of the same values. A signalling NaN stays signalling,
/// whereas a conversion instruction would make it quiet.
pub(super) fn widen(format: Format, from: &Patterns, to: &mut Patterns) {
    let shift = 23 - layout(format).fraction_bits;
    if format != Format::FP16 {
        return map(
            from.narrow(),
            to,
            #[inline(always)]
            move |bits| bits << shift,
        );
    }
    map(
        from.narrow(),
        to,
        #[inline(always)]
        |bits| {
            let magnitude = bits & 0x7FFF;
            // The product is exact, and no factor is subnormal.
            let subnormal = (magnitude as i32 as f32 / 16_777_216.0).to_bits();
            let rebias = if magnitude >= 0x7C00 { 255 - 31 } else { 127 - 15 };
            let normal = (magnitude << 13) + (rebias << 23);
            (bits << 16) & SIGN | if magnitude < 0x400 { subnormal } else { normal }
        },
    );
}

/// Narrows fp32 values, in one rounding mode after another.
pub(super) struct Narrower {
    to: Format,
    kernel: &'static Kernel,
    /// For each value: its significand, a power of two to add, and an offset for the sum's bits.
    terms: [Patterns; 3],
}

impl Narrower {
    pub fn new(to: Format) -> Self {
        Self { to, kernel: Self::kernel(to), terms: [Format::FP32; 3].map(Patterns::new) }
    }

    /// The kernel that narrows fp32 to the format `to`.
    pub fn kernel(to: Format) -> &'static Kernel {
        widest(if to == Format::FP16 { NARROW_TO_FP16 } else { ADD_AND_OFFSET })
    }

    /// Prepares for [`Narrower::narrow`] on the same values.
    ///
    /// A format with fp32's exponent needs only its fraction rounded. With the exponent set aside,
    /// the hardware does that by adding a power of two so large that the sum has no room for the
    /// low bits. The sum's last bits go back under the exponent, and carry into it if they must.
    pub fn prepare(&mut self, values: &Patterns) {
        if self.to == Format::FP16 {
            return;
        }
        let values = values.narrow();
        let kept = layout(self.to).fraction_bits;
        let dropped = 23 - kept;
        let [significands, powers, offsets] = self.terms.each_mut().map(|term| {
            term.resize(values.len());
            term.narrow_mut()
        });
        vectorised(
            #[inline(always)]
            move || {
                let terms = significands.iter_mut().zip(powers).zip(offsets);
                for (((significand, power), offset), &bits) in terms.zip(values) {
                    // A NaN's payload is cut short, so that it cannot carry.
                    let mask =
                        if bits & EXPONENT == EXPONENT { u32::MAX << dropped } else { u32::MAX };
                    *significand = bits & mask & (SIGN | FRACTION) | ONE;
                    *power = bits & SIGN | (ONE + (dropped << 23));
                    *offset = ((bits & !FRACTION) >> dropped).wrapping_sub(*power + (1 << kept));
                }
            },
        );
    }

    /// Replaces `results` with the rounded values.
    pub fn narrow(&self, round: Round, values: &Patterns, results: &mut Patterns) {
        let operands = if self.to == Format::FP16 { [values; 3] } else { self.terms.each_ref() };
        self.kernel.run(Control::DEFAULT.rounding(round), operands, results);
    }
}
