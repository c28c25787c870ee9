//! `dot` by MPFR's correctly rounded sum of exact products.

use std::cmp::Ordering;
use std::ops::ControlFlow::{self, Break, Continue};

use allbits_float::{Job, Value};
use rug::Float;
use rug::float::Round;
use rug::ops::AssignRound;

use super::number::load;

/// A precision that holds the product of any two operands exactly.
const PRODUCT_BITS: u32 = 64;

/// Truncates the sum into `result` and gives the ternary value, or else gives a special value.
pub(super) fn sum(job: Job, case: &[u64], result: &mut Float) -> ControlFlow<Value, Ordering> {
    let mut operands = vec![Float::new(PRODUCT_BITS); case.len()];
    let mut invalid = false;
    for ((operand, format), &bits) in operands.iter_mut().zip(job.operand_formats()).zip(case) {
        invalid |= load(operand, format, bits);
    }
    let any_nan = operands.iter().any(Float::is_nan);
    let mut terms = operands.split_off(job.terms());
    for (b, a) in terms.iter_mut().zip(&operands) {
        let numbers = !a.is_nan() && !b.is_nan();
        *b *= a;
        invalid |= numbers && b.is_nan();
    }

    result.assign_round(Float::sum(terms.iter()), Round::Down);
    let negative = result.is_sign_negative();
    let ternary = result.assign_round(Float::sum(terms.iter()), Round::Zero);
    if result.is_nan() {
        Break(if any_nan && !invalid { Value::Nan } else { Value::Invalid })
    } else if result.is_infinite() {
        Break(Value::Infinite { negative })
    } else if result.is_sign_negative() != negative {
        Break(Value::Cancelled)
    } else {
        Continue(ternary)
    }
}
