//! `--cases N` on each kind of target.

use allbits::float::{Exact, Inputs, Rules, SizedSet, Solver};
use allbits_testkit::planted::{FAULTS, Fault, LATER_FAULTS};

use crate::support::{Scratch, check, checks_that_ran, command, exported, refused};

const JOB: &str = "--format bf16 --op mul --cases 300 --seed 7";

#[test]
fn a_report_names_the_set() {
    let copy = "--target exec:cat --format fp32 --op convert --to fp32 --cases 500 --a 0-FFFFFF";
    let copied = check(&mut command(copy), 0);
    assert_eq!([&copied["inputs"], &copied["coverage"]], ["sized", "500 of 2^32"]);
    assert_eq!(copied["input_set"], "sized2-n500-s1 00000000-00FFFFFF");

    for check in checks_that_ran(&mut command("--target cpu --op mul,sqrt --cases 70000"), 0) {
        let is_small = check["exhaustive"] == true;
        assert_eq!(check["cases"], if is_small { 65536 } else { 70000 }, "{check}");
    }
}

#[test]
fn a_table_has_to_be_of_the_very_set_and_its_failure_comes_back() {
    let (folder, mut table) = (Scratch::new(), exported(&format!("{JOB} --as raw")));
    folder.write("right.bin", &table);
    assert_eq!(check(&mut folder.runner("file:right.bin", JOB), 0)["cases"], 300);
    check(&mut folder.runner("file:right.bin", &JOB.replace('7', "8")), 1);
    refused(&mut folder.runner("file:right.bin", &JOB.replace("300", "301")), "301");

    table[1] ^= 0x40;
    folder.write("wrong.bin", &table);
    let failed = check(&mut folder.runner("file:wrong.bin", JOB), 1);
    let again =
        failed["reproduce"].as_str().unwrap().strip_prefix("runner --target file:wrong.bin");
    assert_eq!(check(&mut folder.runner("file:wrong.bin", again.unwrap()), 1), failed);
}

#[test]
fn lines_have_to_be_all_that_were_asked_for() {
    let folder = Scratch::new();
    folder.write("lines", exported(JOB));
    assert_eq!(check(&mut folder.runner("file:lines", JOB), 0)["inputs"], "sized");
    refused(&mut folder.runner("file:lines", &JOB.replace("300", "400")), "300 of 400");
}

#[test]
fn a_library_and_a_program_side_by_side_get_the_same_cases() {
    let here = Scratch::new().compile("examples/targets/library.c", "-shared -fPIC -o library.so");
    let job = "--format fp32 --op convert --to bf16";
    let program = format!("exec:{} eval {job}", env!("CARGO_BIN_EXE_allbits"));
    let mut both = here.runner("lib:library.so:to_bf16", &format!("{job} --cases 300 --seed 7"));
    let checks = checks_that_ran(both.args(["--target", &program]), 0);
    let sets: Vec<_> = checks.iter().map(|check| check["input_set"].as_str().unwrap()).collect();
    assert_eq!(sets, ["sized1-n300-s7 00000000-FFFFFFFF"; 2]);
}

#[test]
fn a_few_cases_find_a_conversion_that_rounds_twice() {
    let twice = |a: f64| half::f16::from_f32(a as f32).to_bits();
    let report = allbits::audit("fp64 convert to fp16 --cases 32", twice).unwrap();
    assert!(!report.passed() && report.checks()[0].cases == 32);
}

#[test]
fn a_million_cases_catch_the_planted_faults_and_pass_the_mended_units() {
    let is_missed = |fault: &&Fault| {
        let job = fault.job();
        let (inputs, exact) =
            (Inputs::new(job, SizedSet::new(1 << 20, 1)).unwrap(), Exact::new(job).unwrap());
        let (mut solver, mut is_missed) = (Solver::new(&exact, Rules::default()), true);
        inputs.for_each_batch(0..inputs.count(), |_, batch| {
            let answers = solver.solve(batch);
            for index in 0..if is_missed { batch.len() } else { 0 } {
                let operands =
                    [0, 1, 2].map(|at| batch.columns().get(at).map_or(0, |it| it.get(index)));
                let want = answers.get(index).bits;
                assert_eq!(fault.mended().result(operands), want, "{job} {operands:X?}");
                is_missed &= fault.result(operands) == want;
            }
        });
        is_missed
    };
    let missed = FAULTS.iter().chain(LATER_FAULTS).filter(is_missed);
    let missed: Vec<_> = missed.map(|fault| fault.description).collect();
    assert_eq!(missed, ["a subnormal result's sticky bit sees only 40 dropped bits"]);
}

#[test]
fn options_that_contradict_it_are_refused() {
    for (options, cause) in [
        ("--cases 0", "0 is not in 1.."),
        ("--cases 5 --inputs all", "not both"),
        ("--cases 5 --fuzz 1", "cannot be used with"),
        ("--cases 5 --vectors .", "cannot be used with"),
        ("--seed 5", "--cases"),
    ] {
        refused(&mut command(&format!("--target cpu {options}")), cause);
    }
}
