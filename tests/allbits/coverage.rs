//! `allbits coverage`.

use serde_json::{Value, json};

use crate::support::{Run, allbits, command, run};

fn report(run: Run) -> Value {
    serde_json::from_slice(&run.bytes()).unwrap()
}

fn of_lines(options: &str, lines: impl AsRef<[u8]>) -> Run {
    run(&mut command(&format!("coverage {options} --json -")), lines)
}

fn class<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut classes =
        ["corners", "operands"].iter().flat_map(|key| report[key].as_array().unwrap());
    classes.find(|class| class["name"] == name).unwrap()
}

#[test]
fn worked_cases_are_counted_where_they_belong() {
    // 1 + 2^-11, (1 + 2^-10) + 2^-11, 65504 + 16, 1 - 1, and 1 + 2^-11 again.
    let lines =
        "# sums\n3C00 1000 3C00 01\n3C01 1000 3C02 01\n7BFF 4C00\n3C00 BC00 0000\n3C00 1000\n";
    let report = report(of_lines("--format fp16 --op add", lines));
    for (name, count, first) in [
        ("tie-down", 2, 0),
        ("tie-up", 2, 1),
        ("overflow-threshold", 1, 2),
        ("rounds-to-overflow", 1, 2),
        ("full-cancellation", 1, 3),
        ("+normal +normal", 4, 0),
        ("+normal -normal", 1, 3),
    ] {
        let class = class(&report, name);
        assert_eq!([&class["count"], &class["first"]], [count, first], "{name}");
    }
    assert_eq!(class(&report, "tie-up")["example"], json!(["3C01", "1000"]));
    assert_eq!(class(&report, "sticky-only")["status"], "missed");
    assert_eq!(class(&report, "inexact-subnormal")["status"], "cannot-occur");
    assert_eq!(report["missed_operands"].as_array().unwrap().len(), 98);
}

#[test]
fn a_set_and_its_exported_lines_have_the_same_coverage() {
    for (job, inputs, form) in [
        ("--format bf16 --op fma --round rup --daz", "--cases 140000", "text"),
        ("--format tf32 --op div --container fp32", "--cases 500", "csv"),
        ("--format fp16 --op dot", "--cases 50", "text"),
        ("--format fp32 --op convert --to i8", "--cases 50", "text"),
    ] {
        let of_set = report(allbits(&format!("coverage {job} {inputs} --threads 3 --json")));
        let lines = allbits(&format!("export {job} {inputs} --as {form}")).bytes();
        let of_file = report(of_lines(job, lines));
        for key in ["cases", "corners", "operands"] {
            assert_eq!(of_set[key], of_file[key], "{job}: {key}");
        }
    }
}

#[test]
fn a_class_cannot_occur_only_if_that_is_known() {
    let status = |options: &str, name| {
        class(&report(allbits(&format!("coverage {options} --json"))), name)["status"].clone()
    };
    // No root is a tie, but only the small domain is gone through.
    assert_eq!(status("--format fp16 --op sqrt --cases 1", "tie-up"), "cannot-occur");
    assert_eq!(status("--format fp32 --op sqrt --cases 1", "tie-up"), "missed");
    assert_eq!(status("--format fp16 --op sqrt --cases 1 --a 3C00-FFFF", "zero"), "missed");
    assert_eq!(status("--format fp16 --op sqrt --cases 1 --a 3C00-7FFF", "zero"), "cannot-occur");
    assert_eq!(status("--format fp32 --op mul --cases 99", "just-above-tie"), "not-measured");
}

#[cfg(feature = "mpfr")]
#[test]
fn functions_and_decimal_text_are_classified() {
    // 2^-25 is half of the smallest subnormal value.
    let powers = report(of_lines("--format fp16 --op exp2", "3C00\nCE40\n0001\n"));
    for (name, first) in [("exact", 0), ("zero-threshold", 1), ("just-above-exact", 2)] {
        assert_eq!(class(&powers, name)["first"], first, "{name}");
    }
    let texts = "1.00048828125\n1.00048828125000000000000001\n";
    let texts = report(of_lines("--format decimal --op convert --to fp16", texts));
    assert_eq!(
        [&class(&texts, "tie-down")["count"], &class(&texts, "just-above-tie")["first"]],
        [1, 1]
    );
}

#[test]
fn lines_that_are_not_cases_of_the_job_are_refused() {
    for (lines, cause) in [
        ("", "no case"),
        ("a,b,c\n", "no case"),
        ("3C00 3C00 4000 00\n", "another job"),
        ("0 0 0\n0 0\n", "line 2: 2 field(s)"),
        ("0 0 0 0000 00 00\n", "line 1: 6 field(s)"),
        ("0 0 10000\n", "too wide"),
    ] {
        of_lines("--format fp16 --op fma", lines).fails(cause);
    }
    allbits("coverage --format fp16 --op add no/such/file").fails("no/such/file");
    allbits("coverage --format fp16 --op add --cases 5 -").fails("cannot be used with");
}

#[test]
fn the_manual_shows_what_is_printed() {
    let page = include_str!("../../docs/inputs.md");
    let (arguments, rest) = page.split_once("\n$ allbits ").unwrap().1.split_once('\n').unwrap();
    assert_eq!(allbits(arguments).text().trim_end(), rest.split("\n```").next().unwrap());
}
