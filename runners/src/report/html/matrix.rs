//! The verdicts: a table for each group of probes, with operations down and formats across.

use std::collections::BTreeSet;

use allbits_float::{Format, Op, group_digits};
use maud::{Markup, html};

use super::finding::Findings;
use super::{VERDICTS, chip, sign};
use crate::report::Report;
use crate::report::escape::printable;
use crate::report::numbers::rounded;
use crate::result::{Check, Verdict};
use crate::text::{counted, grouped};

/// The most probe names that are listed for one reason to skip.
const NAMES_SHOWN: usize = 12;

pub(super) fn legend(report: &Report) -> Markup {
    html! {
        ul.legend {
            @for (verdict, _, meaning) in VERDICTS {
                @let count = report.count(verdict);
                @if count > 0 {
                    li { (chip(verdict)) " " b { (group_digits(count)) } " " span.quiet { (meaning) } }
                }
            }
        }
        @if report.checks.len() > 1 {
            p.quiet {
                "A cell has the worst verdict for an operation on operands of one format, with "
                "how many of its checks fail, or with the largest error in ulps. "
                "Its corner is cut off if not every input was tried."
            }
        }
    }
}

pub(super) fn tables(checks: &[Check], findings: &Findings) -> Markup {
    let mut groups = grouped(checks, |check| &check.probe.group);
    groups.retain(|group| group.iter().any(|check| check.verdict != Verdict::Skipped));
    // Failures come first, and tables of similar height sit side by side.
    groups.sort_by_cached_key(|group| {
        let jobs = group.iter().map(|check| check.probe.job);
        let rows = grouped(jobs, |job| (job.op(), (job.op() == Op::Convert).then_some(job.to())));
        (group.iter().all(|check| check.verdict != Verdict::Fail), rows.len())
    });
    html! { div.matrices { @for group in groups { (table(&group, findings)) } } }
}

fn table(checks: &[&Check], findings: &Findings) -> Markup {
    let order = |format| (Format::TABLE.iter().position(|row| row.format == format), format);
    let jobs = || checks.iter().map(|check| check.format_op_to());
    let formats: BTreeSet<_> = jobs().map(|(format, ..)| order(format)).collect();
    let mixed = jobs().filter(|(format, _, to)| to != format);
    let mixed: BTreeSet<_> = mixed.map(|(_, op, to)| (op, to)).collect();
    let row_of = |check: &Check| {
        let (_, op, to) = check.format_op_to();
        let names_result = op == Op::Convert || mixed.contains(&(op, to));
        (op, names_result.then(|| order(to)))
    };
    let mut rows = grouped(checks.iter().copied(), |check| row_of(check));
    rows.sort_by_key(|row| row_of(row[0]));
    html! {
        div.scroll {
            h3 { (printable(&checks[0].probe.group)) }
            table.matrix {
                tr { td {} @for (_, format) in &formats { th scope="col" { (format) } } }
                @for row in rows {
                    tr {
                        th scope="row" {
                            (row[0].probe.job.op())
                            @if let (_, Some((_, to))) = row_of(row[0]) { span.quiet { " → " (to) } }
                        }
                        @for &(_, format) in &formats {
                            @let here = row.iter().copied().filter(|check| check.probe.job.format() == format);
                            (cell(&here.collect::<Vec<_>>(), findings))
                        }
                    }
                }
            }
        }
    }
}

fn cell(checks: &[&Check], findings: &Findings) -> Markup {
    let Some(verdict) = checks.iter().map(|check| check.verdict).min() else {
        return html! { td {} };
    };
    let worst_checks: Vec<_> = checks.iter().filter(|check| check.verdict == verdict).collect();
    let most_ulps = worst_checks.iter().map(|check| check.max_ulp).fold(0.0, f64::max);
    let figure = match verdict {
        Verdict::Fail if checks.len() > 1 => format!(" {}/{}", worst_checks.len(), checks.len()),
        Verdict::Measured | Verdict::WithinBound => format!(" {}", rounded(most_ulps, 3)),
        _ => String::new(),
    };
    let is_partial = checks.iter().any(|check| check.cases > 0 && !check.is_exhaustive());
    let link = worst_checks.iter().find_map(|check| findings.anchor(check));
    let name = printable(&worst_checks[0].probe.name);
    let all = counted(checks.len() as u64, "check", "s");
    let title = format!("{name}: {verdict} in {} of {all}", worst_checks.len());
    html! {
        td.(verdict).partial[is_partial] title=(title) {
            @match link {
                Some(anchor) => a href={ "#" (anchor) } { (sign(verdict)) (figure) },
                None => { (sign(verdict)) (figure) }
            }
        }
    }
}

pub(super) fn skipped(checks: &[Check]) -> Markup {
    let skipped = checks.iter().filter(|check| check.verdict == Verdict::Skipped);
    let reasons = grouped(skipped, |check| &check.reason);
    html! {
        @if !reasons.is_empty() { h2 { "Skipped" } }
        @for checks in reasons {
            @let names = grouped(&checks, |check| &check.probe.name);
            @let shown = names.iter().take(NAMES_SHOWN).map(|same| printable(&same[0].probe.name));
            p {
                b { (printable(&checks[0].reason_text().unwrap_or_default())) } ": "
                (shown.collect::<Vec<_>>().join(", "))
                @if names.len() > NAMES_SHOWN { " and " (names.len() - NAMES_SHOWN) " more" }
                span.quiet { " (" (counted(checks.len() as u64, "check", "s")) ")" }
            }
        }
    }
}
