//! Makes failing cases simpler for as long as they fail in the same way.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use allbits_float::{Batch, Format, Layout, Span};

use crate::compare::complexity;
use crate::error::Error;

/// A greedy descent can end in a local minimum, so this many are tried for each group.
const DESCENTS: usize = 8;
/// A decimal text that is longer than this has too many neighbours to try.
const MAX_TEXT_BYTES: usize = 256;

/// Runs a list of cases. For each, it returns `None` if the case passes, and otherwise a number for
/// its class of failure, such as its diagnosed cause.
type Grouper<'s> = &'s mut dyn FnMut(&Batch) -> Result<Vec<Option<usize>>, Error>;

/// Shrinks failing `seeds` within `spans`, and returns the simplest case found for each group.
pub(super) fn shrink(
    seeds: &Batch,
    spans: &[Span],
    groups_of: Grouper,
) -> Result<BTreeMap<usize, Batch>, Error> {
    let mut run = |list: &Batch| if list.is_empty() { Ok(Vec::new()) } else { groups_of(list) };
    let mut groups = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (index, group) in run(seeds)?.into_iter().enumerate() {
        group.map(|group| groups.entry(group).or_default().insert(order(seeds, index), index));
    }
    let starts = groups.into_iter().flat_map(|(group, members)| {
        members.into_values().take(DESCENTS).map(move |index| (group, seeds.single(index)))
    });
    // Each step runs the candidates of all descents in one batch, since a target may be slow to start.
    let mut descents: Vec<_> = starts.collect();
    let mut finished = Vec::new();
    while !descents.is_empty() {
        let mut simpler = Batch::new(seeds.job());
        let parts: Vec<_> =
            descents.iter().map(|(_, case)| add_simpler(case, spans, &mut simpler)).collect();
        let outcomes = run(&simpler)?;
        for ((group, case), part) in std::mem::take(&mut descents).into_iter().zip(parts) {
            let failing = part.filter(|&index| outcomes[index] == Some(group));
            match failing.min_by_key(|&index| order(&simpler, index)) {
                Some(index) => descents.push((group, simpler.single(index))),
                None => finished.push((group, case)),
            }
        }
    }
    // The map keeps the last case of each group, which is the simplest after this sort.
    finished.sort_by_key(|(_, case)| Reverse(order(case, 0)));
    Ok(finished.into_iter().collect())
}

/// Sorts simpler cases first. Of two with equal complexity, the one with fewer bits set wins.
fn order(batch: &Batch, index: usize) -> (u32, u32, Vec<u64>, Option<String>) {
    let case = batch.case(index);
    let ones = case.iter().map(|bits| bits.count_ones()).sum();
    (complexity(batch, index), ones, case, batch.texts().get(index).cloned())
}

/// Appends those neighbours of a case that are simpler, and returns where they are.
fn add_simpler(case: &Batch, spans: &[Span], list: &mut Batch) -> Range<usize> {
    let candidates = neighbours(case, spans);
    let limit = order(case, 0);
    let start = list.len();
    let simpler = (0..candidates.len()).filter(|&index| order(&candidates, index) < limit);
    simpler.for_each(|index| list.push_from(&candidates, index));
    start..list.len()
}

fn neighbours(case: &Batch, spans: &[Span]) -> Batch {
    let job = case.job();
    let mut candidates = Batch::new(job);
    if let Some(text) = case.texts().first() {
        let lengths = (0..=text.len().ilog2()).map(|power| 1 << power);
        for length in lengths.filter(|_| text.len() <= MAX_TEXT_BYTES) {
            for start in 0..=text.len() - length {
                // `push_text` refuses a text that is no longer a number, which leaves it out.
                drop(candidates.push_text(&[[&text[..start], &text[start + length..]].concat()]));
            }
        }
        return candidates;
    }
    let operands = case.case(0);
    let mut offer = |changed: &[u64]| {
        if changed.iter().zip(spans).all(|(&bits, span)| span.contains(bits)) {
            candidates.push(changed);
        }
    };
    for (position, format) in job.operand_formats().enumerate() {
        let mut changed = operands.clone();
        for bits in simpler_patterns(format, operands[position]) {
            changed[position] = bits;
            offer(&changed);
        }
    }
    if let (Some(layout), ..=3) = (job.format().layout(), operands.len()) {
        moved_together(layout, &operands).for_each(|changed| offer(&changed));
    }
    candidates
}

/// Variants of a pattern that may be simpler. For each bit k, the pattern has that bit flipped, is
/// truncated or rounded up at k, has the bits below k negated, or is shifted right by k. The last
/// three variants are zero, one and the two's complement of the whole pattern.
fn simpler_patterns(format: Format, bits: u64) -> impl Iterator<Item = u64> {
    let each = (0..format.bits()).flat_map(move |bit| {
        let low = (1 << bit) - 1;
        let cut = bits & !low;
        let up = (bits | low).wrapping_add(1);
        [bits ^ 1 << bit, cut, cut | 1 << bit, up, cut | bits.wrapping_neg() & low, bits >> bit]
    });
    let one = format.layout().map_or(1, Layout::one);
    each.chain([0, one, bits.wrapping_neg()]).map(move |bits| bits & format.mask())
}

/// Negates some operands, or scales some up and others down by the same power of two. Such a change
/// can leave the result's significand unchanged, and so keep the failure.
fn moved_together(layout: Layout, operands: &[u64]) -> impl Iterator<Item = Vec<u64>> {
    let sizes = (0..layout.exponent_bits).map(move |power| 1_i64 << (power + layout.fraction_bits));
    let ways = 0..3_u32.pow(operands.len() as u32);
    let moves = sizes.chain([0]).flat_map(move |size| ways.clone().map(move |way| (size, way)));
    moves.filter_map(move |(size, way)| {
        let moved = operands.iter().enumerate().map(|(position, &bits)| {
            let direction = i64::from(way / 3_u32.pow(position as u32) % 3) - 1;
            let flip = if size == 0 && direction != 0 { layout.sign_bit() } else { 0 };
            let magnitude =
                (bits & layout.magnitude_mask()).checked_add_signed(direction * size)?;
            (magnitude <= layout.magnitude_mask())
                .then_some(magnitude | (bits & layout.sign_bit()) ^ flip)
        });
        moved.collect()
    })
}
