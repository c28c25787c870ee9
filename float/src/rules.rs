//! The rules that say which answer is right.

use std::fmt;

use crate::Profile;

named_table! {
    /// A rounding mode.
    enum Round, called "rounding mode";
    struct RoundRow {}
    Rne "rne" ["rn", "nearest", "nearest_even", "near_even"] "to nearest, ties to even" {}
    Rtz "rtz" ["rz", "zero", "toward_zero", "minmag", "trunc"] "toward zero" {}
    Rup "rup" ["rp", "ru", "rtp", "up", "upward"] "toward +infinity" {}
    Rdn "rdn" ["rm", "rd", "rtn", "down", "downward"] "toward -infinity" {}
    Rna "rna" ["rmm", "ties_away", "near_maxmag"] "to nearest, ties away from zero" {}
    Rnz "rnz" ["ties_zero"] "to nearest, ties toward zero" {}
    Rto "rto" ["ro", "odd"] "to odd: toward zero, then set the last bit if inexact" {}
}

named_table! {
    /// When a result counts as tiny, for the underflow flag and for flushing.
    enum Tininess, called "tininess rule";
    struct TininessRow {}
    Before "before" [] "the exact value is below the smallest normal one" {}
    After "after" [] "it is still below after rounding with an unbounded exponent" {}
}

/// Everything besides the exact value that decides an answer.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Rules {
    /// The rounding mode.
    pub round: Round,
    /// Subnormal operands count as zero.
    pub daz: bool,
    /// Tiny results become zero.
    pub ftz: bool,
    /// When a result is tiny.
    pub tininess: Tininess,
    /// Overflow and infinity give the largest finite value.
    pub saturate: bool,
    /// The platform's conventions.
    pub profile: Profile,
}

impl Rules {
    /// A profile's default rules: its own rounding and tininess, and no flushing.
    pub const fn of(profile: Profile) -> Self {
        let row = profile.row();
        Self {
            round: row.round,
            daz: false,
            ftz: false,
            tininess: row.tininess,
            saturate: false,
            profile,
        }
    }

    /// The same rules in another rounding mode.
    pub const fn rounding(self, round: Round) -> Self {
        Self { round, ..self }
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self::of(Profile::Ieee)
    }
}

/// Prints the command-line options that ask for these rules.
impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "--round {}", self.round)?;
        for (on, option) in [(self.daz, "daz"), (self.ftz, "ftz"), (self.saturate, "saturate")] {
            if on {
                write!(f, " --{option}")?;
            }
        }
        if self.tininess != self.profile.row().tininess {
            write!(f, " --tininess {}", self.tininess)?;
        }
        if self.profile != Profile::Ieee {
            write!(f, " --profile {}", self.profile)?;
        }
        Ok(())
    }
}
