//! What the lines of a file cover, when they bring their own operands.

use allbits_float::digest::of_each_case;
use allbits_float::{Batch, Inputs, Span};

use crate::foreign::trial::Piece;

/// Some cases, in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Listing {
    pub count: u64,
    /// The sum of their operands' hashes.
    digest: u64,
}

impl Listing {
    pub fn add(&mut self, operands: &Batch) {
        self.count += operands.len() as u64;
        self.digest = of_each_case(operands).into_iter().fold(self.digest, u64::wrapping_add);
    }

    /// Whether these are the first cases of a set, or all of them.
    pub fn begins(self, inputs: &Inputs) -> bool {
        let mut start = Self::default();
        if self.count <= inputs.count() {
            inputs.for_each_batch(0..self.count, |_, batch| start.add(batch));
        }
        start == self
    }
}

/// Drops the cases that have an operand outside its span.
pub(super) fn keep_within(spans: &[Span], piece: &mut Piece) {
    let Piece { operands, outcomes, .. } =
        std::mem::replace(piece, Piece::new(piece.operands.job()));
    let is_within = |&index: &usize| {
        spans.iter().zip(operands.columns()).all(|(span, column)| span.contains(column.get(index)))
    };
    for index in (0..operands.len()).filter(is_within) {
        piece.operands.extend_from(&operands, index..index + 1);
        piece.outcomes.results.push(outcomes.results.get(index));
        piece.outcomes.flags.extend(outcomes.flags.get(index));
    }
}
