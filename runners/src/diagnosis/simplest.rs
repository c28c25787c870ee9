//! The failing case that is easiest to work through by hand.

use allbits_float::{
    Answers, Batch, Coding, Enclosure, Format, Round, Rounder, Rules, Value, Values, decimal_text,
};
use serde::{Deserialize, Serialize};

use crate::{Cases, Example};

/// A failing case, with what is needed to see that it fails.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Simplest {
    /// Its patterns.
    #[serde(flatten)]
    pub example: Example,
    /// The operands in decimal.
    pub values: Vec<String>,
    /// The exact result in decimal, as closely as this build can tell.
    pub exact: String,
    /// The next result below a finite exact one.
    pub below: Option<Neighbour>,
    /// The next above it.
    pub above: Option<Neighbour>,
}

/// A value of the result's format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Neighbour {
    /// Its pattern.
    pub bits: String,
    /// Its value in decimal.
    pub value: String,
}

/// The fewer significant bits the operands have and the nearer they are to 1, the lower.
pub(crate) fn complexity(batch: &Batch, index: usize) -> u32 {
    if let Some(text) = batch.texts().get(index) {
        return text.len() as u32;
    }
    let operands = batch.job().operand_formats().zip(batch.columns());
    let each = operands.map(|(format, column)| match Value::of(format, column.get(index)) {
        Value::Finite { negative, significand, scale } => {
            let top = significand.ilog2();
            let distance = (scale + top as i32).unsigned_abs();
            8 * (top - significand.trailing_zeros()) + 2 * distance + u32::from(negative)
        }
        _ => 8 * column.get(index).count_ones(),
    });
    each.sum()
}

impl Simplest {
    pub(crate) fn new(cases: &Cases, rules: Rules, index: usize, example: Example) -> Self {
        let valued = cases.valued(rules.daz);
        let (job, code) = (valued.batch.job(), valued.values.get(index));
        let (coding, case) = (Coding::<i128>::new(job.to()), valued.batch.single(index));
        let text = |format, bits| decimal_text(Value::of(format, bits).to_f64());
        let values = match job.format() {
            Format::Decimal => case.texts().to_vec(),
            _ => {
                let operands = job.operand_formats().zip(cases.batch().case(index));
                operands.map(|(format, bits)| text(format, bits)).collect()
            }
        };
        let value = coding.decode(code);
        let exact = match value {
            Value::Finite { .. } if job.format() == Format::Decimal => values[0].clone(),
            Value::Finite { negative, .. }
                if code & 1 == 0 && code != coding.signed(negative, coding.huge()) =>
            {
                Enclosure::of_code(job.to(), code).to_string()
            }
            Value::Finite { .. } => {
                let closely = cases.reference.and_then(|reference| reference.enclose(&case, 0));
                closely
                    .unwrap_or_else(|| Enclosure::of_code(job.to(), code).closer(&case))
                    .to_string()
            }
            _ => decimal_text(value.to_f64()),
        };
        let neighbour = |round| {
            let downward = round == Round::Rdn;
            // An even code is exact, and the next one lies between it and its neighbour.
            let beside = match value {
                Value::Zero { .. } | Value::Cancelled => coding.encode(Value::Finite {
                    negative: downward,
                    significand: 1,
                    scale: -1999,
                }),
                Value::Finite { .. } if code & 1 == 1 => code,
                Value::Finite { negative, .. }
                    if code == coding.signed(negative, coding.huge()) =>
                {
                    code
                }
                Value::Finite { negative, .. } => code + if negative == downward { 1 } else { -1 },
                _ => return None,
            };
            let (mut values, mut answers) = (Values::new(job), Answers::new(job.to()));
            values.resize(1);
            values.set(0, beside);
            Rounder::new(job, Rules::default().rounding(round)).round(&case, &values, &mut answers);
            let answer = Some(answers.get(0)).filter(|it| !it.open && !job.to().is_nan(it.bits))?;
            Some(Neighbour { bits: job.to().hex(answer.bits), value: text(job.to(), answer.bits) })
        };
        Self { example, values, exact, below: neighbour(Round::Rdn), above: neighbour(Round::Rup) }
    }
}
