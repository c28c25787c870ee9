//! Runs a plan on every thread, for a target that answers a batch at a time.

use std::marker::PhantomData;
use std::ops::Range;

use allbits_float::{Batch, Inputs, Job, Reference, Source, Values};
use allbits_vectors::{Table, VectorFile};
use rayon::prelude::*;

use crate::course::{self, Course};
use crate::diagnosis::Start;
use crate::shard::{Pieces, SavedFailure, Share};
use crate::tally::{Counts, Rechecks};
use crate::workers::most_workers;
use crate::{Cases, Check, Error, Host, Keep, Plan, Probe, Tally, Task};

/// Smaller tasks are over before an estimate would be of use.
const SAMPLED_FROM: u64 = 1 << 28;

/// One thread's way to run a target's probes.
pub trait Worker<T> {
    /// What it needs besides a stored block, in bytes.
    const MEMORY: u64 = 1 << 20;

    /// A worker for the probes of one job.
    fn new(job: Job) -> Self;

    /// What a thread takes at a time from a set of `cases` that has no file.
    fn piece_cases(_cases: u64) -> u64 {
        4 * Batch::LIMIT as u64
    }

    /// Called before each batch, which will be the first of the cases `ahead`.
    fn look_ahead(&mut self, _task: &Task<T>, _ahead: Range<u64>) -> Result<(), Error> {
        Ok(())
    }

    /// Runs each probe on the cases, and hands its results to its tally.
    fn run<'t, 'p: 't>(
        &mut self,
        cases: &Cases,
        probes: impl Iterator<Item = (&'t T, &'t mut Tally<'p>)>,
    ) where
        T: 't;
}

impl<T: Clone + Sync> Plan<T> {
    /// The checks of every probe, the skipped ones last.
    pub fn run<W: Worker<T>>(self, host: &dyn Host) -> Result<Vec<Check>, Error> {
        let mut timed = vec![Vec::new(); self.tasks.len()];
        let each = self.tasks.iter().zip(&mut timed);
        for (task, timed) in each.filter(|(task, _)| task.own_cases() >= SAMPLED_FROM) {
            let Ok(sweep) = Sweep::<T, W>::new(task, host) else { continue };
            let mut state = sweep.start(sweep.probes().into_iter().map(Tally::new).collect());
            host.sample(task.own_cases(), sweep.piece_cases, &mut |piece| {
                let piece = piece.start / sweep.piece_cases * task.ledger.shards();
                sweep.run_piece(piece, &mut state).map(drop)
            });
            timed.extend(state.tallies.iter().map(|tally| Rechecks::of_sample(&tally.counts)));
        }
        host.begin(self.tasks.iter().map(|task| task.steps(task.own_cases())).sum());
        let mut checks = Vec::new();
        for (task, timed) in self.tasks.iter().zip(timed) {
            host.stage(&task.inputs.job().to_string());
            match Sweep::<T, W>::new(task, host) {
                Ok(sweep) => checks.extend(Sweep { timed, ..sweep }.checks()?),
                Err(Error::NoSource { reason, .. }) => {
                    checks.extend(
                        task.probes.iter().map(|(probe, _)| Check::skipped(probe, &reason)),
                    );
                    host.advance(task.steps(task.own_cases()));
                }
                Err(error) => return Err(error),
            }
        }
        checks.extend(self.skipped);
        Ok(checks)
    }
}

impl<T> Task<T> {
    /// About how many cases this process has to run.
    pub(crate) fn own_cases(&self) -> u64 {
        self.inputs.count() / self.ledger.shards()
    }

    /// Progress is counted in thousands of results, which cannot overflow.
    pub(crate) fn steps(&self, cases: u64) -> u64 {
        cases.div_ceil(1024) * self.probes.len() as u64
    }
}

pub(crate) struct Sweep<'t, T, W> {
    task: &'t Task<T>,
    source: Box<dyn Source>,
    reference: Option<Box<dyn Reference>>,
    piece_cases: u64,
    host: &'t dyn Host,
    /// What each probe gave when its cost was estimated.
    timed: Vec<Rechecks>,
    worker: PhantomData<fn() -> W>,
}

struct State<'s, 't, W> {
    worker: W,
    cases: Cases<'s>,
    block: (Option<u64>, Values),
    tallies: Vec<Tally<'t>>,
}

/// A replay needs a source only for flushed operands, which a whole set has too.
pub(crate) fn source(
    inputs: &Inputs,
    file: Option<&VectorFile>,
    host: &dyn Host,
) -> Result<Box<dyn Source>, Error> {
    match (host.source(inputs.job()), file) {
        (Err(_), Some(file))
            if inputs.job().arity() == 1 && file.block_count() == 1 && inputs.is_exhaustive() =>
        {
            Ok(Box::new(Table::load(file)?))
        }
        (source, _) => source,
    }
}

impl<'t, T: Clone + Sync, W: Worker<T>> Sweep<'t, T, W> {
    pub fn new(task: &'t Task<T>, host: &'t dyn Host) -> Result<Self, Error> {
        let source = source(&task.inputs, task.file.as_ref(), host)?;
        let unstored = W::piece_cases(task.inputs.count());
        let piece_cases = task.file.as_ref().map_or(unstored, |file| file.block_cases(0).end);
        let reference = host.reference(task.inputs.job());
        Ok(Self {
            task,
            source,
            reference,
            piece_cases,
            host,
            timed: Vec::new(),
            worker: PhantomData,
        })
    }

    pub fn checks(&self) -> Result<Vec<Check>, Error> {
        course::checks(self, &self.task.ledger, self.host)
    }

    fn start<'p>(&self, tallies: Vec<Tally<'p>>) -> State<'_, 'p, W> {
        State {
            worker: W::new(self.task.inputs.job()),
            cases: Cases::new(&*self.source, self.reference.as_deref()),
            block: (None, Values::new(self.task.inputs.job())),
            tallies,
        }
    }

    /// Returns how many cases the piece has.
    fn run_piece(&self, piece: u64, state: &mut State<'_, '_, W>) -> Result<u64, Error> {
        let (Task { inputs, file, probes, .. }, State { worker, cases, block, tallies }) =
            (self.task, state);
        let start = piece * self.piece_cases;
        let mut left: Range<u64> = start..inputs.count().min(start + self.piece_cases);
        while !left.is_empty() {
            worker.look_ahead(self.task, left.clone())?;
            left.start = cases.fill_from(inputs, left.clone(), file.as_ref(), block)?.end;
            worker.run(cases, probes.iter().map(|(_, how)| how).zip(&mut *tallies));
        }
        Ok(left.end - start)
    }
}

impl<T: Clone + Sync, W: Worker<T>> Course for Sweep<'_, T, W> {
    fn inputs(&self) -> &Inputs {
        &self.task.inputs
    }

    fn file(&self) -> Option<&VectorFile> {
        self.task.file.as_ref()
    }

    fn probes(&self) -> Vec<&Probe> {
        self.task.probes.iter().map(|(probe, _)| probe).collect()
    }

    fn piece_cases(&self) -> u64 {
        self.piece_cases
    }

    fn steps(&self, cases: u64) -> u64 {
        self.task.steps(cases)
    }

    fn pass<'p>(&self, pieces: Pieces, start: Start<'_, 'p>) -> Result<Vec<Tally<'p>>, Error> {
        let workers = most_workers(self.file(), W::MEMORY).min(pieces.len() as usize);
        let deal = pieces.deal();
        let work = |_| {
            let mut state = self.start(start());
            while let Some(piece) = deal.next() {
                let done = self.run_piece(piece, &mut state).inspect_err(|_| deal.stop())?;
                self.host.advance(self.steps(done));
            }
            Ok(state.tallies)
        };
        let mut parts =
            (0..workers).into_par_iter().map(work).collect::<Result<Vec<_>, Error>>()?;
        let mut tallies = parts.pop().expect("a pass has at least one piece");
        for part in parts {
            tallies.iter_mut().zip(part).for_each(|(tally, more)| tally.merge(more));
        }
        Ok(tallies)
    }

    fn timed(&self) -> Vec<Rechecks> {
        self.timed.clone()
    }

    fn pilot(&self, cases: &Inputs, saved: &[SavedFailure]) -> Result<Option<Vec<Counts>>, Error> {
        let bare = |(probe, how): &(Probe, T)| {
            (Probe { keep: Keep::default(), ..probe.clone() }, how.clone())
        };
        let probes = self.task.probes.iter().map(bare).collect();
        let task =
            Task { inputs: cases.clone(), file: None, probes, ledger: self.task.ledger.clone() };
        let sweep = match Sweep::<T, W>::new(&task, self.host) {
            Err(Error::NoSource { .. }) => return Ok(None),
            sweep => sweep?,
        };
        let pieces = Share::whole(cases.count().div_ceil(sweep.piece_cases)).all();
        let start = || {
            let each = sweep.probes().into_iter().zip(saved);
            each.map(|(probe, saved)| Tally::new(probe).saving_to(saved.clone())).collect()
        };
        let tallies = sweep.pass(pieces, &start)?;
        Ok(Some(tallies.into_iter().map(|tally| tally.counts).collect()))
    }
}
