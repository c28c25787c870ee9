//! From what a hunt caught to one shrunk case for each cause.

use allbits_float::{Batch, Inputs};
use allbits_vectors::export::Container;

use super::hands::Hands;
use super::haul::{Differences, Hits};
use super::hunt::Hunt;
use super::sequence::{Sequence, is_small};
use super::shrink::shrunk;
use crate::diagnosis::{Inquiry, complexity};
use crate::report::{Comparison, Finding, Fuzzed};
use crate::tally::failures;
use crate::{Check, Error, Tally, Verdict};

/// The outcome of a hunt.
#[derive(Default)]
pub(super) struct Found {
    pub checks: Vec<Check>,
    pub comparisons: Vec<Comparison>,
    /// Single cases for the corpus, each with why it is kept.
    pub cases: Vec<(Batch, String)>,
}

impl Found {
    pub fn add_check(
        &mut self,
        hunt: &Hunt,
        hands: &mut Hands,
        sequence: &Sequence,
        (at, mut check, inquiry, hits): (usize, Check, Option<Inquiry>, Hits),
    ) -> Result<(), Error> {
        let (probe, mut findings) = (&hunt.probes[at], Vec::new());
        if let Some(inquiry) = inquiry.filter(|_| check.verdict == Verdict::Fail) {
            let (mut seeds, mut attribution) = (inquiry.sample(), inquiry.attribution(&check));
            for example in check.examples.iter().chain(check.simplest.iter().map(|it| &it.example))
            {
                seeds.push_text(&example.operands)?;
            }
            let cases = shrunk(&seeds, sequence.inputs.spans(), &mut |list| {
                let mut causes = Vec::new();
                hands.each_uncounted_batch(
                    hunt,
                    list,
                    at..at + 1,
                    |Hands { cases, got, .. }| {
                        let (results, flags) = (&got[at].results, &got[at].flags);
                        let looks = failures(probe, cases, results, flags);
                        causes.extend(attribution.positions(cases, (results, flags), &looks));
                    },
                )?;
                Ok(causes)
            })?;
            let mut least = None;
            for (position, case) in cases {
                let (mut tally, cause) = (Tally::new(probe), &check.causes[position]);
                hands.each_uncounted_batch(
                    hunt,
                    &case,
                    at..at + 1,
                    |Hands { cases, got, .. }| {
                        tally.compare(cases, &got[at].results, &got[at].flags);
                    },
                )?;
                // A target that does not repeat its results may be right this time.
                let Check { mut examples, simplest, .. } = tally.finish_list(&case);
                let Some(example) = examples.pop() else { continue };
                if simplest.is_some() && least.is_none_or(|least| complexity(&case, 0) < least) {
                    (least, check.simplest) = (Some(complexity(&case, 0)), simplest);
                }
                findings.push(Finding { kind: cause.kind, detail: cause.detail.clone(), example });
                self.cases.push((case, cause.kind.to_string()));
            }
        }
        check.fuzz = Some(Fuzzed {
            seed: sequence.seed,
            replayed: if is_small(sequence.inputs) { 0 } else { sequence.given_cases() },
            first_failure: hits.first.map(|number| number + 1),
            failures_by_kind: hits
                .by_kind
                .iter()
                .map(|(kind, &count)| (kind.name(), count))
                .collect(),
            findings,
        });
        self.checks.push(Check { invocation: hunt.contenders[at].invocation.clone(), ..check });
        Ok(())
    }

    /// Call it after the checks of both sides have been added.
    pub fn add_pair(
        &mut self,
        hunt: &Hunt,
        hands: &mut Hands,
        inputs: &Inputs,
        (pair, differences): ([usize; 2], [Differences; 4]),
        container: Container,
    ) -> Result<(), Error> {
        let (probes, check) = (pair.map(|at| &hunt.probes[at]), &self.checks[pair[0]]);
        let mut comparison = Comparison::new(probes, check.cases, check.coverage.clone());
        let mut seeds = Batch::new(inputs.job());
        for (sort, Differences { count, seeds: cases }) in differences.into_iter().enumerate() {
            comparison.count(sort, count);
            cases.values().for_each(|case| seeds.push_from(case, 0));
        }
        let cases = shrunk(&seeds, inputs.spans(), &mut |list| {
            let mut sorts = vec![None; list.len()];
            hands.each_uncounted_batch(
                hunt,
                list,
                pair.into_iter(),
                |Hands { cases, got, .. }| {
                    for (index, sort) in
                        Comparison::sorts(probes, cases, pair.map(|at| &got[at].results))
                    {
                        sorts[cases.first() as usize + index] = Some(sort);
                    }
                },
            )?;
            Ok(sorts)
        })?;
        for (sort, case) in cases {
            hands.each_uncounted_batch(
                hunt,
                &case,
                pair.into_iter(),
                |Hands { got, .. }| {
                    comparison.show(
                        sort,
                        (&case, 0),
                        pair.map(|at| got[at].results.get(0)),
                        container,
                    );
                },
            )?;
            self.cases.push((case, "two targets disagree".to_owned()));
        }
        self.comparisons.push(comparison);
        Ok(())
    }
}
