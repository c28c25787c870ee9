//! All 2^48 cases of a 16-bit `fma`, against other units of the same chip.

use std::collections::BTreeMap;

use allbits_float::{Inputs, Patterns, Selection, Span};
use allbits_vectors::Shard;
use allbits_vectors::published::same_digests;

use super::device::MOST_DIFFERENCES;
use super::fetch::Placed;
use crate::shard::{Differences, Origin, Part, Run, Setting, Way};
use crate::tally::Scope;
use crate::{Cases, Check, Error, Host, Probe, Tally, Task, Verdict};

/// The a's of one launch, which takes about a tenth of a second.
const STRETCH: u64 = 64;
const CASES_FOR_EACH_A: u64 = 1 << 32;

const EVIDENCE: &str = "agreement with the same chip's fp32 unit (fma.rm and fma.rp rounded to odd, \
    then cvt.rn), not with MPFR; that reference is held to the exact answers on edges in this run";

/// Whether the inputs are several a's with every b and every c.
pub(super) fn suits(inputs: &Inputs) -> bool {
    let whole = Span::whole(inputs.job().format());
    inputs.count() > CASES_FOR_EACH_A && inputs.spans()[1..] == [whole; 2] && !inputs.has_gap()
}

/// Whether the reference on the chip gives what the probe is held to. It has the card's own rules,
/// and any NaN matches any other.
pub(super) fn can_judge((probe, Placed { row, .. }): &(Probe, Placed)) -> bool {
    row.kernel.sweep.is_some()
        && !probe.nan_bits
        && same_digests(probe.job, probe.rules, row.probe.rules)
}

impl Differences {
    /// They end with the launch that brings them to [`MOST_DIFFERENCES`].
    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0.into_iter().filter(|(_, list)| !list.is_empty()));
        let mut listed = 0;
        self.0.retain(|_, list| {
            listed += list.len();
            listed - list.len() < MOST_DIFFERENCES
        });
    }

    fn count(&self) -> usize {
        self.0.values().map(Vec::len).sum()
    }

    /// The check of a whole set.
    pub fn check(&self, probe: &Probe, inputs: &Inputs, host: &dyn Host) -> Result<Check, Error> {
        let Span { low, mut high, .. } = inputs.spans()[0];
        if let Some(last) = self.0.keys().last().filter(|_| self.count() >= MOST_DIFFERENCES) {
            high = high.min(low + (last + 1) * STRETCH - 1);
        }
        let spans = [Some(Span { low, high, gap: None }), None, None];
        let covered = Inputs::new(probe.job, Selection { spans, ..inputs.selection() })?;
        self.judge(probe, (inputs, covered.count()), |tally| tally.finish(&covered), host)
    }

    /// Of so many cases, in which there were no other differences.
    fn judge(
        &self,
        probe: &Probe,
        (inputs, covered): (&Inputs, u64),
        finish: impl FnOnce(Tally) -> Check,
        host: &dyn Host,
    ) -> Result<Check, Error> {
        let (source, reference) = (host.source(probe.job)?, host.reference(probe.job));
        let (mut cases, mut tally) =
            (Cases::new(&*source, reference.as_deref()), Tally::new(probe));
        for [a, b, c, got] in self.0.values().flatten().map(|case| case.map(u64::from)) {
            let index = (a - inputs.spans()[0].low) << 32 | b << 16 | c;
            cases.fill(inputs, index..index + 1);
            tally.compare(&cases, &Patterns::Narrow(vec![got as u32]), &[]);
        }
        let listed = self.count();
        tally.agree(covered - listed as u64);
        let mut check = Check { evidence: Some(EVIDENCE.to_owned()), ..finish(tally) };
        let reason = match listed as u64 - check.mismatches {
            _ if listed >= MOST_DIFFERENCES => {
                format!("stopped after {listed} differences; there may be more")
            }
            0 => return Ok(check),
            wrong => format!("the reference from the fp32 unit is wrong in {wrong} case(s)"),
        };
        (check.verdict, check.reason) = (Verdict::Fail, Some(reason));
        Ok(check)
    }
}

/// Of a task with one probe.
pub(super) fn check(task: &Task<Placed>, host: &dyn Host) -> Result<Check, Error> {
    let (Task { inputs, ledger, .. }, (probe, Placed { device, row, .. })) =
        (task, &task.probes[0]);
    let mut probe = probe.clone();
    probe.configuration.label = "even b's in the low lane, odd ones in the high".to_owned();
    let (Span { low, high, .. }, piece_cases) = (inputs.spans()[0], STRETCH * CASES_FOR_EACH_A);
    let scope = Scope::of(inputs);
    let share = ledger.share(inputs.count().div_ceil(piece_cases));
    let saved_failure = ledger.saved_failures(1).remove(0);
    let rechecks = saved_failure.load();
    let (mut pass, saved) = ledger.pass(&probe, share)?;
    let (mut differences, mut covered): (Differences, u64) = saved.unwrap_or_default();
    host.advance(task.steps(covered));
    while let Some(pieces) = pass.next() {
        for piece in pieces.numbers() {
            if differences.count() >= MOST_DIFFERENCES {
                break;
            }
            let stretch = low + piece * STRETCH..(low + (piece + 1) * STRETCH).min(high + 1);
            let cases = (stretch.end - stretch.start) * CASES_FOR_EACH_A;
            let mut found = device.sweep(row, stretch)?;
            found.sort_unstable();
            let found = Differences([(piece, found)].into());
            if differences.count() == 0 && found.count() > 0 {
                let finish = |tally: Tally| tally.conclude_part(&scope, Shard::WHOLE);
                match found.judge(&probe, (inputs, cases), finish, host)?.examples.first() {
                    Some(example) => saved_failure.save(example),
                    None => saved_failure.save_variation(),
                }
            }
            differences.merge(found);
            covered += cases;
            host.advance(task.steps(cases));
        }
        pass.note(|| (&differences, covered))?;
    }
    let mut check = match ledger.shard() {
        None => differences.check(&probe, inputs, host)?,
        Some(shard) => {
            let finish = |tally: Tally| tally.conclude_part(&scope, shard);
            differences.judge(&probe, (inputs, covered), finish, host)?
        }
    };
    rechecks.clone().apply(&mut check);
    if ledger.shard().is_none() {
        return Ok(check);
    }
    let mut part = Part { differences, ..Part::default() };
    part.counts.rechecks = rechecks;
    let (selection, way) = (inputs.selection(), Way::EveryFma);
    let setting = Setting { scope, selection, file: None, way, piece_cases, turn: share.turn };
    let run = Run { setting, part, rows: BTreeMap::new() };
    Ok(Check { origin: Origin::new(&probe, Some(run)), ..check })
}
