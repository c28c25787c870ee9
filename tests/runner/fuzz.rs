//! `--fuzz`: what it finds, that it repeats, and its corpus.

use std::fs;
use std::sync::Mutex;

use allbits::runners::{Cause, Check};
use allbits::{Flags, audit};
use allbits_testkit::planted::{FAULTS, Fault};
use allbits_testkit::suspect;
use half::f16;
use num_traits::Float;
use serde_json::Value;

use crate::support::{Scratch, check, command, finished, refused};

fn fault(to: &str, op: &str, description: &str) -> &'static Fault {
    let is_it = |it: &&Fault| (it.to, it.op) == (to, op) && it.description.contains(description);
    FAULTS.iter().find(is_it).unwrap()
}

fn only_check(fault: &Fault, options: &str) -> Check {
    suspect::audit(fault, options).checks()[0].clone()
}

/// Every field of a check, as text that can be compared.
fn all_fields(check: &Check) -> String {
    format!("{check:?}")
}

fn shrunk(check: &Check) -> Vec<(Cause, String)> {
    let findings = &check.fuzz.as_ref().unwrap().findings;
    findings
        .iter()
        .map(|finding| (finding.kind, check.text_of(&finding.example).operands.join(" ")))
        .collect()
}

#[test]
fn every_planted_fault_is_found_and_none_without_its_switch() {
    assert!(FAULTS.len() >= 30);
    for fault in FAULTS {
        let name = format!("{} {} to {}: {}", fault.format, fault.op, fault.to, fault.description);
        let options = "--fuzz-cases 200000 --seed 1";
        assert!(suspect::audit(&fault.mended(), options).passed(), "{name}");
        let findings = only_check(fault, options).fuzz.unwrap().findings;
        assert!(!findings.is_empty(), "{name}");
        for finding in findings {
            let case = std::array::from_fn(|at| {
                finding.example.operands.patterns().get(at).copied().unwrap_or(0)
            });
            let results = [fault.result(case), fault.mended().result(case)];
            assert_eq!([finding.example.got, finding.example.want], results, "{name}");
            assert_ne!(results[0], results[1], "{name}");
        }
    }
}

#[test]
fn a_double_rounding_is_named_and_shrunk() {
    for seed in 1..=5 {
        let check = only_check(
            fault("FP16", "convert", "to fp32 first"),
            &format!("--fuzz-cases 9000 --seed {seed}"),
        );
        assert_eq!((check.causes.len(), check.causes[0].explains), (1, check.mismatches));
        // 1 + 2^-11 is a tie, and fp32 loses any one bit from 2^-24 down.
        assert_eq!(shrunk(&check), [(Cause::DoubleRounding, "3FF0020010000000".to_owned())]);
        assert!(check.reproduce.unwrap().contains("3FF0020010000000"));
    }
}

#[test]
fn the_crate_half_is_caught_within_a_thousand_cases() {
    let mul_add =
        |a, b, c| Float::mul_add(f16::from_bits(a), f16::from_bits(b), f16::from_bits(c)).to_bits();
    let fused = audit("fp16 fma --fuzz-cases 1000 --seed 1", mul_add).unwrap();
    assert_eq!(shrunk(&fused.checks()[0])[0].0, Cause::DoubleRounding);
    let narrowed = audit("fp64 convert to fp16 --fuzz-cases 1000 --seed 1", |a: f64| {
        f16::from_f64(a).to_bits()
    });
    // It goes through fp32 where the processor can narrow that, and else drops the low word.
    let cause = shrunk(&narrowed.unwrap().checks()[0])[0].0;
    assert!(matches!(cause, Cause::DoubleRounding | Cause::StickyBitsLost), "{cause}");
}

#[test]
fn each_cause_has_a_finding_of_its_own() {
    let sound = fault("TF32", "mul", "").mended();
    let product = |a: u32, b: u32| match sound.result([a.into(), b.into(), 0]) as u32 {
        0x3FE00 => 0x3FC00,
        bits if bits & 0x3FC00 == 0 => bits & 0x40000,
        bits => bits,
    };
    let report = audit("tf32 mul --fuzz-cases 50000 --seed 3", product).unwrap();
    let check = &report.checks()[0];
    let findings = &check.fuzz.as_ref().unwrap().findings;
    let seen: Vec<_> = findings.iter().map(|it| (it.kind, it.example.got & 0xFFFF)).collect();
    assert_eq!(seen, [(Cause::FlushResults, 0x0000), (Cause::NanLost, 0xFC00)]);
    assert_eq!(report.table(false).matches("shrunk: ").count(), 2);
}

#[test]
fn the_cases_depend_on_the_seed_and_on_neither_threads_nor_time() {
    let fault = fault("FP32", "convert", "overflows");
    let run = |options: &str| {
        let asked = Mutex::new(Vec::new());
        let narrow = |a: u64| {
            asked.lock().unwrap().push(a);
            fault.result([a, 0, 0]) as u32
        };
        let report = audit(&format!("fp64 convert to fp32 {options}"), narrow).unwrap();
        (report.checks()[0].clone(), asked.into_inner().unwrap())
    };
    let (timed, in_time) = run("--fuzz 0.01 --seed 5 --threads 1");
    let (counted, by_count) = run(&format!("--fuzz-cases {} --seed 5 --threads 1", timed.cases));
    assert!(all_fields(&timed) == all_fields(&counted) && in_time == by_count);
    let [one, three, other] = ["5 --threads 1", "5 --threads 3", "6"]
        .map(|options| only_check(fault, &format!("--fuzz-cases 700000 --seed {options}")));
    assert_eq!(all_fields(&one), all_fields(&three));
    assert_ne!(one.digest, other.digest);
}

#[test]
fn it_leans_toward_the_kind_that_fails() {
    // Cases of the first pass, which come before any that diagnosis and shrinking ask about.
    let nans = |fault: Fault| {
        let asked = Mutex::new(Vec::new());
        let narrow = |a: f64| {
            asked.lock().unwrap().push(a);
            fault.result([a.to_bits(), 0, 0]) as u32
        };
        let _ =
            audit("fp64 convert to fp32 --fuzz-cases 100000 --seed 1 --threads 1", narrow).unwrap();
        asked.into_inner().unwrap()[..100_000].iter().filter(|a| a.is_nan()).count()
    };
    let faulty = *fault("FP32", "convert", "NaN");
    assert!(nans(faulty) > 2 * nans(faulty.mended()));
}

#[test]
fn findings_are_kept_once_and_replayed_first() {
    let folder = tempfile::tempdir().unwrap();
    let (fault, corpus) = (fault("TF32", "convert", "bit 0"), folder.path().join("new"));
    let run = |options| only_check(fault, &format!("{options} --corpus {}", corpus.display()));
    let first = run("--fuzz-cases 50000 --seed 1");
    let file = corpus.join("fp64_convert_tf32.txt");
    let text = fs::read_to_string(&file).unwrap();
    assert!(text.starts_with("# allbits corpus 1\n3FF0020000000001 # "), "{text}");
    let second = run("--fuzz-cases 1 --seed 2").fuzz.unwrap();
    assert_eq!((second.replayed, second.first_failure), (1, Some(1)));
    assert_eq!(second.findings[0].example, first.fuzz.unwrap().findings[0].example);
    assert_eq!((fs::read_to_string(file).unwrap(), corpus.read_dir().unwrap().count()), (text, 1));
    assert_eq!(run("--fuzz-cases 100 --seed 2 --a 0-FFFF").fuzz.unwrap().replayed, 0);
}

#[test]
fn version_1_of_the_corpus_opens_and_anything_else_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let run = |text: &str| {
        fs::write(folder.path().join("fp32_copysign_fp32.txt"), text).unwrap();
        let options = format!("fp32 copysign --fuzz-cases 1 --corpus {}", folder.path().display());
        audit(&options, f32::copysign).map_err(|error| format!("{error:#}"))
    };
    let report =
        run("# allbits corpus 1\r\n\n# a remark\n3F800000 0 # why\r\n 0x1\tbf800000").unwrap();
    assert_eq!(report.checks()[0].cases, 3);
    let long = format!("# allbits corpus 1\n{}", "0 0\n".repeat(1 << 20));
    let damaged = [
        ("# allbits corpus 2\n", "version 2"),
        ("", "first line"),
        ("# allbits corpus 1\n0 0\n0\n", "line 3"),
        ("# allbits corpus 1\n0 100000000\n", "line 2"),
        (&long, "4 MiB"),
    ];
    for (text, cause) in damaged {
        let error = run(text).unwrap_err();
        assert!(error.contains(cause) && error.contains("fp32_copysign_fp32.txt"), "{error}");
    }
}

#[test]
fn a_corpus_file_that_no_job_would_replay_is_refused() {
    let run = |name: &str, text: &str| {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(name), text).unwrap();
        let options = format!("fp32 copysign --fuzz-cases 1 --corpus {}", folder.path().display());
        audit(&options, f32::copysign).map_err(|error| format!("{error:#}"))
    };
    let text = "# allbits corpus 1\n0 0\n";
    for name in ["fp32_copysign.txt", "FP32_copysign_FP32.txt", "mine.txt"] {
        assert!(run(name, text).unwrap_err().contains(name), "{name}");
    }
    for name in
        ["ieee-4-5_maximum_number_ieee-4-5.txt", "fp16_lt_bool.txt", "decimal_convert_fp16.txt"]
    {
        let _ = run(name, text).unwrap();
    }
    let _ = run("README.txt", "Cases that once failed.").unwrap();
}

#[test]
fn flags_bounds_ranges_and_containers_are_heeded() {
    let unflagged = |a: f32, b: f32| (a + b, Flags::NONE);
    let report = audit("fp32 add --fuzz-cases 999 --seed 1", unflagged).unwrap();
    assert_eq!(shrunk(&report.checks()[0])[0].0, Cause::Flags);

    let cut = |a: f64| fault("FP32", "convert", "round up").result([a.to_bits(), 0, 0]) as u32;
    let passes = |options| {
        audit(&format!("fp64 convert to fp32 --fuzz-cases 9999 --seed 1 {options}"), cut)
            .unwrap()
            .passed()
    };
    assert_eq!(
        ["", "--max-ulp 1", "--a 3FF0000000000000-4FF0000000000000"].map(passes),
        [false, true, true]
    );

    let faulty = fault("TF32", "mul", "bit 0");
    let product =
        |a: u32, b: u32| (faulty.result([a >> 13, b >> 13, 0].map(u64::from)) << 13) as u32;
    let report = audit("tf32 mul --container fp32 --fuzz-cases 9999 --seed 1", product).unwrap();
    assert_eq!(shrunk(&report.checks()[0])[0].1.len(), "3F800000 3F800000".len());
}

#[test]
fn a_small_job_runs_every_case() {
    let report = audit("bf16 neg --fuzz 1000", |a: u16| a ^ 0x8000).unwrap();
    assert!(report.passed() && report.checks()[0].is_exhaustive());
}

fn fuzzed_library() -> Scratch {
    Scratch::new().compile("tests/runner/faulty.c", "-shared -fPIC -o faulty.so -lm")
}

#[test]
fn a_library_is_fuzzed_and_its_finding_reproduces() {
    let (scratch, job) = (fuzzed_library(), "--format fp32 --op mul --signature native");
    let run =
        |options: &str| scratch.runner("lib:./faulty.so:product", &format!("{job} {options}"));
    let (out, err) = finished(&mut run("--fuzz 0.05"), 0);
    let seed = err.trim().strip_prefix("runner: fuzzing with ").unwrap();
    assert!(out.contains(&format!("Fuzzed with {seed}.")), "{out}");
    let failed = check(&mut run("--round rtz --no-host-round --fuzz-cases 300000 --threads 2"), 1);
    assert_eq!(failed["fuzz"]["findings"][0]["kind"], "rounding-mode");
    let again = failed["reproduce"].as_str().unwrap().split_once(":product").unwrap().1;
    assert_eq!(check(&mut scratch.runner("lib:./faulty.so:product", again), 1)["cases"], 1);
}

#[cfg(feature = "mpfr")]
#[test]
fn a_program_is_fuzzed_on_decimal_text() {
    let eval = format!(
        "exec:{} eval --format decimal --op convert --to fp16",
        env!("CARGO_BIN_EXE_allbits")
    );
    let job = "--format decimal --op convert --to fp16 --fuzz-cases 2000 --seed 1";
    assert_eq!(check(&mut Scratch::new().runner(&eval, job), 0)["cases"], 2000);
    let failed = check(&mut Scratch::new().runner(&format!("{eval} --round rna"), job), 1);
    let finding = &failed["fuzz"]["findings"][0];
    assert!(
        finding["kind"] == "rounding-mode" && finding["operands"][0].as_str().unwrap().len() <= 8,
        "{finding}"
    );
}

#[test]
fn two_targets_are_hunted_for_differences_that_both_are_allowed() {
    let options = "--target lib:./faulty.so:product --format fp32 --op mul --signature native \
                   --fuzz-cases 5000 --seed 1 --json";
    let scratch = fuzzed_library();
    let compared = |target: &str, more: &str| {
        let (out, _) = finished(&mut scratch.runner(target, &format!("{options} {more}")), 0);
        serde_json::from_str::<Value>(&out).unwrap()["comparisons"][0].take()
    };
    assert_eq!(compared("lib:./faulty.so:product", "")["disagreements"], 0);
    let eval =
        format!("exec:{} eval --format fp32 --op mul --round rna", env!("CARGO_BIN_EXE_allbits"));
    let ties = compared(&format!("{eval} | cut -d' ' -f3"), "--max-ulp 0.5");
    assert!(
        ties["disagreements"].as_u64() > Some(0) && ties["disagreements"] == ties["only_b_right"]
    );
    let result =
        |side: &str| u32::from_str_radix(ties["examples"][0][side].as_str().unwrap(), 16).unwrap();
    assert_eq!(result("a"), result("b") + 1);
}

#[test]
fn a_baseline_holds_for_the_same_seed_and_count() {
    let (scratch, target) = (fuzzed_library(), "lib:./faulty.so:product");
    let job = "--format fp32 --op mul --signature native --round rtz --no-host-round \
        --fuzz-cases 500 --seed 1";
    for options in [job.to_owned(), format!("{job} --target {target}")] {
        let (report, _) = finished(scratch.runner(target, &options).arg("--json"), 1);
        scratch.write("known.json", report);
        finished(&mut scratch.runner(target, &format!("{options} --baseline known.json")), 0);
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_processor_passes_until_it_is_held_to_other_rules() {
    use crate::support::checks_that_ran;
    let options =
        "--target cpu --format tf32,fp64 --op mul,convert --round rup --fuzz-cases 3000 --seed 1";
    let checks = checks_that_ran(&mut command(options), 0);
    assert!(checks.iter().any(|check| check["flags_compared"] == true));
    assert!(checks.iter().all(|check| check["inputs"] == "fuzz" && check["cases"] == 3000));
    let checks =
        checks_that_ran(&mut command(&format!("{options} --ftz --no-daz --expect x86")), 1);
    let failed = checks.iter().find(|check| check["verdict"] == "fail").unwrap();
    assert_eq!(failed["fuzz"]["findings"][0]["kind"], "flush-results");
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_job_that_only_one_of_two_targets_has_is_reported_as_skipped() {
    let options =
        "--target cpu --format fp32 --op mul,copysign --signature native --fuzz-cases 99 --json";
    let (out, _) = finished(&mut fuzzed_library().runner("lib:./faulty.so:product", options), 0);
    let report: Value = serde_json::from_str(&out).unwrap();
    let mut checks = report["checks"].as_array().unwrap().iter();
    assert_eq!(checks.find(|check| check["op"] == "copysign").unwrap()["verdict"], "skipped");
}

#[test]
fn what_cannot_be_fuzzed_is_refused() {
    let refusals = [
        ("file:- --format fp16 --op add --fuzz 1", "cannot be fuzzed"),
        ("cpu --fuzz 1 --inputs all", "--inputs"),
        ("cpu --fuzz 1 --fuzz-cases 1", "--fuzz-cases"),
        ("cpu --fuzz -1", "seconds"),
        ("cpu --fuzz nan", "seconds"),
        ("cpu --fuzz-cases 0", "--fuzz-cases"),
        ("cpu --seed 1", "--fuzz"),
        ("cpu --fuzz 1 --corpus Cargo.toml", "the corpus Cargo.toml"),
        ("cpu --fuzz 1 --probe nothing-like-it", "no probe"),
    ];
    for (options, cause) in refusals {
        refused(&mut command(&format!("--target {options}")), cause);
    }
}
