//! How soon the fuzzer finds faults, beside uniform inputs, and how quickly it checks.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use allbits_float::{Draws, Format, Seeded, group_digits};
use allbits_testkit::planted::{FAULTS, Fault};
use allbits_testkit::suspect::audit;
use half::f16;
use num_traits::Float;

use crate::timing::{heading, processor_nanoseconds};

const SEEDS: u64 = 9;
const UNIFORM_CASES: u64 = 50_000_000;
const UNIFORM_FINDS: usize = 25;
/// A fault is rare if uniform inputs take more cases than this to find it.
const RARE: u64 = 1_000_000;

pub fn planted() {
    let columns = ["Job", "Fault", "Fuzzer, median", "Fuzzer, most", "Uniform", "--fuzz 0.1"];
    heading("Cases to the first find", &columns);
    let mut gains = Vec::new();
    for fault in FAULTS {
        let mut firsts: Vec<_> = (1..=SEEDS).map(|seed| first_find(fault, seed)).collect();
        firsts.sort_unstable();
        let (median, most, uniform) =
            (firsts[firsts.len() / 2], firsts[firsts.len() - 1], uniform(fault));
        let at_least = uniform.unwrap_or(UNIFORM_CASES);
        gains.extend((at_least > RARE).then_some(at_least / median));
        let to = if fault.to == fault.format { String::new() } else { format!(" to {}", fault.to) };
        let job = format!("{} {}{to}", fault.format, fault.op).to_lowercase();
        let [median, most, at_least] = [median, most, at_least].map(group_digits);
        let over = if uniform.is_none() { "over " } else { "" };
        let report = audit(fault, "--fuzz 0.1");
        let cause = report.checks()[0]
            .causes
            .first()
            .map_or("MISSED".into(), |cause| cause.kind.to_string());
        println!(
            "| {job} | {} | {median} | {most} | {over}{at_least} | {cause} |",
            fault.description
        );
    }
    gains.sort_unstable();
    let (median, least) = (group_digits(gains[gains.len() / 2]), group_digits(gains[0]));
    println!(
        "\n{} rare faults: at least {median} times fewer cases at the median, and {least} at worst",
        gains.len()
    );
}

fn first_find(fault: &Fault, seed: u64) -> u64 {
    let within = |power: u32| {
        let report = audit(fault, &format!("--fuzz-cases {} --seed {seed}", 1_u64 << power));
        report.checks()[0].fuzz.as_ref()?.first_failure
    };
    (10..=28).step_by(3).find_map(within).expect("every fault is found")
}

/// The mean number of uniform cases from one find to the next, if there is any.
fn uniform(fault: &Fault) -> Option<u64> {
    let (bits, mended) = (fault.format.parse::<Format>().expect("a format").bits(), fault.mended());
    let mut draws = Seeded::new(1);
    let differs = |_: &u64| {
        let operands = [(); 3].map(|()| draws.bits(bits));
        fault.result(operands) != mended.result(operands)
    };
    let finds: Vec<_> = (1..=UNIFORM_CASES).filter(differs).take(UNIFORM_FINDS).collect();
    finds.get(UNIFORM_FINDS - 1).unwrap_or(&UNIFORM_CASES).checked_div(finds.len() as u64)
}

pub fn half() {
    heading(
        "half 2.7.1, with --fuzz 0.2",
        &["Function", "Seconds", "First find", "Cause", "Shrunk"],
    );
    let row = |name: &str, audit: &dyn Fn() -> allbits::Report| {
        let start = Instant::now();
        let report = audit();
        let seconds = start.elapsed().as_secs_f64();
        let check = &report.checks()[0];
        let fuzzed = check.fuzz.as_ref().expect("fuzzed");
        for finding in &fuzzed.findings {
            let first = fuzzed.first_failure.unwrap_or(0);
            let shrunk = check.text_of(&finding.example);
            println!("| {name} | {seconds:.2} | {first} | {} | {shrunk} |", finding.detail);
        }
    };
    let mul_add =
        |a, b, c| Float::mul_add(f16::from_bits(a), f16::from_bits(b), f16::from_bits(c)).to_bits();
    let from_f64 = |a: f64| f16::from_f64(a).to_bits();
    row("f16::mul_add", &|| {
        allbits::audit("fp16 fma --fuzz 0.2 --seed 1", mul_add).expect("an audit")
    });
    row("f16::from_f64", &|| {
        allbits::audit("fp64 convert to fp16 --fuzz 0.2 --seed 1", from_f64).expect("an audit")
    });
}

pub fn speed(runner: &Path) {
    const CASES: u64 = 30_000_000;
    let folder = tempfile::tempdir().expect("a scratch folder");
    let (source, library) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/src/fuzzed.c"), folder.path().join("fuzzed.so"));
    let run = |command: &mut Command| assert!(command.output().is_ok_and(|it| it.status.success()));
    run(Command::new("cc").args(["-O2", "-shared", "-fPIC", source, "-o"]).arg(&library));
    heading(
        "--fuzz on a lib: target, one thread",
        &["Job", "Million cases a second of processor time"],
    );
    let own = |symbol| format!("lib:{}:{symbol}", library.display());
    let jobs = [
        (own("add"), "--format fp32 --op add"),
        (own("mul"), "--format fp32 --op mul"),
        (own("divide"), "--format fp32 --op div"),
        ("lib:libm.so.6:fmaf".to_owned(), "--format fp32 --op fma"),
        (own("narrow"), "--format fp64 --op convert --to fp32"),
    ];
    for (target, job) in jobs {
        let options = format!("{job} --signature native --threads 1 --seed 1 --fuzz-cases {CASES}");
        let each = processor_nanoseconds(CASES, || {
            run(Command::new(runner).args(["--target", &target]).args(options.split(' ')))
        });
        println!("| {job} | {:.1} |", 1e3 / each);
    }
}
