//! Which pieces of a set are a shard's, and how its threads take them.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use allbits_float::digest::hash;
use allbits_vectors::Shard;

/// Pieces are dealt in rounds, one to each shard, since their cost varies along a set.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Share {
    pub shard: Shard,
    /// Of the whole set.
    pub pieces: u64,
    /// How many pieces earlier sets had. The deal goes on from there, which spreads small sets.
    pub turn: u64,
}

impl Share {
    pub fn whole(pieces: u64) -> Self {
        Self { shard: Shard::WHOLE, pieces, turn: 0 }
    }

    fn piece(self, round: u64) -> u64 {
        let count = u64::from(self.shard.count());
        // A fixed order would give a shard the same few values of the last operand in every row.
        let shuffle = if round < self.pieces / count { hash(round, 0) % count } else { 0 };
        let place = u64::from(self.shard.index()) + shuffle + count - self.turn % count;
        round * count + place % count
    }

    /// How many pieces it has.
    pub fn rounds(self) -> u64 {
        let full = self.pieces / u64::from(self.shard.count());
        full + u64::from(self.piece(full) < self.pieces)
    }

    pub fn is_whole(self) -> bool {
        self.rounds() == self.pieces
    }

    pub fn all(self) -> Pieces {
        Pieces { share: self, rounds: 0..self.rounds() }
    }
}

/// Some of a share.
#[derive(Clone, Debug)]
pub(crate) struct Pieces {
    pub share: Share,
    pub rounds: Range<u64>,
}

impl Pieces {
    /// Just these.
    pub fn range(pieces: Range<u64>) -> Self {
        Self { share: Share::whole(pieces.end), rounds: pieces }
    }

    pub fn len(&self) -> u64 {
        self.rounds.end - self.rounds.start
    }

    /// Their numbers, rising.
    pub fn numbers(&self) -> impl Iterator<Item = u64> {
        self.rounds.clone().map(|round| self.share.piece(round))
    }

    pub fn deal(self) -> Deal {
        Deal { next: self.rounds.start.into(), pieces: self }
    }
}

/// Hands each piece to whichever thread asks first.
pub(crate) struct Deal {
    pieces: Pieces,
    next: AtomicU64,
}

impl Deal {
    pub fn next(&self) -> Option<u64> {
        let (round, Pieces { share, rounds }) =
            (self.next.fetch_add(1, Ordering::Relaxed), &self.pieces);
        rounds.contains(&round).then(|| share.piece(round))
    }

    pub fn stop(&self) {
        self.next.store(self.pieces.rounds.end, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_piece_is_dealt_once_and_several_sets_together_evenly() {
        for count in [1, 2, 3, 8, 100] {
            let (mut held, mut turn) = (vec![0; count as usize], 0);
            for pieces in [1, 1, 7, 64, 1, 1001, 2] {
                let mut dealt = Vec::new();
                for (index, held) in (0..).zip(&mut held) {
                    let share = Share { shard: Shard::new(index, count).unwrap(), pieces, turn };
                    dealt.extend(share.all().numbers());
                    *held += share.rounds();
                }
                dealt.sort_unstable();
                assert!(dealt.into_iter().eq(0..pieces));
                assert!(held.iter().max().unwrap() - held.iter().min().unwrap() <= 1);
                turn += pieces;
            }
        }
    }
}
