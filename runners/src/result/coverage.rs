//! Which cases a check is about.

use allbits_float::{InputKind, Inputs, Span};
use allbits_vectors::Shard;
use serde::{Deserialize, Serialize};

use crate::target::ListedCases;

/// A list with at least this many cases is assumed to be varied enough to tell causes apart.
const VARIED_FROM: u64 = 4096;

/// The set of cases that a check ran, or that a shard ran a part of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// Where the cases came from.
    pub set: InputSet,
    /// How many cases the whole set has.
    pub cases: u64,
    /// How many of them are distinct, if some are repeats. Large counts are estimates.
    pub distinct: Option<u64>,
    /// Whether every input of the job was run.
    pub exhaustive: bool,
    /// Whether the cases are a narrow range or a short list, on which different faults may look alike.
    pub is_narrow: bool,
    /// The shard that ran, if only its part of the set was run.
    pub shard: Option<Shard>,
}

/// Where a check's cases came from. Equal values stand for the same sequence of cases, and
/// [`Coverage`] says which part of it ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum InputSet {
    /// One of allbits' own input sets.
    Generated {
        /// How the cases were chosen.
        kind: InputKind,
        /// The range of each operand.
        spans: Vec<Span>,
        /// Text for reports, such as `all 65,536`, as [`Inputs::coverage`] gives it.
        size_text: String,
    },
    /// A list that the target or the caller supplied.
    Listed {
        /// A digest of the operands and their order.
        digest: u64,
    },
    /// The fuzzer's sequence.
    Fuzzed {
        /// The version of the generator.
        version: u32,
        /// The seed of the sequence.
        seed: u64,
        /// How many cases of the corpus came first.
        replayed: u64,
    },
}

impl InputSet {
    /// What reports and baselines call a version of the fuzzer's generator.
    pub(crate) fn fuzzer_name(version: u32) -> String {
        if version == 1 { "fuzz".to_owned() } else { format!("fuzz{version}") }
    }
}

impl Coverage {
    /// All the cases of an input set.
    pub(crate) fn of(inputs: &Inputs) -> Self {
        let is_narrowed = inputs.selection().spans.iter().any(Option::is_some);
        Self {
            set: InputSet::Generated {
                kind: inputs.kind(),
                spans: inputs.spans().to_vec(),
                size_text: inputs.coverage(),
            },
            cases: inputs.count(),
            distinct: None,
            exhaustive: inputs.is_exhaustive(),
            is_narrow: is_narrowed || (!inputs.is_exhaustive() && inputs.count() < VARIED_FROM),
            shard: None,
        }
    }

    /// All the cases of a list, which may have repeats.
    pub(crate) fn listed(list: &ListedCases) -> Self {
        // An estimated count proves repeats only if it is more than 1/32 below the total, which
        // is several times the estimator's error.
        let margin = if list.distinct.is_exact() { 0 } else { list.count / 32 };
        let distinct =
            Some(list.distinct.count()).filter(|&distinct| distinct + margin < list.count);
        Self {
            set: InputSet::Listed { digest: list.digest },
            cases: list.count,
            distinct,
            exhaustive: false,
            is_narrow: distinct.unwrap_or(list.count) < VARIED_FROM,
            shard: None,
        }
    }

    /// The part of the set that `shard` runs, or the whole set without one.
    pub(crate) fn in_shard(self, shard: Option<Shard>) -> Self {
        match shard {
            Some(_) => Self { shard, exhaustive: false, distinct: None, ..self },
            None => self,
        }
    }

    /// How the cases were chosen, if they are one of allbits' own input sets.
    pub fn kind(&self) -> Option<InputKind> {
        match self.set {
            InputSet::Generated { kind, .. } => Some(kind),
            _ => None,
        }
    }
}
