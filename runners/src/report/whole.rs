//! All the checks of an audit, and its verdict.

use allbits_float::Op;
use allbits_vectors::Shard;
use allbits_vectors::export::Container;
use serde::{Deserialize, Serialize};

use super::command::Stated;
use super::{Check, Comparison, SCHEMA, SIDES, TargetInfo, Verdict};
use crate::shard::{Pending, Side};
use crate::{Baseline, Error, Request};

/// A whole audit, or one shard of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    schema: u32,
    verdict: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<Shard>,
    /// What was audited.
    pub target: TargetInfo,
    /// Lines for the summary, such as where the target's rules are not IEEE 754's.
    pub notes: Vec<String>,
    pub(super) checks: Vec<Check>,
    #[serde(skip)]
    pub(super) container: Container,
    #[serde(skip)]
    stated: Stated,
    #[serde(skip)]
    pub(super) csv_rows: usize,
    /// Where two targets disagree.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub comparisons: Vec<Comparison>,
    #[serde(skip)]
    pending: Option<Pending>,
}

/// As much of a request as summing up its checks takes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ending {
    #[serde(with = "crate::stored::StoredContainer")]
    container: Container,
    baseline: Option<Baseline>,
    stated: Stated,
    csv_rows: usize,
}

impl Report {
    /// Sums up some checks. It is an error if none of them ran.
    pub fn new(target: TargetInfo, request: &Request, checks: Vec<Check>) -> Result<Self, Error> {
        let Request { container, baseline, csv_rows, ledger, .. } = request;
        let (baseline, stated) = (baseline.clone(), Stated::of(request));
        let ending = Ending { container: *container, baseline, stated, csv_rows: *csv_rows };
        let Some(shard) = ledger.shard() else { return Self::sum_up(target, &ending, checks) };

        // A baseline is about all of a check's mismatches.
        let mut report =
            Self::sum_up(target.clone(), &Ending { baseline: None, ..ending.clone() }, checks)?;
        let waiting = if ending.baseline.is_some() {
            "The verdict, the causes and the baseline"
        } else {
            "The verdict and the causes"
        };
        report.notes.push(format!(
            "This is only shard {shard}. {waiting} take `allbits merge` of each shard's --json."
        ));
        let (checks, summed_notes) = (report.checks.len(), report.notes.len());
        let sides = vec![Side { target, ending, checks, summed_notes, notes: Vec::new() }];
        let pending = Pending { ledger: ledger.clone(), sides, compared: Vec::new() };
        // A script that looks for `pass` must not find it in a part.
        let verdict = if report.passed() { "part" } else { report.verdict };
        Ok(Self { verdict, shard: Some(shard), pending: Some(pending), ..report })
    }

    pub(crate) fn sum_up(
        target: TargetInfo,
        ending: &Ending,
        mut checks: Vec<Check>,
    ) -> Result<Self, Error> {
        let first = checks.first().ok_or(Error::NoProbe)?;
        if checks.iter().all(|check| check.cases == 0 && check.origin.run().is_none()) {
            let reason = first.reason.as_deref().unwrap_or("it has no cases");
            return Err(Error::NothingChecked(format!("{} was skipped: {reason}", first.name)));
        }
        checks.iter_mut().for_each(|check| check.rewrite_examples(ending.container));
        let mut notes = match &ending.baseline {
            Some(baseline) => baseline.apply(&mut checks)?,
            None => Vec::new(),
        };
        let mut verdict = if notes.is_empty() { "pass" } else { "fail" };
        for check in checks.iter_mut().filter(|check| check.verdict == Verdict::Fail) {
            check.reproduce = Some(check.command(&target.name, &ending.stated));
            verdict = "fail";
        }
        notes.extend(ending.baseline.as_ref().and_then(Baseline::version_note));
        // How a tensor core adds up, and what more than 2^32 cases were compared with.
        let told = checks.iter().filter(|check| check.op == Op::Dot || check.cases > 1 << 32);
        notes.extend(
            told.filter_map(|check| Some(format!("{}: {}", check.name, check.evidence.as_ref()?))),
        );
        Ok(Self {
            schema: SCHEMA,
            verdict,
            shard: None,
            target,
            notes,
            checks,
            container: ending.container,
            stated: ending.stated.clone(),
            csv_rows: ending.csv_rows,
            comparisons: Vec::new(),
            pending: None,
        })
    }

    /// One report with the checks of two, each marked with its side's letter.
    pub(crate) fn beside(mut self, mut other: Self) -> Self {
        let sides = [self.sides(), other.sides()].concat();
        self.pending.iter_mut().for_each(|pending| pending.sides.clone_from(&sides));
        for (letter, side) in SIDES.into_iter().zip([&mut self, &mut other]) {
            for check in &mut side.checks {
                check.group = format!("{letter}: {}", check.group);
                check.name = format!("{letter}: {}", check.name);
            }
            side.notes.iter_mut().for_each(|note| *note = format!("{letter}: {note}"));
        }
        let (a, b) = (&self.target, &other.target);
        self.target = TargetInfo {
            name: format!("{} and {}", a.name, b.name),
            description: format!("A is {}; B is {}", a.description, b.description),
            details: [("a", a), ("b", b)].map(|(key, side)| (key.into(), side.name.clone())).into(),
        };
        self.verdict = if self.passed() { other.verdict } else { self.verdict };
        self.notes.append(&mut other.notes);
        self.checks.append(&mut other.checks);
        self
    }

    /// A shard's targets, with the notes that each has added by now.
    pub(crate) fn sides(&self) -> Vec<Side> {
        let mut sides =
            self.pending.as_ref().map_or_else(Vec::new, |pending| pending.sides.clone());
        if let [side] = &mut sides[..] {
            side.notes = self.notes.iter().skip(side.summed_notes).cloned().collect();
        }
        sides
    }

    pub(crate) fn pending(&self) -> Option<&Pending> {
        self.pending.as_ref()
    }

    pub(crate) fn pending_mut(&mut self) -> Option<&mut Pending> {
        self.pending.as_mut()
    }

    /// Whether no check failed. In a shard that says nothing of the other shards' cases.
    pub fn passed(&self) -> bool {
        self.verdict != "fail"
    }

    /// Which shard it is, if it is not a whole audit.
    pub fn shard(&self) -> Option<Shard> {
        self.shard
    }

    /// Changes the commands that reproduce its failures, for a caller whose users write them
    /// otherwise. An operand may be a word in angle brackets, which has to stay as it is.
    pub fn reword<E>(
        &mut self,
        mut reword: impl FnMut(&str) -> Result<String, E>,
    ) -> Result<(), E> {
        let (target, stated) = (&self.target.name, &self.stated);
        // A check that passes in a shard may fail in the merge.
        let may_fail =
            |check: &&mut Check| check.reproduce.is_some() || check.origin.run().is_some();
        for check in self.checks.iter_mut().filter(may_fail) {
            check.wordings = Some(check.reworded(target, stated, &mut reword)?);
            check.reproduce = check.reproduce.as_ref().map(|_| check.command(target, stated));
        }
        Ok(())
    }

    /// Every check, the skipped ones too.
    pub fn checks(&self) -> &[Check] {
        &self.checks
    }

    /// `PASS` or `FAIL`, or `PART` for a shard that has found no failure.
    pub(super) fn outcome(&self) -> &'static str {
        match (self.passed(), self.shard) {
            (false, _) => "FAIL",
            (true, None) => "PASS",
            (true, Some(_)) => "PART",
        }
    }
}
