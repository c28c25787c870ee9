//! Wrong results are found, named and explained.

use std::ops::RangeInclusive;
use std::sync::Arc;

use allbits_float::{Exact, Flags, Format, Op, Profile, Round, Rules, Solver};
use allbits_runners::{Accuracy, Cause, Check, KnownDeviation, Probe, Verdict};

use crate::support::{Fault, TestAudit, each_case, giving, in_doubles, probe, value};

fn product() -> Probe {
    probe(Format::FP16, Op::Mul, Format::FP16)
}

fn causes(check: &Check) -> Vec<(Cause, u64)> {
    check.causes.iter().map(|cause| (cause.kind, cause.explains)).collect()
}

#[test]
fn one_wrong_bit_and_one_wrong_flag_are_found_among_all_pairs() {
    let fault: Fault = Arc::new(|first, batch, results, flags| {
        let at =
            |index: u64| Some(index.checked_sub(first)? as usize).filter(|&at| at < batch.len());
        if let Some(index) = at(0xC200_4500) {
            results.set(index, results.get(index) ^ 1);
        }
        if let Some(index) = at(0x3C01_3C01) {
            flags[index] = 0;
        }
    });
    let check = TestAudit::new(Probe { flags: true, ..product() }).run(fault);
    assert_eq!((check.verdict, check.cases, check.max_ulp), (Verdict::Fail, 1 << 32, 1.0));
    assert_eq!(causes(&check), [(Cause::Flags, 1), (Cause::Unexplained, 1)]);
    let [flag, bit] = &check.examples[..] else { panic!("{check:?}") };
    let [flag, bit] = [flag, bit].map(|example| check.text_of(example));
    // -3 * 5 = -15
    assert_eq!(bit.operands, ["C200", "4500"]);
    assert_eq!([bit.got, bit.want], ["CB81", "CB80"]);
    assert_eq!(flag.operands, ["3C01", "3C01"]);
    assert_eq!((flag.got_flags.as_deref(), flag.want_flags.as_deref()), (Some("00"), Some("01")));
}

#[test]
fn causes_have_the_counts_that_follow_from_the_format() {
    // Halving. Of 2,046 subnormal operands the smallest two give zero anyway.
    let halves = || TestAudit::new(product()).a("3800");
    let with = |rules| TestAudit { follows: rules, ..halves() }.run_without_fault();
    let tiny_results = 2046 - 2 + 2048;
    let replace =
        |from: fn(u64) -> bool, to| giving(move |_, right| if from(right) { to } else { right });
    let flagged = TestAudit::new(Probe { flags: true, ..product() }).a("3800");
    let measured = TestAudit::new(Probe { accuracy: Accuracy::Measured, ..product() }).a("3800");
    let daz = Rules { daz: true, ..Rules::default() };
    let doubles = TestAudit { follows: daz, ..TestAudit::new(product()).a("7800") };
    let found = [
        flagged.run(each_case(|_, answer| answer.flags.0 &= !Flags::INVALID.0)),
        halves().run(replace(|bits| Format::FP16.is_nan(bits), 0x7C00)),
        halves().run(replace(|bits| bits == 0x8000, 0)),
        with(Rules { ftz: true, ..Rules::default() }),
        doubles.run_without_fault(),
        measured.run(replace(|bits| bits == 0x3C00, 0x3C02)),
        halves().run(replace(|bits| bits == 0x3C00, 0x3C02)),
    ];
    let counts = [
        (Cause::Flags, 1022),
        (Cause::NanLost, 2046),
        (Cause::ZeroSign, 2),
        (Cause::FlushResults, tiny_results),
        (Cause::FlushInputs, 2046),
        (Cause::Approximation, 1),
        (Cause::Unexplained, 1),
    ];
    for (check, (cause, count)) in found.iter().zip(counts) {
        assert_eq!(causes(check), [(cause, count)]);
        assert_eq!(check.verdict == Verdict::Fail, cause != Cause::Approximation);
    }
}

#[test]
fn nan_bits_count_only_when_asked_for() {
    let mut audit =
        TestAudit { follows: Rules::of(Profile::Nvidia), ..TestAudit::new(product()).a("3C00") };
    assert_eq!(audit.run_without_fault().verdict, Verdict::Exact);
    audit.request.strict_nan = true;
    assert_eq!(audit.run_without_fault().mismatches, 2046);
}

#[test]
fn stray_bits_are_no_nan() {
    let check = TestAudit::new(product()).a("7E00").run(giving(|_, right| right | 0x1_0000));
    assert_eq!(causes(&check), [(Cause::Unexplained, 65536)]);
}

#[test]
fn open_results_match_anything() {
    let audit = TestAudit::new(probe(Format::FP16, Op::Convert, Format::I8));
    let is_open = |bits| !(-128.5..127.5).contains(&value(Format::FP16, bits));
    let check =
        audit.run(giving(move |x, right| if is_open(x[0]) || x[0] == 0x3C00 { 42 } else { right }));
    assert_eq!((check.mismatches, check.max_ulp), (1, 41.0));
}

/// The largest error, found case by case in doubles.
fn largest_error(
    audit: &TestAudit,
    a: RangeInclusive<u64>,
    change: fn(u64, u64) -> u64,
) -> (u64, f64) {
    let (job, to) = (audit.probe.job, audit.probe.job.to());
    let layout = to.layout().unwrap();
    let source = Exact::new(job).unwrap();
    let beyond = 2f64.powi(layout.max_exponent() + 1);
    let mut solver = Solver::new(&source, Rules::default());
    let (mut count, mut largest) = (0, 0f64);
    for operands in a.flat_map(|a| (0..=job.format().mask()).map(move |b| [a, b])) {
        let (want, exact) = (solver.answer(&operands).bits, in_doubles(job, &operands));
        let got = change(operands[1], want) & to.mask();
        if got != want && !(to.is_nan(got) && to.is_nan(want)) {
            count += 1;
            if exact.abs() < beyond && !to.is_nan(got) {
                let exponent = exact.abs().log2().floor().max(layout.min_exponent().into());
                let spacing = (exponent - f64::from(layout.fraction_bits)).exp2();
                largest =
                    largest.max((value(to, got).clamp(-beyond, beyond) - exact).abs() / spacing);
            }
        }
    }
    (count, (largest * 1000.0).round() / 1000.0)
}

#[test]
fn a_target_that_is_often_wrong_gets_the_same_right_report_on_any_threads() {
    let changes: [fn(u64, u64) -> u64; 5] = [
        |_, want| want ^ 1,
        |_, _| 0x1234,
        |_, want| want ^ 0x8000,
        |b, want| if b % 7 == 3 { 0 } else { want },
        |b, want| want + (b.wrapping_mul(0x9E37_79B9) >> 20 & 3),
    ];
    let jobs = [
        (Op::Mul, Format::FP16, 0x0BFE),
        (Op::Div, Format::FP16, 0x4555),
        (Op::Div, Format::FP32, 0x3C01),
    ];
    for (change, (op, to, a)) in
        changes.into_iter().flat_map(|change| jobs.map(|job| (change, job)))
    {
        let mut audit =
            TestAudit::new(probe(Format::FP16, op, to)).a(&format!("{a:X}-{:X}", a + 1));
        let fault = giving(move |operands, right| change(operands[1], right) & to.mask());
        let (count, largest) = largest_error(&audit, a..=a + 1, change);
        for has_reference in [true, false] {
            audit.has_reference = has_reference;
            let on = |threads| audit.run_on_threads(threads, fault.clone());
            let check = on(1);
            assert_eq!(format!("{check:?}"), format!("{:?}", on(5)));
            assert_eq!((check.mismatches, check.failures), (count, count));
            let doubt = if has_reference { largest * 1e-12 } else { 0.5 };
            let (least, most) = (check.max_ulp_at_least, check.max_ulp);
            let is_enclosed = least <= largest && largest <= most;
            assert!(is_enclosed && most - least <= doubt, "{largest} {check:?}");
        }
    }
}

#[test]
fn a_known_deviation_passes_only_as_long_as_nothing_changes() {
    let wrong_result =
        |operands: &[u64]| (0x7C01..=0x7C03).contains(&operands[0]).then_some(0x7F80);
    let description = "NaNs become infinity".into();
    let deviation = Some(KnownDeviation { description, wrong_result, count: 3, optional: false });
    let audit =
        TestAudit::new(Probe { deviation, ..probe(Format::FP16, Op::Convert, Format::BF16) });
    let verdict = |last: u64, result: u64| {
        let fault =
            giving(move |x, right| if (0x7C01..=last).contains(&x[0]) { result } else { right });
        audit.run(fault).verdict
    };
    assert_eq!(verdict(0x7C03, 0x7F80), Verdict::KnownDeviation);
    for (last, result) in [(0x7C00, 0x7F80), (0x7C02, 0x7F80), (0x7C04, 0x7F80), (0x7C03, 0x7F7F)] {
        assert_eq!(verdict(last, result), Verdict::Fail, "{last:X} {result:X}");
    }
}

#[test]
fn expecting_a_profile_keeps_the_mode_and_drops_the_rest() {
    let rules = Rules { ftz: true, ..Rules::of(Profile::X86).rounding(Round::Rtz) };
    let mut audit = TestAudit::new(Probe { rules, ..product() }).a("3800");
    assert_eq!(audit.run_without_fault().verdict, Verdict::Exact);
    audit.request.expect = Some(Profile::Ieee);
    let check = audit.run_without_fault();
    assert_eq!(check.probe.target_rules().round, Round::Rtz);
    assert_eq!(causes(&check), [(Cause::FlushResults, 4092)]);
}
