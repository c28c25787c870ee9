//! Cuts a session's results into batches, and pairs each batch with its expected answers.

use std::cell::{Cell, Ref};

use allbits_float::simd::vectorised;
use allbits_float::{Answers, Batch, Flags, Patterns, Rules, Values};

use super::{Chunk, ExpectedBatch};
use crate::error::Error;
use crate::host::Oracle;
use crate::target::{Outcomes, Results, batch_end};

/// One batch of cases, with its expected answers and the results of every probe.
pub(crate) struct RunBatch<'a> {
    /// The chunk that the batch is part of.
    pub chunk: &'a Chunk<'a>,
    pub expected: &'a ExpectedBatch<'a>,
    outcomes: &'a [Outcomes],
    buffer_of: &'a [usize],
    /// For each buffer, the rules under which it has been found to be right in every bit.
    right_under: &'a [Cell<Option<Rules>>],
}

/// One probe's results for a batch, beside the answers that they are compared with.
#[derive(Clone, Copy)]
pub(crate) struct ComparedBatch<'a> {
    pub expected: &'a ExpectedBatch<'a>,
    /// The right answers under the probe's rules, or the answers that a fault model predicts.
    pub want: &'a Answers,
    pub results: &'a Patterns,
    /// The probe's flags, if it returns any.
    pub flags: Option<&'a [u8]>,
}

impl<'a> RunBatch<'a> {
    /// A probe's outcomes. They are missing only if its target failed before it got to this batch.
    pub fn outcomes(&self, probe: usize) -> Option<&'a Outcomes> {
        Some(&self.outcomes[self.buffer_of[probe]]).filter(|outcomes| !outcomes.results.is_empty())
    }

    /// Calls `look` on a probe's results beside the right answers under `rules`, if it has any.
    pub fn compared<R>(
        &self,
        probe: usize,
        rules: Rules,
        look: impl FnOnce(&ComparedBatch) -> R,
    ) -> Option<R> {
        let Outcomes { results, flags } = self.outcomes(probe)?;
        let want: Ref<Answers> = self.expected.answers(rules);
        let flags = (!flags.is_empty()).then_some(&flags[..]);
        Some(look(&ComparedBatch { expected: self.expected, want: &want, results, flags }))
    }

    /// Whether every bit of a probe's results and flags is that of the answers, as is nearly
    /// always so. Probes that share a buffer and equivalent rules share one comparison.
    pub fn is_identical(&self, probe: usize, rules: Rules) -> bool {
        let known = &self.right_under[self.buffer_of[probe]];
        let effective = Some(self.expected.effective_rules(rules));
        if known.get() != effective
            && self.compared(probe, rules, |batch| batch.is_identical()) == Some(true)
        {
            known.set(effective);
        }
        known.get() == effective
    }
}

impl ComparedBatch<'_> {
    /// Whether every bit of the results and the flags is that of `want`.
    pub fn is_identical(&self) -> bool {
        assert_eq!(self.results.len(), self.want.len(), "a session gives one result for each case");
        let has_same_flags = |flags: &[u8]| {
            let differing = vectorised(
                #[inline(always)]
                || {
                    flags
                        .iter()
                        .zip(&self.want.marks)
                        .fold(0, |any, (got, want)| any | (got ^ want))
                },
            );
            differing & Flags::ALL.0 == 0
        };
        self.want.results == *self.results && self.flags.is_none_or(has_same_flags)
    }
}

/// One thread's buffers.
pub(super) struct Batcher<'a> {
    expected: ExpectedBatch<'a>,
    /// The number and the values of the block of a vector file that was read last.
    block: (Option<u64>, Values),
    /// One batch of each buffer, when a session has returned several batches at once.
    parts: Vec<Outcomes>,
    right_under: Vec<Cell<Option<Rules>>>,
    /// The buffers for the next call of a session.
    pub spare: Option<Results>,
    /// How many observed cases the host has yet to be told of.
    pub unreported: u64,
}

impl<'a> Batcher<'a> {
    pub fn new(oracle: &'a Oracle, probes: usize) -> Self {
        let job = oracle.source.job();
        Self {
            expected: ExpectedBatch::new(&*oracle.source, oracle.reference.as_deref()),
            block: (None, Values::new(job)),
            parts: vec![Outcomes::new(job.to()); probes],
            right_under: vec![Cell::new(None); probes],
            spare: None,
            unreported: 0,
        }
    }

    /// Visits each batch of `results`, whose first case has the index `first`. Returns how many
    /// cases there were.
    pub fn visit_batches(
        &mut self,
        chunk: &Chunk,
        first: u64,
        results: &mut Results,
        visit: &mut dyn FnMut(&RunBatch),
    ) -> Result<u64, Error> {
        let mut done = 0;
        // A batch ends where any probe's results do, so that each probe has all of it or none.
        while let Some(limit) = results.lengths().filter(|&length| length > done).min() {
            let part = done..done + self.load_expected(chunk, first, done..limit, results)?;
            let is_whole = results.lengths().all(|length| part == (0..length));
            if !is_whole {
                for (own, all) in self.parts.iter_mut().zip(&results.outcomes) {
                    own.clear();
                    if part.end <= all.results.len() {
                        own.extend_from(all, part.clone());
                    }
                }
            }
            self.right_under.iter().for_each(|rules| rules.set(None));
            visit(&RunBatch {
                chunk,
                expected: &self.expected,
                outcomes: if is_whole { &results.outcomes } else { &self.parts },
                buffer_of: &results.buffer_of,
                right_under: &self.right_under,
            });
            done = part.end;
        }
        Ok(done as u64)
    }

    /// Loads the operands and exact values of the first batch within `part` of `results`, and
    /// returns its length.
    fn load_expected(
        &mut self,
        chunk: &Chunk,
        first: u64,
        part: std::ops::Range<usize>,
        results: &mut Results,
    ) -> Result<usize, Error> {
        let start = first + part.start as u64;
        let border = if results.is_listed { start + Batch::LIMIT as u64 } else { batch_end(start) };
        let mut end = border.min(first + part.end as u64);
        let mut stored = None;
        if let Some(file) = chunk.file.filter(|_| !results.is_listed) {
            let number = start / file.block_cases(0).end;
            let (held, values) = &mut self.block;
            if held.replace(number) != Some(number) {
                file.read_block(number, values)?;
            }
            let block = file.block_cases(number);
            end = end.min(block.end);
            stored = Some((&*values, (start - block.start) as usize));
        }
        let operands = &mut results.operands;
        let part = part.start..(end - first) as usize;
        self.expected.load(chunk.offset + start, stored, |batch| match operands.len() {
            0 => chunk.inputs.fill(start..end, batch),
            // Swapping keeps what the batch knows about its operands, which speeds up the answers.
            all if part == (0..all) => std::mem::swap(batch, operands),
            _ => {
                batch.clear();
                batch.extend_from(operands, part);
            }
        });
        Ok(self.expected.batch().len())
    }
}
