//! The sized sets. Files and digests depend on every case and on their order.
//!
//! A job and a seed give one endless sequence, of which a set is the start: the opening, drawn
//! cases until those would mostly repeat, the rest of the domain, and drawn cases again. Version 2
//! differs from version 1 only in how it draws within ranges.

mod lists;
mod opening;
mod ranking;
mod walk;

use std::ops::Range;

use super::segment::Segment;
use super::{HardCases, Seeded, Size, Span};
use crate::digest::hash;
use crate::{Batch, Job};
pub(super) use lists::{closest_squares, one_of_each_class};
pub(super) use walk::Walk;

/// Drawn cases come in runs of one kind, each from a seed of its own.
const RUN: u64 = HardCases::RUN as u64;
/// Hard cases are few, so drawing stops at one case in so many of the domain.
const DRAWN_SHARE: u64 = 1 << 10;

/// The segments of the sequence, as far as the set needs them.
pub(super) fn segments(job: Job, size: Size, spans: &[Span]) -> Vec<Segment> {
    let hard = HardCases::in_spans(job, spans).in_version(size.version);
    let walk = Walk::over_domain(job, spans, size.seed);
    let opening = opening::cases(job, size, spans, &hard, walk.as_ref());
    let drawn = |part, count| Segment::Drawn {
        drawn: Drawn { hard: hard.clone(), seed: hash(size.seed, part), in_binades: true },
        count,
    };
    let (mut rest, opened) = (Vec::new(), opening.len() as u64);
    if let Some(walk) = walk {
        let count = (walk.count() / DRAWN_SHARE).saturating_sub(opened) / RUN * RUN;
        rest.push(drawn(1, count));
        if opened + count < size.cases {
            let mut skipped: Vec<_> = (0..opening.len())
                .map(|index| walk.step_of(walk.number(&opening, index)))
                .collect();
            skipped.sort_unstable();
            rest.push(Segment::Walked { walk, skipped });
        }
    }
    [Segment::Listed(opening)].into_iter().chain(rest).chain([drawn(2, size.cases)]).collect()
}

/// Hard cases of every kind in turn.
#[derive(Debug)]
pub(super) struct Drawn {
    pub hard: HardCases,
    pub seed: u64,
    /// Whether cases come again in other binades, which is quicker and gives less variety.
    pub in_binades: bool,
}

impl Drawn {
    /// Replaces `batch` with these cases.
    pub fn fill(&self, cases: Range<u64>, batch: &mut Batch) {
        batch.clear();
        for run in cases.start / RUN..cases.end.div_ceil(RUN) {
            let first = run * RUN;
            let part = cases.start.saturating_sub(first)..RUN.min(cases.end - first);
            if part == (0..RUN) {
                self.add_run(run, batch);
            } else {
                let mut whole = Batch::new(batch.job());
                self.add_run(run, &mut whole);
                batch.extend_from(&whole, part.start as usize..part.end as usize);
            }
        }
    }

    fn add_run(&self, run: u64, batch: &mut Batch) {
        let (kinds, mut draws) = (self.hard.kinds(), Seeded::new(hash(self.seed, run)));
        let kind = kinds[(run % kinds.len() as u64) as usize];
        if self.in_binades {
            self.hard.add_run(batch, kind, &mut draws);
        } else {
            self.hard.extend_with_relatives(batch, kind, HardCases::RUN, &mut draws);
        }
    }
}
