//! Jobs and cases for the tests.

use allbits_float::{Batch, Format, Job, Op};

/// One case, as a user would type its operands.
pub fn case(job: Job, operands: &str) -> Batch {
    let mut batch = Batch::new(job);
    batch.push_text(&operands.split(' ').collect::<Vec<_>>()).unwrap();
    batch
}

/// Every job of these formats and operations that is allowed. `dot` has tests of its own.
pub fn jobs(formats: &[Format], ops: &[Op], results: &[Option<Format>]) -> Vec<Job> {
    let mut jobs = Vec::new();
    for &format in formats {
        for &op in ops.iter().filter(|&&op| op != Op::Dot) {
            jobs.extend(results.iter().filter_map(|&to| Job::new(format, op, to).ok()));
        }
    }
    jobs
}

/// Every format that has a name.
pub fn named_formats() -> Vec<Format> {
    Format::TABLE.iter().map(|row| row.format).collect()
}
