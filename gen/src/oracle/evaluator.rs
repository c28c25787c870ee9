//! One call of MPFR for a case, and the special values in which IEEE 754 differs from MPFR.

use std::array;
use std::cmp::Ordering;
use std::ops::ControlFlow;

use allbits_float::{Batch, Family, Job, Op, Value};
use rug::Float;
use rug::float::Round;
use rug::ops::{AssignRound, Pow};

use super::compound::Bounds;
use super::number::{Truncated, load, precision};
use super::{dot, order};
use crate::mpfr_state::DefaultState;

/// MPFR's variables for one job, which are reused for each case. While an evaluator lives, its
/// thread has MPFR's default exponent range.
pub(crate) struct Evaluator {
    job: Job,
    operands: [Float; 3],
    result: Float,
    inexact: bool,
    bounds: Option<Bounds>,
    _state: DefaultState,
}

impl Evaluator {
    /// An evaluator with enough precision to decide the job's codes.
    pub fn new(job: Job) -> Self {
        Self::with_precision(job, precision(job.to()) + 2)
    }

    /// An evaluator whose values are right to at least `bits` bits, the last of them sticky.
    pub fn with_precision(job: Job, bits: u32) -> Self {
        // MPFR is quickest when the operands and the result have one precision.
        let bits = bits.max(precision(job.format()));
        Self {
            _state: DefaultState::enter(),
            job,
            operands: array::from_fn(|_| Float::new(bits)),
            result: Float::new(bits),
            inexact: false,
            bounds: None,
        }
    }

    /// The value of one case.
    pub fn value(&mut self, batch: &Batch, index: usize) -> Value {
        let (format, op) = (self.job.format(), self.job.op());
        if let Some(text) = batch.text(index) {
            return self.parse(text);
        }
        if op == Op::Dot {
            return self.dot(batch, index);
        }
        let mut signalling = false;
        for (operand, column) in self.operands.iter_mut().zip(batch.columns()) {
            signalling |= load(operand, format, column.get(index));
        }
        let [a, b, _] = &self.operands;
        if let Some(predicate) = order::predicate(self.job, a, b, signalling) {
            return predicate;
        }
        let ignores_signal = match op {
            Op::MinimumNumber | Op::MaximumNumber | Op::Fmin | Op::Fmax => {
                !(a.is_nan() && b.is_nan())
            }
            _ => op.row().family == Family::Sign,
        };
        let zero_times_infinity =
            || (a.is_zero() && b.is_infinite()) || (a.is_infinite() && b.is_zero());
        if (signalling && !ignores_signal) || (op == Op::Fma && zero_times_infinity()) {
            return Value::Invalid;
        }

        self.inexact = self.compute(Round::Zero).is_ne();
        let operands = &self.operands[..self.job.arity()];
        let negative = self.result.is_sign_negative();
        if self.result.is_nan() {
            if operands.iter().any(Float::is_nan) { Value::Nan } else { Value::Invalid }
        } else if self.result.is_infinite() {
            // Truncation never overflows, so finite operands mean a pole.
            if operands.iter().all(Float::is_finite) {
                Value::Pole { negative }
            } else {
                Value::Infinite { negative }
            }
        } else if self.result.is_zero() && matches!(op, Op::Add | Op::Sub | Op::Fma) {
            self.compute(Round::Down);
            if self.result.is_sign_negative() == negative {
                Value::Zero { negative }
            } else {
                Value::Cancelled
            }
        } else {
            self.last_result().value()
        }
    }

    /// The MPFR number from which the latest [`Value::Finite`] was made.
    pub(super) fn last_result(&self) -> Truncated<'_> {
        Truncated { number: &self.result, inexact: self.inexact }
    }

    fn dot(&mut self, batch: &Batch, index: usize) -> Value {
        match dot::sum(self.job, &batch.case(index), &mut self.result) {
            ControlFlow::Break(special) => special,
            ControlFlow::Continue(ternary) => {
                self.inexact = ternary.is_ne();
                self.last_result().value()
            }
        }
    }

    fn parse(&mut self, text: &str) -> Value {
        let parsed = Float::parse(text).expect("MPFR reads every text that a batch accepts");
        self.inexact = self.result.assign_round(parsed, Round::Zero).is_ne();
        if self.result.is_nan() {
            Value::Nan
        } else if self.result.is_infinite() {
            Value::Infinite { negative: self.result.is_sign_negative() }
        } else {
            self.last_result().value()
        }
    }

    /// Sets the result, and gives MPFR's ternary value.
    fn compute(&mut self, round: Round) -> Ordering {
        let Self { job, operands: [a, b, c], result, bounds, .. } = self;
        let (a, b, c) = (&*a, &*b, &*c);
        macro_rules! rounded {
            ($exact:expr) => {
                result.assign_round($exact, round)
            };
        }
        match job.op() {
            Op::Add => rounded!(a + b),
            Op::Sub => rounded!(a - b),
            Op::Mul => rounded!(a * b),
            Op::Div => rounded!(a / b),
            Op::Fma => rounded!(a.mul_add_ref(b, c)),
            Op::Sqrt => rounded!(a.sqrt_ref()),
            Op::Recip => rounded!(a.recip_ref()),
            // MPFR's reciprocal square root gives +infinity for -0.
            Op::Rsqrt if a.is_zero() => rounded!(a.recip_ref()),
            Op::Rsqrt => rounded!(a.recip_sqrt_ref()),
            Op::Remainder => rounded!(a.remainder_ref(b)),
            Op::Fmod => rounded!(a % b),
            Op::Convert | Op::Rint => rounded!(a),
            Op::Neg => rounded!(-a),
            Op::Abs => rounded!(a.abs_ref()),
            Op::Copysign => rounded!(a.copysign_ref(b)),
            Op::Nextafter => rounded!(order::next_after(job.format(), a, b)),
            Op::Minimum | Op::Maximum if a.is_nan() || b.is_nan() => rounded!(a + b),
            Op::Minimum | Op::MinimumNumber | Op::Fmin => rounded!(a.min_ref(b)),
            Op::Maximum | Op::MaximumNumber | Op::Fmax => rounded!(a.max_ref(b)),
            Op::Exp => rounded!(a.exp_ref()),
            Op::Exp2 => rounded!(a.exp2_ref()),
            Op::Exp10 => rounded!(a.exp10_ref()),
            Op::Expm1 => rounded!(a.exp_m1_ref()),
            Op::Log => rounded!(a.ln_ref()),
            Op::Log2 => rounded!(a.log2_ref()),
            Op::Log10 => rounded!(a.log10_ref()),
            Op::Log1p => rounded!(a.ln_1p_ref()),
            Op::Sin => rounded!(a.sin_ref()),
            Op::Cos => rounded!(a.cos_ref()),
            Op::Tan => rounded!(a.tan_ref()),
            Op::Sinpi => rounded!(a.sin_pi_ref()),
            Op::Cospi => rounded!(a.cos_pi_ref()),
            Op::Tanpi => rounded!(a.tan_pi_ref()),
            Op::Asin => rounded!(a.asin_ref()),
            Op::Acos => rounded!(a.acos_ref()),
            Op::Atan => rounded!(a.atan_ref()),
            Op::Sinh => rounded!(a.sinh_ref()),
            Op::Cosh => rounded!(a.cosh_ref()),
            Op::Tanh => rounded!(a.tanh_ref()),
            Op::Asinh => rounded!(a.asinh_ref()),
            Op::Acosh => rounded!(a.acosh_ref()),
            Op::Atanh => rounded!(a.atanh_ref()),
            Op::Cbrt => rounded!(a.cbrt_ref()),
            Op::Erf => rounded!(a.erf_ref()),
            Op::Erfc => rounded!(a.erfc_ref()),
            Op::Lgamma => {
                let mut sign_of_gamma = Ordering::Equal;
                (result, &mut sign_of_gamma).assign_round(a.ln_abs_gamma_ref(), round)
            }
            Op::Tgamma => rounded!(a.gamma_ref()),
            Op::Pow => rounded!(a.pow(b)),
            Op::Atan2 => rounded!(a.atan2_ref(b)),
            Op::Hypot => rounded!(a.hypot_ref(b)),
            op @ (Op::Sigmoid | Op::Silu | Op::Gelu | Op::Softplus) => {
                bounds.get_or_insert_with(Bounds::new).truncate(op, a, result)
            }
            op => unreachable!("{op} has no number for a result"),
        }
    }
}
