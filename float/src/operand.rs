//! Taking a floating-point pattern apart.

use crate::lanes::pick;
use crate::{Lane, Layout, Specials};

/// A pattern's parts. Zeros, infinities and NaNs get a harmless significand and scale, so that a
/// kernel can compute first and pick the special cases afterwards.
#[derive(Clone, Copy)]
pub(crate) struct Operand<L> {
    pub negative: bool,
    /// The pattern without its sign.
    pub magnitude: L,
    /// The significand, normalised even for a subnormal, so that its top bit is at the hidden bit.
    pub significand: L,
    /// The exponent of the significand's lowest bit.
    pub scale: L,
    pub zero: bool,
    pub subnormal: bool,
    pub infinite: bool,
    pub nan: bool,
    pub signalling: bool,
}

impl<L: Lane> Operand<L> {
    /// Whether the operand is finite and not zero.
    #[inline(always)]
    pub fn is_ordinary(self) -> bool {
        !(self.zero | self.infinite | self.nan)
    }

    /// An ordinary operand with its special cases set to constant `false`, so that the compiler can
    /// drop them from a kernel.
    #[inline(always)]
    pub fn known_ordinary(self) -> Self {
        Self { zero: false, infinite: false, nan: false, signalling: false, ..self }
    }

    #[inline(always)]
    pub fn with_sign(self, negative: bool) -> Self {
        Self { negative, ..self }
    }
}

/// Takes patterns apart. It holds a layout's constants in lanes.
#[derive(Clone, Copy)]
pub(crate) struct Decoder<L> {
    pub fraction_bits: L,
    pub fraction_mask: L,
    pub sign_bit: L,
    pub min_normal: L,
    pub max_finite: L,
    magnitude_mask: L,
    /// The scale that exponent field 0 would have if it were normal.
    base_scale: L,
    /// The magnitudes of zero and of infinity, or -1 where the format has no such value.
    zero: L,
    infinity: L,
    /// The highest magnitude that is not a NaN.
    last_number: L,
    first_quiet_nan: L,
    negative_zero_is_nan: bool,
}

impl<L: Lane> Decoder<L> {
    pub fn new(layout: Layout) -> Self {
        Self {
            fraction_bits: L::wrap(layout.fraction_bits),
            fraction_mask: L::wrap(layout.fraction_mask()),
            sign_bit: L::wrap(layout.sign_bit()),
            min_normal: L::wrap(layout.min_normal()),
            max_finite: L::wrap(layout.max_finite()),
            magnitude_mask: L::wrap(layout.magnitude_mask()),
            base_scale: L::from(-layout.bias - layout.fraction_bits as i32),
            zero: -L::from(layout.specials == Specials::PowersOfTwo),
            infinity: layout.infinity().map_or(-L::ONE, L::wrap),
            last_number: L::wrap(layout.infinity().unwrap_or(layout.max_finite())),
            first_quiet_nan: L::wrap(
                layout.infinity().map_or(0, |infinity| infinity | layout.quiet_bit()),
            ),
            negative_zero_is_nan: layout.specials == Specials::UnsignedZero,
        }
    }

    #[inline(always)]
    pub fn decode(&self, bits: L) -> Operand<L> {
        let normal = self.decode_normal(bits);
        let Operand { negative, magnitude, .. } = normal;
        let below_normal = magnitude < self.min_normal;
        let small = (magnitude & self.fraction_mask).max(L::ONE);
        let shift = self.fraction_bits - small.top_bit();
        let zero = magnitude == self.zero;
        let nan = (magnitude > self.last_number) | (self.negative_zero_is_nan & zero & negative);
        Operand {
            significand: pick(below_normal, small << shift, normal.significand),
            scale: pick(below_normal, self.base_scale + L::ONE - shift, normal.scale),
            zero: zero & !nan,
            subnormal: below_normal & !zero,
            infinite: magnitude == self.infinity,
            nan,
            signalling: nan & (magnitude < self.first_quiet_nan),
            ..normal
        }
    }

    /// Decodes a pattern that is known to be a normal number.
    #[inline(always)]
    pub fn decode_normal(&self, bits: L) -> Operand<L> {
        let magnitude = bits & self.magnitude_mask;
        Operand {
            negative: bits.has(self.sign_bit),
            magnitude,
            significand: (magnitude & self.fraction_mask) | (self.fraction_mask + L::ONE),
            scale: (magnitude >> self.fraction_bits) + self.base_scale,
            zero: false,
            subnormal: false,
            infinite: false,
            nan: false,
            signalling: false,
        }
    }
}
