//! The integers that kernels compute in. One generic kernel serves every width.

use std::fmt::Debug;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

/// Chooses between two values without a branch, since a branch would stop a loop from being
/// vectorised.
pub(crate) use std::hint::select_unpredictable as pick;

/// Which [`Lane`] a job uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// `i32`: the core formats and everything narrower.
    W32,
    /// `i64`: results of 24 and 32 bits, and 64-bit operands.
    W64,
    /// `i128`: conversions to a 64-bit format.
    W128,
}

/// A signed integer that holds one case in a kernel.
pub trait Lane:
    Copy
    + Ord
    + Debug
    + Default
    + Send
    + Sync
    + 'static
    + From<i32>
    + From<bool>
    + Into<i128>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Neg<Output = Self>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<Output = Self>
    + Shr<Output = Self>
{
    /// The width in bits, including the sign.
    const BITS: i32;
    /// The integer 0.
    const ZERO: Self;
    /// The integer 1.
    const ONE: Self;

    /// The low bits of a wider integer.
    fn wrap(value: impl Into<i128>) -> Self;

    /// The low 64 bits.
    #[inline(always)]
    fn low(self) -> u64 {
        self.into() as u64
    }

    /// The low half of the product.
    fn times(self, other: Self) -> Self;

    /// The low bits of the difference.
    fn less(self, other: Self) -> Self;

    /// Position of the highest set bit of a positive value.
    fn top_bit(self) -> Self;

    /// The absolute value.
    #[inline(always)]
    fn magnitude(self) -> Self {
        pick(self < Self::ZERO, -self, self)
    }

    /// Whether any bit of `mask` is set.
    #[inline(always)]
    fn has(self, mask: Self) -> bool {
        self & mask != Self::ZERO
    }

    /// Shifts a non-negative value right by up to `BITS - 2`, rounding to odd.
    #[inline(always)]
    fn shift_to_odd(self, count: Self) -> Self {
        let lost = (Self::ONE << count) - Self::ONE;
        (self | ((self & lost) + lost)) >> count
    }
}

macro_rules! lane {
    ($type:ty, $top_bit:expr) => {
        impl Lane for $type {
            const BITS: i32 = <$type>::BITS as i32;
            const ZERO: Self = 0;
            const ONE: Self = 1;

            #[inline(always)]
            fn wrap(value: impl Into<i128>) -> Self {
                value.into() as Self
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            #[inline(always)]
            fn less(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }

            #[inline(always)]
            fn top_bit(self) -> Self {
                $top_bit(self)
            }
        }
    };
}

lane!(i32, top_bit_by_conversion);
lane!(i64, |value: i64| 63 - i64::from(value.leading_zeros()));
lane!(i128, |value: i128| 127 - i128::from(value.leading_zeros()));

/// The position of the highest set bit. AVX2 cannot count leading zeros, but the exponent of a
/// conversion to float is as good. With the bit below the top one cleared, no rounding mode can
/// carry into that exponent.
#[inline(always)]
fn top_bit_by_conversion(value: i32) -> i32 {
    (((value & !(value >> 1)) as f32).to_bits() >> 23) as i32 - 127
}

/// A lane with a float of the same width, to estimate quotients and roots.
///
/// An estimate only proposes an integer, and an exact remainder then decides. The bounds hold in
/// every rounding mode and nothing is subnormal, so the host's float state cannot change a result.
pub(crate) trait Estimating: Lane {
    type Real: Copy + Mul<Output = Self::Real> + Div<Output = Self::Real>;

    /// The value as a float. This is exact for a non-negative value that fits the float's
    /// significand.
    fn real(self) -> Self::Real;
    fn power_of_two(exponent: i32) -> Self::Real;
    fn root(real: Self::Real) -> Self::Real;
    /// The floor or the ceiling of `real`, whichever the host's rounding mode gives.
    fn neighbour(real: Self::Real) -> Self;

    /// An integer within 3/4 of `real`, for estimates that have been rounded more than once.
    #[inline(always)]
    fn near(real: Self::Real) -> Self {
        (Self::neighbour(real * Self::power_of_two(2)) + 2.into()) >> 2.into()
    }
}

macro_rules! estimating {
    ($type:ty, $real:ty, $to_real:expr) => {
        impl Estimating for $type {
            type Real = $real;

            #[inline(always)]
            fn real(self) -> $real {
                $to_real(self)
            }

            #[inline(always)]
            fn power_of_two(exponent: i32) -> $real {
                let field = Self::from(exponent + <$real>::MAX_EXP - 1);
                <$real>::from_bits((field << (<$real>::MANTISSA_DIGITS - 1)).cast_unsigned())
            }

            #[inline(always)]
            fn root(real: $real) -> $real {
                real.sqrt()
            }

            #[inline(always)]
            fn neighbour(real: $real) -> Self {
                // From this power of two up, the last fraction bit is worth 1.
                let units = Self::power_of_two(<$real>::MANTISSA_DIGITS as i32 - 1);
                (real + units).to_bits().wrapping_sub(units.to_bits()).cast_signed()
            }
        }
    };
}

estimating!(i32, f32, |value| value as f32);
estimating!(i64, f64, real_without_conversion);

/// Converts to a double by bit operations, since AVX2 has no conversion from 64-bit integers. `abs`
/// keeps zero positive when the host rounds down.
#[inline(always)]
fn real_without_conversion(value: i64) -> f64 {
    let units = i64::power_of_two(52);
    (f64::from_bits(units.to_bits() | value.cast_unsigned()) - units).abs()
}
