//! Which cases a check is about.

use allbits_float::digest::of_operands;
use allbits_float::{DistinctCases, Format, InputKind, Inputs, Job, group_digits};
use allbits_vectors::Shard;
use serde::{Deserialize, Serialize};

/// A list of so many cases is taken to have some of every sort.
const LONG_LIST: u64 = 4096;

/// The keys of a check that have these names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Scope {
    pub cases: u64,
    pub inputs: String,
    pub input_set: String,
    pub coverage: String,
    pub exhaustive: bool,
    pub is_narrow: bool,
    pub distinct: Option<u64>,
}

impl Scope {
    pub fn of(inputs: &Inputs) -> Self {
        Self {
            cases: inputs.count(),
            inputs: inputs.kind().name().to_owned(),
            input_set: input_set(inputs),
            coverage: inputs.coverage(),
            exhaustive: inputs.is_exhaustive(),
            is_narrow: inputs.selection().spans.iter().any(Option::is_some)
                || (!inputs.is_exhaustive() && inputs.count() < LONG_LIST),
            distinct: None,
        }
    }

    /// Cases that a target chose itself, whose operands have this digest.
    pub fn listed(job: Job, cases: u64, operands: u64, distinct: &DistinctCases) -> Self {
        // An estimate shows repeats only if it falls short by several times its error.
        let doubt = if distinct.is_exact() { 0 } else { cases / 32 };
        let distinct = Some(distinct.count()).filter(|&distinct| distinct + doubt < cases);
        let of_domain = match job.operand_formats().map(Format::bits).sum() {
            0_u32 => String::new(),
            bits => format!(" of 2^{bits}"),
        };
        Self {
            cases,
            inputs: "listed".to_owned(),
            input_set: listed_set(operands),
            coverage: format!("{} listed{of_domain}", group_digits(cases)),
            exhaustive: false,
            is_narrow: distinct.unwrap_or(cases) < LONG_LIST,
            distinct,
        }
    }

    /// So many of its cases, which are a shard's.
    pub fn part(&self, shard: Shard, cases: u64) -> Self {
        Self {
            cases,
            input_set: format!("shard {shard} of {}", self.input_set),
            coverage: part_coverage(shard, cases, &self.coverage),
            exhaustive: false,
            distinct: None,
            ..self.clone()
        }
    }
}

/// As in `16,384 in shard 0/4, of all 65,536`.
pub(crate) fn part_coverage(shard: Shard, cases: u64, whole: &str) -> String {
    format!("{} in shard {shard}, of {whole}", group_digits(cases))
}

fn listed_set(operands: u64) -> String {
    format!("listed {operands:016X}")
}

/// Names the very cases, as in `edges1 0000-FFFF 3C00-3C00`.
fn input_set(inputs: &Inputs) -> String {
    let kind = match inputs.kind() {
        InputKind::Listed => {
            let mut sum = 0_u64;
            inputs.for_each_batch(0..inputs.count(), |first, batch| {
                sum = sum.wrapping_add(of_operands(first, batch))
            });
            return listed_set(sum);
        }
        kind => kind.label(),
    };
    let hex = |bits| inputs.job().format().hex(bits);
    inputs.spans().iter().fold(kind, |text, span| {
        let gap = span.gap.map(|[first, last]| format!("{},{}-", hex(first - 1), hex(last + 1)));
        format!("{text} {}-{}{}", hex(span.low), gap.unwrap_or_default(), hex(span.high))
    })
}
