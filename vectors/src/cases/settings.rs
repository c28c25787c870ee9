//! What is to be read, and what the user has said about it.

use allbits_float::Job;

use super::NamedColumn;
use crate::export::Container;
use crate::numbers::Notation;

/// What a user has said about the input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// `--values` or `--patterns`.
    pub notation: Option<Notation>,
    /// `--values=SIDE`, which says that the other side has patterns.
    pub values_of: Option<Side>,
    /// Each `--column`.
    pub columns: Vec<NamedColumn>,
    /// The bits of NaNs are compared, so `nan` will not do as a result.
    pub strict_nan: bool,
}

impl Reading {
    /// The notation that is stated for one side of the lines.
    pub(super) fn stated(&self, side: Side) -> Option<Notation> {
        let of_side = |it| if it == side { Notation::Values } else { Notation::Patterns };
        self.values_of.map(of_side).or(self.notation)
    }

    /// The option that states the notation.
    pub fn option(&self) -> Option<&'static str> {
        self.values_of.map(Side::option).or(self.notation.map(Notation::option))
    }
}

/// The two parts of a line that may each have a notation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// All the operands.
    Operands,
    /// The result.
    Result,
}

impl Side {
    /// The option which says that this side has values, and the other patterns.
    pub const fn option(self) -> &'static str {
        match self {
            Self::Operands => "--values=operands",
            Self::Result => "--values=result",
        }
    }
}

/// What a line holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    /// `OPERAND...`
    Operands,
    /// `OPERAND... [RESULT [FLAGS]]`, of which only the operands are read.
    AnyCases,
    /// `[OPERAND...] RESULT [FLAGS]`. With one operand, two fields are that and the result.
    Results,
    /// The same from a program that was asked. Two fields are the result and flags if they can be.
    Answers,
    /// `OPERAND... RESULT FLAGS` in hexadecimal, and no other line.
    TestFloat,
}

impl Expected {
    pub(super) const fn has_results(self) -> bool {
        !matches!(self, Self::Operands | Self::AnyCases)
    }
}

/// What is to be read, and how.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The job. The lines may give a `dot` another number of terms.
    pub job: Job,
    /// Where a pattern sits in its word.
    pub container: Container,
    /// What a line holds.
    pub expected: Expected,
    /// What the user has said.
    pub reading: Reading,
    /// Lines without flags are an error.
    pub needs_flags: bool,
    /// How the same source has written its results before.
    pub results_so_far: Option<Notation>,
}

impl Settings {
    /// With no need for flags, and no knowledge of the source.
    pub fn new(job: Job, container: Container, expected: Expected, reading: Reading) -> Self {
        Self { job, container, expected, reading, needs_flags: false, results_so_far: None }
    }
}
