//! Whole commands, from start to exit.

use std::path::Path;
use std::process::{Command, Stdio};

use allbits_float::{Format, Inputs, Job, Op, Selection, Span};

use crate::arithmetic::{self, OPS};
use crate::timing::{heading, nanoseconds};

const RUNS: usize = 2;

/// Nanoseconds a case of one command, and the bytes a case that it left in files.
fn time(program: &Path, command: &str, inputs: &Inputs, threads: usize) -> (f64, f64) {
    let (job, folder) = (inputs.job(), tempfile::tempdir().unwrap());
    let mut run = Command::new(program);
    run.args(
        format!(
            "{command} --format {} --op {} --to {} --threads {threads}",
            job.format(),
            job.op(),
            job.to()
        )
        .split(' '),
    );
    for (option, span) in ["--a", "--b", "--c"].into_iter().zip(inputs.selection().spans) {
        run.args(
            span.iter()
                .flat_map(|span| [option.to_owned(), format!("{:X}-{:X}", span.low, span.high)]),
        );
    }
    run.args(["--inputs", inputs.kind().name()]).stdout(Stdio::null());
    if command == "gen" {
        // Otherwise a second run would keep the first one's file.
        run.args(["--force", "--out"]).arg(folder.path());
    }
    let time =
        nanoseconds(RUNS, inputs.count(), || assert!(run.status().unwrap().success(), "{run:?}"));
    let bytes: u64 =
        folder.path().read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum();
    (time, bytes as f64 / inputs.count() as f64)
}

/// `export` and `gen` on 2^32 cases, beside SoftFloat's one mode.
pub fn beside_softfloat(program: &Path) {
    let columns = [
        "Operation",
        "SoftFloat",
        "`export --as raw`",
        "Ratio",
        "`gen`",
        "Ratio",
        "Two threads: `export`",
        "`gen`",
        "Bytes a case",
    ];
    heading(
        "Commands on 2^32 fp16 cases, one thread, ns a case; two threads as a speed-up",
        &columns,
    );
    for op in OPS {
        let spans = [(op == Op::Fma).then_some(Span::only(0x3E03)), None, None];
        let inputs =
            Inputs::new(arithmetic::job(Format::FP16, op), Selection { kind: None, spans })
                .unwrap();
        let peer = arithmetic::softfloat(op);
        let [(export, _), (export_on_two, _)] =
            [1, 2].map(|threads| time(program, "export --as raw", &inputs, threads));
        let [(generate, size), (generate_on_two, _)] =
            [1, 2].map(|threads| time(program, "gen", &inputs, threads));
        println!(
            "| {op} | {peer:.2} | {export:.2} | {:.1} | {generate:.2} | {:.1} | {:.2} | {:.2} | {size:.4} |",
            peer / export,
            peer / generate,
            export / export_on_two,
            generate / generate_on_two
        );
    }
}

/// Every operation on every core format: all its cases if it has one operand, else 2^24 of them.
pub fn survey(program: &Path) {
    heading(
        "`export --as raw` / `gen`, one thread, ns a case, start-up included",
        &["Operation", "fp16", "bf16", "tf32", "ef32"],
    );
    for &op in Op::ALL.iter().filter(|op| op.arity() <= 3) {
        let cell = |format: Format| {
            let Ok(job) = Job::new(format, op, (op == Op::Convert).then_some(Format::E4M3FN))
            else {
                return "-".to_owned();
            };
            let (mut selection, above_one) =
                (Selection::default(), format.layout().unwrap().one() + 3);
            if let Some(rows) = job.arity().checked_sub(2) {
                selection.spans[..rows].fill(Some(Span::only(above_one)));
                selection.spans[rows] = Some(Span {
                    low: above_one,
                    high: above_one + (1 << (24 - format.bits())) - 1,
                    gap: None,
                });
            }
            let inputs = Inputs::new(job, selection).unwrap();
            format!(
                "{:.1} / {:.1}",
                time(program, "export --as raw", &inputs, 1).0,
                time(program, "gen", &inputs, 1).0
            )
        };
        println!("| {op} | {} |", Format::CORE.map(cell).join(" | "));
    }
}
