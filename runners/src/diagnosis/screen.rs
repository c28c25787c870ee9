//! Searches the models on a sample.

use std::collections::BTreeSet;

use allbits_float::{Answers, Patterns};

use super::hypothesis::Hypothesis;
use super::model::{Model, Zone, size_mask};
use super::predict::{Predictor, Sources};
use super::recount::explains;
use super::sample::{Listed, OF_EACH};
use super::{Cause, Seen};
use crate::tally::{RIGHT, symptoms};
use crate::{Cases, Probe};

const MOST_STEPS: usize = 4;
/// How many models of each size are built on.
const BEAM: usize = 3;
/// An error in the last bit looks like some rounding, so it takes this many to name one.
const ENOUGH_WITNESSES: usize = 8;
/// Fewer cases than this fit too many faults to name one from a few witnesses.
pub(super) const ENOUGH_CASES: u64 = 64;

pub(super) struct Screen<'s> {
    probe: &'s Probe,
    /// How many cases the sample is from.
    population: u64,
    cases: Cases<'s>,
    results: Patterns,
    flags: Option<Vec<u8>>,
    /// Beside the right answers.
    looks: Vec<u8>,
    predictor: Predictor<'s>,
}

/// How a model does on the sample.
struct Score {
    model: Model,
    answers: Answers,
    /// For each case, whether the model accounts for it.
    agrees: Vec<bool>,
    surprises: usize,
}

impl Score {
    /// The lower the better.
    fn order(&self) -> (usize, usize, usize) {
        let steps = &self.model.steps;
        (self.surprises, steps.len(), steps.iter().map(|step| step.rank).sum())
    }
}

impl<'s> Screen<'s> {
    pub fn new(
        probe: &'s Probe,
        sources: &'s Sources,
        listed: Listed,
        population: u64,
    ) -> Option<Self> {
        let Listed { operands, results, flags } = listed;
        let (mut cases, flags) =
            (Cases::new(sources.get(probe.job)?, None), probe.flags.then_some(flags));
        cases.fill_with(|batch| *batch = operands);
        let want = cases.answers(probe.rules).clone();
        let seen = Seen { cases: &cases, want: &want, results: &results, flags: flags.as_deref() };
        let (looks, predictor) = (symptoms(probe, &seen), Predictor::new(sources));
        Some(Self { probe, population, cases, results, flags, looks, predictor })
    }

    fn score(&mut self, model: Model) -> Score {
        let Self { probe, cases, results, flags, predictor, .. } = self;
        let answers = predictor.predict(cases, probe.rules, &model);
        let beside =
            symptoms(probe, &Seen { cases, want: &answers, results, flags: flags.as_deref() });
        let agrees = |(&look, own)| explains(look, own) | (own == RIGHT);
        let agrees: Vec<_> = self.looks.iter().zip(beside).map(agrees).collect();
        Score {
            model,
            answers,
            surprises: agrees.iter().filter(|&&agrees| !agrees).count(),
            agrees,
        }
    }

    /// The simplest of the models that fit and explain most. The empty one always fits.
    pub fn search(&mut self, hypotheses: &[Hypothesis]) -> Model {
        let mut best = self.score(Model::default());
        let mut beam = vec![(Model::default(), best.surprises)];
        for _ in 0..MOST_STEPS {
            if best.surprises == 0 {
                break;
            }
            let mut better = Vec::new();
            for (parent, surprises) in &beam {
                for mut model in hypotheses.iter().filter_map(|&step| parent.with(step)) {
                    model.steps.sort_by_key(|step| step.kind);
                    better.extend(
                        Some(self.score(model)).filter(|score| score.surprises < *surprises),
                    );
                }
            }
            better.sort_by_key(Score::order);
            // Models that predict the same would crowd the others out.
            let mut distinct: Vec<&Score> = Vec::new();
            for score in &better {
                if distinct.len() < BEAM
                    && distinct.iter().all(|other| other.agrees != score.agrees)
                {
                    distinct.push(score);
                }
            }
            beam = distinct.iter().map(|score| (score.model.clone(), score.surprises)).collect();
            let improved = better.into_iter().take_while(|score| score.order() < best.order());
            best = improved.into_iter().find(|score| self.fits(score)).unwrap_or(best);
        }
        best.model
    }

    /// `base` and one more step that holds in one of the zones, if that fits.
    pub fn confine(
        &mut self,
        base: &Model,
        hypotheses: &[Hypothesis],
        zones: &[Zone],
    ) -> Option<Model> {
        let models = hypotheses.iter().filter_map(|&step| base.with(step));
        let mut models = models.flat_map(|model| {
            zones.iter().map(move |&zone| Model { zone: Some(zone), ..model.clone() })
        });
        models.find(|model| {
            let score = self.score(model.clone());
            self.fits(&score)
        })
    }

    /// The position of the best of some models that fits.
    pub fn best_of<'m>(&mut self, models: impl Iterator<Item = &'m Model>) -> Option<usize> {
        let mut scores: Vec<_> =
            models.map(|model| self.score(model.clone())).enumerate().collect();
        scores.sort_by_key(|(_, score)| score.order());
        scores.into_iter().find(|(_, score)| self.fits(score)).map(|(position, _)| position)
    }

    /// Those of some faults that do as well in place of one step.
    pub fn equals(
        &mut self,
        model: &Model,
        position: usize,
        mut among: Vec<Hypothesis>,
    ) -> Vec<Hypothesis> {
        let (own, rest) = (self.score(model.clone()).agrees, model.without(position));
        among.retain(|&rival| {
            rest.with(rival).is_some_and(|other| {
                self.score(other).agrees.iter().zip(&own).all(|(other, own)| other >= own)
            })
        });
        among
    }

    /// Whether a model predicts no error that did not happen, and each step is more than chance.
    fn fits(&mut self, score: &Score) -> bool {
        let missed = |look: u8| {
            self.looks.iter().zip(&score.agrees).any(|(&own, &agrees)| own == look && !agrees)
        };
        let is_whole = !missed(Cause::Approximation as u8) && !missed(Cause::Unexplained as u8);
        if missed(RIGHT) || (score.model.zone.is_some() && !is_whole) {
            return false;
        }
        // A wider fault, such as a wrong threshold, has a known one's errors among its own.
        let (alike, has_odd_flags) = (self.last_bit_errors(score), missed(Cause::Flags as u8));
        score.model.steps.iter().enumerate().all(|(position, step)| {
            let rest = self.score(score.model.without(position));
            let cases = || 0..score.agrees.len();
            let witnesses = cases().filter(|&at| score.agrees[at] && !rest.agrees[at]);
            // Many faults give zeros and infinities, so those show no rounding.
            let witnesses = witnesses.map(|at| self.results.get(at));
            let witnesses: Vec<_> =
                witnesses.filter(|&got| !step.kind.is_subtle() || self.is_inner(got)).collect();
            let changed =
                |&at: &usize| score.answers.results.get(at) != rest.answers.results.get(at);
            let against = cases().filter(changed).filter(|&at| !score.agrees[at]).count();
            let is_confined = score.model.zone.is_some() && position + 1 == score.model.steps.len();
            let is_common = step.fault.is_common(self.probe.rules.round);
            let is_enough = match (step.kind.is_subtle(), is_confined) {
                (true, true) => BTreeSet::from_iter(&witnesses).len() >= ENOUGH_WITNESSES,
                (true, false) if is_whole && is_common && self.population >= ENOUGH_CASES => {
                    witnesses.len() >= 2
                }
                (true, false) => witnesses.len() >= ENOUGH_WITNESSES,
                (false, true) => witnesses.len() >= 2,
                (false, false) => !witnesses.is_empty(),
            };
            let stands_out = match step.kind {
                Cause::Tininess => !has_odd_flags,
                Cause::FlushResults
                | Cause::FlushInputs
                | Cause::Saturation
                | Cause::EarlyOverflow => self.same_ends(score, &witnesses) < 2,
                kind => !kind.is_subtle() || witnesses.len() >= ENOUGH_WITNESSES * alike,
            };
            is_enough && stands_out && witnesses.len() >= 3 * against
        })
    }

    /// How many results that a model leaves unexplained are one step off, and not at a range's end.
    fn last_bit_errors(&self, score: &Score) -> usize {
        let want = self.cases.answers(self.probe.rules);
        let left = (0..want.len()).filter(|&at| !score.agrees[at]);
        let pairs = left.map(|at| (self.results.get(at), want.results.get(at)));
        pairs.filter(|&(got, want)| got.abs_diff(want) == 1 && self.is_inner(got)).count()
    }

    /// How many unexplained results are a zero or an overflow that some witness has too.
    fn same_ends(&self, score: &Score, witnesses: &[u64]) -> usize {
        let size = |bits: u64| bits & size_mask(self.probe.job.to());
        let ends: BTreeSet<_> =
            witnesses.iter().filter(|&&got| !self.is_inner(got)).map(|&got| size(got)).collect();
        let is_obscure = |at: usize| {
            [Cause::Approximation as u8, Cause::Unexplained as u8].contains(&self.looks[at])
        };
        let left = (0..self.looks.len()).filter(|&at| !score.agrees[at] && is_obscure(at));
        left.filter(|&at| ends.contains(&size(self.results.get(at)))).count()
    }

    fn is_inner(&self, bits: u64) -> bool {
        let to = self.probe.job.to().layout();
        to.map_or(bits != 0, |to| (1..to.max_finite()).contains(&(bits & to.magnitude_mask())))
    }

    /// Roughly what share of the results that are far off a model leaves unexplained.
    pub fn share_left(&mut self, model: &Model) -> f64 {
        // The cases are in the order of their lots, so the first few are a fair draw.
        let agrees = self.score(model.clone()).agrees;
        let far =
            self.looks.iter().zip(agrees).filter(|(look, _)| **look == Cause::Unexplained as u8);
        far.take(OF_EACH).filter(|(_, agrees)| !agrees).count() as f64 / OF_EACH as f64
    }
}
