//! The text of a value: a decimal number, a hex float, `inf` or `nan`.

use std::cmp::Ordering;

use allbits_float::{Format, Value};

/// A scale that is far outside the range of every format, and inside the range of a [`Value`].
const FARTHEST_SCALE: i64 = 1900;
/// A number of digits that is far above every integer format, and that still fits 128 bits.
const MAX_WHOLE_DIGITS: i64 = 30;

/// A value as it is written, before any rounding.
#[derive(Clone, Copy)]
pub(super) enum Literal<'a> {
    Decimal(Decimal<'a>),
    /// A hex float or an infinity.
    Binary(Value),
    Nan {
        negative: bool,
    },
}

/// A finite decimal number.
#[derive(Clone, Copy)]
pub(super) struct Decimal<'a> {
    pub negative: bool,
    /// The double that is nearest to the number's magnitude.
    pub double: f64,
    /// The number's digits, with any point.
    mantissa: &'a str,
    /// The power of ten that the last digit stands for.
    last_place: i64,
    has_exponent: bool,
}

impl<'a> Literal<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+', '\u{2212}']).unwrap_or(text);
        let negative = text.starts_with(['-', '\u{2212}']);
        let is = |word: &str| unsigned.eq_ignore_ascii_case(word);
        if let Some(digits) = unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X")) {
            hex_float(negative, digits).map(Self::Binary)
        } else if unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            Decimal::parse(negative, unsigned).map(Self::Decimal)
        } else if is("inf") || is("infinity") {
            Some(Self::Binary(Value::Infinite { negative }))
        } else {
            is("nan").then_some(Self::Nan { negative })
        }
    }
}

/// Parses an exponent of any length. Every exponent past 32 bits means zero or an overflow, so
/// those are clamped.
fn exponent_of(text: &str) -> Option<i64> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let is_whole = !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit());
    let size = i64::from(digits.parse().unwrap_or(u32::MAX));
    is_whole.then_some(if text.starts_with('-') { -size } else { size })
}

fn hex_float(negative: bool, text: &str) -> Option<Value> {
    let (mantissa, exponent) = match text.split_once(['p', 'P']) {
        Some((mantissa, exponent)) => (mantissa, exponent_of(exponent)?),
        None => (text.contains('.').then_some(text)?, 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mut significand = 0_u128;
    let mut scale = exponent - 4 * fraction.len() as i64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u128::from(digit.to_digit(16)?);
        if significand >> 100 == 0 {
            significand = significand << 4 | digit;
        } else {
            (significand, scale) = (significand | u128::from(digit != 0), scale + 4);
        }
    }
    let scale = scale.clamp(-FARTHEST_SCALE, FARTHEST_SCALE) as i32;
    (whole.len() + fraction.len() > 0).then(|| finite(negative, significand, scale))
}

fn finite(negative: bool, significand: u128, scale: i32) -> Value {
    match significand {
        0 => Value::Zero { negative },
        _ => Value::Finite { negative, significand, scale },
    }
}

impl<'a> Decimal<'a> {
    pub fn parse(negative: bool, text: &'a str) -> Option<Self> {
        let double = text.parse().ok()?;
        let (mantissa, exponent) = match text.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, exponent_of(exponent)?),
            None => (text, 0),
        };
        let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let last_place = exponent - places as i64;
        let has_exponent = mantissa != text;
        Some(Self { negative, double, mantissa, last_place, has_exponent })
    }

    /// The number's digits, from the first that is not zero.
    pub fn digits(&self) -> impl Iterator<Item = u8> + use<'a> {
        self.mantissa.bytes().filter(|&byte| byte != b'.').skip_while(|&digit| digit == b'0')
    }

    /// What a 1 in the number's last place is worth.
    pub fn unit(&self) -> f64 {
        10_f64.powi(self.last_place.clamp(-400, 400) as i32)
    }

    /// Whether the number ends in zeros that `%f` leaves and a shortest print does not. Zero with
    /// an exponent does not count, since only zero itself prints that way.
    pub fn is_padded(&self) -> bool {
        let fraction = self.mantissa.split_once('.').map_or("", |(_, fraction)| fraction);
        fraction.len() > 1 && fraction.ends_with('0') && !(self.has_exponent && self.double == 0.0)
    }

    /// How many digits stand before the point. For a number below 0.1 the count is negative.
    fn whole_digits(&self) -> i64 {
        self.last_place + self.digits().count() as i64
    }

    /// Compares the magnitudes, exactly.
    pub fn compare(&self, other: &Decimal) -> Ordering {
        let key = |number: &Decimal| {
            let mut digits: Vec<_> = number.digits().collect();
            digits.truncate(digits.iter().rposition(|&digit| digit != b'0').map_or(0, |at| at + 1));
            (!digits.is_empty()).then(|| (number.whole_digits(), digits))
        };
        key(self).cmp(&key(other))
    }

    /// Compares the number's magnitude with a printed number.
    pub fn compare_with(&self, printed: &str) -> Ordering {
        self.compare(&Decimal::parse(false, printed).expect("the print of a finite double"))
    }

    /// Compares the number's magnitude with its nearest double. This is slow.
    pub fn side(&self) -> Ordering {
        match Value::of(Format::FP64, self.double.to_bits()) {
            Value::Finite { significand, scale, .. } => {
                // Each factor of 2, or of a half, adds less than one digit.
                let digits = 17 + (scale + significand.trailing_zeros() as i32).unsigned_abs();
                self.compare_with(&format!("{:.*e}", digits as usize, self.double))
            }
            Value::Zero { .. } => self.compare_with("0"),
            _ => Ordering::Less,
        }
    }

    /// The number's nearest double, or a value just to one `side` of that double.
    pub fn beside_double(&self, side: Ordering) -> Value {
        let (significand, scale) = match Value::of(Format::FP64, self.double.to_bits()) {
            Value::Finite { significand, scale, .. } => (significand, scale),
            Value::Zero { .. } => (0, -FARTHEST_SCALE as i32),
            _ => (1, FARTHEST_SCALE as i32),
        };
        finite(self.negative, (significand << 8).saturating_add_signed(side as i128), scale - 8)
    }

    /// The number in quarters, rounded to odd. A double would lose the last digits of a 64-bit
    /// integer.
    pub fn in_quarters(&self) -> Value {
        let mut digits = self.digits().map(|digit| u128::from(digit - b'0'));
        let whole_digits = self.whole_digits().min(MAX_WHOLE_DIGITS);
        let whole = (0..whole_digits).fold(0, |whole, _| 10 * whole + digits.next().unwrap_or(0));
        let tenths = if whole_digits < 0 { 0 } else { digits.next().unwrap_or(0) };
        let quarters = match (tenths, digits.any(|digit| digit != 0)) {
            (0, false) => 0,
            (0..5, _) => 1,
            (5, false) => 2,
            _ => 3,
        };
        finite(self.negative, 4 * whole + quarters, -2)
    }
}
