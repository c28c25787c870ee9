//! Runs the probes of several tasks, of one target or two, on the same cases.

use std::ops::Range;

use allbits_float::{Batch, Inputs};

use super::Engine;
use crate::error::Error;
use crate::host::Oracle;
use crate::plan::Task;
use crate::request::Request;
use crate::target::{
    Access, Outcomes, Results, Schedule, Summary, Target, TargetSession, Threads, uneven_flags,
};

/// The most operands in one call, which bounds the memory for results.
const MAX_OPERANDS: usize = 1 << 21;

/// A session for each of several single-probe tasks.
struct JoinedSession<'a> {
    /// Each session, with the name of its target and a buffer of its own. A session overwrites only
    /// the fields that it uses, so a shared buffer would give it another target's flags or operands.
    sessions: Vec<(String, Box<dyn TargetSession + 'a>, Results)>,
    call_cases: u64,
}

impl<'a> Engine<'a> {
    /// An engine for several tasks of the same job, each of which has one probe.
    pub fn joined(
        tasks: &[(&'a dyn Target, &Task)],
        request: &'a Request,
        oracle: &'a Oracle,
    ) -> Self {
        let inputs = &tasks[0].1.inputs;
        let job = inputs.job();
        let mut joined = Schedule { memory: 0, ..Schedule::new(Batch::LIMIT as u64) };
        for (target, task) in tasks {
            let own = target.schedule(task, request.split.shards());
            if target.access() == Access::Random {
                joined.chunk_cases = joined.chunk_cases.max(own.chunk_cases);
            }
            joined.memory += own.memory;
            joined.lone_cases = joined.lone_cases.max(own.lone_cases);
            joined.threads = match (joined.threads, own.threads) {
                (Threads::UpTo(one), Threads::UpTo(other)) => Threads::UpTo(one.min(other)),
                _ => Threads::Caller,
            };
        }
        let call_cases = (MAX_OPERANDS / job.arity().next_power_of_two()) as u64;
        joined.chunk_cases = joined.chunk_cases.min(call_cases);
        let probes = tasks.iter().map(|(_, task)| task.probes[0].clone()).collect();
        let all = Task::new(inputs.clone(), probes);
        let tasks: Vec<_> = tasks.iter().map(|&(target, task)| (target, task.clone())).collect();
        let open = move || {
            let each = tasks.iter().map(|(target, task)| {
                Ok((target.info().name, target.open(task, request)?, Results::new(job, 1)))
            });
            let sessions = each.collect::<Result<_, Error>>()?;
            Ok(Box::new(JoinedSession { sessions, call_cases }) as _)
        };
        Self::with_sessions(open, &all, joined, oracle)
    }
}

impl TargetSession for JoinedSession<'_> {
    fn run(
        &mut self,
        inputs: &Inputs,
        cases: Range<u64>,
        results: &mut Results,
    ) -> Result<(), Error> {
        let end = cases.end.min(cases.start + self.call_cases);
        results.outcomes.iter_mut().for_each(Outcomes::clear);
        for ((name, session, buffer), all) in self.sessions.iter_mut().zip(&mut results.outcomes) {
            let mut next = cases.start;
            while next < end {
                let ran = session.run(inputs, next..end, buffer);
                let part = &buffer.outcomes[0];
                let count = part.results.len();
                let is_misplaced =
                    buffer.is_listed && !has_operands_of(inputs, next, &buffer.operands);
                if count == 0 || is_misplaced {
                    let source = "side by side, its lines have to be the inputs, in order".into();
                    return ran.and(Err(Error::Target { place: name.clone(), source }));
                } else if next > cases.start && all.flags.is_empty() != part.flags.is_empty() {
                    return ran.and(Err(uneven_flags(name)));
                }
                all.extend_from(part, 0..count);
                ran?;
                next += count as u64;
            }
        }
        Ok(())
    }

    fn summary(&mut self, probe: usize, has_failure: bool) -> Result<Summary, Error> {
        self.sessions[probe].1.summary(0, has_failure)
    }
}

/// Whether `operands` are the cases of `inputs` from the index `first` on.
fn has_operands_of(inputs: &Inputs, first: u64, operands: &Batch) -> bool {
    let mut wanted = Batch::new(inputs.job());
    inputs.for_each_batch(first..first + operands.len() as u64, |_, batch| {
        wanted.extend_from(batch, 0..batch.len())
    });
    wanted == *operands
}
