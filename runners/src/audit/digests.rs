//! Checks a large set by a digest of each block, and fetches only the blocks whose digests are wrong.

use std::collections::BTreeSet;
use std::ops::Range;

use allbits_float::digest::{self, BLOCK_CASES};
use allbits_float::{Answers, Inputs, Rules, Values};
use allbits_vectors::{BlockDigest, Digester, published};
use rayon::prelude::*;

use super::first_pass::FirstPassSetup;
use super::task::TaskRun;
use crate::compare::Example;
use crate::diagnosis::{Diagnosis, ModelPassResult};
use crate::engine::{ChunkQueue, Engine, Observer, RunBatch};
use crate::error::Error;
use crate::host::{Host, Oracle};
use crate::plan::Task;
use crate::shard::PartialResult;

/// How many blocks the target digests in one call, which takes a GPU some milliseconds.
const BLOCKS_PER_CALL: usize = 256;
/// How many cases are digested at a time to estimate how long the expected digests take.
const SAMPLE_CASES: u64 = 1 << 14;

/// The right digests for the probes of a task.
pub(super) struct ExpectedDigests<'a> {
    inputs: &'a Inputs,
    oracle: &'a Oracle,
    /// For each probe, the published digest of each block, if there are any for its rules.
    published: Vec<Option<Vec<BlockDigest>>>,
    /// The distinct rules, in order, of the probes that have no published digests.
    unpublished: Vec<Rules>,
}

impl<'a> ExpectedDigests<'a> {
    pub fn new(task: &'a Task, oracle: &'a Oracle) -> Self {
        let rules = task.probes.iter().map(|probe| probe.rules);
        let published: Vec<_> =
            rules.clone().map(|rules| published::digests(&task.inputs, rules)).collect();
        let missing =
            rules.zip(&published).filter_map(|(rules, found)| found.is_none().then_some(rules));
        let unpublished = BTreeSet::from_iter(missing).into_iter().collect();
        Self { inputs: &task.inputs, oracle, published, unpublished }
    }

    /// The digest of some cases under each of the unpublished rules.
    fn compute(&self, cases: Range<u64>) -> Vec<BlockDigest> {
        let mut digester = Digester::new(&*self.oracle.source, &self.unpublished);
        let mut values = Values::new(self.inputs.job());
        if !self.unpublished.is_empty() {
            self.inputs.for_each_batch(cases, |first, batch| {
                self.oracle.source.evaluate(batch, &mut values);
                digester.push(first, batch, &values);
            });
        }
        digester.finish().answers
    }

    /// Lets the host time the digests that have to be computed, which take far longer than the target.
    pub fn estimate_time(&self, shards: u64, host: &dyn Host) {
        if !self.unpublished.is_empty() {
            host.sample(self.inputs.count() / shards, SAMPLE_CASES, &mut |cases| {
                let first = cases.start * shards;
                self.compute(first..first + SAMPLE_CASES);
                Ok(())
            });
        }
    }
}

/// Makes the passes of a task whose method is [`crate::Method::Digests`].
pub(super) struct DigestPass<'a> {
    run: &'a TaskRun<'a>,
    expected: ExpectedDigests<'a>,
    /// For each probe, an engine that fetches only its results.
    engines: Vec<Engine<'a>>,
}

/// Wraps an observer of a single probe, and also digests the results that it sees.
struct Digesting<O> {
    inner: O,
    digest: u64,
}

impl<O: Observer> Observer for Digesting<O> {
    fn observe(&mut self, batch: &RunBatch) {
        self.inner.observe(batch);
        if let Some(outcomes) = batch.outcomes(0) {
            let results = outcomes.results.clone();
            let got = Answers { marks: vec![0; results.len()], results };
            let to = batch.chunk.inputs.job().to();
            let more = digest::of_results(to, batch.expected.first(), &got);
            self.digest = self.digest.wrapping_add(more);
        }
    }

    fn merge(&mut self, other: Self) {
        self.inner.merge(other.inner);
        self.digest = self.digest.wrapping_add(other.digest);
    }
}

impl<'a> DigestPass<'a> {
    pub fn new(run: &'a TaskRun<'a>, oracle: &'a Oracle) -> Self {
        let engine = |probe| {
            let mut engine = Engine::new(run.target, &run.task.only(probe), run.request, oracle);
            engine.report_progress_to(Some(run.host));
            engine
        };
        Self {
            run,
            expected: ExpectedDigests::new(run.task, oracle),
            engines: (0..run.task.probes.len()).map(engine).collect(),
        }
    }

    /// Whether a probe's digests are compared with published ones.
    pub fn is_published(&self, probe: usize) -> bool {
        self.expected.published[probe].is_some()
    }

    /// The cases of consecutive blocks.
    fn cases(&self, blocks: &[u64]) -> Range<u64> {
        let end = (blocks[blocks.len() - 1] + 1) * BLOCK_CASES;
        blocks[0] * BLOCK_CASES..end.min(self.run.task.inputs.count())
    }

    /// Runs one probe on one block case by case.
    fn fetch<O: Observer>(
        &mut self,
        probe: usize,
        block: u64,
        new_observer: impl Fn() -> O + Sync,
    ) -> Result<O, Error> {
        let chunk_cases = self.engines[probe].schedule().chunk_cases;
        let chunks = ChunkQueue::of_cases(&self.run.task.inputs, chunk_cases, self.cases(&[block]));
        self.engines[probe].run(&chunks, new_observer)
    }

    /// Adds the shard's blocks at `positions` to each probe's result. `engine` has all the probes.
    pub fn first_pass(
        &mut self,
        engine: &mut Engine<'_>,
        positions: Range<u64>,
        setup: &FirstPassSetup,
        results: &mut [PartialResult],
    ) -> Result<(), Error> {
        let TaskRun { task, state, host, .. } = self.run;
        let all: Vec<_> = state.chunks.numbers(positions).collect();
        for blocks in all.chunks(BLOCKS_PER_CALL) {
            let cases: Vec<_> = blocks.iter().map(|&block| self.cases(&[block])).collect();
            let expected = &self.expected;
            let computed: Vec<_> =
                cases.par_iter().map(|cases| expected.compute(cases.clone())).collect();
            for (probe, result) in results.iter_mut().enumerate() {
                let column = self.expected.unpublished.binary_search(&task.probes[probe].rules);
                let right = |index: usize| match &self.expected.published[probe] {
                    Some(all) => all[blocks[index] as usize].results,
                    None => computed[index][column.expect("unpublished rules are listed")].results,
                };
                let right: Vec<_> = (0..blocks.len()).map(right).collect();
                let mut got = Vec::new();
                for neighbours in blocks.chunk_by(|one, next| one + 1 == *next) {
                    let first = got.len();
                    let cases = self.cases(neighbours);
                    got.extend(engine.session()?.digests(probe, &task.inputs, cases)?);
                    let wrong = (first..got.len()).filter(|&index| got[index] != right[index]);
                    let wrong: Vec<_> = wrong.map(|index| (blocks[index], got[index])).collect();
                    state.save_digests(probe, &wrong);
                }

                let save = |_, example: &Example| state.save_failure(probe, Some(example));
                for (index, &block) in blocks.iter().enumerate() {
                    let is_wrong = got[index] != right[index];
                    let mut varies = false;
                    // A guessed model has to be checked on the right results too.
                    if is_wrong || setup.guesses[probe].is_some() {
                        let fetched = self.fetch(probe, block, || Digesting {
                            inner: setup.observer(probe, 0, &save),
                            digest: 0,
                        })?;
                        result.merge(fetched.inner.into_result());
                        result.digests.fetched_blocks += u64::from(is_wrong);
                        varies = fetched.digest != got[index];
                    } else {
                        result.counts.cases += cases[index].end - cases[index].start;
                        host.advance(cases[index].end - cases[index].start);
                    }
                    varies |=
                        state.take_digest(probe, block).is_some_and(|first| first != got[index]);
                    if varies {
                        result.digests.varies = true;
                        state.save_failure(probe, None);
                    }
                }
            }
        }
        Ok(())
    }

    /// Fetches the blocks at `positions` for each probe that has a model to check.
    pub fn model_pass(
        &mut self,
        positions: Range<u64>,
        diagnosis: &Diagnosis,
    ) -> Result<Vec<ModelPassResult>, Error> {
        let mut results = vec![ModelPassResult::default(); self.engines.len()];
        for (probe, result) in results.iter_mut().enumerate() {
            for block in self.run.state.chunks.numbers(positions.clone()) {
                if diagnosis.has_model(probe) {
                    let pass = self.fetch(probe, block, || diagnosis.observer(probe, 0))?;
                    result.merge(pass.into_result());
                } else {
                    self.run.host.advance(BLOCK_CASES);
                }
            }
        }
        Ok(results)
    }
}
