//! Bounds that a user gives, and baselines.

use allbits_float::{Format, Op};
use allbits_runners::{
    Accuracy, Baseline, Check, Error, Metric, Report, Request, TargetInfo, Tolerance, Verdict,
};

use crate::planted::audit_of;
use crate::support::{giving, probe, renamed};

#[test]
fn a_result_has_to_meet_one_of_the_bounds() {
    // 1 becomes 1 + 2^-9, and 1024 becomes 1025.
    let fault =
        giving(|x, right| right + 2 * u64::from(x[1] == 0x3C00) + u64::from(x[1] == 0x6400));
    for (max_abs, max_rel, max_ulp, failures) in [
        (Some(1.0), None, None, 0),
        (Some(0.002), None, None, 1),
        (Some(0.0019), None, None, 2),
        (None, Some(0.002), None, 0),
        (None, Some(0.001), None, 1),
        (None, Some(0.0009), None, 2),
        (Some(0.002), Some(0.001), None, 0),
        (Some(0.002), None, Some(1.0), 0),
    ] {
        let mut audit = audit_of("fp16 mul fp16 3C00");
        audit.request = Request { max_abs, max_rel, max_ulp, ..audit.request };
        let check = audit.run(fault.clone());
        assert_eq!((check.mismatches, check.failures), (2, failures), "{:?}", check.probe.bound());
    }
}

#[test]
fn opencl_has_a_bound_for_each_of_its_operations_and_for_no_other() {
    let limit = |name: &str, format, op| {
        let request = Request { tolerance: Some(name.parse().unwrap()), ..Request::default() };
        let probe = request.select(probe(format, op, format)).unwrap();
        probe.skipped.is_none().then(|| match probe.accuracy {
            Accuracy::Within(bounds) if bounds[0].metric == Metric::UlpFromExact => bounds[0].limit,
            Accuracy::Exact => 0.0,
            other => panic!("{other:?}"),
        })
    };
    for (op, limits) in [
        (Op::Fma, [0.0, 0.0]),
        (Op::Sqrt, [1.5, 1.5]),
        (Op::Tan, [2.5, 3.0]),
        (Op::Pow, [4.0, 5.0]),
    ] {
        let names = ["opencl-half", "opencl-half-embedded"];
        assert_eq!(names.map(|name| limit(name, Format::FP16, op).unwrap()), limits);
    }
    assert_eq!(limit("opencl-half", Format::FP16, Op::Lgamma), None);
    assert_eq!(limit("opencl-half", Format::BF16, Op::Exp), None);

    let mut quotients = audit_of("fp16 div fp16 3C00");
    quotients.request.tolerance = Some(Tolerance::OpenClHalf);
    let verdict = |b, steps| {
        quotients.run(giving(move |x, right| if x[1] == b { right + steps } else { right })).verdict
    };
    // A third rounds down by a third of an ulp. Above a half, one step is two of the ulps below
    // it. The last is 1 / infinity, which has to be exact.
    assert_eq!(
        [verdict(0x4200, 1), verdict(0x4200, 2), verdict(0x4000, 1), verdict(0x7C00, 1)],
        [Verdict::WithinBound, Verdict::Fail, Verdict::Fail, Verdict::Fail]
    );
}

/// Adds `error` to the products of `a` with these second operands.
fn check(name: &str, a: &str, wrong: &'static [u64], error: u64) -> Check {
    let fault = giving(move |x, right| right + error * u64::from(wrong.contains(&x[1])));
    renamed(name, audit_of(&format!("fp16 mul fp16 {a}")).run(fault))
}

fn against(then: Vec<Check>, now: Vec<Check>) -> Result<Report, Error> {
    let saved = Report::new(TargetInfo::default(), &Request::default(), then)?;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, saved.json()).unwrap();
    let request = Request { baseline: Some(Baseline::read(&file)?), ..Request::default() };
    Report::new(TargetInfo::default(), &request, now)
}

#[test]
fn a_baseline_passes_only_the_very_same_mismatches() {
    let one = |wrong, error| vec![check("one", "3C00", wrong, error)];
    let same = against(one(&[5, 9], 1), one(&[5, 9], 1)).unwrap();
    assert!(same.passed() && same.checks()[0].verdict == Verdict::KnownDeviation);
    for (now, words) in [
        (one(&[5, 8], 1), "not the same ones"),
        (one(&[5, 9], 2), "not the same ones"),
        (one(&[5], 1), "has 2 mismatches, and this run 1"),
        (one(&[], 1), "has 2 mismatches, and this run 0"),
    ] {
        let report = against(one(&[5, 9], 1), now).unwrap();
        assert!(!report.passed() && report.table(false).contains(words), "{}", report.table(false));
    }
}

#[test]
fn a_baseline_for_other_checks_is_no_pass() {
    let right = |names: &[&str], a| names.iter().map(|name| check(name, a, &[], 0)).collect();
    for (then, now, words) in [
        (&["one", "two"][..], &["one"][..], "did not run"),
        (&["one"], &["one", "two"], "no such check"),
    ] {
        let report = against(right(then, "3C00"), right(now, "3C00")).unwrap();
        let table = report.table(false);
        assert!(!report.passed() && table.contains(words) && !table.contains("PASS"), "{table}");
    }
    let error = against(right(&["one"], "3C00"), right(&["one"], "3C01")).unwrap_err().to_string();
    assert!(error.contains("all 3C00-3C00") && error.contains("all 3C01-3C01"), "{error}");
    assert!(Baseline::read("Cargo.toml").unwrap_err().to_string().contains("no report"));
}
