//! An operation together with its formats.

use std::fmt;

use crate::{Error, Format, Op, Width};

/// The most products in one case.
pub const MOST_TERMS: usize = 256;

/// What is computed: the operands' format, the operation and the result's format.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Job {
    format: Format,
    op: Op,
    to: Format,
    terms: u16,
}

impl Job {
    /// Checks the combination. Without `to`, the result has the operation's natural format.
    pub fn new(format: Format, op: Op, to: Option<Format>) -> Result<Self, Error> {
        let is_verdict = |format| matches!(format, Format::Boolean | Format::Class);
        let natural = match op {
            Op::Eq | Op::Lt | Op::Le | Op::Isnan | Op::Isinf => Format::Boolean,
            Op::Classify => Format::Class,
            Op::Dot => Format::FP32,
            Op::Convert => to.ok_or(Error::MissingResultFormat)?,
            _ => format,
        };
        let to = to.unwrap_or(natural);
        if is_verdict(format) {
            return Err(Error::BadOperandFormat(format));
        }
        let result_fits = match op {
            Op::Convert => !is_verdict(to) && to != Format::Decimal,
            _ if !format.has_arithmetic() => return Err(Error::ConversionsOnly { format, op }),
            _ if is_verdict(natural) || is_verdict(to) => to == natural,
            _ if !to.has_arithmetic() => return Err(Error::ConversionsOnly { format: to, op }),
            _ => true,
        };
        // As many as one `mma.sync` instruction takes.
        let terms = match op {
            Op::Dot if format.bits() > 16 => 8,
            Op::Dot => 16,
            _ => 0,
        };
        if result_fits {
            Ok(Self { format, op, to, terms })
        } else {
            Err(Error::BadResultFormat { op, to })
        }
    }

    /// The operands' format.
    pub const fn format(self) -> Format {
        self.format
    }

    /// The operation.
    pub const fn op(self) -> Op {
        self.op
    }

    /// The result's format.
    pub const fn to(self) -> Format {
        self.to
    }

    /// The same job for cases of `given` operands, which only `dot` has a choice of.
    pub fn with_arity(self, given: usize) -> Result<Self, Error> {
        match self.op {
            Op::Dot if given % 2 == 1 && (1..=MOST_TERMS).contains(&(given / 2)) => {
                Ok(Self { terms: (given / 2) as u16, ..self })
            }
            Op::Dot => Err(Error::DotOperands(given)),
            _ => self.check_arity(given).map(|()| self),
        }
    }

    /// How many products a `dot` has. Other operations have none.
    pub const fn terms(self) -> usize {
        self.terms as usize
    }

    /// How many operands a case has.
    pub const fn arity(self) -> usize {
        if self.terms > 0 { 2 * self.terms() + 1 } else { self.op.row().arity }
    }

    /// The format of each operand, in order. The addend of `dot` has the result's.
    pub fn operand_formats(self) -> impl Iterator<Item = Format> {
        let last = if self.op == Op::Dot { self.to } else { self.format };
        std::iter::repeat_n(self.format, self.arity() - 1).chain([last])
    }

    /// Refuses a case with the wrong number of operands.
    pub fn check_arity(self, given: usize) -> Result<(), Error> {
        let wanted = self.arity();
        if given == wanted {
            Ok(())
        } else {
            Err(Error::OperandCount { op: self.op, wanted, given })
        }
    }

    /// The narrowest lane that holds this job's values and the steps towards them.
    pub fn width(self) -> Width {
        let precision = |format: Format| {
            format.layout().map_or(format.bits(), |layout| layout.fraction_bits + 1)
        };
        // The most operand and result bits that the operation's kernel can handle in 32.
        let (operand_limit, result_limit) = match self.op {
            Op::Mul | Op::Fma => (14, 19),
            Op::Remainder | Op::Fmod => (13, 19),
            Op::Hypot => (14, 13),
            Op::Rsqrt => (0, 0),
            _ => (24, 19),
        };
        if self.to.bits() > 32 {
            Width::W128
        } else if precision(self.format) <= operand_limit && precision(self.to) <= result_limit {
            Width::W32
        } else {
            Width::W64
        }
    }
}

/// As in `fp16 add` or `bf16 mul to fp32`.
impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { format, op, to, .. } = *self;
        if Self::new(format, op, None).is_ok_and(|natural| natural.to == to) {
            f.pad(&format!("{format} {op}"))
        } else {
            f.pad(&format!("{format} {op} to {to}"))
        }
    }
}
