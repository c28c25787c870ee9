//! Makes the blocks of a set, and checks them against MPFR and the published digests.

use std::ops::Range;

use allbits_float::{Batch, Format, Inputs, Job, Rules, Source, Values, digest};
use allbits_vectors::{BlockEncoder, Content, Derivation, Digester, Header, published};
use rayon::prelude::*;

use crate::Oracle;

/// Sets of up to this many cases come straight from MPFR.
const LARGEST_DIRECT: u64 = 1 << 20;
/// In a set that uses the fast path, MPFR checks one case in each interval of this many.
const CHECK_INTERVAL: u64 = 1 << 13;
/// The number of cases that a thread takes at a time, in a set that comes straight from MPFR.
const DIRECT_PIECE: usize = 512;

/// Why a file was not written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum GenerateError {
    #[error(transparent)]
    File(#[from] allbits_vectors::Error),
    #[error(
        "{job}: the fast path and MPFR disagree on {operands}; this is a fault in allbits or in this machine"
    )]
    Disagreement { job: Job, operands: String },
    #[error(
        "{job}: the values from case {first} on differ from the published digest; this is a fault in allbits or in this machine"
    )]
    NotAsPublished { job: Job, first: u64 },
}

/// Makes the blocks of one set.
pub struct Generator {
    header: Header,
    source: Box<dyn Source>,
    /// The published digests of the values, if the file holds values and the set has such digests.
    published: Option<Vec<u64>>,
}

/// One block as it is stored, and the digest of its values.
pub struct Block {
    pub(crate) cases: Range<u64>,
    digest: u64,
    /// The bytes that go into the file.
    pub payload: Vec<u8>,
}

/// A note for the header of a file whose answers have changed since version 0.1.0. A finished file
/// is kept if it has the header that would be written, so the header has to differ.
fn correction(job: Job, content: &Content) -> &'static str {
    let changed = |rules: &Rules| rules.saturate || rules.profile.row().scales_by_magnitude;
    match content {
        Content::Digests(rules) if job.to() == Format::E8M0 && rules.iter().any(changed) => {
            "; zero saturates to 2^-127"
        }
        _ => "",
    }
}

impl Generator {
    /// A generator that uses MPFR for a small set, and for a large one the fast path, checked on a sample.
    pub fn new(inputs: Inputs, content: Content) -> Self {
        let (job, cases) = (inputs.job(), inputs.count());
        let (source, method, mpfr_cases) = match cases {
            ..=LARGEST_DIRECT => (Box::new(Oracle::new(job)) as _, Oracle::DERIVATION, cases),
            _ => (crate::fastest(job), crate::derivation(job), cases.div_ceil(CHECK_INTERVAL)),
        };
        let published =
            (content == Content::Values).then(|| published::value_digests(&inputs)).flatten();
        let derivation = Derivation {
            method: method.to_owned() + correction(job, &content),
            mpfr_version: crate::mpfr_version(),
            mpfr_cases,
        };
        Self { header: Header { inputs, content, derivation }, source, published }
    }

    /// The header that the file will have.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// How many blocks of values one published digest covers, or 1 if there are none.
    pub(crate) fn blocks_checked_together(&self) -> u64 {
        self.published.as_ref().map_or(1, |_| digest::BLOCK_CASES / Content::Values.block_cases())
    }

    /// Adds a block's digest to `total`. Where a published digest ends, compares `total` with it.
    pub(crate) fn check_published(
        &self,
        block: &Block,
        total: &mut u64,
    ) -> Result<(), GenerateError> {
        let Some(digests) = &self.published else { return Ok(()) };
        *total = total.wrapping_add(block.digest);
        let number = block.cases.start / digest::BLOCK_CASES;
        let end = block.cases.end;
        let is_last = end.is_multiple_of(digest::BLOCK_CASES) || end == self.header.inputs.count();
        if is_last && digests[number as usize] != std::mem::take(total) {
            let job = self.source.job();
            let first = number * digest::BLOCK_CASES;
            return Err(GenerateError::NotAsPublished { job, first });
        }
        Ok(())
    }

    /// Computes, checks and encodes the block of these cases.
    pub fn block(&self, cases: Range<u64>) -> Result<Block, GenerateError> {
        let inputs = &self.header.inputs;
        let mut digest = 0_u64;
        let payload = match &self.header.content {
            Content::Values => {
                let mut encoder = BlockEncoder::new(inputs, (cases.end - cases.start) as usize);
                self.for_each_batch(cases.clone(), |first, batch, values| {
                    encoder.push(batch, values);
                    if self.published.is_some() {
                        digest = digest.wrapping_add(digest::of_values(first, values));
                    }
                })?;
                encoder.finish()
            }
            Content::Digests(rules) => {
                let mut digester = Digester::new(&*self.source, rules);
                self.for_each_batch(cases.clone(), |first, batch, values| {
                    digester.push(first, batch, values)
                })?;
                digester.finish().to_bytes()
            }
        };
        Ok(Block { cases, digest, payload })
    }

    /// Visits each batch in order, with the index of its first case and its values.
    fn for_each_batch(
        &self,
        cases: Range<u64>,
        mut visit: impl FnMut(u64, &Batch, &Values),
    ) -> Result<(), GenerateError> {
        let inputs = &self.header.inputs;
        let job = self.source.job();
        if inputs.count() <= LARGEST_DIRECT {
            self.evaluate_in_parallel(cases)
                .iter()
                .for_each(|(first, batch, values)| visit(*first, batch, values));
            return Ok(());
        }
        let mut values = Values::new(job);
        let mut sample = MpfrSample::new(inputs);
        inputs.for_each_batch(cases, |first, batch| {
            self.source.evaluate(batch, &mut values);
            sample.take_from(first, batch, &values);
            visit(first, batch, &values);
        });
        sample.check()
    }

    /// Evaluates a small set, which is a single block, by sharing that block among the threads.
    fn evaluate_in_parallel(&self, cases: Range<u64>) -> Vec<(u64, Batch, Values)> {
        let starts: Vec<u64> = cases.clone().step_by(DIRECT_PIECE).collect();
        let piece = |start: u64| {
            let mut batches = Vec::new();
            self.header.inputs.for_each_batch(
                start..cases.end.min(start + DIRECT_PIECE as u64),
                |first, batch| {
                    let mut values = Values::new(batch.job());
                    self.source.evaluate(batch, &mut values);
                    batches.push((first, batch.clone(), values));
                },
            );
            batches
        };
        starts.into_par_iter().flat_map_iter(piece).collect()
    }
}

/// The cases of one block that MPFR checks, with the values that the fast path gave them.
struct MpfrSample<'a> {
    inputs: &'a Inputs,
    batch: Batch,
    claimed: Values,
}

impl<'a> MpfrSample<'a> {
    fn new(inputs: &'a Inputs) -> Self {
        Self { inputs, batch: Batch::new(inputs.job()), claimed: Values::new(inputs.job()) }
    }

    fn take_from(&mut self, first: u64, batch: &Batch, values: &Values) {
        let end = first + batch.len() as u64;
        for interval in first / CHECK_INTERVAL..end.div_ceil(CHECK_INTERVAL) {
            let start = interval * CHECK_INTERVAL;
            let chosen =
                start + digest::hash(interval, 1) % CHECK_INTERVAL.min(self.inputs.count() - start);
            if (first..end).contains(&chosen) {
                let index = (chosen - first) as usize;
                self.batch.push_from(batch, index);
                self.claimed.extend_from(values, index..index + 1);
            }
        }
    }

    fn check(self) -> Result<(), GenerateError> {
        let job = self.inputs.job();
        let mut right = Values::new(job);
        Oracle::new(job).evaluate(&self.batch, &mut right);
        match (0..right.len()).find(|&index| right.get(index) != self.claimed.get(index)) {
            Some(index) => Err(GenerateError::Disagreement {
                job,
                operands: self.batch.get(index).to_string(),
            }),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests;
