//! Faults of the kinds that occur in practice, each written as its own small implementation.

use std::collections::BTreeSet;

use allbits_float::Round::*;
use allbits_float::{Format, InputKind, Op, Profile, Rules, SizedSet, Tininess};
use allbits_runners::Cause::{self, *};
use allbits_runners::{Check, Probe, Verdict};

use crate::soft::*;
use crate::support::{Fault, TestAudit, each_case, giving, probe, value};

const FP16: Format = Format::FP16;
const BF16: Format = Format::BF16;
const E4M3: Format = Format::E4M3FN;
const E5M2: Format = Format::E5M2;

/// From the operands' values to the result's.
type Implementation = fn(&[f64]) -> f64;
/// `FORMAT OP TO [SPAN OF A]`, the implementation, and each cause with a part of its detail.
type Planted = (&'static str, Implementation, &'static [(Cause, &'static str)]);

fn masked(x: f64, bits: u32) -> f64 {
    if x.is_nan() { x } else { f64::from_bits(x.to_bits() & u64::MAX << (53 - bits)) }
}

#[rustfmt::skip]
const ALONE: &[Planted] = &[
    ("fp32 convert bf16", |x| round(x[0], BF16, Rtz), &[(RoundingMode, "(rtz)")]),
    ("fp16 convert e5m2", |x| round(x[0], E5M2, Rna), &[(RoundingMode, "(rna)")]),
    ("fp32 convert e2m1fn", |x| round(x[0], Format::E2M1FN, Rna), &[(RoundingMode, "(rna)")]),
    ("e4m3fn mul e4m3fn", |x| round(x[0] * x[1], E4M3, Rup), &[(RoundingMode, "(rup)")]),
    ("bf16 div bf16 3F80-3F83", |x| round(x[0] / x[1], BF16, Rdn), &[(RoundingMode, "(rdn)")]),
    ("fp16 convert e4m3fnuz", |x| round(x[0], Format::E4M3FNUZ, Rto), &[(RoundingMode, "(rto)")]),
    ("i16 convert bf16", |x| round(x[0], BF16, Rnz), &[(RoundingMode, "(rnz)")]),
    ("fp32 convert bf16", |x| round(x[0], BF16, if x[0] < 0.0 { Rnz } else { Rna }), &[(RoundingMode, "ties toward +infinity")]),
    ("fp16 rint fp16", |x| (x[0] - 0.5).ceil().copysign(x[0]), &[(RoundingMode, "ties toward -infinity")]),
    ("fp16 convert e5m2", |x| round(x[0], E5M2, if x[0] < 0.0 { Rdn } else { Rup }), &[(RoundingMode, "rounds away from zero")]),
    ("fp16 convert i16", |x| x[0].trunc(), &[(RoundingMode, "(rtz)")]),
    ("fp16 rint fp16", |x| x[0].round(), &[(RoundingMode, "(rna)")]),
    ("fp64 convert e4m3fn", |x| nearest((x[0] as f32).into(), E4M3), &[(DoubleRounding, "through fp32")]),
    ("fp32 convert e5m2", |x| nearest(nearest(x[0], FP16), E5M2), &[(DoubleRounding, "through fp16")]),
    ("fp32 convert e4m3fn", |x| nearest(round(x[0], BF16, Rna), E4M3), &[(DoubleRounding, "bf16 (rna, then rne)")]),
    ("i32 convert bf16", |x| nearest((x[0] as f32).into(), BF16), &[(DoubleRounding, "through fp32")]),
    ("bf16 fma bf16 3FC0", |x| nearest(x[0] * x[1] + x[2], BF16), &[(DoubleRounding, "through fp64")]),
    ("fp16 mul fp16 3555-3557", |x| nearest(nearest(x[0] * x[1], Format::TF32), FP16), &[(DoubleRounding, "through tf32")]),
    ("fp32 convert e4m3fn", |x| nearest(masked(x[0], 7), E4M3), &[(StickyBitsLost, "7 significant")]),
    ("fp16 mul fp16 3555-3557", |x| nearest(to_multiple(x[0] * x[1], ulp(x[0] * x[1], FP16) / 4.0, Rtz), FP16), &[(StickyBitsLost, "2 below")]),
    ("fp16 add fp16 3C00-3C01", |x| {
        let unit = ulp(x[0].abs().max(x[1].abs()), FP16) / 8.0;
        nearest(to_multiple(x[0], unit, Rtz) + to_multiple(x[1], unit, Rtz), FP16)
    }, &[(StickyBitsLost, "3 guard bits")]),
    ("fp16 fma fp16 3555", |x| nearest(nearest(x[0] * x[1], FP16) + x[2], FP16), &[(Unfused, "")]),
    ("e5m2 mul e5m2", |x| nearest(flushed(x[0], E5M2) * flushed(x[1], E5M2), E5M2), &[(FlushInputs, "")]),
    ("fp32 convert fp16", |x| nearest(flushed(x[0], FP16), FP16), &[(FlushResults, "tiny before")]),
    ("fp32 convert fp16", |x| {
        let is_tiny = nearest(x[0], Format::TF32).abs() < smallest_normal(FP16);
        if is_tiny { 0f64.copysign(x[0]) } else { nearest(x[0], FP16) }
    }, &[(FlushResults, "tiny after")]),
    ("fp32 convert fp16", |x| flushed(nearest(x[0], FP16), FP16), &[(FlushResults, "round to a subnormal")]),
    ("fp16 convert e4m3fn", |x| nearest(x[0].clamp(-448.0, 448.0), E4M3), &[(Saturation, "and infinity")]),
    ("e5m2 neg e5m2", |x| -x[0].clamp(-57344.0, 57344.0), &[(Saturation, "and infinity"), (NanBits, "wrong sign")]),
    ("fp32 convert fp16", |x| if x[0].is_finite() { nearest(x[0].clamp(-65504.0, 65504.0), FP16) } else { x[0] }, &[(Saturation, "not infinity")]),
    ("fp16 convert e4m3fn", |x| if (480.0..496.0).contains(&x[0].abs()) { 448f64.copysign(x[0]) } else { nearest(x[0], E4M3) }, &[(Saturation, "|a| is from 480 to 495.75")]),
    ("fp32 convert fp16", |x| if x[0].abs() > 65504.0 { x[0] * f64::INFINITY } else { nearest(x[0], FP16) }, &[(EarlyOverflow, "just past")]),
    ("fp16 convert e4m3fn", |x| if nearest(x[0], E4M3).abs() > 240.0 { f64::NAN } else { nearest(x[0], E4M3) }, &[(EarlyOverflow, "256")]),
    ("fp16 convert e5m2", |x| if x[0].abs() > 42000.0 { x[0] * f64::INFINITY } else { nearest(x[0], E5M2) }, &[(EarlyOverflow, "|a| is from 42016")]),
    ("fp32 convert bf16", |x| if x[0].is_nan() { f64::INFINITY } else { nearest(x[0], BF16) }, &[(NanLost, "inf for NaN")]),
    ("e5m2 minimum e5m2", |x| if x[0].is_nan() != x[1].is_nan() { x[0].min(x[1]) } else { std::cmp::min_by(x[0], x[1], f64::total_cmp) }, &[(NanLost, "a number")]),
    ("fp16 convert e5m2", |x| nearest(x[0], E5M2) + 0.0, &[(ZeroSign, "never")]),
    ("fp16 convert e4m3fn", |x| nearest(x[0] + 0.0, E4M3), &[(ZeroSign, "exact -0")]),
    ("e5m2 mul e5m2", |x| if x[0] * x[1] == 0.0 { x[0] * x[1] } else { nearest(x[0] * x[1], E5M2) + 0.0 }, &[(ZeroSign, "underflows")]),
    ("e4m3fn sub e4m3fn", |x| if x[0] == x[1] && x[0].signum() == x[1].signum() { -0.0 } else { nearest(x[0] - x[1], E4M3) }, &[(ZeroSign, "cancel")]),
    ("fp32 convert fp16", |x| round(x[0], FP16, if x[0].abs() < smallest_normal(FP16) { Rtz } else { Rne }), &[(RoundingMode, "(rtz), where |a| is from")]),
    ("fp16 convert e5m2", |x| nearest(x[0] + (0.1 * ulp(x[0], E5M2)).copysign(x[0]), E5M2), &[(Unexplained, "")]),
    // Cancellation loses every subnormal, and much else: that is no flush.
    ("fp16 convert e5m2", |x| nearest(((x[0].abs() + 4096.0) as f32 - 4096.0).into(), E5M2).copysign(x[0]), &[(Unexplained, "")]),
    ("fp16 recip fp16", |x| nearest(1.0 / x[0] * (1.0 + (x[0].clamp(-7e4, 7e4) * 77.7).sin() / 1500.0), FP16), &[(Approximation, " ulp")]),
];

#[rustfmt::skip]
const TOGETHER: &[Planted] = &[
    ("fp32 convert bf16", |x| f32::from_bits((x[0] as f32).to_bits() & !0xFFFF).into(), &[(RoundingMode, "(rtz)")]),
    ("bf16 mul bf16", |x| f32::from_bits(((x[0] * x[1]) as f32).to_bits() & !0xFFFF).into(), &[(RoundingMode, "(rtz)"), (Saturation, "overflows to infinity")]),
    ("e5m2 mul e5m2", |x| nearest(flushed(flushed(x[0], E5M2) * flushed(x[1], E5M2), E5M2), E5M2), &[(FlushResults, ""), (FlushInputs, "")]),
    ("fp32 convert fp16", |x| round(flushed(x[0], FP16), FP16, Rtz), &[(RoundingMode, "(rtz)"), (FlushResults, "")]),
    ("fp32 convert e4m3fn", |x| round(x[0].clamp(-448.0, 448.0), E4M3, Rna), &[(RoundingMode, "(rna)"), (Saturation, "")]),
    ("fp64 convert fp16", |x| round((x[0] as f32).into(), FP16, Rtz), &[(RoundingMode, "(rtz)"), (DoubleRounding, "fp32 (rne, then rtz)")]),
    ("fp64 convert bf16", |x| flushed(nearest((x[0] as f32).into(), BF16), BF16), &[(DoubleRounding, "through fp32"), (FlushResults, "round to")]),
    ("fp32 convert e5m2", |x| if x[0].is_nan() { 0.0 } else { nearest(masked(x[0], 6), E5M2) }, &[(StickyBitsLost, "6 significant"), (NanLost, "0 for NaN")]),
    ("fp16 fma fp16 3555", |x| {
        let x: Vec<_> = x.iter().map(|&x| flushed(x, FP16)).collect();
        nearest(nearest(x[0] * x[1], FP16) + x[2], FP16)
    }, &[(Unfused, ""), (FlushInputs, "")]),
    ("fp16 convert e5m2", |x| if x[0].abs() > 57344.0 { x[0] * f64::INFINITY } else { nearest(x[0], E5M2) + 0.0 }, &[(EarlyOverflow, ""), (ZeroSign, "")]),
    ("fp16 convert e5m2", |x| if x[0] == 3.375 { 7.0 } else { round(x[0], E5M2, Rtz) }, &[(RoundingMode, "(rtz)"), (Unexplained, "")]),
    ("fp16 recip fp16", |x| flushed(nearest(1.0 / x[0] * (1.0 + if x[0].abs() < 99.0 { (x[0] * 77.7).sin() / 1500.0 } else { 0.0 }), FP16), FP16), &[(FlushResults, ""), (Approximation, "")]),
];

/// An audit of `FORMAT OP TO [SPAN OF A]`. It runs every case if there are up to 2^20, and else the edges.
pub fn audit_of(job: &str) -> TestAudit {
    let words: Vec<_> = job.split(' ').collect();
    let [format, to] = [words[0], words[2]].map(|name| name.parse::<Format>().unwrap());
    let mut audit = TestAudit::new(probe(format, words[1].parse().unwrap(), to));
    audit.has_reference = matches!(words[1], "mul" | "div" | "convert");
    let free = audit.probe.job.arity() - (words.len() - 3);
    audit.request.inputs = (format.bits() * free as u32 > 20).then_some(InputKind::EDGES);
    words.get(3).map_or(audit.clone(), |span| audit.a(span))
}

pub fn run(audit: &TestAudit, implementation: Implementation) -> Check {
    audit.run(fault_of(audit, implementation))
}

fn fault_of(audit: &TestAudit, implementation: Implementation) -> Fault {
    let job = audit.probe.job;
    giving(move |operands, _| {
        let values: Vec<_> = operands.iter().map(|&bits| value(job.format(), bits)).collect();
        bits(implementation(&values), job.to())
    })
}

pub fn has_causes(check: &Check, wanted: &[(Cause, &str)]) -> bool {
    let mut pairs = check.causes.iter().zip(wanted);
    check.causes.len() == wanted.len()
        && pairs.all(|(found, (kind, words))| found.kind == *kind && found.detail.contains(words))
}

fn assert_named(planted: &[Planted]) {
    let mut wrong = Vec::new();
    for &(job, implementation, wanted) in planted {
        let check = run(&audit_of(job), implementation);
        if !has_causes(&check, wanted) {
            wrong.push(format!("{job}: {wanted:?}, not {:#?}", check.explanation()));
        }
        if let Some(options) = check.passes_with.map(|rules| rules.to_string()) {
            let mut again = audit_of(job);
            again.probe.rules = rules_of(&options);
            assert_eq!(run(&again, implementation).verdict, Verdict::Exact, "{job} {options}");
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn rules_of(options: &str) -> Rules {
    let after = |option| options.split(' ').skip_while(|word| *word != option).nth(1);
    let plain = Rules::of(after("--profile").map_or(Profile::Ieee, |name| name.parse().unwrap()));
    Rules {
        round: after("--round").unwrap().parse().unwrap(),
        daz: options.contains("--daz"),
        ftz: options.contains("--ftz"),
        saturate: options.contains("--saturate"),
        tininess: after("--tininess").map_or(plain.tininess, |name| name.parse().unwrap()),
        ..plain
    }
}

#[test]
fn single_faults_are_named() {
    assert_named(ALONE);
}

#[test]
fn two_faults_at_once_are_named() {
    assert_named(TOGETHER);
}

#[test]
fn a_merge_of_shards_names_them_as_a_single_run_does() {
    for &(job, implementation, _) in ALONE.iter().chain(TOGETHER) {
        let mut audit = audit_of(job);
        // Large enough for the pre-pass to guess a model, which the other sets are too small for.
        audit.request.inputs =
            audit.request.inputs.map(|_| InputKind::Sized(SizedSet::new(1 << 18, 1)));
        audit.probe.flags = job.contains("mul");
        let [merged, single] = audit.merged_and_single(&fault_of(&audit, implementation), 3);
        assert_eq!(merged, single, "{job}");
    }
}

#[test]
fn every_kind_of_cause_is_planted() {
    let planted = ALONE.iter().chain(TOGETHER).flat_map(|(.., causes)| *causes).map(|it| it.0);
    let kinds: BTreeSet<_> = planted.chain(WITH_FLAGS.map(|it| it.1)).chain([NanBits]).collect();
    assert!(kinds.into_iter().eq(Cause::ALL.iter().copied()));
    let manual = include_str!("../../../docs/diagnosis.md");
    assert!(Cause::ALL.iter().all(|kind| manual.contains(&format!("| `{kind}` |"))));
}

/// Whether underflow is raised, from the exact value and whether it is rounded.
type Underflow = fn(f64, bool) -> bool;
const WITH_FLAGS: [(Underflow, Cause, &str); 4] = [
    (|x, inexact| inexact && x.abs() < smallest_normal(E5M2), Cause::Tininess, "before"),
    (|_, _| false, Flags, "never raises underflow"),
    (
        |x, _| x != 0.0 && nearest(x, Format::ieee(8, 2)).abs() < smallest_normal(E5M2),
        Flags,
        "exact subnormal",
    ),
    (|x, inexact| inexact && x.abs() < 1.0, Flags, "wrong flags"),
];

#[test]
fn faults_in_flags_are_named() {
    let audit = TestAudit::new(Probe { flags: true, ..probe(FP16, Op::Convert, E5M2) });
    for (underflows, kind, words) in WITH_FLAGS {
        let check = audit.run(each_case(move |operands, answer| {
            let x = value(FP16, operands[0]);
            answer.flags.0 =
                answer.flags.0 & !2 | u8::from(underflows(x, nearest(x, E5M2) != x)) << 1;
        }));
        assert!(has_causes(&check, &[(kind, words)]), "{:#?}", check.explanation());
        let before = Rules { tininess: Tininess::Before, ..Rules::default() };
        let passes_with = check.passes_with.map(|it| rules_of(&it.to_string()));
        assert_eq!(passes_with, (words == "before").then_some(before));
    }
}

#[test]
fn lost_sticky_bits_are_named_whether_or_not_the_flags_lose_them() {
    let aligned: Implementation = |x| {
        let unit = ulp(x[0].abs().max(x[1].abs()), FP16) / 8.0;
        to_multiple(x[0], unit, Rtz) + to_multiple(x[1], unit, Rtz)
    };
    let to_eighths: Implementation = |x| to_multiple(x[0], ulp(x[0], E4M3) / 8.0, Rtz);
    let cuts: [(&str, Implementation, &str); 3] = [
        ("fp16 add fp16 3C00-3C01", aligned, "3 guard bits"),
        ("fp16 mul fp16 3555-3557", |x| masked(x[0] * x[1], 14), "14 significant bits"),
        ("fp16 convert e4m3fn", to_eighths, "3 below the last place"),
    ];
    for ((job, cut, words), silently) in cuts.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut audit = audit_of(job);
        audit.probe.flags = true;
        let to = audit.probe.job.to();
        let check = audit.run(each_case(move |operands, answer| {
            let kept = cut(&operands.iter().map(|&bits| value(FP16, bits)).collect::<Vec<_>>());
            answer.bits = bits(nearest(kept, to), to);
            if silently && kept.is_finite() && nearest(kept, to) == kept {
                answer.flags.0 = 0;
            }
        }));
        let wanted = format!("{words}{}", if silently { ", in the flags too" } else { "" });
        let is_named = has_causes(&check, &[(StickyBitsLost, "")])
            && check.causes[0].detail.ends_with(&wanted);
        assert!(is_named, "{:#?}", check.explanation());
    }
}

#[test]
fn nan_bits_are_named_by_their_profile() {
    let mut audit = audit_of("fp16 convert bf16");
    audit.request.strict_nan = true;
    let check = audit.run(giving(|x, right| if x[0] & 0x7FFF > 0x7C00 { 0x7FFF } else { right }));
    assert!(has_causes(&check, &[(NanBits, "nvidia")]), "{:#?}", check.explanation());
    assert_eq!(check.passes_with.unwrap().to_string(), "--round rne --profile nvidia");
}

#[test]
fn invalid_integers_are_named_by_a_profile_that_fixes_them() {
    let mut audit = audit_of("fp16 convert i32");
    (audit.probe.rules, audit.follows) = (Rules::of(Profile::X86), Rules::of(Profile::Riscv));
    let check = audit.run_without_fault();
    assert!(has_causes(&check, &[(NanBits, "integers of riscv")]), "{:#?}", check.explanation());
    audit.request.strict_nan = true;
    let check = audit.run(giving(|x, right| if x[0] & 0x7FFF >= 0x7C00 { 0x1234 } else { right }));
    assert!(has_causes(&check, &[(Unexplained, "")]), "{:#?}", check.explanation());
}

#[test]
fn the_library_that_faults_are_planted_in_is_right() {
    let right: [(&str, Implementation); 3] = [
        ("fp64 convert e4m3fn", |x| nearest(x[0], E4M3)),
        ("fp32 convert fp16", |x| nearest(x[0], FP16)),
        ("bf16 fma bf16 3FC0", |x| nearest(fused(x[0], x[1], x[2]), BF16)),
    ];
    for (job, implementation) in right {
        assert_eq!(run(&audit_of(job), implementation).verdict, Verdict::Exact, "{job}");
    }
}

#[test]
fn the_faults_of_half_2_7_1_are_named() {
    use half::f16;
    let of = |job, implementation: fn(&[u64]) -> f16| {
        audit_of(job).run(giving(move |x, _| implementation(x).to_bits().into()))
    };
    let sticky = [(StickyBitsLost, "beyond 21 significant bits")];
    let twice = [(DoubleRounding, "rounds twice, through fp32")];
    let software = of("fp64 convert fp16", |x| f16::from_f64_const(f64::from_bits(x[0])));
    assert!(has_causes(&software, &sticky), "{:#?}", software.explanation());
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("f16c") {
        let hardware = of("fp64 convert fp16", |x| f16::from_f64(f64::from_bits(x[0])));
        assert!(has_causes(&hardware, &twice), "{:#?}", hardware.explanation());
    }
    let fused = of("fp16 fma fp16 3AA0", |x| {
        let [a, b, c] = [0, 1, 2].map(|at| f16::from_bits(x[at] as u16));
        num_traits::Float::mul_add(a, b, c)
    });
    assert!(has_causes(&fused, &twice), "{:#?}", fused.explanation());
}

#[test]
fn a_rule_that_is_expected_and_not_followed_is_named() {
    for (options, cause) in [
        ("--round rne --ftz", (FlushResults, "does not")),
        ("--round rne --daz", (FlushInputs, "does not")),
        ("--round rne --saturate", (Saturation, "does not")),
        ("--round rtz", (RoundingMode, "(rne)")),
    ] {
        let mut audit = audit_of("e5m2 mul e5m2");
        audit.probe.rules = rules_of(options);
        let check = run(&audit, |x| nearest(x[0] * x[1], E5M2));
        assert!(has_causes(&check, &[cause]), "{:#?}", check.explanation());
        assert_eq!(check.passes_with.unwrap().to_string(), "--round rne");
    }
}
