//! A small exhaustive set, held in memory and looked up by operands.

use allbits_float::{Batch, Format, Job, Source, Values, Width};

use crate::{Error, Problem, VectorFile};

/// The most cases that a table may have. A table of that size takes up to 128 MiB.
fn max_cases(job: Job) -> u64 {
    if job.width() == Width::W128 { 1 << 23 } else { 1 << 24 }
}

/// A small exhaustive set in memory, which looks up the exact value of any case without MPFR.
pub struct Table {
    job: Job,
    /// The width of each operand.
    operand_bits: Vec<u32>,
    values: Values,
}

impl Table {
    /// Reads a whole file.
    pub fn load(file: &VectorFile) -> Result<Self, Error> {
        let job = file.inputs().job();
        if !file.inputs().is_exhaustive() || file.inputs().count() > max_cases(job) {
            return Err(Problem::NotATable.at(file.path()));
        }
        let mut values = Values::new(job);
        let mut part = Values::new(job);
        for block in 0..file.block_count() {
            file.read_block(block, &mut part)?;
            values.extend_from(&part, 0..part.len());
        }
        Ok(Self { job, operand_bits: job.operand_formats().map(Format::bits).collect(), values })
    }

    /// Where a case's value is in the table.
    fn position(&self, batch: &Batch, index: usize) -> usize {
        let operands = batch.columns().iter().zip(&self.operand_bits);
        operands.fold(0, |position, (column, bits)| position << bits | column.get(index) as usize)
    }
}

impl Source for Table {
    fn job(&self) -> Job {
        self.job
    }

    fn evaluate(&self, batch: &Batch, values: &mut Values) {
        assert_eq!(batch.job(), self.job);
        // If only the last operand varies, and in steps of one, the values are contiguous.
        if batch.counting() == Some(self.job.arity() - 1) {
            let first = self.position(batch, 0);
            values.resize(0);
            values.extend_from(&self.values, first..first + batch.len());
        } else {
            values.resize(batch.len());
            (0..batch.len())
                .for_each(|index| values.set(index, self.values.get(self.position(batch, index))));
        }
    }
}
