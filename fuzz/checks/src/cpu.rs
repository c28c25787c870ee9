//! This processor against MPFR, in every rounding mode and FTZ/DAZ state, with flags and NaN bits.

use std::sync::LazyLock;

use allbits_float::{Family, InputKind, Inputs, Job, Op, Reference, Source};
use allbits_gen::Oracle;
use allbits_runners::cpu::Cpu;
use allbits_runners::{
    Error, Host, Plan, Request, Target, TargetInfo, TargetSession, Task, Verdict, audit,
};
use arbitrary::Unstructured;

use crate::draw;

static CPU: LazyLock<Cpu> = LazyLock::new(Cpu::default);

/// An empty plan, and a task for each job. No accuracy is required of libm's functions, so they are
/// left out.
static TASKS: LazyLock<(Plan, Vec<Task>)> = LazyLock::new(|| {
    let ops = Op::ALL.iter().copied().filter(|op| op.row().family != Family::Function).collect();
    // The tasks' own inputs are never run, and this set is the quickest to make.
    let inputs = Some(InputKind::Edges(1));
    let mut plan =
        CPU.plan(&Request { ops, inputs, strict_nan: true, ..Request::default() }).unwrap();
    plan.skipped.clear();
    let tasks = std::mem::take(&mut plan.tasks);
    (plan, tasks)
});

/// The processor, with one task in place of its whole plan.
struct OneTask(Task);

impl Target for OneTask {
    fn info(&self) -> TargetInfo {
        TargetInfo::default()
    }

    fn plan(&self, _: &Request) -> Result<Plan, Error> {
        let mut plan = TASKS.0.clone();
        plan.tasks.push(self.0.clone());
        Ok(plan)
    }

    fn open(&self, task: &Task, request: &Request) -> Result<Box<dyn TargetSession + '_>, Error> {
        CPU.open(task, request)
    }
}

/// Computes every answer with MPFR itself, and not with the fast paths.
struct Mpfr;

impl Host for Mpfr {
    fn source(&self, job: Job) -> Result<Box<dyn Source>, Error> {
        Ok(Box::new(Oracle::new(job)))
    }

    fn reference(&self, job: Job) -> Option<Box<dyn Reference>> {
        Some(Box::new(Oracle::new(job)))
    }
}

/// Takes a job and its cases from `bytes`.
pub fn check(bytes: &[u8]) {
    let bytes = &mut Unstructured::new(bytes);
    let task = draw::one_of(bytes, &TASKS.1);
    let cases = draw::cases(bytes, task.inputs.job());
    if cases.is_empty() {
        return;
    }
    let target = OneTask(Task::new(Inputs::listed(cases), task.probes.clone()));
    let report = audit(&target, &Request::default(), &Mpfr).unwrap();
    assert!(
        report.checks().iter().all(|check| check.verdict != Verdict::Fail),
        "{}",
        report.table(true)
    );
}
