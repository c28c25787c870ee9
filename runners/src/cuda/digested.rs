//! Checks a large set by its digests, and looks closer only at the blocks that differ.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use allbits_float::digest::BLOCK_CASES;
use allbits_float::{InputKind, Inputs, Rules, Source, Values};
use allbits_vectors::VectorFile;
use allbits_vectors::{BlockDigest, Digester, published};
use rayon::prelude::*;

use super::fetch::{Fetcher, Placed};
use super::kernel::RUN;
use crate::course::{self, Course};
use crate::diagnosis::Start;
use crate::shard::{Pieces, SavedFailure, Way};
use crate::sweep::Sweep;
use crate::tally::{Closer, Counts};
use crate::{Check, Error, Host, Probe, Tally, Task};

/// The blocks of one launch, which takes some milliseconds.
const STRETCH: usize = 256;
const SAMPLE_CASES: u64 = 1 << 14;

/// Whether a task can and should be checked in this way. Digests do not see the bits of a NaN.
pub(super) fn suits(task: &Task<Placed>) -> bool {
    let row_cases = task.inputs.spans().iter().map(|span| span.count()).rfind(|&count| count > 1);
    task.inputs.kind() == InputKind::All
        && !task.inputs.has_gap()
        && task.inputs.count() > BLOCK_CASES
        && row_cases.is_some_and(|cases| cases % u128::from(RUN) == 0)
        && task.file.is_none()
        && task.probes.iter().all(|(probe, _)| !probe.nan_bits)
}

/// The right digests of a task's probes.
struct Expected<'a> {
    inputs: &'a Inputs,
    /// For each probe.
    published: Vec<Option<Vec<BlockDigest>>>,
    /// The rules of the others, each once.
    unpublished: Vec<Rules>,
    source: Box<dyn Source>,
}

impl<'a> Expected<'a> {
    fn new(task: &'a Task<Placed>, host: &dyn Host) -> Result<Self, Error> {
        let (inputs, rules) = (&task.inputs, task.probes.iter().map(|(probe, _)| probe.rules));
        let published: Vec<_> =
            rules.clone().map(|rules| published::digests(inputs, rules)).collect();
        let missing =
            rules.zip(&published).filter_map(|(rules, found)| found.is_none().then_some(rules));
        let unpublished = BTreeSet::from_iter(missing).into_iter().collect();
        Ok(Self { inputs, published, unpublished, source: host.source(inputs.job())? })
    }

    /// The digest of some cases under each of the unpublished rules.
    fn compute(&self, cases: Range<u64>) -> Vec<BlockDigest> {
        let mut digester = Digester::new(&*self.source, &self.unpublished);
        let mut values = Values::new(self.inputs.job());
        if !self.unpublished.is_empty() {
            self.inputs.for_each_batch(cases, |first, batch| {
                self.source.evaluate(batch, &mut values);
                digester.push(first, batch, &values);
            });
        }
        digester.finish().answers
    }
}

/// Offers the digests that the host will have to compute for an estimate of their cost.
pub(super) fn sample(task: &Task<Placed>, host: &dyn Host) {
    if let Some(expected) = Expected::new(task, host).ok().filter(|all| !all.unpublished.is_empty())
    {
        host.sample(task.own_cases(), SAMPLE_CASES, &mut |piece| {
            let first = piece.start * task.ledger.shards();
            expected.compute(first..first + SAMPLE_CASES);
            Ok(())
        });
    }
}

struct Digested<'t, 'a> {
    task: &'t Task<Placed<'a>>,
    expected: Expected<'t>,
    /// For each probe alone.
    sweeps: Vec<Sweep<'t, Placed<'t>, Fetcher>>,
    /// The digest of the results that one of those has fetched.
    fetched: &'t AtomicU64,
    host: &'t dyn Host,
}

pub(super) fn checks<'a>(task: &Task<Placed<'a>>, host: &dyn Host) -> Result<Vec<Check>, Error> {
    let fetched = AtomicU64::new(0);
    let alone = |(probe, placed): &(Probe, Placed<'a>)| Task {
        inputs: task.inputs.clone(),
        file: None,
        probes: vec![(probe.clone(), Placed { digest: Some(&fetched), ..*placed })],
        ledger: task.ledger.clone(),
    };
    let (expected, tasks) =
        (Expected::new(task, host)?, task.probes.iter().map(alone).collect::<Vec<_>>());
    let sweeps = tasks.iter().map(|task| Sweep::new(task, host)).collect::<Result<_, _>>()?;
    course::checks(
        &Digested { task, expected, sweeps, fetched: &fetched, host },
        &task.ledger,
        host,
    )
}

impl Digested<'_, '_> {
    fn cases(&self, blocks: &[u64]) -> Range<u64> {
        let end = (blocks[blocks.len() - 1] + 1) * BLOCK_CASES;
        blocks[0] * BLOCK_CASES..end.min(self.task.inputs.count())
    }

    /// Compares one block of one probe case by case, and gives the digest of its results too.
    fn fetch<'p>(
        &self,
        at: usize,
        block: u64,
        start: Start<'_, 'p>,
    ) -> Result<(Tally<'p>, u64), Error> {
        let (sweep, cases) = (&self.sweeps[at], self.cases(&[block]));
        let pieces = cases.start / sweep.piece_cases()..cases.end.div_ceil(sweep.piece_cases());
        let tally = sweep.pass(Pieces::range(pieces), &|| vec![start().swap_remove(at)])?.remove(0);
        Ok((tally, self.fetched.swap(0, Ordering::Relaxed)))
    }

    fn compare<'p>(
        &self,
        blocks: &[u64],
        tallies: &mut [Tally<'p>],
        start: Start<'_, 'p>,
    ) -> Result<(), Error> {
        let Self { task, expected, .. } = self;
        let computed: Vec<_> =
            blocks.par_iter().map(|&block| expected.compute(self.cases(&[block]))).collect();
        for (at, (tally, (probe, Placed { device, row, .. }))) in
            tallies.iter_mut().zip(&task.probes).enumerate()
        {
            let column = expected.unpublished.binary_search(&probe.rules);
            let right = |index: usize| match &expected.published[at] {
                Some(all) => all[blocks[index] as usize].results,
                None => computed[index][column.expect("its rules are among them")].results,
            };
            let (saved, mut got) = (tally.saved(), Vec::new());
            for neighbours in blocks.chunk_by(|one, next| one + 1 == *next) {
                let first = got.len();
                got.extend(device.digests(row, &task.inputs, self.cases(neighbours))?);
                let differing = (first..got.len()).filter(|&index| got[index] != right(index));
                saved.save_digests(
                    &differing.map(|index| (blocks[index], got[index])).collect::<Vec<_>>(),
                );
            }
            for (index, (&block, got)) in blocks.iter().zip(got).enumerate() {
                let differs = got != right(index);
                if differs || tally.has_model() {
                    let (more, again) = self.fetch(at, block, start)?;
                    tally.merge(more);
                    tally.add_closer(Closer { blocks: differs.into(), changed: again != got });
                } else {
                    let Range { start, end } = self.cases(&[block]);
                    tally.agree(end - start);
                    self.host.advance(self.sweeps[at].steps(end - start));
                }
                let changed = saved.take_digest(block).is_some_and(|first| first != got);
                tally.add_closer(Closer { blocks: 0, changed });
            }
        }
        Ok(())
    }
}

impl Course for Digested<'_, '_> {
    fn inputs(&self) -> &Inputs {
        &self.task.inputs
    }

    fn file(&self) -> Option<&VectorFile> {
        None
    }

    fn probes(&self) -> Vec<&Probe> {
        self.task.probes.iter().map(|(probe, _)| probe).collect()
    }

    fn piece_cases(&self) -> u64 {
        BLOCK_CASES
    }

    fn steps(&self, cases: u64) -> u64 {
        self.task.steps(cases)
    }

    fn pass<'p>(&self, pieces: Pieces, start: Start<'_, 'p>) -> Result<Vec<Tally<'p>>, Error> {
        let (mut tallies, blocks) = (start(), pieces.numbers().collect::<Vec<_>>());
        if !tallies[0].is_repeat() {
            blocks
                .chunks(STRETCH)
                .try_for_each(|blocks| self.compare(blocks, &mut tallies, start))?;
            return Ok(tallies);
        }
        for (at, tally) in tallies.iter_mut().enumerate() {
            for &block in &blocks {
                if tally.has_model() {
                    tally.merge(self.fetch(at, block, start)?.0);
                } else {
                    self.host.advance(self.sweeps[at].steps(BLOCK_CASES));
                }
            }
        }
        Ok(tallies)
    }

    fn pilot(&self, cases: &Inputs, saved: &[SavedFailure]) -> Result<Option<Vec<Counts>>, Error> {
        Sweep::<_, Fetcher>::new(self.task, self.host)?.pilot(cases, saved)
    }

    fn is_quick(&self) -> bool {
        true
    }

    fn ways(&self) -> Vec<Way> {
        let way = |digests: &Option<_>| Way::Digests { published: digests.is_some() };
        self.expected.published.iter().map(way).collect()
    }
}
