//! The register that holds the rounding mode and the switches: MXCSR on x86-64, FPCR on AArch64.

use std::fmt;

use allbits_float::{Flags, Round};

use super::arch::{FLAG_BITS, MODE_BITS, SWITCHES};
use super::kernel::Feature;
use crate::Configuration;

/// A bit of the register.
pub(super) struct Switch {
    pub name: &'static str,
    pub bit: u32,
    /// Whether it makes some instructions flush operands, and results.
    pub daz: bool,
    pub ftz: bool,
    /// Without this the bit is reserved.
    pub needs: Option<Feature>,
}

/// A state to run an instruction in. No exception traps, and the flags start clear.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Control {
    pub round: Round,
    switches: u32,
}

impl Control {
    /// The state that programs start in.
    pub const DEFAULT: Self = Self { round: Round::Rne, switches: 0 };

    pub const MODES: [Round; 4] = [Round::Rne, Round::Rtz, Round::Rup, Round::Rdn];

    /// Each mode under each setting of the switches. One setting's come together, to share work.
    pub fn all() -> impl Iterator<Item = Self> {
        let mut settings = vec![0];
        for switch in SWITCHES.iter().filter(|it| it.needs.is_none_or(Feature::is_present)) {
            settings = settings.iter().flat_map(|&off| [off, off | 1 << switch.bit]).collect();
        }
        settings.into_iter().flat_map(|switches| Self::MODES.map(|round| Self { round, switches }))
    }

    pub fn rounding(self, round: Round) -> Self {
        Self { round, ..self }
    }

    pub fn has(self, switch: &Switch) -> bool {
        self.switches >> switch.bit & 1 == 1
    }

    /// The place of its mode in [`Self::MODES`].
    pub fn mode(self) -> usize {
        Self::MODES.iter().position(|&round| round == self.round).expect("the register has it")
    }

    pub fn bits(self) -> u32 {
        MODE_BITS[self.mode()] | self.switches
    }

    pub fn configuration(self) -> Configuration {
        Configuration {
            label: self.to_string(),
            daz: self.on().any(|switch| switch.daz),
            ftz: self.on().any(|switch| switch.ftz),
        }
    }

    fn on(self) -> impl Iterator<Item = &'static Switch> {
        SWITCHES.iter().filter(move |switch| self.has(switch))
    }
}

impl fmt::Display for Control {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.round)?;
        self.on().try_for_each(|switch| write!(f, " {}", switch.name))
    }
}

/// The IEEE 754 flags in a status word. The flag for a subnormal operand is none of them.
#[inline(always)]
pub(super) fn flags(status: u32) -> u8 {
    let moved = |place: usize, flag: Flags| (status >> FLAG_BITS[place] & 1) * u32::from(flag.0);
    (moved(0, Flags::INVALID)
        | moved(1, Flags::DIVIDE_BY_ZERO)
        | moved(2, Flags::OVERFLOW)
        | moved(3, Flags::UNDERFLOW)
        | moved(4, Flags::INEXACT)) as u8
}
