//! Reads a stream of TestFloat's lines, in which nothing may be left out or skipped.

use std::io::Read;

use allbits_float::{Format, Job};

use super::{CaseError, CaseReader, FLAGS, LineLayout, ParsedCases, Reading, Settings};
use crate::export::{Container, column_names};
use crate::lines::LineReader;
use crate::numbers::Notation;

/// Reads lines of operands, a result and flags as they arrive. There are no headings or comments,
/// and a field that lacks a digit is an error, so that a line which was cut short cannot pass.
pub struct TestFloatReader<'a> {
    lines: LineReader<'a>,
    reader: CaseReader,
}

impl<'a> TestFloatReader<'a> {
    /// A reader of the cases of `job`. This waits for the first byte of the input.
    pub fn new(input: impl Read + 'a, job: Job, container: Container) -> Result<Self, CaseError> {
        let lines = LineReader::new(input)?.without_comments();
        let reading = Reading { notation: Some(Notation::Patterns), ..Reading::default() };
        let settings = Settings::new(job, container, LineLayout::TestFloat, reading);
        Ok(Self { lines, reader: CaseReader::new(Settings { needs_flags: true, ..settings }) })
    }

    /// Waits for input once. Returns false at the end of the input.
    pub fn read(&mut self) -> Result<bool, CaseError> {
        self.reader.cases.clear();
        let has_more = self.reader.read(&mut self.lines);
        self.reader.cases.unpack(self.reader.settings.container);
        has_more
    }

    /// The bit patterns of the last read's cases, which may be none. If that read failed, these are
    /// the cases before the error.
    pub fn cases(&self) -> &ParsedCases {
        &self.reader.cases
    }
}

/// Refuses a line that does not have just the fields of a case, each with all its digits.
pub(super) fn check_line(settings: &Settings, fields: &[&str]) -> Result<(), String> {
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
    let names = column_names(job).join(" ");
    let zeros: Vec<_> = words().map(|word| word.hex(0)).collect();
    let found: String = fields.join(" ").chars().take(60).collect();
    Err(format!("{found:?} is not {names} in hexadecimal, as in \"{}\"", zeros.join(" ")))
}
