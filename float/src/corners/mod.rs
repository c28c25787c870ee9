//! Corner classes: what is special about a case, told from its operands and its exact value.

mod classifier;
mod operands;
mod place;

use crate::{Family, Format, Job, Layout, Op, Round, Rules};
pub use classifier::{Classes, Classifier};
pub use operands::OperandClass;

/// The jobs that a corner means something for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Every job.
    Any,
    /// Those that give a number.
    Numbers,
    /// Those whose result may need rounding.
    Rounded,
    /// The same, and it takes more of the exact value than rounding does.
    Fine,
    /// Those that round to a floating-point format with subnormal values.
    Tiny,
    /// `add`, `sub` and `fma`.
    Sums,
    /// Those that order two operands.
    Order,
    /// Those that give 0 or 1.
    Truth,
}

named_table! {
    /// A class of cases that implementations get wrong. A case can be in several.
    enum Corner, called "corner class";
    struct CornerRow {
        /// The jobs that it means something for.
        scope: Scope,
    }
    Exact "exact" [] "not zero, and no bit is dropped" { scope: Scope::Rounded }
    BelowHalf "below-half" [] "the dropped bits are less than half an ulp" { scope: Scope::Rounded }
    AboveHalf "above-half" [] "they are more than half an ulp" { scope: Scope::Rounded }
    TieDown "tie-down" [] "a tie whose even neighbour is the smaller" { scope: Scope::Rounded }
    TieUp "tie-up" [] "a tie whose even neighbour is the larger" { scope: Scope::Rounded }
    JustBelowTie "just-below-tie" [] "a hair less than a tie" { scope: Scope::Fine }
    JustAboveTie "just-above-tie" [] "a hair more than a tie" { scope: Scope::Fine }
    StickyOnly "sticky-only" [] "inexact, but the guard and round bits are 0" { scope: Scope::Fine }
    JustAboveExact "just-above-exact" [] "a hair more than a value of the format" { scope: Scope::Fine }
    JustBelowExact "just-below-exact" [] "a hair less than one" { scope: Scope::Fine }
    Carry "carry" [] "rounding carries into the next binade" { scope: Scope::Rounded }
    Cancellation "cancellation" [] "a sum is 2 or more binades below its larger term" { scope: Scope::Sums }
    DeepCancellation "deep-cancellation" [] "by as many binades as an operand has fraction bits" { scope: Scope::Sums }
    FullCancellation "full-cancellation" [] "terms that are not zero sum to zero" { scope: Scope::Sums }
    FarTerm "far-term" [] "one term lies wholly below the other's round bit" { scope: Scope::Sums }
    ExactSubnormal "exact-subnormal" [] "below the normal range, and no bit is dropped" { scope: Scope::Tiny }
    InexactSubnormal "inexact-subnormal" [] "between the smallest subnormal and normal values, and inexact" { scope: Scope::Tiny }
    SubnormalTie "subnormal-tie" [] "the same, and a tie" { scope: Scope::Tiny }
    RoundsToNormal "rounds-to-normal" [] "below the normal range, and rounds up into it" { scope: Scope::Tiny }
    TinyBeforeOnly "tiny-before-only" [] "tiny before rounding but not after" { scope: Scope::Tiny }
    ZeroThreshold "zero-threshold" [] "the tie between zero and the smallest value" { scope: Scope::Rounded }
    RoundsToZero "rounds-to-zero" [] "not zero, but the result is" { scope: Scope::Rounded }
    RoundsToLargest "rounds-to-largest" [] "above the largest value, and rounds down to it" { scope: Scope::Rounded }
    OverflowThreshold "overflow-threshold" [] "the tie above the largest value" { scope: Scope::Rounded }
    RoundsToOverflow "rounds-to-overflow" [] "less than an ulp above the largest value, and rounds up" { scope: Scope::Rounded }
    Overflow "overflow" [] "an ulp or more above the largest value" { scope: Scope::Rounded }
    Zero "zero" [] "exactly zero" { scope: Scope::Numbers }
    Infinite "infinite" [] "an infinite operand gives an exact infinity" { scope: Scope::Numbers }
    Pole "pole" [] "finite operands give an exact infinity" { scope: Scope::Rounded }
    QuietNan "quiet-nan" [] "a NaN passes through and raises nothing" { scope: Scope::Numbers }
    Invalid "invalid" [] "raises invalid" { scope: Scope::Any }
    SameMagnitude "same-magnitude" [] "the operands differ at most in sign" { scope: Scope::Order }
    Neighbours "neighbours" [] "they have one sign, and no value lies between them" { scope: Scope::Order }
    True "true" [] "the result is 1" { scope: Scope::Truth }
    False "false" [] "the result is 0" { scope: Scope::Truth }
}

impl Corner {
    /// Its bit in [`Classes::corners`].
    pub const fn bit(self) -> u64 {
        1 << self as u32
    }

    /// Whether it means something for a job. It may still not occur.
    pub fn applies_to(self, job: Job) -> bool {
        let (op, to) = (job.op(), job.to());
        let is_number = !matches!(to, Format::Boolean | Format::Class);
        let only_moves = matches!(op.row().family, Family::Sign | Family::Order);
        let rounds = is_number && !(only_moves && (to == job.format() || op == Op::Nextafter));
        match self.row().scope {
            Scope::Any => true,
            Scope::Numbers => is_number,
            Scope::Rounded | Scope::Fine => rounds,
            Scope::Tiny => {
                rounds && op != Op::Rint && to.layout().is_some_and(|to| to.fraction_bits > 0)
            }
            Scope::Sums => matches!(op, Op::Add | Op::Sub | Op::Fma),
            Scope::Order => op.row().family == Family::Order,
            Scope::Truth => to == Format::Boolean,
        }
    }

    /// Whether a short argument shows that no case of the job is in it. `false` says nothing.
    pub fn is_ruled_out(self, job: Job, rules: Rules) -> bool {
        use Corner::*;
        let (op, is_plain) = (job.op(), job.format() == job.to());
        let finest = |format: Format| format.layout().map(|layout: Layout| layout.split(0).1);
        // These results are multiples of the operands' smallest value.
        let is_on_grid = matches!(op, Op::Add | Op::Sub | Op::Remainder | Op::Fmod | Op::Convert)
            && job.format() != Format::Decimal
            && finest(job.format()).unwrap_or(0) >= finest(job.to()).unwrap_or(0)
            && job.to() != Format::E8M0;
        let is_tiny_and_inexact = matches!(
            self,
            InexactSubnormal | SubnormalTie | RoundsToNormal | TinyBeforeOnly | ZeroThreshold
        ) || (self == RoundsToZero && !rules.ftz);
        let rounds_up = matches!(self, Carry | RoundsToNormal | TinyBeforeOnly | RoundsToOverflow);
        let has_no_pole =
            op.row().family == Family::Arithmetic && !matches!(op, Op::Div | Op::Recip | Op::Rsqrt);
        let is_finite_only = job.operand_formats().all(|format| {
            format != Format::Decimal && format.layout().is_none_or(|it| it.infinity().is_none())
        });
        let is_never_rounded = matches!(op, Op::Remainder | Op::Fmod) && is_plain;
        (is_tiny_and_inexact && is_on_grid)
            || (rounds_up && rules.round == Round::Rtz)
            || (self == Pole && has_no_pole)
            || (self == Infinite && is_finite_only && op.row().family == Family::Arithmetic)
            || (is_never_rounded && (BelowHalf..=Carry).contains(&self))
            || (is_never_rounded && (RoundsToLargest..=Overflow).contains(&self))
    }
}
