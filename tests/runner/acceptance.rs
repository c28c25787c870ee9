//! Which results and flags are accepted, with and without a bound.

use crate::support::{Scratch, check};

/// Holds each line of `OPTIONS: CASE -> EXIT STATUS` to a file that has just that case.
#[track_caller]
fn assert_statuses(table: &str) {
    let here = Scratch::new();
    for line in table.trim().lines() {
        let (options, rest) = line.split_once(": ").unwrap();
        let (case, status) = rest.split_once(" -> ").unwrap();
        here.write("case", case.split(' ').map(|field| format!("0x{field} ")).collect::<String>());
        let output = here.runner("file:case", options).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), status.parse().ok(), "{line}\n{text}");
    }
}

#[test]
fn no_bound_excuses_a_missed_or_a_false_overflow() {
    assert_statuses(
        "--format fp16 --op add --max-ulp 1: 7BFF 5000 7BFF -> 1
        --format fp16 --op add --max-ulp 1: 7BFF 0000 7C00 -> 1
        --format fp16 --op add --max-ulp 1: FBFF CC00 FBFF -> 1
        --format fp16 --op add --max-rel 1: 7BFF 7BFF 7BFF -> 1
        --format fp16 --op add --max-abs 1e9: 7BFF 0000 7C00 -> 1
        --format fp16 --op add --max-ulp 1 --round rtz: 7BFF 7BFF 7C00 -> 1
        --format fp16 --op div --tolerance opencl-half: 7BFF 3C00 7C00 -> 1
        --format e4m3fn --op add --max-ulp 1: 7E 60 7E -> 1
        --format fp32 --op convert --to i32 --profile riscv --max-abs 9: 4F000000 7FFFFFFE -> 1
        --format fp16 --op add --max-ulp 1: 7BFF 0000 7BFE -> 0
        --format fp16 --op add --max-ulp 1: 7BFF 5000 7C00 -> 0",
    );
}

#[test]
fn the_error_of_rint_is_measured_from_the_integer() {
    assert_statuses(
        "--format fp16 --op rint --max-ulp 1: 3F00 3F00 -> 1
        --format fp16 --op rint --max-ulp 1: 3400 3400 -> 1
        --format fp16 --op rint --max-rel 0.01: 3F00 3F00 -> 1
        --format fp16 --op rint --max-ulp 1: 3F00 4001 -> 0",
    );
}

#[test]
fn a_bound_is_no_wider_than_it_says() {
    assert_statuses(
        "--format fp16 --op convert --to i32 --max-abs 0.5: 3F00 00000001 -> 1
        --format fp16 --op convert --to i32 --max-rel 0.001: 4900 0000000B -> 1
        --format e2m1fn --op mul --max-abs 1e-6: 1 2 0 -> 1
        --format e2m1fn --op add --max-rel 0.001: 1 1 1 -> 1
        --format fp16 --op add --max-abs 0: 0001 0000 0000 -> 1
        --format fp16 --op sub --max-rel 0.001: 3C00 3C00 0001 -> 1
        --format fp16 --op div --max-rel 0.001: 0007 4000 0003 -> 0
        --format fp16 --op convert --to i32 --max-abs 0.75: 3F00 00000001 -> 0",
    );
}

#[test]
fn a_result_within_a_bound_still_has_its_flags_compared() {
    assert_statuses(
        "--format fp16 --op add --max-ulp 1: 3C00 3C00 4001 1F -> 1
        --format fp16 --op add --max-ulp 1: 3C00 3C00 4001 11 -> 1
        --format fp16 --op add --max-ulp 1: 3C00 3C00 4001 09 -> 1
        --format fp16 --op add --max-ulp 1: 3C00 3C00 4001 05 -> 1
        --format fp16 --op add --max-ulp 1: 3C00 3C00 4001 01 -> 0
        --format fp16 --op add --max-ulp 1 --round rtz: 7BFE 0000 7BFF 05 -> 0",
    );
}

#[test]
fn a_nan_has_the_kind_and_the_sign_that_ieee_fixes() {
    assert_statuses(
        "--format fp16 --op mul: 0000 7C00 7C01 10 -> 1
        --format fp16 --op mul --max-ulp 9: 0000 7C00 7C01 10 -> 1
        --format fp16 --op add: 7C01 3C00 7C01 10 -> 1
        --format bf16 --op convert --to fp32: 7F81 7F810000 -> 1
        --format fp16 --op neg: 7E00 FC01 -> 1
        --format fp16 --op abs: FE00 FE00 -> 1
        --format fp16 --op copysign: 7E00 BC00 7E00 -> 1
        --format e4m3fn --op neg: 7F 7F -> 1
        --format fp16 --op neg: 7E01 FE00 -> 0
        --format fp16 --op abs --any-nan: FE00 FE00 -> 0
        --format e4m3fnuz --op neg: 80 80 -> 0
        --format fp16 --op mul: 0000 7C00 FFFF 10 -> 0
        --format fp16 --op mul --any-nan: 0000 7C00 7C01 10 -> 0
        --format fp16 --op neg: 7C01 FC01 00 -> 0
        --format e4m3fn --op sqrt: B8 FF -> 0",
    );
    let here = Scratch::new();
    here.write("case", "0000 7C00 7C01 10");
    let failed = check(&mut here.runner("file:case", "--format fp16 --op mul"), 1);
    assert_eq!(failed["causes"][0]["kind"], "nan-bits");
}

#[test]
#[cfg(feature = "mpfr")]
fn at_a_power_of_two_the_ulp_of_opencl_is_the_smaller_spacing() {
    // Below 8 the spacing is 2^-8, and above it 2^-7.
    assert_statuses(
        "--format fp16 --op exp2 --tolerance opencl-half: 4200 4802 -> 1
        --format fp16 --op exp2 --tolerance opencl-half: 4200 47FD -> 1
        --format fp16 --op exp2 --tolerance opencl-half: 4200 4801 -> 0
        --format fp16 --op exp2 --tolerance opencl-half: 4200 47FE -> 0
        --format fp16 --op exp2 --max-ulp 2: 4200 4802 -> 0",
    );
}

#[test]
#[cfg(feature = "mpfr")]
fn what_opencl_allows_passes() {
    assert_statuses(
        "--format fp16 --op fmax --tolerance opencl-half: 8000 0000 8000 -> 0
        --format fp16 --op maximum_number --tolerance opencl-half: 8000 0000 8000 -> 0
        --format fp16 --op fmax --tolerance opencl-half: 7C01 7C02 7C02 -> 0
        --format fp16 --op pow --tolerance opencl-half: 3C00 7C01 3C00 -> 0
        --format fp16 --op pow --tolerance opencl-half: 7C01 8000 3C00 -> 0
        --format fp16 --op hypot --tolerance opencl-half: 7C01 FC00 7C00 -> 0
        --format fp16 --op rint --round rtz --tolerance opencl-half: 3F00 4000 -> 0
        --format fp16 --op rint --round rtz --tolerance opencl-half: 3F00 3C00 -> 1
        --format fp16 --op pow --tolerance opencl-half: 4000 7C01 3C00 -> 1
        --format fp16 --op pow: 3C00 7C01 3C00 -> 1",
    );
    let here = Scratch::new();
    here.write("case", "3F00 3C00");
    let options = "--format fp16 --op rint --round rtz --tolerance opencl-half";
    let failed = check(&mut here.runner("file:case", options), 1);
    assert_eq!((&failed["round"], &failed["rules"]), (&"rtz".into(), &"--round rne".into()));
    assert!(failed["reproduce"].as_str().unwrap().contains("--round rtz"));
}

#[test]
fn fmin_and_fmax_have_the_latitude_of_c_and_no_more() {
    assert_statuses(
        "--format fp16 --op fmax: 8000 0000 8000 00 -> 0
        --format fp16 --op fmin: 8000 0000 0000 00 -> 0
        --format fp16 --op fmax: 7C01 3C00 7E00 10 -> 0
        --format fp16 --op fmax: 7C01 3C00 3C00 00 -> 0
        --format fp16 --op fmax --daz: 8001 0001 8000 -> 0
        --format fp16 --op fmax: 8001 0001 8000 -> 1
        --format fp16 --op fmax: 0000 0000 8000 -> 1
        --format fp16 --op fmax: 8000 0000 0001 -> 1
        --format fp16 --op fmax: 7E00 3C00 7E00 -> 1
        --format fp16 --op fmax: 7C01 3C00 4000 -> 1
        --format fp16 --op maximum_number: 8000 0000 8000 -> 1
        --format fp16 --op maximum_number: 7C01 3C00 7E00 -> 1",
    );
}

#[test]
#[cfg(target_env = "gnu")]
fn the_fmax_of_the_c_library_passes() {
    use crate::support::{command, finished};

    let job = "--format fp16 --op fmax --to fp32 --inputs edges";
    finished(&mut command(&format!("--target lib:libm.so.6:fmaxf --signature float {job}")), 0);
    assert_eq!(check(&mut command(&format!("--target cpu {job}")), 0)["name"], "fmaxf");
}
