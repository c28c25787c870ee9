//! Reads lines of fields as people save them: from a program, an editor or a spreadsheet.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The most bytes in a line.
pub const LONGEST_LINE: usize = 1 << 16;
const BUFFER_BYTES: usize = 4 * LONGEST_LINE;
/// The first field of a comment that is handed on: see [`LineReader::with_opening_comments`].
pub const COMMENT: &str = "#";
/// Cells that would lose their line in silence if they passed for comments.
const SPREADSHEET_ERRORS: [&str; 7] =
    ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];

/// Why the input cannot be read any further.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum LineError {
    #[error("line {0}: longer than the limit of {LONGEST_LINE} bytes")]
    TooLong(u64),
    #[error("line {0}: not text in UTF-8, or in UTF-16 with a byte-order mark")]
    NotText(u64),
    #[error("line {0}: a comment, where only cases may be")]
    Comment(u64),
    #[error("cannot read the input")]
    Io(#[from] io::Error),
}

/// Text in UTF-8 or UTF-16. Waits for the first byte, which says whether there is a byte-order mark.
pub fn as_utf8<'a>(input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut input = BufReader::new(input);
    // The decoder waits for three bytes, which would hold up a first line of one digit.
    Ok(if input.fill_buf()?.first().is_none_or(u8::is_ascii) {
        Box::new(input)
    } else {
        Box::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(input))
    })
}

/// Hands on whole lines as soon as they arrive, in bounded memory.
///
/// A line ends with LF, CRLF or CR. `#` and `//` start a comment. Fields are parted by
/// semicolons, commas, bars or white space, and may be quoted.
pub struct LineReader<'a> {
    input: Box<dyn Read + 'a>,
    buffer: Box<[u8]>,
    /// Bytes at the start of the buffer that belong to an unfinished line.
    held: usize,
    lines_read: u64,
    after_carriage_return: bool,
    has_comments: bool,
    hands_on_comments: bool,
}

impl<'a> LineReader<'a> {
    /// Waits for the first byte, as [`as_utf8`] does.
    pub fn new(input: impl Read + 'a) -> Result<Self, LineError> {
        let (input, buffer) = (as_utf8(input)?, vec![0; BUFFER_BYTES].into());
        Ok(Self {
            input,
            buffer,
            held: 0,
            lines_read: 0,
            after_carriage_return: false,
            has_comments: true,
            hands_on_comments: false,
        })
    }

    /// For input in which a line that looks like a comment is more likely a damaged case.
    pub fn without_comments(self) -> Self {
        Self { has_comments: false, ..self }
    }

    /// Also hands on the comments before the first line that has fields, as one may be a header.
    /// Their fields follow [`COMMENT`].
    pub fn with_opening_comments(self) -> Self {
        Self { hands_on_comments: true, ..self }
    }

    /// Waits for input once, then calls `visit` with the number and the fields of each whole line
    /// that has any. Returns false at the end of the input.
    ///
    /// A caller that answers lines should flush between calls: the writer may be waiting.
    pub fn read<E: From<LineError>>(
        &mut self,
        mut visit: impl FnMut(u64, &[&str]) -> Result<(), E>,
    ) -> Result<bool, E> {
        self.read_quickly(&mut (), |(), _| (0, 0), |(), number, fields| visit(number, fields))
    }

    /// [`LineReader::read`], but `shortcut` may first take whole lines that end in LF from the start
    /// of what has arrived. It returns how many bytes and lines those are.
    pub fn read_quickly<S, E: From<LineError>>(
        &mut self,
        state: &mut S,
        shortcut: impl FnOnce(&mut S, &[u8]) -> (usize, u64),
        mut visit: impl FnMut(&mut S, u64, &[&str]) -> Result<(), E>,
    ) -> Result<bool, E> {
        let fresh = match self.input.read(&mut self.buffer[self.held..]) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(true),
            result => result.map_err(LineError::from)?,
        };
        let arrived = &self.buffer[..self.held + fresh];
        let (taken, lines) = shortcut(state, arrived);
        self.lines_read += lines;
        self.after_carriage_return &= taken == 0;
        let bytes = &arrived[taken..];
        let last_line = (fresh == 0).then_some(bytes.len());
        let (mut start, mut fields) = (0, Vec::new());
        // One check for the whole buffer is much quicker than one for each line, if it passes.
        let all_text = str::from_utf8(bytes).unwrap_or("");
        for end in memchr::memchr2_iter(b'\n', b'\r', bytes).chain(last_line) {
            let (line, ending) = (start..end, bytes.get(end));
            start = end + 1;
            let ends_crlf = self.after_carriage_return && line.is_empty() && ending == Some(&b'\n');
            self.after_carriage_return = ending == Some(&b'\r');
            if ends_crlf {
                continue;
            }
            self.lines_read += 1;
            if line.len() > LONGEST_LINE {
                return Err(LineError::TooLong(self.lines_read).into());
            }
            let text = all_text.get(line.clone()).or_else(|| text_before_comment(&bytes[line]));
            let text = text.ok_or(LineError::NotText(self.lines_read))?;
            if !self.has_comments && comment_start(text).is_some() {
                return Err(LineError::Comment(self.lines_read).into());
            }
            split(text, &mut fields);
            let is_excel_hint = self.lines_read == 1 && text.starts_with("sep=");
            self.hands_on_comments &= fields.is_empty() || is_excel_hint;
            if self.hands_on_comments
                && let Some(start) = comment_start(text)
            {
                split(text[start..].trim_start_matches(['#', '/']), &mut fields);
                fields.insert(0, COMMENT);
            }
            if !(fields.is_empty() || is_excel_hint) {
                visit(state, self.lines_read, &fields)?;
            }
        }
        let unfinished = taken + start.min(bytes.len())..arrived.len();
        if unfinished.len() > LONGEST_LINE {
            return Err(LineError::TooLong(self.lines_read + 1).into());
        }
        self.held = unfinished.len();
        self.buffer.copy_within(unfinished, 0);
        Ok(fresh > 0)
    }
}

/// A line without the empty cells that a spreadsheet leaves at its end.
#[inline]
pub fn filled<'a, 'b>(fields: &'a [&'b str]) -> &'a [&'b str] {
    &fields[..fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1)]
}

/// A comment may be in any encoding.
fn text_before_comment(line: &[u8]) -> Option<&str> {
    line.utf8_chunks().next().map_or(Some(""), |chunk| {
        (chunk.invalid().is_empty() || comment_start(chunk.valid()).is_some())
            .then(|| chunk.valid())
    })
}

/// The characters of a line that are not between double quotes, with their places.
fn unquoted(line: &str) -> impl Iterator<Item = (usize, char)> {
    let (has_pairs, mut is_quoted) = (line.matches('"').count().is_multiple_of(2), false);
    line.char_indices().filter(move |&(_, c)| {
        is_quoted ^= has_pairs && c == '"';
        !is_quoted
    })
}

fn comment_start(line: &str) -> Option<usize> {
    memchr::memchr2(b'#', b'/', line.as_bytes())?;
    // A spreadsheet puts quotes around a comment that has a separator in it.
    let is_quoted = line.starts_with("\"# ") || line.starts_with("\"// ");
    let mut starts = unquoted(line).map(|(at, _)| at).filter(|&at| {
        let is_cell = || SPREADSHEET_ERRORS.iter().any(|error| line[at..].starts_with(error));
        line[at..].starts_with("//") || (line[at..].starts_with('#') && !is_cell())
    });
    if is_quoted { Some(0) } else { starts.next() }
}

/// What parts the fields of a line, unless any white space does.
fn separator(line: &str) -> Option<char> {
    let has = |wanted: char| line.contains(wanted) && unquoted(line).any(|(_, c)| c == wanted);
    let is_numbers = |cell: &str| {
        cell.trim().contains(' ') && cell.split_whitespace().all(crate::numbers::is_number)
    };
    // Beside semicolons, bars or tabs a comma is a decimal mark, which must not part fields.
    let has_tabs = line.trim().contains('\t') && !line.contains(",\t") && !line.contains("\t,");
    match [';', '|'].into_iter().find(|&separator| has(separator)) {
        None if has_tabs => (!line.split('\t').any(is_numbers)).then_some('\t'),
        None => has(',').then_some(','),
        separator => separator,
    }
}

/// Replaces `fields` with those of a line, or with none if all are empty.
fn split<'a>(line: &'a str, fields: &mut Vec<&'a str>) {
    fields.clear();
    if split_plain(line, fields) {
        return;
    }
    fields.clear();
    let line = &line[..comment_start(line).unwrap_or(line.len())];
    let (separator, mut start) = (separator(line), 0);
    let parts = |c: char| separator.map_or(c.is_whitespace(), |separator| c == separator);
    for (at, c) in unquoted(line).filter(|&(_, c)| parts(c)).chain([(line.len(), ' ')]) {
        let field = line[start..at].trim();
        start = at + c.len_utf8();
        // Blanks that align columns make no empty fields.
        if !(field.is_empty() && separator.is_none_or(char::is_whitespace)) {
            // `="0001"` keeps a spreadsheet from taking text for a number. Files that were joined
            // have a byte-order mark in the middle.
            let is_wrapping = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\u{FEFF}');
            fields.push(field.strip_prefix("=\"").unwrap_or(field).trim_matches(is_wrapping));
        }
    }
    if fields.iter().all(|field| field.is_empty()) {
        fields.clear();
    }
}

/// The short cut for a line as programs write it: words with the same one separator between them.
#[inline]
fn split_plain<'a>(line: &'a str, fields: &mut Vec<&'a str>) -> bool {
    let (mut start, mut separator) = (0, None);
    for (at, byte) in line.bytes().enumerate() {
        if !((b'0'..=b'z').contains(&byte) | matches!(byte, b'+' | b'-' | b'.')) | (byte == b';') {
            let parts = matches!(byte, b' ' | b'\t' | b',' | b';');
            if !parts || at == start || *separator.get_or_insert(byte) != byte {
                return false;
            }
            fields.push(&line[start..at]);
            start = at + 1;
        }
    }
    fields.push(&line[start..]);
    start < line.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives its bytes a few at a time, as a pipe may.
    struct Trickle<'a>(&'a [u8], usize);

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            (&mut self.0).take(self.1 as u64).read(buffer)
        }
    }

    fn lines(input: &[u8], step: usize) -> Result<Vec<String>, LineError> {
        let (mut reader, mut lines) = (LineReader::new(Trickle(input, step))?, Vec::new());
        while reader.read(|number, fields| {
            lines.push(format!("{number}:{}", fields.join("|")));
            Ok::<_, LineError>(())
        })? {}
        Ok(lines)
    }

    #[test]
    fn lines_do_not_depend_on_how_the_bytes_arrive() {
        let text = "\u{FEFF}1 2\r\n\r\n3,\t4 # é\r5;6,5;;\n,,\n// none\n\"7\",,'8'\n 9\u{A0}A ";
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for input in [text.as_bytes(), &text.as_bytes()[3..], &utf16] {
            for step in 1..=input.len() {
                let expected = ["1:1|2", "3:3|4", "4:5|6,5||", "7:7||8", "8:9|A"];
                assert_eq!(lines(input, step).unwrap(), expected, "{step} bytes at a time");
            }
        }
    }

    #[test]
    fn only_comments_may_be_in_another_encoding() {
        assert_eq!(lines(b"1 # caf\xE9\n\n2\n", 100).unwrap(), ["1:1", "3:2"]);
        assert!(matches!(lines(b"1\n2\xE9 # x\n", 100), Err(LineError::NotText(2))));
    }

    #[test]
    fn the_limit_on_a_line_is_exact() {
        let input = |length| format!("1\n{}\n", "7".repeat(length));
        for step in [1000, usize::MAX] {
            assert_eq!(lines(input(LONGEST_LINE).as_bytes(), step).unwrap().len(), 2);
            for length in [LONGEST_LINE + 1, 10 * LONGEST_LINE] {
                assert!(matches!(
                    lines(input(length).as_bytes(), step),
                    Err(LineError::TooLong(2))
                ));
            }
        }
    }
}
