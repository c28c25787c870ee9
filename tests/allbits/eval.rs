//! `allbits eval`.

use std::io::{BufRead, BufReader, Write};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::support::{Run, allbits, command, run};

fn add(input: impl AsRef<[u8]>) -> Run {
    run(&mut command("eval --format fp16 --op add"), input)
}

const SUMS: &str = "3C00 0001 3C00 01\n7BFF 7BFF 7C00 05\n";

#[test]
fn arguments_give_testfloats_line() {
    for (arguments, line) in [
        ("--format fp16 --op mul 87FF E850", "87FF E850 344F 01"),
        ("--format fp16 0x3c00 --op div 0", "3C00 0000 7C00 08"),
        ("--format tf32 --op mul 0F374 0F22C", "0F374 0F22C 0000B 03"),
        ("--format bf16 --op mul --to fp32 3F81 3F81", "3F81 3F81 3F820200 00"),
        ("--format u8 --op convert --to u8 000000000000000000aF", "AF AF 00"),
        ("--format fp16 --op lt 7E00 0", "7E00 0000 0 10"),
        ("--format fp16 --op classify 8001", "8001 004 00"),
        ("--format fp16 --op add 0001 0001 --daz", "0001 0001 0000 00"),
        ("--format fp16 --op add 1 1 --patterns --ftz", "0001 0001 0000 03"),
        ("--format fp16 --op add 7BFF 7BFF --saturate", "7BFF 7BFF 7BFF 05"),
        ("--format fp32 --op convert --to fp16 387FF000", "387FF000 0400 01"),
        ("--format fp32 --op convert --to fp16 387FF000 --tininess before", "387FF000 0400 03"),
        ("--format fp16 --op add 3C00 FC01 --profile arm", "3C00 FC01 FE01 10"),
        ("--format fp16 --op add 3C00 FC01 --profile arm-dn", "3C00 FC01 7E00 10"),
        ("--format fp16 --op neg 7C01 --profile arm-dn", "7C01 FC01 00"),
        ("--format fp16 --op mul 0401 3BFE --ftz --profile arm-dn", "0401 3BFE 0000 02"),
        // An open result's mark is no flag.
        ("--format fp16 --op convert --to i8 7C00", "7C00 7F 10"),
        (
            "--format fp16 --op dot 3C00 4000 4200 4400 3F800000",
            "3C00 4000 4200 4400 3F800000 41400000 00",
        ),
    ] {
        assert_eq!(allbits(&format!("eval {arguments}")).text(), format!("{line}\n"));
    }
}

#[test]
#[cfg(feature = "mpfr")]
fn a_negative_decimal_is_an_operand_and_not_an_option() {
    for line in ["-1.5e-3 9625 01", "-inf FC00 00", "-.5 B800 00", "-0 8000 00", "-1E+2 D640 00"] {
        let text = line.split(' ').next().unwrap();
        let arguments = format!("eval --format decimal --op convert {text} --to fp16");
        assert_eq!(allbits(&arguments).text(), format!("{line}\n"));
    }
    let mut from_stdin = command("eval --format decimal --op convert --to fp16");
    assert_eq!(run(&mut from_stdin, "value\n-2\n0.1\n").text(), "-2 C000 00\n0.1 2E66 01\n");
    run(&mut from_stdin, "1,5\n").fails("line 1: convert takes 1 operand(s), not 2");
}

#[test]
fn the_container_left_aligns_and_ignores_low_bits() {
    for (arguments, line) in [
        ("--format tf32 --op add 3F801FFF 3F800000", "3F800000 3F800000 40000000 00"),
        ("--format tf32 --op isinf 7F800001", "7F800000 1 00"),
        ("--format ef32 --op convert --to pxr24 3F801FFF", "3F801000 3F801000 00"),
        ("--format fp32 --op convert --to pxr24 3F800180", "3F800180 3F800200 01"),
        ("--format bf16 --op convert --to fp24 3F80", "3F80 3F0000 00"),
    ] {
        assert_eq!(
            allbits(&format!("eval --container fp32 {arguments}")).text(),
            format!("{line}\n")
        );
    }
}

#[test]
fn a_bad_operand_is_named() {
    for (arguments, cause) in [
        ("fp16 --op neg 0x10000", "10000 is too wide for fp16, which has 16 bits"),
        ("u64 --op convert --to fp16 10000000000000000", "too wide for u64"),
        ("e2m3fn --op neg 40", "too wide for e2m3fn"),
        ("tf32 --op neg 3F800000", "add --container fp32"),
        ("tf32 --op neg --container fp32 13F800000", "too wide"),
        ("fp16 --op neg 3G00", "\"3G00\" is not a bit pattern"),
        ("fp16 --op neg 1.5.0", "\"1.5.0\" is not a bit pattern or a value"),
        ("fp16 --op add 0", "add takes 2 operand(s), not 1"),
        ("fp16 --op dot 0 0", "n a's, n b's and c"),
    ] {
        allbits(&format!("eval --format {arguments}")).fails(cause);
        allbits(&format!("explain --format {arguments}")).fails(cause);
    }
}

#[test]
fn lines_may_be_saved_in_any_usual_way() {
    for input in [
        "3C00 0001\n7BFF 7BFF\n",
        "3c00 1\r\n7bff 7bff",
        "3C00 1\r7BFF 7BFF\r",
        "\u{FEFF}0x3C00\t0X0001\n  7BFF   7BFF  \n",
        "3C00,1\n7BFF, 7BFF,,\n,,\n",
        "\"3C00\";\"0001\"\n7BFF;7BFF\n",
        "# sums\n\n3C00 1 # inexact\n// overflow:\n7BFF 7BFF\n\n",
        "a,b\n3C00,1\n7BFF,7BFF\n",
        "sep=;\na;b;note\n3C00;1;\n7BFF;7BFF;too large;;\n",
        "left right\n3C00 1\n7BFF 7BFF\n",
        "Note;B;A\nsmall, so lost;1;3C00\n;7BFF;7BFF\n",
        "a,b,result,flags\n3C00,0001,FFFF,00\n7BFF,7BFF,FFFF,00\n",
    ] {
        assert_eq!(add(input).text(), SUMS, "{input:?}");
    }
    let utf16 = "\u{FEFF}3C00 1\r\n7BFF 7BFF\r\n".encode_utf16();
    assert_eq!(add(utf16.flat_map(u16::to_le_bytes).collect::<Vec<_>>()).text(), SUMS);
}

#[test]
fn a_header_is_never_dropped_in_silence_nor_taken_from_four_bit_data() {
    assert!(add("\nx y\n0 0\n").stderr().contains("line 2 is taken as a header"));
    assert!(add("Sums that went wrong\n0 0\n").stderr().contains("Line 1 was taken as a title"));
    assert_eq!(add("inf nan\n").text(), "7C00 7E00 7E00 00\n");
    assert_eq!(add("0xA 0xB\n").text(), "000A 000B 0015 00\n");
    let four_bits = run(&mut command("eval --format e2m1fn --op add"), "A B\n");
    assert_eq!(four_bits.text(), "A B C 01\n");
}

#[test]
fn a_bad_line_is_named_after_the_good_ones_are_answered() {
    let long = "0".repeat(100_000);
    for (line, cause) in [
        ("3C00", "line 3: 1 field(s), where others have 2"),
        ("3C00 3C00 4000 00", "line 3: 4 field(s), where others have 2"),
        (",3C00", "line 3: \"\" is not a bit pattern"),
        ("3C00 13C00", "line 3: 13C00 is too wide"),
        ("#N/A,1", "line 3: \"#N/A\" is not a bit pattern"),
        ("x y", "line 3: \"x\" is not a bit pattern"),
        ("3.00E+00 0", "line 3: \"3.00E+00\" is not a bit pattern"),
        (&long, "line 3: longer than the limit of 65536 bytes"),
    ] {
        assert_eq!(
            add(format!("3C00 1\r\n7BFF 7BFF\r\n{line}\r\n0 0\r\n")).fails_after(cause),
            SUMS
        );
    }
    add("Sums 3C00 to 4000\n0 0\n").fails("if it is a title, put # before it");
    add("a,b,note\n1,2\n").fails("line 2: 2 field(s), where the header has 3");
    add(b"\x28\xB5\x2F\xFD\n").fails("line 1: not text");
}

#[test]
fn input_without_a_case_is_an_error() {
    for input in ["", "\n# nothing\n", "a,b\n"] {
        add(input).fails("no case to answer");
    }
}

#[test]
fn each_line_is_answered_before_the_next_is_written() {
    let mut child = command("eval --format e2m1fn --op neg").spawn().unwrap();
    let (mut stdin, stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let (send, answers) = mpsc::channel();
    thread::spawn(move || {
        BufReader::new(stdout).lines().try_for_each(|line| send.send(line.unwrap()))
    });
    // The start of the next line must not hold an answer back.
    for (written, answer) in [("1\n", "1 9 00"), ("2\r\n0x", "2 A 00"), ("F\n", "F 7 00")] {
        stdin.write_all(written.as_bytes()).unwrap();
        assert_eq!(answers.recv_timeout(Duration::from_secs(60)).unwrap(), answer);
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn an_exported_csv_comes_back_as_the_exported_text() {
    for job in ["e5m2 --op div", "ef32 --op sqrt --container fp32", "tf32 --op dot"] {
        let csv = allbits(&format!("export --format {job} --as csv")).bytes();
        let answered = run(&mut command(&format!("eval --format {job}")), csv).bytes();
        assert!(answered == allbits(&format!("export --format {job}")).bytes(), "{job}");
    }
}
