//! The results and ties of a conversion and the patterns beside them, in rising order.

use std::hint::select_unpredictable;

use super::{EXACT, TIE, anchors, distances, rounded_to};
use crate::inputs::Span;
use crate::inputs::distinct::KnownCases;
use crate::patterns::Pattern;
use crate::{Batch, Job, with_patterns};

/// The place of 0 in [`OFFSETS`].
const CENTRE: usize = 64;
/// The negative powers of two, 0, and the positive ones, as they wrap in a word.
const OFFSETS: [u64; 2 * CENTRE + 1] = {
    let mut offsets = [0; 2 * CENTRE + 1];
    let mut bit = 0;
    while bit < CENTRE {
        offsets[CENTRE - 1 - bit] = u64::MAX << bit;
        offsets[CENTRE + 1 + bit] = 1 << bit;
        bit += 1;
    }
    offsets
};

/// The cases of a conversion: each result with its two neighbours, and each tie with the patterns
/// at distances 1, 2, 4 and so on to either side. The distances stop short of the next result or
/// tie, so no pattern comes twice.
#[derive(Debug)]
pub(in crate::inputs) struct Ties {
    /// The lowest case of each anchor, which is a result or a tie.
    lowest: Vec<u64>,
    reaches: Vec<Reach>,
    count: u32,
}

#[derive(Clone, Copy, Debug)]
struct Reach {
    /// The index of the anchor's lowest case.
    first: u32,
    /// How many cases lie below and above the anchor.
    below: u8,
    above: u8,
}

impl Reach {
    fn offsets(self) -> &'static [u64] {
        &OFFSETS[CENTRE - usize::from(self.below)..=CENTRE + usize::from(self.above)]
    }
}

impl Ties {
    pub fn new(job: Job, span: Span) -> Self {
        let mut ties = Self { lowest: Vec::new(), reaches: Vec::new(), count: 0 };
        span.runs().for_each(|run| ties.add_run(job, run));
        ties
    }

    /// Adds the cases in a run of consecutive patterns that lies above all cases so far.
    fn add_run(&mut self, job: Job, span: Span) {
        let of = |quarters| {
            let all = anchors(job.format(), rounded_to(job), quarters);
            all.into_iter().filter(|&bits| span.contains(bits)).peekable()
        };
        let mut ties = of(TIE);
        let mut results = of(EXACT);
        // Where the source is too coarse to tell a tie from a result, it counts as a tie.
        let merged = std::iter::from_fn(|| {
            let tie = ties.next_if(|tie| results.peek().is_none_or(|result| tie <= result));
            let result = results.next_if(|&result| tie.is_none_or(|tie| tie == result));
            Some((tie.or(result)?, tie.is_some()))
        });
        let mut merged = merged.peekable();
        let tie_depth = distances(job).count() as u32 / 2;
        let mut room_below = merged.peek().map_or(0, |(first, _)| first - span.low);
        while let Some((anchor, is_tie)) = merged.next() {
            let gap = merged.peek().map_or(span.high, |(next, _)| next - 1) - anchor;
            let room_above = match merged.peek().map(|&(_, next_is_tie)| (is_tie, next_is_tie)) {
                None => gap,
                Some((false, _)) => gap.min(1),
                Some((true, false)) => gap.saturating_sub(1),
                Some((true, true)) => gap.div_ceil(2),
            };
            let depth = if is_tie { tie_depth } else { 1 };
            let [below, above] =
                [room_below, room_above].map(|room| (64 - room.leading_zeros()).min(depth) as u8);
            self.lowest.push(anchor.wrapping_add(OFFSETS[CENTRE - usize::from(below)]));
            self.reaches.push(Reach { first: self.count, below, above });
            self.count += u32::from(below + 1 + above);
            room_below = gap - room_above;
        }
    }

    pub fn count(&self) -> u64 {
        self.count.into()
    }

    #[inline]
    fn anchor(&self, place: usize) -> u64 {
        self.lowest[place].wrapping_sub(self.reaches[place].offsets()[0])
    }

    /// Replaces `batch` with `len` cases from `start` on.
    pub fn fill(&self, start: u64, len: usize, batch: &mut Batch) {
        let first = self.reaches.partition_point(|reach| u64::from(reach.first) <= start) - 1;
        let mut skipped = (start - u64::from(self.reaches[first].first)) as usize;
        batch.clear();
        with_patterns!(&mut batch.columns[0], bits => {
            for (place, reach) in self.reaches.iter().enumerate().skip(first) {
                let anchor = self.anchor(place);
                let offsets = &reach.offsets()[std::mem::take(&mut skipped)..];
                let cases = offsets.iter().take(len - bits.len());
                extend(bits, cases.map(|&offset| anchor.wrapping_add(offset)));
                if bits.len() == len {
                    break;
                }
            }
        });
    }
}

fn extend<P: Pattern>(column: &mut Vec<P>, patterns: impl Iterator<Item = u64>) {
    column.extend(patterns.map(P::wrap));
}

impl KnownCases for Ties {
    fn zero_known(&self, batch: &Batch, hashes: &mut [u64]) {
        let cases: Vec<_> = (0..batch.len()).map(|index| batch.columns()[0].get(index)).collect();
        // An anchor's cases are consecutive, so only the last one that starts early enough can have a case.
        let ends = [cases.iter().min(), cases.iter().max()];
        let [first, end] = ends.map(|bits| self.lowest.partition_point(|it| Some(it) <= bits));
        let first = first.saturating_sub(1);
        let mut places = vec![first; cases.len()];
        let mut left = end - first;
        if left == 0 {
            return;
        }
        // All the binary searches take each step together, so that none waits for its loads.
        while left > 1 {
            let half = left / 2;
            for (place, &bits) in places.iter_mut().zip(&cases) {
                let middle = *place + half;
                *place = select_unpredictable(self.lowest[middle] <= bits, middle, *place);
            }
            left -= half;
        }
        for ((hash, bits), place) in hashes.iter_mut().zip(cases).zip(places) {
            let Reach { below, above, .. } = self.reaches[place];
            let anchor = self.anchor(place);
            let distance = bits.abs_diff(anchor);
            let depth = select_unpredictable(bits < anchor, below, above);
            let is_listed = (distance & distance.wrapping_sub(1) == 0)
                & (64 - distance.leading_zeros() <= depth.into());
            *hash *= u64::from(!is_listed);
        }
    }
}
