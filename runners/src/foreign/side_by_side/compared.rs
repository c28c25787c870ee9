//! Goes over two probes' results side by side.

use std::collections::BTreeSet;

use allbits_float::{Batch, Inputs};
use allbits_vectors::Shard;
use serde::{Deserialize, Serialize};

use super::comparison::{differ, sorted};
use super::{Comparison, Contender};
use crate::foreign::Outcomes;
use crate::tally::part_coverage;
use crate::{Cases, Error, Host, Request};

const PIECE_OPERANDS: usize = 1 << 21;
const EXAMPLES: usize = 5;

/// A comparison over some of its cases.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Compared {
    comparison: Comparison,
    /// The number of each example's case.
    numbers: Vec<u64>,
}

impl Compared {
    /// Over this process's share. A side that `is_file` has to be read from start to end.
    pub(super) fn of(
        sides: [&Contender; 2],
        is_file: [bool; 2],
        inputs: &Inputs,
        Request { container, ledger, .. }: &Request,
        host: &dyn Host,
    ) -> Result<Self, Error> {
        let (job, probes) = (inputs.job(), sides.map(|side| &side.probe));
        let source = host.source(job)?;
        let most = (PIECE_OPERANDS / job.arity().next_power_of_two()) as u64;
        let piece_cases = match is_file.contains(&true) && ledger.shards() > 1 {
            true => u64::MAX,
            false => inputs.count().div_ceil(ledger.shards()).clamp(Batch::LIMIT as u64, most),
        };
        let share = ledger.share(inputs.count().div_ceil(piece_cases));
        let (mut pass, saved) = ledger.pass(&probes, share)?;
        let comparison = Comparison::new(probes, 0, inputs.coverage());
        let mut found = saved.unwrap_or(Self { comparison, numbers: Vec::new() });
        let mut cases = Cases::new(&*source, None);
        let mut fetches = [(sides[0].open)(inputs)?, (sides[1].open)(inputs)?];
        let mut outcomes = [Outcomes::new(job.to()), Outcomes::new(job.to())];
        host.begin(inputs.count() / ledger.shards());
        host.advance(found.comparison.cases);
        host.stage(&found.comparison.job);
        while let Some(pieces) = pass.next() {
            let starts = pieces.numbers().flat_map(|piece| {
                let first = piece * piece_cases;
                (first..inputs.count().min(first + piece_cases)).step_by(most as usize)
            });
            for start in starts {
                let (Self { comparison, numbers }, end) =
                    (&mut found, inputs.count().min(start + piece_cases.min(most)));
                for (fetch, outcomes) in fetches.iter_mut().zip(&mut outcomes) {
                    fetch(inputs, start..end, outcomes)?;
                }
                // Only a batch with a disagreement needs its answers.
                let results = outcomes.each_ref().map(|outcomes| &outcomes.results);
                let got = |case: u64| results.map(|results| results.get((case - start) as usize));
                let mut next = if results[0] == results[1] { end } else { start };
                while let Some(first) = (next..end).find(|&case| differ(probes, got(case))) {
                    next = cases.fill(inputs, first..end).end;
                    for (index, sort) in sorted(probes, &cases, |index| got(first + index as u64)) {
                        // The first cases are kept, and the first of each sort.
                        if comparison.count(sort, 1) == 1 || numbers.len() < EXAMPLES {
                            let number = first + index as u64;
                            comparison.show(sort, (&cases.batch(), index), got(number), *container);
                            numbers.push(number);
                        }
                    }
                }
                comparison.cases += end - start;
                host.advance(end - start);
            }
            pass.note(|| &found)?;
        }
        Ok(found)
    }

    /// Adds other cases of the same two probes.
    pub fn merge(&mut self, other: Self) {
        let Self { comparison, numbers } = self;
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
    pub(super) fn shown(&self, shard: Option<Shard>) -> Comparison {
        let mut shown = self.comparison.clone();
        if let Some(shard) = shard {
            shown.coverage = part_coverage(shard, shown.cases, &shown.coverage);
        }
        shown
    }
}
