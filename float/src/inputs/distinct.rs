//! Takes a given number of distinct cases from the start of a longer list of candidates.
//!
//! The number is known beforehand, so nothing is made until a case is asked for. Then one pass over
//! the candidates sets a bit for each that is taken, and any part of the set can be made from those
//! bits.

use std::borrow::Cow;
use std::fmt::Debug;
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use super::Inputs;
use crate::digest::{hash, of_case};
use crate::simd::vectorised;
use crate::{Batch, with_patterns};

/// The number of candidates that are made at a time.
const CHUNK: usize = Batch::LIMIT;

type Chunks = Vec<OnceLock<Batch>>;

/// The candidates of the set that was begun last, which would otherwise be made twice. An audit
/// holds hundreds of sets, so they cannot each keep their own.
static LATEST: Mutex<Option<Arc<Chunks>>> = Mutex::new(None);

/// The cases that a set has in its other segments, and which must not be taken again.
pub(super) trait KnownCases: Debug + Send + Sync {
    /// Sets to 0 the hash of each case in `batch` that is among the known cases.
    fn zero_known(&self, batch: &Batch, hashes: &mut [u64]);
}

#[derive(Debug)]
pub(super) struct Distinct {
    candidates: Inputs,
    listed: Option<Arc<dyn KnownCases>>,
    count: u64,
    made: OnceLock<Weak<Chunks>>,
    /// The first chunk that no thread has begun to make.
    next_chunk: AtomicUsize,
    taken: OnceLock<Vec<Taken>>,
}

/// Which candidates of one chunk are taken.
#[derive(Debug)]
struct Taken {
    /// The index that the chunk's first taken candidate has in the segment.
    first: u64,
    bits: [u64; CHUNK / 64],
}

impl Distinct {
    /// A segment of `count` cases. The candidates have to hold that many distinct cases that are
    /// not in `listed`, and a few to spare.
    pub fn new(candidates: Inputs, listed: Option<Arc<dyn KnownCases>>, count: u64) -> Self {
        let (made, next_chunk, taken) = Default::default();
        Self { candidates, listed, count, made, next_chunk, taken }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// Replaces `batch` with `len` cases from `start` on.
    pub fn fill(&self, start: u64, len: usize, batch: &mut Batch) {
        let made = self.made();
        let made = made.as_deref().map_or(&[][..], Vec::as_slice);
        let taken = self.taken(made);
        let first_chunk = taken.partition_point(|chunk| chunk.first <= start) - 1;
        let mut places = Vec::with_capacity(CHUNK);
        batch.clear();
        for (number, chunk) in taken.iter().enumerate().skip(first_chunk) {
            places.clear();
            for (word, mut bits) in chunk.bits.into_iter().enumerate() {
                places.extend((0..bits.count_ones()).map(|_| {
                    let place = 64 * word + bits.trailing_zeros() as usize;
                    bits &= bits - 1;
                    place
                }));
            }
            let places = &places[start.saturating_sub(chunk.first) as usize..];
            let places = &places[..places.len().min(len - batch.len())];
            batch.gather_from(&self.chunk(number, made), places);
            if batch.len() == len {
                break;
            }
        }
    }

    /// This set's cache of candidates. `None` once another set has replaced it in [`LATEST`].
    fn made(&self) -> Option<Arc<Chunks>> {
        let begin = || {
            let chunks = (self.count + self.count / 2) as usize / CHUNK + 1;
            let made = Arc::new(vec![OnceLock::new(); chunks]);
            *LATEST.lock().unwrap_or_else(PoisonError::into_inner) = Some(Arc::clone(&made));
            Arc::downgrade(&made)
        };
        self.made.get_or_init(begin).upgrade()
    }

    fn chunk<'a>(&self, number: usize, made: &'a [OnceLock<Batch>]) -> Cow<'a, Batch> {
        let make = || {
            let first = (number * CHUNK) as u64;
            let mut chunk = Batch::new(self.candidates.job());
            let end = self.candidates.count().min(first + CHUNK as u64);
            self.candidates.fill(first..end, &mut chunk);
            let rest = first + chunk.len() as u64..end;
            self.candidates.for_each_batch(rest, |_, more| chunk.extend_from(more, 0..more.len()));
            chunk
        };
        made.get(number)
            .map_or_else(|| Cow::Owned(make()), |slot| Cow::Borrowed(slot.get_or_init(make)))
    }

    fn taken(&self, made: &[OnceLock<Batch>]) -> &[Taken] {
        // Making candidates is most of the work, so all the threads that need them share it.
        let needed = made.len().min(self.count as usize / CHUNK);
        while self.next_chunk.load(Relaxed) < needed {
            self.chunk(self.next_chunk.fetch_add(1, Relaxed).min(needed - 1), made);
        }
        self.taken.get_or_init(|| {
            let mut seen = SeenHashes::new(self.count);
            let mut taken = Vec::new();
            let mut first = 0;
            while first < self.count {
                let chunk = self.chunk(taken.len(), made);
                let mut hashes = hashes(&chunk);
                self.listed.iter().for_each(|listed| listed.zero_known(&chunk, &mut hashes));
                let bits = seen.insert_all(&hashes);
                taken.push(Taken { first, bits });
                first += bits.iter().map(|word| u64::from(word.count_ones())).sum::<u64>();
            }
            taken
        })
    }
}

/// A hash of each case, which is never 0. Published sets depend on this hash, so it cannot change.
fn hashes(batch: &Batch) -> Vec<u64> {
    if batch.job().has_text_operand() {
        return (0..batch.len()).map(|index| of_case(batch, index) | 1).collect();
    }
    let mut hashes = vec![0; batch.len()];
    for column in batch.columns() {
        with_patterns!(column, bits => vectorised(#[inline(always)] || {
            for (sum, &bits) in hashes.iter_mut().zip(bits) {
                *sum = hash(*sum, Into::<u64>::into(bits)) | 1;
            }
        }));
    }
    hashes
}

/// A set of the low halves of hashes, in buckets of one cache line that are searched without
/// branches. About one set in 200 loses one candidate to another with the same hash.
struct SeenHashes(Vec<u32>);

impl SeenHashes {
    const BUCKET: usize = 16;

    fn new(count: u64) -> Self {
        Self(vec![0; (count as usize + CHUNK) / 3 * 4 / Self::BUCKET * Self::BUCKET + Self::BUCKET])
    }

    /// Inserts hashes, and returns a bit for each that is new. An empty slot holds 0, so a hash of
    /// 0 is never new.
    fn insert_all(&mut self, hashes: &[u64]) -> [u64; CHUNK / 64] {
        // Where the slots lie in memory must not change how many buckets there are.
        let len = self.0.len() / Self::BUCKET - 1;
        let aligned = self.0.as_ptr().align_offset(64) % Self::BUCKET;
        let slots = &mut self.0[aligned..];
        let mut new = [0; CHUNK / 64];
        let home = |hash: u64| (((hash >> 32) * len as u64) >> 32) as usize;
        // With nothing between them, these loads all miss the cache at once.
        black_box(hashes.iter().fold(0, |any, &hash| any | slots[home(hash) * Self::BUCKET]));
        vectorised(
            #[inline(always)]
            || {
                for (index, &hash) in hashes.iter().enumerate() {
                    let mut at = home(hash);
                    let tag = hash as u32;
                    loop {
                        let bucket = &mut slots[at * Self::BUCKET..][..Self::BUCKET];
                        let is_new = bucket.iter().fold(true, |all, &slot| all & (slot != tag));
                        if bucket[Self::BUCKET - 1] != 0 && is_new {
                            at = (at + 1) % len;
                            continue;
                        }
                        // A new hash goes in front, and a repeat leaves the bucket as it is.
                        let kept: [u32; Self::BUCKET - 1] =
                            std::array::from_fn(|slot| bucket[slot]);
                        bucket[0] = tag;
                        bucket[usize::from(is_new)..][..Self::BUCKET - 1].copy_from_slice(&kept);
                        new[index / 64] |= u64::from(is_new) << (index % 64);
                        break;
                    }
                }
            },
        );
        new
    }
}
