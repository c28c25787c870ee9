//! The page's section for each probe with mismatches: counts, causes, plots and examples.

use std::hash::{DefaultHasher, Hash, Hasher};

use allbits_float::{Flags, Format, group_digits};
use maud::{Markup, html};

use super::{chip, curve, map};
use crate::compare::Example;
use crate::report::escape::printable;
use crate::report::numbers::{hex, rounded, value};
use crate::result::{Check, Verdict};
use crate::text::{counted, grouped};

/// The most findings on a page, which bounds its size.
const MAX_FINDINGS: usize = 400;
/// No more plots are drawn once the plots take this many bytes.
const PLOT_BYTES: usize = 1_500_000;
/// How many findings are expanded when the page opens.
const OPEN_FINDINGS: usize = 3;
/// The most other settings that one finding lists.
const OTHERS_SHOWN: usize = 32;

/// The checks that have mismatches, grouped by probe, job and verdict. The worst verdict comes
/// first, and the first check of each group is the one that is shown in full.
pub(super) struct Findings<'a> {
    all: Vec<Vec<&'a Check>>,
    /// Makes the anchors unique when a notebook shows several reports.
    stamp: u16,
}

impl<'a> Findings<'a> {
    pub fn new(checks: &'a [Check]) -> Self {
        let found = checks.iter().filter(|check| check.verdict < Verdict::Exact);
        let mut all = grouped(found, |check| {
            (check.probe.job, check.verdict, &check.probe.name, &check.probe.group)
        });
        let by_error = |one: &Check, other: &Check| match one.verdict {
            Verdict::Fail => std::cmp::Ordering::Equal,
            _ => other.max_ulp.total_cmp(&one.max_ulp),
        };
        all.iter_mut().for_each(|checks| checks.sort_by(|one, other| by_error(one, other)));
        all.sort_by(|one, other| {
            one[0].verdict.cmp(&other[0].verdict).then(by_error(one[0], other[0]))
        });
        let mut hasher = DefaultHasher::new();
        checks.iter().for_each(|check| (&check.probe.name, check.mismatches).hash(&mut hasher));
        Self { all, stamp: hasher.finish() as u16 }
    }

    fn id(&self, index: usize) -> String {
        format!("finding-{:04x}-{}", self.stamp, index + 1)
    }

    /// The anchor of the finding that includes `check`, if the page has one.
    pub fn anchor(&self, check: &Check) -> Option<String> {
        let has_it = |checks: &Vec<&Check>| checks.iter().any(|&other| std::ptr::eq(other, check));
        self.all.iter().take(MAX_FINDINGS).position(has_it).map(|index| self.id(index))
    }

    pub fn sections(&self) -> Markup {
        let mut room = PLOT_BYTES;
        let mut plots_while_room = |check: &Check| match (&check.details.plots, room) {
            (None, _) => html! {},
            (_, 0) => {
                html! { p.quiet { "The page has no room for more plots: audit this probe alone." } }
            }
            (Some((grid, bins)), _) => {
                let plots = html! {
                    (curve::figure(check, grid, bins))
                    @if let Some(up) = &grid.up { (map::figure(check, &grid.across, up, bins)) }
                };
                room = room.saturating_sub(plots.0.len());
                plots
            }
        };
        let is_failure = |index: usize| self.all[index][0].verdict == Verdict::Fail;
        html! {
            @for (index, checks) in self.all.iter().enumerate().take(MAX_FINDINGS) {
                @if index == 0 || is_failure(index) != is_failure(index - 1) {
                    h2 { @if is_failure(index) { "Failures" } @else { "Errors that do not fail" } }
                }
                (self.finding(index, checks, plots_while_room(checks[0])))
            }
            @if let more @ 1.. = self.all.len().saturating_sub(MAX_FINDINGS) {
                p { (counted(more as u64, "more finding", "s")) " did not fit. The JSON has them all." }
            }
        }
    }

    fn finding(&self, index: usize, checks: &[&Check], plots: Markup) -> Markup {
        let (check, others) = (checks[0], &checks[1..]);
        html! {
            details open[index < OPEN_FINDINGS] {
                summary {
                    (chip(check.verdict)) " " b { (printable(&check.probe.name)) } " " (check.job_words())
                    " " span.quiet { (check.count_words()) }
                }
                // The anchor is inside `details`, so that following a link to it expands the finding.
                div.body #(self.id(index)) {
                    dl {
                        dt { "Setting" } dd { (printable(&check.setting_words())) }
                        @for (label, text) in check.facts() { dt { (label) } dd { (text) } }
                    }
                    (causes(check))
                    div.plots { (plots) div.examples { (self.examples(check)) } }
                    @if check.simplest.is_some() { h3 { "Simplest failure" } }
                    @for line in check.simplest_lines() { p { (printable(&line)) } }
                    @if let Some(command) = &check.reproduce {
                        h3 { "Reproduce" } pre { (printable(command)) }
                    }
                    @if !others.is_empty() { (other_settings(others)) }
                }
            }
        }
    }

    fn examples(&self, check: &Check) -> Markup {
        let worst = check.worst.iter().filter(|worst| !check.examples.contains(worst));
        let formats: Vec<_> = check.probe.job.operand_formats().collect();
        let result = |bits: u64, flags: Option<Flags>, example: &Example| {
            let differing = flags.filter(|_| example.got_flags != example.want_flags);
            let names = differing.map(|flags| flags.names().collect::<Vec<_>>().join(", "));
            html! {
                (pattern(check, check.probe.job.to(), bits))
                @if let Some(names) = names { div.flags { @if names.is_empty() { "no flags" } (names) } }
            }
        };
        html! {
            @if !check.examples.is_empty() {
                h3 { "Examples" }
                div.scroll { table.list {
                    tr {
                        @match formats.len() {
                            1 => th { "input" },
                            few @ ..=3 => @for name in &["a", "b", "c"][..few] { th { (name) } },
                            many => th colspan=(many) { "operands" },
                        }
                        th { "got" } th { "want" } td {}
                    }
                    @for example in check.examples.iter().chain(worst) {
                        tr {
                            @if let Some(text) = example.operands.text() {
                                td { div.pattern { code { (printable(text)) } } }
                            } @else {
                                @for (&format, &bits) in formats.iter().zip(example.operands.patterns()) {
                                    td { (pattern(check, format, bits)) }
                                }
                            }
                            td { (result(example.got, example.got_flags, example)) }
                            td { (result(example.want, example.want_flags, example)) }
                            td.quiet { @if check.worst.as_ref() == Some(example) { "worst" } }
                        }
                    }
                } }
            }
        }
    }
}

/// A pattern and its value, with enough digits to distinguish it from the adjacent values.
fn pattern(check: &Check, format: Format, bits: u64) -> Markup {
    let digits = format.layout().map_or(20, |layout| (layout.fraction_bits + 1) * 3 / 10 + 2);
    html! {
        div.pattern {
            code { (hex(format, bits, check.container)) }
            @if let Some(number) = value(format, bits) { " " span.quiet { (rounded(number, digits as usize)) } }
        }
    }
}

fn causes(check: &Check) -> Markup {
    html! {
        @if !check.causes.is_empty() {
            h3 { "Causes" }
            table.list.causes {
                @for cause in &check.causes {
                    tr {
                        td.count { (group_digits(cause.explains)) }
                        td { b { (cause.kind) } " " (printable(&cause.detail))
                            @for range in &cause.ranges { div.quiet { (check.range_words(range)) } }
                        }
                    }
                }
            }
        }
    }
}

fn other_settings(others: &[&Check]) -> Markup {
    html! {
        h3 { "The same verdict in " (counted(others.len() as u64, "more setting", "s")) }
        div.scroll { table.list {
            tr { th { "setting" } th.count { "mismatches" } th { "causes" } th { "example" } }
            @for check in others.iter().take(OTHERS_SHOWN) {
                @let kinds = check.causes.iter().map(|cause| cause.kind.to_string());
                tr {
                    td { (printable(&check.setting_words())) }
                    td.count { (group_digits(check.mismatches)) }
                    td { (kinds.collect::<Vec<_>>().join(", ")) }
                    td { @if let Some(example) = check.examples.first() { code { (printable(&check.text_of(example).to_string())) } } }
                }
            }
        } }
        @if others.len() > OTHERS_SHOWN { p.quiet { "The JSON has the rest." } }
    }
}
