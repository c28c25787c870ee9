//! The lines before the first case: titles, and a header.

use super::names::{self, ColumnRole};
use super::{Line, Settings};
use crate::numbers::{Notation, hex_digits, is_number, truth};

/// Whether a line is a title or a header: it has words, and nothing that could be part of a damaged
/// case.
pub(super) fn is_heading(settings: &Settings, fields: &[&str]) -> bool {
    let Settings { job, container, .. } = *settings;
    let digits = container.word(job.format()).hex_digits();
    if fields.iter().all(|field| is_number(field)) {
        // The operands' names are hexadecimal too, and in a narrow format they are whole patterns.
        let is_name = |field: &&str| field.len() != digits && is_operand_name(settings, field);
        let is_repeated = |at: usize| fields[..at].contains(&fields[at]);
        return (!settings.expected.has_results() || job.arity() > 1)
            && fields.len() >= job.with_arity(fields.len()).unwrap_or(job).arity()
            && fields.iter().all(is_name)
            && !(0..fields.len()).any(is_repeated);
    }
    if is_header(settings, fields) {
        return true;
    }
    let is_data = |field: &&str| {
        let is_word = field.chars().all(char::is_alphabetic) && field.len() != digits;
        has_unknown_digits(field)
            || truth(field).is_some()
            || Notation::of(field) == Some(Notation::Values)
            || (is_number(field) && !is_word)
    };
    let data = fields.iter().filter(|field| is_data(field)).count();
    let could_be_case = (job.arity()..=job.arity() + 2).contains(&fields.len());
    // A title may end in a small number, as in `Sums on board 3`.
    let is_count =
        |field: &str| field.len() < digits && field.bytes().all(|byte| byte.is_ascii_digit());
    let is_unknown = |field: &&str| field.len() == 1 && is_unknown_digit(field.as_bytes()[0]);
    !(is_data(&fields[0])
        || fields[0].starts_with(|c: char| c.is_ascii_digit())
        || (fields[0].starts_with('#') && fields[0].len() > 1)
        || fields.iter().filter(|field| is_unknown(field) && **field == fields[0]).count() > 1
        || data > 1
        || (could_be_case && fields.iter().any(|field| is_data(field) && !is_count(field))))
}

/// Whether a line names the result, or every operand.
pub(super) fn is_header(settings: &Settings, fields: &[impl AsRef<str>]) -> bool {
    let fields = || fields.iter().map(AsRef::as_ref);
    let is_stated = |field: &str| settings.reading.columns.iter().any(|it| it.is_named(field));
    let has = |name: &String| fields().any(|field| names::fits(field, name, settings.job));
    let job = settings.job.with_terms(1).unwrap_or(settings.job);
    let is_data = |field: &str| {
        is_number(field)
            && !(field.len() == 1 || names::is_term(field) || is_stated(field))
            && !field.chars().all(char::is_alphabetic)
    };
    !fields().any(is_data)
        && (job.operand_names().iter().all(has)
            || fields().any(|field| is_stated(field) || names::role(field) == ColumnRole::Result))
}

/// Whether a comment names the columns, in another order than the default one.
pub(super) fn is_commented_header(settings: &Settings, words: &[&str]) -> bool {
    let job = settings.job;
    let operands = settings.job.operand_names();
    let is_operand = |word: &&str| operands.iter().any(|name| names::fits(word, name, job));
    let is_in_place = |(at, word): (usize, &&str)| match at.checked_sub(operands.len()) {
        None => names::fits(word, &operands[at], job),
        Some(0) => matches!(
            names::role(word),
            ColumnRole::Result | ColumnRole::Target | ColumnRole::Unknown
        ),
        Some(after) => after == 1 && names::role(word) == ColumnRole::Flags,
    };
    let named = || words.iter().filter(|word| is_operand(word));
    let is_name = |word: &&str| word.is_empty() || word.contains(char::is_alphanumeric);
    // `a plus b` has the operands in their order, and names no other column.
    let says_more = words.iter().any(|word| names::role(word) != ColumnRole::Unknown)
        || !named().zip(&operands).all(|(word, name)| names::fits(word, name, job));
    let is_list =
        words.first().is_some_and(|it| is_operand(it) || names::role(it) != ColumnRole::Unknown)
            && named().count() == operands.len()
            && words.iter().all(is_name)
            && says_more;
    match settings.reading.columns.is_empty() {
        true => is_list && !words.iter().enumerate().all(is_in_place),
        false => is_header(settings, words),
    }
}

/// The word with which a title or a comment mentions right answers or a target's results. `res
/// flags` does not count, since it only describes the default order.
pub(super) fn word_for_results<'a>(fields: &[&'a str]) -> Option<&'a str> {
    let words: Vec<_> = fields.iter().flat_map(|field| names::words(field)).collect();
    let role = |at: usize| words.get(at).map(|word| names::role(word));
    let speaks = |&at: &usize| match role(at) {
        Some(ColumnRole::Target) => role(at + 1) != Some(ColumnRole::Flags),
        role => role == Some(ColumnRole::RightAnswers),
    };
    (0..words.len()).find(speaks).map(|at| words[at])
}

/// The index of the header among the headings. It is the last that names columns, or else the last
/// that has as many fields as the first case.
pub(super) fn header_among(settings: &Settings, headings: &[Line], fields: usize) -> Option<usize> {
    let is_as_long = |line: &Line| line.fields.len() == fields;
    let names_columns = |line: &Line| is_header(settings, &line.fields);
    (headings.iter().rposition(|line| names_columns(line) && is_as_long(line)))
        .or_else(|| headings.iter().rposition(names_columns))
        .or_else(|| headings.iter().rposition(is_as_long))
}

fn is_operand_name(settings: &Settings, field: &str) -> bool {
    let is_named = |name: &String| name.eq_ignore_ascii_case(field);
    settings.job.operand_names().iter().any(is_named)
        || names::term(field, settings.job.op()).is_some()
}

/// Whether a field has digits that a simulator prints for an undriven signal, as in `xxxx` or
/// `3Cz0`.
pub(super) fn has_unknown_digits(field: &str) -> bool {
    let digits = field.strip_prefix("0x").unwrap_or(field);
    digits.len() > 1
        && hex_digits(field).is_none()
        && digits.bytes().all(|byte| byte.is_ascii_hexdigit() || is_unknown_digit(byte))
        && (digits.bytes().all(is_unknown_digit) || digits.bytes().any(|it| it.is_ascii_digit()))
        && !(digits.len() == 2 && digits.as_bytes()[1].is_ascii_digit())
}

pub(super) fn is_unknown_digit(byte: u8) -> bool {
    b"xzu?".contains(&byte.to_ascii_lowercase())
}
