//! What the name of a column says about it.

use std::fmt;
use std::str::FromStr;

use allbits_float::Job;

const RESULTS: [&str; 4] = ["result", "got", "output", "out"];
/// With two operands, `x` and `y` do not say which comes first.
const ONLY_OPERANDS: [&str; 4] = ["x", "input", "in", "operand"];
const EXCEPTIONS: [&str; 5] = ["exc", "excs", "except", "exception", "exceptions"];
const RIGHT_ANSWERS: [&str; 8] =
    ["want", "wanted", "expect", "expected", "ref", "reference", "gold", "golden"];
const TARGETS: [&str; 7] = ["dut", "actual", "res", "rtl", "hw", "observed", "measured"];
const LABELS: [&str; 14] = [
    "", "#", "n", "i", "id", "idx", "index", "case", "row", "line", "time", "cycle", "op", "format",
];

/// What a column holds, going by its name. Operands are [`Role::Unknown`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Result,
    Flags,
    /// It sounds like the target's results, but is not a name for them.
    Target,
    /// Someone's own right answers, which must not be judged in place of the target's.
    RightAnswers,
    /// It numbers the lines, or names their job.
    Label,
    Unknown,
}

/// In lower case, and without a unit or a width, as in `A (hex)` or `result[15:0]`.
fn plain(name: &str) -> String {
    let end = name.find(['(', '[']).unwrap_or(name.len());
    name[..end].trim().to_lowercase()
}

/// The runs of letters in a name, such as `dut` and `flags` in `dut_flags`.
pub(super) fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty())
}

pub(super) fn role(name: &str) -> Role {
    let (whole, plain) = (name.to_lowercase(), plain(name));
    let has = |known: &[&str]| words(&whole).any(|it| known.contains(&it));
    let has_flags = whole.contains("flag") || has(&EXCEPTIONS);
    if has(&TARGETS) && !has_flags && !RESULTS.contains(&&*plain) {
        Role::Target
    } else if has(&RIGHT_ANSWERS) {
        Role::RightAnswers
    } else if has_flags {
        Role::Flags
    } else if RESULTS.contains(&&*plain) {
        Role::Result
    } else if LABELS.contains(&&*plain) {
        Role::Label
    } else {
        Role::Unknown
    }
}

/// Whether a column of this name holds `result`, `flags` or the operand that is called `wanted`.
pub(super) fn fits(name: &str, wanted: &str, job: Job) -> bool {
    match wanted {
        "result" => role(name) == Role::Result,
        "flags" => role(name) == Role::Flags,
        _ => plain(name) == wanted || (job.arity() == 1 && ONLY_OPERANDS.contains(&&*plain(name))),
    }
}

/// The number of a factor of `dot`, such as `a3`.
pub(super) fn term(name: &str) -> Option<usize> {
    plain(name).strip_prefix(['a', 'b'])?.parse::<u16>().ok().map(usize::from)
}

/// The option `--column ROLE=NAME`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedColumn {
    /// `result`, `flags`, or an operand such as `a`.
    pub role: String,
    /// The column's name in the header.
    pub name: String,
}

impl NamedColumn {
    pub(super) fn is_named(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase()
    }
}

impl FromStr for NamedColumn {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (role, name) = text.split_once('=').unwrap_or_default();
        let (role, name) = (role.trim().to_lowercase(), name.trim().to_owned());
        let is_role = ["result", "flags", "a", "b", "c"].contains(&&*role) || term(&role).is_some();
        (is_role && !name.is_empty())
            .then_some(Self { role, name })
            .ok_or("write result=NAME, flags=NAME, or for an operand a=NAME, b=NAME or c=NAME")
    }
}

impl fmt::Display for NamedColumn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.role, self.name)
    }
}
