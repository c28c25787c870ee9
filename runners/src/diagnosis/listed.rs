//! Checks and diagnoses results that the caller already has.

use std::ops::Range;

use allbits_float::{Batch, Inputs, Patterns};

use super::{Diagnosis, ModelPass, Undiagnosed};
use crate::compare::details::{DetailOptions, Details};
use crate::compare::{Checker, UNSAVED};
use crate::engine::{ChunkQueue, Engine};
use crate::error::Error;
use crate::host::{Host, Oracle};
use crate::plan::Task;
use crate::probe::Probe;
use crate::result::{Check, Coverage};
use crate::target::{ListedCases, Results, Schedule};

/// Checks a probe's results for any list of cases, and finds the causes of their mismatches.
/// `flags` is read only if the probe has flags.
///
/// Include the cases that passed, since they are what rules out a wrong cause.
///
/// # Panics
/// Unless there is one result for each case.
pub fn diagnose(
    probe: &Probe,
    operands: &Batch,
    (results, flags): (&Patterns, &[u8]),
    host: &dyn Host,
) -> Result<Check, Error> {
    assert_eq!(operands.len(), results.len(), "results of {}", probe.name);
    if operands.is_empty() {
        return Err(Error::NothingChecked("the list has no cases".to_owned()));
    }
    let session = |_: &Inputs, cases: Range<u64>, all: &mut Results| {
        let part = cases.start as usize..cases.end as usize;
        let outcomes = &mut all.outcomes[0];
        outcomes.clear();
        outcomes.results.extend_from(results, part.clone());
        if probe.flags {
            outcomes.flags.extend_from_slice(&flags[part]);
        }
        Ok(())
    };
    let oracle = Oracle::new(probe.job, host)?;
    let task = Task::new(Inputs::listed(operands.clone()), vec![probe.clone()]);
    let schedule = Schedule::new(32 * Batch::LIMIT as u64);
    let mut engine = Engine::with_copies_of(session, &task, schedule, &oracle);
    let chunks =
        || ChunkQueue::of_cases(&task.inputs, schedule.chunk_cases, 0..task.inputs.count());

    let mut counts = engine.run(&chunks(), || Checker::new(0, probe, None, UNSAVED))?.counts;
    let mut list = ListedCases::default();
    list.add(operands);
    let details = Details::new(DetailOptions::default());
    let check = Check::from_counts(probe.clone(), Coverage::listed(&list), &mut counts, details);
    let mut diagnosis = Diagnosis::start(vec![Undiagnosed::new(check, counts.stats)], host);
    while diagnosis.needs_pass() {
        diagnosis.learn(ModelPass::results(engine.run(&chunks(), || diagnosis.observers())?));
    }
    Ok(diagnosis.finish().remove(0).0)
}
