//! Reads lines of fields as people save them: from a program, an editor or a spreadsheet.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::split::{Splitter, comment_start, could_be_case, has_open_cell};

/// The most bytes in a line.
pub const LONGEST_LINE: usize = 1 << 16;
const BUFFER_BYTES: usize = 4 * LONGEST_LINE;
/// The first field of a comment that is handed on: see [`LineReader::with_comments`].
/// No real field can be mistaken for it.
pub const COMMENT: &str = "\n";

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
    #[error("line {0}: a quote that an earlier cell opened is not closed")]
    OpenQuote(u64),
    #[error("cannot read the input")]
    Io(#[from] io::Error),
}

/// Decodes text in UTF-8 or UTF-16 to UTF-8. This waits for the first byte, which shows whether
/// there is a byte-order mark.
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
/// A line ends with LF, CRLF or CR. `#` and `//` start a comment. Fields are separated by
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
    splitter: Splitter,
    /// The lines so far of a row that has a line break in a quoted cell.
    open_row: String,
}

impl<'a> LineReader<'a> {
    /// A reader of some input. This waits for the first byte, as [`as_utf8`] does.
    pub fn new(input: impl Read + 'a) -> Result<Self, LineError> {
        let input = as_utf8(input)?;
        let buffer = vec![0; BUFFER_BYTES].into();
        Ok(Self {
            input,
            buffer,
            held: 0,
            lines_read: 0,
            after_carriage_return: false,
            has_comments: true,
            hands_on_comments: false,
            splitter: Splitter::default(),
            open_row: String::new(),
        })
    }

    /// Makes a comment an error, for input in which such a line is more likely to be a damaged
    /// case.
    pub fn without_comments(self) -> Self {
        Self { has_comments: false, ..self }
    }

    /// Makes the reader hand on comment lines too, since one may be a header or a lost case. The
    /// first field of such a line is [`COMMENT`].
    pub fn with_comments(self) -> Self {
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

    /// Like [`LineReader::read`], but `shortcut` may first take whole lines that end in LF from the
    /// start of what has arrived. `shortcut` returns how many bytes and lines it took.
    pub(crate) fn read_quickly<S, E: From<LineError>>(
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
        let (taken, lines) =
            if self.open_row.is_empty() { shortcut(state, arrived) } else { (0, 0) };
        self.lines_read += lines;
        self.after_carriage_return &= taken == 0;
        let bytes = &arrived[taken..];
        let last_line = (fresh == 0).then_some(bytes.len());
        let mut start = 0;
        let mut fields = Vec::new();
        // One check for the whole buffer is much quicker than one for each line, if it passes.
        let all_text = str::from_utf8(bytes).unwrap_or("");
        let has_quotes = memchr::memchr(b'"', bytes).is_some();
        for end in memchr::memchr2_iter(b'\n', b'\r', bytes).chain(last_line) {
            let line = start..end;
            let ending = bytes.get(end);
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
            if !self.open_row.is_empty() || (has_quotes && has_open_cell(text)) {
                let is_lost = !self.open_row.is_empty() && could_be_case(text);
                self.open_row.extend([text, " "]);
                if is_lost || self.open_row.len() > LONGEST_LINE {
                    return Err(LineError::OpenQuote(self.lines_read).into());
                } else if !has_open_cell(&self.open_row) {
                    let row = std::mem::take(&mut self.open_row);
                    let mut fields = Vec::new();
                    self.splitter.split(&row, &mut fields);
                    if !fields.is_empty() {
                        visit(state, self.lines_read, &fields)?;
                    }
                }
                continue;
            }
            self.splitter.split(text, &mut fields);
            let is_excel_hint = self.lines_read == 1 && text.starts_with("sep=");
            if self.hands_on_comments
                && fields.is_empty()
                && let Some(start) = comment_start(text)
            {
                Splitter::default()
                    .split(text[start..].trim_start_matches(['#', '/', '"']), &mut fields);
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
        if fresh == 0 && !self.open_row.is_empty() {
            return Err(LineError::OpenQuote(self.lines_read).into());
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

/// The valid UTF-8 at the start of a line, if any invalid bytes are in a comment, which may have
/// any encoding.
fn text_before_comment(line: &[u8]) -> Option<&str> {
    line.utf8_chunks().next().map_or(Some(""), |chunk| {
        (chunk.invalid().is_empty() || comment_start(chunk.valid()).is_some())
            .then(|| chunk.valid())
    })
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
        let mut reader = LineReader::new(Trickle(input, step))?;
        let mut lines = Vec::new();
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
    fn a_cell_of_text_may_hold_anything_but_a_case() {
        let text = b"1,\"a, #b\",2\n3,x;y,4\n5,\"two\nlines\",6\n";
        for step in 1..=text.len() {
            assert_eq!(lines(text, step).unwrap(), ["1:1|a, #b|2", "2:3|x;y|4", "4:5|two lines|6"]);
        }
        for text in [&b"1,2,\"\n3,4,\"\n"[..], b"1,2,\"open\n"] {
            assert!(matches!(lines(text, 100), Err(LineError::OpenQuote(2))));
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
