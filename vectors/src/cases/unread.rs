//! Checks on the columns that are not read, in case one of them is the column that the user meant.

use allbits_float::Format;

use super::columns::Columns;
use super::fields::FLAGS;
use super::heading::is_unknown_digit;
use super::names::{self, ColumnRole};
use super::{LinePart, Settings};
use crate::numbers::{Notation, hex_digits, is_number, truth};

/// Refuses a line in which an unread field could be the target's result or its flags.
pub(super) fn refuse_ambiguous_columns(
    settings: &Settings,
    columns: &Columns,
    header: &[String],
    fields: &[&str],
) -> Result<(), String> {
    let Some(result) = columns.result else { return Ok(()) };
    let is_stated = |role| settings.reading.columns.iter().any(|column| column.role == role);
    let word = settings.container.word(columns.job.to());
    let own = &header[result];
    let named_flags = header.iter().position(|name| names::role(name) == ColumnRole::Flags);
    for at in columns.unread() {
        let name = name_of(header, at);
        let field = fields[at];
        let role = names::role(&header[at]);
        // pandas leaves the name of its first column empty.
        if role == ColumnRole::RightAnswers
            || (role == ColumnRole::Label && (at == 0 || !header[at].is_empty()))
        {
            continue;
        }
        let is_like_result = field.len() > 2 && field.len() == word.hex_digits();
        let could_be_flags = FLAGS.parse_hex(field).is_ok() && !is_like_result;
        if !is_stated("result") && (role == ColumnRole::Target || could_be_number(field, word)) {
            let flags = match could_be_flags && columns.flags.is_none() {
                true => format!(", and if {name} has its flags, add --column flags={name}"),
                false => String::new(),
            };
            return Err(match role {
                ColumnRole::Flags => format!(
                    "{name} follows other results than {own}: give --column flags={name} if they \
                     are the target's flags, or else --column result={own}"
                ),
                _ => format!(
                    "either {own} or {name} could be the target's results: say which with \
                     --column result=NAME{flags}"
                ),
            });
        }
        if let Some(flags) =
            named_flags.filter(|_| role != ColumnRole::Flags && role != ColumnRole::Result)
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

/// Whether a field could be a number, even a wrapped one such as `16'h4001` or `tensor(2.0)`, or
/// one with only unknown digits.
fn could_be_number(field: &str, word: Format) -> bool {
    let is_wrapped = field.contains(|c: char| c.is_ascii_digit())
        && !field.contains(|c: char| c.is_whitespace() || c.is_control());
    let is_digit = |byte: u8| byte.is_ascii_hexdigit() || is_unknown_digit(byte) || byte == b'#';
    is_wrapped
        || is_number(field)
        || (!field.is_empty() && field.bytes().all(is_digit))
        || (truth(field).is_some() && word == Format::Boolean)
}

/// Refuses a line whose unread result and flags do not fit the job, since it may be of another job.
pub(super) fn refuse_other_job(
    settings: &Settings,
    columns: &Columns,
    fields: &[&str],
) -> Result<(), String> {
    let given = fields.len();
    let arity = columns.job.arity();
    if !(arity..=arity + 2).contains(&given) {
        let job = columns.job;
        return Err(format!(
            "{given} field(s), where {job} has {arity} operand(s), a result and flags"
        ));
    }
    let job = columns.job;
    let is_value = |field: &&str| Notation::of(field) == Some(Notation::Values);
    let has_values = || {
        settings.reading.stated(LinePart::Result) == Some(Notation::Values)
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

/// A note that lists the columns that are not read.
pub(super) fn note(columns: &Columns, header: &[String]) -> Option<String> {
    let names: Vec<_> = columns.unread().map(|at| name_of(header, at)).collect();
    let flags = match (columns.result, columns.flags) {
        (Some(_), None) => "No flags were compared: --column flags=NAME names their column. ",
        _ => "",
    };
    (!names.is_empty()).then(|| format!("{flags}Not read: {}", names.join(", ")))
}
