//! Puts the best model and what it leaves over into words and counts.

use allbits_float::{Family, Job, Op};

use super::extent::Extent;
use super::model::Model;
use super::screen::ENOUGH_CASES;
use super::survey::SYMPTOMS;
use super::{Cause, CauseCount, Inquiry, Survey};
use crate::{Check, Probe, Promise, Verdict};

/// Fewer small errors than this are an approximation only if each is a near miss.
const ENOUGH_SMALL_ERRORS: u64 = 8;
const NEAR_MISS_ULPS: f64 = 0.55;

/// How many steps from the right result an approximation may be: half of its bits are right.
pub(crate) fn approximation_steps(job: Job) -> u64 {
    let is_approximated = matches!(job.op(), Op::Div | Op::Recip | Op::Sqrt | Op::Rsqrt)
        || matches!(job.op().row().family, Family::Function | Family::Neural | Family::Matrix);
    job.to().layout().filter(|_| is_approximated).map_or(0, |to| 1 << (to.fraction_bits / 2))
}

impl Inquiry<'_> {
    /// Gives a check the causes that were found.
    pub(crate) fn conclude(&self, probe: &Probe, check: &mut Check) {
        let (model, survey) = self.best();
        if survey.is_noise(check) {
            check.causes = self.first().causes(probe, check);
            return;
        }
        let last = model.rules(probe.rules).round;
        let named = model.steps.iter().zip(&survey.explained).enumerate();
        let named = named.map(|(position, (step, &explains))| {
            // On a whole domain, two faults that agree are the same function.
            let is_slight =
                check.is_narrow || (!check.exhaustive && check.mismatches < ENOUGH_CASES);
            let (variants, rivals) =
                if is_slight { self.rivals(model, position) } else { Default::default() };
            let mut detail = step.fault.describe_among(&variants, probe.job.to(), last);
            if let Some(zone) = model.zone.filter(|_| position + 1 == model.steps.len()) {
                detail += &format!(", where {}", zone.describe(probe.job));
            }
            let mut kind = step.kind;
            if check.is_narrow && (!rivals.is_empty() || check.cases < ENOUGH_CASES) {
                for rival in rivals {
                    detail += &format!("; or {}", rival.describe(probe.job.to(), last));
                }
                detail = format!("more inputs would tell whether it {detail}");
                kind = Cause::Unexplained;
            }
            CauseCount { kind, detail, explains, ranges: Vec::new() }
        });
        check.causes = named.chain(survey.causes(probe, check)).collect();
        let is_known = check.causes.iter().all(|cause| cause.kind != Cause::Unexplained);
        check.passes_with = passes_with(model, survey, probe).filter(|_| is_known);
    }
}

fn passes_with(model: &Model, survey: &Survey, probe: &Probe) -> Option<String> {
    let is_whole = survey.left.iter().all(|(count, _)| *count == 0) && !survey.misses_flags;
    (is_whole && model.is_convention()).then(|| model.rules(probe.rules).to_string())
}

impl Survey {
    /// Whether so much is far off that anything else about the results may be chance.
    pub(super) fn is_noise(&self, check: &Check) -> bool {
        let [.., (far, _)] = self.left;
        check.verdict == Verdict::Fail && far > check.cases / 4
    }

    /// The mismatches that no model explains, each under its symptom if that is more than chance.
    pub(crate) fn causes(&self, probe: &Probe, check: &Check) -> Vec<CauseCount> {
        let [.., (near, _), (far, _)] = self.left;
        let is_telling = |symptom, count: u64| match symptom {
            Cause::Unexplained => false,
            _ if self.is_noise(check) => false,
            Cause::Approximation if matches!(probe.promise, Promise::Exact) => {
                near >= far && (near >= ENOUGH_SMALL_ERRORS || check.max_ulp < NEAR_MISS_ULPS)
            }
            // One flipped bit can do either.
            Cause::NanLost | Cause::ZeroSign => count > 1,
            _ => true,
        };
        let (mut causes, mut rest) = (Vec::new(), (0, Extent::default()));
        let mut add = |kind, explains, extent: &Extent| {
            let detail = match kind {
                Cause::NanLost => "gives a number where NaN is right".to_owned(),
                Cause::NanBits if probe.job.op().row().family == Family::Sign => {
                    "gives a NaN of the wrong sign or kind, which --any-nan accepts".to_owned()
                }
                Cause::NanBits => {
                    "gives a signalling NaN for a quiet one, which --any-nan accepts".to_owned()
                }
                Cause::ZeroSign => "gives a zero of the wrong sign".to_owned(),
                Cause::Flags => "gives the right result with wrong flags".to_owned(),
                Cause::Approximation => within(probe, check),
                _ => "no known cause".to_owned(),
            };
            let ranges =
                if kind == Cause::Approximation { Vec::new() } else { extent.ranges(probe.job) };
            causes.extend((explains > 0).then_some(CauseCount { kind, detail, explains, ranges }));
        };
        for (symptom, (count, extent)) in SYMPTOMS.into_iter().zip(&self.left) {
            if is_telling(symptom, *count) {
                add(symptom, *count, extent);
            } else {
                rest.0 += count;
                rest.1.merge(extent);
            }
        }
        add(Cause::Unexplained, rest.0, &rest.1);
        causes
    }
}

/// The largest error may belong to another cause, and then only the definition bounds these.
fn within(probe: &Probe, check: &Check) -> String {
    let steps = approximation_steps(probe.job);
    if matches!(probe.promise, Promise::Exact) && check.max_ulp > steps as f64 + 0.5 {
        format!("within {steps} steps of the right result")
    } else {
        format!("within {} ulp", (check.max_ulp * 100.0 - 1e-6).ceil().max(0.0) / 100.0)
    }
}
