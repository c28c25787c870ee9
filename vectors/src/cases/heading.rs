//! The lines before the first case: titles, and a header.

use allbits_float::{Format, Op};

use super::names::{self, Role};
use super::{Line, Settings};
use crate::export::operand_names;
use crate::numbers::{Notation, hex_digits, is_number};

/// Whether a line has words, and nothing that could be left of a damaged case.
pub(super) fn is_heading(settings: &Settings, fields: &[&str]) -> bool {
    let Settings { job, container, .. } = *settings;
    let digits = container.word(job.format()).hex_digits();
    if fields.iter().all(|field| is_number(field)) {
        // The operands' names are hexadecimal too, and in a narrow format they are whole patterns.
        let is_name = |field: &&str| field.len() != digits && is_operand_name(settings, field);
        let is_repeated = |at: usize| fields[..at].contains(&fields[at]);
        return !settings.expected.has_results()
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
            || Notation::of(field) == Some(Notation::Values)
            || (is_number(field) && !is_word)
    };
    let data = fields.iter().filter(|field| is_data(field)).count();
    let could_be_case = (job.arity()..=job.arity() + 2).contains(&fields.len());
    let is_unknown = |field: &&str| field.len() == 1 && is_unknown_digit(field.as_bytes()[0]);
    !(is_data(&fields[0])
        || fields[0].starts_with(|c: char| c.is_ascii_digit() || c == '#')
        || fields.iter().filter(|field| is_unknown(field) && **field == fields[0]).count() > 1
        || data >= if could_be_case || job.format() == Format::Decimal { 1 } else { 2 })
}

/// Whether a line names the result, or every operand.
pub(super) fn is_header(settings: &Settings, fields: &[impl AsRef<str>]) -> bool {
    let fields = || fields.iter().map(AsRef::as_ref);
    let is_stated = |field: &str| settings.reading.columns.iter().any(|it| it.is_named(field));
    let has = |name: &String| fields().any(|field| names::fits(field, name, settings.job));
    let job = settings.job.with_arity(3).unwrap_or(settings.job);
    let is_data = |field: &str| {
        is_number(field)
            && !(field.len() == 1 || names::term(field).is_some() || is_stated(field))
            && !field.chars().all(char::is_alphabetic)
    };
    !fields().any(is_data)
        && (operand_names(job).iter().all(has)
            || fields().any(|field| is_stated(field) || names::role(field) == Role::Result))
}

/// The header among the headings: the last that names columns, or else is as long as the first case.
pub(super) fn header_among(settings: &Settings, headings: &[Line], fields: usize) -> Option<usize> {
    let is_as_long = |line: &Line| line.fields.len() == fields;
    let names_columns = |line: &Line| is_header(settings, &line.fields);
    (headings.iter().rposition(|line| names_columns(line) && is_as_long(line)))
        .or_else(|| headings.iter().rposition(names_columns))
        .or_else(|| headings.iter().rposition(is_as_long))
}

fn is_operand_name(settings: &Settings, field: &str) -> bool {
    let is_named = |name: &String| name.eq_ignore_ascii_case(field);
    operand_names(settings.job).iter().any(is_named)
        || (settings.job.op() == Op::Dot && names::term(field).is_some())
}

/// As a simulator prints a signal that nothing drives: `xxxx`, or `3Cz0`.
pub(super) fn has_unknown_digits(field: &str) -> bool {
    let digits = field.strip_prefix("0x").unwrap_or(field);
    digits.len() > 1
        && hex_digits(field).is_none()
        && digits.bytes().all(|byte| byte.is_ascii_hexdigit() || is_unknown_digit(byte))
        && (digits.bytes().all(is_unknown_digit) || digits.bytes().any(|it| it.is_ascii_digit()))
        && !(digits.len() == 2 && digits.as_bytes()[1].is_ascii_digit())
}

fn is_unknown_digit(byte: u8) -> bool {
    b"xzu?".contains(&byte.to_ascii_lowercase())
}
