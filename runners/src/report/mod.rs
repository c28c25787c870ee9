//! What an audit found, as data. Serialised, it is the JSON that `docs/runner.md` describes.

mod command;
pub(crate) mod compared;
pub(crate) mod comparison;
mod csv;
mod explanation;
mod findings;
mod fuzzed;
mod html;
mod junit;
pub(crate) mod kept;
mod short_batches;
mod table;
mod whole;
mod words;

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use allbits_float::{Format, Job, Op, Round};
use allbits_vectors::export::Container;
use serde::{Deserialize, Serialize};

use crate::stored::text;
use crate::{Bound, CauseCount, Kept, Origin, Probe, Promise, Simplest};
pub(crate) use command::quoted;
pub use command::{Invocation, Wordings};
pub use comparison::{Comparison, Disagreement};
pub use fuzzed::{Finding, Fuzzed};
pub use junit::junit_error;
pub use short_batches::ShortBatches;
pub(crate) use whole::Ending;
pub use whole::Report;
pub use words::escape_controls;

pub(crate) const SCHEMA: u32 = 1;
/// What two targets side by side are called.
pub(crate) const SIDES: [&str; 2] = ["A", "B"];

/// What one check found, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// A result breaks the probe's promise.
    Fail,
    /// The only wrong results are the known ones.
    KnownDeviation,
    /// Some results are not correctly rounded, where nothing is promised.
    Measured,
    /// Some results are not correctly rounded, and all are within the bound.
    WithinBound,
    /// Every result is correctly rounded.
    Exact,
    /// It did not run.
    Skipped,
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Fail => "fail",
            Self::KnownDeviation => "known-deviation",
            Self::Measured => "measured",
            Self::WithinBound => "within-bound",
            Self::Exact => "exact",
            Self::Skipped => "skipped",
        })
    }
}

/// One case, in hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "docs/runner.md describes each key")]
pub struct Example {
    pub operands: Vec<String>,
    pub got: String,
    pub want: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub got_flags: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub want_flags: Option<String>,
}

/// One probe in one configuration over one set of inputs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[allow(missing_docs, reason = "docs/runner.md describes each key")]
pub struct Check {
    pub name: String,
    pub group: String,
    #[serde(with = "text")]
    pub format: Format,
    #[serde(with = "text")]
    pub op: Op,
    #[serde(with = "text")]
    pub to: Format,
    #[serde(with = "text")]
    pub round: Round,
    pub configuration: String,
    pub daz: bool,
    pub ftz: bool,
    pub rules: String,
    pub flags_compared: bool,
    pub nan_bits_compared: bool,
    pub any_nan: bool,
    pub cases: u64,
    pub inputs: String,
    pub input_set: String,
    pub coverage: String,
    pub exhaustive: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distinct_cases: Option<u64>,
    pub open_results: u64,
    pub mismatches: u64,
    pub digest: String,
    pub failures: u64,
    pub known_deviations: u64,
    pub max_ulp: f64,
    pub max_ulp_at_least: f64,
    #[serde(with = "text")]
    pub verdict: Verdict,
    pub causes: Vec<CauseCount>,
    pub examples: Vec<Example>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passes_with: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub simplest: Option<Simplest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worst: Option<Example>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bound: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deviation: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vectors: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reproduce: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fuzz: Option<Fuzzed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub short_batches: Option<ShortBatches>,
    /// Whether it failed before any baseline was applied.
    #[serde(skip)]
    pub has_failed: bool,
    #[serde(skip)]
    pub kept: Kept,
    #[serde(skip)]
    pub invocation: Option<Invocation>,
    /// Its cases are a range or a short list, on which unlike faults may look alike.
    #[serde(skip)]
    pub is_narrow: bool,
    #[serde(skip)]
    pub wordings: Option<Wordings>,
    #[serde(skip)]
    pub origin: Origin,
}

impl Check {
    /// A probe that did not run.
    pub fn skipped(probe: &Probe, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), origin: Origin::new(probe, None), ..Self::blank(probe) }
    }

    pub(crate) fn blank(probe: &Probe) -> Self {
        let joined = |bounds: &[Bound], word| {
            bounds.iter().map(ToString::to_string).collect::<Vec<_>>().join(word)
        };
        let bound = match &probe.promise {
            Promise::Within(bounds) => Some(joined(bounds, ", else ")),
            Promise::WithinAny(bounds) => Some(joined(bounds, " or ")),
            _ => None,
        };
        Self {
            name: probe.name.clone(),
            group: probe.group.clone(),
            format: probe.job.format(),
            op: probe.job.op(),
            to: probe.job.to(),
            round: probe.target_rules().round,
            configuration: probe.configuration.label.clone(),
            daz: probe.configuration.daz,
            ftz: probe.configuration.ftz,
            rules: probe.rules.to_string(),
            flags_compared: probe.flags,
            nan_bits_compared: probe.nan_bits,
            any_nan: !probe.nan_bits && !probe.quiet_nans,
            cases: 0,
            inputs: "none".to_owned(),
            coverage: "none".to_owned(),
            exhaustive: false,
            distinct_cases: None,
            open_results: 0,
            input_set: String::new(),
            mismatches: 0,
            digest: String::new(),
            passes_with: None,
            simplest: None,
            failures: 0,
            known_deviations: 0,
            max_ulp: 0.0,
            max_ulp_at_least: 0.0,
            verdict: Verdict::Skipped,
            causes: Vec::new(),
            examples: Vec::new(),
            worst: None,
            bound,
            deviation: probe.deviation.as_ref().map(|deviation| deviation.description.clone()),
            reason: None,
            evidence: None,
            vectors: None,
            reproduce: None,
            fuzz: None,
            short_batches: None,
            has_failed: false,
            kept: Kept::default(),
            invocation: None,
            is_narrow: false,
            wordings: None,
            origin: Origin::default(),
        }
    }

    /// What tells its probe from the target's others.
    pub(crate) fn probe_key(&self) -> String {
        let Self { name, format, op, to, round, configuration, .. } = self;
        format!("{name} {format} {op} {to} {round} {configuration}")
    }

    fn rewrite_examples(&mut self, container: Container) {
        let job = self.as_job();
        let rewrite = |text: &mut String, format| rewrite(text, format, container);
        let mut examples: Vec<_> = self.examples.iter_mut().chain(&mut self.worst).collect();
        examples.extend(
            self.fuzz.iter_mut().flat_map(|fuzz| &mut fuzz.findings).map(|it| &mut it.example),
        );
        if let Some(ShortBatches { long, short, .. }) = &mut self.short_batches {
            examples.extend(long.iter_mut().chain(short));
        }
        if let Some(Simplest { example, below, above, .. }) = &mut self.simplest {
            examples.push(example);
            below.iter_mut().chain(above).for_each(|it| rewrite(&mut it.bits, self.to));
        }
        examples.into_iter().for_each(|example| example.rewrite(job, container));
        let ranges = self.causes.iter_mut().flat_map(|cause| &mut cause.ranges);
        for span in ranges.flat_map(|range| &mut range.operands) {
            let mut ends: Vec<_> = span.split('-').map(str::to_owned).collect();
            ends.iter_mut().for_each(|end| rewrite(end, self.format));
            *span = ends.join("-");
        }
    }

    /// The case to begin with: the simplest that fails, or else the first of the gravest.
    pub fn example(&self) -> Option<&Example> {
        self.simplest.as_ref().map(|simplest| &simplest.example).or(self.examples.first())
    }
}

impl Example {
    /// Puts its patterns in the container's words.
    fn rewrite(&mut self, job: Job, container: Container) {
        let results = [(&mut self.got, job.to()), (&mut self.want, job.to())];
        for (text, format) in self.operands.iter_mut().zip(job.operand_formats()).chain(results) {
            rewrite(text, format, container);
        }
    }
}

/// Puts a pattern in hexadecimal in the container's word.
fn rewrite(text: &mut String, format: Format, container: Container) {
    // What a target left below a pattern is kept above it.
    if let (shift @ 1.., Ok(bits)) = (container.shift(format), Format::FP32.parse_hex(text)) {
        *text = Format::FP32.hex((bits as u32).rotate_left(shift).into());
    }
}

/// What was audited.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TargetInfo {
    /// As `--target` takes it.
    pub name: String,
    /// One line for a person, such as the processor's model.
    pub description: String,
    /// More keys for the JSON, such as a driver's version.
    #[serde(flatten)]
    pub details: BTreeMap<String, String>,
}

/// Items gathered by key, in the order in which the keys first come.
pub(crate) fn grouped<T, K: PartialEq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let key = key(&item);
        match groups.iter_mut().rfind(|(other, _)| *other == key) {
            Some((_, group)) => group.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups.into_iter().map(|(_, group)| group).collect()
}
