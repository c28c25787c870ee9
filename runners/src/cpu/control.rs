//! The register that holds the rounding mode and the flush controls: MXCSR on x86-64, FPCR on
//! AArch64.

use std::fmt;

use allbits_float::{Flags, Round};

use super::arch::{CONTROL_BITS, FLAG_BITS, ROUNDING_BITS};
use super::kernel::Feature;
use crate::probe::Configuration;

/// A bit of the control register, other than those of the rounding mode.
pub(super) struct ControlBit {
    pub name: &'static str,
    pub position: u32,
    /// Whether the bit makes some instructions flush subnormal operands.
    pub daz: bool,
    /// Whether the bit makes some instructions flush tiny results.
    pub ftz: bool,
    /// The feature without which the bit is reserved.
    pub needs: Option<Feature>,
}

/// A state of the control register to run an instruction in. No exception traps, and the flags
/// start clear.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Control {
    pub round: Round,
    control_bits: u32,
}

impl Control {
    /// The state that programs start in.
    pub const DEFAULT: Self = Self { round: Round::Rne, control_bits: 0 };

    /// The rounding modes that the register has.
    pub const MODES: [Round; 4] = [Round::Rne, Round::Rtz, Round::Rup, Round::Rdn];

    /// Every rounding mode under every setting of the control bits. The modes of one setting are
    /// consecutive, so that they can share work.
    pub fn all() -> impl Iterator<Item = Self> {
        let mut settings = vec![0];
        for bit in CONTROL_BITS.iter().filter(|it| it.needs.is_none_or(Feature::is_present)) {
            settings = settings.iter().flat_map(|&off| [off, off | 1 << bit.position]).collect();
        }
        settings
            .into_iter()
            .flat_map(|control_bits| Self::MODES.map(|round| Self { round, control_bits }))
    }

    pub fn rounding(self, round: Round) -> Self {
        Self { round, ..self }
    }

    pub fn has(self, bit: &ControlBit) -> bool {
        self.control_bits >> bit.position & 1 == 1
    }

    /// The index of the rounding mode in [`Self::MODES`].
    pub fn mode_index(self) -> usize {
        Self::MODES.iter().position(|&round| round == self.round).expect("the register has it")
    }

    /// The value to write to the register.
    pub fn bits(self) -> u32 {
        ROUNDING_BITS[self.mode_index()] | self.control_bits
    }

    pub fn configuration(self) -> Configuration {
        Configuration {
            label: self.to_string(),
            daz: self.set_bits().any(|bit| bit.daz),
            ftz: self.set_bits().any(|bit| bit.ftz),
        }
    }

    fn set_bits(self) -> impl Iterator<Item = &'static ControlBit> {
        CONTROL_BITS.iter().filter(move |bit| self.has(bit))
    }
}

impl fmt::Display for Control {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.round)?;
        self.set_bits().try_for_each(|bit| write!(f, " {}", bit.name))
    }
}

/// Extracts the IEEE 754 flags from a status word. The flag for a subnormal operand is not one of
/// them.
#[inline(always)]
pub(super) fn flags(status: u32) -> u8 {
    let moved = |index: usize, flag: Flags| (status >> FLAG_BITS[index] & 1) * u32::from(flag.0);
    (moved(0, Flags::INVALID)
        | moved(1, Flags::DIVIDE_BY_ZERO)
        | moved(2, Flags::OVERFLOW)
        | moved(3, Flags::UNDERFLOW)
        | moved(4, Flags::INEXACT)) as u8
}
