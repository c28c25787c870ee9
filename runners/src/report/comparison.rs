//! Two probes on the same inputs, case by case.

use allbits_float::{Batch, Patterns, group_digits};
use allbits_vectors::export::Container;
use serde::{Deserialize, Serialize};

use super::grouped;
use crate::{Cases, Probe};

const SHOWN: usize = 12;
/// The sorts of disagreement: whether each side is right, with a name and words for that.
const SORTS: [([bool; 2], &str, &str); 4] = [
    ([true, false], "a", "A is right"),
    ([false, true], "b", "B is right"),
    ([true, true], "both", "each is right by its own rules"),
    ([false, false], "neither", "neither is right"),
];

/// Where two probes disagree. "Right" is correctly rounded under that side's own rules.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "docs/targets.md describes each key")]
pub struct Comparison {
    pub job: String,
    pub round: String,
    pub a: String,
    pub b: String,
    pub cases: u64,
    pub coverage: String,
    pub disagreements: u64,
    pub only_a_right: u64,
    pub only_b_right: u64,
    pub both_right: u64,
    pub neither_right: u64,
    pub examples: Vec<Disagreement>,
}

/// One case, in hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "docs/targets.md describes each key")]
pub struct Disagreement {
    pub operands: Vec<String>,
    pub a: String,
    pub b: String,
    pub right: String,
}

impl Comparison {
    /// No disagreements yet.
    pub(crate) fn new(probes: [&Probe; 2], cases: u64, coverage: String) -> Self {
        let [a, b] = probes.map(|probe| match &*probe.configuration.label {
            "" => probe.name.clone(),
            label => format!("{} ({label})", probe.name),
        });
        let (job, round) = (probes[0].job.to_string(), probes[0].target_rules().round.to_string());
        Self { job, round, a, b, cases, coverage, ..Self::default() }
    }

    /// The cases of a batch on which two probes disagree, each with its sort.
    pub(crate) fn sorts(
        probes: [&Probe; 2],
        cases: &Cases,
        results: [&Patterns; 2],
    ) -> Vec<(usize, usize)> {
        if results[0] == results[1] {
            return Vec::new();
        }
        let (batch, rules) = (cases.batch(), probes.map(Probe::acceptance));
        let wants = probes.map(|probe| cases.answers(probe.rules));
        let sort = |index| {
            let got = results.map(|results| results.get(index));
            if rules.iter().all(|rule| rule.agree(got[0], got[1])) {
                return None;
            }
            let is_right = |at: usize| {
                rules[at].check(&batch, index, wants[at].get(index), got[at], None) == 0
            };
            Some((index, SORTS.iter().position(|sort| sort.0 == [0, 1].map(is_right))?))
        };
        (0..batch.len()).filter_map(sort).collect()
    }

    /// Adds disagreements of one sort, and returns how many of it there are now.
    pub(crate) fn count(&mut self, sort: usize, more: u64) -> u64 {
        let Self { only_a_right, only_b_right, both_right, neither_right, .. } = self;
        let counts = [only_a_right, only_b_right, both_right, neither_right];
        *counts[sort] += more;
        self.disagreements += more;
        *counts[sort]
    }

    /// Adds one case of a batch to the examples.
    pub(crate) fn show(
        &mut self,
        sort: usize,
        (batch, index): (&Batch, usize),
        got: [u64; 2],
        container: Container,
    ) {
        let operands = container.case_text(batch, index);
        let [a, b] = got.map(|bits| container.hex(batch.job().to(), bits));
        self.examples.push(Disagreement { operands, a, b, right: SORTS[sort].1.to_owned() });
    }

    /// Of each sort.
    pub(super) fn counts(&self) -> [u64; 4] {
        [self.only_a_right, self.only_b_right, self.both_right, self.neither_right]
    }

    fn lines(&self) -> Vec<String> {
        let Self { job, round, a, b, coverage, .. } = self;
        let kind = |((_, name, words), count): ((_, &str, &str), u64)| {
            let Disagreement { operands, a, b, .. } =
                self.examples.iter().find(|case| case.right == name)?;
            let (count, operands) = (group_digits(count), operands.join(" "));
            Some(format!("    {words} in {count}: for {operands}, A gives {a} and B gives {b}"))
        };
        let count = group_digits(self.disagreements);
        let head = format!("DISAGREE  {job}, {round}: A: {a} and B: {b}, in {count} of {coverage}");
        [head].into_iter().chain(SORTS.into_iter().zip(self.counts()).filter_map(kind)).collect()
    }
}

/// The lines for a person: for each job, the pair that disagrees most.
pub(crate) fn summary(comparisons: &[Comparison]) -> Vec<String> {
    let differing: Vec<_> = comparisons.iter().filter(|pair| pair.disagreements > 0).collect();
    let jobs = grouped(&differing, |pair| &pair.job);
    let most =
        jobs.iter().filter_map(|pairs| pairs.iter().rev().max_by_key(|pair| pair.disagreements));
    let mut lines: Vec<_> = most.take(SHOWN).flat_map(|pair| pair.lines()).collect();
    let cases = group_digits(comparisons.iter().map(|pair| pair.cases).sum());
    match (differing.len(), comparisons.len()) {
        (0, _) => lines.push(format!("A and B agree on all {cases} results.")),
        (_, 1) => {}
        (some, all) => {
            lines.push(format!("{some} of {all} pairs of probes disagree: --json has each."))
        }
    }
    lines
}
