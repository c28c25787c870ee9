//! What a target gave for some cases.

use std::ops::Range;

use allbits_float::{Format, Patterns};

/// Results, and perhaps their flags.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcomes {
    /// The results' patterns.
    pub results: Patterns,
    /// The flags of each case, with TestFloat's bits. It is empty if there are none.
    pub flags: Vec<u8>,
}

impl Outcomes {
    /// An empty buffer for results in `to`.
    pub fn new(to: Format) -> Self {
        Self { results: Patterns::new(to), flags: Vec::new() }
    }

    pub(crate) fn clear(&mut self) {
        self.results.resize(0);
        self.flags.clear();
    }

    pub(crate) fn extend_from(&mut self, other: &Self, part: Range<usize>) {
        self.results.extend_from(&other.results, part.clone());
        self.flags.extend_from_slice(other.flags.get(part).unwrap_or_default());
    }
}
