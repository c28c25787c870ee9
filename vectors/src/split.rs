//! Splits a line into its fields and its comment.

use crate::numbers::is_number;

/// A spreadsheet's error cells. If one were taken for a comment, its line would be lost silently.
const SPREADSHEET_ERRORS: [&str; 7] =
    ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];

/// The characters of a line that are not between double quotes, with their places.
fn unquoted(line: &str) -> impl Iterator<Item = (usize, char)> {
    let has_pairs = line.matches('"').count().is_multiple_of(2);
    let mut is_quoted = false;
    line.char_indices().filter(move |&(_, c)| {
        is_quoted ^= has_pairs && c == '"';
        !is_quoted
    })
}

pub(crate) fn comment_start(line: &str) -> Option<usize> {
    // Text that is pasted from Markdown stands between two such lines.
    if line.starts_with("```") && !line.contains(|c: char| c.is_ascii_digit()) {
        return Some(0);
    }
    memchr::memchr2(b'#', b'/', line.as_bytes())?;
    // A spreadsheet puts quotes around a comment that has a separator in it.
    let is_quoted = line.starts_with("\"# ") || line.starts_with("\"// ");
    let mut starts = unquoted(line).map(|(at, _)| at).filter(|&at| {
        let (before, rest) = line.split_at(at);
        rest.starts_with("//") || (rest.starts_with('#') && !is_part_of_cell(before, rest))
    });
    if is_quoted { Some(0) } else { starts.next() }
}

/// Whether the `#` that starts `rest` belongs to a cell, as in `1.#INF` or a spreadsheet's `#####`.
fn is_part_of_cell(before: &str, rest: &str) -> bool {
    let has_space = rest.starts_with("# ");
    match before.chars().next_back() {
        _ if SPREADSHEET_ERRORS.iter().any(|error| rest.starts_with(error)) => true,
        _ if before.chars().all(|c| c.is_whitespace() || c == '\u{FEFF}') => {
            !has_space && is_damaged_row(rest)
        }
        Some(',' | ';' | '|') => !has_space,
        Some('\t') => !has_space && before.trim().contains('\t'),
        last => !last.is_some_and(char::is_whitespace),
    }
}

/// Whether a row has the shape of a case, except for its first cell.
fn is_damaged_row(row: &str) -> bool {
    let separator = separator(row);
    let mut cells = Vec::new();
    split_at(separator, row, &mut cells);
    // A header's `a` and a word such as `add` are hexadecimal too.
    let is_data =
        |cell: &&str| is_number(cell) && !(cell.len() < 4 && cell.chars().all(char::is_lowercase));
    match (&cells[..], separator) {
        ([] | [_], _) => false,
        ([_, others @ ..], None) => others.iter().all(is_data),
        ([first, others @ ..], _) => {
            !first.contains(' ') && others.iter().any(|it| is_data(it) || it.starts_with('#'))
        }
    }
}

/// The character that separates the fields of a line, or `None` if any white space does.
fn separator(line: &str) -> Option<char> {
    let has = |wanted: char| line.contains(wanted) && unquoted(line).any(|(_, c)| c == wanted);
    let is_numbers =
        |cell: &str| cell.trim().contains(' ') && cell.split_whitespace().all(is_number);
    // Beside semicolons, bars or tabs a comma is a decimal mark, which must not separate fields.
    let has_tabs = line.trim().contains('\t') && !line.contains(",\t") && !line.contains("\t,");
    match [';', '|'].into_iter().find(|&separator| has(separator)) {
        None if has_tabs => (!line.split('\t').any(is_numbers)).then_some('\t'),
        None => has(',').then_some(','),
        separator => separator,
    }
}

/// Whether a line ends inside a quoted cell, which a spreadsheet continues on the next line.
pub(crate) fn has_open_cell(line: &str) -> bool {
    let mut parts = line.split('"');
    let before = parts.next().unwrap_or_default();
    let quotes = parts.count();
    quotes % 2 == 1
        && comment_start(before).is_none()
        && (before.is_empty() || before.ends_with([',', ';', '\t', '|']))
}

/// Whether a line that continues a quoted cell could instead be a case of its own.
pub(crate) fn could_be_case(line: &str) -> bool {
    let inside = line.split('"').next().unwrap_or_default();
    inside.split([',', ';', '\t', '|', ' ']).filter(|field| is_number(field)).count() > 1
}

/// Splits lines into fields, with the previous line as a guide.
#[derive(Default)]
pub(crate) struct Splitter {
    separator: Option<char>,
    fields: usize,
}

impl Splitter {
    /// Replaces `fields` with those of a line, or with none if all are empty.
    #[inline]
    pub fn split<'a>(&mut self, line: &'a str, fields: &mut Vec<&'a str>) {
        let separator = match split_plain(line, fields) {
            Some(separator) => separator.map(char::from),
            None => self.split_any(&line[..comment_start(line).unwrap_or(line.len())], fields),
        };
        if !fields.is_empty() {
            *self = Self { separator, fields: fields.len() };
        }
    }

    fn split_any<'a>(&self, line: &'a str, fields: &mut Vec<&'a str>) -> Option<char> {
        let own = separator(line);
        split_at(own, line, fields);
        // A cell of text may hold another separator, such as a semicolon among commas.
        let is_odd = fields.len() != self.fields && !fields.first().is_some_and(|it| is_number(it));
        if is_odd && self.separator == Some(',') && own != self.separator {
            let mut others = Vec::new();
            split_at(self.separator, line, &mut others);
            if others.len() == self.fields {
                *fields = others;
                return self.separator;
            }
        }
        own
    }
}

fn split_at<'a>(separator: Option<char>, line: &'a str, fields: &mut Vec<&'a str>) {
    fields.clear();
    let mut start = 0;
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

/// The fast path for a line as programs write it: words with one separator between them, which is
/// always the same. Returns that separator, or `None` for any other line.
#[inline]
fn split_plain<'a>(line: &'a str, fields: &mut Vec<&'a str>) -> Option<Option<u8>> {
    fields.clear();
    let mut start = 0;
    let mut separator = None;
    for (at, byte) in line.bytes().enumerate() {
        if !((b'0'..=b'z').contains(&byte) | matches!(byte, b'+' | b'-' | b'.'))
            | matches!(byte, b';' | b'`')
        {
            let parts = matches!(byte, b' ' | b'\t' | b',' | b';');
            if !parts || at == start || *separator.get_or_insert(byte) != byte {
                return None;
            }
            fields.push(&line[start..at]);
            start = at + 1;
        }
    }
    fields.push(&line[start..]);
    (start < line.len()).then_some(separator)
}
