//! Runs small samples of a task before its first pass. Their failures count against the check too.

use rayon::prelude::*;

use super::digests::ExpectedDigests;
use super::task::TaskRun;
use crate::compare::{Checker, Occasion, Rechecker, Rechecks};
use crate::diagnosis::Prepass;
use crate::engine::{Chunk, ChunkQueue, Engine, Observer};
use crate::error::Error;
use crate::plan::{Method, Task};
use crate::shard::PartialResult;
use crate::target::Access;

/// A task with fewer cases than this is over before an estimate of its time would be of use.
const ESTIMATED_FROM: u64 = 1 << 28;

impl TaskRun<'_> {
    /// Lets the host time a few chunks of a long task, so that it can say how long the audit will take.
    pub fn estimate_time(&mut self) -> Result<(), Error> {
        let Self { target, task, request, host, .. } = *self;
        let is_wanted = match task.method {
            Method::Cases => {
                self.own_cases() >= ESTIMATED_FROM && target.access() == Access::Random
            }
            method => method == Method::Digests,
        };
        // A task without answers is skipped or refused when its turn comes.
        let Some(Ok(oracle)) = is_wanted.then(|| task.oracle(host)) else { return Ok(()) };
        let shards = request.split.shards();
        if task.method == Method::Digests {
            ExpectedDigests::new(task, &oracle).estimate_time(shards, host);
            return Ok(());
        }
        let save = self.state.on_failure();
        let rechecker = |(index, probe)| Rechecker::new(index, probe, &save);
        let mut recheckers: Vec<_> = task.probes.iter().enumerate().map(rechecker).collect();
        let mut engine = Engine::new(target, task, request, &oracle);
        let mut outcome = Ok(());
        let chunk_cases = self.state.chunks.chunk_cases;
        host.sample(self.own_cases(), chunk_cases, &mut |cases| {
            // A shard's cases are spread over the whole set.
            let start = cases.start * shards;
            let cases = start..task.inputs.count().min(start + chunk_cases);
            let chunk = Chunk { file: task.file.as_deref(), ..Chunk::new(&task.inputs, cases) };
            if outcome.is_ok() {
                outcome = engine.run_here(&chunk, |batch| recheckers.observe(batch));
            }
            Ok(())
        });
        let counts = recheckers.into_iter().map(|rechecker| rechecker.counts);
        self.timed = counts.map(|counts| counts.into_rechecks(Occasion::Sample)).collect();
        outcome
    }

    /// Runs the pre-pass, if it is of any use. Only `prepass` and `rechecks` are set in the results.
    pub fn prepass(&self, engine: &mut Engine) -> Result<Vec<PartialResult>, Error> {
        let Self { target, task, request, host, .. } = *self;
        let is_wanted = match task.method {
            Method::Cases => target.access() == Access::Random,
            // A pass by digests is so quick that a pre-pass would slow it down noticeably.
            Method::Digests => request.split.is_split(),
            Method::CrossCheck => false,
        };
        let mut results = vec![PartialResult::default(); task.probes.len()];
        let prepass = is_wanted.then(|| Prepass::new(&task.inputs, &request.split)).flatten();
        let Some(prepass @ Prepass { cases, .. }) = &prepass else { return Ok(results) };
        let schedule = target.schedule(&Task::new(cases.clone(), task.probes.clone()), 1);
        let save = self.state.on_failure();
        let mut run = || {
            let chunks = ChunkQueue::of_cases(cases, schedule.chunk_cases, 0..cases.count());
            engine.run(&chunks, || Checker::for_each(&task.probes, &save))
        };
        let first = run()?;
        // A baseline may excuse the failures, but only if they are the same every time.
        if first.iter().any(|checker| checker.counts.failures() > 0) {
            for ((result, first), again) in results.iter_mut().zip(&first).zip(run()?) {
                let rechecks = &mut result.rechecks;
                *rechecks = Rechecks::of_sample(&first.counts);
                rechecks.merge(Rechecks::of_sample(&again.counts));
                rechecks.varies =
                    rechecks.failures.is_some() && first.counts.digest != again.counts.digest;
            }
        }
        let each = results.par_iter_mut().zip(self.probes_as_run(engine)).zip(first);
        each.for_each(|((result, probe), first)| {
            result.prepass = prepass.result(&probe, first.counts, host)
        });
        Ok(results)
    }
}
