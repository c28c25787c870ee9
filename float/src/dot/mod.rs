//! The operation `dot`, which is `a[0] * b[0] + ... + a[n-1] * b[n-1] + c`.

mod exact;
mod matrix_unit;

pub(crate) use exact::evaluate;
pub use matrix_unit::MatrixUnit;

use crate::{Batch, Format, Value};

/// A product or an addend that is finite and not zero, worth `significand * 2^scale`.
#[derive(Clone, Copy)]
struct DotTerm {
    significand: i128,
    scale: i32,
    /// The sum of the factors' exponents, by which a matrix unit aligns the terms. It is not
    /// normalised, so it is too low if the significands multiply to 2 or more, and too high if a
    /// factor is subnormal.
    exponent: i32,
}

/// The terms of one sum. Terms that are zero, infinite or NaN are only noted.
#[derive(Default)]
struct DotTerms {
    finite: Vec<DotTerm>,
    /// Whether a term is +0, and whether a term is -0.
    zeros: [bool; 2],
    infinities: [bool; 2],
    nan: bool,
    invalid: bool,
}

impl DotTerms {
    /// The addend `c` and the products at `positions` of one case.
    fn gather(batch: &Batch, index: usize, positions: impl Iterator<Item = usize>, c: u64) -> Self {
        let job = batch.job();
        let mut terms = Self::default();
        let operand = |position: usize| batch.columns()[position].get(index);
        for position in positions {
            terms.push(job.format(), &[operand(position), operand(job.terms() + position)]);
        }
        terms.push(job.to(), &[c]);
        terms
    }

    fn push(&mut self, format: Format, factors: &[u64]) {
        let layout = format.layout().expect("dot is for floating point");
        let mut term = DotTerm { significand: 1, scale: 0, exponent: 0 };
        let (mut minus, mut infinite) = (false, false);
        for &bits in factors {
            minus ^= bits & layout.sign_bit() != 0;
            match Value::of(format, bits) {
                Value::Finite { significand, scale, .. } => {
                    term.significand *= significand.cast_signed();
                    term.scale += scale;
                    term.exponent += scale + layout.fraction_bits as i32;
                }
                Value::Zero { .. } => term.significand = 0,
                Value::Infinite { .. } => infinite = true,
                Value::Nan => self.nan = true,
                _ => self.invalid = true,
            }
        }
        match term.significand {
            _ if factors.iter().any(|&bits| format.is_nan(bits)) => {}
            0 if infinite => self.invalid = true,
            0 => self.zeros[usize::from(minus)] = true,
            _ if infinite => self.infinities[usize::from(minus)] = true,
            size => {
                self.finite.push(DotTerm { significand: if minus { -size } else { size }, ..term })
            }
        }
    }

    /// The sum if it is infinite or NaN. As in `fma`, opposite infinities do not raise invalid if
    /// an operand is a quiet NaN.
    fn not_finite(&self) -> Option<Value> {
        match self.infinities {
            _ if self.invalid => Some(Value::Invalid),
            _ if self.nan => Some(Value::Nan),
            [true, true] => Some(Value::Invalid),
            [false, false] => None,
            [_, negative] => Some(Value::Infinite { negative }),
        }
    }
}
