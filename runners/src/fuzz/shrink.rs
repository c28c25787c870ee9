//! Makes failing cases simpler for as long as they fail in the same way.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use allbits_float::{Batch, Format, Layout, Span};

use crate::Error;
use crate::diagnosis::complexity;

/// One descent can end in a poor case, so several of each group are tried.
const DESCENTS: usize = 8;
/// A longer decimal text has too many neighbours.
const LONGEST_TEXT: usize = 256;

/// Says for each case of a list which group it fails in, if it fails.
type Sorter<'s> = &'s mut dyn FnMut(&Batch) -> Result<Vec<Option<usize>>, Error>;

/// The simplest case that it finds for each group that a seed is in.
pub(super) fn shrunk(
    seeds: &Batch,
    spans: &[Span],
    sort: Sorter,
) -> Result<BTreeMap<usize, Batch>, Error> {
    let mut sort = |list: &Batch| if list.is_empty() { Ok(Vec::new()) } else { sort(list) };
    let mut groups = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (index, group) in sort(seeds)?.into_iter().enumerate() {
        group.map(|group| groups.entry(group).or_default().insert(order(seeds, index), index));
    }
    let starts = groups.into_iter().flat_map(|(group, members)| {
        members.into_values().take(DESCENTS).map(move |index| (group, seeds.single(index)))
    });
    // The descents keep in step, since a target may take long over each list however short.
    let (mut descents, mut ends) = (starts.collect::<Vec<_>>(), Vec::new());
    while !descents.is_empty() {
        let mut simpler = Batch::new(seeds.job());
        let parts: Vec<_> =
            descents.iter().map(|(_, case)| add_simpler(case, spans, &mut simpler)).collect();
        let sorted = sort(&simpler)?;
        for ((group, case), part) in std::mem::take(&mut descents).into_iter().zip(parts) {
            let failing = part.filter(|&index| sorted[index] == Some(group));
            match failing.min_by_key(|&index| order(&simpler, index)) {
                Some(index) => descents.push((group, simpler.single(index))),
                None => ends.push((group, case)),
            }
        }
    }
    // Of those with one key, the last stays.
    ends.sort_by_key(|(_, case)| Reverse(order(case, 0)));
    Ok(ends.into_iter().collect())
}

/// Among cases of one complexity, those with fewer bits set come first.
fn order(batch: &Batch, index: usize) -> (u32, u32, Vec<u64>, Option<String>) {
    let case = batch.case(index);
    let ones = case.iter().map(|bits| bits.count_ones()).sum();
    (complexity(batch, index), ones, case, batch.texts().get(index).cloned())
}

/// Appends those neighbours of a case that are simpler, and returns where they are.
fn add_simpler(case: &Batch, spans: &[Span], list: &mut Batch) -> Range<usize> {
    let (near, start, limit) = (neighbours(case, spans), list.len(), order(case, 0));
    let simpler = (0..near.len()).filter(|&index| order(&near, index) < limit);
    simpler.for_each(|index| list.push_from(&near, index));
    start..list.len()
}

fn neighbours(case: &Batch, spans: &[Span]) -> Batch {
    let (job, mut near) = (case.job(), Batch::new(case.job()));
    if let Some(text) = case.texts().first() {
        let cuts =
            (0..=text.len().ilog2()).filter(|_| text.len() <= LONGEST_TEXT).flat_map(|power| {
                (0..=text.len() - (1 << power)).map(move |start| start..start + (1 << power))
            });
        // What is no longer a number is left out.
        cuts.for_each(|cut| {
            drop(near.push_text(&[[&text[..cut.start], &text[cut.end..]].concat()]))
        });
        return near;
    }
    let (operands, formats) = (case.case(0), job.operand_formats().collect::<Vec<_>>());
    let mut offer = |changed: &[u64]| {
        if changed.iter().zip(spans).all(|(&bits, span)| span.contains(bits)) {
            near.push(changed);
        }
    };
    for (position, &format) in formats.iter().enumerate() {
        let mut changed = operands.clone();
        for bits in plainer(format, operands[position]) {
            changed[position] = bits;
            offer(&changed);
        }
    }
    if let (Some(layout), ..=3) = (job.format().layout(), operands.len()) {
        moved_together(layout, &operands).for_each(|changed| offer(&changed));
    }
    near
}

/// A pattern with a bit flipped, or with its low bits cut off, rounded up or mirrored, and the plainest ones.
fn plainer(format: Format, bits: u64) -> impl Iterator<Item = u64> {
    let each = (0..format.bits()).flat_map(move |bit| {
        let low = (1 << bit) - 1;
        let (cut, up) = (bits & !low, (bits | low).wrapping_add(1));
        [bits ^ 1 << bit, cut, cut | 1 << bit, up, cut | bits.wrapping_neg() & low, bits >> bit]
    });
    let one = format.layout().map_or(1, Layout::one);
    each.chain([0, one, bits.wrapping_neg()]).map(move |bits| bits & format.mask())
}

/// Any of the operands negated, or scaled up and down alike, which can keep a result's digits.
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
