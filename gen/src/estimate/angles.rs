//! Sine, cosine and tangent, with a reduction that is as quick for a huge angle as for a small one.

use std::array;
use std::f64::consts::FRAC_PI_2;
use std::sync::LazyLock;

use rug::Float;
use rug::float::Constant;

use super::cells::two_to;
use crate::mpfr_state::DefaultState;

/// An angle is held in right angles modulo 4, with this many bits after the point.
const POINT: u32 = 126;
const OPERAND_FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// For each exponent from 0 up, the angle of an operand's last bit.
static LAST_BIT: LazyLock<[u128; f32::MAX_EXP as usize]> = LazyLock::new(|| {
    let _state = DefaultState::enter();
    let radian: Float = 2 / Float::with_val(512, Constant::Pi);
    array::from_fn(|exponent| {
        let angle = radian.clone() << (exponent as u32 + POINT - OPERAND_FRACTION_BITS);
        angle.to_integer().expect("it is finite").to_u128_wrapping()
    })
});

/// Splits an operand into a number of right angles and a remainder in radians. The remainder is off
/// by under 2^-100 before it is rounded, and no fp32 value of 1 or more is within 2^-30 of a right
/// angle.
fn reduce(x: f64) -> (u32, f64) {
    if x.abs() < 1.0 {
        return (0, x);
    }
    let bits = (x.abs() as f32).to_bits();
    let one = 1_f32.to_bits();
    let hidden_bit = 1 << OPERAND_FRACTION_BITS;
    let angle = u128::from(bits % hidden_bit + hidden_bit)
        .wrapping_mul(LAST_BIT[((bits - one) / hidden_bit) as usize]);
    let angle = if x < 0.0 { angle.wrapping_neg() } else { angle };
    let count = angle.wrapping_add(1 << (POINT - 1)) >> POINT;
    let rest = angle.wrapping_sub(count << POINT).cast_signed();
    (count as u32, rest as f64 * two_to(-i64::from(POINT)) * FRAC_PI_2)
}

/// The sine of `x` plus `more` right angles.
pub(super) fn sine(x: f64, more: u32) -> f64 {
    let (count, rest) = reduce(x);
    let unsigned = if (count + more) & 1 == 0 { libm::sin(rest) } else { libm::cos(rest) };
    if (count + more) & 2 == 0 { unsigned } else { -unsigned }
}

pub(super) fn tangent(x: f64) -> f64 {
    let (count, rest) = reduce(x);
    if count & 1 == 0 { libm::tan(rest) } else { -1.0 / libm::tan(rest) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rest_is_accurate_at_the_value_closest_to_a_right_angle() {
        let x = 16_367_173.0 * two_to(72);
        assert!(reduce(x).1.abs() < two_to(-29));
        for x in [x, -x] {
            for (got, want) in [(sine(x, 1), pxfm::f_cos(x)), (tangent(x), pxfm::f_tan(x))] {
                assert!((got / want - 1.0).abs() < two_to(-50), "{got} for {want}");
            }
        }
    }
}
