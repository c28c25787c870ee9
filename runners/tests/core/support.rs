//! A target that gives the right answers, but for what a test changes.

use std::sync::Arc;

use allbits_float::{
    Answer, Batch, Enclosure, Exact, Format, Job, Op, Patterns, Reference, Rules, Source, Value,
};
use allbits_runners::{
    Cases, Check, Error, Host, Merge, Plan, Probe, Report, Request, Tally, TargetInfo, Worker,
};
use allbits_vectors::Shard;

/// Exact arithmetic, and a reference or none.
pub struct Arithmetic {
    pub has_reference: bool,
}

impl Host for Arithmetic {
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

/// Changes the results and flags of a batch.
pub type Fault = Arc<dyn Fn(&Cases, &mut Patterns, &mut [u8]) + Send + Sync>;

/// A fault that sees the operands and the answer of each case.
pub fn each_case(change: impl Fn(&[u64], &mut Answer) + Send + Sync + 'static) -> Fault {
    Arc::new(move |cases, results, flags| {
        for (index, flags) in flags.iter_mut().enumerate() {
            let mut answer = Answer {
                bits: results.get(index),
                flags: allbits_float::Flags(*flags),
                open: false,
            };
            change(&cases.batch().case(index), &mut answer);
            results.set(index, answer.bits);
            *flags = answer.flags.0;
        }
    })
}

struct Faulty;

impl Worker<(Rules, Fault)> for Faulty {
    fn new(_: Job) -> Self {
        Self
    }

    fn run<'t, 'p: 't>(
        &mut self,
        cases: &Cases,
        probes: impl Iterator<Item = (&'t (Rules, Fault), &'t mut Tally<'p>)>,
    ) {
        for ((rules, fault), tally) in probes {
            let mut answers = cases.answers(*rules).clone();
            fault(cases, &mut answers.results, &mut answers.marks);
            tally.compare(cases, &answers.results, &answers.marks);
        }
    }
}

pub fn probe(format: Format, op: Op, to: Format) -> Probe {
    Probe::new("test", "planted", Job::new(format, op, Some(to)).unwrap(), Rules::default())
}

/// One audit of every case, or of those that the request narrows it to.
#[derive(Clone)]
pub struct Trial {
    pub probe: Probe,
    /// What the target follows before its fault.
    pub follows: Rules,
    pub request: Request,
    pub has_reference: bool,
}

impl Trial {
    pub fn new(probe: Probe) -> Self {
        Self { follows: probe.rules, probe, request: Request::default(), has_reference: true }
    }

    /// Narrows the first operand.
    pub fn a(mut self, span: &str) -> Self {
        self.request.operands[0] = Some(span.to_owned());
        self
    }

    /// The report of a merge of so many shards, and that of a single run.
    pub fn merged_and_single(&self, fault: &Fault, shards: u32) -> [String; 2] {
        let host = Arithmetic { has_reference: self.has_reference };
        let report = |shard| {
            let request = self.request.clone().divide((shard, None), &[], &host).unwrap();
            let probes = [(self.probe.clone(), (self.follows, fault.clone()))];
            let checks = Plan::new(&request, probes, 1 << 32).unwrap().run::<Faulty>(&host);
            Report::new(TargetInfo::default(), &request, checks.unwrap()).unwrap().json()
        };
        let (file, mut merge) = (tempfile::NamedTempFile::new().unwrap(), Merge::new(&host, false));
        for index in 0..shards {
            std::fs::write(&file, report(Shard::new(index, shards).ok())).unwrap();
            merge.add(file.path()).unwrap();
        }
        [merge.finish().unwrap().json(), report(None)]
    }

    pub fn run(&self, fault: Fault) -> Check {
        let plan = Plan::new(&self.request, [(self.probe.clone(), (self.follows, fault))], 1 << 32);
        let host = Arithmetic { has_reference: self.has_reference };
        let check = plan.unwrap().run::<Faulty>(&host).unwrap().remove(0);
        assert_eq!(check.causes.iter().map(|cause| cause.explains).sum::<u64>(), check.mismatches);
        check
    }

    pub fn run_plain(&self) -> Check {
        self.run(Arc::new(|_, _, _| {}))
    }
}
