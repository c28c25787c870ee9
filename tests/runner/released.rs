//! What users stored with version 0.1.0 still opens whole. Every digest here is of that version's output.

use std::process::Command;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::{Scratch, check, checks_that_ran, exported, finished, refused};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/0.1.0");
const CAST: &str = "--format fp32 --op convert --to bf16";

/// The options that made each set of values, and the digest of its export.
const VALUES: [(&str, &str); 6] = [
    ("--format e2m1fn --op add", "5fe672a63ad3d076"),
    ("--format e2m1fn --op convert --to e3m2fn", "3866ed217efeee8d"),
    ("--format fp16 --op mul --a 3C01 --b 3C00-3CFF", "9963a4742e6c92f4"),
    ("--format fp32 --op convert --to e2m1fn --inputs edges", "0b5746e034114bcd"),
    ("--format bf16 --op fma --cases 300 --seed 2", "a3bbdf70b7efc967"),
    ("--format fp32 --op div --cases 300 --b 40400000", "83b9ec630f138883"),
];

fn digest(bytes: Vec<u8>) -> String {
    Sha256::digest(bytes)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn with_target() -> Scratch {
    Scratch::new().compile("tests/released/0.1.0/target.c", "-shared -fPIC -o target.so")
}

/// Runs a function of the target against the baseline of that name.
fn against(here: &Scratch, function: &str, baseline: &str, options: &str) -> Command {
    let mut runner = here.runner(&format!("lib:target.so:{function}"), options);
    runner.arg("--baseline").arg(format!("{FOLDER}/baselines/{function}-{baseline}.json"));
    runner
}

#[test]
fn the_sets_and_their_manifest_verify() {
    let mut verify = Command::new(env!("CARGO_BIN_EXE_allbits"));
    verify.arg("verify").arg(format!("{FOLDER}/vectors"));
    verify.args(cfg!(feature = "mpfr").then_some("--mpfr"));
    assert_eq!(finished(&mut verify, 0).0.matches(": ok (").count(), 8);
}

#[test]
fn the_sets_export_under_the_options_that_made_them() {
    for (options, want) in VALUES {
        let mut export = Command::new(env!("CARGO_BIN_EXE_allbits"));
        export
            .args(["export", "--vectors", "vectors"])
            .args(options.split(' '))
            .current_dir(FOLDER);
        assert_eq!(digest(finished(&mut export, 0).0.into_bytes()), want, "{options}");
    }
}

#[test]
fn the_sets_replay() {
    let here = Scratch::new();
    for (job, cases) in [
        ("--format e2m1fn --op add", "all 0-F 0-F"),
        ("--format fp16 --op mul", "all 3C01-3C01 3C00-3CFF"),
        ("--format fp32 --op convert --to e2m1fn", "edges1 00000000-FFFFFFFF"),
        ("--format bf16 --op fma", "sized1-n300-s2 0000-FFFF 0000-FFFF 0000-FFFF"),
        ("--format fp32 --op div", "sized1-n300-s1 00000000-FFFFFFFF 40400000-40400000"),
    ] {
        let program = format!("exec:{} eval {job}", env!("CARGO_BIN_EXE_allbits"));
        let mut replay = here.runner(&program, job);
        assert_eq!(
            check(replay.arg("--vectors").arg(format!("{FOLDER}/vectors")), 0)["input_set"],
            cases
        );
    }
}

#[test]
fn each_baseline_passes_on_the_very_cases_that_it_has() {
    let (here, range) = (with_target(), "--a 3F800000-3F9FFFFF");
    let cast = |function, name, options: &str| (function, name, format!("{CAST} {options}"));
    let mut runs = vec![
        cast("ties_away", "narrowed-edges", "--inputs edges --a 0-3FFFFFFF"),
        cast("ties_away", "whole-edges", &format!("--inputs edges {range}")),
        cast("ties_away", "narrowed-sized", &format!("--cases 300 {range}")),
        cast("ties_away", "fuzz", "--fuzz-cases 3000 --seed 1"),
        cast("ties_away", "narrowed-fuzz", &format!("--fuzz-cases 3000 --seed 1 {range}")),
        ("copies_sign", "default", "--format fp32 --op copysign".to_owned()),
    ];
    for function in ["right", "ties_away"] {
        runs.push(cast(function, "all", range));
        runs.push(cast(function, "edges", "--inputs edges"));
        runs.push(cast(function, "sized", "--cases 300 --seed 2"));
    }
    assert_eq!(runs.len(), std::fs::read_dir(format!("{FOLDER}/baselines")).unwrap().count());
    for (function, name, options) in runs {
        let saved = std::fs::read(format!("{FOLDER}/baselines/{function}-{name}.json")).unwrap();
        let then = &serde_json::from_slice::<Value>(&saved).unwrap()["checks"][0];
        let now = check(&mut against(&here, function, name, &options), 0);
        for key in ["input_set", "cases", "mismatches", "digest"] {
            assert_eq!(now[key], then[key], "{key} of {function}-{name}");
        }
    }
}

#[test]
fn a_baseline_holds_only_its_own_jobs_to_version_1_and_says_so() {
    let here = with_target();
    let options = "--format fp32,fp24 --op convert --to bf16 --inputs edges";
    let checks = checks_that_ran(&mut against(&here, "right", "edges", options), 1);
    let sets: Vec<_> = checks.iter().map(|check| &check["input_set"]).collect();
    assert_eq!(sets, ["edges1 00000000-FFFFFFFF", "edges2 000000-FFFFFF"]);
    let (report, _) =
        finished(&mut against(&here, "right", "edges", &format!("{CAST} --inputs edges")), 0);
    assert!(report.contains("version 1 of the edge cases"), "{report}");
}

#[test]
fn the_corpus_is_replayed() {
    let (here, name) = (with_target(), "fp32_convert_bf16.txt");
    std::fs::create_dir(here.path().join("corpus")).unwrap();
    here.write(
        &format!("corpus/{name}"),
        std::fs::read(format!("{FOLDER}/corpus/{name}")).unwrap(),
    );
    let options = format!("{CAST} --fuzz-cases 1 --seed 1 --corpus corpus");
    let fuzz = &check(&mut here.runner("lib:target.so:ties_away", &options), 1)["fuzz"];
    assert_eq!([&fuzz["replayed"], &fuzz["first_failure"]], [1, 1]);
}

#[test]
fn a_table_of_results_needs_its_version_named_and_its_command_names_it() {
    let (here, job) = (Scratch::new(), "--format fp32 --op convert --to e2m1fn");
    let packed = std::fs::read(format!("{FOLDER}/table.bin.zst")).unwrap();
    let mut table = zstd::decode_all(&packed[..]).unwrap();
    here.write("table.bin", &table);
    let run = |options: &str| here.runner("file:table.bin", &format!("{job} {options}"));
    refused(&mut run("--inputs edges"), "give --inputs edges1");
    here.write("right.json", finished(&mut run("--inputs edges1 --json"), 0).0);

    table[0] ^= 1;
    here.write("table.bin", &table);
    for options in ["--inputs edges1", "--inputs edges --baseline right.json"] {
        let failed = check(&mut run(options), 1);
        let again =
            failed["reproduce"].as_str().unwrap().strip_prefix("runner --target file:table.bin");
        assert_eq!(
            check(&mut here.runner("file:table.bin", again.unwrap()), 1)["digest"],
            failed["digest"]
        );
    }
}

#[test]
fn version_1_of_each_set_is_what_it_was() {
    for (options, want) in [
        ("--format bf16 --op div", "aa3bf65a2e7bdf4a"),
        ("--format fp32 --op fma --c 3F800000", "17ae16a972d9d6db"),
        ("--format fp32 --op sqrt", "1043be3b261ef912"),
        ("--format fp64 --op convert --to e5m2", "aadf574864af21cb"),
        ("--format i32 --op convert --to e5m2", "6e1be552ca0946d0"),
        ("--format e4m3fn --op dot", "542e9b378ae4b766"),
        ("--format tf32 --op mul --cases 100000 --seed 3", "21b4e576e3b36473"),
        ("--format fp32 --op add --cases 100000 --a 3F800000-3FFFFFFF", "b60f3ddbde216477"),
        (
            "--format fp64 --op convert --to fp16 --cases 100000 --a 3FF0000000000000-4000000000000000",
            "e7641a6f8561f8af",
        ),
    ] {
        assert_eq!(digest(exported(&format!("{options} --inputs edges1"))), want, "{options}");
    }
}
