//! All the checks of an audit, and its verdict.

use std::collections::BTreeSet;
use std::path::Path;

use allbits_float::{InputKind, Op};
use allbits_vectors::Shard;
use allbits_vectors::export::Container;
use serde::{Deserialize, Serialize};

use super::command::Stated;
use super::compared::ComparedSide;
use super::words::counted;
use super::{Check, Comparison, SCHEMA, SIDES, TargetInfo, Verdict};
use crate::shard::{Pending, Side};
use crate::tally::Rechecks;
use crate::{Baseline, Error, Request};

/// A whole audit, or one shard of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[must_use = "an audit that fails is no error: look at `passed`"]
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

impl Ending {
    pub fn baseline_path(&self) -> Option<&Path> {
        self.baseline.as_ref().map(Baseline::path)
    }
}

impl Report {
    /// Sums up some checks. It is an error if none of them ran.
    pub fn new(target: TargetInfo, request: &Request, checks: Vec<Check>) -> Result<Self, Error> {
        let mut report = Self::whole_or_part(target, request, checks)?;
        if request.inputs == Some(InputKind::All) {
            report.account_for_edges()?;
        }
        Ok(report)
    }

    /// Says which jobs ran their edge cases although all were asked for, or refuses if every job did.
    fn account_for_edges(&mut self) -> Result<(), Error> {
        const REMEDY: &str =
            "--inputs all goes past 2^32 cases only if --format and --op are both given";
        let jobs = |kind: &str| -> BTreeSet<_> {
            self.checks.iter().filter(|check| check.inputs == kind).map(Check::as_job).collect()
        };
        let (whole, edges) = (jobs("all"), jobs("edges"));
        match edges.difference(&whole).count() as u64 {
            0 => {}
            _ if whole.is_empty() && !self.has_failure() => {
                return Err(Error::Usage(format!("{REMEDY}: give both, or --inputs edges")));
            }
            count => {
                let jobs = counted(count, "job", "s");
                self.notes.push(format!("{jobs} ran only the edge cases: {REMEDY}."));
            }
        }
        Ok(())
    }

    fn whole_or_part(
        target: TargetInfo,
        request: &Request,
        checks: Vec<Check>,
    ) -> Result<Self, Error> {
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
        let verdict = if report.has_failure() { report.verdict } else { "part" };
        Ok(Self { verdict, shard: Some(shard), pending: Some(pending), ..report })
    }

    pub(crate) fn sum_up(
        target: TargetInfo,
        ending: &Ending,
        mut checks: Vec<Check>,
    ) -> Result<Self, Error> {
        let first = checks.first().ok_or(Error::NoProbe)?;
        if checks
            .iter()
            .all(|check| check.verdict == Verdict::Skipped && check.origin.run().is_none())
        {
            let reason = first.reason.as_deref().unwrap_or("it has no cases");
            return Err(Error::NothingChecked(format!("{} was skipped: {reason}", first.name)));
        }
        for check in &mut checks {
            check.rewrite_examples(ending.container);
            check.has_failed = check.verdict == Verdict::Fail;
        }
        let mut notes = match &ending.baseline {
            Some(baseline) => baseline.apply(&mut checks)?,
            None => Vec::new(),
        };
        let mut verdict = if notes.is_empty() { "pass" } else { "fail" };
        for check in checks.iter_mut().filter(|check| check.verdict == Verdict::Fail) {
            check.reproduce = Some(check.command(&target.name, &ending.stated));
            verdict = "fail";
        }
        notes.extend(ending.baseline.as_ref().and_then(|baseline| baseline.version_note(&checks)));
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

    /// Fails a probe for what it gave while it was compared with another target on `input_set`.
    pub(crate) fn add_comparison(&mut self, side: &ComparedSide, input_set: &str) {
        let is_own = |check: &&mut Check| check.probe_key() == side.probe_key;
        let mut own: Vec<_> = self.checks.iter_mut().filter(is_own).collect();
        own.sort_by_key(|check| (!check.has_failed, check.input_set != input_set));
        let (Some(check), Some(failures)) = (own.first_mut(), &side.rechecks.failures) else {
            return;
        };
        let mut rechecks = Rechecks::default();
        if check.has_failed {
            rechecks.varies = check.input_set == input_set && check.counted_digest() != side.digest;
        } else {
            let failures = rechecks.failures.insert(failures.clone());
            failures.example.rewrite(check.as_job(), self.container);
        }
        rechecks.apply(check);
        if check.verdict == Verdict::Fail {
            check.reproduce = Some(check.command(&self.target.name, &self.stated));
            self.verdict = "fail";
        }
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
        self.verdict = if self.has_failure() { self.verdict } else { other.verdict };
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

    /// Whether it is a whole audit in which no check failed. A shard never passes.
    pub fn passed(&self) -> bool {
        self.verdict == "pass"
    }

    /// Whether a check failed, or the run as a whole did.
    pub fn has_failure(&self) -> bool {
        self.verdict == "fail"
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
        match (self.has_failure(), self.shard) {
            (true, _) => "FAIL",
            (false, None) => "PASS",
            (false, Some(_)) => "PART",
        }
    }
}
