//! The pieces that input sets are made of. Each computes a case from its index.

use std::sync::Arc;

use super::aimed::OperandSolver;
use super::distinct::Distinct;
use super::edges::Ties;
use super::sized::{Drawn, Permutation};
use super::{Seeded, Span, decimal, dots};
use crate::Batch;

/// The shortest row of a grid that gets batches of its own. Shorter rows are packed several to a
/// batch, and lose the fast path for a counting operand.
const SHORTEST_ROW: u64 = 512;

/// The patterns that one operand goes through.
#[derive(Clone, Debug)]
pub(super) enum OperandAxis {
    Span(Span),
    List(Vec<u64>),
}

impl OperandAxis {
    pub fn count(&self) -> u64 {
        match self {
            Self::Span(span) => span.count() as u64,
            Self::List(patterns) => patterns.len() as u64,
        }
    }

    #[inline]
    pub fn get(&self, index: u64) -> u64 {
        match self {
            Self::Span(span) => span.nth(index),
            Self::List(patterns) => patterns[index as usize],
        }
    }
}

#[derive(Debug)]
pub(super) enum Segment {
    /// Every combination of one axis for each operand, the first slowest.
    Grid { axes: Vec<OperandAxis>, count: u64 },
    /// One operand: each anchor with each offset added, wrapping within `mask`.
    Around { anchors: Vec<u64>, offsets: Vec<i64>, mask: u64 },
    /// One operand: the results and ties of a conversion, with the patterns beside them.
    Ties(Arc<Ties>),
    /// This many cases that are built to be hard to round.
    Aimed(u64),
    /// The cases of `dot`.
    Dots,
    /// These variants of the decimal text of each of these doubles.
    DecimalAround { anchors: Vec<u64>, variants: Vec<usize> },
    /// A fixed list of decimal texts.
    Texts(&'static [&'static str]),
    /// A fixed list of cases.
    Listed(Batch),
    /// The first `count` of an endless sequence of hard cases.
    Drawn { drawn: Drawn, count: u64 },
    /// The cases of a permutation, except at the steps in `skipped`, which is sorted.
    Permuted { permutation: Permutation, skipped: Vec<u64> },
    /// The cases of other segments, without their repeats.
    Distinct(Distinct),
}

impl Segment {
    pub fn grid(axes: Vec<OperandAxis>) -> Self {
        Self::Grid { count: axes.iter().map(OperandAxis::count).product(), axes }
    }

    pub fn count(&self) -> u64 {
        match self {
            Self::Grid { count, .. } | Self::Aimed(count) | Self::Drawn { count, .. } => *count,
            Self::Permuted { permutation, skipped } => permutation.count() - skipped.len() as u64,
            Self::Around { anchors, offsets, .. } => (anchors.len() * offsets.len()) as u64,
            Self::Dots => dots::CASES,
            Self::DecimalAround { anchors, variants } => (anchors.len() * variants.len()) as u64,
            Self::Ties(ties) => ties.count(),
            Self::Distinct(distinct) => distinct.count(),
            Self::Texts(texts) => texts.len() as u64,
            Self::Listed(cases) => cases.len() as u64,
        }
    }

    /// Replaces `batch` with up to `len` cases from `start` on.
    pub fn fill(&self, start: u64, len: usize, spans: &[Span], batch: &mut Batch) {
        if matches!(self, Self::Around { .. } | Self::Aimed(_)) {
            batch.resize(len);
        }
        match self {
            Self::Grid { axes, .. } => fill_grid(axes, start, len, batch),
            Self::Around { anchors, offsets, mask } => {
                let (mut anchor, mut offset) =
                    (start as usize / offsets.len(), start as usize % offsets.len());
                for index in 0..len {
                    batch.columns[0].set(
                        index,
                        spans[0].fold(anchors[anchor].wrapping_add_signed(offsets[offset]) & mask),
                    );
                    (anchor, offset) = if offset + 1 == offsets.len() {
                        (anchor + 1, 0)
                    } else {
                        (anchor, offset + 1)
                    };
                }
            }
            Self::Ties(ties) => ties.fill(start, len, batch),
            Self::Distinct(distinct) => distinct.fill(start, len, batch),
            Self::Aimed(_) => {
                let mut draws = Seeded::new(0);
                let mut solver = OperandSolver::new(batch.job(), &mut draws);
                for index in 0..len {
                    *solver.draws = Seeded::new(start + index as u64);
                    let operands = solver.case();
                    for ((column, span), bits) in batch.columns.iter_mut().zip(spans).zip(operands)
                    {
                        column.set(index, span.fold(bits));
                    }
                }
            }
            Self::Listed(cases) => {
                batch.clear();
                batch.extend_from(cases, start as usize..start as usize + len);
            }
            Self::Drawn { drawn, .. } => drawn.fill(start..start + len as u64, batch),
            Self::Permuted { permutation, skipped } => {
                permutation.fill_around(skipped, start, len, batch)
            }
            Self::Dots => {
                batch.clear();
                for index in (start..).take(len) {
                    batch.push(&dots::case(batch.job(), &mut dots::Remainders(Seeded::new(index))));
                }
            }
            Self::DecimalAround { anchors, variants } => {
                let texts = anchors[start as usize / variants.len()..]
                    .iter()
                    .flat_map(|&anchor| decimal::around(anchor, variants));
                batch.clear();
                batch.extend_texts(texts.skip(start as usize % variants.len()).take(len));
            }
            Self::Texts(texts) => {
                batch.clear();
                batch.extend_texts(
                    texts[start as usize..][..len].iter().map(|&text| text.to_owned()),
                );
            }
        }
    }
}

fn fill_grid(axes: &[OperandAxis], start: u64, len: usize, batch: &mut Batch) {
    let moving = axes.iter().rposition(|axis| axis.count() > 1).unwrap_or(0);
    let row_len = axes[moving].count();
    // A row counts up by one, so it stops at a gap.
    let gap_at = match axes[moving] {
        OperandAxis::Span(Span { low, gap: Some([first, _]), .. }) => first - low,
        _ => 0,
    };
    let rest_of_row = |index: u64| {
        let end = if index % row_len < gap_at { gap_at } else { row_len };
        (end - index % row_len).min(start + len as u64 - index) as usize
    };
    if row_len >= SHORTEST_ROW && matches!(axes[moving], OperandAxis::Span(_)) {
        return batch.set_row(rest_of_row(start), moving, grid_case(axes, start));
    }
    batch.resize(len);
    let mut filled = 0;
    while filled < len {
        let index = start + filled as u64;
        let part = filled..filled + rest_of_row(index);
        for (position, bits) in grid_case(axes, index) {
            let column = &mut batch.columns[position];
            match &axes[position] {
                OperandAxis::List(patterns) if position == moving => {
                    let patterns = &patterns[(index % row_len) as usize..];
                    part.clone().zip(patterns).for_each(|(slot, &bits)| column.set(slot, bits));
                }
                _ => column.count(part.clone(), bits, (position == moving).into()),
            }
        }
        filled = part.end;
    }
}

/// The position and pattern of each operand of one case.
fn grid_case(axes: &[OperandAxis], mut index: u64) -> impl Iterator<Item = (usize, u64)> {
    axes.iter().enumerate().rev().map(move |(position, axis)| {
        let along = index % axis.count();
        index /= axis.count();
        (position, axis.get(along))
    })
}
