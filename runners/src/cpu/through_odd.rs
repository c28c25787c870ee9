//! Arithmetic in a core format on the fp32 unit, without rounding twice.
//!
//! The upward and the downward result give the one rounded to odd, which can be rounded again
//! without harm.

use allbits_float::simd::vectorised;
use allbits_float::{Format, Patterns, Round};

use super::control::Control;
use super::kernel::{Columns, Kernel};
use super::resize::{Narrower, SIGN};

/// Computes narrow results by way of fp32 results that are rounded to odd. The instruction runs
/// under every setting of the control bits, but its results are narrowed again only if they have
/// changed, which is rare.
pub(super) struct ThroughOdd {
    to: Format,
    /// The kernel and the control bits that last gave `directed` for this batch.
    last_run: Option<(*const Kernel, Control)>,
    /// The fp32 results rounded upward, and rounded downward.
    directed: [Patterns; 2],
    /// A buffer for the next pair of directed results.
    next: [Patterns; 2],
    /// The fp32 results rounded to odd.
    odd: Patterns,
    /// Whether any case gave +0 upward and -0 downward.
    has_opposite_zeros: bool,
    narrower: Narrower,
    /// For each of [`Control::MODES`], the probe whose buffer has `odd` narrowed in that mode, if
    /// any.
    narrowed_by: [Option<usize>; 4],
}

impl ThroughOdd {
    pub fn new(to: Format) -> Self {
        let fp32 = || Patterns::new(Format::FP32);
        Self {
            to,
            last_run: None,
            directed: [fp32(), fp32()],
            next: [fp32(), fp32()],
            odd: fp32(),
            has_opposite_zeros: false,
            narrower: Narrower::new(to),
            narrowed_by: [None; 4],
        }
    }

    /// Discards what was computed for the previous batch.
    pub fn start_batch(&mut self) {
        self.last_run = None;
    }

    /// Computes the results of the probe numbered `probe`, and returns the number of the probe
    /// whose buffer has them. `results` is written only if no earlier probe had the same.
    pub fn run(
        &mut self,
        kernel: &Kernel,
        state: Control,
        operands: Columns,
        probe: usize,
        results: &mut Patterns,
    ) -> usize {
        let this_run = (std::ptr::from_ref(kernel), state.rounding(Round::Rne));
        let last_run = self.last_run.replace(this_run);
        if last_run != Some(this_run) {
            for (round, results) in [Round::Rup, Round::Rdn].into_iter().zip(&mut self.next) {
                kernel.run(state.rounding(round), operands, results);
            }
            if last_run.is_none() || self.next != self.directed {
                std::mem::swap(&mut self.next, &mut self.directed);
                self.has_opposite_zeros = round_to_odd(&self.directed, &mut self.odd);
                self.narrower.prepare(&self.odd);
                self.narrowed_by = [None; 4];
            }
        }
        let owner = *self.narrowed_by[state.mode_index()].get_or_insert(probe);
        if owner == probe {
            self.narrower.narrow(state.round, &self.odd, results);
            if self.has_opposite_zeros && state.round == Round::Rdn {
                copy_signs(self.to, &self.directed[1], results);
            }
        }
        owner
    }
}

/// Replaces `odd` with whichever of each case's two directed results is odd. Both are even only if
/// they are equal, or are zeros of opposite signs, or FTZ has flushed the one nearer zero. The one
/// nearer zero is then taken, so a result is flushed if it is tiny *before* rounding. Returns
/// whether any case has zeros of opposite signs.
fn round_to_odd([upward, downward]: &[Patterns; 2], odd: &mut Patterns) -> bool {
    odd.resize(upward.len());
    let cases = odd.narrow_mut().iter_mut().zip(upward.narrow()).zip(downward.narrow());
    vectorised(
        #[inline(always)]
        move || {
            let mut differing = 0;
            for ((odd, &up), &down) in cases {
                differing |= up ^ down;
                let nearer_zero = down.min(up);
                let further_out = down.max(up);
                *odd = if further_out & 1 == 1 { further_out } else { nearer_zero };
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
