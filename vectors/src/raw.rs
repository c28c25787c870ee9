//! Columns of patterns as little-endian words in memory, side by side or in records.

use allbits_float::simd::vectorised;
use allbits_float::{Pattern, Patterns, with_patterns};

/// Where the words of one column lie in memory.
#[derive(Clone, Copy, Debug)]
pub struct Stride {
    /// The size of a word, which is 1, 2, 4 or 8.
    pub word_bytes: usize,
    /// The distance in bytes from the start of one word to the start of the next.
    pub step: usize,
}

/// Evaluates `$body` with the word size `$bytes` as the constant `$n`.
macro_rules! with_size {
    ($bytes:expr, $n:ident => $body:expr) => {
        with_size!($bytes, $n => $body; 1 2 4 8)
    };
    ($bytes:expr, $n:ident => $body:expr; $($size:literal)*) => {
        match $bytes {
            $($size => {
                const $n: usize = $size;
                $body
            })*
            bytes => unreachable!("no word has {bytes} bytes"),
        }
    };
}

impl Stride {
    /// The stride of words that lie side by side.
    pub const fn dense(word_bytes: usize) -> Self {
        Self { word_bytes, step: word_bytes }
    }

    /// Writes a column from the start of `memory`.
    pub fn write(self, column: &Patterns, memory: &mut [u8]) {
        with_patterns!(column, bits => with_size!(self.word_bytes, N => write::<_, N>(bits, memory, self.step)));
    }

    /// Replaces a column with the words from the start of `memory` to its end.
    pub fn read(self, memory: &[u8], column: &mut Patterns) {
        column.resize(memory.len().div_ceil(self.step));
        with_patterns!(column, bits => with_size!(self.word_bytes, N => read::<_, N>(memory, self.step, bits)));
    }
}

fn write<P: Pattern, const N: usize>(column: &[P], memory: &mut [u8], step: usize) {
    let put = |(slot, bits): (&mut [u8], &P)| {
        slot[..N].copy_from_slice(&bits.word().to_le_bytes()[..N]);
    };
    if step == N {
        vectorised(
            #[inline(always)]
            || memory.chunks_exact_mut(N).zip(column).for_each(put),
        );
    } else {
        memory.chunks_mut(step).zip(column).for_each(put);
    }
}

fn read<P: Pattern, const N: usize>(memory: &[u8], step: usize, column: &mut [P]) {
    let take = |(word, bits): (&[u8], &mut P)| {
        let mut bytes = [0; 8];
        bytes[..N].copy_from_slice(&word[..N]);
        *bits = P::wrap(u64::from_le_bytes(bytes));
    };
    if step == N {
        vectorised(
            #[inline(always)]
            || memory.chunks_exact(N).zip(column).for_each(take),
        );
    } else {
        memory.chunks(step).zip(column).for_each(take);
    }
}

/// Appends each pattern, moved up by `shift` bits, in a word of `word_bytes` bytes. Only words of
/// four bytes can have a shift.
pub fn append(column: &Patterns, shift: u32, word_bytes: usize, out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + column.len() * word_bytes, 0);
    let memory = &mut out[start..];
    if shift == 0 {
        return Stride::dense(word_bytes).write(column, memory);
    }
    let words = memory.as_chunks_mut().0.iter_mut().zip(column.narrow());
    vectorised(
        #[inline(always)]
        move || words.for_each(|(word, bits)| *word = (bits << shift).to_le_bytes()),
    );
}

/// The binary form of one case's outcome: a result, and perhaps a byte of flags after it.
#[derive(Clone, Copy, Debug)]
pub struct RecordLayout {
    /// The size of the result's word.
    pub result_bytes: usize,
    /// Whether a byte of flags follows the result.
    pub has_flags: bool,
}

impl RecordLayout {
    /// The size of a record.
    pub fn bytes(self) -> usize {
        self.result_bytes + usize::from(self.has_flags)
    }

    /// Replaces `results` and `flags` with those of some whole records.
    pub fn read(self, records: &[u8], results: &mut Patterns, flags: &mut Vec<u8>) {
        Stride { word_bytes: self.result_bytes, step: self.bytes() }.read(records, results);
        flags.clear();
        if self.has_flags {
            flags.extend(records.iter().skip(self.result_bytes).step_by(self.bytes()));
        }
    }
}
