//! Counts the cases in each class.

use std::ops::Range;

use allbits_float::{Batch, Classifier, Corner, Inputs, Job, OperandClass, Rules, Source};
use allbits_vectors::parallel::{self, Allowance};
use anyhow::Result;

use crate::cli::cost::Cost;
use crate::cli::progress;

const PIECE_CASES: u64 = 1 << 16;
/// A few batches and a census.
const PIECE_BYTES: usize = 2 << 20;

/// The cases in one class.
#[derive(Clone, Default)]
pub struct Members {
    pub count: u64,
    /// The index of the first, and a batch of it alone.
    pub first: Option<(u64, Batch)>,
}

/// The classes of some consecutive cases.
pub struct Census {
    pub cases: u64,
    /// In the order of [`Corner::ALL`].
    pub corners: Vec<Members>,
    /// By the numbers of [`OperandClass::crossed`].
    pub operands: Vec<Members>,
}

impl Census {
    pub fn new(job: Job) -> Self {
        let arity = if OperandClass::suits(job) { job.arity() } else { 0 };
        Self {
            cases: 0,
            corners: vec![Members::default(); Corner::ALL.len()],
            operands: vec![Members::default(); OperandClass::ALL.len().pow(arity as u32)],
        }
    }

    /// Counts the next cases.
    pub fn add(&mut self, classifier: &mut Classifier, batch: &Batch) {
        for (index, classes) in classifier.classify(batch).iter().enumerate() {
            let join = |members: &mut Members| {
                members.count += 1;
                members
                    .first
                    .get_or_insert_with(|| (self.cases + index as u64, batch.single(index)));
            };
            join(&mut self.operands[usize::from(classes.operands)]);
            let mut corners = classes.corners;
            while corners != 0 {
                join(&mut self.corners[corners.trailing_zeros() as usize]);
                corners &= corners - 1;
            }
        }
        self.cases += batch.len() as u64;
    }

    fn append(&mut self, later: Self) {
        let own = self.corners.iter_mut().chain(&mut self.operands);
        for (own, later) in own.zip(later.corners.into_iter().chain(later.operands)) {
            own.count += later.count;
            let moved = later.first.map(|(index, case)| (self.cases + index, case));
            own.first = own.first.take().or(moved);
        }
        self.cases += later.cases;
    }

    /// The bits of the corners that have a case.
    pub fn reached(&self) -> u64 {
        let reached = Corner::ALL.iter().zip(&self.corners).filter(|(_, it)| it.count > 0);
        reached.map(|(corner, _)| corner.bit()).sum()
    }
}

/// What it takes to classify one job's cases.
pub struct Counter {
    source: Box<dyn Source>,
    finer: Option<Box<dyn Source>>,
    rules: Rules,
}

impl Counter {
    pub fn new(job: Job, rules: Rules) -> Result<Self> {
        // Without MPFR a function has no finer source, and the report says what that leaves out.
        let finer = Classifier::finer_job(job).and_then(|finer| crate::source(finer).ok());
        Ok(Self { source: crate::source(job)?, finer, rules })
    }

    pub fn job(&self) -> Job {
        self.source.job()
    }

    pub fn classifier(&self) -> Classifier<'_> {
        Classifier::new(&*self.source, self.finer.as_deref(), self.rules)
    }

    /// The census of a whole set, on every thread.
    pub fn count(&self, inputs: &Inputs) -> Result<Census> {
        let (count, label) = (inputs.count(), self.job().to_string());
        let of_piece = |cases: Range<u64>| {
            let (mut census, mut classifier) = (Census::new(self.job()), self.classifier());
            inputs.for_each_batch(cases, |_, batch| census.add(&mut classifier, batch));
            census
        };
        let sample = |cases| {
            of_piece(cases);
            Ok(0)
        };
        Cost::measure(count, PIECE_CASES, sample)?.announce(&label, None)?;
        let (mut total, bar) = (Census::new(self.job()), progress::bar(label, count));
        parallel::in_order(
            count.div_ceil(PIECE_CASES),
            Allowance { block_bytes: PIECE_BYTES, granted_threads: 0 },
            |piece| Ok(of_piece(piece * PIECE_CASES..count.min((piece + 1) * PIECE_CASES))),
            |census| {
                bar.inc(census.cases);
                total.append(census);
                anyhow::Ok(())
            },
        )?;
        Ok(total)
    }
}
