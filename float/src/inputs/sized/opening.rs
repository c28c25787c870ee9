//! The first cases of a sized set, which are made together so that none comes twice.

use rustc_hash::FxHashSet;

use super::Walk;
use super::lists::lists;
use super::ranking::ranked;
use crate::digest::{hash, of_case};
use crate::inputs::decimal::SPELLINGS;
use crate::{Batch, Format, HardCases, Job, Kind, OperandClass, Seeded, Size, Span};

/// At least so many cases are made however few are asked for, and ranked.
const RANKED: usize = 1 << 12;
/// The cases in the opening. Those of `dot` and of text are slow to make, and end at [`RANKED`].
const OPENING: usize = 1 << 16;
/// Each supply makes its cases for this many turns at once.
const TURNS: usize = 64;

/// Where cases come from.
enum Supply<'a> {
    Kind(Kind),
    /// A walk, and how many steps it has taken.
    Walk(&'a Walk, u64),
    /// Texts, of which these are left.
    Texts(&'a [&'a str]),
}

/// The opening, or as much of it as the set needs. `domain` is there unless that is vast.
pub(super) fn cases(
    job: Job,
    size: Size,
    spans: &[Span],
    hard: &HardCases,
    domain: Option<&Walk>,
) -> Batch {
    let most = if OperandClass::suits(job) { OPENING } else { RANKED };
    let most = domain.map_or(most, |walk| walk.count().min(most as u64) as usize);
    let wanted = size.cases.clamp(RANKED as u64, OPENING as u64).min(most as u64) as usize;
    let lists: Vec<_> = lists(job, spans)
        .into_iter()
        .map(|(axes, share)| (Walk::new(axes, size.seed), share))
        .collect();
    let texts = (job.format() == Format::Decimal).then_some((Supply::Texts(SPELLINGS), 2));
    // Aiming at a threshold misses more often than not.
    let share = |kind| 1 + usize::from(matches!(kind, Kind::Underflow | Kind::Overflow));
    let mut supplies: Vec<_> = (hard.kinds().iter().map(|&kind| (Supply::Kind(kind), share(kind))))
        .chain(lists.iter().map(|(walk, share)| (Supply::Walk(walk, 0), *share)))
        .chain(texts)
        .map(|(supply, share)| (supply, share, Batch::new(job)))
        .collect();
    let mut draws = Seeded::new(hash(size.seed, 0));
    let mut kept = Distinct::new(job, most, wanted, domain);
    let mut rest = domain.map(|walk| (Supply::Walk(walk, 0), Batch::new(job)));
    let mut is_ranked = false;
    while kept.cases.len() < wanted {
        match &mut rest {
            // Once most cases are repeats, the supplies have little more to give.
            Some((rest, made)) if kept.repeats > RANKED + kept.cases.len() => {
                rest.fill(TURNS, hard, is_ranked, &mut draws, made);
                kept.offer(made, 0..TURNS);
            }
            _ => {
                for (supply, share, made) in &mut supplies {
                    supply.fill(*share * TURNS, hard, is_ranked, &mut draws, made);
                }
                // Past the ranked cases, it matters little how finely the supplies are mixed.
                let at_once = if is_ranked { TURNS } else { 1 };
                for turn in (0..TURNS).step_by(at_once) {
                    for (_, share, made) in &supplies {
                        kept.offer(made, turn * share..(turn + at_once) * share);
                    }
                }
            }
        }
        if !is_ranked && kept.cases.len() >= RANKED.min(most) {
            (kept.cases, is_ranked) = (ranked(&kept.cases), true);
        }
    }
    kept.cases
}

impl Supply<'_> {
    /// Replaces `made` with the next `count` cases, or with those that are left.
    fn fill(
        &mut self,
        count: usize,
        hard: &HardCases,
        is_quick: bool,
        draws: &mut Seeded,
        made: &mut Batch,
    ) {
        made.clear();
        match self {
            Self::Kind(kind) if is_quick => hard.extend_with_relatives(made, *kind, count, draws),
            Self::Kind(kind) => hard.extend(made, *kind, count, draws),
            Self::Walk(walk, taken) => {
                let count = (walk.count() - *taken).min(count as u64);
                walk.fill_around(&[], *taken, count as usize, made);
                *taken += count;
            }
            Self::Texts(left) => {
                let now = left.split_off(..count.min(left.len())).unwrap_or_default();
                made.resize(now.len());
                made.texts.extend(now.iter().map(|&text| text.to_owned()));
            }
        }
    }
}

/// Up to `most` cases, each once.
struct Distinct<'a> {
    cases: Batch,
    most: usize,
    seen: FxHashSet<u64>,
    repeats: usize,
    domain: Option<&'a Walk>,
}

impl<'a> Distinct<'a> {
    fn new(job: Job, most: usize, wanted: usize, domain: Option<&'a Walk>) -> Self {
        let seen =
            FxHashSet::with_capacity_and_hasher(most.min(wanted + RANKED), Default::default());
        Self { cases: Batch::new(job), most, seen, repeats: 0, domain }
    }

    #[inline]
    fn offer(&mut self, made: &Batch, part: std::ops::Range<usize>) {
        for index in part.start..part.end.min(made.len()) {
            if self.cases.len() == self.most {
                return;
            }
            // In a vast domain it does no harm if two cases are taken for one.
            let key = self.domain.map_or_else(|| of_case(made, index), |it| it.number(made, index));
            if self.seen.insert(key) {
                self.cases.push_from(made, index);
            } else {
                self.repeats += 1;
            }
        }
    }
}
