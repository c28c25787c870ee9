//! What an operand is narrowed to: one number, `LO-HI` in patterns, or `LO..HI` in values.

use allbits_float::{Error, Format, Span, Value};

use super::literal::Literal;
use super::{Evidence, Notation, NumberError, NumberReader, Result, Role, hex_digits, is_number};
use crate::export::Container;

#[derive(Clone, Copy)]
enum Written<'a> {
    One(&'a str),
    Patterns([&'a str; 2]),
    Values([&'a str; 2]),
    /// A range of patterns that is also one value, as `1e-30` is.
    Either(&'a str, [&'a str; 2]),
}

/// Reads the ranges of one command, each of which may show how the others are meant.
pub fn spans(
    texts: &[&str],
    format: Format,
    container: Container,
    notation: Option<Notation>,
) -> Vec<Result<Span>> {
    let mut reader = NumberReader::new(format, container, Role::PrintedOperand);
    let written: Vec<_> = texts.iter().map(|text| Written::new(text.trim(), &reader)).collect();
    let mut evidence = Evidence::default();
    written.iter().for_each(|written| written.add_to(&mut evidence));
    let read = |(written, text): (Written, &&str)| match format {
        Format::Decimal => Err(Error::DecimalDomain.into()),
        _ => written.read(text.trim(), &mut reader, evidence.settled(notation)),
    };
    written.into_iter().zip(texts).map(read).collect()
}

/// Reads the options `--a`, `--b` and `--c`. An error names its option.
pub fn operand_spans(
    texts: [Option<&str>; 3],
    format: Format,
    container: Container,
    notation: Option<Notation>,
) -> std::result::Result<[Option<Span>; 3], String> {
    let given: Vec<_> = texts.into_iter().flatten().collect();
    let mut read = spans(&given, format, container, notation).into_iter();
    let [a, b, c] = [0, 1, 2].map(|at| {
        let span = texts[at].and_then(|_| read.next()).transpose();
        span.map_err(|error| format!("--{}: {error}", ["a", "b", "c"][at]))
    });
    Ok([a?, b?, c?])
}

impl<'a> Written<'a> {
    fn new(text: &'a str, reader: &NumberReader) -> Self {
        let ends = |mark| text.split_once(mark).map(|(low, high)| [low.trim(), high.trim()]);
        match (ends(".."), ends("-")) {
            (Some(ends), _) => Self::Values(ends),
            (_, Some(ends)) if !is_number(text) && !ends[0].is_empty() => Self::Patterns(ends),
            (_, Some(ends)) => match ends.map(|end| reader.word.parse_hex(end)) {
                [Ok(low), Ok(high)] if low <= high => Self::Either(text, ends),
                _ => Self::One(text),
            },
            _ => Self::One(text),
        }
    }

    fn add_to(self, evidence: &mut Evidence) {
        match self {
            Self::One(text) => evidence.add(text),
            Self::Values(ends) if !Evidence::of(ends).patterns => evidence.values = true,
            Self::Patterns(ends) | Self::Values(ends) => {
                ends.into_iter().for_each(|end| evidence.add(end));
            }
            Self::Either(..) => {}
        }
    }

    fn read(self, text: &str, reader: &mut NumberReader, evidence: Evidence) -> Result<Span> {
        let shift = reader.container.shift(reader.format);
        let is_full = |ends: [&str; 2]| ends.iter().all(|end| reader.has_full_width(end));
        match self {
            Self::One(text) => Ok(Span::only(reader.read(text, evidence)?.word >> shift)),
            Self::Either(text, ends) => match evidence.notation() {
                Some(Notation::Values) => Self::One(text).read(text, reader, evidence),
                None if !is_full(ends) => Err(NumberError::Ambiguous {
                    text: text.into(),
                    format: reader.format,
                    pattern: format!("the range from {} to {}", ends[0], ends[1]),
                    value: reader.read(text, evidence).map_or_else(
                        |_| "out of range".into(),
                        |number| reader.describe(number.word),
                    ),
                }),
                _ => Self::Patterns(ends).read(text, reader, Evidence::of(["0x0"])),
            },
            Self::Patterns(ends) => {
                let evidence = evidence.settled(Evidence::of(ends).notation());
                if evidence.notation() == Some(Notation::Values)
                    || ends.iter().any(|end| hex_digits(end).is_none())
                {
                    return Err(NumberError::NotRange(text.into()));
                }
                let [low, high] = ends.map(|end| reader.read(end, evidence));
                Ok(Span { low: low?.word >> shift, high: high?.word >> shift, gap: None })
            }
            Self::Values(ends) => {
                let notation = Evidence::of(ends).notation().unwrap_or(Notation::Values);
                let [low, high] = ends.map(|end| limit(end, reader, notation));
                let (format, [low, high]) = (reader.format, [low? >> shift, high? >> shift]);
                if format.is_nan(low) || format.is_nan(high) {
                    return Err(NumberError::NotRange(text.into()));
                }
                between(format, low, high).ok_or_else(|| NumberError::BackwardRange(text.into()))
            }
        }
    }
}

/// An end of a range of values. One that lies outside the format stops at its last value.
fn limit(end: &str, reader: &mut NumberReader, notation: Notation) -> Result<u64> {
    let error = match reader.read(end, Evidence::default().settled(Some(notation))) {
        Ok(number) => return Ok(number.word),
        Err(error) => error,
    };
    let is_positive = match (&error, Literal::parse(end)) {
        (NumberError::OutOfRange { .. }, Some(Literal::Decimal(decimal))) => {
            !decimal.negative && decimal.double > 1.0
        }
        (_, Some(Literal::Binary(Value::Infinite { negative }))) => !negative,
        _ => return Err(error),
    };
    let (format, sign) = (reader.format, sign_bit(reader.format));
    Ok(match format.layout() {
        Some(layout) if is_positive => layout.max_finite(),
        Some(layout) if sign != 0 => sign | layout.max_finite(),
        None if is_positive => format.mask() ^ sign,
        _ => sign,
    })
}

fn sign_bit(format: Format) -> u64 {
    match format {
        Format::Float(layout) => layout.sign_bit(),
        Format::Integer { bits, signed } => u64::from(signed) << (bits - 1),
        _ => 0,
    }
}

/// The patterns whose values lie from that of `low` up to that of `high`, with -0 below +0.
fn between(format: Format, low: u64, high: u64) -> Option<Span> {
    let (sign, is_float) = (sign_bit(format), format.layout().is_some());
    let run = |low, high| (low <= high).then_some(Span { low, high, gap: None });
    match (low & sign != 0, high & sign != 0) {
        (true, true) if is_float => run(high, low),
        (true, true) | (false, false) => run(low, high),
        (false, true) => None,
        (true, false) => {
            // Where there is no negative zero, its pattern is the NaN.
            let [first, last] = match is_float {
                true => [sign + u64::from(format.is_nan(sign)), low],
                false => [low, format.mask()],
            };
            Some(Span {
                low: 0,
                high: last,
                gap: (high + 1 < first).then_some([high + 1, first - 1]),
            })
        }
    }
}
