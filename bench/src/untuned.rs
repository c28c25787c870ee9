//! Formats, operations and rules that no kernel was tuned for, through the library and the commands.

use std::hint::black_box;
use std::path::Path;
use std::process::{Command, Stdio};

use allbits_float::{Inputs, Profile, Round, Rules, Selection, Solver, Span};

use crate::timing::{heading, processor_nanoseconds};

const CASES: u64 = 1 << 26;

/// A job, its rules, and the lowest first operand.
fn rows() -> Vec<(&'static str, Rules, u64)> {
    let plain = Rules::default();
    let flushing = Rules { daz: true, ftz: true, ..plain };
    vec![
        ("fp16 add", plain, 0x3C00),
        ("fp16 add", plain.rounding(Round::Rdn), 0x3C00),
        ("fp16 mul", flushing, 0x0200),
        ("fp16 div", Rules::of(Profile::Arm).rounding(Round::Rto), 0x7A00),
        ("fp16 remainder", plain, 0x3C00),
        ("bf16 fmod", plain, 0x6000),
        ("bf16 nextafter", plain, 0x3C00),
        ("bf16 mul fp32", plain, 0x3C00),
        ("ieee-6-9 atan2", plain, 0x3C00),
        ("ieee-3-12 div", plain.rounding(Round::Rna), 0x3000),
        ("ieee-4-5 fma", plain, 0xC0),
        ("fp24 mul", plain.rounding(Round::Rup), 0x3F_0123),
        ("fp24 remainder", plain, 0x3F_0123),
        ("fp24 pow", plain, 0x3F_8123),
        ("fp32 sqrt", plain, 0x3E00_0000),
        ("fp32 sin", plain, 0x5E00_0000),
        ("fp32 convert e4m3fn", Rules { saturate: true, ..plain }, 0x4000_0000),
        ("fp32 convert i32", plain.rounding(Round::Rtz), 0x4800_0000),
        ("fp32 convert fp64", plain, 0x3E00_0000),
    ]
}

pub fn run(allbits: &Path) {
    let columns =
        ["Job", "Rules", "Rust", "`export`", "`gen`", "`verify`", "`file:`", "`file:`, failing"];
    heading("2^26 cases on one thread, processor time in ns a case", &columns);
    let allbits = allbits.canonicalize().unwrap();
    for (name, rules, low) in rows() {
        let job = allbits_testkit::job(name);
        let high = low + (CASES >> (job.format().bits() * (job.arity() as u32 - 1))) - 1;
        let spans = [Some(Span { low, high, gap: None }), None, None];
        let inputs = Inputs::new(job, Selection { kind: None, spans }).unwrap();
        let source = allbits::source(job).unwrap();
        let mut solver = Solver::new(&*source, rules);
        let in_rust = processor_nanoseconds(CASES, || {
            inputs.for_each_batch(0..CASES, |_, batch| _ = black_box(solver.solve(batch)));
        });
        let set = format!(
            "--format {} --op {} --to {} --a {low:#X}-{high:#X}",
            job.format(),
            job.op(),
            job.to()
        );
        let times = commands(&allbits, &set, rules, job.to().bytes());
        let cells: Vec<_> =
            [in_rust].iter().chain(&times).map(|time| format!("{time:.2}")).collect();
        println!("| {job} | {rules} | {} |", cells.join(" | "));
    }
}

fn commands(allbits: &Path, set: &str, rules: Rules, result_bytes: usize) -> [f64; 5] {
    let folder = tempfile::tempdir().unwrap();
    let time = |program: &str, arguments: String, code: i32| {
        let mut command = Command::new(allbits.with_file_name(program));
        command.args(arguments.split_whitespace()).args(["--threads", "1"]).current_dir(&folder);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        processor_nanoseconds(CASES, || {
            assert_eq!(command.status().unwrap().code(), Some(code), "{command:?}");
        })
    };
    let export = time("allbits", format!("export {set} {rules} --as raw"), 0);
    let generate = time("allbits", format!("gen {set} --out sets"), 0);
    let verify = time("allbits", "verify sets".to_owned(), 0);
    time("allbits", format!("export {set} {rules} --as raw --out table.bin"), 0);
    let audit = |code| time("runner", format!("--target file:table.bin {set} {rules}"), code);
    let passing = audit(0);
    let path = folder.path().join("table.bin");
    let mut table = std::fs::read(&path).unwrap();
    table.iter_mut().step_by(7 * result_bytes).for_each(|low_byte| *low_byte ^= 1);
    std::fs::write(path, table).unwrap();
    [export, generate, verify, passing, audit(1)]
}
