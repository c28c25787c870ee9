//! Functions that MPFR lacks, rounded as a whole by interval arithmetic.
//!
//! Each step of a formula is rounded outward, which bounds the exact magnitude from both sides.
//! Every step is strictly monotonic, and a finite operand other than zero makes the first one
//! inexact, so bounds that differ are both strict. The result is then proved once no number of the
//! wanted precision lies strictly between them. A bound may itself be such a number, which is why
//! `sigmoid(1e30)`, just below 1, needs no more bits than any other case.

use std::cmp::Ordering;

use allbits_float::Op;
use rug::float::{Round, Special};
use rug::ops::{
    AddAssignRound, AssignRound, DivAssignRound, DivFromRound, MulAssignRound, NegAssign,
};
use rug::{Assign, Float};

use super::number::FAR_EXPONENT;

/// With this many bits beyond the result's, about one case in 10,000 takes a second try.
const GUARD_BITS: u32 = 20;

/// The two ends of an interval, which are kept so that their memory is reused.
pub(super) struct Bounds {
    low: Float,
    high: Float,
}

impl Bounds {
    pub fn new() -> Self {
        Self { low: Float::new(1), high: Float::new(1) }
    }

    /// Sets `result` to `op(x)` rounded toward zero, and gives a ternary value as MPFR does.
    pub fn truncate(&mut self, op: Op, x: &Float, result: &mut Float) -> Ordering {
        let has_sign_of_x = matches!(op, Op::Silu | Op::Gelu);
        if x.is_nan() {
            return result.assign_round(x, Round::Zero);
        }
        if has_sign_of_x && x.is_infinite() && x.is_sign_negative() {
            // The limit, where the formula would multiply infinity by zero.
            return result.assign_round(Special::NegZero, Round::Zero);
        }
        let ternary = self.truncate_magnitude(op, x, result);
        if has_sign_of_x && x.is_sign_negative() {
            result.neg_assign();
            return ternary.reverse();
        }
        ternary
    }

    fn truncate_magnitude(&mut self, op: Op, x: &Float, result: &mut Float) -> Ordering {
        let Self { low, high } = self;
        let mut bits = result.prec() + GUARD_BITS;
        loop {
            for (end, round) in [(&mut *low, Round::Down), (&mut *high, Round::Up)] {
                end.set_prec(bits);
                bound(op, x, round, end);
            }
            let ternary = result.assign_round(&*low, Round::Zero);
            if low == high {
                return ternary;
            }
            if low.is_zero() && high.get_exp().is_some_and(|exponent| exponent < -FAR_EXPONENT) {
                return Ordering::Less;
            }
            result.next_up();
            if result >= high {
                result.next_down();
                return Ordering::Less;
            }
            bits *= 2;
        }
    }
}

/// Sets `end` to a bound of `|op(x)|` on the side that `round` names.
fn bound(op: Op, x: &Float, round: Round, end: &mut Float) {
    let opposite = round.reverse();
    match op {
        Op::Sigmoid | Op::Silu => {
            end.assign_round(x.as_neg().exp_ref(), opposite);
            end.add_assign_round(1, opposite);
            end.div_from_round(1, round);
        }
        Op::Gelu => {
            // erfc(-x / sqrt(2)) / 2, which does not cancel for a negative x as 1 + erf does.
            end.assign(2);
            end.sqrt_round(if x.is_sign_negative() { round } else { opposite });
            end.div_from_round(&*x.as_neg(), opposite);
            end.erfc_round(round);
            end.div_assign_round(2, round);
        }
        _ => {
            // max(x, 0) + log(1 + e^-|x|), which cannot overflow.
            end.assign_round(x.as_abs().as_neg().exp_ref(), round);
            end.ln_1p_round(round);
            if x.is_sign_positive() {
                end.add_assign_round(x, round);
            }
        }
    }
    if matches!(op, Op::Silu | Op::Gelu) {
        end.mul_assign_round(&*x.as_abs(), round);
    }
}
