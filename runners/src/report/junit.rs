//! The checks as JUnit XML: a suite for each group of probes, and a test case for each check.

use std::collections::HashMap;

use allbits_float::group_digits;
use maud::{Markup, PreEscaped, html};

use super::Report;
use super::escape::printable;
use crate::result::{Check, Verdict};
use crate::text::grouped;

const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

impl Report {
    /// The report as JUnit XML, for a CI server.
    pub fn junit(&self) -> String {
        let count = |checks: &[&Check], verdict| {
            checks.iter().filter(|check| check.verdict == verdict).count()
        };
        let all: Vec<_> = self.checks.iter().collect();
        let target = &self.target;
        let about = [("target", &target.name), ("description", &target.description)];
        let details = || target.details.iter().map(|(key, text)| (key.as_str(), text));
        // A report can fail although no check does. An extra failed test case shows that to a CI server.
        let run_failures = usize::from(self.has_failure() && count(&all, Verdict::Fail) == 0);
        // One shard must not look like a pass either, so it gets an extra test case with an error.
        let shard_errors = usize::from(self.shard().is_some() && !self.has_failure());
        let notes: String = self.notes.iter().map(|note| printable(note) + "\n").collect();
        let document = html! {
            (PreEscaped(DECLARATION))
            testsuites name=(printable(&target.name)) tests=(all.len() + run_failures + shard_errors)
                failures=(count(&all, Verdict::Fail) + run_failures) errors=(shard_errors) {
                @for suite in grouped(&self.checks, |check| &check.probe.group) {
                    "\n"
                    testsuite name=(printable(&suite[0].probe.group)) tests=(suite.len())
                        failures=(count(&suite, Verdict::Fail)) errors="0"
                        skipped=(count(&suite, Verdict::Skipped)) {
                        properties {
                            @for (key, text) in about.into_iter().chain(details()) {
                                property name=(printable(key)) value=(printable(text)) {}
                            }
                        }
                        @for (check, name) in suite.iter().zip(distinct_names(&suite)) {
                            "\n" (test_case(check, &name))
                        }
                        "\n"
                    }
                }
                @if run_failures > 0 || !notes.is_empty() {
                    "\n"
                    testsuite name="audit" tests=(run_failures + shard_errors) failures=(run_failures) errors=(shard_errors) skipped="0" {
                        @if run_failures > 0 {
                            testcase classname="audit" name="the whole run" { failure { (notes) } }
                        }
                        @if shard_errors > 0 {
                            testcase classname="audit" name="the whole run" {
                                error message="this is only a shard: `allbits merge` gives the verdict" { (notes) }
                            }
                        }
                        system-out { (notes) }
                    }
                }
                "\n"
            }
            "\n"
        };
        document.into_string()
    }
}

/// A JUnit file for an audit that ended in an error, and so has no report.
pub fn junit_error(message: &str) -> String {
    let document = html! {
        (PreEscaped(DECLARATION))
        testsuites tests="1" failures="0" errors="1" {
            testsuite name="audit" tests="1" failures="0" errors="1" skipped="0" {
                testcase classname="audit" name="the whole run" { error message=(printable(message)) {} }
            }
        }
        "\n"
    };
    document.into_string()
}

/// A unique name for each check, because CI servers merge test cases that have the same name.
fn distinct_names(checks: &[&Check]) -> Vec<String> {
    let mut seen = HashMap::new();
    let name = |check: &&Check| {
        let (job, setting) = (check.job_words(), printable(&check.setting_words()));
        let name = format!("{}: {job}, {setting}", printable(&check.probe.name));
        match *seen.entry(name.clone()).and_modify(|times| *times += 1).or_insert(1) {
            1 => name,
            times => format!("{name} ({times})"),
        }
    };
    checks.iter().map(name).collect()
}

fn test_case(check: &Check, name: &str) -> Markup {
    let reason = check.reason_text().as_deref().map(printable);
    html! {
        testcase classname=(printable(&check.probe.group)) name=(name) {
            @match check.verdict {
                Verdict::Exact if check.is_exhaustive() && check.open_results == 0 => {}
                Verdict::Skipped => skipped message=[reason] {}
                Verdict::Fail => {
                    @let cause = check.causes.iter().max_by_key(|cause| cause.explains);
                    failure type=[cause.map(|cause| cause.kind)]
                        message=(reason.unwrap_or_else(|| check.count_words())) { (details_text(check)) }
                }
                _ => system-out { (details_text(check)) }
            }
        }
    }
}

/// The body of a test case: the counts, causes and examples, and how to reproduce a failure.
fn details_text(check: &Check) -> String {
    let mut lines = vec![format!("{}: {}", check.verdict, check.count_words())];
    lines.extend(check.facts().map(|(label, text)| format!("{label}: {text}")));
    for cause in &check.causes {
        let explains = group_digits(cause.explains);
        lines.push(format!("Cause: {}, {}: explains {explains}", cause.kind, cause.detail));
        lines.extend(cause.ranges.iter().map(|range| format!("    {}", check.range_words(range))));
    }
    lines.extend(check.simplest_lines().iter().map(|line| format!("Simplest: {line}")));
    lines.extend(check.examples.iter().map(|it| format!("Example: {}", check.text_of(it))));
    lines.extend(check.reproduce.iter().map(|command| format!("Reproduce: {command}")));
    lines.iter().map(|line| printable(line) + "\n").collect()
}
