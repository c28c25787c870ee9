//! Lines of hexadecimal fields: `[OPERAND...] RESULT [FLAGS]`.

mod regular;
mod whole;

use allbits_float::{Flags, Format, Patterns};
use allbits_vectors::export::operand_names;
use allbits_vectors::lines::{LineError, LineReader, filled};

use super::Setup;
use super::trial::Piece;
use regular::Shortcut;
pub use whole::WholeLines;

/// Lines of titles and column names that may come before the first case.
const MOST_HEADINGS: usize = 8;
const RESULT_NAMES: [&str; 4] = ["result", "got", "output", "out"];
/// Words in the name of a column of flags, other than those that have `flag` in them.
const EXCEPTION_WORDS: [&str; 5] = ["exc", "excs", "except", "exception", "exceptions"];
/// In the name of a column of someone's own right answers.
const ANSWER_WORDS: [&str; 4] = ["want", "expect", "ref", "gold"];
/// Flags are read like a pattern of five bits.
const FLAGS: Format = Format::Integer { bits: Flags::ALL.0.count_ones(), signed: false };

/// Why lines are not results.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum TextError {
    #[error("{0}")]
    Io(std::io::Error),
    #[error(transparent)]
    Line(LineError),
    #[error("line {0}: {1:.200}")]
    Field(u64, String),
}

impl From<LineError> for TextError {
    fn from(error: LineError) -> Self {
        match error {
            LineError::Io(error) => Self::Io(error),
            error => Self::Line(error),
        }
    }
}

/// Who writes the lines, which settles what two fields are for one operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Speaker {
    /// The operand and the result.
    File,
    /// The result and its flags, unless they are too wide for that.
    Program,
    /// Neither: each line has all of TestFloat's fields, and each field all its digits.
    TestFloat,
}

/// Which field holds what. Every line has to be like the first.
struct Columns {
    count: usize,
    /// Empty if the lines have only results.
    operands: Vec<usize>,
    result: usize,
    flags: Option<usize>,
}

impl Columns {
    /// Among such fields `0x3C` is four digits, of which a simulator does not know the second.
    fn are_padded(&self, setup: Setup, fields: &[&str]) -> bool {
        let operands = self.operands.iter().copied().zip(setup.operand_words());
        let patterns: Vec<_> = operands.chain([(self.result, setup.result_word())]).collect();
        let mut all = patterns.iter().copied().chain(self.flags.map(|at| (at, FLAGS)));
        all.all(|(at, word)| fields[at].len() == word.hex_digits())
            && patterns.iter().any(|&(at, _)| !has_prefix(fields[at]))
    }
}

fn has_prefix(field: &str) -> bool {
    matches!(field.as_bytes(), [b'0', b'x' | b'X', ..])
}

pub(super) struct Parser {
    setup: Setup,
    speaker: Speaker,
    needs_flags: bool,
    headings: Vec<Vec<String>>,
    columns: Option<Columns>,
    /// Whether the first case has all its digits and no `0x`, as a simulator writes it.
    is_padded: bool,
    shortcut: Shortcut,
}

impl Parser {
    pub fn new(setup: Setup, speaker: Speaker, needs_flags: bool) -> Self {
        let (headings, shortcut) = (Vec::new(), Shortcut::default());
        Self { setup, speaker, needs_flags, headings, columns: None, is_padded: false, shortcut }
    }

    /// Replaces `piece` with the words of the next lines, which may be none, and of those before
    /// an error. Returns false at the end of the input.
    pub fn read(&mut self, lines: &mut LineReader, piece: &mut Piece) -> Result<bool, TextError> {
        piece.operands.clear();
        piece.outcomes.results.resize(0);
        piece.outcomes.flags.clear();
        lines.read_quickly(
            &mut (self, piece),
            |(parser, piece), bytes| parser.take_regular(bytes, piece),
            |(parser, piece), number, fields| {
                parser.take(fields, piece).map_err(|message| TextError::Field(number, message))
            },
        )
    }

    /// If the lines give no flags, the names of the columns that might have been meant for them.
    pub fn unread_columns(&self) -> Vec<String> {
        let (Some(Columns { operands, result, flags: None, count }), Some(header)) =
            (&self.columns, self.headings.last())
        else {
            return Vec::new();
        };
        let is_unread = |at: &usize| !operands.contains(at) && at != result;
        let names = (0..*count).filter(is_unread).filter_map(|at| header.get(at));
        names.filter(|name| !name.is_empty() && !names_answers(name)).cloned().collect()
    }

    fn take_regular(&mut self, bytes: &[u8], piece: &mut Piece) -> (usize, u64) {
        let Some(Columns { count, operands, result, flags }) = &self.columns else { return (0, 0) };
        let mut raised = Patterns::new(FLAGS);
        let operands = operands.iter().zip(self.setup.operand_words());
        let operands = operands.zip(piece.operands.columns_mut());
        let mut wanted: Vec<_> = operands.map(|((&at, word), column)| (at, word, column)).collect();
        wanted.push((*result, self.setup.result_word(), &mut piece.outcomes.results));
        wanted.extend(flags.map(|at| (at, FLAGS, &mut raised)));
        let needs_all_digits = self.is_padded || self.speaker == Speaker::TestFloat;
        let taken = self.shortcut.take(bytes, *count, needs_all_digits, &mut wanted);
        piece.outcomes.flags.extend(raised.narrow().iter().map(|&flags| flags as u8));
        taken
    }

    fn take(&mut self, fields: &[&str], piece: &mut Piece) -> Result<(), String> {
        let fields = filled(fields);
        if self.speaker == Speaker::TestFloat {
            whole::check(self.setup, fields)?;
        }
        // Files that were joined repeat their headings.
        if self.headings.iter().any(|heading| heading == fields) {
            return Ok(());
        }
        let columns = match &self.columns {
            Some(columns) => columns,
            None if self.headings.len() < MOST_HEADINGS && self.is_heading(fields) => {
                self.headings.push(fields.iter().map(|&field| field.to_owned()).collect());
                return Ok(());
            }
            None => {
                let columns = self.columns_of(fields)?;
                self.is_padded = columns.are_padded(self.setup, fields);
                self.columns.insert(columns)
            }
        };
        if fields.len() != columns.count {
            return Err(format!("{} fields, where others have {}", fields.len(), columns.count));
        }
        let word = |word: Format, at: usize| match fields[at] {
            field if self.is_padded && field.len() == word.hex_digits() && has_prefix(field) => {
                Err(format!("{field:?} has an unknown digit"))
            }
            field => parse_word(word, field),
        };
        let result = word(self.setup.result_word(), columns.result)?;
        let not_flags = |at: usize| format!("{:?} is not a set of flags from 00 to 1F", fields[at]);
        let flags =
            columns.flags.map(|at| word(FLAGS, at).map_err(|_| not_flags(at))).transpose()?;
        if let (Format::Decimal, &[at]) = (self.setup.job.format(), &columns.operands[..]) {
            piece.operands.push_text(&[fields[at]]).map_err(|error| error.to_string())?;
        } else {
            let operands = columns.operands.iter().zip(self.setup.operand_words());
            for ((&at, format), column) in operands.zip(piece.operands.columns_mut()) {
                column.push(word(format, at)?);
            }
        }
        piece.outcomes.results.push(result);
        piece.outcomes.flags.extend(flags.map(|flags| flags as u8));
        Ok(())
    }

    /// Words, and nothing that could be left of a damaged case.
    fn is_heading(&self, fields: &[&str]) -> bool {
        let (names, digits) =
            (operand_names(self.setup.job), self.setup.word(self.setup.job.format()).hex_digits());
        let is_hex = |word: &&str| Format::FP64.parse_hex(word).is_ok();
        let is_name = |word: &str| names.iter().any(|name| name.eq_ignore_ascii_case(word));
        let is_full_pattern = |word: &&str| {
            is_hex(word) && word.trim_start_matches("0x").len() == digits && !is_name(word)
        };
        let is_number = |word: &&str| word.parse::<f64>().is_ok();
        let is_pattern =
            |word: &&str| is_full_pattern(word) || word.starts_with(|c: char| c.is_ascii_digit());
        let words = || fields.iter().flat_map(|field| field.split(|c: char| !c.is_alphanumeric()));
        !(fields.iter().all(is_hex)
            || fields.iter().all(is_number)
            || (self.setup.job.format() == Format::Decimal && fields.iter().any(is_number))
            || words().next().as_ref().is_some_and(is_pattern)
            || words().filter(is_full_pattern).count() >= names.len().min(2))
    }

    fn columns_of(&self, fields: &[&str]) -> Result<Columns, String> {
        let (arity, count) = (self.setup.job.arity(), fields.len());
        self.refuse_rival_columns()?;
        let could_be_answer = |&[result, flags]: &[&str; 2]| {
            let digits = |field: &str| field.trim_start_matches("0x").len();
            digits(result) <= self.setup.result_word().hex_digits().max(1) && digits(flags) <= 2
        };
        let is_answer = arity > 1
            || self.needs_flags
            || (self.speaker == Speaker::Program
                && fields.first_chunk().is_some_and(could_be_answer));
        let operands = match count {
            1 => Some(0),
            2 if is_answer => Some(0),
            _ => (count == arity + 1 || count == arity + 2).then_some(arity),
        };
        let in_order = operands.map(|operands| Columns {
            count,
            operands: (0..operands).collect(),
            result: operands,
            flags: (count > operands + 1).then_some(operands + 1),
        });
        let (job, names) = (self.setup.job, operand_names(self.setup.job).join(" "));
        // The header shows that a column is missing, or that there is one too many.
        let named = RESULT_NAMES.into_iter().find_map(|name| self.position_of(name, count));
        let in_order = in_order.filter(|columns| named.is_none_or(|at| at == columns.result));
        match self.named_columns(count).or(in_order) {
            None => Err(format!("{count} fields, but a line of {job} is: {names} result [flags]")),
            Some(Columns { flags: None, .. }) if self.needs_flags => {
                Err("no flags: they follow the result, or a header names their column flags"
                    .to_owned())
            }
            Some(columns) => Ok(columns),
        }
    }

    /// The right answers may stand beside the target's, and must not be taken for them.
    fn refuse_rival_columns(&self) -> Result<(), String> {
        let kinds = [("results", names_results as fn(&str) -> bool), ("flags", names_flags)];
        for (what, is_such) in kinds {
            let mut names = self.headings.last().into_iter().flatten().filter(|name| is_such(name));
            if let (Some(one), Some(other)) = (names.next(), names.next()) {
                return Err(format!(
                    "either {one} or {other} could be the target's {what}: put want_ before the \
                     name of the column that is not"
                ));
            }
        }
        Ok(())
    }

    /// The column with this name, if there is a header of `count` columns.
    fn position_of(&self, name: &str, count: usize) -> Option<usize> {
        let header = self.headings.last().filter(|header| header.len() == count)?;
        header.iter().position(|field| field.eq_ignore_ascii_case(name))
    }

    /// A header that names every operand and the result may have them in any order, among others.
    fn named_columns(&self, count: usize) -> Option<Columns> {
        let find = |name: &str| self.position_of(name, count);
        let names = operand_names(self.setup.job);
        let operands: Vec<_> = names.iter().map(|name| find(name)).collect::<Option<_>>()?;
        let result = RESULT_NAMES.into_iter().find_map(find)?;
        let flags = self.headings.last()?.iter().position(|name| names_flags(name));
        // A last column after the result is its flags, unless it is someone's own answers.
        let is_plain = count == names.len() + 2 && result == names.len();
        let unnamed = is_plain && !names_answers(self.headings.last()?.last()?);
        Some(Columns { count, operands, result, flags: flags.or(unnamed.then_some(count - 1)) })
    }
}

fn parse_word(word: Format, field: &str) -> Result<u64, String> {
    word.parse_hex(field).map_err(|error| match field.parse::<f64>() {
        Ok(_) => format!("{error}; fields are never read as decimal: 3C00 is 1 in fp16"),
        Err(_) => error.to_string(),
    })
}

fn names_results(name: &str) -> bool {
    RESULT_NAMES.iter().any(|known| name.eq_ignore_ascii_case(known))
}

fn names_flags(name: &str) -> bool {
    let is_such = |word: &str| word.contains("flag") || EXCEPTION_WORDS.contains(&word);
    name.to_lowercase().split(|c: char| !c.is_alphabetic()).any(is_such) && !names_answers(name)
}

fn names_answers(name: &str) -> bool {
    ANSWER_WORDS.iter().any(|word| name.to_lowercase().contains(word))
}
