//! Columns that are not read, and so must not be the ones that were meant.

use allbits_float::Format;

use super::columns::Columns;
use super::fields::FLAGS;
use super::heading::is_unknown_digit;
use super::names::{self, Role};
use super::{Settings, Side};
use crate::numbers::{Notation, hex_digits, is_number, truth};

/// Refuses a line in which an unread field could be the target's result or its flags.
pub(super) fn refuse_rivals(
    settings: &Settings,
    columns: &Columns,
    header: &[String],
    fields: &[&str],
) -> Result<(), String> {
    let Some(result) = columns.result else { return Ok(()) };
    let is_stated = |role| settings.reading.columns.iter().any(|column| column.role == role);
    let (word, own) = (settings.container.word(columns.job.to()), &header[result]);
    let named_flags = header.iter().position(|name| names::role(name) == Role::Flags);
    for at in columns.unread() {
        let (name, field, role) = (name_of(header, at), fields[at], names::role(&header[at]));
        // pandas leaves the name of its first column empty.
        if role == Role::RightAnswers
            || (role == Role::Label && (at == 0 || !header[at].is_empty()))
        {
            continue;
        }
        let is_like_result = field.len() > 2 && field.len() == word.hex_digits();
        let could_be_flags = FLAGS.parse_hex(field).is_ok() && !is_like_result;
        if !is_stated("result") && (role == Role::Target || could_be_number(field, word)) {
            let flags = match could_be_flags && columns.flags.is_none() {
                true => format!(", and if {name} has its flags, add --column flags={name}"),
                false => String::new(),
            };
            return Err(match role {
                Role::Flags => format!(
                    "{name} follows other results than {own}: give --column flags={name} if they \
                     are the target's flags, or else --column result={own}"
                ),
                _ => format!(
                    "either {own} or {name} could be the target's results: say which with \
                     --column result=NAME{flags}"
                ),
            });
        }
        if let Some(flags) = named_flags.filter(|_| role != Role::Flags && role != Role::Result)
            && could_be_flags
            && !is_stated("flags")
        {
            return Err(format!(
                "either {:.40} or {name} could be the target's flags: say which with \
                 --column flags=NAME",
                header[flags]
            ));
        }
    }
    Ok(())
}

/// A number may be wrapped, as in `16'h4001` or `tensor(2.0)`, or have only unknown digits.
fn could_be_number(field: &str, word: Format) -> bool {
    let is_wrapped = field.contains(|c: char| c.is_ascii_digit())
        && !field.contains(|c: char| c.is_whitespace() || c.is_control());
    let is_digit = |byte: u8| byte.is_ascii_hexdigit() || is_unknown_digit(byte) || byte == b'#';
    is_wrapped
        || is_number(field)
        || (!field.is_empty() && field.bytes().all(is_digit))
        || (truth(field).is_some() && word == Format::Boolean)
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
    let has_values = || {
        settings.reading.stated(Side::Result) == Some(Notation::Values)
            || fields.iter().any(is_value)
    };
    let words = [settings.container.word(job.to()), FLAGS];
    for (field, word) in fields[job.arity()..].iter().zip(words) {
        let fits = |digits: &str| {
            word.parse_hex(digits).is_ok()
                && (digits.len() >= word.hex_digits() || word == FLAGS || digits != *field)
        };
        // A result of 0 needs no more digits where the operands have none either.
        let is_short =
            || fields[..job.arity()].iter().any(|it| it.len() < job.format().hex_digits());
        let could_be_value = || word != FLAGS && is_number(field) && (has_values() || is_short());
        if !(hex_digits(field).is_some_and(fits) || could_be_value()) {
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
