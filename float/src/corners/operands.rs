//! The classes of operands.

use crate::{Batch, Format, Job, Op, Value};

named_table! {
    /// One of the ten classes of `classify`. An integer is zero or normal.
    enum OperandClass, called "operand class";
    struct OperandClassRow {}
    MinusInfinity "-inf" [] "negative infinity" {}
    MinusNormal "-normal" [] "negative and normal" {}
    MinusSubnormal "-subnormal" [] "negative and subnormal" {}
    MinusZero "-0" [] "negative zero" {}
    Zero "+0" [] "positive zero" {}
    Subnormal "+subnormal" [] "positive and subnormal" {}
    Normal "+normal" [] "positive and normal" {}
    Infinity "+inf" [] "positive infinity" {}
    Signalling "snan" [] "a signalling NaN" {}
    Quiet "qnan" [] "a quiet NaN" {}
}

impl OperandClass {
    /// The class of a pattern.
    #[inline]
    pub fn of(format: Format, bits: u64) -> Self {
        let is_subnormal = format.layout().is_some_and(|layout| layout.is_subnormal(bits));
        let (negative, from_zero) = match Value::of(format, bits) {
            Value::Zero { negative } => (negative, 0),
            Value::Finite { negative, .. } => (negative, 2 - usize::from(is_subnormal)),
            Value::Infinite { negative } => (negative, 3),
            Value::Invalid => return Self::Signalling,
            _ => return Self::Quiet,
        };
        let (minus, plus) = (Self::MinusZero as usize, Self::Zero as usize);
        Self::ALL[if negative { minus - from_zero } else { plus + from_zero }]
    }

    /// Whether a job's operands are put in classes. `dot` has too many, and text has no patterns.
    pub fn suits(job: Job) -> bool {
        job.op() != Op::Dot && job.format() != Format::Decimal
    }

    /// The combination that one case has, or 0 if its job has none.
    #[inline]
    pub fn of_case(batch: &Batch, index: usize) -> u16 {
        let columns = if Self::suits(batch.job()) { batch.columns() } else { &[] };
        Self::crossed(columns.iter().map(|it| Self::of(batch.job().format(), it.get(index))))
    }

    /// The number of a combination, with a decimal digit for each operand's class.
    #[inline]
    pub fn crossed(classes: impl IntoIterator<Item = Self>) -> u16 {
        classes.into_iter().fold(0, |number, class| number * Self::ALL.len() as u16 + class as u16)
    }

    /// The classes in a combination of so many operands.
    pub fn uncrossed(number: u16, arity: usize) -> impl Iterator<Item = Self> {
        let (number, base) = (usize::from(number), Self::ALL.len());
        (0..arity as u32).rev().map(move |place| Self::ALL[number / base.pow(place) % base])
    }

    /// The same class without a minus sign.
    pub fn positive(self) -> Self {
        self.max(Self::ALL[(Self::Infinity as usize).saturating_sub(self as usize)])
    }
}
