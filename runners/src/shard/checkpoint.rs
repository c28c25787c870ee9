//! The file from which a killed audit goes on.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use allbits_vectors::AtomicFile;
use allbits_vectors::hash::hash_of;
use serde::{Deserialize, Serialize};

use super::terms::Terms;
use crate::stored::{pack, unpack};
use crate::{Error, Example};

/// Then come the hash of the rest, in hexadecimal, and the rest.
const MAGIC: &[u8] = b"allbits checkpoint\n";
const HASH_DIGITS: usize = 64;
/// Between these, a run is saved whenever it has gone on by an eighth.
const INTERVALS: (Duration, Duration) = (Duration::from_millis(50), Duration::from_secs(5));
/// Saving takes at most this part of a run.
const TIME_PER_SAVING_TIME: u32 = 25;

/// So many failures are written the moment that they are seen. Later ones wait for the next save.
const URGENT_FAILURES: usize = 16;

/// The first failure of each probe, by the numbers of its pass and of the probe in that pass.
/// A digest that did not repeat is a failure without an example.
pub(super) type Failures = BTreeMap<(usize, usize), Option<Example>>;

/// Digests that differed and whose blocks have yet to be fetched, by pass and probe, and by block.
type Digests = BTreeMap<((usize, usize), u64), u64>;

/// What the file holds.
type Contents = (Terms, Vec<Progress>, Failures, Digests);

/// How far one pass has come.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Progress {
    /// A hash of what it runs on what, and of the target's results in a pilot.
    pub key: String,
    pub rounds: u64,
    #[serde(with = "serde_bytes")]
    pub state: Vec<u8>,
}

#[derive(Debug)]
pub(crate) struct Checkpoint {
    path: PathBuf,
    terms: Terms,
    /// In the order in which the audit makes them.
    pub(super) passes: Vec<Progress>,
    pub(super) failures: Failures,
    pub(super) digests: Digests,
    opened: Instant,
    due: Instant,
}

impl Checkpoint {
    /// Reads the file, or starts it. Only a checkpoint of the same audit is ever replaced.
    pub fn open(path: &Path, terms: Terms) -> Result<Self, Error> {
        let (path, now) = (path.to_owned(), Instant::now());
        let mut checkpoint = Self {
            path,
            terms,
            passes: Vec::new(),
            failures: Failures::new(),
            digests: Digests::new(),
            opened: now,
            due: now,
        };
        match checkpoint.read()? {
            Some((then, passes, failures, digests)) => {
                match then.difference(&checkpoint.terms, ["in it", "now"]) {
                    Some(difference) => return Err(checkpoint.stale(&difference)),
                    None => checkpoint = Self { passes, failures, digests, ..checkpoint },
                }
            }
            None => checkpoint.save(now)?,
        }
        // However slow the disk was just now, the first stretch of work is saved.
        checkpoint.due = now;
        Ok(checkpoint)
    }

    fn read(&self) -> Result<Option<Contents>, Error> {
        let foreign = || self.error("it is there already and is no checkpoint: name another file");
        let mut file = match self.path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Ok(file) if !file.is_file() => return Err(foreign()),
            _ => std::fs::File::open(&self.path).map_err(|error| self.error(error))?,
        };
        let mut bytes = Vec::new();
        let mut read = |most: u64, bytes: &mut Vec<u8>| {
            Read::take(&mut file, most).read_to_end(bytes).map_err(|error| self.error(error))
        };
        if read(MAGIC.len() as u64, &mut bytes)? == 0 {
            return Ok(None);
        } else if !MAGIC.starts_with(&bytes) {
            return Err(foreign());
        }
        bytes.clear();
        read(u64::MAX, &mut bytes)?;
        let whole = bytes.split_at_checked(HASH_DIGITS);
        let whole = whole.filter(|(hash, rest)| *hash == hash_of(rest).as_bytes());
        let (_, rest) =
            whole.ok_or_else(|| self.error("it is damaged: remove it to start afresh"))?;
        // Its hash holds, so only another layout keeps it from being read.
        unpack(rest).map(Some).ok_or_else(|| self.stale("another version of allbits wrote it"))
    }

    /// How long a stretch of work should be.
    pub fn interval(&self) -> Duration {
        (self.opened.elapsed() / 8).clamp(INTERVALS.0, INTERVALS.1)
    }

    pub fn is_due(&self) -> bool {
        Instant::now() >= self.due
    }

    /// The work for this began at `start`.
    pub fn save(&mut self, start: Instant) -> Result<(), Error> {
        let packed = pack(&(&self.terms, &self.passes, &self.failures, &self.digests));
        let write = || {
            let mut file = AtomicFile::create(&self.path)?;
            for part in [MAGIC, hash_of(&packed).as_bytes(), &packed] {
                file.write_all(part)?;
            }
            file.commit()
        };
        write().map_err(|error| self.error(format!("cannot write it: {error}")))?;
        // Half an interval, so that a stretch which is a little short is saved too.
        let pause = (start.elapsed() * TIME_PER_SAVING_TIME).max(self.interval() / 2);
        self.due = Instant::now() + pause.min(20 * self.interval());
        Ok(())
    }

    /// Keeps a probe's first failure, which the work that is saved may not reach yet.
    pub fn add_failure(&mut self, key: (usize, usize), example: Option<&Example>) {
        if self.failures.contains_key(&key) {
            return;
        }
        self.failures.insert(key, example.cloned());
        if self.failures.len() <= URGENT_FAILURES {
            self.save_early();
        }
    }

    /// Keeps the digests of some blocks at once. One that an interrupted run left there stays.
    pub fn add_digests(&mut self, key: (usize, usize), digests: &[(u64, u64)]) {
        for &(block, digest) in digests {
            self.digests.entry((key, block)).or_insert(digest);
        }
        if !digests.is_empty() {
            self.save_early();
        }
    }

    fn save_early(&mut self) {
        let due = self.due;
        // If the disk refuses, the next regular save reports that.
        let _ = self.save(Instant::now());
        self.due = due;
    }

    pub fn remove(&self) -> Result<(), Error> {
        match std::fs::remove_file(&self.path) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(self.error(error)),
            _ => Ok(()),
        }
    }

    pub fn stale(&self, why: &str) -> Error {
        self.error(format!("it is of another audit: {why}; remove it to start afresh"))
    }

    fn error(&self, reason: impl ToString) -> Error {
        Error::Checkpoint { path: self.path.display().to_string(), reason: reason.to_string() }
    }
}
