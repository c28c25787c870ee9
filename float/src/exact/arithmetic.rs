//! Kernels for sums, products and quotients.

use super::Kernels;
use crate::Lane;
use crate::lanes::{Estimating, pick};
use crate::operand::Operand;

/// One side of a sum, with its leading bit at `BITS - 3` or one below, and its lowest bit clear.
#[derive(Clone, Copy)]
struct Term<L> {
    negative: bool,
    significand: L,
    scale: L,
}

impl<L: Lane> Term<L> {
    /// A term from its parts. `top` is the highest position that the significand's leading bit can
    /// have.
    #[inline(always)]
    fn new(negative: bool, zero: bool, significand: L, scale: L, top: L) -> Self {
        const BELOW_EVERY_TERM: i32 = -1000;
        let lift = L::from(L::BITS - 3) - top;
        Self {
            negative,
            significand: pick(zero, L::ZERO, significand << lift),
            scale: pick(zero, BELOW_EVERY_TERM.into(), scale - lift),
        }
    }

    /// The term's signed significand, shifted to a scale that is no lower than the term's own.
    #[inline(always)]
    fn at(self, scale: L) -> L {
        let aligned = self.significand.shift_to_odd((scale - self.scale).min((L::BITS - 2).into()));
        pick(self.negative, -aligned, aligned)
    }
}

/// Twice the true value, rounded to odd, from an estimate and the sign of its exact remainder.
#[inline(always)]
pub(super) fn doubled_to_odd<L: Lane>(estimate: L, remainder: L) -> L {
    estimate + estimate + remainder.max(-L::ONE).min(L::ONE)
}

impl<L: Estimating> Kernels<L> {
    #[inline(always)]
    fn term(&self, x: Operand<L>) -> Term<L> {
        Term::new(x.negative, x.zero, x.significand, x.scale, self.decoder.fraction_bits)
    }

    /// The code of `x + y`. Bits are lost only from a term that is so much smaller than the other
    /// that at most two leading bits can cancel.
    #[inline(always)]
    fn sum(&self, x: Term<L>, y: Term<L>) -> L {
        let scale = x.scale.max(y.scale);
        let total = x.at(scale) + y.at(scale);
        let zero = pick(
            x.negative == y.negative,
            self.codec.signed(x.negative, L::ZERO),
            self.codec.cancelled(),
        );
        pick(total == L::ZERO, zero, self.codec.finite(total < L::ZERO, total.magnitude(), scale))
    }

    #[inline(always)]
    pub(super) fn add(&self, a: Operand<L>, b: Operand<L>, negate_b: bool) -> L {
        let b = b.with_sign(b.negative ^ negate_b);
        let infinity = self.codec.infinite(pick(a.infinite, a.negative, b.negative));
        let code = pick(a.infinite | b.infinite, infinity, self.sum(self.term(a), self.term(b)));
        self.unless_nan([a, b], a.infinite & b.infinite & (a.negative != b.negative), code)
    }

    #[inline(always)]
    pub(super) fn mul(&self, a: Operand<L>, b: Operand<L>) -> L {
        let negative = a.negative ^ b.negative;
        let zero = a.zero | b.zero;
        let infinite = a.infinite | b.infinite;
        let code = self.codec.finite_near(
            negative,
            a.significand.times(b.significand),
            a.scale + b.scale,
            self.decoder.fraction_bits << L::ONE,
        );
        let code = pick(zero, self.codec.signed(negative, L::ZERO), code);
        self.unless_nan(
            [a, b],
            zero & infinite,
            pick(infinite, self.codec.infinite(negative), code),
        )
    }

    #[inline(always)]
    pub(super) fn fma(&self, a: Operand<L>, b: Operand<L>, c: Operand<L>) -> L {
        let negative = a.negative ^ b.negative;
        let zero = a.zero | b.zero;
        let infinite = a.infinite | b.infinite;
        let top = self.decoder.fraction_bits + self.decoder.fraction_bits + L::ONE;
        let product =
            Term::new(negative, zero, a.significand.times(b.significand), a.scale + b.scale, top);
        let infinity = self.codec.infinite(pick(infinite, negative, c.negative));
        let code = pick(infinite | c.infinite, infinity, self.sum(product, self.term(c)));
        let code =
            self.unless_nan([a, b, c], infinite & c.infinite & (negative != c.negative), code);
        // Zero times infinity is invalid even if c is a quiet NaN. A profile can remove that flag
        // later.
        pick(zero & infinite, self.codec.nan(true), code)
    }

    #[inline(always)]
    pub(super) fn div(&self, a: Operand<L>, b: Operand<L>) -> L {
        let negative = a.negative ^ b.negative;
        let lift = self.codec.fraction_bits;
        let estimate = L::neighbour(
            a.significand.real() * L::power_of_two(lift.low() as i32) / b.significand.real(),
        );
        let remainder = (a.significand << lift).less(estimate.times(b.significand));
        let code = self.codec.finite_near(
            negative,
            doubled_to_odd(estimate, remainder),
            a.scale - b.scale - lift - L::ONE,
            lift,
        );
        let code = pick(a.zero | b.infinite, self.codec.signed(negative, L::ZERO), code);
        let code = pick(
            a.infinite,
            self.codec.infinite(negative),
            pick(b.zero, self.codec.pole(negative), code),
        );
        self.unless_nan([a, b], (a.zero & b.zero) | (a.infinite & b.infinite), code)
    }
}
