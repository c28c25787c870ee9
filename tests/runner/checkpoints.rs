//! `--checkpoint`.

use std::process::{Command, Stdio};
use std::time::Duration;

use crate::shards::{CAST, merge, narrowing, unmerged, without_note};
use crate::support::{Scratch, finished, refused};

fn slowly(here: &Scratch, more: &str) -> Command {
    let options = format!("{CAST} --batch --a 3F000000-3FBFFFFF --json --threads 2 {more}");
    here.runner("lib:n.so:slowly", &options)
}

/// Kills a run a little after it has saved some work. Returns false if it finishes first.
fn kill_after_saving(here: &Scratch, command: &mut Command, delay: u64) -> bool {
    let saved = || std::fs::read(here.path().join("state")).ok();
    let out = std::fs::File::create(here.path().join("out")).unwrap();
    let (mut last, mut run) = (saved(), command.stdout(out).stderr(Stdio::null()).spawn().unwrap());
    // A new checkpoint is first saved with no work in it.
    let mut changes = 1 + u32::from(last.is_none());
    while changes > 0 {
        if run.try_wait().unwrap().is_some() {
            return false;
        }
        std::thread::sleep(Duration::from_millis(2));
        let now = saved();
        changes -= u32::from(now.is_some() && now != std::mem::replace(&mut last, now.clone()));
    }
    std::thread::sleep(Duration::from_millis(delay));
    run.kill().unwrap();
    run.wait().unwrap();
    saved().is_some()
}

#[test]
fn a_run_that_is_killed_again_and_again_ends_in_the_same_report() {
    let here = narrowing("");
    let forms = "--csv-rows 999 --csv one.csv --html one.html --junit one.xml";
    let single = finished(&mut slowly(&here, forms), 1).0;
    assert!(single.contains("(rtz), where"), "its diagnosis takes further passes");
    let persist = |more: &str| {
        let mut command = slowly(&here, &format!("--csv-rows 999 --checkpoint state {more}"));
        let kills =
            (0..500).take_while(|kill| kill_after_saving(&here, &mut command, kill * 37 % 50));
        // No run gets to its end without the work of those before it.
        assert!((1..500).contains(&kills.count()));
        assert!(!here.path().join("state").exists());
        here.read("out")
    };
    let unresumed = |report: String| without_note(&report, "This audit was resumed");
    assert_eq!(unresumed(persist("--csv all.csv --html all.html --junit all.xml")), single);
    assert!(here.read("all.csv") == here.read("one.csv"));
    assert!(unresumed(here.read("all.html")) == here.read("one.html"));
    assert!(unresumed(here.read("all.xml")) == here.read("one.xml"));

    (0..2).for_each(|index| {
        here.write(&format!("{index}.json"), persist(&format!("--shard {index}/2")))
    });
    let merged = finished(&mut merge(&here, ". --out all.out --json --csv all.csv"), 1).0;
    assert_eq!(unmerged(&merged), single);
    assert!(here.read("all.csv") == here.read("one.csv"));
}

#[test]
fn only_the_same_audit_of_the_same_target_goes_on_from_a_checkpoint() {
    let here = narrowing("");
    assert!(kill_after_saving(&here, &mut slowly(&here, "--checkpoint state"), 0));
    let state = std::fs::read(here.path().join("state")).unwrap();
    refused(&mut slowly(&here, "--checkpoint state --max-ulp 1"), "--max-ulp is `not given` in it");
    refused(&mut slowly(&here, "--checkpoint state --shard 0/2"), "--shard is");
    refused(&mut slowly(&here, "--checkpoint state --host-ftz"), "description");
    here.write("short", &state[..state.len() - 1]);
    refused(&mut slowly(&here, "--checkpoint short"), "short: it is damaged");
    let hash = allbits::vectors::hash::hash_of(b"another layout");
    here.write("older", format!("allbits checkpoint\n{hash}another layout"));
    refused(&mut slowly(&here, "--checkpoint older"), "another version of allbits wrote it");
    here.write("notes", "of something else");
    refused(&mut slowly(&here, "--checkpoint notes"), "is no checkpoint");
    refused(&mut slowly(&here, "--checkpoint nowhere/state"), "cannot write");
    refused(&mut slowly(&here, "--checkpoint new --html new"), "is the checkpoint");
    if cfg!(target_os = "linux") {
        let report = std::fs::File::create(here.path().join("new")).unwrap();
        refused(slowly(&here, "--checkpoint new").stdout(report), "where stdout goes");
    }

    let rebuilt = narrowing(" -DALSO_WRONG=0x3F000001");
    std::fs::copy(rebuilt.path().join("n.so"), here.path().join("n.so")).unwrap();
    refused(&mut slowly(&here, "--checkpoint state"), "the hash of n.so");
    assert_eq!(std::fs::read(here.path().join("state")).unwrap(), state);
}

#[test]
fn a_change_behind_a_script_is_not_resumed_over() {
    let here = Scratch::new();
    here.write("outer", "sh inner");
    let job = "--format fp16 --op abs --a 0-7BFF --round rne,rtz,rup,rdn,rna --checkpoint state";
    let run = |file| here.runner("exec:sh outer", &format!("{job} --depends {file}"));
    // The pre-pass still sees a broad change in a file that --depends does not name.
    let changes = [
        ("inner", "sed s/0123/0124/", "the hash of inner"),
        ("outer", "tr 7 6", "results or the cases have changed"),
    ];
    for (file, changed, cause) in changes {
        here.write("inner", "sleep 0.1; cat");
        assert!(kill_after_saving(&here, &mut run(file), 0));
        here.write("inner", changed);
        refused(&mut run(file), cause);
        std::fs::remove_file(here.path().join("state")).unwrap();
    }
}

#[cfg(target_env = "gnu")]
#[test]
fn a_program_is_known_by_its_libraries_and_not_by_its_log() {
    let linked = "-o agent -Wl,--no-as-needed ./n.so";
    let here = narrowing("").compile("examples/targets/agent.c", linked);
    let options = format!("{CAST} --a 3F800000 --round rne,rtz,rne,rtz,rne --checkpoint state");
    let options = format!("{options} --depends agent");
    let run = || here.runner("exec:sleep 0.1; echo run >> log; ./agent", &options);
    assert!(kill_after_saving(&here, &mut run(), 0));
    let state = std::fs::read(here.path().join("state")).unwrap();
    let (report, messages) = finished(&mut run(), 0);
    assert!(messages.contains("resuming from state") && report.contains("was resumed"), "{report}");
    here.write("state", state);
    std::fs::copy(narrowing(" -DALSO_WRONG=1").path().join("n.so"), here.path().join("n.so"))
        .unwrap();
    refused(&mut run(), "the hash of n.so");
}
