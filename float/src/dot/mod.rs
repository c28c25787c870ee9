//! The operation `dot`, whose operands are the a's, the b's and the addend c.

mod accumulator;
mod exact;

pub use accumulator::Accumulator;
pub(crate) use exact::evaluate;

use crate::{Batch, Format, Value};

/// A product or an addend that is finite and not zero, worth `significand * 2^scale`.
#[derive(Clone, Copy)]
struct Term {
    significand: i128,
    scale: i32,
    /// The sum of its factors' exponents, which can be below or above its own.
    exponent: i32,
}

/// The terms of one sum, with what is known of those that are zero, infinite or NaN.
#[derive(Default)]
struct Terms {
    finite: Vec<Term>,
    /// Whether there is a positive one, and a negative one.
    zeros: [bool; 2],
    infinities: [bool; 2],
    nan: bool,
    invalid: bool,
}

impl Terms {
    /// The addend `c` and the products at `positions` of one case.
    fn gather(batch: &Batch, index: usize, positions: impl Iterator<Item = usize>, c: u64) -> Self {
        let (job, mut terms) = (batch.job(), Self::default());
        let operand = |position: usize| batch.columns()[position].get(index);
        for position in positions {
            terms.push(job.format(), &[operand(position), operand(job.terms() + position)]);
        }
        terms.push(job.to(), &[c]);
        terms
    }

    fn push(&mut self, format: Format, factors: &[u64]) {
        let layout = format.layout().expect("dot is for floating point");
        let mut term = Term { significand: 1, scale: 0, exponent: 0 };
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
                self.finite.push(Term { significand: if minus { -size } else { size }, ..term })
            }
        }
    }

    /// The sum, unless it is finite. As in `fma`, a quiet NaN hides opposite infinities.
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
