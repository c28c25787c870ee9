//! Gets each probe's results for a batch.

use allbits_float::{Batch, Format, Job, Patterns, Round};

use super::control::Control;
use super::kernel::{Kernel, columns};
use super::libm::Function;
use super::resize::{Narrower, widen};
use super::through_odd::ThroughOdd;
use crate::tally::Shared;
use crate::{Cases, Tally, Worker};

/// How a probe is run. All but the first widen the operands to fp32.
#[derive(Clone, Copy, Debug)]
pub(super) enum Method {
    /// An instruction of the job's own formats.
    Direct(&'static Kernel, Control),
    /// An fp32 instruction.
    Widened(&'static Kernel, Control),
    /// An fp32 instruction upward and downward, and its result rounded to odd narrowed.
    Narrowed(&'static Kernel, Control),
    /// A `float` function, its result narrowed if the job wants that. `None` is skipped.
    Library(Option<Function>),
}

pub(super) struct Buffers {
    widened: Vec<Patterns>,
    is_widened: bool,
    through_odd: ThroughOdd,
    /// A function's results on their way to a narrower format.
    unrounded: Patterns,
    narrower: Narrower,
    results: Patterns,
    flags: Vec<u8>,
}

impl Worker<Method> for Buffers {
    fn new(job: Job) -> Self {
        Self {
            widened: vec![Patterns::new(Format::FP32); job.arity()],
            is_widened: false,
            through_odd: ThroughOdd::new(job.to()),
            unrounded: Patterns::new(Format::FP32),
            narrower: Narrower::new(job.to()),
            results: Patterns::new(job.to()),
            flags: Vec::new(),
        }
    }

    fn run<'t, 'p: 't>(
        &mut self,
        cases: &Cases,
        probes: impl Iterator<Item = (&'t Method, &'t mut Tally<'p>)>,
    ) {
        let batch = cases.batch();
        self.forget();
        for (&method, tally) in probes {
            match self.compute(method, &batch) {
                Computed::Own(results, flags) => tally.compare(cases, results, flags),
                Computed::Shared(shared) => tally.compare_shared(cases, shared),
            }
        }
    }
}

enum Computed<'b> {
    Own(&'b Patterns, &'b [u8]),
    Shared(&'b mut Shared),
}

impl Buffers {
    /// One probe's results and flags for a batch.
    pub fn outcomes(&mut self, method: Method, batch: &Batch) -> (&Patterns, &[u8]) {
        self.forget();
        match self.compute(method, batch) {
            Computed::Own(results, flags) => (results, flags),
            Computed::Shared(shared) => (shared.rewrite(), &[]),
        }
    }

    /// Drops what the probes of the last batch shared.
    fn forget(&mut self) {
        self.is_widened = false;
        self.through_odd.forget();
    }

    fn compute(&mut self, method: Method, batch: &Batch) -> Computed<'_> {
        let Self { widened, is_widened, through_odd, unrounded, narrower, results, flags } = self;
        let is_direct = matches!(method, Method::Direct(..));
        if !is_direct && !std::mem::replace(is_widened, true) {
            for (from, to) in batch.columns().iter().zip(&mut *widened) {
                widen(batch.job().format(), from, to);
            }
        }
        let operands = columns(if is_direct { batch.columns() } else { widened });
        match method {
            Method::Direct(kernel, state) | Method::Widened(kernel, state) => {
                kernel.run_with_flags(state, operands, results, flags);
            }
            Method::Narrowed(kernel, state) => {
                return Computed::Shared(through_odd.results(kernel, state, operands));
            }
            Method::Library(function) => {
                function.expect("a missing function is skipped").run(operands, results);
                if batch.job().to() != Format::FP32 {
                    std::mem::swap(results, unrounded);
                    narrower.prepare(unrounded);
                    narrower.narrow(Round::Rne, unrounded, results);
                }
            }
        }
        Computed::Own(results, flags)
    }
}
