//! Puts a sequence to some probes, on every thread that they allow.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;

use allbits_float::Kind;

use super::clock::Clock;
use super::findings::Found;
use super::hands::Hands;
use super::haul::Haul;
use super::sequence::Sequence;
use super::{Entrant, Oracle};
use crate::diagnosis::{Start, inquired};
use crate::lineup::Contender;
use crate::workers::{Threads, joined, most_workers};
use crate::{Error, Host, Probe, Request, Tally};

/// Another thread may mean another process, which has to be worth starting.
const PIECES_FOR_A_THREAD: u64 = 12;
/// Far past the end of any round, and far from wrapping.
const STOP: u64 = 1 << 62;
pub(super) struct Hunt<'a, 't> {
    pub contenders: Vec<&'a Contender<'t>>,
    /// The contenders' probes, with flags if their results have them.
    pub probes: Vec<Probe>,
    /// The contenders that are set side by side.
    pub pairs: Vec<[usize; 2]>,
    pub oracle: &'a Oracle,
}

impl<'a, 't> Hunt<'a, 't> {
    pub fn run(
        entrants: &[Entrant<'a, 't>],
        oracle: &'a Oracle,
        mut sequence: Sequence,
        clock: &Clock,
        request: &Request,
        host: &dyn Host,
    ) -> Result<Found, Error> {
        let all = || entrants.iter().enumerate();
        let pairs = all().flat_map(|(a, (side, one))| {
            let partners = all()
                .filter(move |(_, (other_side, other))| side < other_side && one.matches(other));
            partners.map(move |(b, _)| [a, b])
        });
        let mut hunt = Self {
            contenders: entrants.iter().map(|&(_, contender)| contender).collect(),
            probes: entrants.iter().map(|(_, contender)| contender.probe.clone()).collect(),
            pairs: pairs.collect(),
            oracle,
        };
        let mut round = sequence.next_round(Vec::new());
        let mut hands = Hands::new(&hunt, sequence.inputs)?;
        let sample = sequence.piece(0).expect("a budget has a case").cases.single(0);
        hands.try_out(&mut hunt, &sample, sequence.inputs)?;

        // The first round always runs whole, so every probe is checked and every known case too.
        let start = || hunt.probes.iter().map(Tally::new).collect();
        let (mut haul, mut end) = hunt.pass(&mut hands, &sequence, round.clone(), &start, None)?;
        while end == round.end && sequence.has(end) {
            clock.note(&haul.tallies);
            let failed = |kind: &Kind| haul.hits.iter().any(|hits| hits.by_kind.contains_key(kind));
            round = sequence.next_round(Kind::ALL.iter().copied().filter(failed).collect());
            let more;
            (more, end) = hunt.pass(&mut hands, &sequence, round.clone(), &start, Some(clock))?;
            haul.merge(more);
        }

        let Haul { tallies, hits, differences, distinct } = haul;
        let (checks, inquiries) = inquired(
            tallies,
            |tally| sequence.finish(tally, end, &distinct),
            host,
            |start| {
                let (haul, _) = hunt.pass(&mut hands, &sequence, 0..end, start, None)?;
                Ok(haul.tallies.into_iter().map(Tally::into_survey).collect())
            },
        )?;
        let mut found = Found::default();
        for (index, ((check, inquiry), hits)) in
            checks.into_iter().zip(inquiries).zip(hits).enumerate()
        {
            found.add_check(&hunt, &mut hands, &sequence, (index, check, inquiry, hits))?;
        }
        for (&pair, differences) in hunt.pairs.iter().zip(differences) {
            found.add_pair(
                &hunt,
                &mut hands,
                sequence.inputs,
                (pair, differences),
                request.container,
            )?;
        }
        hands.rechecks.into_iter().zip(&mut found.checks).for_each(|(it, check)| it.apply(check));
        Ok(found)
    }

    /// Runs pieces in order until the clock is up, and returns the first that it did not run.
    fn pass<'p>(
        &self,
        home: &mut Hands<'a>,
        sequence: &Sequence,
        pieces: Range<u64>,
        start: Start<'_, 'p>,
        clock: Option<&Clock>,
    ) -> Result<(Haul<'p>, u64), Error> {
        let next = AtomicU64::new(pieces.start);
        let work = |hands: &mut Hands| {
            let mut haul = Haul::new(self, start());
            let is_up =
                |clock: &Clock| clock.is_up(sequence.start(next.load(Relaxed).min(pieces.end)));
            while !clock.is_some_and(is_up) {
                let number =
                    Some(next.fetch_add(1, Relaxed)).filter(|number| pieces.contains(number));
                let Some(piece) = number.and_then(|number| sequence.piece(number)) else { break };
                haul.take(self, hands, &piece)?;
                clock.inspect(|clock| clock.note(&haul.tallies));
            }
            Ok(haul)
        };
        let stop = |_: &Error| next.store(STOP, Relaxed);
        let worthwhile = ((pieces.end - pieces.start) / PIECES_FOR_A_THREAD) as usize;
        let memory =
            (2 << 20) + (256 << 10) * (self.probes.len() + sequence.inputs.job().arity()) as u64;
        let allowed = self.contenders.iter().map(|contender| match contender.threads {
            Threads::Caller => 1,
            Threads::UpTo(most) => most,
        });
        let threads = allowed.fold(worthwhile.min(most_workers(None, memory)), usize::min);
        let haul = thread::scope(|scope| {
            let away = || {
                Hands::new(self, sequence.inputs)
                    .and_then(|mut hands| work(&mut hands))
                    .inspect_err(stop)
            };
            let others = (1..threads).map(|_| scope.spawn(away)).collect();
            let own = work(home).inspect_err(stop);
            let (others, mut haul) = (joined(others), own?);
            others?.into_iter().for_each(|more| haul.merge(more));
            Ok::<_, Error>(haul)
        })?;
        Ok((haul, next.into_inner().min(pieces.end)))
    }
}
