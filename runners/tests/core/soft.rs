//! A small floating-point library in doubles, which shares nothing with the product's rounding.

use allbits_float::{Format, Layout, Round, Specials};

pub fn layout(format: Format) -> Layout {
    format.layout().unwrap()
}

pub fn two_to(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

pub fn exponent(x: f64) -> i32 {
    (x.to_bits() >> 52 & 0x7FF) as i32 - 1023
}

pub fn smallest_normal(format: Format) -> f64 {
    two_to(1 - layout(format).bias)
}

pub fn largest(format: Format) -> f64 {
    crate::support::value(format, layout(format).max_finite())
}

/// The spacing of a format at `x`.
pub fn ulp(x: f64, format: Format) -> f64 {
    let binade = exponent(x.abs().max(smallest_normal(format))).min(999);
    two_to(binade - layout(format).fraction_bits as i32)
}

pub fn to_multiple(x: f64, unit: f64, mode: Round) -> f64 {
    // A quotient must not vanish, or a directed mode would lose it.
    let units = if x != 0.0 && x.abs() < unit / 8.0 { x.signum() / 8.0 } else { x / unit };
    let rounded = match mode {
        Round::Rne => units.round_ties_even(),
        Round::Rna => units.round(),
        Round::Rtz => units.trunc(),
        Round::Rup => units.ceil(),
        Round::Rdn => units.floor(),
        Round::Rnz if units.fract().abs() == 0.5 => units.trunc(),
        Round::Rnz => units.round(),
        Round::Rto if units.trunc() % 2.0 == 0.0 => units.abs().ceil().copysign(units),
        Round::Rto => units.trunc(),
    };
    rounded * unit
}

/// The value in a format, where any overflow that does not stay finite is infinity.
pub fn round(x: f64, format: Format, mode: Round) -> f64 {
    let rounded = to_multiple(x, ulp(x, format), mode);
    let stays_finite = match mode {
        Round::Rtz | Round::Rto => true,
        Round::Rup => x < 0.0,
        Round::Rdn => x > 0.0,
        _ => false,
    };
    match rounded.abs() > largest(format) {
        true if stays_finite && x.is_finite() => largest(format).copysign(x),
        true => f64::INFINITY.copysign(x),
        false => rounded,
    }
}

pub fn nearest(x: f64, format: Format) -> f64 {
    round(x, format, Round::Rne)
}

pub fn flushed(x: f64, format: Format) -> f64 {
    if x.abs() < smallest_normal(format) { 0f64.copysign(x) } else { x }
}

/// The pattern of a value that the format has, or of what stands for infinity.
pub fn bits(x: f64, format: Format) -> u64 {
    let Some(to) = format.layout() else { return x as i64 as u64 & format.mask() };
    let has_sign = x.is_sign_negative() && (x != 0.0 || to.specials != Specials::UnsignedZero);
    let sign = if has_sign { to.sign_bit() } else { 0 };
    if x.is_nan() {
        return to.nan().unwrap_or(0);
    } else if x.is_infinite() {
        return to.infinity().map(|top| sign | top).or(to.nan()).unwrap_or(sign | to.max_finite());
    }
    let binade = exponent(x.abs().max(smallest_normal(format))) + to.bias - 1;
    sign | (((binade as u64) << to.fraction_bits) + (x.abs() / ulp(x, format)) as u64)
}

/// `a * b + c` rounded to odd in a double, which any narrower rounding can start from.
pub fn fused(a: f64, b: f64, c: f64) -> f64 {
    let (product, sum) = (a * b, a * b + c);
    let part = sum - product;
    let error = (product - (sum - part)) + (c - part);
    match sum.to_bits() & 1 {
        0 if error > 0.0 => sum.next_up(),
        0 if error < 0.0 => sum.next_down(),
        _ => sum,
    }
}
