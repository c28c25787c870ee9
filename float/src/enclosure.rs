//! An exact value between two doubles.

use std::fmt;

use crate::{Batch, Enclosure, Exact, Format, Op, Source, Value, ValueCodec, Values, decimal_text};

impl Enclosure {
    /// The interval in which the exact value lies, going by its code for results in `to`.
    ///
    /// # Panics
    /// If `code` is not the code of a [`Value::Finite`].
    pub fn of_code(to: Format, code: i128) -> Self {
        let codec = ValueCodec::<i128>::new(to);
        let Value::Finite { negative, significand, scale } = codec.decode(code) else {
            panic!("the value is not finite")
        };
        let at = |significand| Value::Finite { negative: false, significand, scale }.to_f64();
        // A code for fp64 or a 64-bit integer has more bits than a double, so its ends move outward.
        let step = 1 << (significand.ilog2() + 1).saturating_sub(f64::MANTISSA_DIGITS);
        let inexact = significand & 1;
        let inner = (significand - inexact) / step * step;
        let outer = (significand + inexact).next_multiple_of(step);
        let (inner, outer) = match code {
            _ if code == codec.signed(negative, codec.huge()) => (at(inner), f64::INFINITY),
            _ if code == codec.signed(negative, codec.tiny()) => (0.0, at(outer)),
            _ => (at(inner), at(outer)),
        };
        if negative { Self { low: -outer, high: -inner } } else { Self { low: inner, high: outer } }
    }

    /// A tighter enclosure of a batch's first case, from the exact path with the widest result
    /// format. If the exact path cannot give one, `self` is returned.
    pub fn closer(self, batch: &Batch) -> Self {
        let job = batch.job();
        let widest = if job.op() == Op::Convert { Format::FP64 } else { Format::FP32 };
        let Some(wide) = job.with_result_format(widest).and_then(Exact::new) else { return self };
        let (mut same_case, mut values) = (Batch::new(wide.job()), Values::new(wide.job()));
        same_case.push(&batch.case(0));
        wide.evaluate(&same_case, &mut values);
        match ValueCodec::<i128>::new(widest).decode(values.get(0)) {
            Value::Finite { .. } => Self::of_code(widest, values.get(0)),
            _ => self,
        }
    }
}

impl fmt::Display for Enclosure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { low, high } if low == high => f.write_str(&decimal_text(low)),
            Self { low, high } if low.is_normal() && low.next_up() == high => {
                write!(f, "about {low:?}")
            }
            Self { low, high } => write!(f, "between {low:e} and {high:e}"),
        }
    }
}
