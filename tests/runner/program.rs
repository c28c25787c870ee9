//! `exec:COMMAND`.

use crate::support::{Scratch, check, checks_that_ran, finished, refused};

const EVAL: &str = concat!(
    env!("CARGO_BIN_EXE_allbits"),
    " eval --format $ALLBITS_FORMAT --op $ALLBITS_OP --to $ALLBITS_TO $ALLBITS_RULES"
);
/// On these inputs `cat` is right.
const ABS: &str = "--format fp16 --op abs --a 0-7BFF";

#[test]
fn the_example_passes_in_lines_and_in_binary() {
    let here = Scratch::new().compile("examples/targets/agent.c", "-o agent");
    let cast = "--format fp32 --op convert --to bf16 --a 3F800000-3F912345";
    for form in ["", "--binary", "--binary --processes 2"] {
        let options = format!("{cast} --round rne,rtz {form}");
        let checks = checks_that_ran(&mut here.runner("exec:./agent", &options), 0);
        assert!(checks.len() == 2 && checks.iter().all(|check| check["cases"] == 0x11_2346));
    }
    let unknown_mode = format!("{cast} --round rup");
    refused(&mut here.runner("exec:./agent", &unknown_mode), "status 1 after 0 of 1,048,576");
}

#[test]
fn failures_of_one_program_say_their_operation_and_modes() {
    let always_rtz = "exec:".to_owned() + &EVAL.replace("$ALLBITS_RULES", "--round rtz");
    let options = "--format e5m2 --op add,mul --round rtz,rne,rup,rdn";
    let (report, _) = finished(&mut Scratch::new().runner(&always_rtz, options), 1);
    assert!(report.contains(", add in rne: ") && report.contains(", mul in rne: "), "{report}");
    assert_eq!(report.matches("also fails in rup, rdn\n").count(), 2, "{report}");
}

#[test]
fn a_program_is_told_its_job_and_may_answer_in_any_shape() {
    let here = Scratch::new();
    let shapes = [
        ("", "--format e5m2,e4m3fn --op div,sqrt --round rdn --daz --ftz --profile arm", true),
        ("| cut -d' ' -f3-", "--format e4m3fn --op mul --saturate", true),
        ("| cut -d' ' -f2-", "--format e5m2 --op sqrt", true),
        ("| cut -d' ' -f1,2", "--format fp16 --op convert --to e5m2", false),
        ("| cut -d' ' -f4", "--format e2m1fn --op fma", false),
        ("--container fp32", "--format tf32 --op recip --container fp32", true),
        ("", "--format fp64 --op convert --to i64", true),
        #[cfg(feature = "mpfr")]
        ("", "--format decimal --op convert --to e5m2", true),
    ];
    for (rest, options, has_flags) in shapes {
        let checks = checks_that_ran(&mut here.runner(&format!("exec:{EVAL} {rest}"), options), 0);
        assert!(checks.iter().all(|check| check["flags_compared"] == has_flags), "{options}");
    }
    let no_flags = format!("exec:{EVAL} | sed 's/..$/00/'");
    let failed = check(&mut here.runner(&no_flags, "--format e5m2 --op add"), 1);
    assert_eq!(failed["causes"][0]["kind"], "flags");
}

#[test]
fn the_settings_reach_a_program_that_the_environment_does_not() {
    let here = Scratch::new().compile("examples/targets/agent.c", "-o agent");
    let cast = "--format fp32 --op convert --to bf16 --a 3F800000-3F812345 --round rtz --binary";
    // Like ssh, this joins its arguments into a line for a shell with no environment.
    let remote = r#"exec:remote() { env -i /bin/sh -c "$*"; }; remote"#;
    check(&mut here.runner(&format!("{remote} env $ALLBITS_SETTINGS ./agent"), cast), 0);
    refused(&mut here.runner(&format!("{remote} ./agent"), cast), "status 1");
}

#[test]
fn records_hold_each_operand_and_the_flags() {
    // Seen as answers, the operands a and b are the result a and the flags b.
    let options = "--binary --flags --format e5m2 --op copysign --a 0-7B --b 0-1";
    let failed = check(&mut Scratch::new().runner("exec:cat", options), 1);
    assert_eq!(failed["causes"][0]["kind"], "flags");
    assert_eq!((&failed["cases"], &failed["mismatches"]), (&248.into(), &124.into()));
}

#[test]
fn no_way_of_buffering_deadlocks() {
    let here = Scratch::new();
    for command in ["cat", "tac | tac", "while read x; do echo $x; done", "echo '# hello'; cat"] {
        assert_eq!(check(&mut here.runner(&format!("exec:{command}"), ABS), 0)["cases"], 0x7C00);
    }
}

#[test]
fn misbehaviour_is_an_error_that_names_the_input() {
    let here = Scratch::new();
    let programs = [
        ("true", "", "input 0000: it exited with status 0 after 0 of 31,744 results"),
        ("no-such-program", "", "status 127"),
        ("head -n 256", "", "input 0100: it exited with status 0 after 256"),
        ("head -n 16; kill -s KILL $$", "", "input 0010: it crashed"),
        ("cat; exit 3", "", "batch from 0000 to 7BFF: it exited with status 3"),
        ("cat; echo 0", "", "more than 31,744 results"),
        ("yes 0000", "", "more than 31,744 results"),
        ("sed s/2000/oops/", "", "input 2000: line 8193"),
        ("sed 's/2000/2000 00/'", "", "input 2000: line 8193: 2 field(s)"),
        ("sed 's/.*/& & 00/; s/^2000/2001/'", "", "input 2000: its line for this input has other"),
        ("cat", "--flags", "no flags"),
        ("head -n 3; sleep 100 & sleep 100", "--timeout 0.5", "input 0003: it was silent"),
        ("cat; exec >&-; sleep 100", "--timeout 0.5", "did not exit"),
        ("yes ''", "--timeout 0.2", "no results"),
        ("head -c 5", "--binary", "input 0002: its output ends inside a result"),
        ("cat /dev/zero", "--binary", "more than 31,744 results"),
    ];
    for (command, options, cause) in programs {
        refused(&mut here.runner(&format!("exec:{command}"), &format!("{ABS} {options}")), cause);
        here.assert_deserted();
    }
}

#[test]
fn nothing_outlives_the_runner() {
    let here = Scratch::new();
    finished(&mut here.runner("exec:sleep 100 >/dev/null & cat", ABS), 0);
    here.assert_deserted();
    here.assert_killing_leaves_nothing("exec:sleep 100 & echo hanging >&2; sleep 100", ABS);
}

#[test]
fn a_program_that_never_answers_is_said_to_be_silent() {
    let options = "--format fp16 --op abs --a 0-FF --timeout 0.2";
    refused(&mut Scratch::new().runner("exec:sleep 60", options), "silent for 0.2 s");
}
