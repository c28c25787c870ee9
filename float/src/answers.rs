//! Rounded results and their exception flags.

use std::fmt;

use crate::{Format, Patterns};

/// IEEE 754's five exception flags, with TestFloat's bit values.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Flags(pub u8);

impl Flags {
    /// No flag.
    pub const NONE: Self = Self(0);
    /// The result is not the exact value.
    pub const INEXACT: Self = Self(0x01);
    /// The result is tiny and inexact.
    pub const UNDERFLOW: Self = Self(0x02);
    /// The rounded result is past the largest finite value.
    pub const OVERFLOW: Self = Self(0x04);
    /// Finite operands gave an exact infinity.
    pub const DIVIDE_BY_ZERO: Self = Self(0x08);
    /// There is no useful result.
    pub const INVALID: Self = Self(0x10);
    /// All five flags.
    pub const ALL: Self = Self(0x1F);

    /// The union of two sets of flags.
    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether every flag of `other` is raised.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// The names of the raised flags.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let names = ["inexact", "underflow", "overflow", "divide-by-zero", "invalid"];
        names
            .into_iter()
            .enumerate()
            .filter(move |(bit, _)| self.0 >> bit & 1 == 1)
            .map(|(_, name)| name)
    }
}

/// Prints the flags as two hexadecimal digits.
impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02X}", self.0)
    }
}

/// The right answer for one case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Answer {
    /// The result's pattern.
    pub bits: u64,
    /// The flags that the case raises.
    pub flags: Flags,
    /// Whether the result is open: no standard or profile fixes it, so an audit accepts any result.
    pub open: bool,
}

/// The right answers for a batch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answers {
    /// The results' patterns.
    pub results: Patterns,
    /// A byte for each case, which holds its [`Flags`], and [`Answers::OPEN`] if the result is
    /// open.
    pub marks: Vec<u8>,
}

impl Answers {
    /// The bit in [`Answers::marks`] that stands for [`Answer::open`]. It is not an exception flag,
    /// and is never printed as one.
    pub const OPEN: u8 = 0x20;

    /// An empty buffer for results in `to`.
    pub fn new(to: Format) -> Self {
        Self { results: Patterns::new(to), marks: Vec::new() }
    }

    /// A column for each of the job's [results](crate::Job::result_formats).
    pub fn columns(&self) -> &[Patterns] {
        std::slice::from_ref(&self.results)
    }

    /// The number of answers.
    pub fn len(&self) -> usize {
        self.marks.len()
    }

    /// Whether there are no answers.
    pub fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }

    /// The answer for one case.
    #[inline]
    pub fn get(&self, index: usize) -> Answer {
        let mark = self.marks[index];
        Answer {
            bits: self.results.get(index),
            flags: Flags(mark & Flags::ALL.0),
            open: mark & Self::OPEN != 0,
        }
    }
}
