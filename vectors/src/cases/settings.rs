//! What is to be read, and what the user has said about it.

use allbits_float::Job;

use super::NamedColumn;
use crate::export::Container;
use crate::numbers::Notation;

/// What a user's options say about the input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// The notation that `--values` or `--patterns` states.
    pub notation: Option<Notation>,
    /// The part of a line that `--values=SIDE` says has values. The other part then has patterns.
    pub values_of: Option<LinePart>,
    /// The columns that `--column` names.
    pub columns: Vec<NamedColumn>,
    /// Whether the bits of NaNs are compared, so that the text `nan` is not enough as a result.
    pub strict_nan: bool,
}

impl Reading {
    /// The notation that is stated for one part of the lines.
    pub(super) fn stated(&self, side: LinePart) -> Option<Notation> {
        let of_side = |it| if it == side { Notation::Values } else { Notation::Patterns };
        self.values_of.map(of_side).or(self.notation)
    }

    /// The option that states the notation.
    pub fn option(&self) -> Option<&'static str> {
        self.values_of.map(LinePart::option).or(self.notation.map(Notation::option))
    }
}

/// The two parts of a line that may each have a notation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinePart {
    /// All the operands.
    Operands,
    /// The result.
    Result,
}

impl LinePart {
    /// The option which says that this part has values, and that the other part has patterns.
    pub const fn option(self) -> &'static str {
        match self {
            Self::Operands => "--values=operands",
            Self::Result => "--values=result",
        }
    }
}

/// What a line holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineLayout {
    /// `OPERAND...`
    Operands,
    /// `OPERAND... [RESULT [FLAGS]]`, of which only the operands are read.
    AnyCases,
    /// `[OPERAND...] RESULT [FLAGS]`. For a job with one operand, two fields are the operand and
    /// the result.
    Results,
    /// `[OPERAND...] RESULT [FLAGS]` as a program's reply to a case. A line of two fields is
    /// `RESULT FLAGS` if it parses as such.
    Answers,
    /// `OPERAND... RESULT FLAGS` in hexadecimal, and no other line.
    TestFloat,
}

impl LineLayout {
    pub(super) const fn has_results(self) -> bool {
        !matches!(self, Self::Operands | Self::AnyCases)
    }
}

/// What is to be read, and how.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The job. For `dot`, the lines may override the length of its vectors.
    pub job: Job,
    /// Where a pattern sits in its word.
    pub container: Container,
    /// What a line holds.
    pub expected: LineLayout,
    /// What the user's options say about the input.
    pub reading: Reading,
    /// Whether lines without flags are an error.
    pub needs_flags: bool,
    /// The notation of the earlier results from the same input.
    pub results_so_far: Option<Notation>,
}

impl Settings {
    /// Settings that do not require flags, for a source that has not been read before.
    pub fn new(job: Job, container: Container, expected: LineLayout, reading: Reading) -> Self {
        Self { job, container, expected, reading, needs_flags: false, results_so_far: None }
    }
}
