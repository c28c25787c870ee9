//! Solves for the operands of arithmetic.
//!
//! Operands have at most 24 bits and 8 of exponent, so doubles hold their products exactly.

use super::shapes::shaped;
use super::{HardCases, Kind};
use crate::inputs::aimed::Aim;
use crate::{Draws, Job, Op};

/// A positive result, and the far-off bit to take from it or add to it.
#[derive(Clone, Copy)]
struct Goal {
    value: f64,
    far: i64,
}

impl HardCases {
    #[inline]
    pub(super) fn operands<D: Draws>(&self, kind: Kind, aim: &mut Aim<D>) -> [u64; 3] {
        let [a, b, c] = match (kind, aim.op) {
            (Kind::Edges, _) => return aim.case(),
            (Kind::Cancellation, Op::Fma) => self.cancelled_product(aim),
            (Kind::Cancellation, _) => aim.cancelled_sum(),
            _ => self.solved(kind, aim),
        };
        // So far the result is positive, and a difference is written as a sum.
        let (sign, other) = (aim.sign(), aim.sign());
        match aim.op {
            Op::Add => [a ^ sign, b ^ sign, 0],
            Op::Sub => [a ^ sign, b ^ sign ^ aim.from.sign_bit(), 0],
            Op::Sqrt | Op::Rsqrt => [a, 0, 0],
            _ => [a ^ sign, b ^ other, c ^ sign ^ other],
        }
    }

    #[inline]
    fn solved<D: Draws>(&self, kind: Kind, aim: &mut Aim<D>) -> [u64; 3] {
        let wanted = self.results.pick(kind, aim.draws);
        let (value, far) = (wanted.value(), wanted.far);
        let goal = Goal { value, far };
        match aim.op {
            Op::Add | Op::Sub => {
                let large = aim.near(value);
                let small = aim.rest(goal, aim.value(large));
                aim.draws.pick(&[[large, small, 0], [small, large, 0]])
            }
            Op::Mul => self.product(kind, goal, aim),
            Op::Fma => self.fused(kind, goal, aim),
            // A normal quotient is never a tie.
            Op::Div if kind <= Kind::Sticky => aim.quotient(exponent(value)),
            Op::Div => {
                let (digits, share) = (aim.any_length(), aim.share_of(exponent(value)));
                let divisor = aim.magnitude(digits, share - exponent(value));
                [aim.beside(value * aim.value(divisor), far), divisor, 0]
            }
            Op::Hypot => {
                let a = aim.near(value);
                [a, aim.beside((value * value - aim.value(a) * aim.value(a)).abs().sqrt(), far), 0]
            }
            Op::Sqrt => [aim.beside(value * value, far), 0, 0],
            Op::Rsqrt => [aim.beside(1.0 / (value * value), far), 0, 0],
            _ => [aim.beside(1.0 / value, far), 0, 0],
        }
    }

    /// Few values are a product, so where any leading digits will do, only the tail is solved for.
    #[inline]
    fn product<D: Draws>(&self, kind: Kind, goal: Goal, aim: &mut Aim<D>) -> [u64; 3] {
        if kind > Kind::Exact {
            let digits = [aim.any_length(), aim.draws.pick(&self.divisors_of_ones)];
            let digits = aim.draws.pick(&digits);
            return aim.divided(goal, digits);
        }
        let (a, half) = (aim.significand() | 1, u32::from(kind != Kind::Exact));
        let digits = if goal.far == 0 {
            let tie = aim.to.fraction_bits + half;
            let (a, b) = aim.short_factors(a, tie);
            if (a * b).ilog2() > tie { ((a >> 1) | 1, b) } else { (a, b) }
        } else {
            aim.factors_with_tail(a, |aim, dropped| {
                let bit = goal.far << aim.between(0, dropped as i32 - 2);
                (u64::from(half) << (dropped - 1)).wrapping_add_signed(bit)
            })
        };
        aim.factors(digits, exponent(goal.value))
    }

    #[inline]
    fn fused<D: Draws>(&self, kind: Kind, goal: Goal, aim: &mut Aim<D>) -> [u64; 3] {
        match aim.below(3) {
            // The product is the result, and the addend only the far-off bit.
            0 => {
                let [a, b, _] = self.product(kind, Goal { far: 0, ..goal }, aim);
                [a, b, aim.rest(goal, goal.value)]
            }
            // The addend makes up what the product falls short by.
            1 => {
                let (digits, far) = (aim.significand(), aim.nudge());
                let [a, b, _] = aim.divided(Goal { far, ..goal }, digits);
                [a, b, aim.rest(goal, aim.value(a) * aim.value(b))]
            }
            // The product makes up what the addend falls short by, even one of the other sign.
            _ => {
                let (c, is_opposed) = (aim.near(goal.value), aim.below(8) == 0);
                let value = goal.value + aim.value(c) * if is_opposed { 1.0 } else { -1.0 };
                let digits = aim.any_length();
                let [a, b, _] = aim.divided(Goal { value: value.abs(), ..goal }, digits);
                [a | aim.minus_if(value < 0.0), b, c | aim.minus_if(is_opposed)]
            }
        }
    }

    /// The addend takes away the product's high half, and the low half has any length.
    fn cancelled_product<D: Draws>(&self, aim: &mut Aim<D>) -> [u64; 3] {
        let a = aim.significand() | 1;
        let digits = aim.factors_with_tail(a, |aim, dropped| {
            let low = aim.draws.bits(dropped) >> aim.between(0, dropped as i32);
            aim.draws.pick(&[low, low.wrapping_neg()])
        });
        let exponent = self.results.exponent(aim.from, aim.draws);
        let [a, b, _] = aim.factors(digits, exponent);
        let step = aim.draws.pick(&[0, 0, 1, 1, -1]);
        [a, b, aim.beside(aim.value(a) * aim.value(b), step) | aim.from.sign_bit()]
    }
}

impl<D: Draws> Aim<'_, D> {
    #[inline]
    pub(super) fn value(&self, magnitude: u64) -> f64 {
        let (digits, scale) = self.from.split(magnitude);
        digits as i64 as f64 * power(scale)
    }

    #[inline]
    pub(super) fn minus_if(&self, negative: bool) -> u64 {
        u64::from(negative) * self.from.sign_bit()
    }

    /// The magnitude that is `steps` from the largest one that does not exceed a value's.
    #[inline]
    pub(super) fn beside(&self, value: f64, steps: i64) -> u64 {
        let floor = self.from.floor(significand(value), exponent(value) - 52);
        floor.saturating_add_signed(steps).min(self.from.max_finite())
    }

    /// A magnitude at any distance from a value, from none to a binade or two.
    #[inline]
    fn near(&mut self, value: f64) -> u64 {
        let width = self.from.fraction_bits as i32;
        let reach = 1 << self.between(-width / 2, width + 1).max(0);
        let steps = self.between(1 - reach, reach);
        self.beside(value, steps.into())
    }

    /// An odd significand of any length.
    #[inline]
    fn any_length(&mut self) -> u64 {
        let width = self.from.fraction_bits as i32;
        self.significand() >> self.between(-width / 2, width).max(0) | 1
    }

    /// The signed operand that takes a sum from `partial` to the goal.
    #[inline]
    fn rest(&mut self, Goal { value, far }: Goal, partial: f64) -> u64 {
        let (missing, width) = (value - partial, self.from.fraction_bits as i32);
        if missing != 0.0 {
            let steps = far << self.between(-width, width - 1).max(0);
            return self.beside(missing, steps) | self.minus_if(missing < 0.0);
        }
        if far == 0 {
            return self.sign();
        }
        // Most designs change course within a few words' length.
        let (first, lowest) =
            (exponent(value) - self.to.fraction_bits as i32 - 2, self.from.split(0).1);
        let last = self.draws.pick(&[lowest, lowest.max(first - 64)]);
        let position = self.between(last, first);
        self.magnitude(1, position) | self.minus_if(far < 0)
    }

    /// A factor with these digits, and the one that brings the product closest to the goal.
    #[inline]
    fn divided(&mut self, Goal { value, far }: Goal, digits: u64) -> [u64; 3] {
        let share = self.share_of(exponent(value));
        let a = self.magnitude(digits, share).max(1);
        let b = self.beside(value / self.value(a), far);
        self.draws.pick(&[[a, b, 0], [b, a, 0]])
    }

    fn cancelled_sum(&mut self) -> [u64; 3] {
        let (width, top) = (self.from.fraction_bits, self.from.max_finite());
        let fields =
            [self.below(3), self.below((top >> width) + 1), self.below((top >> width) + 1)];
        let a = (self.draws.pick(&fields) << width | shaped(width, self.draws)).min(top);
        let reach = 1 << self.between(0, width as i32) >> 1;
        let steps = self.between(-reach, reach);
        [a, a.saturating_add_signed(steps.into()).min(top) | self.from.sign_bit(), 0]
    }
}

/// The small divisors of the runs of ones that lie at a result's carry.
pub(super) fn divisors_of_ones(job: Job) -> Vec<u64> {
    let Some(to) = job.to().layout().filter(|_| matches!(job.op(), Op::Mul | Op::Fma)) else {
        return Vec::new();
    };
    let divisors =
        |ones: u64| (1..=ones.isqrt()).step_by(2).filter(move |&odd| ones.is_multiple_of(odd));
    (1..=3).flat_map(|more| divisors((1 << (to.fraction_bits + more)) - 1)).collect()
}

#[inline]
pub(super) fn power(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// All 53 bits of a normal double.
#[inline]
pub(super) fn significand(value: f64) -> u64 {
    value.to_bits() & ((1 << 52) - 1) | 1 << 52
}

/// That of zero is below every format's range.
#[inline]
pub(super) fn exponent(value: f64) -> i32 {
    (value.to_bits() >> 52 & 0x7FF) as i32 - 1023
}
