//! Columns that are not read, and so must not be the ones that were meant.

use allbits_float::Format;

use super::Settings;
use super::columns::Columns;
use super::fields::FLAGS;
use super::heading::has_unknown_digits;
use super::names::{self, Role};
use crate::numbers::{Notation, hex_digits, is_number, truth};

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
    // pandas leaves the name of its first column empty.
    let is_unknown = |&at: &usize| {
        matches!(names::role(&header[at]), Role::Unknown | Role::Target)
            || (at > 0 && header[at].is_empty())
    };
    for at in columns.unread().filter(is_unknown) {
        let (name, field) = (name_of(header, at), fields[at]);
        let is_rival = match hex_digits(field) {
            _ if names::role(&header[at]) == Role::Target => true,
            Some(_) if has_values => true,
            Some(digits) => digits.len() >= width,
            None => {
                // A number may be wrapped, as in `16'h4001` or `tensor(2.0)`.
                let has_number = field.contains(|c: char| c.is_ascii_digit())
                    && !field.contains(|c: char| c.is_whitespace() || c.is_control());
                has_number
                    || is_number(field)
                    || has_unknown_digits(field)
                    || (truth(field).is_some() && word == Format::Boolean)
            }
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

/// Keeps the lines of another job from passing for this one's, where the answers are not read.
pub(super) fn refuse_other_job(
    settings: &Settings,
    columns: &Columns,
    fields: &[&str],
) -> Result<(), String> {
    let (given, arity) = (fields.len(), columns.job.arity());
    if !(arity..=arity + 2).contains(&given) {
        let job = columns.job;
        return Err(format!(
            "{given} field(s), where {job} has {arity} operand(s), a result and flags"
        ));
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

fn name_of(header: &[String], at: usize) -> String {
    match header[at].as_str() {
        "" => format!("column {}", at + 1),
        name => format!("{name:.40}"),
    }
}

/// The sentence that lists them.
pub(super) fn note(columns: &Columns, header: &[String]) -> Option<String> {
    let names: Vec<_> = columns.unread().map(|at| name_of(header, at)).collect();
    let flags = match (columns.result, columns.flags) {
        (Some(_), None) => "No flags were compared: --column flags=NAME names their column. ",
        _ => "",
    };
    (!names.is_empty()).then(|| format!("{flags}Not read: {}", names.join(", ")))
}
