//! A target's probes, to be asked one by one about any cases: side by side, or by the fuzzer.

use std::ops::Range;

use allbits_float::Inputs;

use crate::outcomes::Outcomes;
use crate::report::Invocation;
use crate::workers::Threads;
use crate::{Check, Error, Plan, Probe, TargetInfo};

/// Gives the outcomes of some cases of a set. A file has only its own set, and only in order.
pub(crate) type Fetch<'a> =
    Box<dyn FnMut(&Inputs, Range<u64>, &mut Outcomes) -> Result<(), Error> + 'a>;
type Open<'a> = Box<dyn Fn(&Inputs) -> Result<Fetch<'a>, Error> + Sync + 'a>;

/// One probe of any target.
pub(crate) struct Contender<'a> {
    pub probe: Probe,
    /// What it would run alone.
    pub inputs: Inputs,
    pub threads: Threads,
    /// As [`crate::foreign::Implementation::lone_cases`].
    pub lone_cases: usize,
    pub invocation: Option<Invocation>,
    pub open: Open<'a>,
}

/// The probes of a target that a request selects.
pub(crate) struct Lineup<'a> {
    pub target: TargetInfo,
    pub contenders: Vec<Contender<'a>>,
    pub skipped: Vec<Check>,
}

impl<'a> Lineup<'a> {
    /// Every probe of a plan, which `open` starts on this thread.
    pub fn new<T: Copy + Sync + 'a>(
        target: TargetInfo,
        plan: Plan<T>,
        open: impl Fn(&Probe, T, &Inputs) -> Result<Fetch<'a>, Error> + Copy + Sync + 'a,
    ) -> Self {
        let mut contenders = Vec::new();
        for task in plan.tasks {
            for (probe, how) in task.probes {
                let (own, inputs, threads) =
                    (probe.clone(), task.inputs.clone(), Threads::UpTo(usize::MAX));
                let open: Open = Box::new(move |inputs| open(&own, how, inputs));
                contenders.push(Contender {
                    probe,
                    inputs,
                    threads,
                    lone_cases: 0,
                    invocation: None,
                    open,
                });
            }
        }
        Self { target, contenders, skipped: plan.skipped }
    }
}

impl Contender<'_> {
    /// Whether both were asked for the same, however their own rules then differ.
    pub fn matches(&self, other: &Self) -> bool {
        let asked = |probe: &Probe| {
            let (rules, configuration) = (probe.target_rules(), &probe.configuration);
            (probe.job, rules.round, rules.saturate, configuration.daz, configuration.ftz)
        };
        asked(&self.probe) == asked(&other.probe)
    }
}
