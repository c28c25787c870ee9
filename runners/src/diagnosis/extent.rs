//! Where some mismatches lie, in bounded memory.

use std::collections::BTreeMap;
use std::hint::select_unpredictable as pick;
use std::ops::Range;

use allbits_float::simd::vectorised;
use allbits_float::{Batch, Format, Job, Pattern, Patterns, Span, with_patterns};
use serde::{Deserialize, Serialize};

use super::InputRange;
use super::model::{Axis, Zone, size_mask};
use crate::tally::count;

/// The first operand's top bits divide the inputs into parts.
const PART_BITS: u32 = 9;
const MOST_RANGES: usize = 8;
const NOWHERE: Span = Span { low: u64::MAX, high: 0, gap: None };

/// The least box that holds some cases.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Part {
    count: u64,
    #[serde(with = "crate::stored::spans")]
    operands: [Span; 3],
    #[serde(with = "crate::stored::StoredSpan")]
    result: Span,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Extent(BTreeMap<u64, Part>);

impl Part {
    const EMPTY: Self = Self { count: 0, operands: [NOWHERE; 3], result: NOWHERE };

    fn join(&mut self, other: &Self) {
        self.count += other.count;
        self.operands = std::array::from_fn(|at| joined(self.operands[at], other.operands[at]));
        self.result = joined(self.result, other.result);
    }
}

fn joined(one: Span, other: Span) -> Span {
    Span { low: one.low.min(other.low), high: one.high.max(other.high), gap: None }
}

impl Extent {
    /// Adds the cases of a batch that have one look. `want` is their right results.
    pub fn add(&mut self, batch: &Batch, want: &Patterns, looks: &[u8], look: u8) {
        let job = batch.job();
        if job.format() == Format::Decimal || job.arity() > 3 {
            return;
        }
        let (columns, shift) = (batch.columns(), job.format().bits().saturating_sub(PART_BITS));
        let boxed = |cases: Range<usize>| {
            let (looks, mut part) = (&looks[cases.clone()], Part::EMPTY);
            let hull = |column: &Patterns, mask| with_patterns!(column, bits => hull(&bits[cases.clone()], mask, looks, look));
            for (position, (span, column)) in part.operands.iter_mut().zip(columns).enumerate() {
                let at = |index: Option<usize>| column.get(cases.start + index.unwrap_or(0));
                *span = match batch.counting() {
                    None => hull(column, u64::MAX),
                    Some(moving) if moving != position => Span::only(at(None)),
                    Some(_) => Span {
                        low: at(memchr::memchr(look, looks)),
                        high: at(memchr::memrchr(look, looks)),
                        gap: None,
                    },
                };
            }
            Part { count: count(looks, look), result: hull(want, size_mask(job.to())), ..part }
        };
        let mut add = |part: Part| {
            self.0.entry(part.operands[0].low >> shift).or_insert(Part::EMPTY).join(&part);
        };
        let whole = boxed(0..looks.len());
        if whole.operands[0].low >> shift == whole.operands[0].high >> shift {
            return add(whole);
        }
        for index in memchr::memchr_iter(look, looks) {
            let operand =
                |at: usize| columns.get(at).map_or(NOWHERE, |bits| Span::only(bits.get(index)));
            let result = Span::only(want.get(index) & size_mask(job.to()));
            add(Part { count: 1, operands: std::array::from_fn(operand), result });
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (&key, part) in &other.0 {
            self.0.entry(key).or_insert(Part::EMPTY).join(part);
        }
    }

    /// On each axis, the least range that holds every case.
    pub fn zones(&self, job: Job) -> Vec<Zone> {
        let mask = size_mask(job.format());
        let zone = |axis| {
            let spans = self.0.values().map(|part| match (axis, part.operands[0]) {
                (Axis::Size, Span { low, high, .. }) => {
                    Span { low: low & mask, high: high & mask, gap: None }
                }
                (Axis::Result, _) => part.result,
                (Axis::Operand(position), _) => part.operands[position],
            });
            spans.reduce(joined).map(|Span { low, high, .. }| Zone { axis, low, high })
        };
        let operands = (0..job.arity().min(3)).map(Axis::Operand);
        [Axis::Size, Axis::Result].into_iter().chain(operands).filter_map(zone).collect()
    }

    /// A few ranges that hold every case, parted at the widest gaps in the first operand.
    pub fn ranges(&self, job: Job) -> Vec<InputRange> {
        let parts: Vec<_> = self.0.iter().collect();
        let gap = |at: usize| parts[at].1.operands[0].low - parts[at - 1].1.operands[0].high;
        let mut starts: Vec<_> =
            (1..parts.len()).filter(|&at| parts[at].0 - parts[at - 1].0 > 1).collect();
        starts.sort_by_key(|&at| std::cmp::Reverse(gap(at)));
        starts.truncate(MOST_RANGES - 1);
        let mut ranges: Vec<Part> = Vec::new();
        for (at, (_, part)) in parts.iter().enumerate() {
            match ranges.last_mut() {
                Some(last) if !starts.contains(&at) => last.join(part),
                _ => ranges.push(**part),
            }
        }
        let text = |span: &Span| match [span.low, span.high].map(|bits| job.format().hex(bits)) {
            [low, high] if low == high => low,
            [low, high] => format!("{low}-{high}"),
        };
        let range = |part: &Part| InputRange {
            operands: part.operands[..job.arity()].iter().map(text).collect(),
            count: part.count,
        };
        ranges.iter().map(range).collect()
    }
}

fn hull<B: Pattern>(column: &[B], mask: u64, looks: &[u8], look: u8) -> Span {
    let (top, zero, mask) = (B::wrap(u64::MAX), B::wrap(0), B::wrap(mask));
    let (low, high) = vectorised(
        #[inline(always)]
        move || {
            column.iter().zip(looks).fold((top, zero), |(low, high), (&bits, &own)| {
                let (counts, key) = (own == look, bits & mask);
                (low.min(pick(counts, key, top)), high.max(pick(counts, key, zero)))
            })
        },
    );
    Span { low: low.into(), high: high.into(), gap: None }
}
