//! Solves for the operands of arithmetic.
//!
//! Operands have at most 24 bits and 8 of exponent, so doubles hold their products exactly.

use super::shapes::shaped;
use super::{HardCases, Kind};
use crate::inputs::aimed::OperandSolver;
use crate::{Draws, Job, Op};

/// A positive result, and the far-off bit to take from it or add to it.
#[derive(Clone, Copy)]
struct Goal {
    value: f64,
    far: i64,
}

impl HardCases {
    #[inline]
    pub(super) fn operands<D: Draws>(&self, kind: Kind, solver: &mut OperandSolver<D>) -> [u64; 3] {
        let [a, b, c] = match (kind, solver.op) {
            (Kind::Edges, _) => return solver.case(),
            (Kind::Cancellation, Op::Fma) => self.cancelled_product(solver),
            (Kind::Cancellation, _) => solver.cancelled_sum(),
            _ => self.solved(kind, solver),
        };
        // So far the result is positive, and a difference is written as a sum.
        let (sign, other) = (solver.sign(), solver.sign());
        match solver.op {
            Op::Add => [a ^ sign, b ^ sign, 0],
            Op::Sub => [a ^ sign, b ^ sign ^ solver.from.sign_bit(), 0],
            Op::Sqrt | Op::Rsqrt => [a, 0, 0],
            _ => [a ^ sign, b ^ other, c ^ sign ^ other],
        }
    }

    #[inline]
    fn solved<D: Draws>(&self, kind: Kind, solver: &mut OperandSolver<D>) -> [u64; 3] {
        let desired = self.results.pick(kind, solver.draws);
        let (value, far) = (desired.value(), desired.far);
        let goal = Goal { value, far };
        match solver.op {
            Op::Add | Op::Sub => {
                let large = solver.near(value);
                let small = solver.rest(goal, solver.value(large));
                solver.draws.pick(&[[large, small, 0], [small, large, 0]])
            }
            Op::Mul => self.product(kind, goal, solver),
            Op::Fma => self.fused(kind, goal, solver),
            // A normal quotient is never a tie.
            Op::Div if kind <= Kind::Sticky => solver.quotient(exponent(value)),
            Op::Div => {
                let digits = solver.any_length();
                let share = solver.share_of(exponent(value));
                let divisor = solver.magnitude(digits, share - exponent(value));
                [solver.beside(value * solver.value(divisor), far), divisor, 0]
            }
            Op::Hypot => {
                let a = solver.near(value);
                [
                    a,
                    solver.beside(
                        (value * value - solver.value(a) * solver.value(a)).abs().sqrt(),
                        far,
                    ),
                    0,
                ]
            }
            Op::Sqrt => [solver.beside(value * value, far), 0, 0],
            Op::Rsqrt => [solver.beside(1.0 / (value * value), far), 0, 0],
            _ => [solver.beside(1.0 / value, far), 0, 0],
        }
    }

    /// Two factors for a goal. Few values are exact products, so where any leading digits will do,
    /// only the dropped bits are solved for.
    #[inline]
    fn product<D: Draws>(&self, kind: Kind, goal: Goal, solver: &mut OperandSolver<D>) -> [u64; 3] {
        if kind > Kind::Exact {
            let digits = [solver.any_length(), solver.draws.pick(&self.divisors_of_ones)];
            let digits = solver.draws.pick(&digits);
            return solver.divided(goal, digits);
        }
        let a = solver.significand() | 1;
        let half = u32::from(kind != Kind::Exact);
        let digits = if goal.far == 0 {
            let tie = solver.to.fraction_bits + half;
            let (a, b) = solver.short_factors(a, tie);
            if (a * b).ilog2() > tie { ((a >> 1) | 1, b) } else { (a, b) }
        } else {
            solver.factors_with_tail(a, |solver, dropped| {
                let bit = goal.far << solver.between(0, dropped as i32 - 2);
                (u64::from(half) << (dropped - 1)).wrapping_add_signed(bit)
            })
        };
        solver.factors(digits, exponent(goal.value))
    }

    #[inline]
    fn fused<D: Draws>(&self, kind: Kind, goal: Goal, solver: &mut OperandSolver<D>) -> [u64; 3] {
        match solver.below(3) {
            // The product is the result, and the addend only the far-off bit.
            0 => {
                let [a, b, _] = self.product(kind, Goal { far: 0, ..goal }, solver);
                [a, b, solver.rest(goal, goal.value)]
            }
            // The addend makes up what the product falls short by.
            1 => {
                let digits = solver.significand();
                let far = solver.nudge();
                let [a, b, _] = solver.divided(Goal { far, ..goal }, digits);
                [a, b, solver.rest(goal, solver.value(a) * solver.value(b))]
            }
            // The product makes up what the addend falls short by, even one of the other sign.
            _ => {
                let c = solver.near(goal.value);
                let is_opposed = solver.below(8) == 0;
                let value = goal.value + solver.value(c) * if is_opposed { 1.0 } else { -1.0 };
                let digits = solver.any_length();
                let [a, b, _] = solver.divided(Goal { value: value.abs(), ..goal }, digits);
                [a | solver.minus_if(value < 0.0), b, c | solver.minus_if(is_opposed)]
            }
        }
    }

    /// Operands of `fma` whose addend cancels the product's high half. The low half has any length.
    fn cancelled_product<D: Draws>(&self, solver: &mut OperandSolver<D>) -> [u64; 3] {
        let a = solver.significand() | 1;
        let digits = solver.factors_with_tail(a, |solver, dropped| {
            let low = solver.draws.bits(dropped) >> solver.between(0, dropped as i32);
            solver.draws.pick(&[low, low.wrapping_neg()])
        });
        let exponent = self.results.exponent(solver.from, solver.draws);
        let [a, b, _] = solver.factors(digits, exponent);
        let step = solver.draws.pick(&[0, 0, 1, 1, -1]);
        [a, b, solver.beside(solver.value(a) * solver.value(b), step) | solver.from.sign_bit()]
    }
}

impl<D: Draws> OperandSolver<'_, D> {
    #[inline]
    pub(super) fn value(&self, magnitude: u64) -> f64 {
        let (digits, scale) = self.from.split(magnitude);
        digits as i64 as f64 * power(scale)
    }

    #[inline]
    pub(super) fn minus_if(&self, negative: bool) -> u64 {
        u64::from(negative) * self.from.sign_bit()
    }

    /// The largest magnitude that does not exceed the size of `value`, moved by `steps` patterns.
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
        let missing = value - partial;
        let width = self.from.fraction_bits as i32;
        if missing != 0.0 {
            let steps = far << self.between(-width, width - 1).max(0);
            return self.beside(missing, steps) | self.minus_if(missing < 0.0);
        }
        if far == 0 {
            return self.sign();
        }
        // Most implementations switch to a sticky bit within the length of a few words.
        let first = exponent(value) - self.to.fraction_bits as i32 - 2;
        let lowest = self.from.split(0).1;
        let last = self.draws.pick(&[lowest, lowest.max(first - 64)]);
        let position = self.between(last, first);
        self.magnitude(1, position) | self.minus_if(far < 0)
    }

    /// A factor with these digits, and the second factor that brings the product closest to the
    /// goal.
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

/// The 53-bit significand of a normal double.
#[inline]
pub(super) fn significand(value: f64) -> u64 {
    value.to_bits() & ((1 << 52) - 1) | 1 << 52
}

/// The exponent of a double. The exponent of zero is below every format's range.
#[inline]
pub(super) fn exponent(value: f64) -> i32 {
    (value.to_bits() >> 52 & 0x7FF) as i32 - 1023
}
