//! Compares two probes with each other, case by case.

use std::collections::BTreeSet;

use allbits_float::{Case, Job, Round};
use serde::{Deserialize, Serialize};

use super::MAX_EXAMPLES;
use crate::engine::RunBatch;
use crate::probe::Probe;

/// Which of two differing results is correctly rounded under its own probe's rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CorrectSide {
    /// Only the first probe's.
    A,
    /// Only the second probe's.
    B,
    /// Both, because the probes follow different rules.
    Both,
    /// Neither.
    Neither,
}

impl CorrectSide {
    /// Every variant, in order.
    pub const ALL: [Self; 4] = [Self::A, Self::B, Self::Both, Self::Neither];
}

/// One case for which two probes give different results.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Disagreement {
    /// The number of the case in its pass.
    pub number: u64,
    /// The case.
    pub operands: Case,
    /// The first probe's result and the second's.
    pub results: [u64; 2],
    /// Which of them is right.
    pub right: CorrectSide,
}

/// How often two probes disagree on the same cases, with some examples.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    /// What both compute.
    pub job: Job,
    /// The rounding mode that both were asked for.
    pub round: Round,
    /// The name and configuration of each probe.
    pub names: [String; 2],
    /// How many cases were compared.
    pub cases: u64,
    /// The number of disagreements for each of [`CorrectSide::ALL`].
    pub counts: [u64; 4],
    /// The first few disagreements, and the first for each [`CorrectSide`].
    pub examples: Vec<Disagreement>,
}

impl Comparison {
    pub(crate) fn new(probes: [&Probe; 2]) -> Self {
        let names = probes.map(|probe| match &*probe.configuration.label {
            "" => probe.name.clone(),
            label => format!("{} ({label})", probe.name),
        });
        let round = probes[0].target_rules().round;
        Self { job: probes[0].job, round, names, cases: 0, counts: [0; 4], examples: Vec::new() }
    }

    /// How many cases the two probes disagree on.
    pub fn disagreements(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// Counts a batch in which `probes` are the first two. Batches must come in rising order.
    pub(crate) fn add(&mut self, batch: &RunBatch, probes: [&Probe; 2]) {
        self.cases += batch.expected.batch().len() as u64;
        for (index, right) in disagreements(batch, [0, 1], probes) {
            self.counts[right as usize] += 1;
            if self.counts[right as usize] == 1 || self.examples.len() < MAX_EXAMPLES {
                self.examples.push(Disagreement::at(batch, [0, 1], index, right));
            }
        }
    }

    /// Adds the comparison of the same probes on other cases.
    pub(crate) fn merge(&mut self, other: Self) {
        self.cases += other.cases;
        self.counts.iter_mut().zip(other.counts).for_each(|(sum, more)| *sum += more);
        let mut all: Vec<_> = self.examples.drain(..).chain(other.examples).collect();
        all.sort_by_key(|example| example.number);
        let mut shown = BTreeSet::new();
        for example in all {
            if shown.insert(example.right) || self.examples.len() < MAX_EXAMPLES {
                self.examples.push(example);
            }
        }
    }
}

impl Disagreement {
    /// The case at `index` in a batch, with the results of the two probes that `pair` numbers.
    pub(crate) fn at(batch: &RunBatch, pair: [usize; 2], index: usize, right: CorrectSide) -> Self {
        let result = |probe| batch.outcomes(probe).expect("both probes ran").results.get(index);
        let number = batch.expected.first() + index as u64;
        let operands = batch.expected.batch().get(index);
        Self { number, operands, results: pair.map(result), right }
    }
}

/// The index of each case in a batch on which two probes disagree, and which of them is right.
/// `pair` has the indices of `probes` in their task.
pub(crate) fn disagreements(
    batch: &RunBatch,
    pair: [usize; 2],
    probes: [&Probe; 2],
) -> Vec<(usize, CorrectSide)> {
    let results = match pair.map(|probe| batch.outcomes(probe)) {
        [Some(a), Some(b)] if a.results != b.results => [&a.results, &b.results],
        _ => return Vec::new(),
    };
    let operands = batch.expected.batch();
    let rules = probes.map(Probe::acceptance);
    let wants = probes.map(|probe| batch.expected.answers(probe.rules));
    let disagreement = |index| {
        let got = results.map(|results| results.get(index));
        if rules.iter().all(|rule| rule.agree(got[0], got[1])) {
            return None;
        }
        let is_right = |side: usize| {
            rules[side].check(&operands, index, wants[side].get(index), got[side], None) == 0
        };
        let right = match [0, 1].map(is_right) {
            [true, false] => CorrectSide::A,
            [false, true] => CorrectSide::B,
            [true, true] => CorrectSide::Both,
            [false, false] => CorrectSide::Neither,
        };
        Some((index, right))
    };
    (0..operands.len()).filter_map(disagreement).collect()
}
