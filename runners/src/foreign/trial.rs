//! Goes over a target's results beside the right answers, on every thread and as often as needed.

use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread;

use allbits_float::{
    Batch, DistinctCases, Inputs, Job, Patterns, Reference, Source, Values, with_patterns,
};
use allbits_vectors::VectorFile;

use super::{Outcomes, Threads};
use crate::course::{self, Course};
use crate::diagnosis::Start;
use crate::lineup::Fetch;
use crate::shard::{Deal, Pieces, SavedFailure, Share};
use crate::tally::{Counts, Occasion, Rechecks, Scope};
use crate::workers::{joined, most_workers};
use crate::{Cases, Check, Error, Host, Keep, Ledger, Probe, Tally, short_batches};

/// Consecutive cases and what the target gave for them.
#[derive(Clone)]
pub(super) struct Piece {
    pub first: u64,
    /// Empty if the cases are those of the feed's inputs.
    pub operands: Batch,
    pub outcomes: Outcomes,
}

impl Piece {
    pub fn new(job: Job) -> Self {
        Self { first: 0, operands: Batch::new(job), outcomes: Outcomes::new(job.to()) }
    }

    /// About the memory that a copy takes.
    pub fn bytes(&self) -> usize {
        let size = |column: &Patterns| with_patterns!(column, bits => size_of_val(&bits[..]));
        let columns = self.operands.columns().iter().chain([&self.outcomes.results]);
        let texts = self.operands.texts().iter().map(|text| text.len() + 2 * size_of::<String>());
        columns.map(size).chain(texts).sum::<usize>() + self.outcomes.flags.len() + 256
    }
}

/// Takes a piece, and may leave another buffer in its place.
pub(super) type Sink<'s> = &'s mut dyn FnMut(&mut Piece) -> Result<(), Error>;

/// Where a trial's results come from.
pub(super) trait Feed: Sync {
    /// The cases, unless the feed lists its own.
    fn inputs(&self) -> &Inputs;

    /// How many cases it has listed and their digest, if it has been played and they are not those
    /// of its inputs.
    fn listed(&self) -> Option<(u64, u64)> {
        None
    }

    /// Whether it can be played once more.
    fn can_repeat(&self) -> bool {
        true
    }

    fn threads(&self) -> Threads;

    /// The most cases in a piece.
    fn piece_cases(&self) -> u64;

    /// The same target on other cases, unless it is a recording, which is played whole or not at all.
    fn on<'s>(&'s self, _inputs: &'s Inputs) -> Option<Box<dyn Feed + 's>> {
        None
    }

    /// How many cases to ask one at a time and a way to ask them, if the target takes batches.
    fn lone_cases(&self) -> Result<Option<(usize, Fetch<'_>)>, Error> {
        Ok(None)
    }

    /// Hands over pieces in rising order. Threads share them out through `deal`.
    fn play(&self, deal: &Deal, sink: Sink) -> Result<(), Error>;
}

/// One job of one target under one set of rules.
pub(super) struct Trial<'a> {
    /// Without flags and with them. The first results show which it is.
    probes: [Probe; 2],
    has_flags: OnceLock<bool>,
    feed: &'a dyn Feed,
    file: Option<&'a VectorFile>,
    source: Box<dyn Source>,
    reference: Option<Box<dyn Reference>>,
    host: &'a dyn Host,
    /// What the target gave when its cost was estimated.
    timed: Rechecks,
    /// Of the cases that the feed lists itself.
    distinct: Mutex<DistinctCases>,
}

/// One thread's buffers.
struct Walker<'t> {
    cases: Cases<'t>,
    outcomes: Outcomes,
    block: (Option<u64>, Values),
}

impl<'a> Trial<'a> {
    pub fn new(
        probe: &Probe,
        feed: &'a dyn Feed,
        file: Option<&'a VectorFile>,
        host: &'a dyn Host,
    ) -> Result<Self, Error> {
        Ok(Self {
            probes: [false, true].map(|flags| Probe { flags, ..probe.clone() }),
            has_flags: OnceLock::new(),
            feed,
            file,
            source: host.source(probe.job)?,
            reference: host.reference(probe.job),
            host,
            timed: Rechecks::default(),
            distinct: Mutex::default(),
        })
    }

    /// What the target is held to. Whether it has flags is known from its first results on.
    fn probe(&self) -> &Probe {
        &self.probes[usize::from(self.has_flags.get() == Some(&true))]
    }

    /// Lets the host time a few pieces, to say what a long run will cost.
    pub fn sample(&mut self, ledger: &Ledger) -> Result<(), Error> {
        let shards = ledger.shards();
        let (mut walker, piece_cases) = (self.walker(), self.feed.piece_cases());
        let (mut timed, mut outcome) = (Rechecks::default(), Ok(()));
        self.host.sample(self.feed.inputs().count() / shards, piece_cases, &mut |cases| {
            if outcome.is_ok() {
                let piece = cases.start / piece_cases * shards;
                outcome = self.feed.play(&Pieces::range(piece..piece + 1).deal(), &mut |piece| {
                    self.walk(piece, &mut walker, &mut |cases, Outcomes { results, flags }| {
                        timed.judge(Occasion::Sample, self.probe(), cases, results, flags);
                    })
                });
            }
            Ok(())
        });
        drop(walker);
        if outcome.is_err() {
            ledger.saved_failures(1)[0].save_rechecks(&timed);
        }
        self.timed = timed;
        outcome
    }

    /// Compares every case, and diagnoses a failure.
    pub fn check(&self, ledger: &Ledger) -> Result<Check, Error> {
        self.host.begin(self.feed.inputs().count() / ledger.shards());
        self.host.stage(&self.probe().job.to_string());
        Ok(course::checks(self, ledger, self.host)?.remove(0))
    }

    /// Calls `visit` on each batch of cases with the target's outcomes, and returns the threads'
    /// states. Each state comes from `start`, and sees its batches in rising order.
    fn visit<S: Send>(
        &self,
        pieces: Pieces,
        start: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, &Cases, &Outcomes) + Sync,
    ) -> Result<Vec<S>, Error> {
        let (job, count) =
            (self.probe().job, self.feed.listed().map_or(self.inputs().count(), |it| it.0));
        let dealt = count.min(pieces.len().saturating_mul(self.piece_cases()));
        let (pieces, deal) = (dealt.div_ceil(self.feed.piece_cases()), pieces.deal());
        let work = |play: &dyn Fn(Sink) -> Result<(), Error>| {
            let (mut state, mut walker) = (start(), self.walker());
            let mut visit = |cases: &Cases, got: &Outcomes| visit(&mut state, cases, got);
            let played = play(&mut |piece| self.walk(piece, &mut walker, &mut visit));
            played.inspect_err(|_| deal.stop()).map(|()| state)
        };
        // A piece is held as operands, as results, and once more on its way.
        let memory = (1 << 20) + self.feed.piece_cases() * 12 * (job.arity() as u64 + 1);
        let threads = (most_workers(self.file, memory) as u64).min(pieces) as usize;
        thread::scope(|scope| {
            let Threads::UpTo(most) = self.feed.threads() else {
                let (full, waiting) = mpsc::sync_channel::<Piece>(1);
                let (used, spare) = mpsc::channel();
                let waiting = Arc::new(Mutex::new(waiting));
                let comparers = (0..threads).map(|_| {
                    let (waiting, used, work) = (waiting.clone(), used.clone(), &work);
                    let take = move || waiting.lock().ok()?.recv().ok();
                    scope.spawn(move || {
                        work(&|sink| {
                            while let Some(mut piece) = take() {
                                sink(&mut piece)?;
                                drop(used.send(piece));
                            }
                            Ok(())
                        })
                    })
                });
                let comparers = comparers.collect();
                drop(waiting);
                let played = self.feed.play(&deal, &mut |piece| {
                    let buffer = spare.try_recv().unwrap_or_else(|_| Piece::new(job));
                    // This fails only after the comparers have, and their error is the one to tell.
                    let sent = full.send(std::mem::replace(piece, buffer));
                    sent.map_err(|_| Error::NothingChecked("the comparison stopped".to_owned()))
                });
                drop(full);
                let states = joined(comparers)?;
                return played.map(|()| states);
            };
            let ask = || work(&|sink| self.feed.play(&deal, sink));
            joined((0..threads.min(most).max(1)).map(|_| scope.spawn(ask)).collect())
        })
    }

    /// Reads a recording that is another shard's, only to learn what it is of.
    pub fn skim(&self) -> Result<(), Error> {
        self.feed.play(&Share::whole(1).all().deal(), &mut |piece| {
            self.has_flags.get_or_init(|| !piece.outcomes.flags.is_empty());
            self.distinct.lock().expect("no holder panics").add(&piece.operands);
            Ok(())
        })
    }

    fn walker(&self) -> Walker<'_> {
        let job = self.probe().job;
        Walker {
            cases: Cases::new(&*self.source, self.reference.as_deref()),
            outcomes: Outcomes::new(job.to()),
            block: (None, Values::new(job)),
        }
    }

    fn walk(
        &self,
        piece: &Piece,
        Walker { cases, outcomes, block }: &mut Walker,
        visit: &mut dyn FnMut(&Cases, &Outcomes),
    ) -> Result<(), Error> {
        let Outcomes { results, flags } = &piece.outcomes;
        if *self.has_flags.get_or_init(|| !flags.is_empty()) == flags.is_empty() {
            return Err(uneven_flags(&self.probe().name));
        }
        piece.outcomes.check_flags().map_err(|(_, problem)| Error::Target {
            place: self.probe().name.clone(),
            source: problem.into(),
        })?;
        if !piece.operands.is_empty() {
            self.distinct.lock().expect("no holder panics").add(&piece.operands);
        }
        let mut left = piece.first..piece.first + results.len() as u64;
        while !left.is_empty() {
            let taken = match piece.operands.is_empty() {
                true => cases.fill_from(self.inputs(), left.clone(), self.file, block)?,
                false => cases.fill_listed((piece.first, &piece.operands), left.clone()),
            };
            let part = (taken.start - piece.first) as usize..(taken.end - piece.first) as usize;
            outcomes.clear();
            outcomes.extend_from(&piece.outcomes, part);
            visit(cases, outcomes);
            left.start = taken.end;
        }
        self.host.advance(results.len() as u64);
        Ok(())
    }
}

impl Course for Trial<'_> {
    fn inputs(&self) -> &Inputs {
        self.feed.inputs()
    }

    fn file(&self) -> Option<&VectorFile> {
        self.file
    }

    fn probes(&self) -> Vec<&Probe> {
        vec![self.probe()]
    }

    fn piece_cases(&self) -> u64 {
        if self.feed.on(self.inputs()).is_some() { self.feed.piece_cases() } else { u64::MAX }
    }

    fn steps(&self, cases: u64) -> u64 {
        cases
    }

    /// A tally is started only when results show whether the probe has flags.
    fn pass<'p>(&self, pieces: Pieces, start: Start<'_, 'p>) -> Result<Vec<Tally<'p>>, Error> {
        // An empty survey ends an inquiry, with no model.
        if !self.feed.can_repeat() {
            return Ok(start());
        }
        let compare = |tally: &mut Option<Tally<'p>>, cases: &Cases, got: &Outcomes| {
            tally.get_or_insert_with(|| start().remove(0)).compare(cases, &got.results, &got.flags);
        };
        let (parts, mut tallies) = (self.visit(pieces, || None, compare)?, start());
        parts.into_iter().flatten().for_each(|part| tallies[0].merge(part));
        Ok(tallies)
    }

    fn timed(&self) -> Vec<Rechecks> {
        vec![self.timed.clone()]
    }

    fn short_batches(&self, saved: &[SavedFailure]) -> Result<Vec<Rechecks>, Error> {
        let Some((lone_cases, mut fetch)) = self.feed.lone_cases()? else { return Ok(Vec::new()) };
        let (probe, inputs, mut cases) = (self.probe(), self.inputs(), self.walker().cases);
        Ok(vec![short_batches::recheck(
            probe, inputs, lone_cases, &mut fetch, &mut cases, &saved[0],
        )?])
    }

    fn pilot(&self, cases: &Inputs, saved: &[SavedFailure]) -> Result<Option<Vec<Counts>>, Error> {
        let Some(feed) = self.feed.on(cases) else { return Ok(None) };
        let bare = Probe { keep: Keep::default(), ..self.probe().clone() };
        let trial = Trial::new(&bare, &*feed, None, self.host)?;
        let pieces = Share::whole(cases.count().div_ceil(feed.piece_cases())).all();
        let tally = trial
            .pass(pieces, &|| vec![Tally::new(trial.probe()).saving_to(saved[0].clone())])?
            .remove(0);
        if *self.has_flags.get_or_init(|| trial.probe().flags) != trial.probe().flags {
            return Err(uneven_flags(&self.probe().name));
        }
        Ok(Some(vec![tally.counts]))
    }

    fn scope(&self) -> Scope {
        match self.feed.listed() {
            Some((count, operands)) => {
                let distinct = self.distinct.lock().expect("no holder panics");
                Scope::listed(self.probe().job, count, operands, &distinct)
            }
            None => Scope::of(self.inputs()),
        }
    }
}

pub(crate) fn uneven_flags(target: &str) -> Error {
    let source = "it gave flags for some cases and not for others".into();
    Error::Target { place: target.to_owned(), source }
}
