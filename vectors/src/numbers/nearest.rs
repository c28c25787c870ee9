//! From the text of a value to the nearest pattern, without MPFR.

use std::cmp::Ordering;

use allbits_float::{
    Answer, Answers, Batch, Flags, Format, Job, Op, Rounder, Rules, Value, ValueCodec, Values,
};

use super::literal::{Decimal, Literal};

/// The fewest trailing zero bits in a double that is a value, or a tie, of a format of up to 32
/// bits.
const ZEROS_OF_A_TIE: u32 = 53 - 25;

/// Rounds values to one format, to nearest with ties to even.
pub(super) struct Nearest {
    format: Format,
    codec: ValueCodec<i128>,
    rounder: Rounder,
    case: Batch,
    values: Values,
    answers: Answers,
}

/// A pattern, and how well it fits the text.
#[derive(Clone, Copy)]
pub(super) struct NearestPattern {
    pub bits: u64,
    /// Whether the text is the pattern's value, or is that value printed with as many digits as the
    /// text has.
    pub is_print: bool,
}

impl Nearest {
    pub fn new(format: Format) -> Self {
        let to =
            if matches!(format, Format::Boolean | Format::Class) { Format::U16 } else { format };
        let job = Job::new(Format::Decimal, Op::Convert, Some(to)).expect("a format of patterns");
        let mut case = Batch::new(job);
        let mut values = Values::new(job);
        case.push(&[0]);
        values.resize(1);
        let rounder = Rounder::new(job, Rules::default());
        let answers = Answers::new(to);
        Self { format, codec: ValueCodec::new(to), rounder, case, values, answers }
    }

    /// The pattern nearest to a value. `None` if the format cannot hold such a value. Too large a
    /// number gives infinity, if the format has one.
    pub fn round(&mut self, literal: Literal) -> Option<NearestPattern> {
        let (value, decimal) = match (literal, self.format.layout()) {
            (Literal::Nan { negative }, layout) => {
                let sign = if negative { layout?.sign_bit() } else { 0 };
                return Some(NearestPattern { bits: layout?.nan()? | sign, is_print: true });
            }
            (Literal::Binary(Value::Infinite { .. }), layout) if layout?.infinity().is_none() => {
                return None;
            }
            (Literal::Binary(value), _) => (value, None),
            (Literal::Decimal(decimal), None) => (decimal.in_quarters(), None),
            (Literal::Decimal(decimal), Some(_)) => {
                (decimal.beside_double(Ordering::Equal), Some(decimal))
            }
        };
        let mut answer = self.answer(value);
        let is_exact = !answer.flags.contains(Flags::INEXACT);
        // The double was rounded too, which matters only if that made a tie of it.
        if let Some(decimal) = decimal
            && !is_exact
            && decimal.double.to_bits().trailing_zeros() >= ZEROS_OF_A_TIE
        {
            answer = self.answer(decimal.beside_double(decimal.side()));
        }
        let Answer { bits, flags, open } = answer;
        let is_number = !(open || flags.contains(Flags::INVALID) || self.format.is_nan(bits));
        (is_number && bits <= self.format.mask()).then(|| NearestPattern {
            bits,
            is_print: decimal.map_or(is_exact, |decimal| self.prints_as(bits, decimal)),
        })
    }

    /// Whether a pattern that came from a text has the very value of that text.
    pub fn is_exact(&self, rounded: NearestPattern, literal: Literal) -> bool {
        match literal {
            Literal::Decimal(decimal) if self.format.layout().is_some() => {
                self.magnitude(rounded.bits) == decimal.double && decimal.side().is_eq()
            }
            _ => rounded.is_print,
        }
    }

    /// Whether a text was printed to a fixed number of places, at which a neighbour looks the same.
    pub fn is_vague(&self, rounded: NearestPattern, literal: Literal) -> bool {
        let (Literal::Decimal(text), Some(layout)) = (literal, self.format.layout()) else {
            return false;
        };
        let magnitude = rounded.bits & layout.magnitude_mask();
        let is_close = |other: u64| (self.magnitude(other) - text.double).abs() < text.unit() / 2.0;
        text.is_padded()
            && (magnitude.checked_sub(1).is_some_and(is_close)
                || (magnitude < layout.max_finite() && is_close(magnitude + 1)))
    }

    fn answer(&mut self, value: Value) -> Answer {
        self.values.set(0, self.codec.encode(value));
        self.rounder.round(&self.case, &self.values, &mut self.answers);
        self.answers.get(0)
    }

    fn magnitude(&self, bits: u64) -> f64 {
        Value::of(self.format, bits).to_f64().abs()
    }

    fn prints_as(&self, bits: u64, text: Decimal) -> bool {
        let value = self.magnitude(bits);
        if value == 0.0 || value.is_infinite() {
            return text.digits().next().is_none();
        }
        if self.format == Format::FP64 {
            let places = (text.digits().count() - 1).min(usize::from(u16::MAX) - 1);
            return text.compare_with(&format!("{value:e}")).is_eq()
                || text.compare_with(&format!("{value:.places$e}")).is_eq();
        }
        let unit = text.unit();
        let error = text.double - value;
        let noise = 2.0 * f64::EPSILON * value;
        // Just below a power of two the values lie twice as close. So the power's shortest print is
        // rounded up, if the print that is rounded down would stand for another value.
        let below = bits.checked_sub(1).map_or(0.0, |bits| self.magnitude(bits));
        let is_shortest = (0.0..0.99 * unit).contains(&error)
            && value.to_bits().trailing_zeros() >= 52
            && text.double - unit < value.midpoint(below);
        error.abs() <= unit / 2.0 + noise || is_shortest
    }
}
