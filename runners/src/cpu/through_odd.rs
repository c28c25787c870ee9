//! Arithmetic in a core format on the fp32 unit, without rounding twice.
//!
//! The upward and the downward result give the one rounded to odd, which can be rounded again
//! without harm.

use allbits_float::simd::vectorised;
use allbits_float::{Format, Patterns, Round};

use super::control::Control;
use super::kernel::{Columns, Kernel};
use super::resize::{Narrower, SIGN};
use crate::tally::Shared;

/// The instruction runs under each setting of the switches, but what follows is done again only if its
/// results have changed. Mostly they have not.
pub(super) struct ThroughOdd {
    to: Format,
    /// The instruction and the switches that last gave `directed` for this batch.
    made_by: Option<(*const Kernel, Control)>,
    /// The upward and the downward results, and room for the next pair.
    directed: [Patterns; 2],
    next: [Patterns; 2],
    odd: Patterns,
    has_opposite_zeros: bool,
    narrower: Narrower,
    /// By [`Control::MODES`], with whether it was made from `odd`.
    narrowed: [(bool, Shared); 4],
}

impl ThroughOdd {
    pub fn new(to: Format) -> Self {
        let fp32 = || Patterns::new(Format::FP32);
        Self {
            to,
            made_by: None,
            directed: [fp32(), fp32()],
            next: [fp32(), fp32()],
            odd: fp32(),
            has_opposite_zeros: false,
            narrower: Narrower::new(to),
            narrowed: Control::MODES.map(|_| (false, Shared::new(to))),
        }
    }

    /// Call it before each new batch.
    pub fn forget(&mut self) {
        self.made_by = None;
    }

    pub fn results(&mut self, kernel: &Kernel, state: Control, operands: Columns) -> &mut Shared {
        let maker = (std::ptr::from_ref(kernel), state.rounding(Round::Rne));
        let last_maker = self.made_by.replace(maker);
        if last_maker != Some(maker) {
            for (round, results) in [Round::Rup, Round::Rdn].into_iter().zip(&mut self.next) {
                kernel.run(state.rounding(round), operands, results);
            }
            if last_maker.is_none() || self.next != self.directed {
                std::mem::swap(&mut self.next, &mut self.directed);
                self.has_opposite_zeros = round_to_odd(&self.directed, &mut self.odd);
                self.narrower.prepare(&self.odd);
                self.narrowed.iter_mut().for_each(|(current, _)| *current = false);
            }
        }
        let (current, shared) = &mut self.narrowed[state.mode()];
        if !std::mem::replace(current, true) {
            let results = shared.rewrite();
            self.narrower.narrow(state.round, &self.odd, results);
            if self.has_opposite_zeros && state.round == Round::Rdn {
                copy_signs(self.to, &self.directed[1], results);
            }
        }
        shared
    }
}

/// Of two neighbours one is odd. The two results are both even only if they are the same, or are
/// zeros of either sign, or FTZ has taken the one nearer zero. Then that one stands, so a result
/// is flushed if it is tiny *before* rounding. Returns whether any are opposite zeros.
fn round_to_odd([upward, downward]: &[Patterns; 2], odd: &mut Patterns) -> bool {
    odd.resize(upward.len());
    let cases = odd.narrow_mut().iter_mut().zip(upward.narrow()).zip(downward.narrow());
    vectorised(
        #[inline(always)]
        move || {
            let mut differing = 0;
            for ((odd, &up), &down) in cases {
                differing |= up ^ down;
                let (inner, outer) = (down.min(up), down.max(up));
                *odd = if outer & 1 == 1 { outer } else { inner };
            }
            differing & SIGN != 0
        },
    )
}

/// Gives narrowed results the signs of the downward ones: `x - x` is -0 in that mode alone.
fn copy_signs(to: Format, downward: &Patterns, results: &mut Patterns) {
    let shift = 32 - to.bits();
    let pairs = results.narrow_mut().iter_mut().zip(downward.narrow());
    vectorised(
        #[inline(always)]
        move || pairs.for_each(|(result, down)| *result |= (down & SIGN) >> shift),
    );
}
