//! A stream of TestFloat's lines, in which nothing may be left out or passed over.

use std::io::Read;

use allbits_float::{Batch, Format};
use allbits_vectors::cases::{Expected, FLAGS, Reading, Settings};
use allbits_vectors::export::{ANSWER_NAMES, operand_names};
use allbits_vectors::lines::LineReader;
use allbits_vectors::numbers::Notation;

use super::{Parser, TextError};
use crate::foreign::asking::unpack;
use crate::foreign::trial::Piece;
use crate::foreign::{Outcomes, Setup};

/// Reads lines of operands, a result and flags as they arrive. There are no headings or comments,
/// and a field that lacks a digit is an error, so that a line which was cut short cannot pass.
pub struct WholeLines<'a> {
    lines: LineReader<'a>,
    parser: Parser,
    setup: Setup,
    piece: Piece,
}

impl<'a> WholeLines<'a> {
    /// Waits for the first byte.
    pub fn new(input: impl Read + 'a, setup: Setup) -> Result<Self, TextError> {
        let lines = LineReader::new(input)?.without_comments();
        let reading = Reading { notation: Some(Notation::Patterns), ..Reading::default() };
        let settings = Settings::new(setup.job, setup.container, Expected::TestFloat, reading);
        let parser = Parser::new(Settings { needs_flags: true, ..settings });
        Ok(Self { lines, parser, setup, piece: Piece::new(setup.job) })
    }

    /// Waits for input once. Returns false at its end.
    pub fn read(&mut self) -> Result<bool, TextError> {
        let more = self.parser.read(&mut self.lines, &mut self.piece);
        unpack(self.setup, &mut self.piece.outcomes.results);
        self.setup.container.unpack(&mut self.piece.operands);
        more
    }

    /// The cases of the last read, which may be none. After an error, those that came before it.
    pub fn cases(&self) -> (&Batch, &Outcomes) {
        (&self.piece.operands, &self.piece.outcomes)
    }
}

/// Refuses a line that does not have just the fields of a case, each with all its digits.
pub(super) fn check(settings: &Settings, fields: &[&str]) -> Result<(), String> {
    let Settings { job, container, .. } = *settings;
    let words =
        || job.operand_formats().chain([job.to()]).map(|it| container.word(it)).chain([FLAGS]);
    let fits = |(word, field): (Format, &&str)| {
        let digits = field.strip_prefix("0x").or(field.strip_prefix("0X")).unwrap_or(field);
        digits.len() == word.hex_digits() && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    if fields.len() == job.arity() + 2 && words().zip(fields).all(fits) {
        return Ok(());
    }
    let names = [operand_names(job).join(" "), ANSWER_NAMES.join(" ")].join(" ");
    let zeros: Vec<_> = words().map(|word| word.hex(0)).collect();
    let found: String = fields.join(" ").chars().take(60).collect();
    Err(format!("{found:?} is not {names} in hexadecimal, as in \"{}\"", zeros.join(" ")))
}
