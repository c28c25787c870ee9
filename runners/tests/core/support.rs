//! A target that gives the right answers, but for what a test changes.

use std::ops::Range;
use std::sync::Arc;

use allbits_float::{
    Answer, Batch, Enclosure, Exact, Flags, Format, Inputs, Job, Op, Patterns, Reference, Rules,
    Solver, Source, Value,
};
use allbits_runners::{
    Check, Error, Host, Merge, Plan, Probe, Request, Results, Target, TargetInfo, TargetSession,
    Task, audit,
};
use allbits_vectors::Shard;

/// A host that computes arithmetic exactly, and may have a reference in doubles.
pub struct ExactHost {
    pub has_reference: bool,
}

impl Host for ExactHost {
    fn source(&self, job: Job) -> Result<Box<dyn Source>, Error> {
        let missing = Error::NoSource { job, reason: "not arithmetic".to_owned() };
        Ok(Box::new(Exact::new(job).ok_or(missing)?))
    }

    fn reference(&self, _: Job) -> Option<Box<dyn Reference>> {
        self.has_reference.then(|| Box::new(Doubles) as _)
    }
}

struct Doubles;

impl Reference for Doubles {
    fn enclose(&self, batch: &Batch, index: usize) -> Option<Enclosure> {
        let near = in_doubles(batch.job(), &batch.case(index));
        let doubt = if batch.job().op() == Op::Div { near.abs() * 1e-15 } else { 0.0 };
        Some(Enclosure { low: near - doubt, high: near + doubt })
    }
}

pub fn value(format: Format, bits: u64) -> f64 {
    Value::of(format, bits).to_f64()
}

pub fn in_doubles(job: Job, operands: &[u64]) -> f64 {
    let operand = |position: usize| value(job.format(), operands[position]);
    match job.op() {
        Op::Mul => operand(0) * operand(1),
        Op::Div => operand(0) / operand(1),
        Op::Convert => operand(0),
        other => unimplemented!("no test measures {other}"),
    }
}

/// Changes the results and flags of a batch. Its first argument is the index of the batch's first case.
pub type Fault = Arc<dyn Fn(u64, &Batch, &mut Patterns, &mut [u8]) + Send + Sync>;

/// A fault that sees the operands and the answer of each case.
pub fn each_case(change: impl Fn(&[u64], &mut Answer) + Send + Sync + 'static) -> Fault {
    Arc::new(move |_, batch, results, flags| {
        for (index, flags) in flags.iter_mut().enumerate() {
            let mut answer = Answer { bits: results.get(index), flags: Flags(*flags), open: false };
            change(&batch.case(index), &mut answer);
            results.set(index, answer.bits);
            *flags = answer.flags.0;
        }
    })
}

/// A fault that changes nothing.
pub fn no_fault() -> Fault {
    Arc::new(|_, _, _, _| {})
}

/// A fault that replaces each result by a function of the operands and the right result.
pub fn giving(result: impl Fn(&[u64], u64) -> u64 + Send + Sync + 'static) -> Fault {
    each_case(move |operands, answer| answer.bits = result(operands, answer.bits))
}

/// A target that computes the answers under the rules `follows`, and then applies `fault` to them.
pub struct FaultyTarget {
    /// At most one probe for each job.
    pub probes: Vec<Probe>,
    pub follows: Rules,
    pub fault: Fault,
}

impl Target for FaultyTarget {
    fn info(&self) -> TargetInfo {
        TargetInfo::default()
    }

    fn plan(&self, request: &Request) -> Result<Plan, Error> {
        Plan::new(request, self.probes.clone(), 1 << 32)
    }

    fn open(&self, task: &Task, _: &Request) -> Result<Box<dyn TargetSession + '_>, Error> {
        let has_flags = task.probes[0].flags;
        let source = Exact::new(task.inputs.job()).unwrap();
        Ok(Box::new(move |inputs: &Inputs, cases: Range<u64>, all: &mut Results| {
            all.fill_operands(inputs, cases.clone());
            let mut solver = Solver::new(&source, self.follows);
            let answers = solver.solve(&all.operands);
            let outcomes = &mut all.outcomes[0];
            outcomes.results.clone_from(&answers.results);
            outcomes.flags.clear();
            outcomes.flags.extend(answers.marks.iter().map(|marks| marks & Flags::ALL.0));
            (self.fault)(cases.start, &all.operands, &mut outcomes.results, &mut outcomes.flags);
            if !has_flags {
                outcomes.flags.clear();
            }
            Ok(())
        }))
    }
}

/// `check` with another name for its probe.
pub fn renamed(name: &str, mut check: Check) -> Check {
    check.probe.name = name.to_owned();
    check
}

pub fn probe(format: Format, op: Op, to: Format) -> Probe {
    Probe::new("test", "planted", Job::new(format, op, Some(to)).unwrap(), Rules::default())
}

/// The settings for an audit of a [`FaultyTarget`] with one probe.
#[derive(Clone)]
pub struct TestAudit {
    pub probe: Probe,
    /// The rules that the target follows before its fault is applied.
    pub follows: Rules,
    pub request: Request,
    pub has_reference: bool,
}

impl TestAudit {
    pub fn new(probe: Probe) -> Self {
        Self { follows: probe.rules, probe, request: Request::default(), has_reference: true }
    }

    /// Narrows the first operand.
    pub fn a(mut self, span: &str) -> Self {
        self.request.operands[0] = Some(span.to_owned());
        self
    }

    fn target(&self, fault: Fault) -> FaultyTarget {
        FaultyTarget { probes: vec![self.probe.clone()], follows: self.follows, fault }
    }

    /// The report of a merge of `shards` shards, and that of a single run.
    pub fn merged_and_single(&self, fault: &Fault, shards: u32) -> [String; 2] {
        let host = ExactHost { has_reference: self.has_reference };
        let report = |shard| {
            let request = self.request.clone().divide((shard, None), &[], &host).unwrap();
            audit(&self.target(fault.clone()), &request, &host).unwrap().json()
        };
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut merge = Merge::new(&host, false);
        for index in 0..shards {
            std::fs::write(&file, report(Shard::new(index, shards).ok())).unwrap();
            merge.add(file.path()).unwrap();
        }
        [merge.finish().unwrap().json(), report(None)]
    }

    pub fn run(&self, fault: Fault) -> Check {
        let host = ExactHost { has_reference: self.has_reference };
        let check = audit(&self.target(fault), &self.request, &host).unwrap().checks()[0].clone();
        assert_eq!(check.causes.iter().map(|cause| cause.explains).sum::<u64>(), check.mismatches);
        check
    }

    pub fn run_on_threads(&self, threads: usize, fault: Fault) -> Check {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| self.run(fault))
    }

    pub fn run_without_fault(&self) -> Check {
        self.run(no_fault())
    }
}
