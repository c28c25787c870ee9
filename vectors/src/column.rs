//! A column of integers as differences, in a form that zstd compresses well.
//!
//! Each difference is zigzag-coded into one *step* byte. Those that don't fit are marked there and
//! follow the steps, a byte plane at a time.

use allbits_float::Lane;
use allbits_float::simd::vectorised;

const ESCAPE: u8 = u8::MAX;
const WIDEST_VECTOR: usize = 64;
/// The number of steps that are decoded together, so that their escapes stay in cache.
const CHUNK: usize = 2048;

/// Bytes in the zigzag code of a difference between two integers of `bits` bits.
fn planes(bits: u32) -> usize {
    (bits + 1).div_ceil(8) as usize
}

/// The most bytes that a column can take.
pub(crate) fn longest(count: usize, bits: u32) -> usize {
    count * (1 + planes(bits))
}

#[inline(always)]
fn zigzag<L: Lane>(before: L, after: L) -> L {
    let difference = after - before;
    (difference << L::ONE) ^ (difference >> (L::BITS - 1).into())
}

/// Replaces `places` with the index of each escape.
fn find_escapes(steps: &[u8], places: &mut Vec<u32>) {
    places.clear();
    // A search costs about as much for each find as a plain pass does for eight steps.
    let count = memchr::memchr_iter(ESCAPE, steps).count();
    if count < steps.len() / 8 {
        return places.extend(memchr::memchr_iter(ESCAPE, steps).map(|index| index as u32));
    }
    places.resize(count + 1, 0);
    let mut found = 0;
    for (index, &step) in (0..).zip(steps) {
        places[found] = index;
        found += usize::from(step == ESCAPE);
    }
    places.truncate(count);
}

/// Builds a column from consecutive slices.
#[derive(Default)]
pub(crate) struct DeltaEncoder {
    steps: Vec<u8>,
    escapes: Vec<Vec<u8>>,
    last: i128,
    places: Vec<u32>,
}

impl DeltaEncoder {
    pub fn new(count: usize, bits: u32) -> Self {
        Self::default().reused(count, bits)
    }

    /// Starts a column in the memory of an earlier one.
    pub fn reused(mut self, count: usize, bits: u32) -> Self {
        self.escapes.resize(planes(bits), Vec::new());
        self.escapes.iter_mut().chain([&mut self.steps]).for_each(Vec::clear);
        self.steps.reserve(count);
        Self { last: 0, ..self }
    }

    /// Appends integers, each of which has to be at least two bits narrower than `L`.
    pub fn extend<L: Lane, T: Copy + Into<i128>>(&mut self, integers: &[T]) {
        let Some(&first) = integers.first() else { return };
        let opening = zigzag(L::wrap(self.last), L::wrap(first));
        let difference = |index: usize| match index {
            0 => opening,
            _ => zigzag(L::wrap(integers[index - 1]), L::wrap(integers[index])),
        };
        let step = |zigzag: L| zigzag.min(L::wrap(ESCAPE)).low() as u8;
        let start = self.steps.len();
        self.steps.resize(start + integers.len(), step(opening));
        let steps = &mut self.steps[start..];
        vectorised(
            #[inline(always)]
            || {
                // Two overlapping parts of whole vectors leave no slow tail.
                let lead = (integers.len() - 1) % WIDEST_VECTOR;
                for part in [1..integers.len().min(1 + WIDEST_VECTOR), 1 + lead..integers.len()] {
                    let before = &integers[part.start - 1..part.end - 1];
                    let after = &integers[part.clone()];
                    for ((slot, &before), &after) in steps[part].iter_mut().zip(before).zip(after) {
                        *slot = step(zigzag(L::wrap(before), L::wrap(after)));
                    }
                }
            },
        );
        find_escapes(steps, &mut self.places);
        let escaped: Vec<L> = self.places.iter().map(|&index| difference(index as usize)).collect();
        for (number, plane) in (0..).zip(&mut self.escapes) {
            let start = plane.len();
            plane.resize(start + escaped.len(), 0);
            vectorised(
                #[inline(always)]
                || {
                    for (byte, &zigzag) in plane[start..].iter_mut().zip(&escaped) {
                        *byte = (zigzag >> (8 * number).into()).low() as u8;
                    }
                },
            );
        }
        self.last = integers[integers.len() - 1].into();
    }

    pub fn finish(&mut self) -> &[u8] {
        self.escapes.iter_mut().for_each(|plane| self.steps.append(plane));
        &self.steps
    }
}

/// Fills `integers` from a column. `None` if the column is not of that length.
pub(crate) fn decode<L: Lane>(column: &[u8], bits: u32, integers: &mut [L]) -> Option<()> {
    let (steps, escapes) = column.split_at_checked(integers.len())?;
    let escape_count = memchr::memchr_iter(ESCAPE, steps).count();
    if escapes.len() != escape_count * planes(bits) {
        return None;
    }
    // Zigzag codes are undone into negated differences, since the lane's wrapping operation
    // subtracts.
    let negated = |zigzag: L| L::ZERO.less((zigzag >> L::ONE) ^ -(zigzag & L::ONE));
    let mut places = Vec::new();
    let mut escaped = Vec::new();
    let mut taken = 0;
    let mut last = L::ZERO;
    for (steps, integers) in steps.chunks(CHUNK).zip(integers.chunks_mut(CHUNK)) {
        find_escapes(steps, &mut places);
        escaped.clear();
        escaped.resize(places.len(), L::ZERO);
        vectorised(
            #[inline(always)]
            || {
                for plane in (0..planes(bits)).rev() {
                    let bytes = &escapes[plane * escape_count + taken..];
                    for (zigzag, &byte) in escaped.iter_mut().zip(bytes) {
                        *zigzag = *zigzag << 8.into() | L::wrap(byte);
                    }
                }
                for (slot, &step) in integers.iter_mut().zip(steps) {
                    *slot = negated(L::wrap(step));
                }
            },
        );
        for (&index, &zigzag) in places.iter().zip(&escaped) {
            integers[index as usize] = negated(zigzag);
        }
        taken += places.len();
        for slot in integers {
            last = last.less(*slot);
            *slot = last;
        }
    }
    Some(())
}
