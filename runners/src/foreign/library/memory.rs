//! The memory through which the runner and a worker process exchange operands and results.

#![allow(unsafe_code, reason = "two processes share the memory")]

use std::fs::File;
use std::io;
use std::sync::atomic::AtomicUsize;

use memmap2::MmapRaw;

/// The most cases in one batch: enough to hide the switch between processes, and few enough to stay
/// in cache.
pub(super) const MAX_CASES: usize = 1 << 16;

/// One of the arrays in [`SharedMemory`]. Each array has an element for every case of a batch.
#[derive(Clone, Copy)]
pub(super) enum SharedArray {
    /// The first, second or third operand, counted from 0.
    Operand(usize),
    Results,
    Flags,
}

/// Memory that the runner and a worker process both map, and take turns to use.
pub(super) struct SharedMemory(MmapRaw);

impl SharedMemory {
    /// The size of an array: eight bytes for each case, plus padding. The padding keeps the arrays
    /// from competing for the same cache sets.
    const ARRAY_BYTES: usize = 8 * MAX_CASES + 320;
    /// The size of the header, which holds only [`Self::position`].
    const HEADER_BYTES: usize = 64;
    /// The size that the mapped file must have.
    pub const BYTES: usize = Self::HEADER_BYTES + 5 * Self::ARRAY_BYTES;

    pub fn map(file: &File) -> io::Result<Self> {
        let map = MmapRaw::map_raw(file)?;
        if map.len() != Self::BYTES {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        Ok(Self(map))
    }

    /// The index of the case on which the worker is calling the function.
    pub fn position(&self) -> &AtomicUsize {
        // SAFETY: the mapping starts at a page, and the header is used in no other way.
        unsafe { AtomicUsize::from_ptr(self.0.as_mut_ptr().cast()) }
    }

    /// The address of an array's first byte.
    pub fn start(&self, array: SharedArray) -> *mut u8 {
        let number = match array {
            SharedArray::Operand(position) => position.min(2),
            SharedArray::Results => 3,
            SharedArray::Flags => 4,
        };
        self.0.as_mut_ptr().wrapping_add(Self::HEADER_BYTES + number * Self::ARRAY_BYTES)
    }

    /// All the bytes of an array.
    pub fn array(&mut self, array: SharedArray) -> &mut [u8] {
        // SAFETY: the array lies inside the mapping, and the other process waits for its turn.
        unsafe { std::slice::from_raw_parts_mut(self.start(array), Self::ARRAY_BYTES) }
    }
}
