//! Counts the cases in each class.

use std::ops::Range;

use allbits_float::{Batch, Classifier, Corner, Inputs, Job, OperandClass, Rules, Source};
use allbits_vectors::parallel::{self, Limits};
use anyhow::Result;

use crate::terminal::cost::Cost;
use crate::terminal::progress;

const PIECE_CASES: u64 = 1 << 16;
/// The memory for one piece: a few batches and their counts.
const PIECE_BYTES: usize = 2 << 20;

/// How many cases fall in one class, and which is the first.
#[derive(Clone, Default)]
pub struct ClassCount {
    pub count: u64,
    /// The index of the first case, and a batch that holds only that case.
    pub first: Option<(u64, Batch)>,
}

/// How many of some consecutive cases fall in each class.
pub struct CoverageCounts {
    pub cases: u64,
    /// The count of each corner class, in the order of [`Corner::ALL`].
    pub corners: Vec<ClassCount>,
    /// The count of each combination of operand classes, indexed by [`OperandClass::crossed`].
    pub operands: Vec<ClassCount>,
}

impl CoverageCounts {
    pub fn new(job: Job) -> Self {
        let arity = if job.has_scalar_operands() { job.arity() } else { 0 };
        Self {
            cases: 0,
            corners: vec![ClassCount::default(); Corner::ALL.len()],
            operands: vec![ClassCount::default(); OperandClass::ALL.len().pow(arity as u32)],
        }
    }

    /// Counts the next cases.
    pub fn add(&mut self, classifier: &mut Classifier, batch: &Batch) {
        for (index, classes) in classifier.classify(batch).iter().enumerate() {
            let join = |class_count: &mut ClassCount| {
                class_count.count += 1;
                class_count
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

    /// The corner classes that have a case, as a mask of [`Corner::bit`].
    pub fn reached(&self) -> u64 {
        let reached = Corner::ALL.iter().zip(&self.corners).filter(|(_, it)| it.count > 0);
        reached.map(|(corner, _)| corner.bit()).sum()
    }
}

/// Classifies and counts the cases of one job.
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

    /// Counts the cases of a whole input set, on all threads.
    pub fn count(&self, inputs: &Inputs) -> Result<CoverageCounts> {
        let count = inputs.count();
        let label = self.job().to_string();
        let of_piece = |cases: Range<u64>| {
            let mut counts = CoverageCounts::new(self.job());
            let mut classifier = self.classifier();
            inputs.for_each_batch(cases, |_, batch| counts.add(&mut classifier, batch));
            counts
        };
        let sample = |cases| {
            of_piece(cases);
            Ok(0)
        };
        Cost::measure(count, PIECE_CASES, sample)?.announce(&label, None)?;
        let mut total = CoverageCounts::new(self.job());
        let bar = progress::bar(label, count);
        parallel::in_order(
            count.div_ceil(PIECE_CASES),
            Limits { block_bytes: PIECE_BYTES, granted_threads: 0 },
            |piece| Ok(of_piece(piece * PIECE_CASES..count.min((piece + 1) * PIECE_CASES))),
            |counts| {
                bar.inc(counts.cases);
                total.append(counts);
                anyhow::Ok(())
            },
        )?;
        Ok(total)
    }
}
