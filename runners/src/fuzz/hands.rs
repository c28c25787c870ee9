//! Asks a hunt's contenders about any list of cases.

use allbits_float::{Batch, Inputs};

use super::hunt::Hunt;
use crate::foreign::uneven_flags;
use crate::lineup::Fetch;
use crate::outcomes::Outcomes;
use crate::{Cases, Error};

/// One thread's connections to the contenders, and its buffers.
pub(super) struct Hands<'a> {
    fetches: Vec<Fetch<'a>>,
    whole: Vec<Outcomes>,
    /// The outcomes of `cases`.
    pub got: Vec<Outcomes>,
    pub cases: Cases<'a>,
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
        })
    }

    /// Whether each contender gives flags, which only its outcomes for a case can show.
    pub fn have_flags(&mut self, case: Batch) -> Result<Vec<bool>, Error> {
        self.ask(&Inputs::listed(case), 0..self.fetches.len())?;
        Ok(self.whole.iter().map(|outcomes| !outcomes.flags.is_empty()).collect())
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
            return Err(uneven_flags(&hunt.probes[at]));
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
