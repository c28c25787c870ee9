//! A further pass over a sharded check, with the shards' records in place of the target.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use allbits_float::{Inputs, Job, Values};
use allbits_vectors::hash::hash_of_file;
use allbits_vectors::{Shard, VectorFile};
use rayon::prelude::*;

use crate::diagnosis::{Model, Recount, Sources, Survey};
use crate::shard::{Setting, Share};
use crate::tally::Record;
use crate::workers::most_workers;
use crate::{Cases, Error, Host, Probe, Tally};

/// The records of all shards, which wait on disk.
#[derive(Default)]
pub(super) struct Spool {
    file: Option<File>,
    bytes: u64,
}

/// Where one check's records are in it.
#[derive(Default)]
pub(super) struct Records {
    /// Of the shards whose record is not empty: the index, the start and the length.
    places: Vec<(u32, u64, usize)>,
    is_lost: bool,
}

impl Spool {
    pub fn add(&mut self, records: &mut Records, shard: Shard, record: Record) -> io::Result<()> {
        records.is_lost |= record.is_lost;
        if !records.is_lost && !record.bytes.is_empty() {
            let file = match &mut self.file {
                Some(file) => file,
                None => self.file.insert(tempfile::tempfile()?),
            };
            file.write_all(&record.bytes)?;
            records.places.push((shard.index(), self.bytes, record.bytes.len()));
            self.bytes += record.bytes.len() as u64;
        }
        Ok(())
    }

    fn record(&self, records: &Records, shard: Shard) -> io::Result<Record> {
        let place = records.places.iter().find(|place| place.0 == shard.index());
        let mut record = Record::default();
        if let Some((file, &(_, start, length))) = self.file.as_ref().zip(place) {
            record.bytes.resize(length, 0);
            file.read_exact_at(&mut record.bytes, start)?;
        }
        Ok(record)
    }
}

pub(super) struct Replay<'a> {
    pub probe: &'a Probe,
    pub setting: &'a Setting,
    /// What the records are the differences from, if not the right answers.
    pub guess: Option<&'a Model>,
    pub records: &'a Records,
    pub spool: &'a Spool,
    pub shards: u32,
}

impl Replay<'_> {
    /// What a tally from `start` finds in every case, or why that cannot be known.
    pub fn survey<'t>(
        &self,
        start: &(dyn Fn() -> Tally<'t> + Sync),
        host: &dyn Host,
    ) -> Result<Result<Survey, String>, Error> {
        let Self { probe, setting, .. } = *self;
        if self.records.is_lost {
            return Ok(Err("the shards had no room to record its results".to_owned()));
        }
        let file = match &setting.file {
            Some((path, hash))
                if !path.is_file() || hash_of_file(path).ok().as_ref() != Some(hash) =>
            {
                return Ok(Err(format!("{} is not here as the shards had it", path.display())));
            }
            file => file.as_ref().map(|(path, _)| VectorFile::open(path)).transpose()?,
        };
        let inputs = Inputs::new(probe.job, setting.selection)?;
        let source = crate::sweep::source(&inputs, file.as_ref(), host)?;
        let (reference, sources) = (host.reference(probe.job), Sources::new(probe.job, host));
        let (pieces, mut survey) =
            (inputs.count().div_ceil(setting.piece_cases), Survey::default());
        host.begin(inputs.count());
        host.stage(&probe.job.to_string());
        for index in 0..self.shards {
            let shard = Shard::new(index, self.shards).expect("the shards are complete");
            let record = self.spool.record(self.records, shard).map_err(Error::Spool)?;
            let Some(entries) = record.entries() else { return Ok(Err(senseless(probe.job))) };
            let pieces = Share { shard, pieces, turn: setting.turn }.all();
            let workers = most_workers(file.as_ref(), 1 << 20).min(pieces.len() as usize);
            let deal = pieces.deal();
            let work = |_| {
                let (mut cases, mut tally) = (Cases::new(&*source, reference.as_deref()), start());
                let mut guess = self.guess.map(|model| Recount::new(model, &sources));
                let mut block = (None, Values::new(probe.job));
                while let Some(piece) = deal.next() {
                    let first = piece * setting.piece_cases;
                    let mut left = first..inputs.count().min(first + setting.piece_cases);
                    host.advance(left.end - first);
                    while !left.is_empty() {
                        left.start =
                            cases.fill_from(&inputs, left.clone(), file.as_ref(), &mut block)?.end;
                        let mut got = match &mut guess {
                            Some(guess) => guess.predict(probe, &cases),
                            None => cases.answers(probe.rules).clone(),
                        };
                        let restored = entries.restore(probe, cases.first(), &mut got);
                        restored.ok_or_else(|| Error::Usage(senseless(probe.job)))?;
                        tally.compare(&cases, &got.results, &got.marks);
                    }
                }
                Ok(tally.counts.survey)
            };
            let found =
                (0..workers).into_par_iter().map(work).collect::<Result<Vec<_>, Error>>()?;
            found.into_iter().for_each(|more| survey.merge(more));
        }
        Ok(Ok(survey))
    }
}

fn senseless(job: Job) -> String {
    format!("a shard's record of {job} makes no sense")
}
