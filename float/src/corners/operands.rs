//! The classes of operands.

use crate::{Batch, Format, Value};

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

    /// The number of each case's combination of classes, as [`OperandClass::crossed`] gives it. The
    /// numbers are 0 unless the job [has scalar operands](crate::Job::has_scalar_operands).
    pub fn of_each_case(batch: &Batch) -> Vec<u16> {
        let job = batch.job();
        let mut numbers = vec![0; batch.len()];
        let columns = if job.has_scalar_operands() { batch.columns() } else { &[] };
        for (column, format) in columns.iter().zip(job.operand_formats()) {
            for (index, number) in numbers.iter_mut().enumerate() {
                *number = Self::of(format, column.get(index)).appended_to(*number);
            }
        }
        numbers
    }

    /// The number of a combination that has this class after those in `number`.
    #[inline]
    fn appended_to(self, number: u16) -> u16 {
        number * Self::ALL.len() as u16 + self as u16
    }

    /// The number of a combination, with a decimal digit for each operand's class.
    #[inline]
    pub fn crossed(classes: impl IntoIterator<Item = Self>) -> u16 {
        classes.into_iter().fold(0, |number, class| class.appended_to(number))
    }

    /// The class of each of `arity` operands, from a number that [`OperandClass::crossed`] gave.
    pub fn uncrossed(number: u16, arity: usize) -> impl Iterator<Item = Self> {
        let number = usize::from(number);
        let base = Self::ALL.len();
        (0..arity as u32).rev().map(move |place| Self::ALL[number / base.pow(place) % base])
    }

    /// The same class without a minus sign.
    pub fn positive(self) -> Self {
        self.max(Self::ALL[(Self::Infinity as usize).saturating_sub(self as usize)])
    }
}
