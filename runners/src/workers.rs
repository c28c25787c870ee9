//! How many threads a pass may have, and waiting for them.

use std::thread;

use allbits_float::Width;
use allbits_vectors::VectorFile;

use crate::Error;

/// For all threads together.
const MEMORY: u64 = 192 << 20;

/// Where an implementation may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Threads {
    /// Only on the thread that asked for the audit. Other threads compare its results meanwhile.
    Caller,
    /// On so many threads at once, each with a session of its own.
    UpTo(usize),
}

/// As many as there are threads, and as fit in memory.
pub(crate) fn most_workers(file: Option<&VectorFile>, memory_each: u64) -> usize {
    let block = file.map_or(0, |file| {
        let lane = match file.inputs().job().width() {
            Width::W32 => 4,
            Width::W64 => 8,
            Width::W128 => 16,
        };
        // Once as it is unpacked, and once as values.
        2 * lane * file.block_cases(0).end
    });
    rayon::current_num_threads().min((MEMORY / (memory_each + block)).max(1) as usize)
}

/// Waits for every thread, even after an error.
pub(crate) fn joined<S>(
    threads: Vec<thread::ScopedJoinHandle<Result<S, Error>>>,
) -> Result<Vec<S>, Error> {
    let ends: Vec<_> = threads.into_iter().map(thread::ScopedJoinHandle::join).collect();
    ends.into_iter()
        .map(|end| end.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        .collect()
}
