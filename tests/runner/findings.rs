//! What `docs/findings.md` says about released software, at the versions that `Cargo.toml` pins.

use allbits::runners::foreign::Function;
use allbits::runners::{Cause, Check};
use float8::{F8E4M3, F8E5M2};
use half::{bf16, f16};
use num_traits::Float;

use crate::support::{check, command};

/// A failed check, and its first wrong case in words.
#[track_caller]
fn failure<Shape>(job: &str, function: impl Function<Shape>) -> (Check, String) {
    let report = allbits::audit(job, function).unwrap();
    assert!(!report.passed(), "{job}");
    let check = report.checks()[0].clone();
    let case = check.text_of(&check.examples[0]);
    let words = format!("{} gives {}, not {}", case.operands.join(" "), case.got, case.want);
    (check, words)
}

/// The one cause of all of a check's mismatches, and how many they are.
#[track_caller]
fn cause(check: &Check) -> (Cause, u64) {
    let [cause] = &check.causes[..] else { panic!("{:?}", check.causes) };
    assert_eq!(cause.explains, check.mismatches);
    (cause.kind, cause.explains)
}

fn half_fma(a: u16, b: u16, c: u16) -> u16 {
    f16::from_bits(a).mul_add(f16::from_bits(b), f16::from_bits(c)).to_bits()
}

#[test]
fn half_narrows_fp64_wrongly() {
    let software = |x: f64| f16::from_f64_const(x).to_bits();
    assert_eq!(
        cause(&failure("fp64 convert to fp16", software).0),
        (Cause::StickyBitsLost, 1_017_973)
    );
    let (_, reported) = failure("fp64 convert to fp16 --a 3FF0020040000000", software);
    assert_eq!(reported, "3FF0020040000000 gives 3C00, not 3C01");
    let (to_bf16, _) = failure("fp64 convert to bf16", |x: f64| bf16::from_f64(x).to_bits());
    assert_eq!(cause(&to_bf16), (Cause::StickyBitsLost, 1_046_827));
    allbits::assert_conforms("fp32 convert to fp16 --inputs edges", |x: f32| {
        f16::from_f32(x).to_bits()
    });
}

#[cfg(target_arch = "x86_64")]
#[test]
fn half_rounds_fp64_twice_with_f16c() {
    assert!(is_x86_feature_detected!("f16c"), "without F16C, from_f64 is from_f64_const");
    let cast = |x: f64| f16::from_f64(x).to_bits();
    assert_eq!(cause(&failure("fp64 convert to fp16", cast).0), (Cause::DoubleRounding, 1_845_072));
    let (_, reported) = failure("fp64 convert to fp16 --a 409FFDFFFFFF0000", cast);
    assert_eq!(reported, "409FFDFFFFFF0000 gives 6800, not 67FF");
}

#[test]
fn half_rounds_fma_twice() {
    assert_eq!(cause(&failure("fp16 fma", half_fma).0), (Cause::DoubleRounding, 40_089));
    let (_, reported) = failure("fp16 fma --a 3AA0 --b D260 --c 0012", half_fma);
    assert_eq!(reported, "3AA0 D260 0012 gives D148, not D147");
}

#[test]
fn float8_misclassifies() {
    let findings = [
        failure("e5m2 isnan", |x: u8| F8E5M2::from_bits(x).is_nan()),
        failure("e5m2 isinf", |x: u8| F8E5M2::from_bits(x).is_infinite()),
        failure("e4m3fn isinf", |x: u8| F8E4M3::from_bits(x).is_infinite()),
        failure("e5m2 neg", |x: u8| (-F8E5M2::from_bits(x)).to_bits()),
    ];
    let expected = [
        (4, "7D gives 0, not 1"),
        (4, "7B gives 1, not 0"),
        (2, "7E gives 1, not 0"),
        (5, "7C gives FB, not FC"),
    ];
    assert_eq!(findings.each_ref().map(|(check, words)| (check.mismatches, &**words)), expected);
    let causes = findings[3].0.causes.iter().map(|cause| (cause.kind, cause.explains));
    assert_eq!(causes.collect::<Vec<_>>(), [(Cause::Saturation, 2), (Cause::NanBits, 3)]);
}

#[test]
fn float8_saturates_by_convention() {
    let (job, cast) =
        ("fp32 convert to e5m2 --inputs edges", |x: f32| F8E5M2::from_f32(x).to_bits());
    let (check, _) = failure(job, cast);
    assert_eq!(cause(&check), (Cause::Saturation, 23_356));
    assert_eq!(
        check.passes_with.map(|rules| rules.to_string()).as_deref(),
        Some("--round rne --saturate")
    );
    allbits::assert_conforms(&format!("{job} --saturate"), cast);
}

#[test]
fn pytorch_has_a_poor_erf_on_the_cpu() {
    let erf = |device, code| {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings/pytorch");
        let target = format!("file:{folder}/erf.f16.{device}.bin.zst");
        check(command("--format fp16 --op erf --target").arg(target), code)
    };
    assert_eq!(erf("cuda", 0)["verdict"], "exact");
    let failed = erf("cpu", 1);
    assert_eq!(failed["mismatches"], 6_586);
    assert_eq!(failed["causes"][0]["kind"], "approximation");
    assert_eq!(failed["causes"][0]["explains"], 6_586);
    if cfg!(feature = "mpfr") {
        assert_eq!(failed["worst"]["operands"][0], "0241");
        assert!((failed["max_ulp"].as_f64().unwrap() - 4.93).abs() < 0.005);
    }
}

/// It has had these since GCC 12.
#[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
#[test]
fn libgcc_casts_are_right() {
    let casts = [
        ("__truncsfhf2", "fp32 --to fp16 --inputs edges"),
        ("__truncdfhf2", "fp64 --to fp16"),
        ("__extendhfsf2", "fp16 --to fp32"),
        ("__extendhfdf2", "fp16 --to fp64"),
    ];
    for (symbol, formats) in casts {
        let target = format!("--target lib:libgcc_s.so.1:{symbol} --signature native");
        let passed = check(&mut command(&format!("{target} --op convert --format {formats}")), 0);
        assert_eq!(passed["verdict"], "exact");
    }
}
