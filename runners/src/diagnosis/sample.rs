//! A bounded sample of a target's results, with some of every sort of case.

use std::collections::BTreeMap;

use allbits_float::digest::hash;
use allbits_float::{Batch, Format, Job, Patterns};
use serde::{Deserialize, Serialize};

use super::Seen;
use crate::Probe;

/// Cases kept of each sort.
pub(super) const OF_EACH: usize = 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Case {
    /// The lowest lots are kept, so the sample does not depend on the order of offers.
    lot: u64,
    operands: Vec<u64>,
    text: Option<String>,
    result: u64,
    flags: u8,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Sample(BTreeMap<u32, Vec<Case>>);

/// Sampled cases in columns.
pub(super) struct Listed {
    pub operands: Batch,
    pub results: Patterns,
    pub flags: Vec<u8>,
}

impl Sample {
    /// Offers a case of a batch. Cases with different `look`s are of different sorts.
    pub fn offer(&mut self, (probe, seen): (&Probe, &Seen), batch: &Batch, index: usize, look: u8) {
        let (job, lot) = (batch.job(), hash(seen.cases.first() + index as u64, 0));
        let got = probe.acceptance().representative(seen.results.get(index));
        let want = seen.want.results.get(index);
        let operands = batch.columns().iter().map(|column| class(job.format(), column.get(index)));
        let sort = [
            look,
            class(job.to(), want) << 4 | class(job.to(), got),
            operands.take(3).max().unwrap_or(0),
            (got > want).into(),
        ];
        self.keep(u32::from_le_bytes(sort), lot, || Case {
            lot,
            operands: batch.case(index),
            text: batch.texts().get(index).cloned(),
            result: got,
            flags: seen.flags.map_or(0, |flags| flags[index]),
        });
    }

    fn keep(&mut self, sort: u32, lot: u64, case: impl FnOnce() -> Case) {
        let kept = self.0.entry(sort).or_default();
        if kept.get(OF_EACH - 1).is_none_or(|last| lot < last.lot)
            && let Err(position) = kept.binary_search_by_key(&lot, |case| case.lot)
        {
            kept.truncate(OF_EACH - 1);
            kept.insert(position, case());
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (sort, cases) in other.0 {
            cases.into_iter().for_each(|case| self.keep(sort, case.lot, || case));
        }
    }

    /// Every case of some samples, once.
    pub fn list<'a>(job: Job, samples: impl Iterator<Item = &'a Self>) -> Listed {
        let cases = samples.flat_map(|sample| sample.0.values().flatten());
        let cases: BTreeMap<_, _> = cases.map(|case| (case.lot, case)).collect();
        let (mut operands, mut results) = (Batch::new(job), Patterns::new(job.to()));
        results.resize(cases.len());
        for (index, case) in cases.values().enumerate() {
            match &case.text {
                Some(text) => operands.push_text(&[text]).expect("it was in a batch"),
                None => operands.push(&case.operands),
            }
            results.set(index, case.result);
        }
        Listed { operands, results, flags: cases.values().map(|case| case.flags).collect() }
    }
}

/// The kinds of number that faults treat differently. The more special, the higher.
fn class(format: Format, bits: u64) -> u8 {
    let Some(layout) = format.layout() else { return 0 };
    match bits & layout.magnitude_mask() {
        _ if layout.is_nan(bits) => 6,
        0 => 3,
        size if size < layout.min_normal() => 4,
        size if size == layout.min_normal() => 1,
        size if size < layout.max_finite() => 0,
        size if size == layout.max_finite() => 2,
        _ => 5,
    }
}
