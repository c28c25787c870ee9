//! A fixed number of bins that zoom out as far as their entries need, in whatever order those come.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::Axis;

/// The ranks along one axis, in bins of `1 << shift` ranks that start at multiples of that width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct RankRange {
    pub low: u64,
    pub high: u64,
    pub shift: u32,
}

impl RankRange {
    /// Extends the range to `rank`, and widens its bins until it has at most `bins` of them.
    #[inline]
    fn with(self, rank: u64, bins: usize) -> Self {
        let (low, high, mut shift) = (self.low.min(rank), self.high.max(rank), self.shift);
        while (high >> shift) - (low >> shift) >= bins as u64 {
            shift += 1;
        }
        Self { low, high, shift }
    }

    /// The first rank of each bin.
    pub fn starts(self) -> impl Iterator<Item = u64> {
        (self.low >> self.shift..=self.high >> self.shift).map(move |bin| bin << self.shift)
    }

    fn has_bin_of(self, rank: u64) -> bool {
        (self.low >> self.shift..=self.high >> self.shift).contains(&(rank >> self.shift))
    }
}

/// A histogram of `X` by `Y` bins. Indices wrap around, so that no bin moves until all get wider.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Histogram<T, const X: usize, const Y: usize> {
    ranges: [RankRange; 2],
    /// Empty until the first entry.
    bins: Vec<T>,
}

impl<T: Copy + Default + AddAssign, const X: usize, const Y: usize> Histogram<T, X, Y> {
    pub fn is_empty(&self) -> bool {
        self.bins.is_empty()
    }

    #[inline]
    fn index(&self, [x, y]: [u64; 2]) -> usize {
        (y >> self.ranges[1].shift) as usize % Y * X + (x >> self.ranges[0].shift) as usize % X
    }

    /// Extends the histogram so that it has a bin for `ranks`.
    #[inline]
    fn cover(&mut self, ranks: [u64; 2]) {
        if self.is_empty() {
            self.ranges = ranks.map(|rank| RankRange { low: rank, high: rank, shift: 0 });
            self.bins = vec![T::default(); X * Y];
        }
        let [x, y] = self.ranges;
        let ranges = [x.with(ranks[0], X), y.with(ranks[1], Y)];
        if (ranges[0].shift, ranges[1].shift) == (x.shift, y.shift) {
            self.ranges = ranges;
        } else {
            let finer = std::mem::replace(self, Self { ranges, bins: vec![T::default(); X * Y] });
            self.add_bins(&finer);
        }
    }

    /// Adds the bins of a histogram whose ranges this one already covers.
    fn add_bins(&mut self, other: &Self) {
        for y in other.ranges[1].starts() {
            for x in other.ranges[0].starts() {
                let index = self.index([x, y]);
                self.bins[index] += other.bins[other.index([x, y])];
            }
        }
    }

    /// The bin for an entry.
    #[inline]
    pub fn bin(&mut self, ranks: [u64; 2]) -> &mut T {
        self.cover(ranks);
        let index = self.index(ranks);
        &mut self.bins[index]
    }

    /// Makes room for two entries, and says whether they share a bin.
    pub fn share_bin(&mut self, one: [u64; 2], other: [u64; 2]) -> bool {
        self.cover(one);
        self.cover(other);
        self.index(one) == self.index(other)
    }

    pub fn merge(&mut self, other: &Self) {
        if !other.is_empty() {
            self.cover(other.ranges.map(|range| range.low));
            self.cover(other.ranges.map(|range| range.high));
            self.add_bins(other);
        }
    }

    /// The part of an axis that is to be drawn across (0) or up (1).
    pub fn window(&self, axis: &Axis, direction: usize) -> Axis {
        axis.around(self.ranges[direction], [X, Y][direction])
    }

    /// The bins along the axis `window`, in the row that contains the rank `y`.
    pub fn row(&self, window: &Axis, y: u64) -> impl Iterator<Item = T> {
        let has = move |x| self.ranges[0].has_bin_of(x) && self.ranges[1].has_bin_of(y);
        let bin = move |x| if has(x) { self.bins[self.index([x, y])] } else { T::default() };
        window.starts().map(bin)
    }
}

#[cfg(test)]
mod tests {
    use allbits_float::{Format, Span};

    use super::*;

    #[test]
    fn bins_hold_what_a_plain_count_gives_however_entries_are_shared_out() {
        let axis = Axis::new(0, Format::U64, Span::whole(Format::U64));
        for bits in [3, 9, 30, 64] {
            let scatter =
                |seed: u64| (seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - bits)).max(5);
            let mut entries: Vec<_> = (1..500).map(|n| [scatter(n), scatter(n * n) / 3]).collect();
            entries.sort();
            let mut whole = Histogram::<u32, 16, 8>::default();
            for part in entries.chunks(37).rev() {
                let mut some = Histogram::default();
                part.iter().for_each(|&ranks| *some.bin(ranks) += 1);
                whole.merge(&some);
            }
            let (across, up) = (whole.window(&axis, 0), whole.window(&axis, 1));
            let within = |start, rank: u64, axis: &Axis| {
                rank.checked_sub(start).is_some_and(|past| past < axis.patterns_per_bin())
            };
            let mut total = 0;
            for y in up.starts() {
                for (x, count) in across.starts().zip(whole.row(&across, y)) {
                    let here = |[a, b]: &&[u64; 2]| within(x, *a, &across) && within(y, *b, &up);
                    assert_eq!(count as usize, entries.iter().filter(here).count());
                    total += count as usize;
                }
            }
            assert_eq!(total, entries.len());
        }
    }
}
