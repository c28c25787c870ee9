//! A target's results, as their differences from answers that can be computed again.
//!
//! With it, a merge can make a further pass over a shard's cases without the target. It has an
//! entry for each batch that differs: the batch's first case, and for each case that differs the
//! distance from the one before and the bits of its result and flags that do.

use std::cell::RefCell;
use std::sync::atomic::{AtomicI64, Ordering};

use allbits_float::{Answers, Batch, Flags};
use serde::{Deserialize, Serialize};
use zstd::bulk::Compressor;

use super::same_flags;
use crate::Probe;
use crate::diagnosis::Seen;

/// Shorter entries are not worth compressing.
const COMPRESSED_FROM: usize = 64;
/// Two bytes of distance, ten of result and one of flags.
const LONGEST_ENTRY: usize = 13 * Batch::LIMIT;

/// How many more bytes all records together may take.
pub(crate) struct Room(pub AtomicI64);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// It had no room, and so has nothing.
    pub is_lost: bool,
}

/// A record's entries in order.
pub(crate) struct Entries<'r> {
    bytes: &'r [u8],
    /// The first case of each, and where the rest of it is.
    starts: Vec<(u64, usize)>,
}

impl Record {
    pub fn lose(&mut self) {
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
    pub(super) fn add(&mut self, probe: &Probe, seen: &Seen, base: &Answers, room: &Room) {
        let is_same = || *seen.results == base.results && same_flags(base, seen.flags);
        if self.is_lost || is_same() {
            return;
        }
        let mut entry = differences(probe, seen, base);
        if entry.is_empty() {
            return;
        }
        let is_compressed = entry.len() >= COMPRESSED_FROM;
        if is_compressed {
            thread_local!(static ZSTD: RefCell<Compressor<'static>> = RefCell::default());
            entry = ZSTD.with_borrow_mut(|zstd| zstd.compress(&entry)).expect("any bytes compress");
        }
        let before = self.bytes.len();
        put(&mut self.bytes, seen.cases.first());
        put(&mut self.bytes, 2 * entry.len() as u64 + u64::from(is_compressed));
        self.bytes.extend(entry);
        let added = (self.bytes.len() - before) as i64;
        if room.0.fetch_sub(added, Ordering::Relaxed) < added {
            room.0.fetch_add(self.bytes.len() as i64, Ordering::Relaxed);
            self.lose();
        }
    }

    /// `None` if it is lost or makes no sense.
    pub fn entries(&self) -> Option<Entries<'_>> {
        let (mut rest, mut starts) = (&self.bytes[..], Vec::new());
        while !rest.is_empty() {
            starts.push((take(&mut rest)?, self.bytes.len() - rest.len()));
            let length = take(&mut rest)? / 2;
            rest = rest.get(length as usize..)?;
        }
        starts.sort_unstable();
        (!self.is_lost).then_some(Entries { bytes: &self.bytes, starts })
    }
}

fn differences(probe: &Probe, seen: &Seen, base: &Answers) -> Vec<u8> {
    let (acceptance, mut entry, mut last) = (probe.acceptance(), Vec::new(), 0);
    for (index, mark) in base.marks.iter().enumerate() {
        let (got, own) = (seen.results.get(index), base.results.get(index));
        let bits = if acceptance.agree(got, own) { 0 } else { got ^ own };
        let flags = seen.flags.map(|flags| flags[index] ^ (mark & Flags::ALL.0));
        if bits != 0 || flags.is_some_and(|flags| flags != 0) {
            put(&mut entry, (index - std::mem::replace(&mut last, index)) as u64);
            put(&mut entry, bits);
            entry.extend(flags);
        }
    }
    entry
}

impl Entries<'_> {
    /// Turns the base of the batch that begins at case `first` into the target's results and flags.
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
            unpacked = zstd::bulk::decompress(entry, LONGEST_ENTRY).ok()?;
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

/// Seven bits a byte, the lowest first.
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
