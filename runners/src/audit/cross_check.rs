//! Checks a set that is too large to compute, by having the target compare its results with a
//! reference of its own. Only the disagreements are checked against the right answers.

use std::ops::Range;

use allbits_float::{Inputs, Span};

use super::task::TaskRun;
use crate::compare::details::Details;
use crate::compare::{Checker, Counts, UNSAVED};
use crate::engine::{Chunk, Engine, Observer};
use crate::error::Error;
use crate::host::{Host, Oracle};
use crate::plan::Task;
use crate::probe::Probe;
use crate::result::Coverage;
use crate::shard::{CheckParams, PartialResult, Suspects};
use crate::target::{Results, Schedule, Suspect};

/// Adds the shard's chunks at `positions` to `result`, whose `counts` have only their number of cases.
pub(super) fn run(
    run: &TaskRun,
    engine: &mut Engine,
    positions: Range<u64>,
    result: &mut PartialResult,
) -> Result<(), Error> {
    let Task { inputs, probes, .. } = run.task;
    for chunk in run.state.chunks.numbers(positions) {
        if result.suspects.is_full() {
            break;
        }
        let mut cases = run.state.chunks.cases(chunk);
        cases.end = cases.end.min(inputs.count());
        let found = engine.session()?.suspects(inputs, cases.clone())?;
        if result.suspects.count() == 0 && !found.is_empty() {
            let counts = judge(&probes[0], inputs, &found, None, run.host)?;
            run.state.save_failure(0, counts.examples.first().map(|(_, example)| example));
        }
        result.suspects.merge(Suspects([(chunk, found)].into()));
        result.counts.cases += cases.end - cases.start;
        run.host.advance(cases.end - cases.start);
    }
    Ok(())
}

/// Replaces the counts of `result` with those of its suspects and of the cases that agreed. If the
/// cross-check stopped early, `coverage` is narrowed to the cases that it got to.
pub(super) fn judge_all(
    params: &CheckParams,
    result: &mut PartialResult,
    coverage: &mut Coverage,
    details: &Details,
    host: &dyn Host,
) -> Result<(), Error> {
    let inputs = Inputs::new(params.probe.job, params.selection)?;
    let mut cases = result.counts.cases;
    let stopped_at = result.suspects.0.keys().last().filter(|_| result.suspects.is_full());
    if let (Some(chunk), None) = (stopped_at, coverage.shard) {
        // A chunk is a whole number of values of the first operand.
        cases = inputs.count().min((chunk + 1) * params.chunk_cases);
        let mut selection = params.selection;
        selection.spans[0] =
            Some(Span { high: inputs.case(cases - 1).case(0)[0], ..inputs.spans()[0] });
        *coverage = Coverage::of(&Inputs::new(params.probe.job, selection)?);
    }
    let suspects: Vec<_> = result.suspects.0.values().flatten().copied().collect();
    result.counts =
        Counts { cases, ..judge(&params.probe, &inputs, &suspects, Some(details), host)? };
    Ok(())
}

/// Compares suspects, which are in order, with the right answers.
fn judge(
    probe: &Probe,
    inputs: &Inputs,
    suspects: &[Suspect],
    details: Option<&Details>,
    host: &dyn Host,
) -> Result<Counts, Error> {
    let session = |_: &Inputs, cases: Range<u64>, results: &mut Results| {
        let suspect = suspects[suspects.partition_point(|suspect| suspect.case < cases.start)];
        results.outcomes[0].clear();
        results.outcomes[0].results.push(suspect.result);
        Ok(())
    };
    let oracle = Oracle::new(probe.job, host)?;
    let task = Task::new(inputs.clone(), vec![probe.clone()]);
    let mut engine = Engine::with_copies_of(session, &task, Schedule::new(1), &oracle);
    let mut checker = Checker::new(0, probe, details, UNSAVED);
    for Suspect { case, .. } in suspects {
        engine.run_here(&Chunk::new(inputs, *case..case + 1), |batch| checker.observe(batch))?;
    }
    Ok(checker.counts)
}
