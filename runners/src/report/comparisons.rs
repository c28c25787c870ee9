//! The lines that say where two targets disagree.

use allbits_float::group_digits;
use allbits_vectors::export::Container;

use super::numbers::{hex, operand_texts};
use crate::compare::{Comparison, CorrectSide};
use crate::result::PairCheck;
use crate::text::grouped;

/// The most jobs whose disagreements are described.
const MAX_JOBS: usize = 12;

/// For each job, the pair of probes that disagrees most, and then a total.
pub(super) fn summary(pairs: &[PairCheck], container: Container) -> Vec<String> {
    let count = |pair: &PairCheck| pair.comparison.disagreements();
    let differing: Vec<_> = pairs.iter().filter(|pair| count(pair) > 0).collect();
    let jobs = grouped(&differing, |pair| pair.comparison.job.to_string());
    let worst = jobs.iter().filter_map(|pairs| pairs.iter().rev().max_by_key(|pair| count(pair)));
    let mut lines: Vec<_> = worst.take(MAX_JOBS).flat_map(|pair| lines(pair, container)).collect();
    let cases = group_digits(pairs.iter().map(|pair| pair.comparison.cases).sum());
    match (differing.len(), pairs.len()) {
        (0, _) => lines.push(format!("A and B agree on all {cases} results.")),
        (_, 1) => {}
        (some, all) => {
            lines.push(format!("{some} of {all} pairs of probes disagree: --json has each."))
        }
    }
    lines
}

fn lines(PairCheck { comparison, coverage }: &PairCheck, container: Container) -> Vec<String> {
    let Comparison { job, round, names: [a, b], cases, counts, examples } = comparison;
    let describe = |(right, &count)| {
        let example = examples.iter().find(|example| example.right == right)?;
        let verdict = match right {
            CorrectSide::A => "A is right",
            CorrectSide::B => "B is right",
            CorrectSide::Both => "each is right by its own rules",
            CorrectSide::Neither => "neither is right",
        };
        let operands = operand_texts(&example.operands, container).join(" ");
        let [a, b] = example.results.map(|bits| hex(job.to(), bits, container));
        let count = group_digits(count);
        Some(format!("    {verdict} in {count}: for {operands}, A gives {a} and B gives {b}"))
    };
    let count = group_digits(comparison.disagreements());
    let coverage = coverage.words(*job, *cases);
    let head = format!("DISAGREE  {job}, {round}: A: {a} and B: {b}, in {count} of {coverage}");
    let sides = CorrectSide::ALL.into_iter().zip(counts).filter_map(describe);
    [head].into_iter().chain(sides).collect()
}
