//! An earlier report, which says what mismatches are known.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use allbits_float::{InputKind, Inputs, Job, Selection, group_digits};
use allbits_vectors::lines::as_utf8;
use serde::{Deserialize, Serialize};

use crate::report::{SCHEMA, SIDES};
use crate::{Check, Error, Request, Verdict};

const MOST_BYTES: u64 = 64 << 20;
/// How the names of a library's checks end, if their operands are not simply contiguous.
const LAYOUTS: [&str; 2] = [" (strided)", " (repeated)"];
const ONLY_CONTIGUOUS: &str = "the baseline has this check only on contiguous operands, with other \
    mismatches; save a new baseline to accept these";

/// The checks of a saved JSON report.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Baseline {
    path: String,
    checks: Vec<Saved>,
}

#[derive(Deserialize)]
struct SavedReport {
    schema: u32,
    shard: Option<String>,
    checks: Vec<Saved>,
}

/// The keys of a check that say what was checked and what came of it.
#[derive(Clone, Debug, Deserialize, Serialize)]
struct Saved {
    name: String,
    format: String,
    op: String,
    to: String,
    round: String,
    configuration: String,
    rules: String,
    bound: Option<String>,
    flags_compared: bool,
    nan_bits_compared: bool,
    /// Version 0.1.0 has no such key, and accepted any NaN.
    any_nan: Option<bool>,
    input_set: String,
    cases: u64,
    mismatches: u64,
    digest: String,
}

impl Saved {
    fn of(check: &Check) -> Self {
        serde_json::to_value(check)
            .and_then(serde_json::from_value)
            .expect("a check has these keys")
    }

    fn title(&self) -> String {
        let Self { name, format, op, to, round, configuration, .. } = self;
        format!("{name}, {format} {op} to {to}, {round} {configuration}").trim_end().to_owned()
    }

    /// What has to be the same for two digests to be compared.
    fn terms(&self) -> [(&'static str, String); 5] {
        [
            ("inputs", format!("{} ({} cases)", self.input_set, group_digits(self.cases))),
            ("rules", self.rules.clone()),
            ("bound", self.bound.clone().unwrap_or_else(|| "none".to_owned())),
            ("flags_compared", self.flags_compared.to_string()),
            ("nan_bits_compared", self.nan_bits_compared.to_string()),
        ]
    }
}

impl Request {
    /// The selected cases in an earlier version, if that is the one that the baseline has for a job.
    pub(crate) fn inputs_of_baseline(&self, job: Job, selection: Selection) -> Option<Inputs> {
        let baseline = self.baseline.as_ref().filter(|_| self.vectors.is_none())?;
        // Which jobs get `edges` by default has changed too.
        let selection = Selection { kind: selection.kind.or(Some(InputKind::EDGES)), ..selection };
        let is_saved = |inputs: &Inputs| baseline.has_cases(job, &inputs.kind().label());
        let inputs = Inputs::in_version(job, selection, is_saved).ok()?;
        (inputs.kind() != Inputs::new(job, selection).ok()?.kind()).then_some(inputs)
    }
}

impl Baseline {
    /// The file that it was read from.
    pub fn path(&self) -> &Path {
        Path::new(&self.path)
    }

    /// Reads a report that `--json` wrote, of up to 64 MiB.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref().display().to_string();
        let refuse = |reason| Error::Baseline { path: name.clone(), reason };
        let mut file = File::open(path)
            .and_then(as_utf8)
            .map_err(|error| refuse(error.to_string()))?
            .take(MOST_BYTES);
        match serde_json::from_reader(BufReader::new(&mut file)) {
            Ok(SavedReport { shard: Some(shard), .. }) => Err(refuse(format!(
                "it is only shard {shard}: `allbits merge` makes the whole report"
            ))),
            Ok(SavedReport { schema: SCHEMA, mut checks, .. }) => {
                checks.retain(|check| check.cases > 0);
                Ok(Self { path: name, checks })
            }
            Ok(SavedReport { schema, .. }) => {
                Err(refuse(format!("it has schema {schema}, not {SCHEMA}")))
            }
            Err(_) if file.limit() == 0 => Err(refuse("it is larger than 64 MiB".to_owned())),
            Err(error) => Err(refuse(format!("it is no report from --json: {error}"))),
        }
    }

    /// The checks of the first or the second side, if it is a report on two targets, and else all.
    pub(crate) fn of_side(&self, side: usize) -> Self {
        let on = |letter: &str, check: &Saved| {
            let name = check.name.strip_prefix(letter)?.strip_prefix(": ")?.to_owned();
            Some(Saved { name, ..check.clone() })
        };
        let mut sides = SIDES.map(|letter| {
            self.checks.iter().filter_map(|check| on(letter, check)).collect::<Vec<_>>()
        });
        if sides.iter().any(Vec::is_empty) {
            return self.clone();
        }
        Self { path: self.path.clone(), checks: std::mem::take(&mut sides[side]) }
    }

    /// Whether it has a check of a job on cases of this name, such as `edges1` or `fuzz`.
    pub(crate) fn has_cases(&self, job: Job, name: &str) -> bool {
        let names = [job.format().to_string(), job.op().to_string(), job.to().to_string()];
        self.checks.iter().any(|check| {
            [&check.format, &check.op, &check.to] == names.each_ref()
                && check.input_set.split(' ').next() == Some(name)
        })
    }

    /// Whether it is from before NaNs were told apart, so that its mismatches have none of those.
    pub(crate) fn accepts_any_nan(&self) -> bool {
        self.checks.iter().any(|check| check.any_nan.is_none())
    }

    /// A line for the report, if it has held these checks to what version 0.1.0 asked.
    pub(crate) fn version_note(&self, checks: &[Check]) -> Option<String> {
        let has_old_edges = |set: &String| set.starts_with("edges1 ");
        let kept = [
            (self.checks.iter().any(|it| has_old_edges(&it.input_set))
                && checks.iter().any(|it| has_old_edges(&it.input_set)))
            .then_some("has version 1 of the edge cases"),
            (self.accepts_any_nan() && checks.iter().any(|check| check.any_nan))
                .then_some("accepts any NaN for a NaN"),
        ];
        let kept = kept.into_iter().flatten().collect::<Vec<_>>().join(" and ");
        (!kept.is_empty()).then(|| {
            format!(
                "The baseline {kept}, and so does this run. Today's defaults find more: run once \
                 without --baseline, and save a new one with --json."
            )
        })
    }

    /// Excuses the failures that it has, and fails each check that differs from it.
    ///
    /// Returns a line for each of its checks that did not run, which fails the report.
    pub(crate) fn apply(&self, checks: &mut [Check]) -> Result<Vec<String>, Error> {
        let mut unmatched = BTreeMap::<_, VecDeque<_>>::new();
        for saved in &self.checks {
            unmatched.entry(saved.title()).or_default().push_back(saved);
        }
        for check in checks.iter_mut().filter(|check| check.cases > 0) {
            let now = Saved::of(check);
            let change = match unmatched.get_mut(&now.title()).and_then(VecDeque::pop_front) {
                Some(then) => self.change(then, &now)?,
                None => match self.contiguous(&now) {
                    Some(_) if check.verdict != Verdict::Fail => None,
                    Some(then) => self.change(then, &now)?.map(|_| ONLY_CONTIGUOUS.to_owned()),
                    None => Some("the baseline has no such check".to_owned()),
                },
            };
            if change.is_some() {
                (check.verdict, check.reason) = (Verdict::Fail, change);
            } else if check.verdict == Verdict::Fail && check.reason.is_none() {
                // A check with a reason has failed for more than its mismatches.
                check.verdict = Verdict::KnownDeviation;
                check.known_deviations += std::mem::take(&mut check.failures);
                check.deviation = Some("the same mismatches as in the baseline".to_owned());
            }
        }
        let missing = unmatched.values().flatten();
        Ok(missing
            .map(|saved| format!("FAIL  {}: it is in the baseline and did not run", saved.title()))
            .collect())
    }

    /// The same check on contiguous operands, which is all that version 0.1.0 saved.
    fn contiguous(&self, check: &Saved) -> Option<&Saved> {
        let name = LAYOUTS.iter().find_map(|layout| check.name.strip_suffix(layout))?.to_owned();
        let title = Saved { name, ..check.clone() }.title();
        self.checks.iter().find(|saved| saved.title() == title)
    }

    fn change(&self, then: &Saved, now: &Saved) -> Result<Option<String>, Error> {
        let mut terms = then.terms().into_iter().zip(now.terms());
        if let Some(((what, then), (_, here))) = terms.find(|(then, now)| then != now) {
            let reason =
                format!("for {} it has {what} `{then}`, and this run `{here}`", now.title());
            return Err(Error::Baseline { path: self.path.clone(), reason });
        }
        let [before, after] = [then, now].map(|check| group_digits(check.mismatches));
        Ok(if before != after {
            Some(format!("the baseline has {before} mismatches, and this run {after}"))
        } else {
            (then.digest != now.digest)
                .then(|| "as many mismatches as the baseline has, but not the same ones".to_owned())
        })
    }
}
