//! Reads the numbers of each line, in the notation that the first lines have shown.

use allbits_float::{Flags, Format};

use super::columns::Columns;
use super::{LineLayout, LinePart, ParsedCases, Settings};
use crate::numbers::{
    Evidence, Notation, NumberError, NumberReader, NumberRole, hex_digits, is_hex,
};

/// The format in which flags are read: a pattern of five bits.
pub(super) const FLAGS: Format = Format::Integer { bits: FLAG_BITS as u32, signed: false };

/// The number of flags. Under a header, a flags field with this many digits is binary, as `%b`
/// prints it.
pub(super) const FLAG_BITS: usize = Flags::ALL.0.count_ones() as usize;

/// A column of operands or of results.
struct NumberColumn {
    place: usize,
    reader: NumberReader,
    /// The notation that an option states for the column.
    stated: Option<Notation>,
    seen: Evidence,
    /// Whether one of the column's first fields lacks the full width of a pattern.
    has_other_width: bool,
    /// Whether one of the column's first fields starts with a zero that no value needs.
    has_leading_zero: bool,
    /// Whether the column's field widths contradict the notation of the other columns. If so, the
    /// other columns do not decide its notation.
    stands_apart: bool,
    /// The notation that was assumed for a field which could be read either way, when nothing else
    /// in its line decided.
    assumed: Option<Notation>,
}

/// The most rounded operands that the notes name. One more note says that there are others.
const MAX_ROUNDED: usize = 3;

pub(super) struct Fields {
    /// The columns of numbers: the operands, unless they are text, and then any result.
    numbers: Vec<NumberColumn>,
    has_result: bool,
    /// The position of the text operand, if the job has one.
    text: Option<usize>,
    flags: Option<usize>,
    /// Whether a header names the flags column, in which case its fields may have any width.
    has_named_flags: bool,
    /// The option that states a notation.
    option: Option<&'static str>,
    strict_nan: bool,
    /// The notations that the first lines show, in all columns together.
    seen: Evidence,
    /// Whether some column has both notations, so that each line has to show its own.
    is_mixed: bool,
    /// Whether the first lines, which decide the notations, have all been seen.
    pub is_settled: bool,
    /// Whether the first case has all its digits and no `0x`, as a simulator writes it. Among such
    /// fields `0x3C` is four digits, of which the second is unknown.
    pub is_padded: bool,
    words: Vec<u64>,
    /// Notes on the operands that had to be rounded to their format.
    pub rounded: Vec<String>,
    /// Notes on the arguments that were read as patterns only because of their width.
    pub assumed: Vec<String>,
    pub has_nan_operand: bool,
}

impl Fields {
    pub fn new(settings: &Settings, columns: &Columns, first: &[&str]) -> Self {
        let column = |place, format, role| NumberColumn {
            place,
            reader: NumberReader::new(format, settings.container, role),
            stated: settings.reading.stated(match role {
                NumberRole::Result => LinePart::Result,
                _ => LinePart::Operands,
            }),
            seen: Evidence::default(),
            has_other_width: false,
            has_leading_zero: false,
            stands_apart: false,
            assumed: None,
        };
        let job = columns.job;
        let is_typed = settings.expected == LineLayout::Operands;
        let role = if is_typed { NumberRole::Operand } else { NumberRole::PrintedOperand };
        let text = columns.operands.first().copied().filter(|_| job.has_text_operand());
        let operands =
            columns.operands.iter().zip(job.operand_formats()).filter(|_| text.is_none());
        let mut numbers: Vec<_> = operands.map(|(&at, format)| column(at, format, role)).collect();
        numbers.extend(columns.result.map(|at| {
            let seen = Evidence::default().settled(settings.results_so_far);
            NumberColumn { seen, ..column(at, job.to(), NumberRole::Result) }
        }));
        let field = |at: usize| first.get(at).copied().unwrap_or_default();
        let is_padded = columns.result.is_some()
            && numbers.iter().all(|column| column.reader.has_full_width(field(column.place)))
            && columns.flags.is_none_or(|at| field(at).len() == FLAGS.hex_digits())
            && numbers.iter().any(|column| is_hex(field(column.place)));
        Self {
            numbers,
            has_result: columns.result.is_some(),
            text,
            flags: columns.flags,
            has_named_flags: columns.is_named,
            option: settings.reading.option(),
            strict_nan: settings.reading.strict_nan,
            seen: Evidence::default(),
            is_mixed: false,
            is_settled: false,
            is_padded,
            words: Vec::new(),
            rounded: Vec::new(),
            assumed: Vec::new(),
            has_nan_operand: false,
        }
    }

    /// Learns the columns' notations from one of the first lines.
    pub fn learn(&mut self, fields: &[&str]) {
        for column in &mut self.numbers {
            let field = fields.get(column.place).copied().unwrap_or_default();
            if !(column.seen.patterns && is_spreadsheet_number(field)) {
                column.seen.add(field);
                column.seen.binary |= column.reader.is_binary(field, Evidence::default());
                self.seen.add(field);
                self.is_mixed |= column.seen.is_mixed();
                column.has_other_width |= !column.reader.has_full_width(field);
                column.has_leading_zero |= field.len() > 1 && field.starts_with('0');
            }
        }
        let with_values = self.numbers.iter().filter(|column| column.seen.values);
        let mut with_values: Vec<_> = with_values.map(|column| column.reader.format).collect();
        with_values.dedup();
        for column in &mut self.numbers {
            let format = column.reader.format;
            // In lines of results, the other columns decide a column's notation only if its widths
            // agree. Unpadded integers are not taken for patterns. A column of full width is not
            // taken for values if it has leading zeros, or a format that no column of values has.
            column.stands_apart = match self.seen.notation().filter(|_| self.has_result) {
                Some(Notation::Patterns) => {
                    column.has_other_width && matches!(format, Format::Integer { .. })
                }
                Some(Notation::Values) => {
                    !column.has_other_width
                        && (column.has_leading_zero || !with_values.contains(&format))
                }
                None => false,
            };
        }
    }

    /// The notation that the results have shown.
    pub fn notation_of_results(&self) -> Option<Notation> {
        self.numbers.last().filter(|_| self.has_result)?.seen.notation()
    }

    /// Whether from now on every field of full width is a pattern in hexadecimal.
    pub fn is_hexadecimal(&self) -> bool {
        let is_hex = |column: &NumberColumn| {
            let notation = self.notation(column).or(column.assumed);
            !column.seen.binary
                && (notation == Some(Notation::Patterns) || column.reader.format == Format::Boolean)
        };
        self.is_settled && !self.is_mixed && self.text.is_none() && self.numbers.iter().all(is_hex)
    }

    /// How a column's fields are read where they could be read two ways.
    fn notation(&self, column: &NumberColumn) -> Option<Notation> {
        let is_class = column.reader.format == Format::Class;
        let others = self.seen.notation().filter(|_| !column.stands_apart);
        let shown = column.seen.notation().or(others).filter(|_| !self.is_mixed);
        is_class.then_some(Notation::Patterns).or(column.stated).or(shown)
    }

    /// Adds the case in a line. After an error, nothing has been added.
    pub fn read(
        &mut self,
        number: u64,
        fields: &[&str],
        cases: &mut ParsedCases,
    ) -> Result<(), String> {
        self.words.clear();
        for index in 0..self.numbers.len() {
            let column = &self.numbers[index];
            let field = fields[column.place];
            let is_plain = self.is_settled
                && column.assumed.or(column.seen.notation()) == Some(Notation::Patterns)
                && !matches!(field.as_bytes(), [b'0', b'b' | b'x' | b'X', ..])
                && self.notation(column) == Some(Notation::Patterns);
            let word = match is_plain.then(|| column.reader.word.parse_hex(field)) {
                Some(Ok(word)) => word,
                _ => self.read_number(index, number, fields)?,
            };
            self.words.push(word);
        }
        let flags = self.flags.map(|at| self.read_flags(fields[at])).transpose()?;
        if let Some(at) = self.text {
            cases.operands.push_text(&[fields[at]]).map_err(|error| error.to_string())?;
        }
        if self.has_result {
            cases.results.push(self.words.pop().expect("the result is the last number"));
        }
        for (column, &word) in cases.operands.columns_mut().iter_mut().zip(&self.words) {
            column.push(word);
        }
        cases.flags.extend(flags);
        Ok(())
    }

    fn read_number(&mut self, index: usize, number: u64, fields: &[&str]) -> Result<u64, String> {
        let column = &self.numbers[index];
        let field = fields[column.place];
        let is_result = self.has_result && index + 1 == self.numbers.len();
        self.refuse_unknown_digit(field, column.reader.word)?;
        let shown = Notation::of(field);
        let notation = self.notation(column);
        if let Some(shown) = shown {
            self.refuse_change(column, field, shown)?;
        }
        let is_either = shown.is_none() && is_hex(field);
        let in_line = match is_either && (self.is_mixed || !self.is_settled) {
            true => Evidence::of(self.numbers.iter().map(|it| fields[it.place])).notation(),
            false => None,
        };
        let is_doubtful = self.seen.is_mixed() || column.stands_apart;
        let evidence = Evidence {
            patterns: is_doubtful,
            values: is_doubtful,
            binary: column.seen.binary,
            decimal_comma: self.seen.decimal_comma,
        };
        let notation = notation.or(in_line.filter(|_| self.is_mixed));
        let read = self.numbers[index].reader.read(field, evidence.settled(notation));
        let read = read.map_err(|error| match error {
            NumberError::Ambiguous { .. } => format!("{error}{}", self.advice_on_sides()),
            _ => error.to_string(),
        })?;
        let column = &mut self.numbers[index];
        if is_either && number == 0 && notation.is_none() {
            self.assumed.extend(column.reader.reading_of(field, read.word));
        }
        // A field that is the same either way commits the column to nothing.
        let is_same = field == "0" || (is_doubtful && notation.is_none());
        if is_either && !is_same && !self.is_mixed && (notation.is_none() || in_line != notation) {
            column.assumed = notation.or(Some(Notation::Patterns));
        } else if self.is_settled && shown.is_some() && column.seen.notation().is_none() {
            column.seen.values |= shown == Some(Notation::Values);
            column.seen.patterns |= is_hex(field);
            column.assumed = column.assumed.or(shown);
        }
        let is_nan = column.reader.word.is_nan(read.word) && shown == Some(Notation::Values);
        self.has_nan_operand |= is_nan && !is_result;
        if is_nan && is_result && self.strict_nan {
            return Err(format!(
                "--strict-nan compares a NaN's bits, and {field} does not show them"
            ));
        }
        if read.is_rounded && self.rounded.len() <= MAX_ROUNDED {
            let place = if number > 0 { format!(" in line {number}") } else { String::new() };
            self.rounded.push(match self.rounded.len() {
                MAX_ROUNDED => "Later operands were rounded too.".into(),
                _ => format!(
                    "{field:.40}{place} was rounded to {}.",
                    column.reader.describe(read.word)
                ),
            });
        }
        Ok(read.word)
    }

    /// Advice to append to a message that has named `--patterns` or `--values`.
    fn advice_on_sides(&self) -> &'static str {
        match self.has_result && self.numbers.len() > 1 {
            true => ", or with --values=result or --values=operands if the rest are patterns",
            false => "",
        }
    }

    /// Refuses a field that shows that others of its column were misread, or have been damaged.
    fn refuse_change(
        &self,
        column: &NumberColumn,
        field: &str,
        shown: Notation,
    ) -> Result<(), String> {
        let is_value = shown == Notation::Values;
        if !is_value && !is_hex(field) && self.notation(column) == Some(Notation::Values) {
            // `0x` is the way to give a NaN's bits among values.
            return Ok(());
        }
        if is_spreadsheet_number(field) && column.seen.patterns && column.stated.is_none() {
            return Err(format!(
                "{field:.40?} is not a bit pattern, as others of its column are: a spreadsheet makes \
                 such a number of a pattern like 3E00, unless the column is imported as text"
            ));
        }
        let so_far = column.assumed.or(column.seen.notation().filter(|_| self.is_settled));
        let kind = if is_value { "a value" } else { "a bit pattern" };
        match (column.stated, so_far) {
            _ if matches!(column.reader.format, Format::Boolean | Format::Class) => Ok(()),
            (Some(stated), _) if stated != shown => Err(format!(
                "{field:.40} is {kind}, but {} is given: say how numbers are written with \
                 --patterns or --values{}",
                self.option.unwrap_or_default(),
                self.advice_on_sides()
            )),
            (None, Some(so_far)) if so_far != shown => Err(format!(
                "{field:.40} is {kind}, but earlier fields of its column were read as {}: write \
                 them all alike, and say how with --patterns or --values{}",
                if is_value { "patterns" } else { "values" },
                self.advice_on_sides()
            )),
            _ => Ok(()),
        }
    }

    fn refuse_unknown_digit(&self, field: &str, word: Format) -> Result<(), String> {
        let has_prefix = !is_hex(field) && hex_digits(field).is_some();
        match self.is_padded && has_prefix && field.len() == word.hex_digits() {
            true => Err(format!("{field:?} has an unknown digit")),
            false => Ok(()),
        }
    }

    fn read_flags(&self, field: &str) -> Result<u8, String> {
        let digits = hex_digits(field).map_or(0, str::len);
        let bits = match field.strip_prefix("0b") {
            None if self.has_named_flags && digits == FLAG_BITS => Some(field),
            bits => bits,
        };
        let binary = bits.and_then(|bits| u64::from_str_radix(bits, 2).ok());
        match binary.or_else(|| FLAGS.parse_hex(field).ok()) {
            _ if binary.is_none() && digits > 2 && !self.has_named_flags => Err(format!(
                "{field:.40} stands where flags do, but has over two digits: if it is flags, write \
                 them as in 1F, or add a header that names each column"
            )),
            Some(flags) if flags <= FLAGS.mask() => Ok(flags as u8),
            _ if field.is_empty() => Err("its flags are empty: write 00 for none".into()),
            _ => Err(format!("{field:.40?} is not a set of flags from 00 to 1F")),
        }
    }
}

/// Whether a field looks like `3.00E+00`, which is what a spreadsheet makes of the pattern `3E00`.
fn is_spreadsheet_number(field: &str) -> bool {
    field.contains("E+") && field.starts_with(|c: char| c.is_ascii_digit())
}
