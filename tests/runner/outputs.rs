//! No output replaces a file that the audit needs.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::shards::{CAST, merge, narrowing};
use crate::support::{Scratch, finished, refused};

const ABS: &str = "--format fp16 --op abs --a 0-FF";

/// Names a file for each output in turn: as it is, through a symbolic link and through a hard one.
#[track_caller]
fn assert_spared(here: &Scratch, runner: impl Fn() -> Command, file: &str, role: &str) {
    let [path, soft, hard] = [file, "soft", "hard"].map(|name| here.path().join(name));
    let before = fs::read(&path).unwrap();
    symlink(&path, &soft).and(fs::hard_link(&path, &hard)).unwrap();
    for (option, name) in [("--junit", file), ("--html", "soft"), ("--csv", "hard")] {
        refused(runner().args([option, name]), &format!("{name} is {role}"));
    }
    let appending = File::options().append(true).open(&path).unwrap();
    refused(runner().stdout(appending), "stdout");
    assert!(fs::read(&path).unwrap() == before);
    fs::remove_file(soft).and(fs::remove_file(hard)).unwrap();
}

#[test]
fn the_baseline_and_redirected_stdin_are_spared() {
    let here = Scratch::new();
    here.write("known", finished(here.runner("exec:cat", ABS).arg("--json"), 0).0);
    let known = || here.runner("exec:cat", &format!("{ABS} --baseline known"));
    assert_spared(&here, known, "known", "the baseline");

    here.write("lines", "0001 0001\n");
    let piped = || {
        let mut runner = here.runner("file:-", "--format fp16 --op abs");
        runner.stdin(File::open(here.path().join("lines")).unwrap());
        runner
    };
    assert_spared(&here, piped, "lines", "read as stdin");
}

#[test]
fn the_files_of_each_kind_of_target_are_spared() {
    let linked = "-Wl,--no-as-needed ./n.so";
    let here = narrowing("").compile("examples/targets/agent.c", &format!("-o agent {linked}"));
    let here = here.compile("tests/runner/faulty.c", &format!("-shared -fPIC -o f.so {linked}"));
    ["script", "my script", "image"].into_iter().for_each(|name| here.write(name, "cat"));
    here.write("lines", "0001 0001\n");
    let command = "named in the target's command";
    let targets = [
        ("exec:sh script", "", "script", command),
        ("exec:true; sh 'my script'", "", "my script", command),
        ("exec:./agent", "", "agent", "the target"),
        ("exec:cat", "--depends image", "image", "the target"),
        ("lib:f.so:neg", "", "f.so", "the target"),
        ("file:lines", "", "lines", "the target"),
        #[cfg(target_env = "gnu")]
        ("exec:./agent", "", "n.so", "a part of the target"),
        #[cfg(target_env = "gnu")]
        ("lib:f.so:neg", "", "n.so", "a part of the target"),
    ];
    for (target, more, file, role) in targets {
        assert_spared(&here, || here.runner(target, &format!("{ABS} {more}")), file, role);
    }
    // An empty file would pass for a new checkpoint.
    here.write("image", "");
    let saved = format!("{ABS} --depends image --checkpoint image");
    refused(&mut here.runner("exec:cat", &saved), "image is the target");
}

#[test]
fn a_corpus_is_spared_with_the_files_that_the_run_may_add() {
    let here = narrowing("");
    let options = format!("{CAST} --fuzz-cases 500 --seed 1 --corpus found");
    let (fuzz, file) =
        (|| here.runner("lib:n.so:truncates", &options), "found/fp32_convert_bf16.txt");
    fs::create_dir(here.path().join("found")).unwrap();
    refused(fuzz().args(["--csv", file]), "a file of the corpus");
    finished(fuzz().args(["--junit", "found/report.txt"]), 1);
    assert_spared(&here, fuzz, file, "a file of the corpus");
}

#[cfg(feature = "mpfr")]
#[test]
fn vector_sets_are_spared_by_an_audit_and_by_its_merge() {
    let here = Scratch::new();
    let mut generate = Command::new(env!("CARGO_BIN_EXE_allbits"));
    generate.args("gen --format e5m2 --op abs,convert --out sets".split(' '));
    finished(generate.current_dir(here.path()), 0);
    let replay = || here.runner("exec:cat", "--format e5m2 --op abs --vectors sets");
    assert_spared(&here, replay, "sets/e5m2-abs.abv", "a vector set");
    assert_spared(&here, replay, "sets/manifest.csv", "the manifest");

    here.write("0.json", finished(replay().args(["--json", "--shard", "0/1"]), 1).0);
    assert_spared(&here, || merge(&here, "0.json --out all"), "sets/e5m2-abs.abv", "a vector set");
}

#[test]
fn a_merge_spares_its_shards_and_what_they_were_made_from() {
    let here = Scratch::new();
    let shard = finished(&mut here.runner("exec:cat", &format!("{ABS} --json --shard 0/1")), 0).0;
    here.write("0.json", shard);
    assert_spared(&here, || merge(&here, ". --out all"), "0.json", "a shard");

    let report = finished(here.runner("exec:cat", ABS).arg("--json"), 0).0;
    for (file, text, outputs) in
        [("known", &*report, "all --junit known"), ("notes", "mine", "notes")]
    {
        here.write(file, text);
        refused(&mut merge(&here, &format!("0.json --out {outputs}")), "add --force");
        assert_eq!(here.read(file), text);
        finished(&mut merge(&here, &format!("0.json --out {outputs} --force")), 0);
    }

    here.write("lines", "0001 0001\n");
    let lines = "--format fp16 --op abs --json --shard 0/1";
    here.write("0.json", finished(&mut here.runner("file:lines", lines), 0).0);
    assert_spared(&here, || merge(&here, "0.json --out all"), "lines", "the target");
}
