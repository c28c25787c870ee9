//! What a pass over some pieces learns.

use std::collections::BTreeMap;

use allbits_float::{Batch, DistinctCases, Kind};

use super::hands::Hands;
use super::hunt::Hunt;
use super::sequence::Piece;
use crate::report::Comparison;
use crate::tally::{RIGHT, failures};
use crate::{Error, Tally};

/// Disagreements of each sort to shrink.
const SEEDS: usize = 16;

/// Which cases failed or disagreed.
#[derive(Clone, Default)]
pub(super) struct Hits {
    pub first: Option<u64>,
    pub by_kind: BTreeMap<Kind, u64>,
}

/// The disagreements of a pair that are of one sort: how many, and the first ones.
#[derive(Clone, Default)]
pub(super) struct Differences {
    pub count: u64,
    pub seeds: BTreeMap<u64, Batch>,
}

pub(super) struct Haul<'p> {
    pub tallies: Vec<Tally<'p>>,
    /// For each probe, and then for each pair.
    pub hits: Vec<Hits>,
    pub differences: Vec<[Differences; 4]>,
    pub distinct: DistinctCases,
}

impl Hits {
    fn add(&mut self, piece: &Piece, number: u64) {
        self.first.get_or_insert(number);
        if let Some(kind) = piece.kind(number) {
            *self.by_kind.entry(kind).or_default() += 1;
        }
    }
}

impl<'p> Haul<'p> {
    pub fn new(hunt: &Hunt, tallies: Vec<Tally<'p>>) -> Self {
        let hits = vec![Hits::default(); hunt.probes.len() + hunt.pairs.len()];
        Self {
            tallies,
            hits,
            differences: vec![Default::default(); hunt.pairs.len()],
            distinct: DistinctCases::default(),
        }
    }

    /// Runs a piece. Pieces have to come in rising order.
    pub fn take(&mut self, hunt: &Hunt, hands: &mut Hands, piece: &Piece) -> Result<(), Error> {
        self.distinct.add(&piece.cases);
        hands.each_batch(
            hunt,
            (piece.first, &piece.cases),
            0..hunt.probes.len(),
            |Hands { cases, got, .. }| {
                let (own, of_pairs) = self.hits.split_at_mut(got.len());
                for (((tally, probe), got), hits) in
                    self.tallies.iter_mut().zip(&hunt.probes).zip(got).zip(own)
                {
                    let before = tally.failures();
                    tally.compare(cases, &got.results, &got.flags);
                    if tally.failures() > before {
                        let looks =
                            (cases.first()..).zip(failures(probe, cases, &got.results, &got.flags));
                        looks
                            .filter(|(_, look)| *look != RIGHT)
                            .for_each(|(number, _)| hits.add(piece, number));
                    }
                }
                for ((pair, differences), hits) in
                    hunt.pairs.iter().zip(&mut self.differences).zip(of_pairs)
                {
                    let results = pair.map(|at| &got[at].results);
                    for (index, sort) in
                        Comparison::sorts(pair.map(|at| &hunt.probes[at]), cases, results)
                    {
                        let number = cases.first() + index as u64;
                        hits.add(piece, number);
                        differences[sort].count += 1;
                        if differences[sort].seeds.len() < SEEDS {
                            differences[sort].seeds.insert(number, cases.batch().single(index));
                        }
                    }
                }
            },
        )
    }

    pub fn merge(&mut self, other: Self) {
        self.distinct.merge(other.distinct);
        self.tallies.iter_mut().zip(other.tallies).for_each(|(tally, more)| tally.merge(more));
        for (hits, more) in self.hits.iter_mut().zip(other.hits) {
            hits.first = hits.first.into_iter().chain(more.first).min();
            more.by_kind
                .into_iter()
                .for_each(|(kind, count)| *hits.by_kind.entry(kind).or_default() += count);
        }
        for (sum, more) in
            self.differences.iter_mut().flatten().zip(other.differences.into_iter().flatten())
        {
            sum.count += more.count;
            sum.seeds.extend(more.seeds);
            sum.seeds = std::mem::take(&mut sum.seeds).into_iter().take(SEEDS).collect();
        }
    }
}
