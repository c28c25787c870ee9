//! A set of hypotheses that together claim to be the target.

use allbits_float::{Answers, Batch, Format, Job, Patterns, Rules, Value, decimal_text};
use serde::{Deserialize, Serialize};

use super::hypothesis::{Fault, Hypothesis};

/// The right answers with some faults in them. The empty model is the right answers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Model {
    pub(super) steps: Vec<Hypothesis>,
    /// Where the last step holds, if not everywhere.
    pub(super) zone: Option<Zone>,
}

/// What inputs are ordered by.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Axis {
    /// The magnitude of the first operand.
    Size,
    /// The magnitude of the right result.
    Result,
    /// The pattern of one operand.
    Operand(usize),
}

/// A range of inputs, ends included.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Zone {
    pub axis: Axis,
    pub low: u64,
    pub high: u64,
}

/// The bits of a pattern other than a float's sign.
pub(super) fn size_mask(format: Format) -> u64 {
    format.layout().map_or(format.mask(), |layout| layout.magnitude_mask())
}

impl Model {
    /// The model with one more step, unless it has one that excludes it.
    pub(super) fn with(&self, step: Hypothesis) -> Option<Self> {
        let is_whole_way = |step: &Hypothesis| {
            step.kind.is_a_path() || matches!(step.fault, Fault::RoundsBySign(..))
        };
        let excludes = |other: &Hypothesis| {
            other.kind == step.kind || (is_whole_way(other) && is_whole_way(&step))
        };
        (!self.steps.iter().any(excludes))
            .then(|| Self { steps: [&self.steps[..], &[step]].concat(), zone: None })
    }

    /// The model without one step.
    pub fn without(&self, position: usize) -> Self {
        let mut steps = self.steps.clone();
        steps.remove(position);
        Self { zone: self.zone.filter(|_| position < steps.len()), steps }
    }

    /// The model of the first steps.
    pub fn first(&self, count: usize) -> Self {
        let zone = self.zone.filter(|_| count == self.steps.len());
        Self { steps: self.steps[..count].to_vec(), zone }
    }

    /// The rules with as many of the faults as they can express.
    pub fn rules(&self, rules: Rules) -> Rules {
        self.steps.iter().fold(rules, |rules, step| step.fault.in_rules(rules).unwrap_or(rules))
    }

    /// Whether rules express all of it.
    pub fn is_convention(&self) -> bool {
        let is_rule = |step: &Hypothesis| step.fault.in_rules(Rules::default()).is_some();
        self.zone.is_none() && !self.steps.is_empty() && self.steps.iter().all(is_rule)
    }
}

impl Zone {
    /// The column that it is a range of, and the bits of it that count.
    pub fn keys<'a>(&self, batch: &'a Batch, want: &'a Answers) -> (&'a Patterns, u64) {
        match self.axis {
            Axis::Size => (&batch.columns()[0], size_mask(batch.job().format())),
            Axis::Result => (&want.results, size_mask(batch.job().to())),
            Axis::Operand(position) => (&batch.columns()[position], u64::MAX),
        }
    }

    /// As in `|a| is from 480 to 495.75`.
    pub fn describe(&self, job: Job) -> String {
        let (name, format) = match self.axis {
            Axis::Size if job.format().layout().is_some() => ("|a|", job.format()),
            Axis::Size => ("a", job.format()),
            Axis::Result => ("the right result's magnitude", job.to()),
            Axis::Operand(position) => (["a", "b", "c"][position], job.format()),
        };
        match [self.low, self.high].map(|bits| decimal_text(Value::of(format, bits).to_f64())) {
            [low, high] if low == high => format!("{name} is {low}"),
            [low, high] => format!("{name} is from {low} to {high}"),
        }
    }
}
