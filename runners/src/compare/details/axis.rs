//! An operand's patterns in the order of their values.

use allbits_float::{Format, Span};
use serde::{Deserialize, Serialize};

use super::histogram::RankRange;
use crate::compare::ulp::to_f64;

/// One axis of a plot. A pattern's *rank* is its position in order of value, with NaNs at the ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Axis {
    /// The position of the operand that the axis shows.
    pub operand: usize,
    format: Format,
    /// The sign bit, and the other bits that a negative pattern's rank inverts.
    sign: u64,
    inverted: u64,
    /// The ranks that the axis covers, and the width of its bins.
    ranks: RankRange,
    /// Whether the axis shows only a part of the operand's span.
    pub is_zoomed: bool,
}

impl Axis {
    /// An axis over a span of patterns, or over the whole format if the span has both signs.
    pub fn new(operand: usize, format: Format, span: Span) -> Self {
        let (sign, inverted) = match format {
            Format::Float(layout) => (layout.sign_bit(), layout.magnitude_mask()),
            Format::Integer { bits, signed } => (u64::from(signed) << (bits - 1), 0),
            _ => (0, 0),
        };
        let ranks = RankRange { low: 0, high: format.mask(), shift: 0 };
        let whole = Self { operand, format, sign, inverted, ranks, is_zoomed: false };
        if (span.low ^ span.high) & sign != 0 {
            return whole;
        }
        let [one, other] = [span.low, span.high].map(|bits| whole.rank(bits));
        Self { ranks: RankRange { low: one.min(other), high: one.max(other), shift: 0 }, ..whole }
    }

    #[inline]
    pub fn rank(&self, bits: u64) -> u64 {
        bits ^ self.sign ^ if bits & self.sign == 0 { 0 } else { self.inverted }
    }

    /// A window of at most `bins` bins, which is centred on `used` and has its bin width.
    pub fn around(&self, used: RankRange, bins: usize) -> Self {
        let shift = used.shift;
        let first = self.ranks.low.min(used.low) >> shift;
        let last = self.ranks.high.max(used.high) >> shift;
        let width = (last - first).min(bins as u64 - 1);
        let margin = (width - ((used.high >> shift) - (used.low >> shift))) / 2;
        let start = (used.low >> shift).saturating_sub(margin).clamp(first, last - width);
        let high = (start + width) << shift | ((1 << shift) - 1);
        let ranks = RankRange { low: start << shift, high, shift };
        Self { ranks, is_zoomed: width < last - first, ..*self }
    }

    /// The first rank of each bin.
    pub fn starts(&self) -> impl Iterator<Item = u64> + use<> {
        self.ranks.starts()
    }

    pub fn patterns_per_bin(&self) -> u64 {
        1 << self.ranks.shift
    }

    fn value(&self, rank: u64) -> f64 {
        let inverted = if rank & self.sign == 0 && self.sign != 0 { self.inverted } else { 0 };
        let bits = rank ^ self.sign ^ inverted;
        // The fnuz formats encode NaN as -0. It counts as 0 here, so that the values stay in order.
        if bits == self.sign && inverted != 0 { 0.0 } else { to_f64(self.format, bits) }
    }

    /// The first rank whose value satisfies `is_past`, or `high + 1` if none does. NaNs at the top count as
    /// past.
    fn first_rank(&self, is_past: impl Fn(f64) -> bool) -> u128 {
        let mut low = u128::from(self.ranks.low);
        let mut high = u128::from(self.ranks.high) + 1;
        while low < high {
            let middle = low.midpoint(high);
            let value = self.value(middle as u64);
            let is_past = if value.is_nan() { middle >= self.sign.into() } else { is_past(value) };
            if is_past { high = middle } else { low = middle + 1 }
        }
        low
    }

    /// The lowest and the highest finite value on the axis.
    pub fn finite_ends(&self) -> Option<(f64, f64)> {
        let start = self.first_rank(|value| value >= f64::MIN);
        let end = self.first_rank(|value| value > f64::MAX);
        (start < end).then(|| (self.value(start as u64), self.value((end - 1) as u64)))
    }

    /// Where `rank + more` lies, from 0 at the start of the axis to 1 at its end.
    fn fraction(&self, rank: u128, more: f64) -> f64 {
        let RankRange { low, high, .. } = self.ranks;
        ((rank - u128::from(low)) as f64 + more) / ((high - low) as f64 + 1.0)
    }

    /// Where a number lies, from 0 to 1, if it is on the axis.
    pub fn position(&self, value: f64) -> Option<f64> {
        let start = self.first_rank(|other| other >= value);
        let end = self.first_rank(|other| other > value);
        if start < end {
            return Some(self.fraction(start, (end - start) as f64 / 2.0));
        }
        self.finite_ends().filter(|&(low, high)| low < value && value < high)?;
        let [below, above] = [start - 1, start].map(|rank| self.value(rank as u64));
        Some(self.fraction(start, 0.5 - (above - value) / (above - below)))
    }

    /// The coordinate, from 0 to 1, of the centre of the NaNs at each end of the axis that has any.
    pub fn nan_positions(&self) -> impl Iterator<Item = f64> + use<> {
        let [start, end] = [true, false].map(|all| self.fraction(self.first_rank(|_| all), 0.0));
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
                let axis = axis
                    .around(RankRange { shift: format.bits().saturating_sub(6), ..axis.ranks }, 64);
                for bits in (low..=high).step_by(1 + (top / 499) as usize) {
                    let value = to_f64(format, bits);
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
