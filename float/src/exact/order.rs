//! Kernels for sign, order and class.

use super::Kernels;
use crate::lanes::pick;
use crate::operand::{Decoder, Operand};
use crate::{Lane, ValueCodec};

/// An integer that sorts as the number does, with both zeros equal.
#[inline(always)]
pub(crate) fn rank<L: Lane>(x: Operand<L>) -> L {
    pick(x.negative, -x.magnitude, x.magnitude)
}

/// The neighbour of `a` on the side of `b`, or `b` if they are equal.
#[inline(always)]
pub(crate) fn neighbour<L: Lane>(decoder: &Decoder<L>, a: Operand<L>, b: Operand<L>) -> Operand<L> {
    let equal = rank(a) == rank(b);
    let outward = a.zero | ((rank(b) > rank(a)) ^ a.negative);
    let magnitude = a.magnitude + pick(equal | a.nan, L::ZERO, pick(outward, L::ONE, -L::ONE));
    decoder.decode(magnitude).with_sign(pick(equal | a.zero, b.negative, a.negative))
}

impl<L: Lane> Kernels<L> {
    /// The code of `a` with a given sign. A signalling NaN raises nothing here.
    #[inline(always)]
    pub(super) fn signed_as(&self, a: Operand<L>, negative: bool) -> L {
        self.value_of(Operand { negative, signalling: false, ..a })
    }

    #[inline(always)]
    pub(super) fn next_after(&self, a: Operand<L>, b: Operand<L>) -> L {
        self.unless_nan([a, b], false, self.value_of(neighbour(&self.decoder, a, b)))
    }

    /// The four minimum and maximum operations, in all of which -0 is below +0.
    #[inline(always)]
    pub(super) fn extreme(
        &self,
        a: Operand<L>,
        b: Operand<L>,
        greater: bool,
        number_wins: bool,
    ) -> L {
        let a_wins = b.nan
            | (!a.nan & ((rank(a) - a.negative.into() > rank(b) - b.negative.into()) == greater));
        let code = pick(a_wins, self.value_of(a), self.value_of(b));
        pick(number_wins & !(a.nan & b.nan), code, self.unless_nan([a, b], false, code))
    }
}

/// The code of a comparison that is true `if_less`, `if_equal` or both. A comparison with `if_less`
/// is invalid for any NaN, and equality only for a signalling NaN.
#[inline(always)]
pub(super) fn compare<L: Lane>(a: Operand<L>, b: Operand<L>, if_less: bool, if_equal: bool) -> L {
    let unordered = a.nan | b.nan;
    let holds = (if_less & (rank(a) < rank(b))) | (if_equal & (rank(a) == rank(b)));
    ValueCodec::predicate(
        (holds & !unordered).into(),
        a.signalling | b.signalling | (if_less & unordered),
    )
}

#[inline(always)]
pub(super) fn truth<L: Lane>(holds: bool) -> L {
    ValueCodec::predicate(holds.into(), false)
}

#[inline(always)]
pub(super) fn classify<L: Lane>(a: Operand<L>) -> L {
    let from_zero: L = pick(a.zero, 0, pick(a.subnormal, 1, pick(a.infinite, 3, 2))).into();
    let number = pick(a.negative, L::from(3) - from_zero, L::from(4) + from_zero);
    ValueCodec::predicate(L::ONE << pick(a.nan, L::from(9) - a.signalling.into(), number), false)
}
