//! `file:PATH`.

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use allbits::float::{Format, Job, Op};
use allbits::vectors::cases::TestFloatReader;
use serde_json::Value;

use crate::support::{Scratch, check, exported, finished, refused};

const ADD: &str = "--format e5m2 --op add";
const SQRT: &str = "--format fp16 --op sqrt";

fn lines(job: &str) -> String {
    String::from_utf8(exported(&format!("{job} --as text"))).unwrap()
}

fn audit(name: &str, bytes: impl AsRef<[u8]>, job: &str, code: i32) -> Value {
    let here = Scratch::new();
    here.write(name, bytes);
    check(&mut here.runner(&format!("file:{name}"), job), code)
}

#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, job: &str, cause: &str) {
    let here = Scratch::new();
    here.write(name, bytes);
    refused(&mut here.runner(&format!("file:{name}"), job), cause);
}

fn packed(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

fn array(description: &str, data: &[u8]) -> Vec<u8> {
    let length = (description.len() as u32).to_le_bytes();
    [b"\x93NUMPY\x02\x00", &length[..], description.as_bytes(), data].concat()
}

#[test]
fn a_read_may_end_in_part_of_a_line_just_after_a_whole_strip() {
    let job = Job::new(Format::FP16, Op::Sqrt, None).unwrap();
    // The quick way starts with the second read.
    let (first, second) = ("3C00 3C00 00\n", "3C00 3C00 00\n".repeat(257));
    let input = first.as_bytes().chain(second.trim_end().as_bytes());
    let (mut lines, mut cases, mut more) =
        (TestFloatReader::new(input, job, Default::default()).unwrap(), 0, true);
    while more {
        more = lines.read().unwrap();
        cases += lines.cases().operands.len();
    }
    assert_eq!(cases, 258);
}

#[test]
fn the_example_passes() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/targets/table.py");
    let table = Command::new("python3").arg(script).output().unwrap().stdout;
    assert_eq!(audit("sqrt.bin", table, SQRT, 0)["coverage"], "all 65,536");
}

#[test]
fn every_exported_form_reads_back() {
    let jobs = [
        "--format e4m3fn --op div --round rup",
        "--format tf32 --op sqrt --container fp32 --a 3F000000-48000000",
        "--format fp16 --op convert --to i64",
        "--format fp16 --op isnan",
    ];
    for job in jobs {
        for (form, name) in [("text", "r"), ("csv", "r.csv"), ("raw", "r.bin"), ("npy", "r.npy")] {
            let bytes = exported(&format!("{job} --as {form}"));
            let plain = audit(name, &bytes, job, 0);
            assert_eq!(plain["flags_compared"], matches!(form, "text" | "csv"));
            assert_eq!(plain["inputs"], "all");
            assert_eq!(
                audit(&format!("{name}.zst"), packed(&bytes), job, 0)["cases"],
                plain["cases"]
            );
        }
    }
}

#[test]
fn however_it_is_saved_the_verdict_is_the_same() {
    let text = lines(ADD).replace("\nBC 3D 34 00\n", "\nBC 3D 35 00\n");
    let each = |change: fn(Vec<&str>) -> String| -> String {
        text.lines().map(|line| change(line.split(' ').collect()) + "\n").collect()
    };
    let saved = [
        text.clone(),
        format!("\u{FEFF}{}", text.replace('\n', "\r\n")),
        text.replace('\n', "\r"),
        text.trim_end().to_lowercase().replace(' ', "\t"),
        format!("Sums on board 3\n\nA;B;Result;Flags\n{}", text.replace(' ', ";")),
        format!("# sums\n{}", text.replace("\nC0 00", " // a row ends\n\nC0 00")),
        each(|fields| format!("0x{}", fields.join(",0x"))),
        each(|fields| format!("\"{}\",", fields.join("\", \""))),
        each(|fields| fields[..3].join(" ")),
        each(|fields| fields[2].to_owned()),
        each(|fields| fields[2..].join(" ")),
        "result,b,n,a\n".to_owned() + &each(|f| [f[2], f[1], "7", f[0]].join(",")),
        text.lines().rev().map(|line| format!("{line}\n")).collect(),
    ];
    for saved in saved {
        let failed = audit("sums.txt", &saved, ADD, 1);
        assert_eq!(failed["coverage"], "all 65,536", "{saved:.60}");
        assert_eq!(failed["mismatches"], 1, "{saved:.60}");
        assert_eq!(failed["examples"][0]["operands"], serde_json::json!(["BC", "3D"]));
    }
}

#[test]
fn damage_is_named_with_its_line() {
    let text = lines(ADD);
    let damaged = [
        ("BC 3D 3G 00", "line 48190: "),
        ("BC 3D 34 20", "line 48190: \"20\" is not a set of flags"),
        ("BC 3D 134 00", "line 48190: "),
        ("BC 3D 34", "line 48190: 3 field(s), where others have 4"),
        ("BC 3D 3.4E+01 00", "line 48190: "),
    ];
    for (line, cause) in damaged {
        assert_refused("r", text.replace("BC 3D 34 00", line), ADD, cause);
    }
    assert_refused("r", format!("xx 00 00 00\n{text}"), ADD, "line 1: ");
    assert_refused("r", format!("a,b,result\n00,<b>;01</b>,01\n{text}"), ADD, "line 2: ");
    assert_refused("r", "a,result,flags\n00,01,01\n", ADD, "no column is named b");
    assert_refused("r", "00 00 00 00 00\n", ADD, "a b result [flags]");
    assert_refused("r", "0".repeat(100_000), ADD, "line 1: longer than the limit");
}

#[test]
fn a_short_file_never_passes() {
    let (raw, text) = (exported(&format!("{SQRT} --as raw")), lines(SQRT));
    let (npy, zst) = (exported(&format!("{SQRT} --as npy")), packed(&raw));
    let shuffled = text.replacen("0001 ", "# ", 1);
    let files: [(&str, &[u8], &str, &str); 12] = [
        ("r.bin", b"", "", "no results"),
        ("r.csv", b"a,result\n# nothing\n", "", "no results"),
        ("r.bin", &raw[..512], "", "before input 0100"),
        ("r.bin", &raw[..513], "", "inside a result"),
        ("r.bin", &raw, "--a 0-FF", "more results"),
        ("r.npy", &npy[..npy.len() - 2], "", "before input FFFF"),
        ("r.npy", &npy[..50], "", "damaged"),
        ("r.bin.zst", &zst[..zst.len() - 1], "", "incomplete"),
        ("r", b"0000\n0C00\n", "", "before input 0002"),
        ("r", &text.as_bytes()[..13 * 256], "", "before input 0100"),
        ("r", shuffled.as_bytes(), "--inputs all", "65,535 cases are not the 65,536"),
        ("r", b"3C00 3C00\n", "--a 0", "none of its lines"),
    ];
    for (name, bytes, options, cause) in files {
        assert_refused(name, bytes, &format!("{SQRT} {options}"), cause);
    }
    refused(&mut Scratch::new().runner("file:absent", SQRT), "No such file");
}

#[test]
fn lines_may_list_any_cases_and_the_report_says_so() {
    let text = lines(SQRT);
    let partial = audit("r", &text[..13 * 256], &format!("{SQRT} --partial"), 0);
    assert_eq!(partial["coverage"], "256 listed of 2^16");
    let repeated = text.replacen("0001 0C00 00", "0000 0000 00", 1);
    for damaged in [&repeated, &text.replacen("0001 0C00 00\n", "", 1), &text.repeat(2)] {
        assert_refused("r", damaged, SQRT, "not each of the 65,536 inputs once");
    }
    let repeated = audit("r", repeated, &format!("{SQRT} --partial"), 0);
    assert_eq!((&repeated["inputs"], &repeated["exhaustive"]), (&"listed".into(), &false.into()));
    assert_eq!(audit("r", &text, &format!("{SQRT} --a 3C00-3C0F"), 0)["cases"], 16);
}

#[test]
fn arrays_have_any_shape_and_byte_order_but_the_right_type() {
    let raw = exported(&format!("{SQRT} --as raw"));
    let swapped: Vec<_> = raw.chunks(2).flat_map(|word| [word[1], word[0]]).collect();
    let header = |dtype, order, shape| {
        format!("{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': ({shape}), }}\n")
    };
    audit("r.npy", array(&header("<f2", "False", "256, 256"), &raw), SQRT, 0);
    audit("r.npy", array(&header(">u2", "True", "65536,"), &swapped), SQRT, 0);
    let wrong = [
        (header("<f4", "False", "65536,"), SQRT, "dtype is <f4"),
        (header("<f2", "False", "65536,"), "--format bf16 --op sqrt", "dtype is <f2"),
        (header("<u2", "True", "256, 256"), SQRT, "Fortran"),
        (header("<u2", "False", "100,"), SQRT, "holds 100 results"),
    ];
    for (header, job, cause) in wrong {
        assert_refused("r.npy", array(&header, &raw), job, cause);
    }
}

#[test]
fn a_pipe_gives_what_a_file_does() {
    let text = lines(&format!("{ADD} --round rtz"));
    let mut runner = Scratch::new().runner("file:-", &format!("{ADD} --json"));
    let runner = runner.current_dir(".").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut runner = runner.spawn().unwrap();
    runner.stdin.take().unwrap().write_all(&packed(text.as_bytes())).unwrap();
    let report: Value = serde_json::from_slice(&runner.wait_with_output().unwrap().stdout).unwrap();
    let from_file = audit("r", text, ADD, 1);
    for key in ["mismatches", "causes", "examples", "coverage"] {
        assert_eq!(report["checks"][0][key], from_file[key]);
    }
}

#[cfg(feature = "mpfr")]
#[test]
fn a_first_decimal_case_with_a_sign_is_no_title() {
    let scratch = Scratch::new();
    scratch.write("cases.txt", "-1.5 BE01\ninf 7C00\n1 3C00\n");
    let job = "--format decimal --op convert --to fp16";
    let failed = check(&mut scratch.runner("file:cases.txt", job), 1);
    assert!(failed["cases"] == 3 && failed["mismatches"] == 1);
}

#[test]
fn right_answers_beside_the_results_are_not_taken_for_them() {
    assert_refused("r", "a,result,flags,got\n4400,4000,00,0000\n", SQRT, "either result or got");
    assert_refused(
        "r",
        "a,got,flags,my_flags\n4400,4000,00,01\n",
        SQRT,
        "either flags or my_flags",
    );
    let results = audit("r", "a,want_result,got\n4400,4000,0000\n", SQRT, 1);
    assert_eq!(results["examples"][0]["got"], "0000");
    let flags = audit("r", "a,want,want_flags,got,got_flags\n4400,4000,00,4000,01\n", SQRT, 1);
    assert_eq!(flags["examples"][0]["got_flags"], "01");
    assert_eq!(audit("r", "a,got,ref_flags\n4400,4000,00\n", SQRT, 0)["flags_compared"], false);
}

#[test]
fn no_bound_excuses_the_sign_of_an_exact_zero() {
    let zeros = [
        ("8000 0000", SQRT),
        ("0000 8000", "--format fp16 --op convert --to fp16 --ftz"),
        ("8001 0000", "--format fp16 --op convert --to fp16 --daz"),
        ("8000 0000000000000000", "--format fp16 --op convert --to fp64"),
        ("3C00 BC00 8000", "--format fp16 --op add"),
        ("3C00 BC00 0000", "--format fp16 --op add --round rdn"),
    ];
    for bound in ["--max-ulp 0", "--max-ulp 4", "--max-abs 1", "--max-rel 1"] {
        for (line, job) in zeros {
            assert_eq!(audit("r", line, &format!("{job} {bound}"), 1)["failures"], 1);
        }
    }
    // These only round to zero, so a bound can tell how far off the other zero is.
    audit("r", "8001 0001 0000", "--format fp16 --op mul --max-ulp 1", 0);
    audit("r", "8001 0001 0000", "--format fp16 --op mul --max-ulp 0", 1);
}

#[test]
fn the_summary_tells_how_many_a_bound_does_not_excuse() {
    let here = Scratch::new();
    here.write("r", "3C00 3C01\n4400 4001\n4C00 4405\n");
    let (out, _) = finished(&mut here.runner("file:r", &format!("{SQRT} --max-ulp 1")), 1);
    assert!(out.contains("1 of them exceeds the bound of 1 ulp\n"), "{out}");
    assert!(out.ends_with("FAIL: 1 of 1 check, 3 results; inputs: 3 listed of 2^16\n"), "{out}");
}

#[test]
fn a_column_of_flags_is_compared_or_named() {
    let here = Scratch::new();
    let run = |name: &str, code| {
        here.write("r", format!("{name},a,want,result\n01,4400,4000,4000\n"));
        finished(&mut here.runner("file:r", SQRT), code).0
    };
    for name in ["fflags", "exc", "dut_exc", "Exceptions"] {
        assert!(run(name, 1).contains("gives 4000 flags 01, not 4000 flags 00"));
    }
    for name in ["status", "fpsr", "excess"] {
        here.write("r", format!("{name},a,want,result\n01,4400,4000,4000\n"));
        refused(&mut here.runner("file:r", SQRT), &format!("--column flags={name}"));
        let (out, _) =
            finished(&mut here.runner("file:r", &format!("{SQRT} --column result=result")), 0);
        assert!(
            out.contains("No flags were") && out.contains(&format!("Not read: {name}, want\n"))
        );
    }
    assert!(run("want_exc", 0).contains("Not read: want_exc, want\n"));
}

#[test]
fn a_file_in_another_form_is_told_what_to_be() {
    assert_refused("r.npz", b"PK\x03\x04\xFF", SQRT, "zip archive");
    assert_refused("r.csv.gz", b"\x1F\x8B\x08", SQRT, "gzip");
    assert_refused("r.dat", exported(&format!("{SQRT} --as raw")), SQRT, "add --binary");
    assert_refused("r.csv", "x,y\n2.25,1.5\n", SQRT, "--column result=NAME");
    assert_refused("r.csv", "15360,15360\n", SQRT, "--patterns or --values");

    // As from an array of the signed integers in their order.
    let (here, mut table) = (Scratch::new(), exported(&format!("{SQRT} --as raw")));
    table.rotate_left(1 << 16);
    here.write("r.bin", table);
    let (_, err) = finished(&mut here.runner("file:r.bin", SQRT), 1);
    assert!(err.contains("for each bit pattern from 0 up"), "{err}");
}

#[test]
fn a_simulators_unknown_digit_is_not_taken_for_a_prefix() {
    let (right, unknown) = ("0000 0000 00\n", "0000 0x00 00\n");
    assert_refused("r", unknown, SQRT, "line 1: \"0x00\" has an unknown digit");
    assert_refused("r", right.to_owned() + &unknown.repeat(999), SQRT, "line 2: \"0x00\" has");
    assert_eq!(audit("r", "0x00 0x00 00\n0x3C00 0x3C00 00\n", SQRT, 0)["cases"], 2);
}
