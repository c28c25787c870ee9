//! Holds a model against every case.

use std::hint::select_unpredictable as pick;

use allbits_float::Answers;

use super::model::Model;
use super::predict::{Predictor, Sources};
use super::survey::FALSE_ALARM;
use super::{Cause, Seen, Survey};
use crate::tally::{RIGHT, count, symptoms};
use crate::{Cases, Probe};

/// One thread's part in a pass.
pub(crate) struct Recount<'s> {
    model: &'s Model,
    predictor: Predictor<'s>,
}

/// Whether a model explains a mismatch, from the case's look beside the right answer and beside the
/// model's. The flags of a wrong result are not held against a model.
#[inline(always)]
pub(super) fn explains(look: u8, beside_model: u8) -> bool {
    let flags = Cause::Flags as u8;
    (look != RIGHT) & ((beside_model == RIGHT) | ((beside_model == flags) & (look != flags)))
}

impl<'s> Recount<'s> {
    pub fn new(model: &'s Model, sources: &'s Sources) -> Self {
        Self { model, predictor: Predictor::new(sources) }
    }

    /// The model's answers for a new batch.
    pub fn predict(&mut self, probe: &Probe, cases: &Cases) -> Answers {
        self.predictor.forget();
        self.predictor.predict(cases, probe.rules, self.model)
    }

    /// Counts a batch, whose cases have these `looks` beside the right answers. Returns the model's
    /// answers.
    pub fn record(
        &mut self,
        probe: &Probe,
        seen: &Seen,
        looks: &[u8],
        survey: &mut Survey,
    ) -> Answers {
        let predicted = self.predict(probe, seen.cases);
        let beside = symptoms(probe, &Seen { want: &predicted, ..*seen });
        let steps = self.model.steps.len();
        survey.explained.resize(steps, 0);
        let mut beside_first = |steps| {
            let want = self.predictor.predict(seen.cases, probe.rules, &self.model.first(steps));
            symptoms(probe, &Seen { want: &want, ..*seen })
        };
        let pairs = || looks.iter().copied().zip(beside.iter().copied());
        let mut unassigned: Vec<u8> =
            pairs().map(|(look, own)| explains(look, own).into()).collect();
        // Each mismatch counts under the first step that it takes to reach the target's result.
        let mut remaining = count(&unassigned, 1);
        for step in 0..steps - 1 {
            if remaining > 0 {
                let earlier = beside_first(step + 1);
                for ((open, &look), earlier) in unassigned.iter_mut().zip(looks).zip(earlier) {
                    *open &= u8::from(!explains(look, earlier));
                }
                let before = std::mem::replace(&mut remaining, count(&unassigned, 1));
                survey.explained[step] += before - remaining;
            }
        }
        survey.explained[steps - 1] += remaining;
        if count(&beside, RIGHT) == beside.len() as u64 {
            return predicted;
        }
        survey.misses_flags |= beside.contains(&(Cause::Flags as u8));
        let left = pairs().map(|(look, own)| {
            let is_false = (look == RIGHT) & (own != RIGHT);
            pick(is_false, FALSE_ALARM, pick(explains(look, own), RIGHT, look))
        });
        survey.record((probe, seen), &left.collect::<Vec<_>>(), true, |_| {});
        predicted
    }
}
