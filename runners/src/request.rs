//! Which probes to run, on which inputs, and what to hold them to.

use std::path::PathBuf;

use allbits_float::{Format, InputKind, Job, Op, Profile, Round, Rules, Selection, Tininess};
use allbits_vectors::cases::Reading;
use allbits_vectors::export::Container;
use allbits_vectors::numbers::operand_spans;

use crate::{Baseline, Bound, Error, Keep, Ledger, Metric, Probe, Promise, Tolerance};

/// The options of one audit. The default selects every probe and holds each to its own rules.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Operand formats to select; empty for all.
    pub formats: Vec<Format>,
    /// Operations to select; empty for all.
    pub ops: Vec<Op>,
    /// Result formats to select; empty for all.
    pub to: Vec<Format>,
    /// Rounding modes to select; empty for all.
    pub rounds: Vec<Round>,
    /// Selects configurations with DAZ on, or off.
    pub daz: Option<bool>,
    /// Selects configurations with FTZ on, or off.
    pub ftz: Option<bool>,
    /// Selects probes that saturate.
    pub saturate: bool,
    /// Selects probes with this tininess rule.
    pub tininess: Option<Tininess>,
    /// Selects probes that follow this profile.
    pub profile: Option<Profile>,
    /// Selects probes that have this text in their name, group or configuration.
    pub text: Option<String>,
    /// Lists a named value that no probe has as skipped, in place of refusing it. That is for each
    /// of two targets, since the other may have it.
    pub skip_absent: bool,
    /// Holds probes to this profile's plain rules, in their own rounding mode.
    pub expect: Option<Profile>,
    /// Compares the bits of NaNs, where a probe defines them.
    pub strict_nan: bool,
    /// Accepts any NaN for a NaN, as [`allbits_float::NanMatch::Any`] does.
    pub any_nan: bool,
    /// Replaces each probe's promise with this many ulps from the exact value.
    pub max_ulp: Option<f64>,
    /// The same with a distance from it. Of several bounds, a result has to meet one.
    pub max_abs: Option<f64>,
    /// The same with that distance over the exact value.
    pub max_rel: Option<f64>,
    /// Replaces each probe's promise with a standard's, unless a bound is given.
    pub tolerance: Option<Tolerance>,
    /// An earlier report. Then a check fails only if it differs from that, and always if it does.
    pub baseline: Option<Baseline>,
    /// How cases are chosen, if not as the target sees fit.
    pub inputs: Option<InputKind>,
    /// What the operands a, b and c are narrowed to, as a number, `LO-HI` or `LO..HI`.
    pub operands: [Option<String>; 3],
    /// How those, and the examples in the report, are written.
    pub container: Container,
    /// How those, and the lines of a file, are read.
    pub reading: Reading,
    /// Vector sets to replay in place of computed inputs and values.
    pub vectors: Option<PathBuf>,
    /// How many mismatches to keep for [`crate::Report::csv`], shared evenly among the checks.
    pub csv_rows: usize,
    /// Gathers the data for the plots of [`crate::Report::html`].
    pub plots: bool,
    /// Files that the results come from, besides those that the targets list. A change in one makes
    /// another audit, whose shards are not merged and whose checkpoint is not resumed.
    pub depends: Vec<PathBuf>,
    /// Which shard this is and where it is saved, as [`Request::divide`] sets that.
    pub ledger: Ledger,
}

impl Request {
    /// Whether the options ask for this probe.
    pub fn matches(&self, probe: &Probe) -> bool {
        let (rules, configuration) = (probe.rules, &probe.configuration);
        let has_text = |text: &String| {
            let names = [&probe.name, &probe.group, &configuration.label];
            names.iter().any(|name| name.to_lowercase().contains(&text.to_lowercase()))
        };
        self.matches_job(probe.job)
            && allows(&self.rounds, rules.round)
            && allows(self.daz.as_slice(), configuration.daz)
            && allows(self.ftz.as_slice(), configuration.ftz)
            && allows(self.tininess.as_slice(), rules.tininess)
            && allows(self.profile.as_slice(), rules.profile)
            && (rules.saturate || !self.saturate)
            && self.text.as_ref().is_none_or(has_text)
    }

    /// Whether the options ask for this job.
    pub fn matches_job(&self, job: Job) -> bool {
        allows(&self.formats, job.format())
            && allows(&self.ops, job.op())
            && allows(&self.to, job.to())
    }

    /// The probe, if it is asked for, with what it is held to. Call it once for a probe.
    pub fn select(&self, mut probe: Probe) -> Option<Probe> {
        if !self.matches(&probe) {
            return None;
        }
        probe.keep = Keep::new(self, probe.job);
        probe.nan_bits &= self.strict_nan;
        probe.quiet_nans &=
            !self.any_nan && !self.baseline.as_ref().is_some_and(Baseline::accepts_any_nan);
        if let Some(profile) = self.expect {
            probe.rules = Rules::of(profile).rounding(probe.rules.round);
            probe.deviation = None;
        }
        let bounds = self.limits().map(|(_, metric, limit)| Bound::new(metric, limit));
        match (bounds.collect::<Vec<_>>(), self.tolerance) {
            (bounds, _) if !bounds.is_empty() => {
                probe.promise = Promise::WithinAny(bounds);
                probe.literal_bounds = true;
            }
            (_, Some(tolerance)) => tolerance.impose(&mut probe),
            _ => {}
        }
        Some(probe)
    }

    /// Each bound that is given, with its option.
    fn limits(&self) -> impl Iterator<Item = (&'static str, Metric, f64)> {
        let limits = [
            ("max-ulp", Metric::UlpFromExact, self.max_ulp),
            ("max-abs", Metric::Absolute, self.max_abs),
            ("max-rel", Metric::Relative, self.max_rel),
        ];
        limits.into_iter().filter_map(|(option, metric, limit)| Some((option, metric, limit?)))
    }

    /// Refuses a bound that would mean nothing.
    pub(crate) fn check_limits(&self) -> Result<(), Error> {
        match self.limits().find(|(.., limit)| !(0.0..f64::INFINITY).contains(limit)) {
            Some((option, ..)) => {
                Err(Error::Usage(format!("--{option} is a finite number, 0 or more")))
            }
            None => Ok(()),
        }
    }

    /// The inputs that are asked for, for operands in `format`.
    pub fn selection(&self, format: Format) -> Result<Selection, Error> {
        let texts = self.operands.each_ref().map(Option::as_deref);
        let spans = operand_spans(texts, format, self.container, self.reading.notation);
        Ok(Selection { kind: self.inputs, spans: spans.map_err(Error::Usage)?.spans })
    }

    /// The options that a failure needs to come back as it was, each after a space.
    pub(crate) fn expectations(&self) -> String {
        let options = [
            self.expect.map(|profile| format!(" --expect {profile}")),
            Some(self.limits().map(|(option, _, limit)| format!(" --{option} {limit}")).collect()),
            self.tolerance.map(|tolerance| format!(" --tolerance {tolerance}")),
            self.strict_nan.then(|| " --strict-nan".to_owned()),
            self.any_nan.then(|| " --any-nan".to_owned()),
            (self.container == Container::Fp32).then(|| " --container fp32".to_owned()),
            self.reading.option().map(|option| format!(" {option}")),
        ];
        options.into_iter().flatten().collect()
    }
}

fn allows<T: PartialEq>(chosen: &[T], value: T) -> bool {
    chosen.is_empty() || chosen.contains(&value)
}
