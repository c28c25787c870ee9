//! What a check by digests had to look at closely.

use serde::{Deserialize, Serialize};

/// The blocks of one probe that were run again and compared case by case.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Closer {
    pub blocks: u64,
    /// Whether the results that came back for one were not those that had been digested.
    pub changed: bool,
}

impl Closer {
    pub fn merge(&mut self, other: Self) {
        self.blocks += other.blocks;
        self.changed |= other.changed;
    }
}
