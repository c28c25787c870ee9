//! A beam search for the fault model that best fits a sample of a target's results.
//!
//! A *witness* for a hypothesis is a case that a model gets right only with that hypothesis.

use std::collections::BTreeSet;

use allbits_float::{Answers, Patterns};

use super::hypothesis::Hypothesis;
use super::model::Model;
use super::model_check::explains;
use super::predict::{Predictor, Sources};
use crate::compare::{Cause, MAX_PER_STRATUM, RIGHT, Region, SampleColumns};
use crate::compare::{classify, magnitude_mask};
use crate::engine::{ComparedBatch, ExpectedBatch};
use crate::probe::Probe;

/// The most faults in one model.
const MAX_HYPOTHESES: usize = 4;
/// How many models of each size are extended by a further hypothesis.
const BEAM_WIDTH: usize = 3;
/// Any last-bit error resembles some rounding fault, so it takes this many witnesses to name one.
/// It also takes as many for each last-bit error that remains, so that almost none may remain.
const MIN_ROUNDING_WITNESSES: usize = 8;
/// One case may be a flipped bit, but this many are a pattern. As many witnesses name a fault in a
/// region, or a common rounding fault that leaves no small or gross error. As many zeros or
/// overflows of no known cause keep a flush or an overflow from being named.
const MIN_PATTERN: usize = 2;
/// A hypothesis needs this many witnesses for each case that it changes and still gets wrong.
/// Otherwise it only resembles the real fault.
const WITNESSES_PER_COUNTEREXAMPLE: usize = 3;
/// Fewer cases than this fit too many faults to name one from a few witnesses.
pub(super) const MIN_CASES: u64 = 64;

/// A sample of one probe's results, on which models are scored.
pub(super) struct ModelSearch<'s> {
    probe: &'s Probe,
    /// How many cases the sample was drawn from.
    population: u64,
    expected: ExpectedBatch<'s>,
    results: Patterns,
    flags: Option<Vec<u8>>,
    /// Each case's mismatch kind against the right answers.
    kinds: Vec<u8>,
    predictor: Predictor<'s>,
}

/// How well a model fits the sample.
struct Score {
    model: Model,
    predicted: Answers,
    /// For each case, whether the model accounts for the target's result.
    agrees: Vec<bool>,
}

impl Score {
    /// The indices of the cases that the model does not account for.
    fn misses(&self) -> impl Iterator<Item = usize> {
        (0..self.agrees.len()).filter(|&index| !self.agrees[index])
    }

    /// Sorts the models with the fewest misses first, and among those the simplest.
    fn order(&self) -> (usize, usize, usize) {
        let hypotheses = &self.model.hypotheses;
        (self.misses().count(), hypotheses.len(), hypotheses.iter().map(|it| it.rank).sum())
    }
}

impl<'s> ModelSearch<'s> {
    pub fn new(
        probe: &'s Probe,
        sources: &'s Sources,
        sample: SampleColumns,
        population: u64,
    ) -> Option<Self> {
        let SampleColumns { operands, results, flags } = sample;
        let flags = probe.flags.then_some(flags);
        let mut expected = ExpectedBatch::new(sources.get(probe.job)?, None);
        expected.fill_with(|batch| *batch = operands);
        let predictor = Predictor::new(sources);
        let mut search =
            Self { probe, population, expected, results, flags, kinds: Vec::new(), predictor };
        let kinds = search.kinds_against(&search.expected.answers(probe.rules).clone());
        search.kinds = kinds;
        Some(search)
    }

    fn kinds_against(&self, want: &Answers) -> Vec<u8> {
        let Self { probe, expected, results, flags, .. } = self;
        classify(probe, &ComparedBatch { expected, want, results, flags: flags.as_deref() })
    }

    fn score(&mut self, model: Model) -> Score {
        let predicted = self.predictor.predict(&self.expected, self.probe.rules, &model);
        let agrees = |(&kind, model_kind)| explains(kind, model_kind) | (model_kind == RIGHT);
        let agrees = self.kinds.iter().zip(self.kinds_against(&predicted)).map(agrees).collect();
        Score { model, predicted, agrees }
    }

    /// The simplest of the plausible models that explain the most, which may be the empty one.
    pub fn search(&mut self, candidates: &[Hypothesis]) -> Model {
        let mut best = self.score(Model::default());
        let mut beam = vec![(Model::default(), best.misses().count())];
        for _ in 0..MAX_HYPOTHESES {
            if best.misses().count() == 0 {
                break;
            }
            let mut better = Vec::new();
            for (parent, misses) in &beam {
                for mut model in candidates.iter().filter_map(|&it| parent.with(it)) {
                    model.hypotheses.sort_by_key(|it| it.kind);
                    let score = self.score(model);
                    better.extend((score.misses().count() < *misses).then_some(score));
                }
            }
            better.sort_by_cached_key(Score::order);
            // Models that predict the same would crowd the others out of the beam.
            let mut kept: Vec<&Score> = Vec::new();
            for score in &better {
                if kept.len() < BEAM_WIDTH && kept.iter().all(|it| it.agrees != score.agrees) {
                    kept.push(score);
                }
            }
            beam = kept.iter().map(|score| (score.model.clone(), score.misses().count())).collect();
            let mut improved = better.into_iter().take_while(|score| score.order() < best.order());
            best = improved.find(|score| self.is_plausible(score)).unwrap_or(best);
        }
        best.model
    }

    /// The first plausible model that adds to `base` a hypothesis confined to one of `regions`.
    pub fn add_confined(
        &mut self,
        base: &Model,
        candidates: &[Hypothesis],
        regions: &[Region],
    ) -> Option<Model> {
        let mut models = candidates.iter().filter_map(|&it| base.with(it)).flat_map(|model| {
            regions.iter().map(move |&region| Model { region: Some(region), ..model.clone() })
        });
        models.find(|model| {
            let score = self.score(model.clone());
            self.is_plausible(&score)
        })
    }

    /// The position of the best plausible model among `models`.
    pub fn best_of<'m>(&mut self, models: impl Iterator<Item = &'m Model>) -> Option<usize> {
        let mut scores: Vec<_> = models.map(|it| self.score(it.clone())).enumerate().collect();
        scores.sort_by_key(|(_, score)| score.order());
        scores.into_iter().find(|(_, score)| self.is_plausible(score)).map(|(position, _)| position)
    }

    /// Keeps the `rivals` that fit the sample as well as the model's hypothesis at `position` does.
    pub fn retain_equals(&mut self, model: &Model, position: usize, rivals: &mut Vec<Hypothesis>) {
        let own = self.score(model.clone());
        let rest = model.without(position);
        let mut is_as_good = |other| self.score(other).misses().all(|index| !own.agrees[index]);
        rivals.retain(|&rival| rest.with(rival).is_some_and(&mut is_as_good));
    }

    /// Whether a model predicts no error that did not happen, and no hypothesis fits by chance.
    fn is_plausible(&mut self, score: &Score) -> bool {
        let Score { model, agrees, predicted } = score;
        let misses = |kind: u8| score.misses().any(|index| self.kinds[index] == kind);
        let misses_flags = misses(Cause::Flags as u8);
        let is_complete = self.missed_errors(score).next().is_none();
        // A region is fitted to the errors, so it proves nothing unless it explains them all.
        if misses(RIGHT) || (model.region.is_some() && !is_complete) {
            return false;
        }
        let last_bit_errors = self.last_bit_errors(score);
        model.hypotheses.iter().enumerate().all(|(position, &Hypothesis { kind, fault, .. })| {
            let rest = self.score(model.without(position));
            let witnesses = rest.misses().filter(|&at| agrees[at]).map(|at| self.results.get(at));
            // Many faults give zeros and overflows, so those are no evidence of a rounding fault.
            let is_rounding = kind.is_rounding_fault();
            let witnesses: Vec<_> =
                witnesses.filter(|&got| !is_rounding || !self.is_extreme(got)).collect();
            let is_changed =
                |&at: &usize| predicted.results.get(at) != rest.predicted.results.get(at);
            let counterexamples = score.misses().filter(is_changed).count();
            let is_likely = is_complete
                && fault.is_common(self.probe.rules.round)
                && self.population >= MIN_CASES;
            let is_enough = match (is_rounding, model.region_of(position).is_some()) {
                (true, true) => BTreeSet::from_iter(&witnesses).len() >= MIN_ROUNDING_WITNESSES,
                (true, false) if !is_likely => witnesses.len() >= MIN_ROUNDING_WITNESSES,
                (true, false) | (false, true) => witnesses.len() >= MIN_PATTERN,
                (false, false) => !witnesses.is_empty(),
            };
            // Similar errors that remain suggest a wider fault, such as a wrong threshold, of whose
            // errors this hypothesis explains only some.
            let is_whole_fault = match kind {
                Cause::Tininess => !misses_flags,
                Cause::FlushResults
                | Cause::FlushInputs
                | Cause::Saturation
                | Cause::EarlyOverflow => self.similar_extremes(score, &witnesses) < MIN_PATTERN,
                _ => !is_rounding || witnesses.len() >= MIN_ROUNDING_WITNESSES * last_bit_errors,
            };
            let is_accurate = witnesses.len() >= WITNESSES_PER_COUNTEREXAMPLE * counterexamples;
            is_enough && is_whole_fault && is_accurate
        })
    }

    /// The results with a small or gross error that a model does not account for.
    fn missed_errors(&self, score: &Score) -> impl Iterator<Item = u64> {
        let errors = [Cause::Approximation as u8, Cause::Unexplained as u8];
        let missed = score.misses().filter(move |&index| errors.contains(&self.kinds[index]));
        missed.map(|index| self.results.get(index))
    }

    /// How many results that a model misses are next to the right one, and are not extreme.
    fn last_bit_errors(&self, score: &Score) -> usize {
        let want = self.expected.answers(self.probe.rules);
        let pairs = score.misses().map(|index| (self.results.get(index), want.results.get(index)));
        pairs.filter(|&(got, want)| got.abs_diff(want) == 1 && !self.is_extreme(got)).count()
    }

    /// How many errors that a model misses gave the same zero or overflow as one of the witnesses.
    fn similar_extremes(&self, score: &Score, witnesses: &[u64]) -> usize {
        let mask = magnitude_mask(self.probe.job.to());
        let extremes = witnesses.iter().filter(|&&got| self.is_extreme(got));
        let extremes: BTreeSet<_> = extremes.map(|got| got & mask).collect();
        self.missed_errors(score).filter(|got| extremes.contains(&(got & mask))).count()
    }

    /// Whether a result is zero, the largest finite value, an infinity or a NaN.
    fn is_extreme(&self, bits: u64) -> bool {
        let to = self.probe.job.to().layout();
        to.map_or(bits == 0, |to| !(1..to.max_finite()).contains(&(bits & to.magnitude_mask())))
    }

    /// Estimates the fraction of the gross errors that a model does not explain.
    pub fn gross_fraction_missed(&mut self, model: &Model) -> f64 {
        // The sample is in random order, so its first few cases are a fair draw.
        let agrees = self.score(model.clone()).agrees;
        let gross = (0..agrees.len()).filter(|&at| self.kinds[at] == Cause::Unexplained as u8);
        let missed = gross.take(MAX_PER_STRATUM).filter(|&at| !agrees[at]).count();
        missed as f64 / MAX_PER_STRATUM as f64
    }
}
