//! The seven rounding modes as one formula: add something, then truncate.

use crate::lanes::pick;
use crate::{Lane, Round};

/// A constant that depends on the value's sign.
#[derive(Clone, Copy)]
pub(super) struct BySign<L> {
    positive: L,
    negative: L,
}

impl<L: Lane> BySign<L> {
    pub fn new(of: impl Fn(bool) -> L) -> Self {
        Self { positive: of(false), negative: of(true) }
    }

    #[inline(always)]
    pub fn of(self, negative: bool) -> L {
        pick(negative, self.negative, self.positive)
    }
}

/// How a magnitude is rounded.
#[derive(Clone, Copy)]
pub(super) struct Direction<L> {
    /// The amount that is added, as a fraction of the last kept bit with `BITS - 2` binary places.
    push: BySign<L>,
    /// 1 if an odd result is pushed one step further, which sends its tie up.
    ties_to_even: L,
    /// 1 if an inexact result is made odd.
    to_odd: L,
}

/// Whether the mode never rounds a magnitude of this sign up to the next power of two.
pub(super) fn truncates(round: Round, negative: bool) -> bool {
    matches!(
        (round, negative),
        (Round::Rtz | Round::Rto, _) | (Round::Rup, true) | (Round::Rdn, false)
    )
}

impl<L: Lane> Direction<L> {
    pub fn new(round: Round) -> Self {
        let half = L::ONE << (L::BITS - 3).into();
        let push = BySign::new(|negative| match round {
            _ if truncates(round, negative) => L::ZERO,
            Round::Rne | Round::Rnz => half - L::ONE,
            Round::Rna => half,
            _ => half + half - L::ONE,
        });
        Self {
            push,
            ties_to_even: (round == Round::Rne).into(),
            to_odd: (round == Round::Rto).into(),
        }
    }

    /// Drops the low `count` bits, from 2 to `BITS - 2`, and says whether any was set.
    #[inline(always)]
    pub fn shift(self, negative: bool, magnitude: L, count: L) -> (L, bool) {
        let push = self.push.of(negative) >> (L::from(L::BITS - 2) - count);
        let inexact = magnitude.has((L::ONE << count) - L::ONE);
        let kept = (magnitude + push + ((magnitude >> count) & self.ties_to_even)) >> count;
        (kept | pick(inexact, self.to_odd, L::ZERO), inexact)
    }
}
