//! Lines of results: `[OPERAND...] RESULT [FLAGS]`.

mod regular;
mod whole;

use std::mem::swap;

use allbits_float::Patterns;
pub use allbits_vectors::cases::CaseError as TextError;
use allbits_vectors::cases::{CaseReader, Cases, Expected, FLAGS, Settings};
use allbits_vectors::lines::{LineReader, filled};

use super::trial::Piece;
use regular::{Shape, Shortcut};
pub use whole::WholeLines;

/// The reader of cases, with a quick way through regular lines of hexadecimal.
pub(super) struct Parser {
    pub reader: CaseReader,
    settings: Settings,
    shortcut: Shortcut,
}

impl Parser {
    pub fn new(settings: Settings) -> Self {
        Self { reader: CaseReader::new(settings.clone()), settings, shortcut: Shortcut::default() }
    }

    /// Replaces `piece` with the words of the next lines, which may be none, and of those before
    /// an error. Returns false at the end of the input.
    pub fn read(&mut self, lines: &mut LineReader, piece: &mut Piece) -> Result<bool, TextError> {
        let more = lines.read_quickly(self, Self::take_regular, Self::take);
        let more = self.reader.finish_read(more);
        let cases = &mut self.reader.cases;
        if piece.operands.job() != cases.operands.job() {
            *piece = Piece::new(cases.operands.job());
        }
        swap(&mut cases.operands, &mut piece.operands);
        swap(&mut cases.results, &mut piece.outcomes.results);
        swap(&mut cases.flags, &mut piece.outcomes.flags);
        cases.clear();
        more
    }

    fn take(&mut self, number: u64, fields: &[&str]) -> Result<(), TextError> {
        if self.settings.expected == Expected::TestFloat {
            whole::check(&self.settings, filled(fields))
                .map_err(|message| TextError::Field(number, message))?;
        }
        self.reader.take(number, fields)
    }

    fn take_regular(&mut self, bytes: &[u8]) -> (usize, u64) {
        let Some(columns) = self.reader.hexadecimal_columns().cloned() else { return (0, 0) };
        let shape = Shape {
            fields: columns.count,
            has_named_flags: columns.is_named,
            is_joined: self.reader.is_joined(),
            needs_all_digits: self.reader.is_padded()
                || self.settings.expected == Expected::TestFloat,
        };
        let Cases { operands, results, flags } = &mut self.reader.cases;
        let (word, mut raised) = (|it| self.settings.container.word(it), Patterns::new(FLAGS));
        let places = columns.operands.iter().zip(columns.job.operand_formats());
        let operands = places.zip(operands.columns_mut());
        let mut wanted: Vec<_> =
            operands.map(|((&at, format), column)| (at, word(format), column)).collect();
        wanted.extend(columns.result.map(|at| (at, word(columns.job.to()), results)));
        wanted.extend(columns.flags.map(|at| (at, FLAGS, &mut raised)));
        let taken = self.shortcut.take(bytes, shape, &mut wanted);
        flags.extend(raised.narrow().iter().map(|&flags| flags as u8));
        taken
    }
}
