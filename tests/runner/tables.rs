//! Tables of results: which column is judged, how numbers are read, and that no line is lost.

use serde_json::Value;

use crate::support::{Scratch, check, checks_that_ran, command, exported, finished, refused};

const ADD: &str = "--format fp16 --op add";
const SQRT: &str = "--format fp16 --op sqrt";

fn with_file(text: impl AsRef<[u8]>) -> Scratch {
    let here = Scratch::new();
    here.write("r", text);
    here
}

#[track_caller]
fn audit(text: impl AsRef<[u8]>, options: &str, code: i32) -> Value {
    check(&mut with_file(text).runner("file:r", options), code)
}

#[track_caller]
fn report(text: &str, options: &str, code: i32) -> String {
    finished(&mut with_file(text).runner("file:r", options), code).0
}

#[track_caller]
fn assert_refused(text: &str, options: &str, cause: &str) {
    refused(&mut with_file(text).runner("file:r", options), cause);
}

fn lines(options: &str) -> String {
    String::from_utf8(exported(options)).unwrap()
}

#[test]
fn the_golden_column_is_not_judged_in_place_of_the_targets() {
    let mul = "--format e4m3fn --op mul";
    let golden = lines(&format!("{mul} --as csv"));
    let table = golden.replace('\n', ",55\n").replacen(",55", ",dut", 1);
    assert_refused(&table, mul, "either result or dut could be the target's results");
    assert_eq!(audit(&table, &format!("{mul} --column result=dut"), 1)["examples"][0]["got"], "55");
    assert!(report(&table, &format!("{mul} --column result=result"), 0).contains("Not read: dut"));

    let own = "a,result,flags,dut\n4000,3DA8,01,3DA8\n";
    assert_eq!(audit(own, &format!("{SQRT} --column result=dut"), 0)["flags_compared"], false);
    assert_refused("a,,result\n4400,4001,4000\n", SQRT, "either result or column 2");
    for dut in ["0x4001", "00004001", "2.001953125", "xxxx", "nan", "16'h4001"] {
        let table = format!("a,result,flags,mine\n3C00,3C00,00,\n4400,4000,00,{dut}\n");
        assert_refused(&table, SQRT, "--column result=NAME");
    }
    for table in ["a,result,y\n2.25,1.5,7\n", "a,result,dut_vs_ref\n4400,4000,\n"] {
        assert_refused(table, SQRT, "--column result=NAME");
    }
}

#[test]
fn under_a_header_no_column_is_chosen_by_position() {
    let (neg, div) = ("--format e5m2 --op neg", "--format fp16 --op div");
    for mark in ["", "# "] {
        let table = format!("{mark}a,expected,actual\n3C,BC,00\n");
        assert_refused(&table, neg, "--column result=NAME");
        audit(&table, &format!("{neg} --column result=actual"), 1);
        let table = format!("{mark}b,a,res\n4000,4400,3800\n");
        assert_refused(&table, div, "--column result=NAME");
        assert_eq!(
            audit(table, &format!("{div} --column result=res"), 1)["examples"][0]["want"],
            "4000"
        );
    }
    for comment in ["result of run", "sqrt of x", "x root flags"] {
        audit(format!("# {comment}\n4400 4000 00\n"), SQRT, 0);
    }
    for mark in ["#", "\"#\""] {
        audit(format!("{mark},b,a,result\n1,4000,4400,4000\n"), div, 0);
    }
    assert_refused("a,b\n4400,4000\n", div, "no column is named result");
    let table = "den,num,result\n4000,4400,3800\n";
    assert_refused(table, div, "--column a=NAME");
    audit(table, &format!("{div} --column a=num --column b=den"), 1);
    assert_refused(table, &format!("{div} --column a=num --column b=num"), "another --column");
    assert_refused(table, &format!("{div} --column a=top"), "den, num, result");
    assert_refused("4400 4000 4000\n", &format!("{div} --column result=dut"), "no header");
    assert_refused("a,b,result\n4400,4000,4000,3800\n", div, "4 field(s), where the header has 3");
}

#[test]
fn a_dead_unit_or_its_flags_do_not_go_unread() {
    for dead in ["0", "x", "Z", "c0", "#####"] {
        for table in ["a,result,flags,y\n4400,4000,00,@\n", "a,y,result\n4400,@,4000\n"] {
            assert_refused(&table.replace('@', dead), SQRT, "--column result=NAME");
        }
    }
    audit("n,op,a,b,want,result,note\n1,add,0,0,0000,0x0,fine\n", ADD, 0);

    let dut = format!("{SQRT} --column result=dut");
    for table in
        ["a,dut,status,ref,flags\n4400,4000,1F,4000,00\n", "a,flags,dut,status\n4400,00,4000,1F\n"]
    {
        assert_refused(table, &dut, "either flags or status could be the target's flags");
        audit(table, &format!("{dut} --column flags=status"), 1);
    }
    let table = "a,got,ref,flags\n4400,4000,4000,01\n";
    assert_refused(table, SQRT, "--column flags=flags");
    assert_eq!(audit(table, &format!("{SQRT} --column result=got"), 0)["flags_compared"], false);
    audit(table.replace("flags", "got_flags"), SQRT, 1);
}

#[test]
fn a_units_results_are_not_taken_for_flags() {
    let neg = "--format e5m2 --op neg";
    for line in [
        "# din golden dut",
        "# columns: a golden dut",
        "# din model dut (no flags)",
        "// a golden dut (hex)",
        "\"# din, model, actual\"",
        "din golden dut (hex)",
        "Negation\n# din expected y",
    ] {
        assert_refused(&format!("{line}\n3C BC 00\n"), neg, "--column result=NAME");
    }
    assert_refused(
        "# opA opB golden actual\n3C00 3C00 4000 00\n",
        ADD,
        "line 1: it speaks of golden",
    );
    audit("# din golden dut\n3C BC 00\n", &format!("{neg} --column a=din --column result=dut"), 1);
    audit("# from the dut\n3C BC 00\n", &format!("{neg} --flags"), 0);
    audit("# din res flags\n3C BC 00\n", neg, 0);
    assert!(report("# din golden\n3C BC\n", neg, 0).contains("line 1 speaks of golden"));

    // The quick way through regular lines starts after the first read.
    let good = "4400 4000 00\n".repeat((1 << 18) / 13);
    for flags in ["0000", "0x0000", "00010"] {
        let wide = format!("4400 4000 {flags}\n");
        assert_refused(&wide, SQRT, "over two digits");
        assert_refused(&format!("{good}{}", wide.repeat(300)), SQRT, "over two digits");
    }
    // 00010 is underflow in binary. In hexadecimal it would be the invalid flag that -1 raises.
    let table =
        |flags| format!("a result flags\n{}", format!("BC00 7E00 {flags}\n").repeat(30_000));
    assert_eq!(audit(table("00010"), SQRT, 1)["mismatches"], 30_000);
    audit(table("10000"), SQRT, 0);
    audit(table("00000010"), SQRT, 0);
}

#[test]
fn a_hash_in_a_cell_starts_no_comment() {
    let good = "4400,4000,00\n";
    for row in [
        "#####,5555,00",
        "#SPILL!,5555,00",
        "#NV;5555;00",
        "#WERT!\t5555\t00",
        "#,##,##",
        "#4400 5555 00",
    ] {
        assert_refused(&format!("{good}{row}\n{good}"), SQRT, "put spaces around it");
        assert_refused(&format!("{row}\n{good}"), SQRT, "line ");
    }
    for row in ["1.0 1.#INF", "1.0 1.#QNAN", "-1.#IND00 nan", "4400,4000,#NV", "4400\t4000\t###"] {
        assert_refused(row, SQRT, "is not a ");
    }
    let comments = "########\n#### part 2 ####\n#then add\n# 4400,5555,00\n// the end\n";
    let out = report(&format!("{good}4400,4000,00 #exact\n{comments}"), SQRT, 0);
    assert!(out.contains("Comments among the cases: 5 line(s), from line 3"), "{out}");
}

#[test]
fn a_file_is_held_to_the_count_and_the_job_that_it_states() {
    let memh = lines(&format!("{ADD} --cases 5000 --as memh"));
    let start: String = memh.split_inclusive('\n').take(102).collect();
    assert_refused(&start, ADD, "it holds 100 cases, but says that it has 5,000");
    assert_eq!(audit(&start, &format!("{ADD} --partial"), 0)["cases"], 100);
    assert_refused(&format!("{memh}3C00_3C00_4000_00\n"), &format!("{ADD} --partial"), "5,001");
    assert_eq!(audit(memh.repeat(2), ADD, 0)["cases"], 10_000);
    // The magnitude of a positive number is also its conversion.
    let abs = lines("--format fp16 --op abs --a 3C00-3C0F --as memh");
    assert_refused(&abs, "--format fp16 --op convert --to fp16", "cases of fp16 abs");
}

#[test]
fn one_column_does_not_settle_another_against_its_widths() {
    for (job, table, option) in [
        ("fp16 --op convert --to i32", "3C00 1\n4C00 16\n", "--values=result"),
        ("fp16 --op convert --to i8", "3C00 1\n4C00 16\n", "--values=result"),
        ("i16 --op convert --to fp16", "1 3c00\n16 4c00\n", "--values=operands"),
        ("fp32 --op convert --to e4m3fn", "1.0 38\n2.0 40\n", "--values=operands"),
        ("e4m3fn --op abs", "0.001953125 01\n", "--values=operands"),
    ] {
        let job = format!("--format {job}");
        for cause in ["could be two things", option] {
            assert_refused(table, &job, cause);
        }
        audit(table, &format!("{job} {option}"), 0);
    }
    let job = "--format fp16 --op convert --to i32";
    let zeros = "0A00 0 01\n".repeat(2000);
    assert_refused(&format!("{zeros}4C00 16 00\n"), job, "line 2001: 16 could be two things");
    audit(format!("{zeros}3C00 1 00\nBC00 -1 00\n4C00 16 00\n"), job, 0);
    audit(format!("{zeros}3C00 1 00\n4900 a 00\n4C00 10 00\n"), job, 0);
    assert_refused("4C00 16\n", &format!("{job} --values"), "--values=result");
    assert_refused("16.0 16\n", &format!("{job} --values=result"), "--values=result is given");
    let failed = audit("4C00 10\n", &format!("{job} --values=result"), 1);
    assert!(failed["reproduce"].as_str().unwrap().contains(" --values=result"));
}

#[test]
fn a_formula_is_no_header_and_nans_that_print_alike_are_named() {
    for comment in ["// a + b", "# a plus b", "# b + a"] {
        audit(format!("{comment}\n3C00 3C00 4000\n"), ADD, 0);
    }
    let values = (0..=u16::MAX).map(|bits| half::f16::from_bits(bits).to_f64());
    let table: String = values.map(|x| format!("{x:?} {:?}\n", x.abs())).collect();
    assert_refused(&table, "--format fp16 --op abs", "NaN operands all print alike");
}

#[test]
fn the_command_that_reproduces_a_failure_reads_the_file_in_the_same_way() {
    let here = with_file("a,b,result,my dut\n2,2,4,5\n");
    let mut first = here.runner("file:r", &format!("{ADD} --values"));
    let failed = check(first.args(["--column", "result=my dut"]), 1);
    let again = failed["reproduce"].as_str().unwrap().replacen("runner", "\"$0\"", 1);
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &again, env!("CARGO_BIN_EXE_runner")]).current_dir(here.path());
    assert!(finished(&mut shell, 1).0.contains("4500"));
}

#[test]
fn shards_that_read_a_file_in_other_ways_are_not_merged() {
    for (ways, cause) in [
        (["--column result=got", "--column result=dut"], "--column is `result="),
        (["--column result=got", "--column result=got --values=result"], "--values=result"),
    ] {
        let here = with_file("a,got,dut\n4400,2.0,4001\n");
        for (shard, way) in ways.into_iter().enumerate() {
            let options = format!("{SQRT} --shard {shard}/2 {way} --json");
            here.write(
                &format!("{shard}.json"),
                here.runner("file:r", &options).output().unwrap().stdout,
            );
        }
        let mut merge = std::process::Command::new(env!("CARGO_BIN_EXE_allbits"));
        merge.args(["merge", "0.json", "1.json", "--out", "all.json"]).current_dir(here.path());
        refused(&mut merge, cause);
    }
}

#[test]
fn no_line_is_dropped_in_silence() {
    let good = "3C00 3C00 4000 00\n".repeat(100);
    for lost in ["xxxx xxxx xxxx xx\n", "x x x x\n", "zzzz_zzzz_zzzz_zz\n", "UUUU UUUU UUUU UU\n"] {
        assert_refused(&format!("{lost}{good}{}", lost.repeat(46_364)), ADD, "line 1: ");
        assert_refused(&format!("{lost}{good}"), ADD, "line 1: ");
    }
    assert_refused(&format!("timeout\n{good}timeout\n"), ADD, "line 102: ");
    assert_refused(&format!("BAD 3C00 3C00 4001 00\n{good}"), ADD, "line 1: ");
    assert!(report(&format!("timeout\n{good}"), ADD, 0).contains("Line 1 was taken as a title"));

    let part = format!("a b result flags\n{good}");
    assert_eq!(audit(part.repeat(2), ADD, 0)["flags_compared"], true);
    assert_refused(&format!("{part}{}", "a b result flags\n".repeat(2)), ADD, "line 103: ");
}

#[test]
fn flags_are_read_or_refused() {
    assert_refused("a,result,flags\n4000,3DA8,\n", SQRT, "line 2: its flags are empty");
    assert_refused("a,result,flags\n4400,4000,00\n4000,3DA8,\n", SQRT, "line 3: its flags");
    let failed = audit("a,result,unexpected_flags\n4000,3DA8,00\n", SQRT, 1);
    assert_eq!(failed["flags_compared"], true);
    let table = "a,result,status\n4000,3DA8,00\n";
    assert_refused(table, SQRT, "--column flags=status");
    audit(table, &format!("{SQRT} --column flags=status"), 1);
}

#[test]
fn numbers_that_could_be_read_two_ways_are_refused_with_both() {
    let table = "1,2,3\n2049,1,2049\n";
    assert_refused(
        table,
        ADD,
        "as a pattern it is 0001 (5.9604644775390625e-8), and as a value of fp16 it is 3C00 (1)",
    );
    audit(table, &format!("{ADD} --patterns"), 0);
    assert_refused(table, &format!("{ADD} --values"), "line 2: the result 2049 is no fp16 value");
    // The third line shows that the first is no patterns, although they would have full width.
    assert_eq!(audit("1024,2048,3072\n1,2,3\n0.5,1,1.5\n", ADD, 0)["cases"], 3);
    audit("1024,0000,1024\n", ADD, 0);
    let late = format!("{}0.5,1,1.5\n", "1024,0000,1024\n".repeat(50_000));
    assert_refused(&late, ADD, "line 50001: 0.5 is a value, but earlier fields");
    assert_refused("3C00 3C00 4000\n3.00E+00 0 4200\n", ADD, "a spreadsheet");
}

#[test]
fn a_result_is_never_rounded_into_the_right_one() {
    // The sum of 1 and 2^-10 is 1.0009765625.
    for result in ["1.001", "1.00098", "1.0009765625", "1.000976562", "1.000976563", "0x1.004p0"] {
        audit(format!("1.0 0.0009765625 {result}"), ADD, 0);
    }
    for result in ["1.0009", "1.0011", "1.00100", "1.00097656249", "0x1.0041p0"] {
        assert_refused(&format!("1.0 0.0009765625 {result}"), ADD, "is no fp16 value");
    }
    for line in ["65504.0 65504 131008", "65504.0 65504 1e5", "0.0 0 1e-9", "2048.0 1 2049"] {
        assert_refused(line, ADD, "is no fp16 value");
    }
    // `%f` prints the subnormal numbers of fp16, and the neighbours of 1 in fp32, in the same way.
    assert_refused("1.0 -1.0 0.000000", ADD, "too few digits");
    assert_refused("1.0 1.000000", "--format fp32 --op sqrt", "too few digits");
    audit("1.0 1.000000", SQRT, 0);
    // This is the shortest print of 2^-96, although 1.2621774e-29 is nearer.
    audit("0F800000 1.2621775e-29", "--format fp32 --op abs", 0);
    let to = |format| format!("--format fp16 --op convert --to {format}");
    audit("10.0 10", &to("i32"), 0);
    assert_refused("10.25 10.25", &to("i32"), "is no i32 value");
    assert_refused("255.0 511", &to("u8"), "outside the range of u8");
    assert_refused("1.0 1.00000000000000001", &to("fp64"), "is no fp64 value");
    audit("-1.0 nan", SQRT, 0);
    assert_refused("-1.0 nan", &format!("{SQRT} --strict-nan"), "does not show them");
    assert!(
        report("2049.0 0 2048", ADD, 0).contains("2049.0 in line 1 was rounded to 6800 (2048)")
    );
}

#[test]
fn every_value_reads_back_as_another_library_prints_it() {
    let values = (0..=u16::MAX).map(half::f16::from_bits);
    let styles: [fn(half::f16) -> String; 3] = [
        |x| format!("{:?}", x.to_f64()),
        |x| format!("{:e}", x.to_f32()),
        |x| format!("{:.4e}", x.to_f64()),
    ];
    for style in styles {
        let line = |x: half::f16| format!("{:04X} {}\n", x.to_bits(), style(x));
        let table: String = values.clone().map(line).collect();
        let options = "--format fp16 --op convert --to fp16";
        assert_eq!(audit(table, options, 0)["coverage"], "all 65,536");
    }
}

#[test]
fn joined_fields_and_any_number_of_terms_are_read() {
    for job in [
        "--format e5m2 --op add",
        "--format tf32 --op sqrt --container fp32",
        "--format tf32 --op dot",
    ] {
        let [memh, text] =
            ["memh", "text"].map(|form| audit(lines(&format!("{job} --as {form}")), job, 0));
        assert_eq!(memh["coverage"], text["coverage"]);
        assert_eq!(memh["flags_compared"], true);
    }
    assert_refused("0000_0000\n", "--format fp32 --op sqrt", "need all their digits");

    // 1 * 3 + 2 * 4 + 1 is 12.
    let dot = "--format fp16 --op dot";
    for (table, code) in [
        ("3C00 4000 4200 4400 3F800000 41400000 00\n", 0),
        ("3C00 4000 4200 4400 3F800000 41400001\n", 1),
        ("c,result,a1,b1,a2,b2\n1.0,12,1,3,2,4\n", 0),
    ] {
        audit(table, dot, code);
    }
}

#[test]
fn a_program_may_answer_in_values_and_its_unread_columns_are_listed() {
    let (here, range) = (Scratch::new(), "--format fp16 --op abs --a 3C00-3C01");
    let answers =
        |second| format!("exec:echo result,note; sed 's/3C00/1,ok/; s/3C01/{second},ok/'");
    let (out, _) = finished(&mut here.runner(&answers("1.001"), range), 0);
    assert!(out.contains("Not read: note"), "{out}");
    refused(&mut here.runner(&answers("1.0011"), range), "is no fp16 value");
    refused(&mut here.runner(&answers("1"), range), "--patterns or --values");
}

#[test]
fn a_range_of_values_may_cross_zero() {
    let here = Scratch::new();
    // `cat` is wrong for just the negative half.
    let failed = check(&mut here.runner("exec:cat", "--format fp16 --op abs --a -8..8"), 1);
    assert!(failed["cases"] == 2 * 0x4801 && failed["mismatches"] == 0x4801, "{failed}");
    let table = exported("--format fp16 --op neg --a=-8..8 --as raw");
    audit(table, "--format fp16 --op neg --a=-8..8 --binary", 0);
    if cfg!(target_arch = "x86_64") {
        let mut cpu = command("--target cpu --format fp16 --op add --a=-1..1 --b 1.5");
        assert!(checks_that_ran(&mut cpu, 0).iter().all(|check| check["cases"] == 2 * 0x3C01));
    }
}

#[test]
fn a_corpus_that_did_not_exist_is_said_to_be_new_and_one_may_hold_values() {
    let here = Scratch::new();
    let fuzz = |folder: &str| {
        let job = "--format fp32 --op convert --to fp32 --a=1..2 --fuzz-cases 9";
        here.runner("exec:cat", &format!("{job} --corpus {folder}"))
    };
    let (out, _) = finished(&mut fuzz("typo"), 0);
    assert!(out.contains("typo did not exist, so nothing was replayed"), "{out}");
    refused(&mut fuzz("no/such"), "there is no folder no");
    here.write("typo/fp32_convert_fp32.txt", "# allbits corpus 1\n3F800001\n1.5\n1\n");
    assert!(finished(&mut fuzz("typo"), 0).0.contains("typo: 2 replayed"));
}
