//! How far a result is from the exact value.

use allbits_float::{Coding, Enclosure, Format, Value};

use crate::{Metric, Probe};

/// Errors in ulps are kept to this many parts, so that a closer look is seldom needed.
const PARTS_OF_AN_ULP: f64 = 1000.0;

/// An error of up to this many ulps is reported as no more than `ulps`.
pub(crate) fn next_distinct(ulps: f64) -> f64 {
    ulps + 0.499 / PARTS_OF_AN_ULP
}

/// The greatest error that can be reported and is no more than `ulps`.
pub(crate) fn whole_parts(ulps: f64) -> f64 {
    (ulps * PARTS_OF_AN_ULP).floor() / PARTS_OF_AN_ULP
}

/// Measures results of one format.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ruler {
    to: Format,
    coding: Coding<i128>,
    flushes: bool,
    harrison_ulp: bool,
    literal_bounds: bool,
    /// The spacing of subnormals, the smallest normal value, and the first value past the range.
    finest: f64,
    min_normal: f64,
    beyond: f64,
}

/// What is known of a finite exact value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    enclosure: Enclosure,
    spacing: f64,
    /// It overflows in every mode, so the format has no spacing there.
    pub out_of_range: bool,
    pub is_zero: bool,
}

impl Place {
    /// The same value, known more closely.
    pub fn within(self, closer: Enclosure) -> Self {
        let Enclosure { low, high } = self.enclosure;
        let enclosure = Enclosure { low: low.max(closer.low), high: high.min(closer.high) };
        // A stored value that the reference contradicts stands: it is what is being replayed.
        if enclosure.low <= enclosure.high { Self { enclosure, ..self } } else { self }
    }

    /// Whether nothing is left to learn.
    pub fn is_exact(&self) -> bool {
        self.enclosure.low == self.enclosure.high
    }

    /// The least and the most that it can be away from the values `from..=to`.
    fn distance(&self, (from, to): (f64, f64)) -> (f64, f64) {
        let Enclosure { low, high } = self.enclosure;
        let gap = |above: f64, below: f64, difference: fn(f64, f64) -> f64| {
            let over = if above > to { difference(above, to) } else { 0.0 };
            if below < from { over.max(difference(from, below)) } else { over }
        };
        // A difference that had to be rounded must not come out just within a bound.
        let at_most = |one: f64, other: f64| match one - other {
            exact if exact + other == one && one - exact == other => exact,
            rounded => rounded.next_up(),
        };
        (gap(low, high, |one, other| one - other), gap(high, low, at_most))
    }
}

impl Ruler {
    pub fn new(probe: &Probe) -> Self {
        let to = probe.job.to();
        let (finest, min_normal, beyond) =
            to.layout().map_or((1.0, 1.0, f64::INFINITY), |layout| {
                let past_largest = layout.split(layout.max_finite() + 1);
                let past_largest = past_largest.0 as f64 * power_of_two(past_largest.1);
                (power_of_two(layout.split(0).1), power_of_two(layout.min_exponent()), past_largest)
            });
        Self {
            to,
            coding: Coding::new(to),
            flushes: probe.rules.ftz,
            harrison_ulp: probe.harrison_ulp,
            literal_bounds: probe.literal_bounds,
            finest,
            min_normal,
            beyond,
        }
    }

    /// Errors in ulps by the usual definition, up to which none exceeds `limits` by this ruler's.
    pub fn in_usual_ulps(&self, (least, most): (f64, f64)) -> (f64, f64) {
        if self.harrison_ulp { (least / 2.0, most / 2.0) } else { (least, most) }
    }

    /// Where a code puts the exact value, unless that is no finite number.
    #[inline]
    pub fn place(&self, code: i128) -> Option<Place> {
        let (negative, significand, scale) = match self.coding.decode(code) {
            Value::Zero { .. } | Value::Cancelled => (false, 0, 0),
            Value::Finite { negative, significand, scale } => (negative, significand, scale),
            _ => return None,
        };
        let magnitude = code & (self.coding.signed(true, 0) - 1);
        let (unit, out_of_range) = (power_of_two(scale), magnitude == self.coding.huge());
        let (mut low, mut high) = if self.to.bits() > 32 {
            // A double cannot hold these significands.
            let near = Value::Finite { negative: false, significand, scale }.to_f64();
            (near.next_down(), near.next_up())
        } else {
            let (middle, inexact) = (significand as i64, significand as i64 & 1);
            ((middle - inexact) as f64 * unit, (middle + inexact) as f64 * unit)
        };
        if out_of_range {
            high = f64::INFINITY;
        } else if magnitude == self.coding.tiny() && self.to.layout().is_some() {
            low = 0.0;
        }
        let spacing = match (significand, out_of_range) {
            (0, _) => self.finest,
            (_, true) => (2.0 * unit).max(self.finest),
            _ if self.harrison_ulp && significand.is_power_of_two() => {
                (2.0 * unit).max(self.finest)
            }
            _ => (4.0 * unit).max(self.finest),
        };
        let (low, high) = if negative { (-high, -low) } else { (low, high) };
        Some(Place {
            enclosure: Enclosure { low, high },
            spacing,
            out_of_range,
            is_zero: significand == 0,
        })
    }

    /// The place of an exact value that is a pattern of the format.
    pub fn place_of(&self, bits: u64) -> Option<Place> {
        self.place(self.coding.encode(Value::of(self.to, bits)))
    }

    /// The values that a result stands for: infinity is everything past the range. Not for NaN.
    #[inline]
    fn extent(&self, bits: u64) -> (f64, f64) {
        match number(self.to, bits) {
            f64::INFINITY => (self.beyond, f64::INFINITY),
            f64::NEG_INFINITY => (f64::NEG_INFINITY, -self.beyond),
            value => (value, value),
        }
    }

    /// The least and the most that the error of `got` can be, in ulps.
    #[inline]
    pub fn ulps(&self, place: &Place, got: u64) -> (f64, f64) {
        let (least, most) = place.distance(self.extent(got));
        let scaled = |distance: f64| (distance / place.spacing * PARTS_OF_AN_ULP).round();
        (scaled(least) / PARTS_OF_AN_ULP, scaled(most) / PARTS_OF_AN_ULP)
    }

    /// Whether `got` is within a bound, or `None` if `place` is too wide to tell.
    pub fn within(
        &self,
        (metric, limit): (Metric, f64),
        place: &Place,
        got: u64,
        want: u64,
    ) -> Option<bool> {
        let is_flushed = |bits| self.flushes && number(self.to, bits) == 0.0;
        let steps_count =
            number(self.to, want).is_finite() && !is_flushed(want) && !is_flushed(got);
        let Enclosure { low, high } = place.enclosure;
        let size = (low.max(-high).max(0.0), high.max(-low));
        // Subnormal results cannot keep a relative bound, whoever states it.
        let is_tiny = metric == Metric::Relative && size.0 < self.min_normal && !place.is_zero;
        let has_slack = self.to.layout().is_some() && (is_tiny || !self.literal_bounds);
        let least = if has_slack { self.finest } else { 0.0 };
        let allowed = |size: f64| match metric {
            Metric::UlpFromExact => limit * place.spacing,
            Metric::UlpFromRounded => (limit + 0.5) * place.spacing,
            Metric::Absolute => limit.max(least),
            Metric::Relative => (limit * size).max(least),
        };
        if metric == Metric::UlpFromRounded && steps_count {
            return Some(rank(self.to, got).abs_diff(rank(self.to, want)) as f64 <= limit);
        }
        // An approximation may have been anywhere below the normal range before it was flushed.
        let extent = match is_flushed(got) {
            true if number(self.to, got).is_sign_negative() => (-self.min_normal, 0.0),
            true => (0.0, self.min_normal),
            false => self.extent(got),
        };
        match place.distance(extent) {
            (_, most) if most <= allowed(size.0) && most.is_finite() => Some(true),
            (least, _) if least > allowed(size.1) => Some(false),
            _ => None,
        }
    }
}

/// The value of a pattern.
#[inline]
pub(crate) fn number(format: Format, bits: u64) -> f64 {
    match Value::of(format, bits) {
        Value::Finite { negative, significand, scale } => {
            let magnitude = significand as u64 as f64 * power_of_two(scale);
            if negative { -magnitude } else { magnitude }
        }
        other => other.to_f64(),
    }
}

/// An integer that rises by one from each number to the next.
fn rank(format: Format, bits: u64) -> i128 {
    match format {
        Format::Float(layout) if bits & layout.sign_bit() != 0 => {
            -i128::from(bits & layout.magnitude_mask())
        }
        Format::Integer { bits: width, signed: true } => {
            i128::from(bits) << (128 - width) >> (128 - width)
        }
        _ => bits.into(),
    }
}

#[inline]
fn power_of_two(exponent: i32) -> f64 {
    let normal = |exponent: i32| f64::from_bits(((exponent + 1023) as u64) << 52);
    normal(exponent / 2) * normal(exponent - exponent / 2)
}
