//! Runs both sides over many cases, and keeps the worst differences of each kind.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};

use allbits_float::{Answers, Batch, Layout, Specials};
use anyhow::Result;
use rayon::prelude::*;

use super::Chain;
use super::program::{Column, Interpreter};
use super::sampler::{self, Sampler};

/// The limit on the buffers of all threads together.
const MAX_MEMORY_BYTES: usize = 128 << 20;

/// How two results differ, the worst first. NaNs do not differ from one another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DifferenceKind {
    FiniteOrNot,
    NotFinite,
    Value,
    ZeroSign,
}

impl DifferenceKind {
    /// Each kind with its name and its meaning.
    pub const TABLE: [(Self, &str, &str); 4] = [
        (Self::FiniteOrNot, "finite-or-not", "a number against infinity or NaN"),
        (Self::NotFinite, "not-finite", "infinity against NaN or the other infinity"),
        (Self::Value, "value", "different numbers"),
        (Self::ZeroSign, "zero-sign", "zeros of different signs"),
    ];
}

/// A case on which the two sides differ. Larger differences sort first, and then simpler inputs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Difference {
    rank: (Reverse<u64>, u64),
    /// The pattern of each leaf.
    pub leaves: Vec<u32>,
}

impl Difference {
    /// The distance between the two results in ulps, if they are different finite numbers.
    pub fn ulps(&self) -> Option<u64> {
        Some(self.rank.0.0).filter(|&ulps| ulps > 0)
    }
}

/// What a search found. It does not depend on the number of threads.
#[derive(Default)]
pub struct Findings {
    /// Cases that were not compared, because a step's result is open.
    pub open: u64,
    /// For each [`DifferenceKind`], how many cases differ in that way, and the worst of them.
    pub kinds: [(u64, BTreeSet<Difference>); DifferenceKind::TABLE.len()],
}

/// The settings of a search.
#[derive(Clone, Copy)]
pub struct Search {
    /// How many cases to run. If this is the size of the domain, the search is exhaustive.
    pub cases: u64,
    pub seed: u64,
    /// How many differences of each kind to keep: at least one.
    pub max_examples: usize,
}

impl Search {
    /// Runs the search, and calls `advance` with the size of each finished batch.
    pub fn run(self, chain: &Chain, advance: &(dyn Fn(u64) + Sync)) -> Result<Findings> {
        let is_whole = chain.domain() == Some(self.cases);
        let sampler = (!is_whole).then(|| Sampler::new(chain, self.seed)).transpose()?;
        let programs = [&chain.sides[0], &chain.sides[1], &chain.plain];
        let size = Batch::LIMIT as u64;
        let next = AtomicU64::new(0);
        let work = |_| {
            let [mut left, mut right, mut plain] =
                programs.map(|program| Interpreter::new(program, &chain.sources));
            let (mut columns, mut findings) =
                (vec![Column::new(); chain.leaves.len()], Findings::default());
            loop {
                let number = next.fetch_add(1, Ordering::Relaxed);
                let len = self.cases.saturating_sub(number * size).min(size);
                if len == 0 {
                    return findings;
                }
                columns.iter_mut().for_each(|column| column.resize(len as usize, 0));
                match &sampler {
                    Some(sampler) => sampler.fill(number, &mut plain, &mut columns),
                    None => sampler::count(chain, number * size, &mut columns),
                }
                left.run(&columns);
                right.run(&columns);
                self.compare(chain.layout, &columns, [&left, &right], &mut findings);
                advance(len);
            }
        };
        let slots: usize =
            programs.iter().map(|program| program.steps.len() + chain.leaves.len()).sum();
        let workers = rayon::current_num_threads()
            .min((MAX_MEMORY_BYTES / (slots * Interpreter::STEP_BYTES)).max(1));
        Ok((0..workers)
            .into_par_iter()
            .map(work)
            .reduce(Findings::default, |a, b| self.merged(a, b)))
    }

    fn compare(
        self,
        layout: Layout,
        leaves: &[Column],
        sides: [&Interpreter; 2],
        findings: &mut Findings,
    ) {
        let mut open = vec![0; leaves[0].len()];
        for marks in sides.iter().flat_map(|side| &side.marks) {
            open.iter_mut().zip(marks).for_each(|(any, mark)| *any |= mark & Answers::OPEN);
        }
        findings.open += open.iter().filter(|&&any| any != 0).count() as u64;
        let results = sides[0].results().iter().zip(sides[1].results()).enumerate();
        for (index, (&left, &right)) in
            results.filter(|&(index, (a, b))| a != b && open[index] == 0)
        {
            let Some((kind, ulps)) = classify(layout, left.into(), right.into()) else { continue };
            let (count, worst) = &mut findings.kinds[kind as usize];
            *count += 1;
            let threshold =
                worst.last().filter(|_| worst.len() == self.max_examples).map(|last| last.rank);
            if threshold.is_some_and(|(least, _)| ulps < least.0) {
                continue;
            }
            let case = leaves.iter().map(|column| column[index]);
            let rank =
                (Reverse(ulps), case.clone().map(|bits| complexity(layout, bits.into())).sum());
            if threshold.is_none_or(|threshold| rank <= threshold) {
                self.keep(worst, Difference { rank, leaves: case.collect() });
            }
        }
    }

    fn keep(self, worst: &mut BTreeSet<Difference>, difference: Difference) {
        worst.insert(difference);
        if worst.len() > self.max_examples {
            worst.pop_last();
        }
    }

    fn merged(self, mut findings: Findings, more: Findings) -> Findings {
        findings.open += more.open;
        for ((count, worst), (added, others)) in findings.kinds.iter_mut().zip(more.kinds) {
            *count += added;
            others.into_iter().for_each(|difference| self.keep(worst, difference));
        }
        findings
    }
}

fn is_finite(layout: Layout, bits: u64) -> bool {
    let is_lone_nan = layout.specials == Specials::UnsignedZero && bits == layout.sign_bit();
    bits & layout.magnitude_mask() <= layout.max_finite() && !is_lone_nan
}

/// How two different patterns differ, and by how many ulps if both are numbers.
fn classify(layout: Layout, left: u64, right: u64) -> Option<(DifferenceKind, u64)> {
    let [a, b] = [left, right].map(|bits| bits & layout.magnitude_mask());
    match (is_finite(layout, left), is_finite(layout, right)) {
        (true, true) if a + b == 0 => Some((DifferenceKind::ZeroSign, 0)),
        (true, true) if (left ^ right) & layout.sign_bit() != 0 => {
            Some((DifferenceKind::Value, a + b))
        }
        (true, true) => Some((DifferenceKind::Value, a.abs_diff(b))),
        _ if layout.is_nan(left) && layout.is_nan(right) => None,
        (false, false) => Some((DifferenceKind::NotFinite, 0)),
        _ => Some((DifferenceKind::FiniteOrNot, 0)),
    }
}

/// A score that is lower for a pattern that is easier to read. In order of weight, the score
/// favours a finite value, few fraction bits, an exponent near that of 1, and a positive sign.
fn complexity(layout: Layout, bits: u64) -> u64 {
    let magnitude = bits & layout.magnitude_mask();
    let width = layout.fraction_bits;
    let digits = width - magnitude.trailing_zeros().min(width);
    let distance =
        if magnitude == 0 { 0 } else { (magnitude >> width).abs_diff(layout.bias as u64) };
    u64::from(!is_finite(layout, bits)) << 48
        | u64::from(digits) << 32
        | distance << 16
        | u64::from(bits != magnitude)
}
