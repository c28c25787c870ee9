//! The report for a terminal: a row for each group and verdict, then what needs a look.

use std::collections::BTreeSet;

use allbits_float::{Format, group_digits};

use super::words::{counted, distinct_words, escape_controls};
use super::{Check, Report, Verdict, findings, grouped};

/// A cell that lists more than fits in this many letters gives a count instead.
const WIDEST_LIST: usize = 20;

impl Report {
    /// The summary. With `every_probe` it has a row for each probe and leaves no finding out.
    pub fn table(&self, every_probe: bool) -> String {
        let label =
            |check: &Check| escape_controls(if every_probe { &check.name } else { &check.group });
        let heads = ["probes", "operands", "operations", "checks", "results", "inputs", "verdict"];
        let mut rows = vec![heads.map(str::to_owned)];
        for group in grouped(&self.checks, |check| label(check)) {
            let mut parts = grouped(group, |check| (check.verdict, skipped_for(check)));
            parts.sort_by_key(|part| part[0].verdict);
            rows.extend(parts.iter().map(|part| row(label(part[0]), part)));
        }
        let mut lines = vec![format!("{}: {}", self.target.name, self.target.description)];
        for section in
            [aligned(&rows), findings::lines(&self.checks, every_probe), self.notes.clone()]
        {
            if !section.is_empty() {
                lines.push(String::new());
                lines.extend(section);
            }
        }
        lines.extend([String::new(), self.last_line(), String::new()]);
        lines.iter().map(|line| escape_controls(line)).collect::<Vec<_>>().join("\n")
    }

    /// The verdict, and what it covers.
    fn last_line(&self) -> String {
        let count = |verdict| self.checks.iter().filter(|check| check.verdict == verdict).count();
        let ran = counted((self.checks.len() - count(Verdict::Skipped)) as u64, "check", "s");
        let cases = counted(self.checks.iter().map(|check| check.cases).sum(), "result", "s");
        let skipped = match count(Verdict::Skipped) {
            0 => String::new(),
            skipped => format!("; {} skipped", group_digits(skipped as u64)),
        };
        let failed = match (self.has_failure(), self.shard()) {
            (true, _) => format!("{} of ", count(Verdict::Fail)),
            (false, Some(_)) => "no failure in ".to_owned(),
            (false, None) => String::new(),
        };
        let coverage = match self.shard() {
            Some(shard) => format!(", in shard {shard} only"),
            None => format!("; inputs: {}", self.coverage()),
        };
        format!("{}: {failed}{ran}, {cases}{coverage}{skipped}", self.outcome())
    }

    /// As in `all 65,536`, or `all in 40 checks, edges in 2`, and then what was repeated or open.
    pub(super) fn coverage(&self) -> String {
        let ran = || self.checks.iter().filter(|check| check.cases > 0);
        let distinct = |check: &Check| check.distinct_cases.unwrap_or(check.cases);
        let mut parts = Vec::new();
        if let [same] = &grouped(ran(), |check| (&check.coverage, distinct(check)))[..] {
            parts.push(same[0].coverage.clone());
            parts.extend(
                same[0].distinct_cases.map(|it| format!("{} distinct", distinct_words(it))),
            );
        } else {
            let kinds = grouped(ran(), |check| input_kind(check));
            let of_kind = |same: &Vec<&Check>| {
                format!("{} in {}", input_kind(same[0]), counted(same.len() as u64, "check", "s"))
            };
            parts.extend(kinds.iter().map(of_kind));
            if ran().any(|check| check.distinct_cases.is_some()) {
                parts.push(format!("{} distinct", distinct_words(ran().map(distinct).sum())));
            }
        }
        if let open @ 1.. = ran().map(|check| check.open_results).sum() {
            parts.push(format!("{} with an open result", group_digits(open)));
        }
        parts.join(", ")
    }
}

fn input_kind(check: &Check) -> &str {
    match &*check.inputs {
        _ if check.origin.run().is_some() => "a shard's",
        "all" if !check.exhaustive => "ranges",
        kind => kind,
    }
}

fn skipped_for(check: &Check) -> Option<&str> {
    check.reason.as_deref().filter(|_| check.verdict == Verdict::Skipped)
}

/// Checks of one verdict.
fn row(label: String, checks: &[&Check]) -> [String; 7] {
    let total = |count: fn(&Check) -> u64| group_digits(checks.iter().copied().map(count).sum());
    let inputs = match grouped(checks, |check| &check.coverage).len() {
        _ if checks[0].verdict == Verdict::Skipped => "-".to_owned(),
        1 => checks[0].coverage.clone(),
        _ => checks
            .iter()
            .map(|check| input_kind(check))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect::<Vec<_>>()
            .join(" or "),
    };
    let mut formats: Vec<_> = checks.iter().map(|check| check.format).collect();
    formats.sort_by_key(|&format| Format::TABLE.iter().position(|row| row.format == format));
    let most_ulps = checks.iter().map(|check| check.max_ulp).fold(0.0, f64::max);
    let verdict = match checks[0].verdict {
        Verdict::Fail => format!("FAIL: {} wrong", total(|check| check.failures)),
        verdict @ Verdict::Skipped => {
            format!("{verdict}: {}", skipped_for(checks[0]).unwrap_or(""))
        }
        verdict @ Verdict::Exact if checks.iter().all(|check| check.flags_compared) => {
            format!("{verdict}, flags too")
        }
        verdict @ Verdict::Exact => verdict.to_string(),
        verdict @ Verdict::KnownDeviation => {
            format!("{verdict}: {}", total(|check| check.known_deviations))
        }
        verdict => format!("{verdict}: {} ulp", findings::ulps(most_ulps)),
    };
    [
        label,
        listed(formats.into_iter(), "formats"),
        listed(checks.iter().map(|check| check.op), "operations"),
        total(|_| 1),
        total(|check| check.cases),
        inputs,
        verdict,
    ]
}

fn listed<T: Copy + PartialEq + ToString>(items: impl Iterator<Item = T>, plural: &str) -> String {
    let names: Vec<_> =
        grouped(items, |&item| item).iter().map(|same| same[0].to_string()).collect();
    let list = names.join(" ");
    if list.len() > WIDEST_LIST { format!("{} {plural}", names.len()) } else { list }
}

fn aligned(rows: &[[String; 7]]) -> Vec<String> {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let [a, b, c, d, e, f] = std::array::from_fn(width);
    let line = |[label, formats, ops, checks, cases, inputs, verdict]: &[String; 7]| {
        format!(
            "{label:a$}  {formats:b$}  {ops:c$}  {checks:>d$}  {cases:>e$}  {inputs:f$}  {verdict}"
        )
    };
    rows.iter().map(line).collect()
}
