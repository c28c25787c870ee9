//! Two targets of any kinds: where they disagree, and which one is right.

use allbits_float::{Batch, Inputs};
use allbits_vectors::export::Container;

use crate::foreign::FloatMode;
use crate::lineup::Contender;
use crate::outcomes::Outcomes;
use crate::report::compared::{Compared, ComparedSide, EXAMPLES};
use crate::report::comparison::{Comparison, summary};
use crate::tally::{Occasion, Scope};
use crate::{Cases, Check, Error, Host, Probe, Report, Request, Subject};

const PIECE_OPERANDS: usize = 1 << 21;

/// Audits both targets, and compares each probe of one with those of the other that do the same.
pub fn side_by_side(
    subjects: [Subject; 2],
    request: &Request,
    host: &dyn Host,
) -> Result<Report, Error> {
    let rows = subjects.map(Subject::rows);
    let (strict, request) = (request, &Request { skip_absent: true, ..request.clone() });
    let first = subjects[0].lineup(&rows[0], request)?;
    let second = subjects[1].lineup(&rows[1], request)?;
    strict.check_either_has([&first, &second])?;
    let (first, second) = (first.contenders, second.contenders);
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
pub(crate) fn paired(mut reports: [Report; 2], compared: Vec<Compared>) -> Report {
    for Compared { sides, input_set, .. } in &compared {
        reports
            .iter_mut()
            .zip(sides)
            .for_each(|(report, side)| report.add_comparison(side, input_set));
    }
    let [first, second] = reports;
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
    let (source, reference) = (host.source(job)?, host.reference(job));
    let most = (PIECE_OPERANDS / job.arity().next_power_of_two()) as u64;
    let piece_cases = match is_file.contains(&true) && ledger.shards() > 1 {
        true => u64::MAX,
        false => inputs.count().div_ceil(ledger.shards()).clamp(Batch::LIMIT as u64, most),
    };
    let share = ledger.share(inputs.count().div_ceil(piece_cases));
    let saved_failures = ledger.saved_failures(2);
    let (mut pass, saved) = ledger.pass(&probes, share)?;
    let mut found = saved.unwrap_or_else(|| Compared {
        comparison: Comparison::new(probes, 0, inputs.coverage()),
        numbers: Vec::new(),
        input_set: Scope::of(inputs).input_set,
        sides: probes.map(|probe| ComparedSide {
            probe_key: Check::blank(probe).probe_key(),
            rechecks: Default::default(),
            digest: 0,
        }),
    });
    for (side, saved) in found.sides.iter_mut().zip(&saved_failures) {
        side.rechecks.failures = side.rechecks.failures.take().or(saved.load().failures);
    }
    let mut cases = Cases::new(&*source, reference.as_deref());
    let mut fetches = [(sides[0].open)(inputs)?, (sides[1].open)(inputs)?];
    let mut outcomes = [Outcomes::new(job.to()), Outcomes::new(job.to())];
    let mut parts = outcomes.clone();
    host.begin(inputs.count() / ledger.shards());
    host.advance(found.comparison.cases);
    host.stage(&found.comparison.job);
    while let Some(pieces) = pass.next() {
        let starts = pieces.numbers().flat_map(|piece| {
            let first = piece * piece_cases;
            (first..inputs.count().min(first + piece_cases)).step_by(most as usize)
        });
        for start in starts {
            let end = inputs.count().min(start + piece_cases.min(most));
            outcomes.iter_mut().for_each(Outcomes::clear);
            let mut each = fetches.iter_mut().zip(&mut outcomes);
            let fetched =
                each.try_for_each(|(fetch, outcomes)| fetch(inputs, start..end, outcomes));
            let judged = [0, 1]
                .map(|at| Probe { flags: !outcomes[at].flags.is_empty(), ..probes[at].clone() });
            // The results that came before an error are judged too, so that a checkpoint keeps a wrong one.
            let ends = outcomes.each_ref().map(|outcomes| start + outcomes.results.len() as u64);
            let mut next = start;
            while let Some(&limit) = ends.iter().filter(|&&end| end > next).min() {
                let taken = cases.fill(inputs, next..limit);
                for at in (0..2).filter(|&at| ends[at] > next) {
                    let (part, side) = (&mut parts[at], &mut found.sides[at]);
                    part.clear();
                    part.extend_from(
                        &outcomes[at],
                        (next - start) as usize..(taken.end - start) as usize,
                    );
                    // A file's audit judges these very results.
                    if !is_file[at] {
                        let Outcomes { results, flags } = part;
                        let digest = side.rechecks.judge(
                            Occasion::Comparison,
                            &judged[at],
                            &cases,
                            results,
                            flags,
                        );
                        side.digest = side.digest.wrapping_add(digest);
                    }
                }
                if fetched.is_ok() {
                    add_disagreements(&mut found, probes, &cases, &parts, *container);
                }
                next = taken.end;
            }
            for (side, saved) in found.sides.iter().zip(&saved_failures) {
                saved.save_rechecks(&side.rechecks);
            }
            fetched?;
            found.comparison.cases += end - start;
            host.advance(end - start);
        }
        pass.note(|| &found)?;
    }
    Ok(found)
}

/// Counts the disagreements of a batch. The first cases are kept, and the first of each sort.
fn add_disagreements(
    Compared { comparison, numbers, .. }: &mut Compared,
    probes: [&Probe; 2],
    cases: &Cases,
    outcomes: &[Outcomes; 2],
    container: Container,
) {
    let results = outcomes.each_ref().map(|outcomes| &outcomes.results);
    for (index, sort) in Comparison::sorts(probes, cases, results) {
        if comparison.count(sort, 1) == 1 || numbers.len() < EXAMPLES {
            let got = results.map(|results| results.get(index));
            comparison.show(sort, (&cases.batch(), index), got, container);
            numbers.push(cases.first() + index as u64);
        }
    }
}
