//! Random choices for the generators of cases.

use arbitrary::Unstructured;

use crate::digest::hash;

/// A source of random choices.
pub trait Draws {
    /// A random number below `limit`. The limit has to be at least 1.
    fn below(&mut self, limit: u64) -> u64;

    /// A random number from `low` to `high`, both included, or `low` if that range is empty.
    #[inline]
    fn between(&mut self, low: i32, high: i32) -> i32 {
        low + self.below((high - low).max(0) as u64 + 1) as i32
    }

    /// A random number of up to `count` bits. The count is at most 64.
    #[inline]
    fn bits(&mut self, count: u32) -> u64 {
        match 1_u64.checked_shl(count) {
            Some(limit) => self.below(limit),
            None => self.below(1 << 32) << 32 | self.below(1 << 32),
        }
    }

    /// A random element of `choices`.
    #[inline]
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }
}

/// A random number generator that gives the same choices for the same seed, on every machine.
#[derive(Clone, Debug)]
pub struct Seeded {
    seed: u64,
    drawn: u64,
}

impl Seeded {
    /// A generator at the start of a seed's stream.
    pub const fn new(seed: u64) -> Self {
        Self { seed, drawn: 0 }
    }

    #[inline]
    pub(super) fn word(&mut self) -> u64 {
        self.drawn += 1;
        hash(self.seed, self.drawn)
    }
}

impl Draws for Seeded {
    #[inline]
    fn below(&mut self, limit: u64) -> u64 {
        ((u128::from(self.word()) * u128::from(limit)) >> 64) as u64
    }
}

/// Takes choices from a fuzzer's bytes. Once the bytes run out, every choice is 0.
impl Draws for Unstructured<'_> {
    fn below(&mut self, limit: u64) -> u64 {
        self.int_in_range(0..=limit - 1).unwrap_or(0)
    }
}
