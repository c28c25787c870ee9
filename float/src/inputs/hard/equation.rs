//! An operation with all operands known but one, and the ways to solve for the unknown one.

use super::arithmetic::exponent;
use crate::inputs::aimed::OperandSolver;
use crate::{Draws, Layout, Op, Span};

/// The precision with which the search for the closest operand holds a fraction of an ulp.
pub(super) const FRACTION_BITS: i32 = 62;

/// An operation as a function of one operand.
pub(super) struct Equation {
    pub op: Op,
    /// The operands' values. The entry at `position` is ignored.
    pub known: [f64; 3],
    pub position: usize,
    pub span: Span,
}

impl Equation {
    pub fn is_linear(&self) -> bool {
        matches!(
            (self.op, self.position),
            (Op::Add | Op::Sub | Op::Mul | Op::Fma, _) | (Op::Div, 0)
        )
    }

    pub fn result(&self, operand: f64) -> f64 {
        let [a, b, c] =
            [0, 1, 2].map(|at| if at == self.position { operand } else { self.known[at] });
        match self.op {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::Div => a / b,
            Op::Fma => a * b + c,
            Op::Hypot => (a * a + b * b).sqrt(),
            Op::Sqrt => a.sqrt(),
            Op::Rsqrt => 1.0 / a.sqrt(),
            _ => 1.0 / a,
        }
    }

    /// The operand that is `steps` from the one that gives `result`, if the span has it.
    pub fn operand_for<D: Draws>(
        &self,
        result: f64,
        steps: i64,
        solver: &OperandSolver<D>,
    ) -> Option<u64> {
        let [a, b, c] = self.known;
        let other = if self.position == 0 { b } else { a };
        let value = match (self.op, self.position) {
            (Op::Add, _) => result - other,
            (Op::Sub, 0) => result + b,
            (Op::Sub, _) => a - result,
            (Op::Mul, _) => result / other,
            (Op::Div, 0) => result * b,
            (Op::Div, _) => a / result,
            (Op::Fma, 2) => result - a * b,
            (Op::Fma, _) => (result - c) / other,
            (Op::Hypot, _) => (result * result - other * other).sqrt().copysign(result),
            (Op::Sqrt, _) => result * result,
            (Op::Rsqrt, _) => 1.0 / (result * result),
            _ => 1.0 / result,
        };
        let bits = solver.beside(value, steps) | solver.minus_if(value < 0.0);
        (is_within(solver.from, value) && self.span.contains(bits)).then_some(bits)
    }
}

/// Whether a value lies within a format's range. NaN and the infinities do not.
fn is_within(layout: Layout, value: f64) -> bool {
    (layout.split(0).1 - 1..=layout.max_exponent()).contains(&exponent(value))
}

/// A pattern's value, or NaN if it is not finite.
pub(super) fn signed<D: Draws>(solver: &OperandSolver<D>, bits: u64) -> f64 {
    let magnitude = bits & solver.from.magnitude_mask();
    let size =
        if magnitude > solver.from.max_finite() { f64::NAN } else { solver.value(magnitude) };
    f64::from_bits(size.to_bits() | u64::from(magnitude != bits) << 63)
}

/// The first count of steps, up to `max`, at which `offset + count * step` leaves the least
/// remainder of 2^[`FRACTION_BITS`]. It follows the continued fraction of the step.
pub(super) fn least_remainder(offset: u64, step: u64, max: u64) -> u64 {
    // `up` steps raise the remainder by `rise`, and `down` steps lower it by `fall`.
    let mut up = 1;
    let mut rise = step;
    let mut down = 0;
    let mut fall = 1 << FRACTION_BITS;
    let mut count = 0;
    let mut remainder = offset;
    while remainder > 0 && down <= max - count {
        if fall <= remainder {
            let times = (remainder / fall).min((max - count) / down);
            (count, remainder) = (count + times * down, remainder - times * fall);
        } else if rise == 0 || up > max {
            break;
        } else if fall > rise {
            let times = ((fall - 1) / rise).min((fall - remainder).div_ceil(rise));
            (down, fall) = (down + times * up, fall - times * rise);
        } else {
            let times = rise / fall;
            (up, rise) = (up + times * down, rise - times * fall);
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Seeded;

    #[test]
    fn the_least_remainder_is_the_one_that_counting_finds() {
        let mut draws = Seeded::new(1);
        for _ in 0..3000 {
            // Steps with few bits come round again, and small ones go only one way.
            let [offset, step] =
                [(); 2].map(|()| draws.bits(62) >> (draws.below(2) * draws.below(20)));
            let zeros = draws.below(62);
            let step = step >> zeros << zeros;
            let max = draws.below(2000);
            let remainder = |count: &u64| count.wrapping_mul(step).wrapping_add(offset) % (1 << 62);
            assert_eq!(Some(least_remainder(offset, step, max)), (0..=max).min_by_key(remainder));
        }
    }
}
