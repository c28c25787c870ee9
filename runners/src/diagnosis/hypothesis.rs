//! The table of hypotheses: the faults that are tried against a target's results.

use std::collections::BTreeSet;

use allbits_float::{
    BadInteger, Exact, Family, Flags, Format, Job, Layout, Op, Profile, Round, Rules, Tininess,
};
use serde::{Deserialize, Serialize};

use super::Cause;
use crate::Probe;
use crate::stored::{StoredFlags, optional_text, text};

/// One way to depart from the right answers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Fault {
    Round(#[serde(with = "text")] Round),
    /// Rounds positive values in one mode and negative ones in another.
    RoundsBySign(#[serde(with = "text")] Round, #[serde(with = "text")] Round),
    /// Rounds to this format in this mode first.
    Through(#[serde(with = "text")] Format, #[serde(with = "text")] Round),
    /// Truncates first. If it does so `silently`, the lost bits raise no flag either.
    Truncates {
        cut: Cut,
        silently: bool,
    },
    Unfused,
    /// Flushes what is tiny by this rule, or nothing.
    Flush(#[serde(with = "optional_text")] Option<Tininess>),
    /// Flushes what has been rounded to a subnormal.
    FlushRounded,
    Daz(bool),
    Saturate(bool),
    ClampsOverflow,
    /// Gives infinity for every overflow, whichever way the mode rounds.
    OverflowsToInfinity,
    /// Overflows past the largest finite value, whichever way the mode rounds.
    OverflowsPastLargest,
    /// Overflows if the rounded magnitude is this or more.
    OverflowsFrom(u64),
    /// Gives this pattern for NaN, with the first operand's sign or not.
    NanBecomes(u64, bool),
    NanBits(#[serde(with = "text")] Profile),
    /// Gives +0 for exact zeros, for inexact ones, or for both.
    PositiveZero {
        exact: bool,
        inexact: bool,
    },
    /// Gives the other zero for `x - x`.
    CancelsWrongly,
    Tininess(#[serde(with = "text")] Tininess),
    NeverRaises(#[serde(with = "StoredFlags")] Flags),
    /// Raises underflow for an exact subnormal result.
    UnderflowsExactly,
}

/// How many bits a truncation keeps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Cut {
    Significant(u32),
    /// Below the result's last place.
    Guard(u32),
    /// Of the smaller term of a sum, below the larger one's last place.
    Aligned(u32),
}

/// What the hypotheses are drawn up for.
pub(super) struct Subject<'a> {
    pub probe: &'a Probe,
    /// Right magnitudes from which results have been seen to go wrong, up to the largest one.
    pub wrong_from: BTreeSet<u64>,
}

type Row = (Cause, fn(&Subject) -> Vec<Fault>);

/// Faults act in this order. Of two that fit equally well, the earlier is the simpler.
const TABLE: [Row; 13] = [
    (Cause::RoundingMode, |on| {
        let others = Round::ALL.iter().filter(|&&round| round != on.probe.rules.round);
        let by_sign = BY_SIGN.map(|(modes, _)| Fault::RoundsBySign(modes.0, modes.1));
        others.map(|&round| Fault::Round(round)).chain(by_sign).collect()
    }),
    (Cause::Unfused, |on| only_if(on.probe.job.op() == Op::Fma, [Fault::Unfused])),
    (Cause::DoubleRounding, double_roundings),
    (Cause::StickyBitsLost, truncations),
    (Cause::FlushResults, |on| {
        let Rules { ftz, tininess, .. } = on.probe.rules;
        let rules = [(!ftz).then_some(tininess), Some(other(tininess))].map(Fault::Flush);
        only_if(on.to().is_some(), rules.into_iter().chain([Fault::FlushRounded]))
    }),
    (Cause::FlushInputs, |on| vec![Fault::Daz(!on.probe.rules.daz)]),
    (Cause::Saturation, |on| {
        let faults = [Fault::Saturate(!on.probe.rules.saturate), Fault::ClampsOverflow];
        let unclamped = on.to().and_then(Layout::infinity).map(|_| Fault::OverflowsToInfinity);
        only_if(on.to().is_some(), faults.into_iter().chain(unclamped))
    }),
    (Cause::EarlyOverflow, |on| {
        let Some(to) = on.to().filter(|to| to.nan().is_some()) else { return Vec::new() };
        let starts = [to.max_finite(), to.max_finite() & !to.fraction_mask()];
        let starts =
            starts.into_iter().chain(on.wrong_from.iter().copied().filter(|&from| from > to.one()));
        [Fault::OverflowsPastLargest].into_iter().chain(starts.map(Fault::OverflowsFrom)).collect()
    }),
    (Cause::NanLost, |on| {
        let sizes = on.to().map(|to| [to.infinity(), Some(0), Some(to.max_finite())]);
        let sizes = sizes.into_iter().flatten().flatten();
        sizes.flat_map(|size| [false, true].map(|signed| Fault::NanBecomes(size, signed))).collect()
    }),
    (Cause::NanBits, |on| {
        // A profile that leaves invalid integers open would explain any.
        let is_telling = |profile: &&Profile| match on.probe.job.to() {
            Format::Integer { .. } => profile.row().bad_integer != BadInteger::Open,
            _ => on.probe.nan_bits,
        };
        Profile::ALL.iter().filter(is_telling).map(|&profile| Fault::NanBits(profile)).collect()
    }),
    (Cause::ZeroSign, |on| {
        let positive = [(true, true), (true, false), (false, true)]
            .map(|(exact, inexact)| Fault::PositiveZero { exact, inexact });
        only_if(on.to().is_some(), [Fault::CancelsWrongly].into_iter().chain(positive))
    }),
    (Cause::Tininess, |on| {
        only_if(on.probe.flags, [Fault::Tininess(other(on.probe.rules.tininess))])
    }),
    (Cause::Flags, |on| {
        let missing = (0..5).map(|bit| Flags(1 << bit)).chain([Flags::ALL]).map(Fault::NeverRaises);
        only_if(on.probe.flags, missing.chain(on.to().map(|_| Fault::UnderflowsExactly)))
    }),
];

/// Roundings that no rule has, as the modes of positive and of negative values.
pub(super) const BY_SIGN: [((Round, Round), &str); 3] = [
    ((Round::Rna, Round::Rnz), "to nearest, ties toward +infinity"),
    ((Round::Rnz, Round::Rna), "to nearest, ties toward -infinity"),
    ((Round::Rup, Round::Rdn), "away from zero"),
];

/// The formats that results commonly pass through.
const STOPS: [Format; 5] = [Format::FP32, Format::FP64, Format::FP16, Format::BF16, Format::TF32];

/// A fault, with its kind and its place in the table.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Hypothesis {
    pub kind: Cause,
    pub fault: Fault,
    pub rank: usize,
}

/// Ranks move as thresholds are learnt.
impl PartialEq for Hypothesis {
    fn eq(&self, other: &Self) -> bool {
        self.fault == other.fault
    }
}

impl Subject<'_> {
    fn to(&self) -> Option<Layout> {
        self.probe.job.to().layout()
    }

    /// Whether the job is one rounding of a value, which could be done in steps.
    fn rounds_once(&self) -> bool {
        let op = self.probe.job.op();
        matches!(op.row().family, Family::Arithmetic | Family::Function | Family::Neural)
            && op != Op::Rint
    }

    /// Every hypothesis that applies, the simplest first.
    pub fn hypotheses(&self) -> Vec<Hypothesis> {
        let rows = TABLE
            .iter()
            .flat_map(|(kind, faults)| faults(self).into_iter().map(move |fault| (*kind, fault)));
        let mut rows: Vec<_> = rows.collect();
        // A truncation is a second rounding too, and any other stop is far-fetched beside it.
        rows.sort_by_key(|(_, fault)| match *fault {
            Fault::Through(Format::FP32 | Format::FP64, _) => false,
            Fault::Through(via, round) => !STOPS.contains(&via) || round == Round::Rtz,
            _ => false,
        });
        let ranked = rows.into_iter().enumerate();
        ranked.map(|(rank, (kind, fault))| Hypothesis { kind, fault, rank }).collect()
    }
}

fn only_if(applies: bool, faults: impl IntoIterator<Item = Fault>) -> Vec<Fault> {
    faults.into_iter().filter(|_| applies).collect()
}

fn other(tininess: Tininess) -> Tininess {
    if tininess == Tininess::After { Tininess::Before } else { Tininess::After }
}

/// The formats through which a job's result might go.
pub(super) fn stops(job: Job) -> Vec<Format> {
    // An unnamed stop stands for a register with a few spare bits and no subnormals.
    let spare = job.to().layout().filter(|_| Exact::new(job).is_some()).into_iter();
    let spare = spare.flat_map(|to| (to.fraction_bits.max(1)..=23).take(5));
    let unnamed = spare.map(|bits| Format::ieee(8, bits)).filter(|via| !STOPS.contains(via));
    let is_possible = |&via: &Format| match job.op() {
        Op::Convert => via != job.format(),
        op => via != Format::FP64 || matches!(op, Op::Add | Op::Sub | Op::Fma),
    };
    STOPS.into_iter().chain(unnamed).filter(|&via| via != job.to()).filter(is_possible).collect()
}

fn double_roundings(on: &Subject) -> Vec<Fault> {
    let own = on.probe.rules.round;
    let others = Round::ALL.iter().copied().filter(|&round| round != own && round != Round::Rto);
    let stops = stops(on.probe.job);
    let each = [own].into_iter().chain(others).flat_map(|round| {
        // A sum in doubles comes from the host, which rounds to nearest.
        let is_modelled = move |&&via: &&Format| {
            via != Format::FP64 || on.probe.job.op() == Op::Convert || round == Round::Rne
        };
        stops.iter().filter(is_modelled).map(move |&via| Fault::Through(via, round))
    });
    only_if(on.rounds_once(), each)
}

/// The format in which a value is truncated: the operand's in a conversion, else fp32.
pub(super) fn carrier(job: Job) -> Format {
    let is_own = job.op() == Op::Convert && job.format().layout().is_some();
    if is_own { job.format() } else { Format::FP32 }
}

/// Those that keep more bits come first, since they claim less.
fn truncations(on: &Subject) -> Vec<Fault> {
    let job = on.probe.job;
    let (Some(to), Some(from)) = (on.to(), carrier(job).layout()) else { return Vec::new() };
    let spare = (1..from.fraction_bits.saturating_sub(to.fraction_bits)).rev();
    let cuts =
        spare.flat_map(|bits| [Cut::Significant(to.fraction_bits + 1 + bits), Cut::Guard(bits)]);
    let aligned = (0..8).rev().map(Cut::Aligned).filter(|_| matches!(job.op(), Op::Add | Op::Sub));
    let ways: &[bool] = if on.probe.flags { &[false, true] } else { &[false] };
    let each = |cut| ways.iter().map(move |&silently| Fault::Truncates { cut, silently });
    only_if(on.rounds_once(), cuts.chain(aligned).flat_map(each))
}

impl Fault {
    /// The rules with this fault in them, if rules can express it.
    pub fn in_rules(self, rules: Rules) -> Option<Rules> {
        Some(match self {
            Self::Round(round) => rules.rounding(round),
            Self::Flush(rule) => {
                Rules { ftz: rule.is_some(), tininess: rule.unwrap_or(rules.tininess), ..rules }
            }
            Self::Daz(daz) => Rules { daz, ..rules },
            Self::Saturate(saturate) => Rules { saturate, ..rules },
            Self::NanBits(profile) => Rules { profile, ..rules },
            Self::Tininess(tininess) => Rules { tininess, ..rules },
            _ => return None,
        })
    }

    /// Whether it is one of the few usual roundings. Among all the others, some fit by chance.
    pub fn is_common(self, expected: Round) -> bool {
        match self {
            Self::Through(via, round) => {
                matches!(via, Format::FP32 | Format::FP64) && round == expected
            }
            fault => matches!(fault, Self::Round(_) | Self::Unfused),
        }
    }
}
