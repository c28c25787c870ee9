//! Requests that make no sense, or that would check nothing.

use crate::support::{check, command, refused};

#[test]
fn bad_requests_get_a_message_and_exit_2() {
    for (arguments, cause) in [
        ("", "--target"),
        ("--target gpu", "the targets are"),
        ("--target cpu --format fp61", "did you mean fp16"),
        ("--target cpu --op add,mull", "did you mean mul"),
        ("--target cpu --format fp16 --op add --a 10000", "too wide for fp16"),
        ("--target cpu --format fp16 --op add --a 15", "--patterns or --values"),
        ("--target cpu --format fp16 --op add --a 1.5-2", "is not a range"),
        ("--target cpu --format fp16 --op sqrt --b 0", "takes 1 operand"),
        ("--target cpu --format fp64 --op convert --inputs all", "more than 2^60"),
        ("--target cpu --max-ulp nan", "finite number"),
        ("--target cpu --max-ulp -1", "finite number"),
        ("--target cpu --ftz --no-ftz", "cannot be used with"),
        ("--target cpu --vectors . --inputs all", "cannot be used with"),
        ("--target cpu --vectors no/such/folder", "no/such/folder"),
        ("--target cpu --column result=dut", "--column is for"),
        ("--target cpu --round rnz", "no probe"),
        ("--target cpu --saturate", "no probe"),
        ("--target cpu --profile riscv", "no probe"),
        ("--target cpu --probe nothing", "no probe"),
        ("--target file:r --format fp16 --op gelu --tolerance opencl-half", "no bound for it"),
        ("--target exec:cat --format fp16 --op abs --probe cat", "--probe is for"),
        ("--target exec:cat --format fp16 --op abs --profile arm --expect x86", "have to agree"),
    ] {
        refused(&mut command(arguments), cause);
    }
}

#[test]
fn a_profile_to_expect_leaves_the_stated_rules_in_force() {
    let copy = "--target exec:cat --format fp16 --op convert --to fp16 --a 0-FFF --expect x86";
    check(&mut command(copy), 0);
    assert_eq!(check(&mut command(&format!("{copy} --daz")), 1)["mismatches"], 1023);
}

#[cfg(feature = "mpfr")]
#[test]
fn a_stated_job_without_a_vector_set_is_listed() {
    let folder = tempfile::tempdir().unwrap();
    let mut generate = std::process::Command::new(env!("CARGO_BIN_EXE_allbits"));
    generate.args("gen --format e5m2 --op rint --out".split(' ')).arg(folder.path());
    assert!(generate.output().unwrap().status.success());
    let mut replay = command("--target exec:cat --format e5m2 --op rint,sqrt --vectors");
    let (out, _) = crate::support::finished(replay.arg(folder.path()), 1);
    assert!(out.contains("skipped: no vector set has --format e5m2 --op sqrt"), "{out}");
}
