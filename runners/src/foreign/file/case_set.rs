//! Tells whether the lines of a file are the cases of an input set, in any order.

use allbits_float::Inputs;
use allbits_float::digest::of_each_case;

/// A digest of some cases' operands that does not depend on the order of the cases.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct CaseSetDigest {
    pub count: u64,
    hash_sum: u64,
}

impl CaseSetDigest {
    /// Adds cases by the hashes that [`of_each_case`] gives them.
    pub fn add(&mut self, hashes: &[u64]) {
        self.count += hashes.len() as u64;
        self.hash_sum = hashes.iter().copied().fold(self.hash_sum, u64::wrapping_add);
    }

    /// Whether the cases are the first ones of `inputs`, or all of them.
    pub fn is_prefix_of(self, inputs: &Inputs) -> bool {
        let mut prefix = Self::default();
        if self.count <= inputs.count() {
            inputs.for_each_batch(0..self.count, |_, batch| prefix.add(&of_each_case(batch)));
        }
        prefix == self
    }
}
