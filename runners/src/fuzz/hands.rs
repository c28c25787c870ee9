//! Asks a hunt's contenders about any list of cases.

use allbits_float::{Batch, Inputs};

use super::hunt::Hunt;
use crate::foreign::uneven_flags;
use crate::lineup::Fetch;
use crate::outcomes::Outcomes;
use crate::shard::SavedFailure;
use crate::tally::{Occasion, Rechecks};
use crate::{Cases, Error, short_batches};

/// One thread's connections to the contenders, and its buffers.
pub(super) struct Hands<'a> {
    fetches: Vec<Fetch<'a>>,
    whole: Vec<Outcomes>,
    /// The outcomes of `cases`.
    pub got: Vec<Outcomes>,
    pub cases: Cases<'a>,
    /// What each contender gave outside the sequence.
    pub rechecks: Vec<Rechecks>,
}

impl<'a> Hands<'a> {
    pub fn new(hunt: &Hunt<'a, '_>, inputs: &Inputs) -> Result<Self, Error> {
        let buffers = || vec![Outcomes::new(inputs.job().to()); hunt.probes.len()];
        let fetches =
            hunt.contenders.iter().map(|contender| Ok((contender.open)(inputs)? as Fetch<'a>));
        let cases = Cases::new(&*hunt.oracle.0, hunt.oracle.1.as_deref());
        Ok(Self {
            fetches: fetches.collect::<Result<_, Error>>()?,
            whole: buffers(),
            got: buffers(),
            cases,
            rechecks: vec![Rechecks::default(); hunt.probes.len()],
        })
    }

    /// Learns from one case whether each contender gives flags, and then asks those that take
    /// batches about some of `inputs` one at a time.
    pub fn try_out(&mut self, hunt: &mut Hunt, case: &Batch, inputs: &Inputs) -> Result<(), Error> {
        self.ask(&Inputs::listed(case.clone()), 0..self.fetches.len())?;
        for (at, probe) in hunt.probes.iter_mut().enumerate() {
            let Self { fetches, whole, cases, rechecks, .. } = self;
            let Outcomes { results, flags } = &whole[at];
            probe.flags = !flags.is_empty();
            cases.fill_listed((0, case), 0..1);
            rechecks[at].judge(Occasion::Sample, probe, cases, results, flags);
            let (lone_cases, saved) = (hunt.contenders[at].lone_cases, SavedFailure::default());
            let fetch = &mut fetches[at];
            rechecks[at]
                .merge(short_batches::recheck(probe, inputs, lone_cases, fetch, cases, &saved)?);
        }
        Ok(())
    }

    /// [`Hands::each_batch`] for cases outside the sequence, whose failures no tally counts.
    pub fn each_uncounted_batch(
        &mut self,
        hunt: &Hunt,
        list: &Batch,
        whom: impl Iterator<Item = usize> + Clone,
        mut visit: impl FnMut(&Self),
    ) -> Result<(), Error> {
        let mut rechecks = std::mem::take(&mut self.rechecks);
        let visited = self.each_batch(hunt, (0, list), whom.clone(), |hands| {
            for at in whom.clone() {
                let (probe, Outcomes { results, flags }) = (&hunt.probes[at], &hands.got[at]);
                rechecks[at].judge(Occasion::Shrinking, probe, &hands.cases, results, flags);
            }
            visit(hands);
        });
        self.rechecks = rechecks;
        visited
    }

    fn ask(&mut self, inputs: &Inputs, whom: impl Iterator<Item = usize>) -> Result<(), Error> {
        whom.into_iter()
            .try_for_each(|at| (self.fetches[at])(inputs, 0..inputs.count(), &mut self.whole[at]))
    }

    /// Asks some contenders about a list of cases, whose first has the given number, and visits
    /// each batch of it.
    pub fn each_batch(
        &mut self,
        hunt: &Hunt,
        (first, list): (u64, &Batch),
        whom: impl Iterator<Item = usize> + Clone,
        mut visit: impl FnMut(&Self),
    ) -> Result<(), Error> {
        self.ask(&Inputs::listed(list.clone()), whom.clone())?;
        let flags_wanted = |at: usize| if hunt.probes[at].flags { list.len() } else { 0 };
        if let Some(at) = whom.clone().find(|&at| self.whole[at].flags.len() != flags_wanted(at)) {
            return Err(uneven_flags(&hunt.probes[at].name));
        }
        let mut left = first..first + list.len() as u64;
        while !left.is_empty() {
            let taken = self.cases.fill_listed((first, list), left.clone());
            let part = (taken.start - first) as usize..(taken.end - first) as usize;
            for at in whom.clone() {
                self.got[at].clear();
                self.got[at].extend_from(&self.whole[at], part.clone());
            }
            visit(self);
            left.start = taken.end;
        }
        Ok(())
    }
}
