//! The probes of the CPU on cases that the caller chooses.

use allbits_float::Job;

use super::probes;
use super::worker::{Buffers, Method};
use crate::report::grouped;
use crate::{Cases, Example, Probe, Request, Tally, Worker};

/// The probes of one job that can run here, in every configuration.
pub struct JobProbes(Vec<(Probe, Method)>);

impl JobProbes {
    /// The probes that are asked for, by job.
    pub fn select(request: &Request) -> Vec<Self> {
        let present = probes::all().into_iter().filter(|(probe, _)| probe.skipped.is_none());
        let selected = present.filter_map(|(probe, how)| Some((request.select(probe)?, how)));
        grouped(selected, |(probe, _)| probe.job).into_iter().map(Self).collect()
    }

    /// What they compute.
    pub fn job(&self) -> Job {
        self.0[0].0.job
    }

    /// The first probe that breaks its promise on these cases, and where.
    pub fn first_failure(&self, cases: &Cases) -> Option<(&Probe, Example)> {
        let mut tallies: Vec<_> = self.0.iter().map(|(probe, _)| Tally::new(probe)).collect();
        Buffers::new(self.job()).run(cases, self.0.iter().map(|(_, how)| how).zip(&mut tallies));
        let mut outcomes = self.0.iter().zip(&tallies);
        outcomes
            .find_map(|((probe, _), tally)| Some((probe, tally.counts.first_failure()?.clone())))
    }
}
