//! From an estimate to a code, if the estimate decides it.
//!
//! A format's numbers and the ties between them cut the line into *cells*. All the values inside
//! one cell have the same code, so an estimate decides unless it is within its margin of an edge.

use std::hint::select_unpredictable as pick;

use allbits_float::{Format, Value, ValueCodec};

/// Stands for a code that MPFR has to give. No real code is negative.
pub(super) const UNDECIDED: i64 = -1;

/// The error margin of an estimate, in steps from one double to the next. That is at least 2^-40 of
/// the estimate.
const MARGIN: i64 = 1 << 13;

pub(super) const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// `2^exponent`, for a normal double.
#[inline(always)]
pub(super) const fn two_to(exponent: i64) -> f64 {
    f64::from_bits(((exponent + f64::MAX_EXP as i64 - 1) << FRACTION_BITS).cast_unsigned())
}

/// A relative step that is longer than the margin, and shorter than any cell.
pub(super) const NUDGE: f64 = two_to(-30);

/// For operands below these limits, a series' term of first or second order is under 2^-26 of its
/// leading term.
pub(super) const FIRST_ORDER: f64 = two_to(-30);
pub(super) const SECOND_ORDER: f64 = two_to(-15);

/// An exponent so large that `2^FAR` is outside every format's range, while `10^FAR` is inside a
/// double's.
pub(super) const FAR: f64 = 200.0;

/// Stands in for `edge * (1 ± e)` with any `0 < e < 2^-26`, where `edge` has up to 25 bits: no
/// format has an edge between them. The sign is plus if `outward`.
#[inline(always)]
pub(super) fn beside(edge: f64, outward: bool) -> f64 {
    edge * pick(outward, 1.0 + NUDGE, 1.0 - NUDGE)
}

/// The cells of one result format.
#[derive(Clone, Copy)]
pub(super) struct Cells {
    pub codec: ValueCodec<i64>,
    /// The code of 1.
    pub one: i64,
    /// How many of a double's bits place it within a cell.
    inner_bits: u32,
}

impl Cells {
    pub fn new(to: Format) -> Self {
        let one =
            ValueCodec::new(to).encode(Value::Finite { negative: false, significand: 1, scale: 0 });
        let layout = to.layout().expect("functions have floating-point results");
        Self {
            codec: ValueCodec::new(to),
            one: one as i64,
            inner_bits: FRACTION_BITS - layout.fraction_bits - 1,
        }
    }

    /// The code of every value within the margin of a normal double, or [`UNDECIDED`].
    #[inline(always)]
    pub fn code(&self, negative: bool, magnitude: f64) -> i64 {
        let bits = magnitude.to_bits();
        let one = 1_f64.to_bits();
        let code_at = |bits: u64| {
            let cell = (bits >> self.inner_bits).wrapping_sub(one >> self.inner_bits).cast_signed();
            (self.one + 2 * cell + 1).max(self.codec.tiny()).min(self.codec.huge())
        };
        let [low, high] = [bits.wrapping_add_signed(-MARGIN - 1), bits.wrapping_add_signed(MARGIN)];
        let code = code_at(low);
        pick(code == code_at(high), self.codec.signed(negative, code), UNDECIDED)
    }
}
