//! From a first pass to a diagnosis: screen on the sample, count the best model in full, and put
//! whatever surprises it into the sample, until the best model is one that has been counted.

use std::collections::BTreeSet;

use super::hypothesis::{Fault, Hypothesis, Subject};
use super::model::{Axis, Model};
use super::predict::Sources;
use super::sample::Sample;
use super::screen::Screen;
use super::{Cause, Recount, Survey};
use crate::{Host, Probe};

/// The most passes after the first, over a large set and over a small one.
const MOST_PASSES: (usize, usize) = (3, 8);
const LARGE: u64 = 1 << 26;

/// A model, and what holding it against every case showed.
pub(crate) type Counted = (Model, Survey);

/// The search for the causes of one probe's mismatches.
pub(crate) struct Inquiry<'p> {
    pub(super) probe: &'p Probe,
    cases: u64,
    pub(super) sources: Sources,
    /// The empty model comes first.
    pub counted: Vec<Counted>,
    /// Models that need no pass, should they come up.
    known: Vec<Counted>,
    /// What is being counted.
    model: Option<Model>,
}

impl<'p> Inquiry<'p> {
    /// Starts from the survey of a first pass over so many cases.
    pub fn new(
        probe: &'p Probe,
        cases: u64,
        first: Survey,
        known: Vec<Counted>,
        host: &dyn Host,
    ) -> Self {
        let (sources, counted) = (Sources::new(probe.job, host), vec![(Model::default(), first)]);
        let mut inquiry = Self { probe, cases, sources, counted, known, model: None };
        inquiry.move_on();
        inquiry
    }

    fn move_on(&mut self) {
        self.model = self.next_model();
        let is_wanted = |(model, _): &Counted| Some(model) == self.model.as_ref();
        if let Some(position) = self.known.iter().position(is_wanted) {
            let (_, survey) = self.known.swap_remove(position);
            self.learn(survey);
        }
    }

    /// The model that the next pass would count.
    pub fn into_model(self) -> Option<Model> {
        self.model
    }

    /// A thread's part in the next pass, if another is needed.
    pub fn recount(&self) -> Option<Recount<'_>> {
        Some(Recount::new(self.model.as_ref()?, &self.sources))
    }

    /// Takes the survey of that pass.
    pub fn learn(&mut self, survey: Survey) {
        let Some(model) = self.model.take() else { return };
        // Nothing can be said of a target that does not repeat its results.
        if survey.mismatches() != self.counted[0].1.mismatches() {
            return self.counted.truncate(1);
        }
        self.counted.push((model, survey));
        if self.counted.len() <= if self.cases > LARGE { MOST_PASSES.0 } else { MOST_PASSES.1 } {
            self.move_on();
        }
    }

    fn screen(&self) -> Option<Screen<'_>> {
        let samples = self.counted.iter().map(|(_, survey)| &survey.sample);
        let listed = Sample::list(self.probe.job, samples);
        let listed = Some(listed).filter(|listed| !listed.operands.is_empty())?;
        Screen::new(self.probe, &self.sources, listed, self.cases)
    }

    fn survey_of(&self, model: &Model) -> Option<&Survey> {
        self.counted.iter().find(|(other, _)| other == model).map(|(_, survey)| survey)
    }

    fn hypotheses(&self) -> Vec<Hypothesis> {
        let job = self.probe.job;
        let largest = job.to().layout().map(|to| to.max_finite());
        let results = self.counted.iter().flat_map(|(_, survey)| survey.obscure().zones(job));
        let at_top = results.filter(|zone| zone.axis == Axis::Result && Some(zone.high) == largest);
        let wrong_from = at_top.map(|zone| zone.low).collect();
        Subject { probe: self.probe, wrong_from }.hypotheses()
    }

    /// The faults that the sample does not tell from one step of a model: its variants, and the
    /// simplest usual one of each other kind.
    pub(super) fn rivals(&self, model: &Model, position: usize) -> (Vec<Fault>, Vec<Fault>) {
        let Some(mut screen) = model.zone.is_none().then(|| self.screen()).flatten() else {
            return Default::default();
        };
        let (step, mut among) = (model.steps[position], self.hypotheses());
        among.retain(|rival| match rival.kind {
            _ if *rival == step => false,
            // Several profiles have the same NaNs.
            Cause::NanBits => step.kind != Cause::NanBits,
            Cause::StickyBitsLost => step.kind == Cause::StickyBitsLost,
            kind => !kind.is_subtle() || rival.fault.is_common(self.probe.rules.round),
        });
        let (mut variants, mut others, mut kinds) = (Vec::new(), Vec::new(), BTreeSet::new());
        for rival in screen.equals(model, position, among) {
            if rival.kind == step.kind {
                variants.push(rival.fault);
            } else if kinds.insert(rival.kind) {
                others.push(rival.fault);
            }
        }
        (variants, others)
    }

    fn next_model(&self) -> Option<Model> {
        let (mut screen, hypotheses) = (self.screen()?, self.hypotheses());
        let zones = |survey: &Survey| survey.obscure().zones(self.probe.job);
        let best = screen.search(&hypotheses);
        match self.survey_of(&best) {
            None => {
                // Counting would only confirm that the results are noise.
                let [.., (far, _)] = self.first().left;
                let left = if self.counted.len() == 1 {
                    far as f64 * screen.share_left(&best)
                } else {
                    0.0
                };
                return (self.cases <= LARGE || left < self.cases as f64 / 2.0).then_some(best);
            }
            Some(survey) if zones(survey).is_empty() => return None,
            Some(_) => {}
        }
        // The best model may have only a part of a fault that holds in a range.
        let is_base = |model: &Model| {
            model.zone.is_none() && model.steps.iter().all(|step| best.steps.contains(step))
        };
        let mut bases = self.counted.iter().filter(|(model, _)| is_base(model));
        let confined =
            bases.find_map(|(base, survey)| screen.confine(base, &hypotheses, &zones(survey)));
        confined.filter(|model| self.survey_of(model).is_none())
    }

    /// The best of the models that were counted, with its survey.
    pub(super) fn best(&self) -> (&Model, &Survey) {
        let models = self.counted.iter().map(|(model, _)| model);
        let screen = (self.counted.len() > 1).then(|| self.screen()).flatten();
        let (model, survey) =
            &self.counted[screen.and_then(|mut screen| screen.best_of(models)).unwrap_or(0)];
        (model, survey)
    }

    /// The survey of the first pass.
    pub(super) fn first(&self) -> &Survey {
        &self.counted[0].1
    }
}
