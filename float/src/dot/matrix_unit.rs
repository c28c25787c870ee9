//! How a matrix unit adds up its products.

use std::fmt;

use super::DotTerms;
use crate::{Answers, Batch, Format, Job, Op, Round, Rounder, Rules, Value, ValueCodec, Values};

/// Terms are never aligned to a lower exponent than this.
const LOWEST_ALIGNMENT: i32 = -133;

/// A model of a tensor core. The exact products of a block and the running sum are aligned to the
/// largest of their exponents and truncated. Their exact sum is rounded to the next running sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixUnit {
    /// The number of products in a block.
    pub block_terms: usize,
    /// The number of bits that a term keeps below the largest exponent, which is 64 at most.
    pub kept_bits: i32,
    /// How the sum of a block is rounded. Overflow gives infinity in every mode, and any zero is +0.
    pub round: Round,
}

impl MatrixUnit {
    /// The model of Hopper's tensor core, if the job is a `dot` of fp16, bf16 or tf32 into fp32.
    pub fn hopper(job: Job) -> Option<Self> {
        let block_terms = match (job.format(), job.op(), job.to()) {
            (Format::FP16 | Format::BF16, Op::Dot, Format::FP32) => 16,
            (Format::TF32, Op::Dot, Format::FP32) => 8,
            _ => return None,
        };
        Some(Self { block_terms, kept_bits: 25, round: Round::Rtz })
    }

    /// The unit's results for a batch of `dot`. The unit's rounding mode replaces that of `rules`.
    pub fn answers(self, batch: &Batch, rules: Rules) -> Answers {
        let job = batch.job();
        let rounder = Rounder::new(job, rules.rounding(self.round));
        let codec = ValueCodec::new(job.to());
        let mut values = Values::new(job);
        let mut sums = Answers::new(job.to());
        values.resize(batch.len());
        sums.results.clone_from(&batch.columns()[job.arity() - 1]);
        for first in (0..job.terms()).step_by(self.block_terms) {
            for index in 0..batch.len() {
                let block = first..job.terms().min(first + self.block_terms);
                let terms = DotTerms::gather(batch, index, block, sums.results.get(index));
                values.set(index, codec.encode(self.sum(&terms, job.to())));
            }
            rounder.round(batch, &values, &mut sums);
            for index in 0..batch.len() {
                if Value::of(job.to(), sums.results.get(index)) == (Value::Zero { negative: true })
                {
                    sums.results.set(index, 0);
                }
            }
        }
        sums
    }

    fn sum(self, terms: &DotTerms, to: Format) -> Value {
        if let Some(value) = terms.not_finite() {
            return value;
        }
        let top = terms.finite.iter().map(|term| term.exponent).fold(LOWEST_ALIGNMENT, i32::max);
        let scale = top - self.kept_bits;
        let aligned = terms.finite.iter().map(|term| {
            let size = match term.scale - scale {
                up @ 0.. => term.significand.abs() << up,
                down => term.significand.abs().unbounded_shr(down.unsigned_abs()),
            };
            size * term.significand.signum()
        });
        let total: i128 = aligned.sum();
        let negative = total < 0;
        let significand = total.unsigned_abs();
        let highest = to.layout().expect("dot is for floating point").max_exponent();
        match significand.checked_ilog2() {
            None => Value::Zero { negative: false },
            Some(top_bit) if scale + top_bit as i32 > highest => Value::Infinite { negative },
            Some(_) => Value::Finite { negative, significand, scale },
        }
    }
}

impl fmt::Display for MatrixUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { block_terms, kept_bits, round } = self;
        write!(f, "{block_terms} terms per block, {kept_bits} bits kept, final rounding {round}")
    }
}
