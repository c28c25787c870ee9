//! An operand's patterns in the order of their values.

use allbits_float::{Format, Span};
use serde::{Deserialize, Serialize};

use super::histogram::Scope;
use crate::accuracy::number;

/// A *rank* counts patterns from the most negative to the most positive, with NaNs at the ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Axis {
    /// Which operand it is.
    pub operand: usize,
    #[serde(with = "crate::stored::text")]
    format: Format,
    /// The sign bit, and the other bits that a negative pattern's rank inverts.
    sign: u64,
    inverted: u64,
    /// Its own ranks and bins.
    scope: Scope,
    /// Whether it leaves out patterns of the operand's span.
    pub is_zoomed: bool,
}

impl Axis {
    /// Over a span of patterns.
    pub fn new(operand: usize, format: Format, span: Span) -> Self {
        let (sign, inverted) = match format {
            Format::Float(layout) => (layout.sign_bit(), layout.magnitude_mask()),
            Format::Integer { bits, signed } => (u64::from(signed) << (bits - 1), 0),
            _ => (0, 0),
        };
        let scope = Scope { low: 0, high: format.mask(), shift: 0 };
        let whole = Self { operand, format, sign, inverted, scope, is_zoomed: false };
        let (one, other) = (whole.rank(span.low), whole.rank(span.high));
        match (span.low ^ span.high) & sign {
            0 => Self {
                scope: Scope { low: one.min(other), high: one.max(other), shift: 0 },
                ..whole
            },
            _ => whole,
        }
    }

    #[inline]
    pub fn rank(&self, bits: u64) -> u64 {
        bits ^ self.sign ^ if bits & self.sign == 0 { 0 } else { self.inverted }
    }

    /// Up to `bins` bins of this axis, with those of `seen` in the middle.
    pub fn around(&self, seen: Scope, bins: usize) -> Self {
        let shift = seen.shift;
        let (first, last) =
            (self.scope.low.min(seen.low) >> shift, self.scope.high.max(seen.high) >> shift);
        let width = (last - first).min(bins as u64 - 1);
        let margin = (width - ((seen.high >> shift) - (seen.low >> shift))) / 2;
        let start = (seen.low >> shift).saturating_sub(margin).clamp(first, last - width);
        let high = (start + width) << shift | ((1 << shift) - 1);
        Self {
            scope: Scope { low: start << shift, high, shift },
            is_zoomed: width < last - first,
            ..*self
        }
    }

    /// The first rank of each bin.
    pub fn starts(&self) -> impl Iterator<Item = u64> + use<> {
        self.scope.starts()
    }

    pub fn patterns_per_bin(&self) -> u64 {
        1 << self.scope.shift
    }

    fn value(&self, rank: u64) -> f64 {
        let inverted = if rank & self.sign == 0 && self.sign != 0 { self.inverted } else { 0 };
        let bits = rank ^ self.sign ^ inverted;
        // Where the one NaN has the pattern of negative zero, it must not break the order.
        if bits == self.sign && inverted != 0 { 0.0 } else { number(self.format, bits) }
    }

    /// The first of its ranks, or the one after them, whose value `is_past`. NaNs go by their end.
    fn first(&self, is_past: impl Fn(f64) -> bool) -> u128 {
        let (mut low, mut high) = (u128::from(self.scope.low), u128::from(self.scope.high) + 1);
        while low < high {
            let middle = low.midpoint(high);
            let value = self.value(middle as u64);
            let is_past = if value.is_nan() { middle >= self.sign.into() } else { is_past(value) };
            if is_past { high = middle } else { low = middle + 1 }
        }
        low
    }

    /// The lowest and the highest of its finite values.
    pub fn finite_ends(&self) -> Option<(f64, f64)> {
        let (start, end) =
            (self.first(|value| value >= f64::MIN), self.first(|value| value > f64::MAX));
        (start < end).then(|| (self.value(start as u64), self.value((end - 1) as u64)))
    }

    /// From 0 at the start of the first bin to 1 at the end of the last.
    fn share(&self, rank: u128, more: f64) -> f64 {
        let Scope { low, high, .. } = self.scope;
        ((rank - u128::from(low)) as f64 + more) / ((high - low) as f64 + 1.0)
    }

    /// Where a number lies, from 0 to 1, if it is on the axis.
    pub fn position(&self, value: f64) -> Option<f64> {
        let (start, end) = (self.first(|other| other >= value), self.first(|other| other > value));
        if start < end {
            return Some(self.share(start, (end - start) as f64 / 2.0));
        }
        self.finite_ends().filter(|&(low, high)| low < value && value < high)?;
        let (below, above) = (self.value(start as u64 - 1), self.value(start as u64));
        Some(self.share(start, 0.5 - (above - value) / (above - below)))
    }

    /// The middle of the NaNs at each end that has any.
    pub fn nan_positions(&self) -> impl Iterator<Item = f64> + use<> {
        let (start, end) =
            (self.share(self.first(|_| true), 0.0), self.share(self.first(|_| false), 0.0));
        let ends = [(start > 0.0).then_some(start / 2.0), (end < 1.0).then_some(end.midpoint(1.0))];
        ends.into_iter().flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_is_drawn_over_its_own_bin() {
        let formats = Format::TABLE.iter().map(|row| row.format);
        for format in formats.filter(|&format| format.bits() >= 4 && format != Format::Class) {
            let (top, half) = (format.mask(), format.mask() / 2);
            for (low, high) in [(0, top), (3, half - 2), (half + 2, top - 1), (half - 1, half + 3)]
            {
                let axis = Axis::new(0, format, Span { low, high, gap: None });
                let axis =
                    axis.around(Scope { shift: format.bits().saturating_sub(6), ..axis.scope }, 64);
                for bits in (low..=high).step_by(1 + (top / 499) as usize) {
                    let value = number(format, bits);
                    if value != 0.0 && !value.is_nan() {
                        let drawn = axis.position(value).unwrap() * axis.starts().count() as f64;
                        let bin = axis.starts().filter(|&start| start <= axis.rank(bits)).count();
                        assert!((drawn + 0.5 - bin as f64).abs() < 0.500_001, "{format} {bits:X}");
                    }
                }
            }
        }
    }
}
