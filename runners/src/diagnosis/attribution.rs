//! Tells which of a check's causes a single case has, so that shrinking can keep that cause.

use super::Diagnoser;
use super::model::Model;
use super::model_check::explains;
use super::predict::Predictor;
use crate::compare::{Cause, RIGHT};
use crate::engine::ComparedBatch;
use crate::probe::Probe;
use crate::result::Check;

/// Assigns cases to causes in the same way as the diagnosis counted them.
pub(crate) struct Attribution<'i> {
    probe: &'i Probe,
    model: Model,
    predictor: Predictor<'i>,
    /// The check's causes, which begin with the model's hypotheses.
    causes: Vec<Cause>,
}

impl Diagnoser {
    /// The attribution for a check that this diagnoser has concluded.
    pub(crate) fn attribution(&self, check: &Check) -> Attribution<'_> {
        let (model, stats) = self.best();
        Attribution {
            probe: &self.probe,
            model: if stats.is_noise(check) { Model::default() } else { model.clone() },
            predictor: Predictor::new(&self.sources),
            causes: check.causes.iter().map(|cause| cause.kind).collect(),
        }
    }
}

impl Attribution<'_> {
    /// For each mismatch in `kinds`, the position of its cause among the check's, if it is there.
    pub fn positions(&mut self, batch: &ComparedBatch, kinds: &[u8]) -> Vec<Option<usize>> {
        let Self { probe, model, predictor, causes } = self;
        let faults = model.hypotheses.len();
        predictor.start_batch();
        let against_prefix = |count| predictor.kinds(probe, batch, &model.prefix(count));
        let by_prefix: Vec<_> = (1..=faults).map(against_prefix).collect();
        let unmodelled = |kind: u8| (faults..causes.len()).find(|&at| causes[at] as u8 == kind);
        let position = |(index, &kind): (usize, &u8)| {
            let explained = |model_kinds: &Vec<u8>| explains(kind, model_kinds[index]);
            match by_prefix.last() {
                _ if kind == RIGHT => None,
                Some(whole) if explained(whole) => by_prefix.iter().position(explained),
                _ => unmodelled(kind).or_else(|| unmodelled(Cause::Unexplained as u8)),
            }
        };
        kinds.iter().enumerate().map(position).collect()
    }
}
