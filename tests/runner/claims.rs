//! A pass says that all that was asked for ran, and that no wrong result was seen.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use allbits::Flags;
use serde_json::{Value, json};

use crate::support::{Scratch, check, command, exported, finished, refused};

fn with_library() -> Scratch {
    Scratch::new().compile("tests/runner/claims.c", "-fno-builtin -shared -fPIC -o c.so -lm")
}

fn last_line(table: &str) -> &str {
    table.lines().last().unwrap()
}

#[test]
fn a_named_value_that_no_probe_has_is_refused() {
    for (options, absent) in [
        (
            "--format bf16,e4m3fn --op sqrt,gelu --round rne,rna",
            "--format e4m3fn, --op gelu, --round rna",
        ),
        ("--format bf16 --op sqrt --to bf16,e5m2", "--to e5m2"),
        ("--format bf16 --op sqrt,gelu --fuzz-cases 10", "--op gelu"),
        ("--target cpu --format bf16 --op sqrt,gelu", "--op gelu"),
        ("--target cpu --format bf16 --op sqrt,gelu --fuzz-cases 10", "--op gelu"),
        ("--format bf16 --op sqrt,rint --probe sqrtf", "--op rint"),
    ] {
        refused(&mut command(&format!("--target cpu {options}")), absent);
    }
}

#[test]
fn a_combination_that_no_probe_has_is_listed_as_skipped() {
    let options = "--target cpu --format bf16 --op sqrt,fmod --to fp32 --round rne,rtz --a 0x3F80";
    let (table, _) = finished(&mut command(options), 0);
    assert!(
        table.contains("skipped: no probe has --format bf16 --op fmod --to fp32 --round rtz"),
        "{table}"
    );
    assert!(last_line(&table).ends_with("; 1 skipped"), "{table}");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_job_that_is_named_in_full_runs_all_its_cases() {
    // There are more than 2^24, up to which the CPU runs every case of any job.
    let options =
        "--target cpu --format fp16 --to fp32 --round rne --no-daz --no-ftz --a 0x3C00-0x3D00";
    let inputs = |more: &str| -> Vec<Value> {
        let checks = crate::support::checks_that_ran(&mut command(&format!("{options} {more}")), 0);
        checks.into_iter().map(|check| check["inputs"].clone()).collect()
    };
    assert_eq!(inputs("--op add"), ["all"]);
    assert_eq!(inputs("--probe vaddps"), ["edges"]);
}

#[test]
fn inputs_all_is_honoured_or_refused() {
    refused(&mut command("--target cpu --op fma --inputs all --probe fmaf"), "give both");
    let some = "--target cpu --op rint,fma --to fp32 --probe libm --inputs all --a 0x3C00-0x3C01";
    let (table, _) = finished(&mut command(some), 0);
    assert!(table.contains("2 jobs ran only the edge cases"), "{table}");
    assert!(last_line(&table).contains("edges in 2 checks"), "{table}");
}

#[test]
fn a_batch_function_is_asked_about_lone_cases_too() {
    let (here, target) = (with_library(), "lib:c.so:neg_with_wrong_tail");
    let options = "--batch --format fp16 --op neg --a 0x0000-0x3FFF";
    for more in ["", "--fuzz-cases 100"] {
        let failed = check(&mut here.runner(target, &format!("{options} {more}")), 1);
        let sample = &failed["short_batches"];
        assert_eq!(
            (&failed["mismatches"], &sample["failures"]),
            (&json!(0), &json!(256 + 7 + 3 + 7 + 5 + 7 + 7 + 7 + 2))
        );
        assert_eq!(sample["long"]["got"], sample["long"]["want"]);
        let again =
            failed["reproduce"].as_str().unwrap().split_once("neg_with_wrong_tail").unwrap().1;
        finished(&mut here.runner(target, again), 1);
    }
    let (table, _) = finished(&mut here.runner(target, options), 1);
    assert!(
        table.contains("301 of 1,013 sampled cases differ when asked one at a time"),
        "{table}"
    );

    // Where a bound or a baseline excuses the difference, it is still reported.
    here.write("known.json", finished(here.runner(target, options).arg("--json"), 1).0);
    for excuse in ["--max-ulp 1", "--baseline known.json"] {
        let (table, _) = finished(&mut here.runner(target, &format!("{options} {excuse}")), 0);
        assert!(table.contains("301 of 1,013 sampled cases differ"), "{table}");
    }
}

#[test]
fn a_fault_in_a_remainder_or_in_one_special_value_of_it_is_found() {
    let here = with_library();
    for (function, words) in [
        ("neg_without_remainder", "in a batch of 383"),
        ("neg_losing_lone_infinity", "7C00 gives FC00"),
    ] {
        let target = format!("lib:c.so:{function}");
        let (table, _) = finished(&mut here.runner(&target, "--batch --format fp16 --op neg"), 1);
        assert!(table.contains(words), "{table}");
        let again = table.lines().find_map(|line| line.trim().strip_prefix("runner ")).unwrap();
        finished(command(again).current_dir(here.path()), 1);
    }
}

#[test]
fn an_error_leaves_no_green_junit_file_behind() {
    let (here, options) = (Scratch::new(), "--format fp16 --op abs --a 3C00 --junit last.xml");
    finished(&mut here.runner("exec:cat", options), 0);
    refused(&mut here.runner("exec:exit 3", options), "status 3");
    let junit = here.read("last.xml");
    assert!(junit.contains("errors=\"1\"") && junit.contains("status 3"), "{junit}");
}

#[test]
fn a_merge_does_not_replace_the_baseline_of_its_shards() {
    let (here, job) = (Scratch::new(), "--format fp16 --op abs --json");
    let known = finished(&mut here.runner("exec:cat", job), 1).0;
    here.write("known.json", &known);
    let shard = format!("{job} --baseline known.json --shard 0/1");
    here.write("shard.json", finished(&mut here.runner("exec:cat", &shard), 1).0);
    refused(&mut crate::shards::merge(&here, "shard.json --out known.json"), "is the baseline");
    assert_eq!(here.read("known.json"), known);
}

#[test]
fn a_shard_is_no_pass_in_junit_or_in_rust() {
    let here = Scratch::new();
    let options = "--format fp16 --op abs --a 0x0000-0x7BFF --shard 1/4 --junit part.xml";
    finished(&mut here.runner("exec:cat", options), 0);
    let junit = here.read("part.xml");
    assert!(
        junit.contains("errors=\"1\"") && junit.contains("<error message=\"this is only a shard")
    );
    let report = allbits::audit("fp16 neg --shard 999/1000", |x: u16| x).unwrap();
    assert!(!report.passed());
}

#[test]
fn repeated_cases_are_counted_as_such() {
    let here = Scratch::new();
    here.write("same", "3C00 3C00 4000 00\n".repeat(100_000));
    let (table, _) = finished(&mut here.runner("file:same", "--format fp16 --op add"), 0);
    assert!(last_line(&table).ends_with("inputs: 100,000 listed of 2^32, 1 distinct"), "{table}");

    let lines = exported("--format fp16 --op add --a 0x3C00-0x3C03");
    here.write("twice", [&lines[..], &lines].concat());
    let distinct =
        &check(&mut here.runner("file:twice", "--format fp16 --op add"), 0)["distinct_cases"];
    assert!(distinct.as_u64().unwrap().abs_diff(4 << 16) < 1 << 13, "{distinct}");
    here.write("once", lines);
    let once = check(&mut here.runner("file:once", "--format fp16 --op add --partial"), 0);
    assert_eq!(once["distinct_cases"], Value::Null);
}

#[test]
fn open_results_are_counted_and_alone_are_an_error() {
    let job = "fp16 convert to i32";
    let report = allbits::audit(&format!("{job} --a 0x7BFF-0x7FFF"), |_: u16| 65504_i32).unwrap();
    let table = report.table(false);
    assert!(report.passed() && last_line(&table).ends_with("1,024 with an open result"), "{table}");
    let error = allbits::audit(&format!("{job} --a 0x7C00-0x7FFF"), |_: u16| 7_i32).unwrap_err();
    assert!(error.to_string().contains("every result is open"), "{error}");
    let wrong_flags = |_: u16| (7_i32, Flags::NONE);
    assert!(!allbits::audit(&format!("{job} --a 0x7C00-0x7FFF"), wrong_flags).unwrap().passed());
}

#[test]
fn flags_with_other_bits_are_an_error() {
    let error = allbits::audit("fp16 neg", |x: u16| (x ^ 0x8000, Flags(0xE0))).unwrap_err();
    assert!(format!("{error:#}").contains("it gave the flags E0"), "{error:#}");
    let here = Scratch::new();
    here.write("table.bin", [0x00, 0xBC, 0xE0]);
    refused(
        &mut here.runner("file:table.bin", "--format fp16 --op neg --a 3C00 --flags"),
        "flags E0",
    );
}

#[test]
fn a_target_whose_first_batch_is_wrong_fails() {
    let (here, target) = (with_library(), "lib:c.so:neg_after_warming_up");
    for more in ["--checkpoint saved", "--shard 0/1", "--fuzz-cases 1000"] {
        let options = format!("--batch --format fp32 --op neg --a 0x0-0xFFFFF {more}");
        finished(&mut here.runner(target, &options), 1);
    }
    // A pre-pass runs from 2^26 cases up, and past 2^32 a sample is timed before that.
    let is_first = AtomicBool::new(true);
    let once = |result: u32| match is_first.load(Ordering::Relaxed) {
        true => result ^ u32::from(is_first.swap(false, Ordering::Relaxed)),
        false => result,
    };
    let with_prepass = allbits::audit("fp32 abs --a 0x0-0x3FFFFFF", |x: u32| once(x)).unwrap();
    is_first.store(true, Ordering::Relaxed);
    let job = "tf32 copysign --a 0x1000-0x3000 --inputs all";
    let timed = allbits::audit(job, |a: u32, b: u32| once(a | b & 0x40000)).unwrap();
    for report in [with_prepass, timed] {
        let check = &report.checks()[0];
        assert!(!report.passed() && check.failures == 1, "{}", report.table(true));
        assert!(check.reason_text().unwrap().contains("wrong in a sample"));
    }
}

#[test]
fn a_baseline_does_not_excuse_a_wrong_result_in_a_later_pass() {
    let (here, calls, wrong_at) = (Scratch::new(), AtomicU64::new(0), AtomicU64::new(u64::MAX));
    let truncates = |x: u32| {
        let is_wrong = calls.fetch_add(1, Ordering::Relaxed) == wrong_at.load(Ordering::Relaxed);
        (x >> 16) as u16 ^ u16::from(is_wrong) << 12
    };
    let job = "fp32 convert to bf16 --a 0x3F800000-0x3F83FFFF";
    here.write("known.json", allbits::audit(job, truncates).unwrap().json());
    let job = format!("{job} --baseline {}", here.path().join("known.json").display());
    calls.store(0, Ordering::Relaxed);
    assert!(allbits::audit(&job, truncates).unwrap().passed());
    let all_calls = calls.swap(0, Ordering::Relaxed);
    assert!(all_calls > 1 << 18, "the diagnosis made no pass of its own");
    wrong_at.store(all_calls - 1, Ordering::Relaxed);
    assert!(!allbits::audit(&job, truncates).unwrap().passed());
}

#[test]
#[cfg(all(feature = "mpfr", target_env = "gnu"))]
fn a_libm_that_is_far_off_fails() {
    let here = with_library().compile("tests/runner/other_libm.c", "-shared -fPIC -o other.so");
    let mut audit = here.runner("cpu", "--format fp16 --op sinh,asinh --to fp32");
    audit
        .env("LD_PRELOAD", here.path().join("other.so"))
        .env("OTHER_LIBM", here.path().join("c.so"));
    for check in crate::support::checks_that_ran(&mut audit, 1) {
        assert_eq!(check["verdict"] == "fail", check["name"] == "sinhf", "{check}");
    }
}

#[test]
fn the_terminal_gets_no_control_characters() {
    let (here, name) = (Scratch::new(), "red\u{1B}[31m\r.txt");
    here.write(name, "3C00 3C00");
    for (op, status) in [("abs", 0), ("neg", 1), ("fma", 2)] {
        let mut audit = here.runner(&format!("file:{name}"), &format!("--format fp16 --op {op}"));
        let text = <[_; 2]>::from(finished(&mut audit, status)).concat();
        assert!(text.contains("red\\u{1b}") && !text.contains(['\u{1B}', '\r']), "{text:?}");
    }
}
