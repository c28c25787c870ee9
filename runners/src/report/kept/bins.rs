//! The data of the plots: of a fixed size, and the same in whatever order cases come.

use allbits_float::{Batch, Format, Span};
use serde::{Deserialize, Serialize};

use super::Axis;
use super::histogram::{Histogram, Sum};

/// With no more cases than this, each error is worth a question to the reference.
const FEW_CASES: u128 = 1 << 20;
/// An error is rounded up to 7 bits of fraction, so that few cases raise their bin's.
const DROPPED_BITS: u64 = (1 << 45) - 1;

/// The first two operands that vary.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Grid {
    pub across: Axis,
    pub up: Option<Axis>,
    /// Whether errors are measured with the reference, or from the stored value alone.
    pub is_close: bool,
}

/// Their ranks in one case.
pub(crate) type Spot = [u64; 2];

impl Grid {
    /// For operands in these spans, unless none varies.
    pub fn new(format: Format, spans: &[Span]) -> Option<Self> {
        let varying = spans.iter().enumerate().filter(|(_, span)| span.count() > 1);
        let mut axes = varying.map(|(operand, &span)| Axis::new(operand, format, span));
        let cases = spans.iter().fold(1_u128, |cases, span| cases.saturating_mul(span.count()));
        Some(Self { across: axes.next()?, up: axes.next(), is_close: cases <= FEW_CASES })
    }

    #[inline]
    pub fn spot(&self, batch: &Batch, index: usize) -> Spot {
        let rank = |axis: &Axis| axis.rank(batch.columns()[axis.operand].get(index));
        [rank(&self.across), self.up.as_ref().map_or(0, rank)]
    }
}

/// The mismatches of one bin of the curve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column {
    pub mismatches: u64,
    /// None of their errors is greater.
    pub ulps: f64,
}

impl Column {
    pub fn raise(&mut self, ulps: f64) {
        self.ulps = self.ulps.max(f64::from_bits((ulps.to_bits() + DROPPED_BITS) & !DROPPED_BITS));
    }
}

impl Sum for Column {
    fn add(&mut self, more: Self) {
        self.mismatches += more.mismatches;
        self.ulps = self.ulps.max(more.ulps);
    }
}

impl Sum for u32 {
    fn add(&mut self, more: Self) {
        *self = self.saturating_add(more);
    }
}

/// Empty until there is a mismatch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bins {
    pub curve: Histogram<Column, 256, 1>,
    pub map: Histogram<u32, 64, 64>,
}

impl Bins {
    /// Counts mismatches, and returns their column.
    #[inline]
    pub fn count(&mut self, grid: &Grid, spot: Spot, mismatches: u32) -> &mut Column {
        if grid.up.is_some() {
            self.map.bin(spot).add(mismatches);
        }
        let column = self.curve.bin([spot[0], 0]);
        column.mismatches += u64::from(mismatches);
        column
    }

    /// Whether two mismatches count in the same bins.
    pub fn joins(&mut self, grid: &Grid, one: Spot, other: Spot) -> bool {
        self.curve.joins([one[0], 0], [other[0], 0])
            & (grid.up.is_none() || self.map.joins(one, other))
    }

    pub fn merge(&mut self, other: Self) {
        self.curve.merge(&other.curve);
        self.map.merge(&other.map);
    }
}
