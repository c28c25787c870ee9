//! `allbits explain`.

use allbits::float::{Format, InputKind, Inputs, Job, Op};

use crate::support::allbits;

/// Checks for whole lines, whatever their spacing, and returns them all.
#[track_caller]
fn shows(arguments: &str, expected: &[&str]) -> Vec<String> {
    let text = allbits(&format!("explain --format {arguments}")).text();
    let lines: Vec<_> =
        text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for line in expected {
        assert!(lines.iter().any(|shown| shown == line), "no {line:?} in\n{text}");
    }
    lines
}

#[test]
fn an_inexact_sum_has_two_neighbours_and_an_answer_in_every_mode() {
    let lines = shows(
        "fp16 --op add 6800 3800",
        &[
            "a 6800 2048",
            "b 3800 0.5",
            "exact 2048.5",
            "below 6800 2048",
            "above 6801 2050",
            "place 0.2500 of the way from the one below to the one above",
            "rne 6800 2048 01 inexact",
            "rup 6801 2050 01 inexact",
            "rto 6801 2050 01 inexact",
        ],
    );
    assert!(lines.last().unwrap().starts_with("rto"), "no option changes anything");
}

#[test]
fn the_place_is_right_at_ties_at_ends_and_for_negative_values() {
    for (arguments, place) in [
        ("fp16 --op add 6800 3C00", "exactly halfway: a tie"),
        ("fp16 --op add E800 B800", "0.7500 of the way from the one below to the one above"),
        ("fp16 --op add 3C00 3C00", "no rounding is needed"),
        ("fp16 --op nextafter 0 0001", "no rounding is needed"),
        ("fp16 --op add 7BFF 4C00", "outside the range of fp16, by 0.5000 of the last step"),
        ("fp16 --op mul 7BFF 7BFF", "outside the range of fp16"),
        ("fp16 --op convert --to i8 5C00", "outside the range of i8"),
        ("fp64 --op convert --to fp16 3FF0020000001000", "just above halfway"),
        ("fp64 --op convert --to fp16 BFF0020000001000", "just below halfway"),
        ("bf16 --op add 3F80 0001", "just beside the one below"),
        ("u64 --op convert --to fp64 8000000000000001", "nearer the one below"),
    ] {
        shows(arguments, &[&format!("place {place}")]);
    }
}

#[test]
fn options_are_shown_where_they_change_the_answer() {
    shows("bf16 --op mul 0001 4400", &["--daz all 0000 0 00"]);
    shows("bf16 --op mul 0001 4400 --daz", &["exact 0 (subnormal operands count as zero)"]);
    shows("fp16 --op add 7BFF 4C00", &["--saturate rne rup rna 7BFF 65504 05 inexact, overflow"]);
    shows(
        "fp32 --op convert --to fp16 387FF000",
        &[
            "--ftz rtz rdn rnz rto 0000 0 03 inexact, underflow",
            "--tininess before rne rup rna 0400 0.00006103515625 03 inexact, underflow",
            "--ftz --tininess before rne rup rna 0000 0 03 inexact, underflow",
        ],
    );
    shows("fp16 --op div 0 0", &["--profile nvidia all 7FFF NaN 10 invalid"]);
}

#[test]
fn special_values_are_named() {
    shows("fp16 --op div BC00 0", &["exact -inf, from finite operands"]);
    shows("fp16 --op sub 3C00 3C00", &["rne 0000 0 00", "rdn 8000 -0 00"]);
    shows(
        "fp16 --op sqrt 7C01",
        &["a 7C01 signalling NaN", "exact none: the operation is invalid"],
    );
    shows("fp16 --op classify 8001", &["exact negative subnormal"]);
    shows(
        "i64 --op convert --to fp16 8000000000000001",
        &["a 8000000000000001 -9223372036854775807"],
    );
    shows("tf32 --op neg --container fp32 3F801FFF", &["a 3F800000 1", "rne BF800000 -1 00"]);
}

#[test]
#[cfg(feature = "mpfr")]
fn a_function_has_its_digits() {
    shows(
        "fp16 --op exp 3C00",
        &[
            "exact about 2.71828182845904523536028747135",
            "place 0.7603 of the way from the one below to the one above",
        ],
    );
    shows(
        "decimal --op convert --to fp16 -2.98023223876953125e-8",
        &["place exactly halfway: a tie"],
    );
}

#[test]
fn any_case_of_any_job_agrees_with_eval() {
    let operations =
        Op::ALL.iter().flat_map(|&op| [(Format::BF16, op, None), (Format::E2M1FN, op, None)]);
    let conversions = Format::TABLE.iter().flat_map(|row| {
        [
            (row.format, Op::Convert, Some(Format::E8M0)),
            (Format::FP64, Op::Convert, Some(row.format)),
        ]
    });
    let jobs =
        operations.chain(conversions).filter_map(|(format, op, to)| Job::new(format, op, to).ok());
    for job in jobs.filter(|&job| allbits::source(job).is_ok()) {
        let inputs = Inputs::new(job, InputKind::EDGES).unwrap();
        for part in [1, 3, 6] {
            let operands = inputs.case(inputs.count() * part / 7).case_text(0).join(" ");
            let arguments =
                format!("{} --op {} --to {} {operands}", job.format(), job.op(), job.to());
            let line = allbits(&format!("eval --format {arguments}")).text();
            let nearest = format!("rne {} ", line.split(' ').nth(job.arity()).unwrap());
            assert!(
                shows(&arguments, &[]).iter().any(|line| line.starts_with(&nearest)),
                "{arguments}"
            );
        }
    }
}
