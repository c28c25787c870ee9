//! Making blocks in parallel while using them in order.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

/// The most blocks, and the most memory, that are in use at once, unless more threads are granted.
const MAX_BLOCKS_AT_ONCE: usize = 48;
const MAX_BYTES_AT_ONCE: usize = 160 << 20;

/// Limits on how many blocks are made at once.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most memory that making one block takes. The larger it is, the fewer blocks are made at
    /// once.
    pub block_bytes: usize,
    /// The number of threads that may each make a block, whatever memory that takes.
    pub granted_threads: usize,
}

impl Limits {
    fn within_bound(self) -> usize {
        (MAX_BYTES_AT_ONCE / self.block_bytes.max(1)).clamp(1, MAX_BLOCKS_AT_ONCE)
    }

    /// How many of the pool's threads make blocks.
    pub fn threads(self) -> usize {
        rayon::current_num_threads().min(self.within_bound().max(self.granted_threads))
    }

    /// The most blocks that are being made or are waiting for their turn.
    fn window(self) -> usize {
        match self.threads() {
            // With no room to run ahead, every thread would wait for the slowest.
            threads if threads > self.within_bound() => 2 * threads,
            threads => self.within_bound().min(4 * threads),
        }
    }
}

/// Calls `make` for each of `0..count`, on as many threads as are allowed, and hands the results
/// to `consume` in order. The first error in that order ends the run.
pub fn in_order<T: Send, E: Send>(
    count: u64,
    limits: Limits,
    make: impl Fn(u64) -> Result<T, E> + Sync,
    mut consume: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let threads = count.min(limits.threads() as u64);
    if threads <= 1 {
        return (0..count).try_for_each(|number| consume(make(number)?));
    }
    let pipeline = OrderedPipeline {
        state: Mutex::new(PipelineState {
            issued: 0,
            consumed: 0,
            waiting: BTreeMap::new(),
            stopped: false,
            error: None,
        }),
        moved: Condvar::new(),
        consume: Mutex::new(consume),
        count,
        window: limits.window() as u64,
    };
    // These are new threads, since a rayon worker must not block, and `make` may use the pool.
    thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| pipeline.work(&make));
        }
    });
    pipeline.lock().error.take().map_or(Ok(()), Err)
}

struct OrderedPipeline<T, E, C> {
    state: Mutex<PipelineState<T, E>>,
    moved: Condvar,
    consume: Mutex<C>,
    count: u64,
    window: u64,
}

struct PipelineState<T, E> {
    issued: u64,
    consumed: u64,
    waiting: BTreeMap<u64, Result<T, E>>,
    stopped: bool,
    error: Option<E>,
}

impl<T, E, C> OrderedPipeline<T, E, C> {
    fn lock(&self) -> MutexGuard<'_, PipelineState<T, E>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T, E, C: FnMut(T) -> Result<(), E>> OrderedPipeline<T, E, C> {
    fn work(&self, make: impl Fn(u64) -> Result<T, E>) {
        let _guard = StopOnPanic(self);
        while let Some(number) = self.next_number() {
            let made = make(number);
            self.lock().waiting.insert(number, made);
            // Whoever finds the next block ready consumes it, so no thread only waits.
            while let Some(ready) = self.take_ready() {
                let outcome = ready.and_then(|block| {
                    self.consume.lock().unwrap_or_else(PoisonError::into_inner)(block)
                });
                let mut state = self.lock();
                state.consumed += 1;
                state.stopped |= outcome.is_err();
                state.error = outcome.err();
                self.moved.notify_all();
            }
        }
    }

    fn next_number(&self) -> Option<u64> {
        let ahead = |state: &mut PipelineState<T, E>| {
            !state.stopped && state.issued >= state.consumed + self.window
        };
        let mut state =
            self.moved.wait_while(self.lock(), ahead).unwrap_or_else(PoisonError::into_inner);
        (!state.stopped && state.issued < self.count).then(|| {
            state.issued += 1;
            state.issued - 1
        })
    }

    fn take_ready(&self) -> Option<Result<T, E>> {
        let mut state = self.lock();
        let next = state.consumed;
        if state.stopped { None } else { state.waiting.remove(&next) }
    }
}

/// Keeps the other threads from waiting for a block that will never come.
struct StopOnPanic<'a, T, E, C>(&'a OrderedPipeline<T, E, C>);

impl<T, E, C> Drop for StopOnPanic<'_, T, E, C> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.lock().stopped = true;
            self.0.moved.notify_all();
        }
    }
}
