//! Which part of an audit this process does, and how far it has come.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use allbits_vectors::Shard;
use allbits_vectors::hash::hash_of;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::checkpoint::{Checkpoint, Progress};
use super::terms::Terms;
use super::{Pieces, Share};
use crate::stored::{pack, unpack};
use crate::tally::{Occasion, Rechecks, Record, UncountedFailures};
use crate::{Error, Example, Report};

/// For all of a shard's records.
const RECORD_BYTES: usize = 24 << 20;
/// A check that passes in this shard probably does in the others, and then needs no record. It has
/// room up to the first of these, and after that for only a small one.
const PASSING_RECORD_BYTES: (usize, usize) = (8 << 20, 256 << 10);

/// The books of one audit, which [`crate::Request::divide`] opens. By default it is whole and not saved.
#[derive(Clone, Debug, Default)]
pub struct Ledger(Option<Arc<Books>>);

#[derive(Debug)]
pub(super) struct Books {
    shard: Option<Shard>,
    pub program: String,
    pub options: Terms,
    pub files: Terms,
    is_resumed: bool,
    running: Mutex<Running>,
}

#[derive(Debug, Default)]
struct Running {
    turn: u64,
    passes: usize,
    recorded: usize,
    checkpoint: Option<Checkpoint>,
}

impl Ledger {
    /// The note in the report of an audit that went on from a checkpoint.
    pub const RESUMED: &str = "This audit was resumed: some results are from an earlier run.";

    pub(crate) fn open(
        shard: Option<Shard>,
        program: String,
        options: Terms,
        files: Terms,
        checkpoint: Option<Checkpoint>,
    ) -> Self {
        let is_resumed = checkpoint.as_ref().is_some_and(|saved| !saved.passes.is_empty());
        let running = Running { checkpoint, ..Running::default() }.into();
        Self(Some(Books { shard, program, options, files, is_resumed, running }.into()))
    }

    /// Which shard this is, if it is one.
    pub fn shard(&self) -> Option<Shard> {
        self.0.as_ref()?.shard
    }

    /// Whether an earlier run has done some of the work.
    pub fn is_resumed(&self) -> bool {
        self.books().is_some_and(|books| books.is_resumed)
    }

    /// Says so in the audit's report.
    pub fn note_resumption(&self, report: &mut Report) {
        report.notes.extend(self.is_resumed().then(|| Self::RESUMED.to_owned()));
    }

    /// Removes the checkpoint, once the report is safe.
    pub fn close(&self) -> Result<(), Error> {
        self.with_checkpoint(|checkpoint| checkpoint.remove()).unwrap_or(Ok(()))
    }

    /// Whether the audit is more than one process.
    pub(crate) fn is_open(&self) -> bool {
        self.0.is_some()
    }

    /// How many shards there are.
    pub(crate) fn shards(&self) -> u64 {
        self.shard().map_or(1, |shard| shard.count().into())
    }

    pub(super) fn books(&self) -> Option<&Books> {
        self.0.as_deref()
    }

    fn running(&self) -> Option<MutexGuard<'_, Running>> {
        Some(self.0.as_ref()?.running.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn with_checkpoint<T>(&self, act: impl FnOnce(&mut Checkpoint) -> T) -> Option<T> {
        self.running()?.checkpoint.as_mut().map(act)
    }

    /// This shard's share of the next set.
    pub(crate) fn share(&self, pieces: u64) -> Share {
        let Some((shard, mut running)) = self.shard().zip(self.running()) else {
            return Share::whole(pieces);
        };
        let turn = running.turn;
        running.turn = turn.wrapping_add(pieces);
        Share { shard, pieces, turn }
    }

    /// Whether the next set is this process's, should it be only one piece.
    pub(crate) fn has_next_piece(&self) -> bool {
        let next = self.shard().zip(self.running().map(|running| running.turn));
        next.is_none_or(|(shard, turn)| Share { shard, pieces: 1, turn }.is_whole())
    }

    /// How many bytes are left for records.
    pub(crate) fn room(&self) -> usize {
        RECORD_BYTES.saturating_sub(self.running().map_or(0, |running| running.recorded))
    }

    /// Charges a finished record to that, or drops one that is large and unlikely to be needed.
    pub(crate) fn keep(&self, record: &mut Record, has_failures: bool) {
        let Some(mut running) = self.running() else { return };
        let small = if running.recorded < RECORD_BYTES / 2 { PASSING_RECORD_BYTES.1 } else { 0 };
        let most = PASSING_RECORD_BYTES.0.saturating_sub(running.recorded).max(small);
        if !has_failures && record.bytes.len() > most {
            record.lose();
        }
        running.recorded += record.bytes.len();
    }

    /// Where the checkpoint keeps the first failure of each of so many probes of the next pass.
    pub(crate) fn saved_failures(&self, probes: usize) -> Vec<SavedFailure> {
        let pass = self.running().map_or(0, |running| running.passes);
        (0..probes).map(|probe| SavedFailure { ledger: self.clone(), key: (pass, probe) }).collect()
    }

    /// Begins the next pass, which `what` describes. Returns also its state, if it has begun before.
    pub(crate) fn pass<S: DeserializeOwned>(
        &self,
        what: &impl Serialize,
        share: Share,
    ) -> Result<(Pass<'_>, Option<S>), Error> {
        let mut pass = Pass { ledger: self, share, done: 0, saved: None };
        let Some(mut running) = self.running() else { return Ok((pass, None)) };
        let number = running.passes;
        running.passes += 1;
        let Some(checkpoint) = &mut running.checkpoint else { return Ok((pass, None)) };
        let key = hash_of(&pack(&(what, share.pieces)));
        if number == checkpoint.passes.len() {
            checkpoint.passes.push(Progress { key: key.clone(), rounds: 0, state: Vec::new() });
        }
        let progress = &checkpoint.passes[number];
        let state = (progress.rounds > 0).then(|| unpack(&progress.state)).flatten();
        if progress.key != key || state.is_some() != (progress.rounds > 0) {
            return Err(checkpoint.stale("the target's results or the cases have changed"));
        }
        let stretch = 2 * rayon::current_num_threads() as u64;
        (pass.done, pass.saved) =
            (progress.rounds, Some(Saved { number, stretch, start: Instant::now() }));
        Ok((pass, state))
    }
}

/// One probe's place in the checkpoint for a failure. Without a checkpoint it keeps nothing.
#[derive(Clone, Default)]
pub(crate) struct SavedFailure {
    ledger: Ledger,
    key: (usize, usize),
}

impl SavedFailure {
    pub fn save(&self, example: &Example) {
        self.ledger.with_checkpoint(|checkpoint| checkpoint.add_failure(self.key, Some(example)));
    }

    /// Saves the example of any failures outside the counted pass.
    pub fn save_rechecks(&self, rechecks: &Rechecks) {
        rechecks.failures.iter().for_each(|failures| self.save(&failures.example));
    }

    /// Saves that the probe's results did not repeat, where no case shows it.
    pub fn save_variation(&self) {
        self.ledger.with_checkpoint(|checkpoint| checkpoint.add_failure(self.key, None));
    }

    /// Saves each of some blocks with its digest, which differs, until the block has been fetched.
    pub fn save_digests(&self, digests: &[(u64, u64)]) {
        self.ledger.with_checkpoint(|checkpoint| checkpoint.add_digests(self.key, digests));
    }

    /// The digest that this run or an interrupted one saved first for a block.
    pub fn take_digest(&self, block: u64) -> Option<u64> {
        self.ledger.with_checkpoint(|it| it.digests.remove(&(self.key, block))).flatten()
    }

    /// What an interrupted run saved here. Call it before this run can save anything.
    pub fn load(&self) -> Rechecks {
        let saved = self.ledger.with_checkpoint(|it| it.failures.get(&self.key).cloned()).flatten();
        let occasion = Occasion::InterruptedRun;
        let varies = saved == Some(None);
        let failures =
            saved.flatten().map(|example| UncountedFailures { occasion, count: 1, example });
        Rechecks { failures, varies, short_batches: None }
    }
}

/// One pass over a share: in one stretch, or with a checkpoint in many.
pub(crate) struct Pass<'l> {
    ledger: &'l Ledger,
    share: Share,
    /// How many of its pieces have been handed out.
    pub done: u64,
    saved: Option<Saved>,
}

struct Saved {
    /// The pass's place in the checkpoint.
    number: usize,
    /// The pieces of a stretch, and when the last began.
    stretch: u64,
    start: Instant,
}

impl Pass<'_> {
    pub fn next(&mut self) -> Option<Pieces> {
        let stretch = self.saved.as_mut().map_or(u64::MAX, |saved| {
            saved.start = Instant::now();
            saved.stretch
        });
        let rounds = self.done..self.share.rounds().min(self.done.saturating_add(stretch));
        self.done = rounds.end;
        (!rounds.is_empty()).then_some(Pieces { share: self.share, rounds })
    }

    /// Call it after each stretch, with all that has been found so far.
    pub fn note<S: Serialize>(&mut self, state: impl FnOnce() -> S) -> Result<(), Error> {
        let Some(Saved { number, stretch, start }) = &mut self.saved else { return Ok(()) };
        let noted = self.ledger.with_checkpoint(|checkpoint| {
            let least = 2 * rayon::current_num_threads() as u64;
            let growth = checkpoint.interval().div_duration_f64(start.elapsed()).clamp(0.5, 4.0);
            *stretch = ((*stretch as f64 * growth) as u64).max(least);
            let (is_due, now) = (checkpoint.is_due(), Instant::now());
            if is_due || self.done == self.share.rounds() {
                let progress = &mut checkpoint.passes[*number];
                (progress.rounds, progress.state) = (self.done, pack(&state()));
            }
            if is_due { checkpoint.save(now) } else { Ok(()) }
        });
        noted.unwrap_or(Ok(()))
    }
}
