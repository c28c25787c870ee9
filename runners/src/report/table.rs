//! The report for a terminal: a row for each group and verdict, then what needs a look.

use std::collections::BTreeSet;

use allbits_float::{Format, group_digits};

use super::words::counted;
use super::{Check, Report, Verdict, findings, grouped};

/// A cell that lists more than fits in this many letters gives a count instead.
const WIDEST_LIST: usize = 20;

impl Report {
    /// The summary. With `every_probe` it has a row for each probe and leaves no finding out.
    pub fn table(&self, every_probe: bool) -> String {
        let label =
            |check: &Check| if every_probe { check.name.clone() } else { check.group.clone() };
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
        lines.join("\n")
    }

    fn last_line(&self) -> String {
        let count = |verdict| self.checks.iter().filter(|check| check.verdict == verdict).count();
        let ran = counted((self.checks.len() - count(Verdict::Skipped)) as u64, "check", "s");
        let cases = counted(self.checks.iter().map(|check| check.cases).sum(), "result", "s");
        let skipped = match count(Verdict::Skipped) {
            0 => String::new(),
            skipped => format!("; {} skipped", group_digits(skipped as u64)),
        };
        let failed = match (self.passed(), self.shard()) {
            (false, _) => format!("{} of ", count(Verdict::Fail)),
            (true, Some(_)) => "no failure in ".to_owned(),
            (true, None) => String::new(),
        };
        let part =
            self.shard().map_or_else(String::new, |shard| format!(", in shard {shard} only"));
        format!("{}: {failed}{ran}, {cases}{part}{skipped}", self.outcome())
    }
}

fn skipped_for(check: &Check) -> Option<&str> {
    check.reason.as_deref().filter(|_| check.verdict == Verdict::Skipped)
}

/// Checks of one verdict.
fn row(label: String, checks: &[&Check]) -> [String; 7] {
    let total = |count: fn(&Check) -> u64| group_digits(checks.iter().copied().map(count).sum());
    let kind = |check: &&Check| match &*check.inputs {
        _ if check.origin.run().is_some() => "a shard's".to_owned(),
        "all" if !check.exhaustive => "ranges".to_owned(),
        kind => kind.to_owned(),
    };
    let inputs = match grouped(checks, |check| &check.coverage).len() {
        _ if checks[0].verdict == Verdict::Skipped => "-".to_owned(),
        1 => checks[0].coverage.clone(),
        _ => checks
            .iter()
            .map(kind)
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
