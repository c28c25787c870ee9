//! A few cases that are run before a set, and alike by every shard of it.
//!
//! They give a guess at the model, which the first pass counts along the way. The inquiry is not
//! told of it: it asks for the models that it would have asked for, and is spared a pass if the
//! guess is among them. So a bad guess costs time, and changes no cause.

use allbits_float::digest::INDEX_FACTOR;
use allbits_float::{Batch, InputKind, Inputs, Selection};
use serde::{Deserialize, Serialize};

use super::{Inquiry, Model};
use crate::tally::Counts;
use crate::{Host, Ledger, Probe};

/// Below these, another pass costs less than a guess: in one process, and in a merge.
const GUESSED_FROM: (u64, u64) = (1 << 26, 1 << 18);
const CASES: (u64, u64) = (1 << 8, 1 << 17);
/// Neighbouring cases that are taken together.
const RUN: u64 = 4;

/// What a pilot showed of one probe.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Omen {
    /// Of its mismatches. Another one gives away a target that has changed.
    digest: u64,
    pub guess: Option<Model>,
}

pub(crate) struct Pilot {
    pub cases: Inputs,
    guesses: bool,
}

impl Pilot {
    /// For a set, if one is of any use.
    pub fn new(inputs: &Inputs, ledger: &Ledger) -> Option<Self> {
        let least = if ledger.shard().is_some() { GUESSED_FROM.1 } else { GUESSED_FROM.0 };
        let (count, guesses) = (inputs.count(), inputs.count() >= least);
        if !guesses && !ledger.is_open() {
            return None;
        }
        // A small part of a shard's work, unless shards are so many that it would show nothing.
        let size = (count / 64 / ledger.shards().min(16)).clamp(CASES.0, CASES.1);
        // Only a few cases are taken, which version 1 gives without any preparation.
        let edges = Selection { kind: Some(InputKind::Edges(1)), ..inputs.selection() };
        // Only a set of all cases is sure to have its edge cases.
        let edges = (guesses && inputs.kind() == InputKind::All)
            .then(|| Inputs::new(inputs.job(), edges).ok())
            .flatten();
        let (mut cases, mut run) = (Batch::new(inputs.job()), Batch::new(inputs.job()));
        for number in 0..size.min(count).div_ceil(RUN) {
            let from = edges.as_ref().filter(|_| number % 2 == 1).unwrap_or(inputs);
            // Multiples of the golden ratio are evenly spread.
            let place = u128::from(number.wrapping_mul(INDEX_FACTOR)) * u128::from(from.count());
            let first = (place >> 64) as u64;
            from.fill(first..from.count().min(first + RUN), &mut run);
            cases.extend_from(&run, 0..run.len());
        }
        Some(Self { cases: Inputs::listed(cases), guesses })
    }

    /// From a probe's counts over these cases.
    pub fn omen(&self, probe: &Probe, counts: Counts, host: &dyn Host) -> Omen {
        // Where some cases are pinned, a digest and a closer look do not count them alike.
        let is_worth_a_guess = self.guesses && counts.failures() > 0 && probe.deviation.is_none();
        let inquiry = || Inquiry::new(probe, counts.cases, counts.survey, Vec::new(), host);
        let digest = counts.digest;
        Omen { digest, guess: is_worth_a_guess.then(inquiry).and_then(Inquiry::into_model) }
    }
}
