//! The exact sum, in a fixed-point number that spans every product.

use super::{DotTerm, DotTerms};
use crate::{Batch, Value, ValueCodec, Values};

/// The scale of the product of fp32's two smallest values.
const LOWEST_SCALE: i32 = -298;
/// The number of 64-bit digits that holds any sum of products of fp32 values.
const DIGITS: usize = 10;

/// Sets the exact value of each case of a batch of `dot`.
pub(crate) fn evaluate(batch: &Batch, values: &mut Values) {
    let job = batch.job();
    let codec = ValueCodec::new(batch.job().to());
    for index in 0..batch.len() {
        let c = batch.columns()[job.arity() - 1].get(index);
        let terms = DotTerms::gather(batch, index, 0..job.terms(), c);
        let value = terms.not_finite().unwrap_or_else(|| match terms.zeros {
            [positive, negative] if terms.finite.is_empty() && positive != negative => {
                Value::Zero { negative }
            }
            _ => sum(&terms.finite),
        });
        values.set(index, codec.encode(value));
    }
}

fn sum(terms: &[DotTerm]) -> Value {
    let (negative, digits) = match digits(terms, 1) {
        Some(digits) => (false, digits),
        None => (true, digits(terms, -1).expect("the opposite of a negative sum is positive")),
    };
    let Some(top) = digits.iter().rposition(|&digit| digit != 0) else { return Value::Cancelled };
    let low = top.saturating_sub(1);
    let leading = u128::from(digits[low + 1]) << 64 | u128::from(digits[low]);
    // A value has room for 127 bits.
    let dropped = (leading >> 127) as u32;
    let sticky =
        digits[..low].iter().any(|&digit| digit != 0) || leading.trailing_zeros() < dropped;
    Value::Finite {
        negative,
        significand: leading >> dropped | u128::from(sticky),
        scale: LOWEST_SCALE + 64 * low as i32 + dropped as i32,
    }
}

/// The digits of `sign` times the sum, lowest first. `None` if that number is negative.
fn digits(terms: &[DotTerm], sign: i128) -> Option<[u64; DIGITS]> {
    let mut columns = [0_i128; DIGITS];
    for term in terms {
        let place = (term.scale - LOWEST_SCALE) as usize;
        columns[place / 64] += (sign * term.significand) << (place % 64);
    }
    let mut carry = 0;
    let digits = columns.map(|column| {
        let total = column + carry;
        carry = total >> 64;
        total as u64
    });
    (carry == 0).then_some(digits)
}
