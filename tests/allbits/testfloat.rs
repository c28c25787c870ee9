//! `allbits testfloat`. `bench/testfloat.py` compares it with the real programs.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::Child;

use allbits_float::{Format, Job, Op};
use allbits_vectors::cases::TestFloatReader;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Run, allbits, command, run};

fn generate(arguments: &str) -> String {
    allbits(&format!("testfloat gen {arguments}")).text()
}

fn verify(arguments: &str, lines: impl AsRef<[u8]>) -> Run {
    run(&mut command(&format!("testfloat ver {arguments}")), lines)
}

#[track_caller]
fn tells_apart(arguments: &str, right: &str, wrong: &str) {
    assert!(
        verify(&format!("{arguments} -n 1"), right)
            .text()
            .starts_with("In 1 tests, no errors found in ")
    );
    assert_eq!(verify(arguments, wrong).found_fault().matches("=>").count(), 1);
}

#[test]
fn each_name_and_option_has_its_meaning() {
    // The arguments, the operands, then a right answer and the one that a mix-up would give.
    for (arguments, operands, right, wrong) in [
        ("f16_add", "3C00 1000", "3C00 01", "3C01 01"),
        ("-rnear_maxMag f16_add", "3C00 1000", "3C01 01", "3C00 01"),
        ("-rnear_minMag f16_add", "3C01 1000", "3C01 01", "3C02 01"),
        ("f16_add -rmax", "3C00 0001", "3C01 01", "3C00 01"),
        ("rmin f16_sub", "BC00 0001", "BC01 01", "BC00 01"),
        ("-rmax -rminmag f16_add", "3C00 13FF", "3C00 01", "3C01 01"),
        ("--rodd f16_add", "3C00 0001", "3C01 01", "3C00 01"),
        ("-rodd -rnear_even -precision32 f16_add", "3C00 0001", "3C00 01", "3C01 01"),
        ("--round=rup bf16_add", "3F80 0001", "3F81 01", "3F80 01"),
        ("f16_mulAdd", "3E00 3C03 0001", "3E05 01", "3E04 01"),
        ("f16_rem", "4200 4000", "BC00 00", "3C00 00"),
        ("f32_to_f16", "387FF000", "0400 01", "0400 03"),
        ("-tininessbefore f32_to_f16", "387FF000", "0400 03", "0400 01"),
        ("-profile arm f32_to_f16", "387FF000", "0400 03", "0400 01"),
        ("-tininessafter --profile arm f32_to_f16", "387FF000", "0400 01", "0400 03"),
        ("f16_roundToInt", "3E00", "4000 00", "4000 01"),
        ("-exact f16_roundToInt", "3E00", "4000 01", "4000 00"),
        ("-exact -notexact f16_to_ui32", "3E00", "00000002 00", "00000002 01"),
        ("-exact f16_to_i32_r_minMag", "3E00", "00000001 01", "00000002 01"),
        ("f16_eq", "7E00 3C00", "0 00", "0 10"),
        ("f16_eq_signaling", "7E00 3C00", "0 10", "0 00"),
        ("f16_le", "3C00 7E00", "0 10", "0 00"),
        ("f16_le_quiet", "3C00 7E00", "0 00", "0 10"),
        ("f16_le_quiet", "8000 0000", "1 00", "0 00"),
        ("f16_lt_quiet", "3C00 7D00", "0 10", "0 00"),
        ("f16_lt_quiet", "8000 0000", "0 00", "1 00"),
        ("e4m3fn_lt_quiet", "7F 00", "0 00", "0 10"),
        ("-ftz f16_mul", "0400 3800", "0000 03", "0200 00"),
        ("--daz f16_mul", "0200 4000", "0000 00", "0400 00"),
        ("-saturate f32_to_e4m3fn", "7F000000", "7E 05", "7F 05"),
        ("float8_e5m2_minimum_number", "7E 3C", "3C 00", "7E 00"),
        ("ieee-6-9_add", "3E00 3E00", "4000 00", "4200 00"),
        ("bf16_mul_to_f32", "3F81 3F81", "3F820200 00", "3F820000 01"),
        ("tf32_add -container fp32", "3F800000 3F800000", "40000000 00", "40000001 00"),
        ("bf16_exp", "3F80", "402E 01", "402D 01"),
    ] {
        tells_apart(arguments, &format!("{operands} {right}\n"), &format!("{operands} {wrong}\n"));
    }
}

#[test]
fn nans_and_invalid_integers_are_as_free_as_testfloat_leaves_them() {
    for (arguments, operands, right, wrong) in [
        ("f16_sqrt", "BC00", "7E55 10", "7D55 10"),
        ("f16_sqrt", "BC00", "7E55 10", "7E55 00"),
        ("f16_sqrt -checkInvInts", "BC00", "7E55 10", "7C00 10"),
        ("f16_sqrt -checkNaNs", "BC00", "FE00 10", "7E00 10"),
        ("f16_sqrt -checkAll -profile riscv", "BC00", "7E00 10", "FE00 10"),
        ("e4m3fn_sqrt -checkNaNs", "B8", "7F 10", "FF 10"),
        ("f16_mulAdd", "0000 7C00 7E00", "7E00 10", "7E00 00"),
        ("f16_mulAdd -checkNaNs", "0000 7C00 7C01", "FE00 10", "7E01 10"),
        ("f16_mulAdd -profile x86", "0000 7C00 7E00", "7E00 00", "7E00 10"),
        ("f16_to_i32", "7C00", "7FFFFFFF 10", "00000000 10"),
        ("f16_to_i32 -checkNaNs", "7E00", "00000000 10", "00000001 10"),
        ("f16_to_ui64", "BC00", "0000000000000000 10", "8000000000000000 10"),
        ("f16_to_i32 -checkInvInts", "7C00", "80000000 10", "7FFFFFFF 10"),
        ("f16_to_i32 -checkAll -profile riscv", "7E00", "7FFFFFFF 10", "80000000 10"),
        ("f16_to_i32 -saturate", "7C00", "7FFFFFFF 10", "80000000 10"),
        ("f32_to_e2m1fn", "7FC00000", "7 10", "7 00"),
    ] {
        tells_apart(arguments, &format!("{operands} {right}\n"), &format!("{operands} {wrong}\n"));
    }
}

#[test]
fn the_lines_are_those_of_eval_for_every_operation_and_format() {
    let ops = Op::ALL.iter().filter(|&&op| op != Op::Convert).map(|&op| (Format::BF16, op, None));
    let formats = Format::TABLE
        .iter()
        .map(|row| row.format)
        .filter(|format| matches!(format, Format::Float(_) | Format::Integer { .. }));
    let conversions = formats.flat_map(|format| {
        [(format, Op::Convert, Some(Format::FP16)), (Format::FP32, Op::Convert, Some(format))]
    });
    for (format, op, to) in ops.chain(conversions) {
        if cfg!(not(feature = "mpfr")) && op > Op::Classify {
            continue;
        }
        let (name, to) = match to {
            Some(to) => (format!("{format}_to_{to}"), format!("--to {to}")),
            None => (format!("{format}_{op}"), String::new()),
        };
        let arguments = format!("{name} -n 300 -rmin -exact -profile riscv -checkAll");
        let lines = generate(&arguments);
        let operands: Vec<_> =
            lines.lines().filter_map(|line| line.rsplitn(3, ' ').last()).collect();
        let eval = format!("eval --format {format} --op {op} {to} --round rdn --profile riscv");
        assert_eq!(run(&mut command(&eval), operands.join("\n")).text(), lines, "{name}");
        assert!(verify(&arguments, lines).text().starts_with("In 300 tests, no errors"), "{name}");
    }
}

#[test]
fn levels_are_as_large_as_testfloats() {
    for (arguments, count, width) in [
        ("f16_sqrt", 408, 12),
        ("-level 2 f16_to_f32", 2448, 16),
        ("bf16_to_f32", 600, 16),
        ("f32_to_bf16 -level2", 8800, 16),
        ("f64_to_f16", 768, 24),
        ("ui64_to_f16", 756, 24),
        ("f16_add", 46_464, 17),
        ("f16_lt -level 2", 1_254_528, 14),
        ("f16_mulAdd -n 5", 5, 22),
        ("e5m2_sqrt -n 1000", 1000, 8),
        ("f16", 408, 4),
        ("i32 1", 372, 8),
        ("f64", 768, 16),
        ("f16 2", 46_464, 9),
        ("-n 70 f32 3", 70, 26),
        ("tf32 2 -container fp32 -n 3", 3, 17),
    ] {
        let lines = generate(arguments);
        assert_eq!(lines.lines().count(), count, "{arguments}");
        assert!(lines.lines().all(|line| line.len() == width), "{arguments}");
    }
    for all in ["e4m3fn_mul -level 2", "e4m3fn 2 -level 2", "f16_sqrt -n 65536"] {
        let lines = generate(all);
        assert_eq!(
            (lines.lines().count(), HashSet::<_>::from_iter(lines.lines()).len()),
            (65536, 65536)
        );
    }
}

#[test]
fn operands_alone_repeat_only_when_there_are_no_others() {
    for (arguments, count, distinct) in [
        ("f16", 408, 408),
        ("f64", 768, 768),
        ("f32 2", 46_464, 46_464),
        ("e5m2 -n 255", 255, 255),
        ("e5m2 -n 2000", 2000, 256),
        ("e5m2 2 -n 65537", 65_537, 65_536),
    ] {
        let lines = generate(arguments);
        let counts = (lines.lines().count(), HashSet::<_>::from_iter(lines.lines()).len());
        assert_eq!(counts, (count, distinct), "{arguments}");
    }
}

#[test]
fn a_seed_repeats_its_cases_and_a_prefix_comes_first() {
    let usual = generate("f16_div");
    assert_eq!(generate("-seed 1 f16_div -prefix -rmin"), format!("-rmin\n{usual}"));
    assert_ne!(generate("-seed 2 f16_div"), usual);
}

#[test]
fn errors_are_worded_as_testfloat_words_them() {
    let report = |arguments, lines: &str| verify(arguments, lines).found_fault();
    assert_eq!(
        report("f16_mul -rmax", "3C00 3C00 3C00 00\n3C00 8001 7BFF 15\n"),
        "Errors found in f16_mul, rounding max, tininess after rounding:\n\
         +0F.000  -00.001  => +1E.3FF v.o.x  expected -00.001 .....\n"
    );
    assert_eq!(
        report("f32_mulAdd", "3F800000 3F800000 00000000 00000000 0A\n")
            .lines()
            .skip(1)
            .collect::<Vec<_>>(),
        ["+7F.000000  +7F.000000  +00.000000", "\t=> +00.000000 .i.u.  expected +7F.000000 ....."]
    );
    assert_eq!(
        report("bf16_to_i32", "3F80 00000002 00\n"),
        "Errors found in bf16_to_i32, rounding near_even, not exact:\n\
         +7F.00  => 00000002 .....  expected 00000001 .....\n"
    );
}

#[test]
fn errors_are_limited_and_their_cause_is_named() {
    let lines = generate("bf16_mul -rminMag");
    let (few, all) = (verify("bf16_mul", &lines), verify("bf16_mul -errors 0", &lines));
    assert!(few.stderr().contains("; 20 errors found.\n"), "{}", few.stderr());
    assert!(few.stderr().contains("-errors 0") && !all.stderr().contains("-errors 0"));
    assert!(all.stderr().contains("46464 tests performed; "), "{}", all.stderr());
    assert!(all.stderr().contains("right results under --round rtz"), "{}", all.stderr());
    assert_eq!(few.found_fault().lines().count(), 21);
    let right = generate("bf16_mul");
    let wrong = lines.lines().zip(right.lines()).filter(|(one, other)| one != other).count();
    assert_eq!(all.found_fault().lines().count(), wrong + 1);
    assert_eq!(verify("bf16_mul -errors 3", &lines).found_fault().lines().count(), 4);
}

#[test]
fn a_mix_up_of_options_is_named() {
    for (written, checked, cause) in [
        ("f16_to_i32 -exact", "f16_to_i32", "20 have the right flags for -exact"),
        ("f16_le", "f16_le_quiet", "20 have the right flags for le"),
        ("f16_to_i32", "f16_to_i32 -exact", "never raises inexact"),
        ("f16_div -profile ieee", "f16_div -checkNaNs", "under --round rne --profile ieee"),
        ("bf16_mul -ftz", "bf16_mul", "under --round rne --ftz"),
        ("f16_to_i32 -profile riscv", "f16_to_i32 -checkAll", "the invalid integers of riscv"),
    ] {
        let checked = verify(checked, generate(written));
        assert!(checked.stderr().contains(cause), "{written}: {}", checked.stderr());
        checked.found_fault();
    }
}

#[test]
fn no_options_are_offered_that_would_leave_errors() {
    let lines = generate("f16_add -rmax -n 5000") + "7C01 3C00 7C01 10\n";
    let report = verify("f16_add -errors 0", lines).stderr();
    assert!(
        report.contains("signalling NaN for a quiet one") && report.contains("(rup)"),
        "{report}"
    );
    assert!(!report.contains("right results under"), "{report}");
}

#[test]
fn a_dead_or_stuck_simulator_does_not_pass() {
    let lines = generate("f16_mul");
    let first = |count| lines.split_inclusive('\n').take(count).collect::<String>();
    verify("f16_mul", &lines).text();
    verify("f16_mul -n 100", first(100)).text();
    verify("f16_mul", first(100)).fails("add -n 100");
    verify("f16_mul", lines.clone() + &first(1)).fails("add -n 46465");
    verify("f16_mul -forever", &lines).fails("give -n 46464");
    verify("f16_mul", first(1).repeat(1_254_528)).fails("mostly repeats, with only 1 distinct");
    verify("f16_mul -level 2", lines.repeat(27)).fails("mostly repeats");
    verify("f16_mul -n 1000", first(400).repeat(3)).fails("mostly repeats");
    verify("f16_mul", first(46_000) + &first(1).repeat(464)).fails("464 times in a row");
    let mut all: Vec<_> = generate("e5m2_sqrt").lines().map(str::to_owned).collect();
    all[200] = all[7].clone();
    verify("e5m2_sqrt", all.join("\n")).fails("only 255 came");
    // A long run of a small function has to repeat its cases.
    verify("e4m3fn_sqrt -n 5000", generate("e4m3fn_sqrt -n 5000")).text();
}

#[test]
fn no_damaged_line_passes() {
    let (line, many) = ("3C00 3C00 4000 00", "3C00 3C00 4000 00\n".repeat(600));
    let cut = (1..line.len()).flat_map(|at| [&line[..at], &line[at..]]);
    let others =
        ["xxxx xxxx xxxx xx", "a b result flags", "#C00 3C00 4000 00", "3C00 3C00 4000 20"];
    for damaged in cut.chain(others).chain(["3C00 3C00 4000 00 00", "3C00 3C00 04000 00"]) {
        verify("f16_add", format!("{damaged}\n{many}")).fails("line 1: ");
        verify("f16_add", format!("{many}{damaged}")).fails("line 601: ");
    }
    // Enough short lines for the quick reader to meet them first.
    let lines = "3C00 3C00 4000 00\n".repeat(14_563) + &"3C00 3C00 4000 0\n".repeat(40_000);
    verify("f16_add", lines).fails("line 14564: ");
    for nothing in ["", "\n\n"] {
        verify("f16_add", nothing).fails("nothing was checked");
    }
    verify("f16_add -level 1", &many).fails("ends after 600 of 46464 cases");
    verify("f16_add -n 601", &many).fails("ends after 600 of 601 cases");
    let loose = "3c00 3c00 4000 00\r\n3C00  3C00\t4000 00";
    assert!(verify("f16_add -n 2", loose).text().contains("In 2 "));
}

#[test]
fn a_read_may_end_anywhere() {
    let job = Job::new(Format::FP16, Op::Add, None).unwrap();
    let text = generate("f16_add -n 520");
    let (first, rest) = text.as_bytes().split_at(18);
    for split in 1..rest.len() {
        let (some, others) = rest.split_at(split);
        let mut lines =
            TestFloatReader::new(first.chain(some).chain(others), job, Default::default()).unwrap();
        let mut results = Vec::new();
        while lines.read().unwrap() {
            results.extend_from_slice(lines.cases().results.narrow());
        }
        let written = text.lines().map(|line| u32::from_str_radix(&line[10..14], 16).unwrap());
        assert!(results.into_iter().eq(written), "{split}");
    }
}

#[test]
fn wrong_arguments_get_their_remedy() {
    for (arguments, remedy) in [
        ("gen -rmin", "a function is needed"),
        ("ver f16", "a function is needed"),
        ("ver", "a function is needed"),
        ("gen f16_muladdd", "did you mean fma?"),
        ("gen e4m3_add", "e4m3fn"),
        ("gen f16_to_f128", "no format is wider than f64"),
        ("gen f64_add", "conversions"),
        ("gen i32 2", "one operand"),
        ("gen f16_add_r_minMag", "only a conversion to an integer"),
        ("gen decimal_to_f16", "decimal text"),
        ("gen f16_add -rnearest", "unknown option -rnearest"),
        ("gen f16_add -level 3", "1 or 2"),
        ("gen f16_add -n 0", "at least 1"),
        ("gen f16_add -n", "needs a value"),
        ("gen f16_add --ftz=no", "takes no value"),
        ("ver f16_add -errors many", "whole number"),
    ] {
        allbits(&format!("testfloat {arguments}")).fails(remedy);
    }
    for asking in ["gen -help", "ver -h", "ver f16_add --help"] {
        assert!(allbits(&format!("testfloat {asking}")).text().contains("-rnear_maxMag"));
    }
}

fn terminate(child: &Child) {
    kill_process(Pid::from_child(child), Signal::TERM).unwrap();
}

#[test]
fn an_endless_run_reports_as_it_goes_and_ends_on_a_signal() {
    let mut checker = command("testfloat ver f16_add").spawn().unwrap();
    let mut simulator = checker.stdin.take().unwrap();
    simulator.write_all(b"3C00 3C00 4001 00\n3C00 3C").unwrap();
    let mut report = BufReader::new(checker.stdout.take().unwrap()).lines();
    assert!(report.nth(1).unwrap().unwrap().contains("=> +10.001"));
    terminate(&checker);
    assert_eq!(checker.wait().unwrap().code(), Some(1));

    let mut writer = command("testfloat gen e5m2_add -forever").spawn().unwrap();
    let (mut output, mut lines) = (writer.stdout.take().unwrap(), vec![0; 3 << 20]);
    output.read_exact(&mut lines).unwrap();
    terminate(&writer);
    output.read_to_end(&mut lines).unwrap();
    assert!(writer.wait().unwrap().success());
    assert!(verify("e5m2_add -n 262144", lines).text().contains("no errors"));
}

#[test]
fn a_signal_is_a_pass_only_for_an_endless_run() {
    for (arguments, code) in [("f16_add", 2), ("f16_add -forever", 0)] {
        let mut checker = command(&format!("testfloat ver {arguments}")).spawn().unwrap();
        let mut simulator = checker.stdin.take().unwrap();
        // More than a pipe holds, so that some have been checked.
        simulator.write_all(generate("f16_add -n 200000").as_bytes()).unwrap();
        terminate(&checker);
        assert_eq!(checker.wait().unwrap().code(), Some(code), "{arguments}");
    }
}
