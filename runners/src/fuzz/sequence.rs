//! The cases of a hunt, in numbered pieces, any of which can be made on its own.
//!
//! Pieces come in rounds, each four times as long as the last. What a round leans toward depends
//! only on the whole rounds before it, so neither timing nor threads can change a case.

use std::ops::Range;

use allbits_float::digest::hash;
use allbits_float::{Batch, DistinctCases, Draws, HardCases, InputKind, Inputs, Kind, Seeded};

use super::{Budget, Fuzz};
use crate::tally::Scope;
use crate::{Baseline, Check, Tally};

/// The first piece is short for the sake of slow targets, and each has twice as many cases up to
/// the longest.
const SHORTEST: u64 = 256;
const DOUBLINGS: u64 = 5;
const LONGEST: u64 = SHORTEST << DOUBLINGS;
/// Cases come in runs of one kind, which keeps the generator's branches predictable.
const RUNS_IN_A_PIECE: u64 = 128;

/// Whether it is quicker to run every case than to aim.
pub(super) fn is_small(inputs: &Inputs) -> bool {
    inputs.kind() == InputKind::All && inputs.count() <= 1 << 16
}

/// What a report calls the cases of a version of the generator.
fn name(version: u32) -> String {
    if version == 1 { "fuzz".to_owned() } else { format!("fuzz{version}") }
}

pub(super) struct Sequence<'a> {
    pub inputs: &'a Inputs,
    pub seed: u64,
    hard: HardCases,
    /// What comes first: the corpus, or all of a small job.
    given: Option<Inputs>,
    most_new: u64,
    /// For each round so far, the kinds that had failed before it.
    leanings: Vec<Vec<Kind>>,
}

/// Consecutive cases.
pub(super) struct Piece {
    pub first: u64,
    pub cases: Batch,
    run_cases: usize,
    runs: Vec<Kind>,
}

impl Piece {
    /// What a case aimed at, unless it was given.
    pub fn kind(&self, number: u64) -> Option<Kind> {
        self.runs.get((number - self.first) as usize / self.run_cases).copied()
    }
}

impl<'a> Sequence<'a> {
    pub fn new(inputs: &'a Inputs, fuzz: &Fuzz, known: &Batch) -> Self {
        let known = (!known.is_empty()).then(|| Inputs::listed(known.clone()));
        let (given, most_new) = match fuzz.budget {
            _ if is_small(inputs) => (Some(inputs.clone()), 0),
            Budget::Cases(cases) => (known, cases),
            Budget::Time(_) => (known, 1 << 60),
        };
        let (seed, hard) = (fuzz.seed, HardCases::within(inputs));
        Self { inputs, seed, hard, given, most_new, leanings: Vec::new() }
    }

    /// The sequence in version 1, which folds cases into their ranges, if a baseline has that.
    pub fn in_version_of(self, baseline: Option<&Baseline>) -> Self {
        match baseline {
            Some(baseline) if baseline.has_cases(self.inputs.job(), name(1).as_str()) => {
                Self { hard: self.hard.in_version(1), ..self }
            }
            _ => self,
        }
    }

    /// How many cases come before the first new one.
    pub fn given_cases(&self) -> u64 {
        self.given.as_ref().map_or(0, Inputs::count)
    }

    fn given_pieces(&self) -> u64 {
        self.given_cases().div_ceil(LONGEST)
    }

    /// The number of a piece's first case, or of all cases if there is no such piece.
    pub fn start(&self, piece: u64) -> u64 {
        let Some(new) = piece.checked_sub(self.given_pieces()) else { return piece * LONGEST };
        let doubled = new.min(DOUBLINGS);
        let before = (SHORTEST << doubled) - SHORTEST + (new - doubled) * LONGEST;
        self.given_cases() + before.min(self.most_new)
    }

    /// Whether it goes as far as this piece.
    pub fn has(&self, piece: u64) -> bool {
        self.start(piece) < self.start(piece + 1)
    }

    /// The verdict of a tally of so many pieces.
    pub fn finish(&self, tally: Tally, pieces: u64, distinct: &DistinctCases) -> Check {
        if is_small(self.inputs) {
            return tally.finish(self.inputs);
        }
        let check =
            tally.conclude(&Scope::listed(self.inputs.job(), self.start(pieces), 0, distinct));
        let input_set = format!(
            "{} seed {} after {}",
            name(self.hard.version()),
            self.seed,
            self.given_cases()
        );
        Check {
            inputs: "fuzz".to_owned(),
            input_set,
            coverage: check.coverage.replace("listed", "aimed"),
            ..check
        }
    }

    /// Begins another round, and returns its pieces. The last ones may be empty.
    pub fn next_round(&mut self, failed: Vec<Kind>) -> Range<u64> {
        let end = |rounds: usize| self.given_pieces() + (1 << (2 * rounds));
        let pieces = self.leanings.len().checked_sub(1).map_or(0, end)..end(self.leanings.len());
        self.leanings.push(failed);
        pieces
    }

    /// A piece of a round that has begun, or `None` past the last case.
    pub fn piece(&self, piece: u64) -> Option<Piece> {
        let numbers = self.has(piece).then(|| self.start(piece)..self.start(piece + 1))?;
        let (mut cases, mut runs) = (Batch::new(self.inputs.job()), Vec::new());
        let Some(new) = piece.checked_sub(self.given_pieces()) else {
            let append = |_, part: &Batch| cases.extend_from(part, 0..part.len());
            self.given.as_ref()?.for_each_batch(numbers.clone(), append);
            return Some(Piece { first: numbers.start, cases, run_cases: 1, runs });
        };
        let failed = &self.leanings[new.checked_ilog(4).map_or(0, |round| round as usize + 1)];
        let run_cases = ((SHORTEST << new.min(DOUBLINGS)) / RUNS_IN_A_PIECE) as usize;
        let (mut draws, len) =
            (Seeded::new(hash(self.seed, new)), (numbers.end - numbers.start) as usize);
        while cases.len() < len {
            // Half of the runs go to the kinds that have failed, however seldom.
            let leans = !failed.is_empty() && draws.below(2) == 0;
            let (kind, left) =
                (draws.pick(if leans { failed } else { self.hard.kinds() }), len - cases.len());
            self.hard.extend_with_relatives(&mut cases, kind, run_cases.min(left), &mut draws);
            runs.push(kind);
        }
        Some(Piece { first: numbers.start, cases, run_cases, runs })
    }
}
