//! A comparison in parts that add up, as shards and checkpoints hold it.

use std::collections::BTreeSet;

use allbits_vectors::Shard;
use serde::{Deserialize, Serialize};

use super::Comparison;
use crate::tally::{Rechecks, part_coverage};

pub(crate) const EXAMPLES: usize = 5;

/// A comparison over some of its cases.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Compared {
    pub comparison: Comparison,
    /// The number of each example's case.
    pub numbers: Vec<u64>,
    /// Names the cases, as the key of a check does.
    pub input_set: String,
    pub sides: [ComparedSide; 2],
}

/// What one of two probes gave while they were compared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ComparedSide {
    pub probe_key: String,
    pub rechecks: Rechecks,
    /// Of its mismatches.
    pub digest: u64,
}

impl Compared {
    /// Adds other cases of the same two probes.
    pub fn merge(&mut self, other: Self) {
        let Self { comparison, numbers, sides, .. } = self;
        for (side, more) in sides.iter_mut().zip(other.sides) {
            side.rechecks.merge(more.rechecks);
            side.digest = side.digest.wrapping_add(more.digest);
        }
        comparison.cases += other.comparison.cases;
        for (sort, more) in other.comparison.counts().into_iter().enumerate() {
            comparison.count(sort, more);
        }
        let examples = comparison.examples.drain(..).chain(other.comparison.examples);
        let mut all: Vec<_> = numbers.drain(..).chain(other.numbers).zip(examples).collect();
        all.sort_by_key(|(number, _)| *number);
        let mut sorts = BTreeSet::new();
        for (number, example) in all {
            if sorts.insert(example.right.clone()) || numbers.len() < EXAMPLES {
                numbers.push(number);
                comparison.examples.push(example);
            }
        }
    }

    /// As the report of a whole run has it, or that of a shard.
    pub fn shown(&self, shard: Option<Shard>) -> Comparison {
        let mut shown = self.comparison.clone();
        if let Some(shard) = shard {
            shown.coverage = part_coverage(shard, shown.cases, &shown.coverage);
        }
        shown
    }
}
