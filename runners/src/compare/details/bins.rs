//! The data of the plots, which has a fixed size and does not depend on the order of cases.

use std::num::Saturating;
use std::ops::AddAssign;

use allbits_float::{Batch, Format, Span};
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as};

use super::Axis;
use super::histogram::Histogram;

/// Plots of up to this many cases ask the slow reference for precise errors.
const MAX_REFERENCE_CASES: u128 = 1 << 20;
/// An error is rounded up to 7 bits of fraction, so that few cases raise their bin's maximum.
const DROPPED_BITS: u64 = (1 << 45) - 1;

/// The axes of a check's plots, which are the first two operands that vary.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Grid {
    pub across: Axis,
    pub up: Option<Axis>,
    /// Whether errors are measured with the reference, or from the stored value alone.
    pub uses_reference: bool,
}

/// The ranks of one case's operands on the two axes of a [`Grid`].
pub(crate) type Point = [u64; 2];

impl Grid {
    /// The grid for operands in these spans, or `None` if no operand varies.
    pub fn new(format: Format, spans: &[Span]) -> Option<Self> {
        let varying = spans.iter().enumerate().filter(|(_, span)| span.count() > 1);
        let mut axes = varying.map(|(operand, &span)| Axis::new(operand, format, span));
        let cases = spans.iter().fold(1_u128, |cases, span| cases.saturating_mul(span.count()));
        let uses_reference = cases <= MAX_REFERENCE_CASES;
        Some(Self { across: axes.next()?, up: axes.next(), uses_reference })
    }

    #[inline]
    pub fn point(&self, batch: &Batch, index: usize) -> Point {
        let rank = |axis: &Axis| axis.rank(batch.columns()[axis.operand].get(index));
        [rank(&self.across), self.up.as_ref().map_or(0, rank)]
    }
}

/// The mismatches of one bin of the curve.
#[serde_as]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CurveBin {
    pub mismatches: u64,
    /// An upper bound on the errors in the bin.
    #[serde_as(as = "DisplayFromStr")]
    pub ulps: f64,
}

impl CurveBin {
    pub fn raise(&mut self, ulps: f64) {
        self.ulps = self.ulps.max(f64::from_bits((ulps.to_bits() + DROPPED_BITS) & !DROPPED_BITS));
    }
}

impl AddAssign for CurveBin {
    fn add_assign(&mut self, more: Self) {
        self.mismatches += more.mismatches;
        self.ulps = self.ulps.max(more.ulps);
    }
}

/// A curve of errors by one operand, and a map of mismatches by two. Both start empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bins {
    pub curve: Histogram<CurveBin, 256, 1>,
    pub map: Histogram<Saturating<u32>, 64, 64>,
}

impl Bins {
    /// Counts mismatches at a point, and returns their bin of the curve.
    #[inline]
    pub fn count(&mut self, grid: &Grid, point: Point, mismatches: u32) -> &mut CurveBin {
        if grid.up.is_some() {
            *self.map.bin(point) += mismatches;
        }
        let bin = self.curve.bin([point[0], 0]);
        bin.mismatches += u64::from(mismatches);
        bin
    }

    /// Whether two mismatches count in the same bins.
    pub fn share_bin(&mut self, grid: &Grid, one: Point, other: Point) -> bool {
        self.curve.share_bin([one[0], 0], [other[0], 0])
            & (grid.up.is_none() || self.map.share_bin(one, other))
    }

    pub fn merge(&mut self, other: Self) {
        self.curve.merge(&other.curve);
        self.map.merge(&other.map);
    }
}
