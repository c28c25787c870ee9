//! What a target gave for some cases.

use std::ops::Range;

use allbits_float::{Flags, Format, Patterns};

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

    /// Refuses flags with bits that are no flag, which shows that they are in another encoding.
    /// The error has the index of the first such case.
    pub(crate) fn check_flags(&self) -> Result<(), (usize, String)> {
        if self.flags.iter().fold(0, |any, flags| any | flags) <= Flags::ALL.0 {
            return Ok(());
        }
        let index = self.flags.iter().position(|&flags| flags > Flags::ALL.0).unwrap_or(0);
        let flags = Flags(self.flags[index]);
        Err((index, format!("it gave the flags {flags}, but flags are from 00 to {}", Flags::ALL)))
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
