//! The first cases of a sized set, which are made together so that none comes twice.

use rustc_hash::FxHashSet;

use super::Walk;
use super::ranking::ranked;
use crate::digest::{hash, of_case};
use crate::inputs::decimal::SPELLINGS;
use crate::inputs::edges::{distances, pattern_toward_zero, rounded_to, within};
use crate::inputs::hard::specials;
use crate::inputs::segment::Axis;
use crate::{Batch, Format, HardCases, Job, Kind, Op, OperandClass, Seeded, Size, Span};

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

/// The grids that the opening goes through, each with how many of its cases come in a turn.
fn lists(job: Job, spans: &[Span]) -> Vec<(Vec<Axis>, usize)> {
    if !OperandClass::suits(job) {
        return Vec::new();
    }
    let format = job.format();
    let crossed = |patterns: &[Vec<u64>]| {
        let axis = |(list, &span): (&Vec<u64>, _)| Axis::List(within(list.clone(), span));
        patterns.iter().zip(spans).map(axis).collect()
    };
    let classes = spans.iter().map(|&span| Axis::List(one_of_each_class(format, span))).collect();
    let mut lists = vec![(classes, 6), (crossed(&vec![specials(format); spans.len()]), 3)];
    match (job.op(), format.layout()) {
        (Op::Convert | Op::Rint, _) => lists.push((crossed(&[ladder(job)]), 4)),
        // Products at the thresholds, which few drawn addends leave there.
        (Op::Mul | Op::Fma, Some(from)) => {
            let (normal, one) = (from.min_normal(), from.one());
            let ends = vec![1, normal - 1, from.max_finite()];
            lists.push((crossed(&[ends, vec![one - normal, one + 1], vec![0]]), 1));
        }
        _ => {}
    }
    lists
}

/// A pattern for each class that the span reaches into, in the order of the classes.
pub(in crate::inputs) fn one_of_each_class(format: Format, span: Span) -> Vec<u64> {
    let patterns = within(specials(format), span);
    let middle = |&class: &OperandClass| {
        let members: Vec<_> =
            patterns.iter().filter(|&&bits| OperandClass::of(format, bits) == class).collect();
        members.get(members.len() / 2).map(|&&bits| bits)
    };
    OperandClass::ALL.iter().filter_map(middle).collect()
}

/// For a conversion: an even result and the ties on both sides of it, with each far-off bit in turn.
fn ladder(job: Job) -> Vec<u64> {
    let (from, to) = (job.format(), rounded_to(job));
    let (even, scale) = match (to.layout(), from) {
        // An integer has the most bits to drop at the top of its range.
        (Some(to), Format::Integer { bits, .. }) => {
            let exponent = (bits as i32 - 2).min(to.max_exponent());
            (u128::from(to.min_normal()) + 2, exponent - to.fraction_bits as i32)
        }
        (Some(to), _) => (u128::from(to.min_normal()) + 2, -(to.fraction_bits as i32)),
        (None, _) => (2, 0),
    };
    let rung = |distance: i64| {
        // Only in these places does losing the bit change a result or a flag.
        let halves: &[u128] =
            if distance < 0 { &[2 * even - 1] } else { &[2 * even, 2 * even + 1] };
        let anchor = |&halves: &u128| pattern_toward_zero(from, false, halves, scale - 1);
        let anchors: Vec<_> = halves.iter().filter_map(anchor).collect();
        anchors.into_iter().map(move |bits| bits.wrapping_add_signed(distance) & from.mask())
    };
    distances(job).flat_map(rung).collect()
}
