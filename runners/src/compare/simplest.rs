//! The failing case that is easiest to work through by hand.

use allbits_float::{
    Answers, Batch, Enclosure, ResultModel, Round, Rules, Value, ValueCodec, Values, decimal_text,
};
use serde::{Deserialize, Serialize};

use super::Example;
use crate::engine::ExpectedBatch;

/// A failing case, with what is needed to see that it fails.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Simplest {
    /// The case and its results.
    pub example: Example,
    /// The exact result in decimal, to as many digits as are known.
    pub exact: String,
    /// The pattern of the nearest representable value below the exact result, if that is finite.
    pub below: Option<u64>,
    /// The pattern of the nearest representable value above the exact result, if that is finite.
    pub above: Option<u64>,
}

/// Scores a case, lower for operands that have fewer significant bits and are nearer to 1.
pub(crate) fn complexity(batch: &Batch, index: usize) -> u32 {
    if let Some(text) = batch.texts().get(index) {
        return text.len() as u32;
    }
    let operands = batch.job().operand_formats().zip(batch.columns());
    let each = operands.map(|(format, column)| match Value::of(format, column.get(index)) {
        Value::Finite { negative, significand, scale } => {
            let top_bit = significand.ilog2();
            let distance = (scale + top_bit as i32).unsigned_abs();
            8 * (top_bit - significand.trailing_zeros()) + 2 * distance + u32::from(negative)
        }
        _ => 8 * column.get(index).count_ones(),
    });
    each.sum()
}

impl Simplest {
    pub(crate) fn new(batch: &ExpectedBatch, rules: Rules, index: usize, example: Example) -> Self {
        let evaluated = batch.evaluated(rules.daz);
        let case = evaluated.batch.single(index);
        let job = case.job();
        let codec = ValueCodec::<i128>::new(job.to());
        let code = evaluated.values.get(index);
        let value = codec.decode(code);
        let is_huge = |negative| code == codec.signed(negative, codec.huge());
        let enclosure = || Enclosure::of_code(job.to(), code);
        let exact = match value {
            Value::Finite { .. } if job.has_text_operand() => case.texts()[0].clone(),
            Value::Finite { negative, .. } if code & 1 == 0 && !is_huge(negative) => {
                enclosure().to_string()
            }
            Value::Finite { .. } => {
                let precise = batch.reference.and_then(|reference| reference.enclose(&case, 0));
                precise.unwrap_or_else(|| enclosure().closer(&case)).to_string()
            }
            _ => decimal_text(value.to_f64()),
        };
        let neighbour = |round| {
            let downward = round == Round::Rdn;
            // An even code is an exact value, which would round to itself, so it is nudged first.
            let inexact_code = match value {
                Value::Zero { .. } | Value::Cancelled => {
                    codec.encode(Value::Finite { negative: downward, significand: 1, scale: -1999 })
                }
                Value::Finite { negative, .. } if code & 1 == 1 || is_huge(negative) => code,
                Value::Finite { negative, .. } => code + if negative == downward { 1 } else { -1 },
                _ => return None,
            };
            let mut values = Values::new(job);
            values.resize(1);
            values.set(0, inexact_code);
            let mut answers = Answers::new(job.to());
            let model = ResultModel::new(job, Rules::default().rounding(round));
            model.round(&case, &values, &mut answers);
            let answer = Some(answers.get(0)).filter(|it| !it.open && !job.to().is_nan(it.bits))?;
            Some(answer.bits)
        };
        Self { example, exact, below: neighbour(Round::Rdn), above: neighbour(Round::Rup) }
    }
}
