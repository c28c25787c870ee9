//! Shows that each way of comparing finds one planted wrong result and names its input.

use std::time::Instant;

use allbits_float::{Format, InputKind, Inputs, Op};

use super::{Device, Row, audit};
use crate::{Check, Error, Host, Request, Verdict};

/// A probe, its operands' format, the range of a if that is narrowed, and the planted case's index.
/// The case of `mma` is the only one with its addend.
const FAULTS: [(&str, Format, Option<&str>, u64); 8] = [
    ("add.rn.f16", Format::FP16, None, 0x3C01_4BFF),
    ("cvt.rz.f16x2.f32", Format::FP32, None, 0xC049_0FDB),
    ("cvt.rn.f64.u32", Format::U32, None, 0xFFFF_FFFF),
    ("cvt.f32.f16", Format::FP16, None, 0x8001),
    ("hexp", Format::FP16, None, 0x4248),
    ("div.rz.f32", Format::EF32, None, 0x0190_0100),
    ("mma.m16n8k16.bf16", Format::BF16, None, 40_005),
    ("fma.rn.f16x2", Format::FP16, Some("3C00-3C7F"), 0x0041_4001_B7FF),
];

/// The probe whose check of 2^32 cases is timed, and how often.
const TIMED: &str = "add.rn.f16";
const TIMINGS: usize = 9;

/// A line for each fault, and a failed check for each that was missed.
pub(super) fn run(
    device: &dyn Device,
    rows: &[Row],
    host: &dyn Host,
) -> Result<(Vec<String>, Vec<Check>), Error> {
    let (mut notes, mut missed) = (Vec::new(), Vec::new());
    for (name, format, a, index) in FAULTS {
        let inputs = a.map(|_| InputKind::All);
        let mut request = Request { inputs, formats: vec![format], ..Request::default() };
        request.operands[0] = a.map(str::to_owned);
        let mut row = find(rows, name, format).clone();
        // Without a reference on the chip the host would have to answer 2^39 cases.
        if a.is_some() && row.kernel.sweep.is_none() {
            notes.push(format!("fault planted in {name}: skipped: no reference on this chip"));
            continue;
        }
        request.ops = vec![row.probe.job.op()];
        let case = Inputs::new(row.probe.job, request.selection(format)?)?.case(index);
        row.kernel.fault = Some(case.case(0));
        let operands = case.case_text(0);

        let references = rows.iter().filter(|other| a.is_some() && other.is_reference());
        let chosen: Vec<_> = references.cloned().chain([row]).collect();
        let checks = audit::checks(device, &chosen, &request, host)?;
        let check = checks.into_iter().find(|check| check.name == name).expect("it was asked for");
        let named = check.examples.first().is_some_and(|example| example.operands == operands);
        let outcome = match check.verdict {
            Verdict::Skipped => format!("skipped: {}", check.reason.unwrap_or_default()),
            Verdict::Fail if named && check.mismatches == 1 => {
                format!("found in {} cases", check.coverage)
            }
            _ => {
                let reason = Some("a planted fault was not found as the only one".to_owned());
                missed.push(Check {
                    verdict: Verdict::Fail,
                    group: "planted faults".to_owned(),
                    reason,
                    ..check
                });
                "MISSED".to_owned()
            }
        };
        let place =
            if case.job().op() == Op::Dot { format!("case {index}") } else { operands.join(" ") };
        notes.push(format!("fault planted in {name} at {place}: {outcome}"));
    }

    let timed = [find(rows, TIMED, Format::FP16).clone()];
    let time = |_| {
        let start = Instant::now();
        audit::checks(device, &timed, &Request::default(), host).map(|_| start.elapsed())
    };
    let mut times = (0..TIMINGS).map(time).collect::<Result<Vec<_>, _>>()?;
    times.sort_unstable();
    notes.push(format!(
        "all 2^32 cases of {TIMED} take {:.1?}, the median of {TIMINGS} checks",
        times[TIMINGS / 2]
    ));
    Ok((notes, missed))
}

/// The one that has a sweep, or else the last.
fn find<'a>(rows: &'a [Row], name: &str, format: Format) -> &'a Row {
    let named =
        rows.iter().filter(|row| row.probe.name == name && row.probe.job.format() == format);
    let plain = named
        .filter(|row| row.kernel.library.as_ref().is_none_or(|library| library.options.is_empty()));
    plain.max_by_key(|row| row.kernel.sweep.is_some()).expect("the table has it")
}
