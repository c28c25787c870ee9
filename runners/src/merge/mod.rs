//! From the reports of all shards to that of a single run.

mod replay;

use std::collections::BTreeMap;
use std::path::Path;

use allbits_float::Inputs;
use allbits_vectors::Shard;

use crate::course::amend;
use crate::diagnosis::{Start, Survey, inquired};
use crate::foreign::FloatMode;
use crate::report::compared::Compared;
use crate::report::kept::Rows;
use crate::shard::seal::{self, Entry, Sealed, decoded};
use crate::shard::{Part, Side, Terms, Way, program};
use crate::side_by_side::paired;
use crate::{Check, Error, Host, Report, Tally};
use replay::{Records, Replay, Spool};

/// The checks that are diagnosed at once, each with its own sources in memory.
const CHECKS_AT_ONCE: usize = 64;

/// Takes shards one at a time, in any order, and holds only their sum.
pub struct Merge<'h> {
    host: &'h dyn Host,
    wants_rows: bool,
    /// Each with its file's name.
    shards: Vec<(Shard, String)>,
    sum: Option<Sum>,
    spool: Spool,
}

struct Sum {
    /// As the first file has them.
    terms: Terms,
    checks: String,
    sides: Vec<Side>,
    entries: Vec<Entry>,
    /// For each entry that ran.
    parts: Vec<(Part, Records)>,
    compared: Vec<Compared>,
}

impl<'h> Merge<'h> {
    /// No shards yet. Without `wants_rows` the report will have no rows for [`Report::csv`].
    pub fn new(host: &'h dyn Host, wants_rows: bool) -> Self {
        Self { host, wants_rows, shards: Vec::new(), sum: None, spool: Spool::default() }
    }

    /// Whether a file is the undamaged report of a shard.
    pub fn is_shard(path: &Path) -> bool {
        seal::open(path).is_ok()
    }

    /// Adds a shard's JSON report, unless it is damaged or of another audit.
    pub fn add(&mut self, path: &Path) -> Result<(), Error> {
        let name = path.display().to_string();
        let added = seal::open(path).and_then(|(shard, sealed)| {
            self.shards.push((shard, name.clone()));
            self.add_sealed(shard, sealed)
        });
        added.map_err(|reason| Error::Shard { path: name, reason })
    }

    fn add_sealed(&mut self, shard: Shard, sealed: Sealed) -> Result<(), String> {
        let (own, (first, first_name)) = (program(self.host), &self.shards[0]);
        if sealed.program != own {
            return Err(format!("it is from {}, and this is {own}", sealed.program));
        } else if shard.count() != first.count() {
            return Err(format!(
                "it is shard {shard}, but {first_name} is one of {}",
                first.count()
            ));
        }
        let foreign = |why: &str| format!("it is not of the same audit as {first_name}: {why}");
        let terms: Terms = decoded(&sealed.terms)?;
        let sum = match &mut self.sum {
            Some(sum) => sum,
            None => self.sum.insert(Sum {
                terms: terms.clone(),
                checks: sealed.checks.clone(),
                sides: Vec::new(),
                entries: decoded(&sealed.checks)?,
                parts: Vec::new(),
                compared: Vec::new(),
            }),
        };
        if let Some(difference) = terms.difference(&sum.terms, ["here", "there"]) {
            return Err(foreign(&difference));
        } else if sealed.checks != sum.checks {
            return Err(foreign("its probes, vector sets or options for the target differ"));
        }
        // The report does not depend on the order of the files, though two cards differ in name.
        if shard.index() == 0 {
            sum.sides = decoded(&sealed.sides)?;
        }
        let (parts, compared): (Vec<Part>, Vec<Compared>) = decoded(&sealed.counts)?;
        let ran = || sum.entries.iter().filter(|entry| entry.setting.is_ok());
        let sides = || sum.sides.iter().map(|side| side.checks as u128);
        let has_sides = !sum.sides.is_empty() && sides().sum::<u128>() == sum.entries.len() as u128;
        if parts.len() != ran().count() || (shard.index() == 0 && !has_sides) {
            return Err("it is damaged: its counts are not those of its checks".to_owned());
        }
        for (position, (mut part, entry)) in parts.into_iter().zip(ran()).enumerate() {
            if position == sum.parts.len() {
                sum.parts.push((
                    Part { omen: part.omen.clone(), ..Part::default() },
                    Records::default(),
                ));
            }
            let (whole, records) = &mut sum.parts[position];
            if part.omen != whole.omen {
                let probe = &entry.probe;
                return Err(foreign(&format!(
                    "{} gave other results for the same cases of {}: it has changed, or does not repeat them",
                    probe.name, probe.job
                )));
            }
            let record = std::mem::take(&mut part.counts.record);
            self.spool
                .add(records, shard, record)
                .map_err(|error| Error::Spool(error).to_string())?;
            whole.counts.merge(part.counts);
            whole.differences.merge(part.differences);
        }
        if self.wants_rows {
            let rows: Vec<Rows> = decoded(&sealed.rows)?;
            ran().zip(rows).for_each(|(entry, rows)| entry.probe.keep.restore(rows));
        }
        if sum.compared.is_empty() {
            sum.compared = compared;
        } else {
            sum.compared.iter_mut().zip(compared).for_each(|(whole, more)| whole.merge(more));
        }
        Ok(())
    }

    /// The baseline as the shards named it, once shard 0 has been added.
    pub fn baseline(&self) -> Option<&Path> {
        self.sum.as_ref()?.sides.iter().find_map(|side| side.ending.baseline_path())
    }

    /// The report, unless a shard is missing or was given twice.
    pub fn finish(mut self) -> Result<Report, Error> {
        Shard::check_complete(self.shards.iter().map(|(shard, name)| (*shard, name)))?;
        let Sum { sides, entries, parts, compared, .. } =
            self.sum.take().expect("there is a shard");
        let (mut parts, mut entries, mut reports) = (parts.into_iter(), &entries[..], Vec::new());
        for Side { target, ending, checks: count, notes, .. } in sides {
            let (mut checks, mut doubts) = (Vec::new(), Vec::new());
            for entries in entries.split_off(..count).unwrap_or_default().chunks(CHECKS_AT_ONCE) {
                checks.extend(FloatMode::plain(|| self.checks(entries, &mut parts, &mut doubts))?);
            }
            let mut report = Report::sum_up(target, &ending, checks)?;
            report.notes.extend(notes.into_iter().chain(doubts));
            reports.push(report);
        }
        let first = reports.remove(0);
        Ok(match reports.pop() {
            Some(second) => paired([first, second], compared),
            None => first,
        })
    }

    /// Adds a note to `doubts` for each check whose causes may not be those of a single run.
    fn checks(
        &self,
        entries: &[Entry],
        parts: &mut impl Iterator<Item = (Part, Records)>,
        doubts: &mut Vec<String>,
    ) -> Result<Vec<Check>, Error> {
        let (mut done, mut tallies, mut open) = (BTreeMap::new(), Vec::new(), Vec::new());
        for (position, Entry { probe, setting, .. }) in entries.iter().enumerate() {
            let (setting, (part, records)) = match setting {
                Ok(setting) => (setting, parts.next().expect("each that ran has a part")),
                Err(reason) => {
                    done.insert(position, Check { reason: reason.clone(), ..Check::blank(probe) });
                    continue;
                }
            };
            if setting.way == Way::EveryFma {
                let inputs = Inputs::new(probe.job, setting.selection)?;
                let mut check = part.differences.check(probe, &inputs, self.host)?;
                part.counts.rechecks.apply(&mut check);
                done.insert(position, check);
            } else {
                open.push((position, probe, setting, part.omen.guess, records, part.counts.closer));
                tallies.push(Tally::with(probe, part.counts));
            }
        }
        let again = |start: Start| {
            let mut surveys = vec![Survey::default(); open.len()];
            for (at, _) in start().iter().enumerate().filter(|(_, tally)| tally.has_model()) {
                let (_, probe, setting, guess, records, _) = &open[at];
                let (guess, spool, shards) =
                    (guess.as_ref(), &self.spool, self.shards.len() as u32);
                let replay = Replay { probe, setting, guess, records, spool, shards };
                match replay.survey(&|| start().swap_remove(at), self.host)? {
                    Ok(survey) => surveys[at] = survey,
                    // An empty survey ends the inquiry, with no model.
                    Err(why) => doubts.push(format!(
                        "Unlike a single run, this merge tried no model on {}, {} {}: {why}. \
                         Its causes are what one look shows.",
                        probe.name, probe.job, probe.rules,
                    )),
                }
            }
            Ok(surveys)
        };
        let mut scopes = open.iter().map(|(_, _, setting, ..)| &setting.scope);
        let finish = |tally: Tally| tally.conclude(scopes.next().expect("each has a scope"));
        let (checks, _) = inquired(tallies, finish, self.host, again)?;
        for (mut check, (position, probe, setting, _, _, closer)) in checks.into_iter().zip(&open) {
            amend(&mut check, probe, setting.way, *closer);
            done.insert(*position, check);
        }
        let whole = |(check, entry): (Check, &Entry)| Check {
            vectors: entry.vectors.clone(),
            evidence: check.evidence.or_else(|| entry.evidence.clone()),
            invocation: entry.invocation.clone(),
            wordings: entry.wordings.clone(),
            ..check
        };
        Ok(done.into_values().zip(entries).map(whole).collect())
    }
}
