//! The sweeps of two or three operands, without the cases in which they cross.

use super::{fixed_operands, is_swept_whole, sweep};
use crate::digest::INDEX_FACTOR;
use crate::inputs::Span;
use crate::inputs::boundary::is_landmark;
use crate::inputs::distinct::KnownCases;
use crate::inputs::segment::{OperandAxis, Segment};
use crate::{Batch, Format, Layout};

const FILTER_BITS: u32 = 10;

/// A run of cases in which one operand goes through its patterns while the others are fixed.
#[derive(Clone, Copy, Debug)]
struct OperandSweep {
    position: usize,
    /// The fixed operands. The entry at `position`, and any past the arity, are 0.
    fixed: [u64; 3],
}

#[derive(Debug)]
pub(super) struct Sweeps {
    layout: Layout,
    spans: Vec<Span>,
    sweeps: Vec<OperandSweep>,
    /// A filter for each operand. At the [`slot`] of a pattern, it has a bit for each sweep that
    /// may contain the pattern.
    filters: Vec<[u32; 1 << FILTER_BITS]>,
}

impl Sweeps {
    pub fn new(layout: Layout, spans: &[Span]) -> Self {
        let mut sweeps = Vec::new();
        for position in (0..spans.len()).filter(|&position| spans[position].count() > 1) {
            for mut others in fixed_operands(layout, spans, position) {
                others.insert(position, 0);
                let fixed = [0, 1, 2].map(|at| others.get(at).copied().unwrap_or(0));
                sweeps.push(OperandSweep { position, fixed });
            }
        }
        let mut filters = vec![[0; 1 << FILTER_BITS]; spans.len()];
        for (number, sweep) in sweeps.iter().enumerate() {
            filters[sweep.position].iter_mut().for_each(|slot| *slot |= 1 << number);
            filters
                .iter_mut()
                .zip(sweep.fixed)
                .for_each(|(filter, bits)| filter[slot(bits)] |= 1 << number);
        }
        Self { layout, spans: spans.to_vec(), sweeps, filters }
    }

    pub fn segments(&self) -> Vec<Segment> {
        let format = Format::Float(self.layout);
        let patterns: Vec<_> = self.spans.iter().map(|&span| sweep(format, span)).collect();
        let mut segments = Vec::new();
        for (number, &OperandSweep { position, fixed }) in self.sweeps.iter().enumerate() {
            let crossing = |earlier: &OperandSweep| {
                let mut case = fixed;
                case[position] = earlier.fixed[position];
                (earlier.position != position && self.is_on(earlier, case))
                    .then_some(case[position])
            };
            let crossings = self.sweeps[..number].iter().filter_map(crossing).collect();
            for part in without(&patterns[position], crossings) {
                let only = |&bits: &u64| OperandAxis::Span(Span::only(bits));
                let mut axes: Vec<_> = fixed[..self.spans.len()].iter().map(only).collect();
                axes[position] = part;
                segments.push(Segment::grid(axes));
            }
        }
        segments
    }

    /// Whether a sweep contains `case`, which has to lie within the spans.
    fn is_on(&self, &OperandSweep { position, fixed }: &OperandSweep, case: [u64; 3]) -> bool {
        let (span, bits) = (self.spans[position], case[position]);
        (0..3).fold(true, |all, at| all & ((at == position) | (case[at] == fixed[at])))
            && (is_swept_whole(span)
                || is_landmark(self.layout, bits)
                || [span.low, span.high].contains(&bits))
    }
}

impl KnownCases for Sweeps {
    fn zero_known(&self, batch: &Batch, hashes: &mut [u64]) {
        let columns = batch.columns();
        let mut possible = vec![u32::MAX; batch.len()];
        for (column, filter) in columns.iter().zip(&self.filters) {
            let operands = possible.iter_mut().zip(column.narrow());
            operands.for_each(|(sweeps, &bits)| *sweeps &= filter[slot(bits.into())]);
        }
        for (index, mut sweeps) in possible.into_iter().enumerate() {
            while sweeps != 0 {
                let case =
                    [0, 1, 2].map(|at| columns.get(at).map_or(0, |column| column.get(index)));
                hashes[index] *=
                    u64::from(!self.is_on(&self.sweeps[sweeps.trailing_zeros() as usize], case));
                sweeps &= sweeps - 1;
            }
        }
    }
}

#[inline]
fn slot(bits: u64) -> usize {
    (bits.wrapping_mul(INDEX_FACTOR) >> (64 - FILTER_BITS)) as usize
}

/// An axis without the patterns in `holes`. A span is split into spans, which are quicker to
/// evaluate than lists.
fn without(axis: &OperandAxis, mut holes: Vec<u64>) -> Vec<OperandAxis> {
    holes.sort_unstable();
    match axis {
        OperandAxis::List(patterns) => {
            let mut patterns = patterns.clone();
            for hole in holes {
                if let Ok(place) = patterns.binary_search(&hole) {
                    patterns.remove(place);
                }
            }
            vec![OperandAxis::List(patterns)]
        }
        OperandAxis::Span(span) => {
            let parts = span.runs().flat_map(|run| {
                let holes = holes.iter().copied().filter(move |&hole| run.contains(hole));
                let lows = [run.low].into_iter().chain(holes.clone().map(|hole| hole + 1));
                lows.zip(holes.chain([run.high + 1])).filter(|(low, end)| low < end)
            });
            parts
                .map(|(low, end)| OperandAxis::Span(Span { low, high: end - 1, gap: None }))
                .collect()
        }
    }
}
