//! The one reader of cases, from arguments or from lines of fields. `docs/numbers.md` has the
//! rules.

mod columns;
mod comments;
mod fast_hex;
mod fields;
mod heading;
mod names;
mod settings;
mod testfloat;
mod unread;

use std::io;

use allbits_float::{Batch, Job, Patterns, Span, with_patterns};

use crate::export::Container;
use crate::lines::{COMMENT, LineError, LineReader, filled};
use crate::numbers::{Notation, assumption, is_hex, is_number, truth};
pub use columns::Columns;
use comments::Comments;
use fast_hex::{FastHexParser, LineShape};
use fields::{FLAGS, Fields};
pub use names::NamedColumn;
pub use settings::{LineLayout, LinePart, Reading, Settings};
pub use testfloat::TestFloatReader;

/// The most lines of titles and column names that may come before the first case.
const MAX_HEADINGS: usize = 8;
/// The number of cases that are looked at to learn how numbers are written, before any is read.
pub const FIRST_LINES: usize = 1000;

/// Why lines are not cases.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum CaseError {
    #[error("{0}")]
    Io(io::Error),
    #[error(transparent)]
    Line(LineError),
    #[error("line {0}: {1}")]
    Field(u64, String),
    #[error("{0}")]
    Argument(String),
}

impl From<LineError> for CaseError {
    fn from(error: LineError) -> Self {
        match error {
            LineError::Io(error) => Self::Io(error),
            error => Self::Line(error),
        }
    }
}

/// Consecutive cases that have been read, as words of their container until they are unpacked.
#[derive(Clone, Debug)]
pub struct ParsedCases {
    /// The operands. The batch is empty if the lines have only results.
    pub operands: Batch,
    /// The results. The column is empty if results are not read.
    pub results: Patterns,
    /// The flags. The list is empty if flags are not read.
    pub flags: Vec<u8>,
}

impl ParsedCases {
    /// An empty list of cases.
    pub fn new(job: Job) -> Self {
        Self { operands: Batch::new(job), results: Patterns::new(job.to()), flags: Vec::new() }
    }

    /// Removes every case.
    pub fn clear(&mut self) {
        self.operands.clear();
        self.results.resize(0);
        self.flags.clear();
    }

    /// Turns the words of the operands and the results into bit patterns.
    pub fn unpack(&mut self, container: Container) {
        container.unpack(&mut self.operands);
        container.unpack_results(self.operands.job().to(), &mut self.results);
    }

    /// Removes the cases that have an operand outside its span. Every case must have a result.
    pub fn retain_within(&mut self, spans: &[Span]) {
        let all = std::mem::replace(self, Self::new(self.operands.job()));
        let is_within = |&index: &usize| {
            let mut operands = spans.iter().zip(all.operands.columns());
            operands.all(|(span, column)| span.contains(column.get(index)))
        };
        for index in (0..all.operands.len()).filter(is_within) {
            self.operands.extend_from(&all.operands, index..index + 1);
            self.results.push(all.results.get(index));
            self.flags.extend(all.flags.get(index));
        }
    }

    /// Roughly how many bytes of memory a copy takes.
    pub fn memory_bytes(&self) -> usize {
        let size = |column: &Patterns| with_patterns!(column, bits => size_of_val(&bits[..]));
        let columns = self.operands.columns().iter().chain([&self.results]);
        let texts = self.operands.texts().iter().map(|text| text.len() + 2 * size_of::<String>());
        columns.map(size).chain(texts).sum::<usize>() + self.flags.len() + 256
    }
}

struct Line {
    number: u64,
    fields: Vec<String>,
}

impl Line {
    fn new(number: u64, fields: &[&str]) -> Self {
        Self { number, fields: fields.iter().map(|&field| field.to_owned()).collect() }
    }
}

/// What the reader knows about the table once it has seen the first case.
struct TableState {
    columns: Columns,
    header: Option<Line>,
    /// Whether the fields of a line are joined by `_`, as in a file for `$readmemh`.
    is_joined: bool,
    fields: Fields,
}

/// Turns lines into cases. Every line is a case, an error, or is accounted for in the notes.
pub struct CaseReader {
    /// The cases that have been read, and that the caller has not yet cleared.
    pub cases: ParsedCases,
    settings: Settings,
    /// The titles, and until the first case also the header.
    headings: Vec<Line>,
    /// The last comment before the first case that names columns, as `numpy.savetxt` writes them.
    commented_header: Option<Line>,
    comments: Comments,
    table: Option<TableState>,
    /// The first cases, which are held back until enough lines have shown the notation.
    held: Vec<Line>,
    lines_seen: usize,
    follows_header: bool,
    fast_parser: FastHexParser,
}

impl CaseReader {
    /// A reader that has seen no line.
    pub fn new(settings: Settings) -> Self {
        Self {
            cases: ParsedCases::new(settings.job),
            settings,
            headings: Vec::new(),
            commented_header: None,
            comments: Comments::default(),
            table: None,
            held: Vec::new(),
            lines_seen: 0,
            follows_header: false,
            fast_parser: FastHexParser::default(),
        }
    }

    /// Reads the one case in a command's arguments.
    pub fn of_arguments(
        mut settings: Settings,
        arguments: &[impl AsRef<str>],
    ) -> Result<Self, CaseError> {
        // A case that a shell variable holds arrives as one argument.
        let fields: Vec<_> =
            arguments.iter().flat_map(|text| text.as_ref().split_whitespace()).collect();
        let job = settings.job.with_arity(fields.len());
        settings.job = job.map_err(|error| CaseError::Argument(error.to_string()))?;
        let mut reader = Self::new(settings);
        reader.take_case(0, &fields).and_then(|()| reader.flush()).map_err(
            |error| match error {
                CaseError::Field(_, message) => CaseError::Argument(message),
                error => error,
            },
        )?;
        Ok(reader)
    }

    /// Waits for input once, and adds the cases that arrive. The first [`FIRST_LINES`] may be held
    /// back. Returns false at the end of the input. The cases before an error are still added.
    pub fn read(&mut self, lines: &mut LineReader) -> Result<bool, CaseError> {
        let more = lines.read_quickly(self, Self::take_hex_lines, Self::take);
        if !matches!(more, Ok(true)) {
            self.flush()?;
        }
        more
    }

    /// Takes lines of results from the start of `bytes` by the fast path, once it is known that
    /// every full-width field is a pattern in hexadecimal. Returns how many bytes and lines it
    /// took.
    fn take_hex_lines(&mut self, bytes: &[u8]) -> (usize, u64) {
        let Settings { container, expected, .. } = self.settings;
        let Some(TableState { columns, is_joined, fields, .. }) = &self.table else {
            return (0, 0);
        };
        if !expected.has_results() || !fields.is_hexadecimal() || self.follows_header {
            return (0, 0);
        }
        // In padded lines, a field such as `0x3C` has a simulator's unknown digit.
        let needs_all_digits = fields.is_padded || expected == LineLayout::TestFloat;
        let shape = LineShape { columns, container, is_joined: *is_joined, needs_all_digits };
        self.fast_parser.take(bytes, shape, &mut self.cases)
    }

    /// Takes the fields of the next line.
    pub fn take(&mut self, number: u64, fields: &[&str]) -> Result<(), CaseError> {
        if self.settings.expected == LineLayout::TestFloat {
            testfloat::check_line(&self.settings, filled(fields))
                .map_err(|message| CaseError::Field(number, message))?;
        }
        if let [COMMENT, words @ ..] = fields {
            return self.take_comment(number, filled(words));
        }
        let words = filled(fields);
        if self.table.is_some()
            || self.settings.expected == LineLayout::TestFloat
            || joined(words).is_some()
            || self.fits_header(words)
            || !heading::is_heading(&self.settings, words)
        {
            return self
                .take_case(number, fields)
                .map_err(|error| with_hint(error, number, fields));
        } else if self.headings.len() == MAX_HEADINGS {
            let message = format!("more than {MAX_HEADINGS} lines are no cases: put # before them");
            return Err(CaseError::Field(number, message));
        } else {
            self.comments.add_opening(number, words);
            self.headings.push(Line::new(number, words));
        }
        Ok(())
    }

    fn take_comment(&mut self, number: u64, words: &[&str]) -> Result<(), CaseError> {
        if self.table.is_some() {
            self.comments.add_late(number);
        } else {
            self.comments.add_opening(number, words);
            if heading::is_commented_header(&self.settings, words) {
                self.commented_header = Some(Line::new(number, words));
            }
        }
        self.comments.add_statement(number, words, self.settings.job)
    }

    /// Reads the cases that are held back, going by what has been seen so far.
    pub fn flush(&mut self) -> Result<(), CaseError> {
        let Some(table) = &mut self.table else { return Ok(()) };
        for Line { number, fields } in self.held.drain(..) {
            let fields: Vec<_> = fields.iter().map(String::as_str).collect();
            let read = table.fields.read(number, &fields, &mut self.cases);
            read.map_err(|message| with_hint(CaseError::Field(number, message), number, &fields))?;
        }
        Ok(())
    }

    /// How many of the first [`FIRST_LINES`] cases have been seen, including any that are held
    /// back.
    pub fn first_lines(&self) -> usize {
        self.lines_seen
    }

    /// The columns, which are known once the first case has been seen.
    pub fn columns(&self) -> Option<&Columns> {
        self.table.as_ref().map(|table| &table.columns)
    }

    /// The notation that the results have shown.
    pub fn notation_of_results(&self) -> Option<Notation> {
        self.table.as_ref()?.fields.notation_of_results()
    }

    /// The number of the line that names the columns.
    pub fn header_line(&self) -> Option<u64> {
        Some(self.table.as_ref()?.header.as_ref()?.number)
    }

    /// How many cases the input has said that it holds.
    pub fn stated_cases(&self) -> Option<u64> {
        self.comments.stated_cases
    }

    /// Whether an operand was written as `nan`, which does not say which NaN it is.
    pub fn has_nan_operand(&self) -> bool {
        self.table.as_ref().is_some_and(|table| table.fields.has_nan_operand)
    }

    /// A sentence about the arguments that were read as patterns only because of their width.
    pub fn assumption(&self) -> Option<String> {
        assumption(&self.table.as_ref()?.fields.assumed)
    }

    /// Sentences about what was not read, or was rounded.
    pub fn notes(&self) -> Vec<String> {
        self.lasting_notes().into_iter().chain(self.comments.late_note()).collect()
    }

    /// The [notes](CaseReader::notes) that later lines cannot change.
    pub fn lasting_notes(&self) -> Vec<String> {
        let Some(TableState { columns, header, fields, .. }) = &self.table else {
            return Vec::new();
        };
        let titles = self.headings.iter().map(|Line { number, fields }| {
            format!("Line {number} was taken as a title: {:.60?}", fields.join(" "))
        });
        let unread = header.as_ref().and_then(|header| unread::note(columns, &header.fields));
        let opening = self.comments.opening_note(columns);
        titles.chain(opening).chain(unread).chain(fields.rounded.iter().cloned()).collect()
    }

    /// Whether a line has a number, and as many fields as a header before it.
    fn fits_header(&self, fields: &[&str]) -> bool {
        let is_header = |line: &Line| {
            line.fields.len() == fields.len() && heading::is_header(&self.settings, &line.fields)
        };
        self.headings.iter().any(is_header)
            && fields.iter().any(|field| is_number(field))
            && !heading::is_header(&self.settings, fields)
    }

    fn take_case(&mut self, number: u64, fields: &[&str]) -> Result<(), CaseError> {
        let at_line = |message| CaseError::Field(number, message);
        let is_joined = self.table.as_ref().is_none_or(|table| table.is_joined);
        let parts = if is_joined { joined(filled(fields)) } else { None };
        let fields = parts.as_deref().unwrap_or(fields);
        let table = match &mut self.table {
            Some(table) => table,
            None => {
                let table = self.start(number, fields, parts.is_some())?;
                self.cases = ParsedCases::new(table.columns.job);
                self.table.insert(table)
            }
        };
        let given = filled(fields).len();
        let count = table.columns.count;
        if let Some(header) = &table.header {
            // Files that were joined repeat their header.
            if header.fields == fields[..given]
                && !std::mem::replace(&mut self.follows_header, true)
            {
                return Ok(());
            }
            self.follows_header = false;
            if !(given..=fields.len()).contains(&count) {
                return Err(at_line(format!("{given} field(s), where the header has {count}")));
            }
        } else if self.settings.expected == LineLayout::AnyCases {
            unread::refuse_other_job(&self.settings, &table.columns, &fields[..given])
                .map_err(at_line)?;
        } else if given != count {
            return Err(at_line(format!("{given} field(s), where others have {count}")));
        }
        if parts.is_some() {
            refuse_grouped_digits(&self.settings, &table.columns, fields).map_err(at_line)?;
        }
        if table.fields.is_settled {
            return table.fields.read(number, fields, &mut self.cases).map_err(at_line);
        }
        if let Some(header) = &table.header {
            unread::refuse_ambiguous_columns(
                &self.settings,
                &table.columns,
                &header.fields,
                fields,
            )
            .map_err(|message| CaseError::Field(header.number, message))?;
        }
        table.fields.learn(fields);
        self.held.push(Line::new(number, fields));
        self.lines_seen += 1;
        if self.lines_seen == FIRST_LINES || self.settings.expected == LineLayout::TestFloat {
            self.flush()?;
            self.table.iter_mut().for_each(|table| table.fields.is_settled = true);
        }
        Ok(())
    }

    /// Decides the columns, on seeing the first case.
    fn start(
        &mut self,
        number: u64,
        first: &[&str],
        is_joined: bool,
    ) -> Result<TableState, CaseError> {
        let settings = &self.settings;
        let given = filled(first);
        let is_as_long = |line: &Line| line.fields.len() == given.len();
        let header = heading::header_among(settings, &self.headings, given.len())
            .map(|at| self.headings.remove(at))
            .or(self.commented_header.take().filter(is_as_long));
        let is_word = given[0].starts_with(char::is_alphabetic)
            && !(is_number(given[0])
                || truth(given[0]).is_some()
                || heading::has_unknown_digits(given[0]));
        let columns = match &header {
            None if is_word && number > 0 => {
                let line = given.join(" ");
                let message =
                    format!("{line:.60?} is not a case: if it is a title, put # before it");
                Err(CaseError::Field(number, message))
            }
            Some(Line { number, fields }) => Columns::by_name(settings, fields, first)
                .map_err(|message| CaseError::Field(*number, message)),
            None => Columns::by_position(settings, given)
                .map_err(|message| CaseError::Field(number, message)),
        }?;
        if settings.needs_flags && columns.flags.is_none() {
            let message = "no flags: they follow the result, or a header names their column flags";
            return Err(CaseError::Field(number, message.into()));
        }
        self.comments.refuse_positions(settings, &columns)?;
        let fields = Fields::new(settings, &columns, first);
        Ok(TableState { columns, header, is_joined, fields })
    }
}

/// If the line of an error has a `#`, adds a hint on why that did not start a comment.
fn with_hint(error: CaseError, number: u64, fields: &[&str]) -> CaseError {
    match error {
        CaseError::Field(at, message)
            if at == number && fields.iter().any(|it| it.contains('#')) =>
        {
            CaseError::Field(at, message + "; if # starts a comment, put spaces around it")
        }
        error => error,
    }
}

/// The fields of a line that is one word with `_` in it, and starts with a pattern.
fn joined<'a>(fields: &[&'a str]) -> Option<Vec<&'a str>> {
    let [word] = fields else { return None };
    let (first, _) = word.split_once('_')?;
    (is_hex(first) || heading::has_unknown_digits(first)).then(|| word.split('_').collect())
}

/// Refuses fields joined by `_` that lack digits. In `3F80_0000` the `_` may just group the digits
/// of one pattern.
fn refuse_grouped_digits(
    settings: &Settings,
    columns: &Columns,
    fields: &[&str],
) -> Result<(), String> {
    let formats = columns.operands.iter().copied().zip(columns.job.operand_formats());
    let mut formats = formats.chain(columns.result.into_iter().zip(columns.job.result_formats()));
    match formats
        .all(|(at, format)| fields[at].len() == settings.container.word(format).hex_digits())
    {
        true => Ok(()),
        false => Err("fields that are joined by _ need all their digits".into()),
    }
}
