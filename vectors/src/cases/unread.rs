//! Columns that are not read, and so must not be the ones that were meant.

use allbits_float::Format;

use super::columns::Columns;
use super::fields::FLAGS;
use super::heading::has_unknown_digits;
use super::names::{self, Role};
use super::{Expected, Settings};
use crate::numbers::{Notation, hex_digits, is_number};

/// Refuses a line in which an unread field could be the target's result or its flags.
pub(super) fn refuse_rivals(
    settings: &Settings,
    columns: &Columns,
    header: &[String],
    fields: &[&str],
) -> Result<(), String> {
    let is_stated = settings.reading.columns.iter().any(|column| column.role == "result");
    let Some(result) = columns.result.filter(|_| !is_stated) else { return Ok(()) };
    let (word, own) = (settings.container.word(columns.job.to()), &header[result]);
    let has_values =
        Notation::of(fields[result]).or(settings.reading.notation) == Some(Notation::Values);
    let width = hex_digits(fields[result]).map_or(usize::MAX, str::len).min(word.hex_digits());
    for at in columns.unread().filter(|&at| names::role(&header[at]) == Role::Unknown) {
        let (name, field) = (&header[at], fields[at]);
        let is_rival = match hex_digits(field) {
            Some(_) if has_values => true,
            Some(digits) => digits.len() >= width,
            None => is_number(field) || has_unknown_digits(field) || is_truth(word, field),
        };
        if is_rival {
            return Err(format!(
                "either {own} or {name:.40} could be the target's results: say which with \
                 --column result=NAME"
            ));
        }
        let follows_result = at == result + 1 && at + 1 == columns.count;
        if columns.flags.is_none() && follows_result && FLAGS.parse_hex(field).is_ok() {
            return Err(format!(
                "{name:.40} could be the target's flags: give --column flags={name:.40} to compare \
                 them, or --column result={own} to read the results alone"
            ));
        }
    }
    Ok(())
}

fn is_truth(word: Format, field: &str) -> bool {
    word == Format::Boolean && ["true", "false"].iter().any(|it| it.eq_ignore_ascii_case(field))
}

/// Keeps the lines of another job from passing for this one's, where the answers are not read.
pub(super) fn refuse_other_job(
    settings: &Settings,
    columns: &Columns,
    fields: &[&str],
) -> Result<(), String> {
    if settings.expected != Expected::AnyCases {
        return Ok(());
    }
    let (job, is_value) =
        (columns.job, |field: &&str| Notation::of(field) == Some(Notation::Values));
    let has_values =
        settings.reading.notation == Some(Notation::Values) || fields.iter().any(is_value);
    let words = [settings.container.word(job.to()), FLAGS];
    for (field, word) in fields[job.arity()..].iter().zip(words) {
        let fits = |digits: &str| {
            word.parse_hex(digits).is_ok()
                && (digits.len() >= word.hex_digits() || word == FLAGS || digits != *field)
        };
        // A result of 0 needs no more digits where the operands have none either.
        let is_short =
            || fields[..job.arity()].iter().any(|it| it.len() < job.format().hex_digits());
        let could_be_value = word != FLAGS && is_number(field) && (has_values || is_short());
        if !(hex_digits(field).is_some_and(fits) || could_be_value) {
            let digits = word.hex_digits();
            return Err(format!(
                "{field:.40?} stands where {job} has {digits} digits: are these lines of another job?"
            ));
        }
    }
    Ok(())
}

/// The sentence that lists them.
pub(super) fn note(columns: &Columns, header: &[String]) -> Option<String> {
    let name = |at: usize| match header.get(at)?.as_str() {
        "" => Some(format!("column {}", at + 1)),
        name => Some(format!("{name:.40}")),
    };
    let names: Vec<_> = columns.unread().filter_map(name).collect();
    let flags = match (columns.result, columns.flags) {
        (Some(_), None) => "No flags were compared: --column flags=NAME names their column. ",
        _ => "",
    };
    (!names.is_empty()).then(|| format!("{flags}Not read: {}", names.join(", ")))
}
