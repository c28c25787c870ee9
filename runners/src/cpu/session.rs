//! Runs the probes of one job on this processor, one batch at a time.

use std::ops::Range;

use allbits_float::{Format, Inputs, Job, Patterns, Round};

use super::control::Control;
use super::kernel::{Kernel, columns};
use super::libm::Function;
use super::resize::{Narrower, widen};
use super::through_odd::ThroughOdd;
use crate::error::Error;
use crate::target::{Outcomes, Results, TargetSession};

/// The code that a probe runs. All but `Direct` first widen the operands to fp32.
#[derive(Clone, Copy, Debug)]
pub(super) enum Routine {
    /// An instruction for the job's own formats.
    Direct(&'static Kernel, Control),
    /// An fp32 instruction, whose result is the probe's.
    Widened(&'static Kernel, Control),
    /// An fp32 instruction whose result is rounded to odd, and then narrowed to the job's format.
    Narrowed(&'static Kernel, Control),
    /// A `float` function of libm, whose result is narrowed if the job's is not fp32. It is `None`
    /// if this libm lacks the function, and the probe is then skipped.
    Libm(Option<Function>),
}

impl Routine {
    fn widens(self) -> bool {
        !matches!(self, Self::Direct(..))
    }
}

/// A probe's routine, and whether the probe returns flags.
pub(super) struct ProbeRoutine {
    pub routine: Routine,
    pub has_flags: bool,
}

/// One thread's buffers for running the probes of a task.
pub(super) struct CpuSession {
    routines: Vec<ProbeRoutine>,
    widened: Vec<Patterns>,
    through_odd: ThroughOdd,
    /// A function's fp32 results before they are narrowed.
    unrounded: Patterns,
    narrower: Narrower,
}

impl CpuSession {
    pub fn new(job: Job, routines: Vec<ProbeRoutine>) -> Self {
        Self {
            routines,
            widened: vec![Patterns::new(Format::FP32); job.arity()],
            through_odd: ThroughOdd::new(job.to()),
            unrounded: Patterns::new(Format::FP32),
            narrower: Narrower::new(job.to()),
        }
    }
}

impl TargetSession for CpuSession {
    fn run(
        &mut self,
        inputs: &Inputs,
        cases: Range<u64>,
        results: &mut Results,
    ) -> Result<(), Error> {
        let Self { routines, widened, through_odd, unrounded, narrower } = self;
        let job = inputs.job();
        results.fill_operands(inputs, cases);
        if routines.iter().any(|probe| probe.routine.widens()) {
            for (from, to) in results.operands.columns().iter().zip(&mut *widened) {
                widen(job.format(), from, to);
            }
        }
        through_odd.start_batch();
        for (probe, &ProbeRoutine { routine, has_flags }) in routines.iter().enumerate() {
            let operands =
                columns(if routine.widens() { widened } else { results.operands.columns() });
            let Outcomes { results: patterns, flags } = &mut results.outcomes[probe];
            match routine {
                Routine::Direct(kernel, state) | Routine::Widened(kernel, state) if has_flags => {
                    kernel.run_with_flags(state, operands, patterns, flags)
                }
                Routine::Direct(kernel, state) | Routine::Widened(kernel, state) => {
                    kernel.run(state, operands, patterns)
                }
                Routine::Narrowed(kernel, state) => {
                    results.buffer_of[probe] =
                        through_odd.run(kernel, state, operands, probe, patterns)
                }
                Routine::Libm(function) => {
                    let function = function.expect("a probe without its function is skipped");
                    if job.to() == Format::FP32 {
                        function.run(operands, patterns);
                    } else {
                        function.run(operands, unrounded);
                        narrower.prepare(unrounded);
                        narrower.narrow(Round::Rne, unrounded, patterns);
                    }
                }
            }
        }
        Ok(())
    }
}
