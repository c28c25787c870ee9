//! The register that holds x86's rounding mode, flush switches and exception flags.

use std::fmt;

use allbits_float::{Flags, Round};

/// A state to run an instruction in. Exceptions are always masked, and the flags start clear.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mxcsr {
    pub round: Round,
    pub daz: bool,
    pub ftz: bool,
}

impl Mxcsr {
    /// The state that programs start in.
    pub const DEFAULT: Self = Self { round: Round::Rne, daz: false, ftz: false };

    pub const MODES: [Round; 4] = [Round::Rne, Round::Rtz, Round::Rup, Round::Rdn];

    /// All sixteen. Those that flush alike come together, since they share work.
    pub fn all() -> impl Iterator<Item = Self> {
        [(false, false), (false, true), (true, false), (true, true)]
            .into_iter()
            .flat_map(move |(daz, ftz)| Self::MODES.map(|round| Self { round, daz, ftz }))
    }

    pub fn rounding(self, round: Round) -> Self {
        Self { round, ..self }
    }

    pub fn bits(self) -> u32 {
        const MASKS: u32 = 0x1F80;
        let control = match self.round {
            Round::Rne => 0,
            Round::Rdn => 1,
            Round::Rup => 2,
            Round::Rtz => 3,
            other => unreachable!("x86 has no {other}"),
        };
        u32::from(self.ftz) << 15 | control << 13 | MASKS | u32::from(self.daz) << 6
    }
}

impl fmt::Display for Mxcsr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let switch = |on, name| if on { name } else { "" };
        write!(f, "{}{}{}", self.round, switch(self.daz, " DAZ"), switch(self.ftz, " FTZ"))
    }
}

/// The IEEE 754 flags in the register's bits. Bit 1, for a subnormal operand, is none of them.
#[inline(always)]
pub(super) fn flags(status: u32) -> u8 {
    let moved = |bit: u32, flag: Flags| (status >> bit & 1) * u32::from(flag.0);
    (moved(0, Flags::INVALID)
        | moved(2, Flags::DIVIDE_BY_ZERO)
        | moved(3, Flags::OVERFLOW)
        | moved(4, Flags::UNDERFLOW)
        | moved(5, Flags::INEXACT)) as u8
}
