//! Adds up the reports of all shards into the report of a single run.

use std::path::Path;

use allbits_os::FloatMode;
use allbits_vectors::Shard;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::replay::{Logs, Replay, Spool};
use super::{conclude, side_by_side};
use crate::compare::details::{Details, Rows};
use crate::diagnosis::{Diagnosis, ModelPassResult};
use crate::error::Error;
use crate::host::Host;
use crate::report::{MergeSection, Report};
use crate::request::{Fingerprint, program_version};
use crate::result::Check;
use crate::shard::{
    CheckHeader, CheckParams, PartialComparison, PartialResult, ShardCounts, SideHeader,
};

/// Merges the shards of an audit. It takes them one at a time, in any order, and holds only their sum.
pub struct Merge<'h> {
    host: &'h dyn Host,
    wants_rows: bool,
    /// The shards so far, each with the name of its file.
    shards: Vec<(Shard, String)>,
    sum: Option<Sum>,
    spool: Spool,
}

/// The sum of the shards so far.
struct Sum {
    /// The first file's fingerprint, which every other must have too.
    fingerprint: Fingerprint,
    /// The first file's check headers as JSON without white space, which every other must have too.
    headers_json: Vec<u8>,
    headers: Vec<CheckHeader>,
    /// The targets as shard 0 describes them.
    sides: Vec<SideHeader>,
    /// A sum for each check that ran.
    checks: Vec<CheckSum>,
    comparisons: Vec<PartialComparison>,
}

struct CheckSum {
    result: PartialResult,
    details: Details,
    logs: Logs,
}

fn parse<T: DeserializeOwned>(json: &RawValue) -> Result<T, String> {
    serde_json::from_str(json.get()).map_err(|_| "it is from another build of allbits".to_owned())
}

impl<'h> Merge<'h> {
    /// Starts a merge. Without `wants_rows`, the report will have no rows for [`Report::csv`].
    pub fn new(host: &'h dyn Host, wants_rows: bool) -> Self {
        Self { host, wants_rows, shards: Vec::new(), sum: None, spool: Spool::default() }
    }

    /// Whether a file is the undamaged report of a shard.
    pub fn is_shard(path: &Path) -> bool {
        MergeSection::read(path).is_ok()
    }

    /// Adds a shard's JSON report, unless it is damaged or belongs to another audit.
    pub fn add(&mut self, path: &Path) -> Result<(), Error> {
        let name = path.display().to_string();
        let added = MergeSection::read(path).and_then(|(shard, section)| {
            self.shards.push((shard, name.clone()));
            self.add_section(shard, section)
        });
        added.map_err(|reason| Error::Shard { path: name, reason })
    }

    fn add_section(&mut self, shard: Shard, section: MergeSection) -> Result<(), String> {
        let program = program_version(self.host);
        let (first, first_name) = &self.shards[0];
        if section.program != program {
            return Err(format!("it is from {}, and this is {program}", section.program));
        } else if shard.count() != first.count() {
            let count = first.count();
            return Err(format!("it is shard {shard}, but {first_name} is one of {count}"));
        }
        let foreign = |why: &str| format!("it is not of the same audit as {first_name}: {why}");
        let fingerprint: Fingerprint = parse(&section.fingerprint)?;
        let headers_json: Vec<_> =
            section.checks.get().bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
        let sum = match &mut self.sum {
            Some(sum) => sum,
            None => self.sum.insert(Sum {
                fingerprint: fingerprint.clone(),
                headers_json: headers_json.clone(),
                headers: parse(&section.checks)?,
                sides: Vec::new(),
                checks: Vec::new(),
                comparisons: Vec::new(),
            }),
        };
        if let Some(difference) = fingerprint.difference(&sum.fingerprint, ["here", "there"]) {
            return Err(foreign(&difference));
        } else if headers_json != sum.headers_json {
            return Err(foreign("its probes, vector sets or options for the target differ"));
        }
        // Two GPUs may differ in name, and the report must not depend on the order of the files.
        if shard.index() == 0 {
            sum.sides = parse(&section.sides)?;
        }

        let counts: ShardCounts = parse(&section.counts)?;
        let ran: Vec<_> = sum.headers.iter().filter_map(CheckHeader::params).collect();
        let side_checks: u128 = sum.sides.iter().map(|side| side.checks as u128).sum();
        let has_sides = !sum.sides.is_empty() && side_checks == sum.headers.len() as u128;
        if counts.checks.len() != ran.len() || (shard.index() == 0 && !has_sides) {
            return Err("it is damaged: its counts are not those of its checks".to_owned());
        }
        for (position, (mut result, params)) in counts.checks.into_iter().zip(ran).enumerate() {
            if position == sum.checks.len() {
                let prepass = result.prepass.clone();
                let result = PartialResult { prepass, ..PartialResult::default() };
                let details = Details::new(params.details);
                sum.checks.push(CheckSum { result, details, logs: Logs::default() });
            }
            let whole = &mut sum.checks[position];
            if result.prepass != whole.result.prepass {
                let probe = &params.probe;
                return Err(foreign(&format!(
                    "{} gave other results for the same cases of {}: it has changed, or does not repeat them",
                    probe.name, probe.job
                )));
            }
            let log = std::mem::take(&mut result.log);
            let spooled = self.spool.add(&mut whole.logs, shard, log);
            spooled.map_err(|error| Error::Spool(error).to_string())?;
            whole.result.merge(result);
        }
        if self.wants_rows {
            let rows: Vec<Rows> = parse(&section.rows)?;
            sum.checks.iter().zip(rows).for_each(|(whole, rows)| whole.details.rows.extend(rows));
        }
        if sum.comparisons.is_empty() {
            sum.comparisons = counts.comparisons;
        } else {
            let pairs = sum.comparisons.iter_mut().zip(counts.comparisons);
            pairs.for_each(|(whole, more)| whole.merge(more));
        }
        Ok(())
    }

    /// The path of the baseline as the shards were given it, once shard 0 has been added.
    pub fn baseline(&self) -> Option<&Path> {
        self.sum.as_ref()?.sides.iter().find_map(|side| side.settings.baseline_path())
    }

    /// The report, unless a shard is missing or was given twice.
    pub fn finish(mut self) -> Result<Report, Error> {
        Shard::check_complete(self.shards.iter().map(|(shard, name)| (*shard, name)))?;
        let Sum { headers, sides, checks: sums, comparisons, .. } =
            self.sum.take().expect("a complete set has a shard");
        let (mut headers, mut sums) = (headers.into_iter(), sums.into_iter());
        FloatMode::plain(|| {
            let mut targets = Vec::new();
            for mut side in sides {
                let count = side.checks;
                let check = |header| match header {
                    CheckHeader::Skipped(skipped) => Ok(Check::from(*skipped)),
                    CheckHeader::Ran(params) => {
                        let sum = sums.next().expect("each check that ran has a sum");
                        self.check(&params, sum, &mut side.notes)
                    }
                };
                let checks = headers.by_ref().take(count).map(check).collect::<Result<_, _>>()?;
                targets.push(side.with(checks));
            }
            side_by_side::report(targets, &comparisons, None)
        })
    }

    /// Concludes and diagnoses one check. It adds to `notes` if a single run might name other causes.
    fn check(
        &self,
        params: &CheckParams,
        sum: CheckSum,
        notes: &mut Vec<String>,
    ) -> Result<Check, Error> {
        let guess = sum.result.prepass.guess.clone();
        let replay = Replay {
            params,
            guess: guess.as_ref(),
            logs: &sum.logs,
            spool: &self.spool,
            shards: self.shards.len() as u32,
        };
        let check = conclude::check(params, sum.result, sum.details, None, self.host)?;
        let mut diagnosis = Diagnosis::start(vec![check], self.host);
        while diagnosis.needs_pass() {
            let found = replay.model_pass(&diagnosis, self.host)?.unwrap_or_else(|why| {
                let probe = &params.probe;
                notes.push(format!(
                    "Unlike a single run, this merge tried no model on {}, {} {}: {why}. \
                     Its causes are only what each mismatch shows by itself.",
                    probe.name, probe.job, probe.rules,
                ));
                ModelPassResult::default()
            });
            diagnosis.learn(vec![found]);
        }
        Ok(diagnosis.finish().remove(0).0)
    }
}
