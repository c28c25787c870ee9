//! Which planted faults a sized set catches, beside TestFloat's two levels.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use allbits_float::{Exact, Format, Inputs, Job, Op, Rules, SizedSet, Solver, group_digits};
use allbits_testkit::planted::{FAULTS, Fault, LATER_FAULTS};

use crate::timing::heading;

/// The default seed is the one that counts. The others show how much of that is luck.
const SEEDS: u64 = 9;

/// One pass over a set of cases, shared among the faults of a job.
struct Hunt<'a> {
    to: Format,
    /// Each fault, with the index of the first case that catches it.
    faults: Vec<(&'a Fault, Option<u64>)>,
    cases: u64,
}

impl<'a> Hunt<'a> {
    fn new(job: Job, faults: &[&'a Fault]) -> Self {
        Self { to: job.to(), faults: faults.iter().map(|&fault| (fault, None)).collect(), cases: 0 }
    }

    /// Tries the next case, with the answer that its set gives. Any NaN passes for a NaN.
    fn offer(&mut self, operands: [u64; 3], want: u64) {
        let is_right = |got| got == want || (self.to.is_nan(got) && self.to.is_nan(want));
        for (fault, first) in self.faults.iter_mut().filter(|(_, first)| first.is_none()) {
            if !is_right(fault.result(operands)) {
                assert!(is_right(fault.mended().result(operands)), "no fault in {operands:X?}");
                *first = Some(self.cases);
            }
        }
        self.cases += 1;
    }

    fn is_over(&self) -> bool {
        self.faults.iter().all(|(_, first)| first.is_some())
    }

    /// Goes through TestFloat's lines until they end or there are `enough`.
    fn theirs(mut self, command: &mut Command, enough: impl Fn(&Self) -> bool) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().expect("testfloat_gen runs");
        let mut lines = BufReader::with_capacity(1 << 16, child.stdout.take().expect("a pipe"));
        let (mut line, mut fields) = (String::new(), Vec::new());
        while lines.read_line(&mut line).expect("a line") > 0 {
            let hex = |field| Format::U64.parse_hex(field).expect("a pattern");
            fields.extend(line.split_ascii_whitespace().map(hex));
            let [operands @ .., want, _flags] = &fields[..] else { panic!("a short line: {line}") };
            self.offer([0, 1, 2].map(|at| operands.get(at).copied().unwrap_or(0)), *want);
            if enough(&self) {
                child.kill().expect("it can be stopped");
                break;
            }
            line.clear();
            fields.clear();
        }
        let status = child.wait().expect("it ends");
        assert!(status.success() || enough(&self), "{command:?}: {status}");
        self
    }

    fn ours(mut self, job: Job, size: SizedSet) -> Self {
        let (inputs, exact) =
            (Inputs::new(job, size).expect("a set"), Exact::new(job).expect("exact"));
        let mut solver = Solver::new(&exact, Rules::default());
        inputs.for_each_batch(0..inputs.count(), |_, batch| {
            let answers = solver.solve(batch);
            for index in 0..if self.is_over() { 0 } else { batch.len() } {
                let operand = |at: usize| batch.columns().get(at).map_or(0, |it| it.get(index));
                self.offer([0, 1, 2].map(operand), answers.get(index).bits);
            }
        });
        self
    }
}

/// TestFloat's name for a job, if it has one.
fn function(job: Job) -> Option<String> {
    let name = |format: Format| {
        [Format::FP16, Format::FP32, Format::FP64]
            .contains(&format)
            .then(|| format!("f{}", format.bits()))
    };
    Some(match (name(job.format())?, job.op()) {
        (from, Op::Convert) if from == "f32" && job.to() == Format::BF16 => "f32_to_bf16".into(),
        (from, Op::Convert) => format!("{from}_to_{}", name(job.to())?),
        (from, Op::Fma) => format!("{from}_mulAdd"),
        (from, op) => format!("{from}_{op}"),
    })
}

pub fn run(program: &Path, most_cases: u64) {
    for (title, faults) in [("The fuzzer's faults", FAULTS), ("Later faults", LATER_FAULTS)] {
        table(title, faults, program, most_cases);
    }
}

fn table(title: &str, faults: &[Fault], program: &Path, most_cases: u64) {
    let columns =
        ["Function", "Cases", "Fault", "Level 1", "Level 2", "--cases", "Seeds that catch"];
    heading(&format!("{title}: the index of the first catch"), &columns);
    let mut jobs: Vec<_> = faults.iter().map(Fault::job).collect();
    jobs.sort_unstable();
    jobs.dedup();
    let (mut total, mut caught, mut undecided) = (0, [0; 3], 0);
    for (job, function) in jobs.into_iter().filter_map(|job| Some((job, function(job)?))) {
        let faults: Vec<_> = faults.iter().filter(|fault| fault.job() == job).collect();
        let level = |level, enough: &dyn Fn(&Hunt) -> bool| {
            let mut command = Command::new(program);
            Hunt::new(job, &faults).theirs(command.args(["-level", level, &function]), enough)
        };
        let first = level("1", &|_| false);
        let second = level("2", &|hunt| hunt.is_over() || hunt.cases == most_cases);
        let seeded = |seed| Hunt::new(job, &faults).ours(job, SizedSet::new(first.cases, seed));
        let ours: Vec<_> = (SizedSet::DEFAULT_SEED..).take(SEEDS as usize).map(seeded).collect();
        for (at, fault) in faults.iter().enumerate() {
            let firsts = [&first, &second, &ours[0]].map(|hunt| hunt.faults[at].1);
            let [one, mut two, own] =
                firsts.map(|first| first.map_or("missed".into(), group_digits));
            if firsts[1].is_none() && second.cases == most_cases {
                two = format!("not in the first {}", group_digits(most_cases));
                undecided += 1;
            }
            let seeds = ours.iter().filter(|hunt| hunt.faults[at].1.is_some()).count();
            let (cases, description) = (group_digits(first.cases), fault.description);
            println!(
                "| {function} | {cases} | {description} | {one} | {two} | {own} | {seeds} of {SEEDS} |"
            );
            total += 1;
            caught
                .iter_mut()
                .zip(firsts)
                .for_each(|(count, first)| *count += u32::from(first.is_some()));
        }
    }
    let [one, two, own] = caught;
    println!(
        "\nOf {total}, level 1 catches {one}, level 2 {two} (and {undecided} undecided) and --cases {own}"
    );
}
