//! `--target A --target B`. `tests/cuda` sets the processor beside a GPU.

use serde_json::{Value, json};

use crate::support::{Scratch, exported, finished, refused};

const SQRT: &str = "--format fp16 --op sqrt";

fn comparisons(here: &Scratch, [a, b]: [&str; 2], job: &str, code: i32) -> Value {
    let (out, _) = finished(here.runner(a, job).args(["--target", b, "--json"]), code);
    serde_json::from_str::<Value>(&out).unwrap()["comparisons"].take()
}

#[test]
fn each_disagreement_says_who_is_right() {
    let here = Scratch::new();
    let mut table = exported(&format!("{SQRT} --as raw"));
    // Wrong here alone, wrong alike, wrong in another way, and another NaN.
    for (input, result) in [(0x3C00, 0x3C01), (0x4400, 0), (0x4C00, 1), (0xBC00, 0xFFFF_u16)] {
        table[2 * input..][..2].copy_from_slice(&result.to_le_bytes());
    }
    here.write("a.bin", table);
    let text = String::from_utf8(exported(&format!("{SQRT} --as text"))).unwrap();
    let planted =
        [("4400 4000", "4400 0000"), ("4C00 4400", "4C00 0002"), ("5400 4800", "5400 4801")];
    here.write(
        "b.txt",
        planted.iter().fold(text, |text, (right, wrong)| text.replace(right, wrong)),
    );
    let pair = &comparisons(&here, ["file:a.bin", "file:b.txt"], SQRT, 1)[0];
    let counts = ["cases", "disagreements", "only_a_right", "only_b_right", "neither_right"];
    assert_eq!(counts.map(|key| pair[key].as_u64().unwrap()), [65_536, 3, 1, 1, 1]);
    assert_eq!(
        pair["examples"][0],
        json!({"operands": ["3C00"], "a": "3C01", "b": "3C00", "right": "b"})
    );
    let (out, _) = finished(here.runner("file:a.bin", SQRT).args(["--target", "file:b.txt"]), 1);
    assert!(out.contains("A is right in 1: for 5400, A gives 4800 and B gives 4801"), "{out}");
}

#[test]
fn either_side_can_fail_the_run() {
    let (here, abs) = (Scratch::new(), "--format fp16 --op abs --a 0-FFF");
    assert_eq!(comparisons(&here, ["exec:cat", "exec:cat"], abs, 0)[0]["disagreements"], 0);
    assert_eq!(comparisons(&here, ["exec:cat", "exec:tac"], abs, 1)[0]["only_a_right"], 4096);
    assert_eq!(comparisons(&here, ["exec:tac", "exec:cat"], abs, 1)[0]["only_b_right"], 4096);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_file_meets_each_matching_probe() {
    let here = Scratch::new();
    here.write("up.bin", exported(&format!("{SQRT} --round rup --as raw")));
    let pairs = comparisons(
        &here,
        ["cpu", "file:up.bin"],
        &format!("{SQRT} --no-daz --no-ftz --round rne"),
        1,
    );
    let is_lost =
        |pair: &Value| pair["only_a_right"] == pair["disagreements"] && pair["disagreements"] != 0;
    assert!(pairs.as_array().unwrap().iter().all(is_lost), "{pairs}");
}

#[cfg(target_arch = "x86_64")]
#[test]
fn one_targets_flags_are_not_taken_for_the_others() {
    let here = Scratch::new();
    // The root of 4 is right, but comes with every flag.
    here.write("flags.bin", [0x00, 0x40, 0x1F]);
    let options = format!("{SQRT} --to fp16 --a 0x4400 --flags --target cpu --json");
    let (out, _) = finished(&mut here.runner("file:flags.bin", &options), 1);
    let report: Value = serde_json::from_str(&out).unwrap();
    let checks = report["checks"].as_array().unwrap().iter();
    let failed = checks.filter(|check| check["verdict"] == "fail").map(|check| &check["name"]);
    assert_eq!(failed.collect::<Vec<_>>(), ["A: flags.bin"]);
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let here = Scratch::new();
    here.write("some.txt", "4400 4000\n3C00 3C00\n");
    let mistakes = [
        ("file:some.txt", "--format fp16 --op sqrt --target exec:cat", "in order"),
        ("file:-", "--format fp16 --op sqrt --target exec:cat", "cannot be a pipe"),
        ("cpu", "--format e5m2 --op sqrt --target exec:cat", "no operation in common"),
        ("cpu", "--target cpu --target cpu", "at most two"),
    ];
    for (target, options, cause) in mistakes {
        refused(&mut here.runner(target, options), cause);
    }
}

#[test]
fn a_report_on_two_targets_is_their_baseline() {
    let (here, pair) = (Scratch::new(), ["file:a.bin", "file:b.bin"]);
    let mut table = exported(&format!("{SQRT} --as raw"));
    here.write("a.bin", &table);
    table[0] = 1;
    here.write("b.bin", &table);
    let (saved, _) = finished(here.runner(pair[0], SQRT).args(["--target", pair[1], "--json"]), 1);
    here.write("known.json", saved);
    let held = format!("{SQRT} --baseline known.json");
    comparisons(&here, pair, &held, 0);
    here.write("a.bin", &table);
    comparisons(&here, pair, &held, 1);
}
