//! Checks a fault model in a merge, with the shards' logs of results in place of the target.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use allbits_float::Inputs;
use allbits_vectors::hash::hash_of_file;
use allbits_vectors::{Shard, VectorFile};

use crate::diagnosis::{Diagnosis, Model, ModelCheck, ModelPass, ModelPassResult, Sources};
use crate::engine::{ChunkQueue, ComparedBatch, Engine, Observer, RunBatch, ShardChunks};
use crate::error::Error;
use crate::host::Host;
use crate::plan::Task;
use crate::probe::Probe;
use crate::shard::{CheckParams, DiffLog, LogEntries};
use crate::target::{Results, Schedule};

/// A temporary file that holds the logs of all shards until they are needed.
#[derive(Default)]
pub(super) struct Spool(Option<File>);

/// Where the logs of one check are in the [`Spool`].
#[derive(Default)]
pub(super) struct Logs {
    /// The index of each shard whose log is not empty, with the bytes that the log takes.
    places: Vec<(u32, Range<u64>)>,
    /// Whether any shard had no room for its log.
    is_lost: bool,
}

impl Spool {
    pub fn add(&mut self, logs: &mut Logs, shard: Shard, log: DiffLog) -> io::Result<()> {
        logs.is_lost |= log.is_lost;
        if !logs.is_lost && !log.bytes.is_empty() {
            let file = match &mut self.0 {
                Some(file) => file,
                None => self.0.insert(tempfile::tempfile()?),
            };
            let start = file.stream_position()?;
            file.write_all(&log.bytes)?;
            logs.places.push((shard.index(), start..start + log.bytes.len() as u64));
        }
        Ok(())
    }

    fn read(&self, logs: &Logs, shard: Shard) -> io::Result<DiffLog> {
        let place = logs.places.iter().find(|(index, _)| *index == shard.index());
        let mut log = DiffLog::default();
        if let Some((mut file, (_, bytes))) = self.0.as_ref().zip(place) {
            file.seek(SeekFrom::Start(bytes.start))?;
            file.take(bytes.end - bytes.start).read_to_end(&mut log.bytes)?;
        }
        Ok(log)
    }
}

/// The logged results of one check in all shards.
pub(super) struct Replay<'a> {
    pub params: &'a CheckParams,
    /// The model whose answers the logs are differences from. Without one, they are differences
    /// from the right answers.
    pub guess: Option<&'a Model>,
    pub logs: &'a Logs,
    pub spool: &'a Spool,
    pub shards: u32,
}

/// The observer that restores the target's results from a log, and checks a model on them.
struct Restoring<'a> {
    probe: &'a Probe,
    entries: &'a LogEntries<'a>,
    guess: Option<ModelCheck<'a>>,
    pass: ModelPass<'a>,
    is_damaged: bool,
}

impl Observer for Restoring<'_> {
    fn observe(&mut self, RunBatch { expected, .. }: &RunBatch) {
        let want = expected.answers(self.probe.rules);
        let mut got = match &mut self.guess {
            Some(guess) => guess.predict(self.probe, expected),
            None => want.clone(),
        };
        self.is_damaged |= self.entries.restore(self.probe, expected.first(), &mut got).is_none();
        let flags = self.probe.flags.then_some(&got.marks[..]);
        let results = &got.results;
        self.pass.check_model(&ComparedBatch { expected, want: &want, results, flags });
    }

    fn merge(&mut self, other: Self) {
        self.pass.merge(other.pass);
        self.is_damaged |= other.is_damaged;
    }
}

impl Replay<'_> {
    /// Checks the model that `diagnosis` proposes on every case. The inner error says why that
    /// cannot be done.
    pub fn model_pass(
        &self,
        diagnosis: &Diagnosis,
        host: &dyn Host,
    ) -> Result<Result<ModelPassResult, String>, Error> {
        let CheckParams {
            probe, selection, vectors, vectors_hash, chunk_cases, chunk_offset, ..
        } = self.params;
        if self.logs.is_lost {
            return Ok(Err("the shards had no room to record its results".to_owned()));
        }
        let mut task = Task::new(Inputs::new(probe.job, *selection)?, vec![probe.clone()]);
        if let Some(path) = vectors {
            if !path.is_file() || hash_of_file(path).ok() != *vectors_hash {
                return Ok(Err(format!("{} is not here as the shards had it", path.display())));
            }
            task.file = Some(VectorFile::open(path)?.into());
        }
        // The observer restores the results from the answers, so the session supplies only blanks.
        let blanks = |inputs: &Inputs, cases: Range<u64>, results: &mut Results| {
            let count = (cases.end.min(inputs.count()) - cases.start).min(1 << 16);
            results.outcomes[0].results.resize(count as usize);
            Ok(())
        };
        let oracle = task.oracle(host)?;
        let sources = Sources::new(probe.job, host);
        let mut engine =
            Engine::with_copies_of(blanks, &task, Schedule::new(*chunk_cases), &oracle);
        engine.report_progress_to(Some(host));
        host.begin(task.inputs.count());
        host.stage(&probe.job.to_string());

        let damaged = || Error::Usage(format!("a shard's record of {} makes no sense", probe.job));
        let mut result = ModelPassResult::default();
        for index in 0..self.shards {
            let shard = Shard::new(index, self.shards).expect("the index is below the count");
            let log = self.spool.read(self.logs, shard).map_err(Error::Spool)?;
            let entries = log.entries().ok_or_else(damaged)?;
            let share = ShardChunks::new(shard, *chunk_offset, task.inputs.count(), *chunk_cases);
            let chunks = ChunkQueue::new(&task.inputs, share, 0..share.len())
                .replaying(task.file.as_deref());
            let guess = || self.guess.map(|model| ModelCheck::new(model, &sources));
            let found = engine.run(&chunks, || Restoring {
                probe,
                entries: &entries,
                guess: guess(),
                pass: diagnosis.observer(0, 0),
                is_damaged: false,
            })?;
            if found.is_damaged {
                return Err(damaged());
            }
            result.merge(found.pass.into_result());
        }
        Ok(Ok(result))
    }
}
