//! Wording that the CSV, the JUnit file and the page have in common.

use allbits_float::{DistinctCases, Format, Job, group_digits};

use super::findings::ulps;
use super::{Check, Example, ShortBatches};
use crate::accuracy::number;

/// A name or a message is cut after this many characters, so that files have a bounded size.
const LONGEST_TEXT: usize = 2000;

/// Text from a target, with `\u{..}` for each character that does not print, that XML forbids, or
/// that turns the direction of writing.
pub fn escape_controls(text: &str) -> String {
    let mut shown = String::new();
    for letter in text.chars() {
        let is_hidden = letter.is_control()
            || matches!(letter, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}');
        if is_hidden { shown.extend(letter.escape_unicode()) } else { shown.push(letter) }
    }
    shown
}

/// [`escape_controls`] of a text that is cut to a bounded length.
pub(super) fn printable(text: &str) -> String {
    match text.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => escape_controls(&text[..end]) + "…",
        None => escape_controls(text),
    }
}

/// A pattern's value, if its format has values.
pub(super) fn value(format: Format, bits: u64) -> Option<f64> {
    let is_numeric = matches!(format, Format::Float(_) | Format::Integer { .. });
    (is_numeric && bits <= format.mask()).then(|| number(format, bits))
}

/// A number in the shortest form that keeps `digits` significant digits.
pub(super) fn rounded(value: f64, digits: usize) -> String {
    let value: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    let is_plain = value == 0.0 || (1e-3..1e5).contains(&value.abs());
    if is_plain { value.to_string() } else { format!("{value:e}") }
}

impl Check {
    pub(crate) fn as_job(&self) -> Job {
        Job::new(self.format, self.op, Some(self.to)).expect("a probe's job")
    }

    /// As in `fp32 convert to fp16`.
    pub(super) fn job_words(&self) -> String {
        let Self { format, op, to, .. } = self;
        if to == format { format!("{format} {op}") } else { format!("{format} {op} to {to}") }
    }

    /// As in `rne, --use_fast_math`.
    pub(super) fn setting_words(&self) -> String {
        match self.configuration.as_str() {
            "" => self.round.to_string(),
            named if named.starts_with(&self.round.to_string()) => named.to_owned(),
            configuration => format!("{}, {configuration}", self.round),
        }
    }

    /// The largest error, or the interval that it lies in.
    pub(super) fn worst_words(&self) -> Option<String> {
        let (least, most) = (ulps(self.max_ulp_at_least), ulps(self.max_ulp));
        let range = if least == most { most } else { format!("{least} to {most}") };
        self.worst.as_ref().map(|_| format!("{range} ulp"))
    }

    /// As in `6,586 mismatches in all 65,536 cases, worst 4.930 ulp`.
    pub(super) fn count_words(&self) -> String {
        let worst = self.worst_words().map_or_else(String::new, |worst| format!(", worst {worst}"));
        format!("{} in {} cases{worst}", counted(self.mismatches, "mismatch", "es"), self.coverage)
    }

    /// Labels and texts for what it was held to, and for whatever else applies.
    pub(super) fn facts(&self) -> impl Iterator<Item = (&'static str, String)> {
        let some_allowed = self.failures != 0 && self.failures != self.mismatches;
        let facts = [
            ("Reason", self.reason.clone()),
            ("Rules", Some(self.rules.clone()).filter(|rules| !rules.is_empty())),
            ("Bound", self.bound.clone()),
            ("Failing cases", some_allowed.then(|| group_digits(self.failures))),
            (
                "Known to be wrong",
                (self.known_deviations > 0).then(|| group_digits(self.known_deviations)),
            ),
            ("Distinct cases", self.distinct_cases.map(distinct_words)),
            ("Open results", (self.open_results > 0).then(|| group_digits(self.open_results))),
            ("Short batches", self.short_batches.as_ref().map(ShortBatches::words)),
            ("Known deviation", self.deviation.clone()),
            ("Passes with", self.passes_with.clone()),
            ("Compared by", self.evidence.clone()),
            ("Vectors", self.vectors.clone()),
        ];
        facts.into_iter().filter_map(|(label, text)| Some((label, printable(&text?))))
    }
}

impl Example {
    /// As in `3E23 gives 3B49, not 3B4A`, with the flags if they differ.
    pub(super) fn words(&self) -> String {
        let shown = |bits: &String, flags: &Option<String>| match flags {
            Some(flags) if self.got_flags != self.want_flags => format!("{bits} flags {flags}"),
            _ => bits.clone(),
        };
        let (got, want) = (shown(&self.got, &self.got_flags), shown(&self.want, &self.want_flags));
        format!("{} gives {got}, not {want}", self.operands.join(" "))
    }
}

/// A count of distinct cases, which is an estimate if it is large.
pub(super) fn distinct_words(count: u64) -> String {
    if count <= DistinctCases::EXACT_UP_TO {
        return group_digits(count);
    }
    let unit = 10_u64.pow(count.ilog10() - 1);
    format!("about {}", group_digits((count + unit / 2) / unit * unit))
}

/// As in `1 check` and `2,078 checks`.
pub(super) fn counted(count: u64, noun: &str, plural_ending: &str) -> String {
    format!("{} {noun}{}", group_digits(count), if count == 1 { "" } else { plural_ending })
}
