//! Digests of results that do not depend on order, so a target such as a GPU can compute them in
//! place.
//!
//! A block's digest is the wrapping sum of [`hash`] over its cases. For a fixed case the hash is
//! one-to-one, so a single wrong result always changes the digest. Several cancel with a chance of
//! about 2^-64, as far as the hash behaves like a random function.

use crate::simd::vectorised;
use crate::{Answers, Batch, Flags, Format, Pattern, Patterns, Values};

/// The number of cases in a block. The last block of a set may have fewer.
pub const BLOCK_CASES: u64 = 1 << 24;
/// Spreads a case's index over the word: 2^64 divided by the golden ratio.
pub const INDEX_FACTOR: u64 = 0x9E37_79B9_7F4A_7C15;
/// The odd factor of both mixing rounds.
pub const MIX_FACTOR: u64 = 0xD6E8_FEB8_6659_FD93;

/// The hash of one result or one set of flags. `index` counts from the start of the whole set.
#[inline(always)]
pub fn hash(index: u64, word: u64) -> u64 {
    mix(index.wrapping_mul(INDEX_FACTOR).wrapping_add(word))
}

#[inline(always)]
fn mix(word: u64) -> u64 {
    let round = |word: u64| (word ^ word >> 32).wrapping_mul(MIX_FACTOR);
    let mixed = round(round(word));
    mixed ^ mixed >> 32
}

/// The word that is hashed in place of a NaN or an open result: 32 ones, or 64 for a 64-bit format.
pub const fn blank(to: Format) -> u64 {
    if to.bits() > 32 { u64::MAX } else { u32::MAX as u64 }
}

/// The digest of the results of consecutive cases, the first of which has index `first`.
pub fn of_results(to: Format, first: u64, answers: &Answers) -> u64 {
    let marks = &answers.marks;
    let blank = blank(to);
    let word = move |bits: u64, mark: u8| {
        if to.is_nan(bits) | (mark & Answers::OPEN != 0) { blank } else { bits }
    };
    match &answers.results {
        Patterns::Narrow(results) => {
            sum(first, results.iter().zip(marks).map(|(&bits, &mark)| word(bits.into(), mark)))
        }
        Patterns::Wide(results) => {
            sum(first, results.iter().zip(marks).map(|(&bits, &mark)| word(bits, mark)))
        }
    }
}

/// The digest of the flags of consecutive cases, the first of which has index `first`.
pub fn of_flags(first: u64, answers: &Answers) -> u64 {
    sum(first, answers.marks.iter().map(|mark| u64::from(mark & Flags::ALL.0)))
}

/// The digest of the values of consecutive cases. The two halves of a code wider than 64 bits are
/// joined by exclusive or.
pub fn of_values(first: u64, values: &Values) -> u64 {
    match values {
        Values::W32(codes) => sum(first, codes.iter().map(|&code| code.cast_unsigned().into())),
        Values::W64(codes) => sum(first, codes.iter().map(|&code| code.cast_unsigned())),
        Values::W128(codes) => sum(first, codes.iter().map(|&code| (code ^ code >> 64) as u64)),
    }
}

/// The digest of the operands of consecutive cases.
pub fn of_operands(first: u64, batch: &Batch) -> u64 {
    sum(first, (0..batch.len()).map(|index| of_case(batch, index)))
}

/// A hash of the operands of each case. No stored file depends on it, unlike [`of_operands`].
pub fn of_each_case(batch: &Batch) -> Vec<u64> {
    let text_hash = |text: &String| text.bytes().fold(0, |sum, byte| hash(sum, byte.into()));
    let mut hashes: Vec<u64> = batch.texts().iter().map(text_hash).collect();
    hashes.resize(batch.len(), 1);
    for column in batch.columns() {
        crate::with_patterns!(column, bits => vectorised(#[inline(always)] || {
            for (sum, &bits) in hashes.iter_mut().zip(bits) {
                *sum = hash(*sum, Pattern::word(bits));
            }
        }));
    }
    hashes
}

/// The hash of one case's operands.
#[inline]
pub(crate) fn of_case(batch: &Batch, index: usize) -> u64 {
    let patterns = batch.columns().iter().map(|column| column.get(index));
    let letters = batch.text(index).into_iter().flat_map(str::bytes);
    patterns.chain(letters.map(u64::from)).fold(0, hash)
}

fn sum(first: u64, words: impl Iterator<Item = u64>) -> u64 {
    vectorised(
        #[inline(always)]
        || {
            let mut spread = first.wrapping_mul(INDEX_FACTOR);
            let mut total = 0_u64;
            for word in words {
                total = total.wrapping_add(mix(spread.wrapping_add(word)));
                spread = spread.wrapping_add(INDEX_FACTOR);
            }
            total
        },
    )
}
