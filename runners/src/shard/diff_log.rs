//! A compact log of a shard's results, as their differences from answers that can be computed again.
//!
//! With the log, a merge can check a fault model on the shard's cases without the target. It has
//! one entry for each batch that differs. An entry is the number of the batch's first case, and for
//! each differing case its distance from the previous one and the XOR of its result and flags.

use std::cell::RefCell;
use std::sync::atomic::{AtomicI64, Ordering};

use allbits_float::{Answers, Batch, Flags};
use serde::{Deserialize, Serialize};
use serde_with::base64::Base64;
use serde_with::serde_as;
use zstd::bulk::Compressor;

use crate::engine::ComparedBatch;
use crate::probe::Probe;

/// Shorter entries are not worth compressing.
const COMPRESSED_FROM: usize = 64;
/// A case takes up to two bytes for its distance, ten for its result and one for its flags.
const MAX_ENTRY_BYTES: usize = 13 * Batch::LIMIT;

/// The most bytes that all the logs of one shard may take.
const MAX_BYTES: usize = 24 << 20;
/// A check that passes in one shard probably passes in all, and then needs no log. Such checks keep
/// their logs only until the shard's logs take this many bytes.
const MAX_PASSING_BYTES: usize = 8 << 20;
/// A passing check's log of up to this size is also kept until the shard has used half its budget.
const SMALL_BYTES: usize = 256 << 10;

/// How many more bytes the logs of a shard may take. All threads share it.
pub(crate) struct ByteBudget(AtomicI64);

impl ByteBudget {
    /// What is left after `used` bytes.
    pub fn after(used: usize) -> Self {
        Self((MAX_BYTES as i64 - used as i64).into())
    }
}

/// The log of one probe's results.
#[serde_as]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct DiffLog {
    #[serde_as(as = "Base64")]
    pub bytes: Vec<u8>,
    /// Whether the log was dropped because it did not fit in the budget.
    pub is_lost: bool,
}

/// An index of a log's entries.
pub(crate) struct LogEntries<'r> {
    bytes: &'r [u8],
    /// The first case of each entry, in order, and the offset of the rest of the entry.
    starts: Vec<(u64, usize)>,
}

impl DiffLog {
    /// Drops a finished log that is large and unlikely to be needed, when earlier logs take `used`
    /// bytes. Returns how many bytes are kept.
    pub fn trim(&mut self, used: usize, has_failures: bool) -> usize {
        let small = if used < MAX_BYTES / 2 { SMALL_BYTES } else { 0 };
        if !has_failures && self.bytes.len() > MAX_PASSING_BYTES.saturating_sub(used).max(small) {
            self.lose();
        }
        self.bytes.len()
    }

    fn lose(&mut self) {
        *self = Self { bytes: Vec::new(), is_lost: true };
    }

    pub fn merge(&mut self, other: Self) {
        if self.is_lost || other.is_lost {
            self.lose();
        } else {
            self.bytes.extend(other.bytes);
        }
    }

    /// Adds a batch, as its differences from the answers in `base`.
    pub fn add(
        &mut self,
        probe: &Probe,
        batch: &ComparedBatch,
        base: &Answers,
        budget: &ByteBudget,
    ) {
        if self.is_lost || (ComparedBatch { want: base, ..*batch }).is_identical() {
            return;
        }
        let mut entry = differences(probe, batch, base);
        if entry.is_empty() {
            return;
        }
        let is_compressed = entry.len() >= COMPRESSED_FROM;
        if is_compressed {
            thread_local!(static ZSTD: RefCell<Compressor<'static>> = RefCell::default());
            entry = ZSTD.with_borrow_mut(|zstd| zstd.compress(&entry)).expect("any bytes compress");
        }
        let before = self.bytes.len();
        put(&mut self.bytes, batch.expected.first());
        put(&mut self.bytes, 2 * entry.len() as u64 + u64::from(is_compressed));
        self.bytes.extend(entry);
        let added = (self.bytes.len() - before) as i64;
        if budget.0.fetch_sub(added, Ordering::Relaxed) < added {
            budget.0.fetch_add(self.bytes.len() as i64, Ordering::Relaxed);
            self.lose();
        }
    }

    /// Indexes the log, unless it is lost or damaged.
    pub fn entries(&self) -> Option<LogEntries<'_>> {
        let (mut rest, mut starts) = (&self.bytes[..], Vec::new());
        while !rest.is_empty() {
            starts.push((take(&mut rest)?, self.bytes.len() - rest.len()));
            let length = take(&mut rest)? / 2;
            rest = rest.get(length as usize..)?;
        }
        starts.sort_unstable();
        (!self.is_lost).then_some(LogEntries { bytes: &self.bytes, starts })
    }
}

fn differences(probe: &Probe, batch: &ComparedBatch, base: &Answers) -> Vec<u8> {
    let (acceptance, mut entry, mut last) = (probe.acceptance(), Vec::new(), 0);
    for (index, mark) in base.marks.iter().enumerate() {
        let (got, own) = (batch.results.get(index), base.results.get(index));
        let bits = if acceptance.agree(got, own) { 0 } else { got ^ own };
        let flags = batch.flags.map(|flags| flags[index] ^ (mark & Flags::ALL.0));
        if bits != 0 || flags.is_some_and(|flags| flags != 0) {
            put(&mut entry, (index - std::mem::replace(&mut last, index)) as u64);
            put(&mut entry, bits);
            entry.extend(flags);
        }
    }
    entry
}

impl LogEntries<'_> {
    /// Applies the logged differences to the `answers` of the batch that begins at case `first`.
    /// Returns `None` if the entry is damaged.
    pub fn restore(&self, probe: &Probe, first: u64, answers: &mut Answers) -> Option<()> {
        answers.marks.iter_mut().for_each(|mark| *mark &= Flags::ALL.0);
        let Ok(at) = self.starts.binary_search_by_key(&first, |start| start.0) else {
            return Some(());
        };
        let mut entry = &self.bytes[self.starts[at].1..];
        let length = take(&mut entry)?;
        let unpacked;
        entry = &entry[..length as usize / 2];
        if length % 2 == 1 {
            unpacked = zstd::bulk::decompress(entry, MAX_ENTRY_BYTES).ok()?;
            entry = &unpacked;
        }
        let mut index = 0;
        while !entry.is_empty() {
            index += take(&mut entry)? as usize;
            let (mark, bits) = (answers.marks.get_mut(index)?, take(&mut entry)?);
            answers.results.set(index, answers.results.get(index) ^ bits);
            if probe.flags {
                *mark ^= entry.split_off_first()?;
            }
        }
        Some(())
    }
}

/// Appends a number in LEB128: seven bits to a byte, the lowest first.
#[inline]
fn put(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[inline]
fn take(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = bytes.split_off_first()?;
        number |= u64::from(byte & 0x7F) << shift;
        if *byte < 0x80 {
            return Some(number);
        }
    }
    None
}
