//! Two targets of any kinds: where they disagree, and which one is right.

use allbits_float::{Batch, Inputs};

use crate::foreign::FloatMode;
use crate::lineup::Contender;
use crate::outcomes::Outcomes;
use crate::report::compared::{Compared, EXAMPLES};
use crate::report::comparison::{Comparison, differ, sorted, summary};
use crate::{Cases, Error, Host, Report, Request, Subject};

const PIECE_OPERANDS: usize = 1 << 21;

/// Audits both targets, and compares each probe of one with those of the other that do the same.
pub fn side_by_side(
    subjects: [Subject; 2],
    request: &Request,
    host: &dyn Host,
) -> Result<Report, Error> {
    let rows = subjects.map(Subject::rows);
    let first = subjects[0].lineup(&rows[0], request)?.contenders;
    let second = subjects[1].lineup(&rows[1], request)?.contenders;
    // A file has no other results than it holds. Otherwise the smaller set is the quicker one.
    let is_file = subjects.map(|subject| matches!(subject, Subject::File(_)));
    let mut comparisons = Vec::new();
    for a in &first {
        for b in second.iter().filter(|b| a.matches(b)) {
            let is_smaller = a.inputs.count() <= b.inputs.count();
            let inputs =
                if is_file[0] || (is_smaller && !is_file[1]) { &a.inputs } else { &b.inputs };
            match FloatMode::plain(|| compare([a, b], is_file, inputs, request, host)) {
                // Each side's own report says what it skipped.
                Err(Error::NoSource { .. }) => {}
                compared => comparisons.push(compared?),
            }
        }
    }
    if comparisons.is_empty() {
        return Err(Error::NothingInCommon);
    }
    let audit = |side: usize| {
        let baseline = request.baseline.as_ref().map(|baseline| baseline.of_side(side));
        subjects[side].audit(&Request { baseline, ..request.clone() }, host)
    };
    Ok(paired([audit(0)?, audit(1)?], comparisons))
}

/// One report of both sides' and of what comparing them found.
pub(crate) fn paired([first, second]: [Report; 2], compared: Vec<Compared>) -> Report {
    let mut report = first.beside(second);
    let shard = report.shard();
    report.comparisons = compared.iter().map(|compared| compared.shown(shard)).collect();
    report.notes.extend(summary(&report.comparisons));
    if let Some(pending) = report.pending_mut() {
        pending.compared = compared;
    }
    report
}

/// Goes over this process's share. A side that `is_file` has to be read from start to end.
fn compare(
    sides: [&Contender; 2],
    is_file: [bool; 2],
    inputs: &Inputs,
    Request { container, ledger, .. }: &Request,
    host: &dyn Host,
) -> Result<Compared, Error> {
    let (job, probes) = (inputs.job(), sides.map(|side| &side.probe));
    let source = host.source(job)?;
    let most = (PIECE_OPERANDS / job.arity().next_power_of_two()) as u64;
    let piece_cases = match is_file.contains(&true) && ledger.shards() > 1 {
        true => u64::MAX,
        false => inputs.count().div_ceil(ledger.shards()).clamp(Batch::LIMIT as u64, most),
    };
    let share = ledger.share(inputs.count().div_ceil(piece_cases));
    let (mut pass, saved) = ledger.pass(&probes, share)?;
    let comparison = Comparison::new(probes, 0, inputs.coverage());
    let mut found = saved.unwrap_or(Compared { comparison, numbers: Vec::new() });
    let mut cases = Cases::new(&*source, None);
    let mut fetches = [(sides[0].open)(inputs)?, (sides[1].open)(inputs)?];
    let mut outcomes = [Outcomes::new(job.to()), Outcomes::new(job.to())];
    host.begin(inputs.count() / ledger.shards());
    host.advance(found.comparison.cases);
    host.stage(&found.comparison.job);
    while let Some(pieces) = pass.next() {
        let starts = pieces.numbers().flat_map(|piece| {
            let first = piece * piece_cases;
            (first..inputs.count().min(first + piece_cases)).step_by(most as usize)
        });
        for start in starts {
            let (Compared { comparison, numbers }, end) =
                (&mut found, inputs.count().min(start + piece_cases.min(most)));
            for (fetch, outcomes) in fetches.iter_mut().zip(&mut outcomes) {
                fetch(inputs, start..end, outcomes)?;
            }
            // Only a batch with a disagreement needs its answers.
            let results = outcomes.each_ref().map(|outcomes| &outcomes.results);
            let got = |case: u64| results.map(|results| results.get((case - start) as usize));
            let mut next = if results[0] == results[1] { end } else { start };
            while let Some(first) = (next..end).find(|&case| differ(probes, got(case))) {
                next = cases.fill(inputs, first..end).end;
                for (index, sort) in sorted(probes, &cases, |index| got(first + index as u64)) {
                    // The first cases are kept, and the first of each sort.
                    if comparison.count(sort, 1) == 1 || numbers.len() < EXAMPLES {
                        let number = first + index as u64;
                        comparison.show(sort, (&cases.batch(), index), got(number), *container);
                        numbers.push(number);
                    }
                }
            }
            comparison.cases += end - start;
            host.advance(end - start);
        }
        pass.note(|| &found)?;
    }
    Ok(found)
}
