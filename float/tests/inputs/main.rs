//! Input sets, what is counted and hashed over them, and which results are accepted on them.

mod acceptance;
mod all;
mod corners;
mod digests;
mod distinct;
mod edges;
mod hard;
mod plain;
mod sized;

use std::ops::Range;

use allbits_float::{Format, Inputs, Job, Op};

fn job(format: Format, op: Op) -> Job {
    Job::new(format, op, None).unwrap()
}

fn conversion(from: Format, to: Format) -> Job {
    Job::new(from, Op::Convert, Some(to)).unwrap()
}

fn cases(inputs: &Inputs, indices: Range<u64>) -> Vec<Vec<u64>> {
    let mut cases = Vec::new();
    inputs.for_each_batch(indices, |_, batch| {
        cases.extend((0..batch.len()).map(|index| batch.case(index)))
    });
    cases
}
