//! The lines under the table: failures, known deviations and the largest unpromised errors.

use allbits_float::group_digits;

use super::{Check, Example, ShortBatches, Verdict, grouped};

const FAILURES_SHOWN: usize = 6;
const MEASURED_SHOWN_PER_GROUP: usize = 3;

pub(super) fn lines(checks: &[Check], everything: bool) -> Vec<String> {
    let most = |count| if everything { usize::MAX } else { count };
    let with = |verdict| checks.iter().filter(move |check| check.verdict == verdict);
    let probes =
        |verdict| grouped(with(verdict), |check| (&check.name, check.format, check.op, check.to));

    let failures = probes(Verdict::Fail);
    let shown = failures.iter().take(most(FAILURES_SHOWN));
    let mut lines: Vec<_> = shown.flat_map(|failed| failure(failed, checks)).collect();
    if let more @ 1.. = failures.len().saturating_sub(most(FAILURES_SHOWN)) {
        lines.push(format!("{more} more probes fail: --verbose or --json shows them"));
    }
    for checks in probes(Verdict::KnownDeviation) {
        let check = checks[0];
        lines.push(format!("known deviation  {}", summary(check, "", check.examples.first())));
        lines.extend(check.deviation.iter().map(|deviation| format!("    {deviation}")));
    }
    let uneven = checks.iter().filter(|check| check.verdict != Verdict::Fail);
    let uneven = uneven.filter_map(|check| Some((check, check.short_batches.as_ref()?)));
    lines.extend(uneven.take(most(FAILURES_SHOWN)).map(|(check, sample)| {
        format!("short batches  {}, {}: {}", check.name, check.job_words(), sample.words())
    }));
    for mut group in grouped(with(Verdict::Measured), |check| &check.group) {
        group.sort_by(|one, other| other.max_ulp.total_cmp(&one.max_ulp));
        for checks in
            grouped(group, |check| &check.name).iter().take(most(MEASURED_SHOWN_PER_GROUP))
        {
            let check = checks[0];
            let example = check.worst.as_ref().or(check.examples.first());
            lines.push(format!("measured  {}", summary(check, "", example)));
        }
    }
    lines
}

/// The first failing configuration of a probe stands for the rest.
fn failure(failed: &[&Check], all: &[Check]) -> Vec<String> {
    let (check, rest) = (failed[0], &failed[1..]);
    // One program or library may stand for several operations and modes, which its name does not tell.
    let is_one_of_many = check.configuration.is_empty()
        && all.iter().any(|other| {
            other.name == check.name && (other.op, other.round) != (check.op, check.round)
        });
    let (asked, others) = if is_one_of_many {
        let modes: Vec<_> = rest.iter().map(|other| other.round.to_string()).collect();
        (
            format!(", {} in {}", check.op, check.round),
            format!("also fails in {}", modes.join(", ")),
        )
    } else {
        (String::new(), format!("{} more configurations fail", rest.len()))
    };
    let others = (!rest.is_empty()).then_some(others);
    let bound = check.bound.iter().map(|bound| match check.failures {
        some if (1..check.mismatches).contains(&some) => {
            format!("the bound is {bound}, and it excuses all but {}", group_digits(some))
        }
        _ => format!("the bound is {bound}"),
    });
    let lone = check.short_batches.iter().map(ShortBatches::words);
    let remarks = check.reason.iter().cloned().chain(lone).chain(bound).chain(check.explanation());
    let details = remarks.chain(check.reproduce.clone()).chain(others);
    let head = format!("FAIL  {}", summary(check, &asked, check.example()));
    [head].into_iter().chain(details.map(|detail| format!("    {detail}"))).collect()
}

fn summary(check: &Check, asked: &str, example: Option<&Example>) -> String {
    let Check { name, format, to, configuration, .. } = check;
    let mut line = format!("{name}, {format} to {to}{asked}");
    if !configuration.is_empty() {
        line += &format!(", {configuration}");
    }
    // Other mismatches of such a check are within its bound.
    let known = check.verdict == Verdict::KnownDeviation;
    let count = if known { check.known_deviations } else { check.mismatches };
    line += &match &check.short_batches {
        Some(ShortBatches { failures: wrong @ 1.., cases, .. }) if check.mismatches == 0 => {
            format!(": {} of {} in short batches", group_digits(*wrong), group_digits(*cases))
        }
        _ => format!(": {} of {}", group_digits(count), group_digits(check.cases)),
    };
    if let Some(worst) = check.worst_words().filter(|_| count == check.mismatches) {
        line += &format!(", worst {worst}");
    }
    if let Some(example) = example {
        line += &format!("; {}", example.words());
    }
    line
}

pub(super) fn ulps(error: f64) -> String {
    if error < 1e6 { format!("{error:.3}") } else { format!("{error:.1e}") }
}
