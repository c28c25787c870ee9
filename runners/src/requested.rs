//! Finds what a request names and no probe does, so that none of it is dropped in silence.

use allbits_float::{Format, Job, Op, Round, Rules};

use crate::lineup::Lineup;
use crate::{Check, Error, Probe, Request};

/// The row of the summary that has what was asked for and did not run.
const GROUP: &str = "asked for";

/// One value, or none, from each list of a request.
#[derive(Clone, Copy, Default)]
struct Combination {
    format: Option<Format>,
    op: Option<Op>,
    to: Option<Format>,
    round: Option<Round>,
}

impl Combination {
    /// A job and a rounding mode, with the values of this combination in place of their own.
    fn applied_to(self, job: Job, round: Round) -> Option<(Job, Round)> {
        let (format, op) = (self.format.unwrap_or(job.format()), self.op.unwrap_or(job.op()));
        let keeps_result = op == job.op() && (op == Op::Convert || format == job.format());
        let to = self.to.or(keeps_result.then_some(job.to()));
        Some((Job::new(format, op, to).ok()?, self.round.unwrap_or(round)))
    }

    fn is_among(self, available: &[(Job, Round)]) -> bool {
        available.iter().any(|&(job, round)| {
            self.format.is_none_or(|format| format == job.format())
                && self.op.is_none_or(|op| op == job.op())
                && self.to.is_none_or(|to| to == job.to())
                && self.round.is_none_or(|own| own == round)
        })
    }

    fn options(self) -> String {
        let options = [
            self.format.map(|format| format!("--format {format}")),
            self.op.map(|op| format!("--op {op}")),
            self.to.map(|to| format!("--to {to}")),
            self.round.map(|round| format!("--round {round}")),
        ];
        options.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

impl Request {
    /// Whether it names both the formats and the operations of its jobs.
    pub(crate) fn names_jobs(&self) -> bool {
        !self.formats.is_empty() && !self.ops.is_empty()
    }

    /// Refuses a format, operation or rounding mode that is named and that no selected probe has.
    /// Returns a skipped check for each combination of them that none has.
    ///
    /// `selected` has the job and the rounding mode of each probe that the request selects.
    pub fn unmatched(&self, selected: &[(Job, Round)]) -> Result<Vec<Check>, Error> {
        if selected.is_empty() && !self.skip_absent {
            return Err(Error::NoProbe);
        }
        let none = Combination::default();
        let formats = self.formats.iter().map(|&it| Combination { format: Some(it), ..none });
        let ops = self.ops.iter().map(|&it| Combination { op: Some(it), ..none });
        let results = self.to.iter().map(|&it| Combination { to: Some(it), ..none });
        let rounds = self.rounds.iter().map(|&it| Combination { round: Some(it), ..none });
        let values = formats.chain(ops).chain(results).chain(rounds);
        let absent: Vec<_> =
            values.filter(|value| !value.is_among(selected)).map(Combination::options).collect();
        if !absent.is_empty() && !self.skip_absent {
            return Err(Error::NoProbeFor(absent.join(", ")));
        }
        let missing = self.combinations().filter(|it| !it.is_among(selected));
        Ok(missing.filter_map(|it| skipped(it, selected, "no probe has")).collect())
    }

    /// Refuses what is named and what neither of two targets has a probe for.
    pub(crate) fn check_either_has(&self, sides: [&Lineup; 2]) -> Result<(), Error> {
        let probes = sides.into_iter().flat_map(|side| &side.contenders).map(|it| &it.probe);
        let running = probes.map(|probe| (probe.job, probe.target_rules().round));
        let skipped =
            sides.into_iter().flat_map(|side| &side.skipped).filter(|it| it.group != GROUP);
        let selected: Vec<_> = running.chain(skipped.map(|it| (it.as_job(), it.round))).collect();
        self.unmatched(&selected).map(drop)
    }

    /// A skipped check for each named combination that has a selected probe and no vector set.
    pub(crate) fn without_sets(
        &self,
        selected: &[(Job, Round)],
        replayed: &[Job],
    ) -> impl Iterator<Item = Check> {
        let with_sets: Vec<_> =
            selected.iter().copied().filter(|(job, _)| replayed.contains(job)).collect();
        let is_missing = move |it: &Combination| {
            !it.options().is_empty() && it.is_among(selected) && !it.is_among(&with_sets)
        };
        let missing = self.combinations().filter(is_missing);
        missing.filter_map(|it| skipped(it, selected, "no vector set has"))
    }

    fn combinations(&self) -> impl Iterator<Item = Combination> {
        fn each<T: Copy>(named: &[T]) -> impl Iterator<Item = Option<T>> {
            named.iter().copied().map(Some).chain(named.is_empty().then_some(None))
        }
        each(&self.formats).flat_map(move |format| {
            each(&self.ops).flat_map(move |op| {
                each(&self.to).flat_map(move |to| {
                    each(&self.rounds).map(move |round| Combination { format, op, to, round })
                })
            })
        })
    }
}

/// The check that stands for a combination, unless that is no job, as the root of an integer is not.
/// What the combination leaves unnamed is taken from a selected probe.
fn skipped(combination: Combination, selected: &[(Job, Round)], lack: &str) -> Option<Check> {
    let (job, round) =
        selected.iter().find_map(|&(job, round)| combination.applied_to(job, round))?;
    let probe = Probe::new(GROUP, job.to_string(), job, Rules::default().rounding(round));
    Some(Check::skipped(&probe, format!("{lack} {}", combination.options())))
}
