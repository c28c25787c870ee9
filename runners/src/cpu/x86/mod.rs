//! x86-64, with the rules that Intel's manual gives it.

#[macro_use]
mod assembly;

mod features;
mod instructions;
#[cfg(test)]
mod recorded;

use allbits_float::{Format, Profile, Rules};

use super::Departure;
use super::control::{Control, ControlBit};
pub(super) use features::processor;
pub(super) use instructions::{
    ADD_AND_OFFSET, FP32_ARITHMETIC, NARROW_TO_FP16, OTHER_INSTRUCTIONS,
};

/// MXCSR for each of [`Control::MODES`], with every exception masked.
pub(super) const ROUNDING_BITS: [u32; 4] = [0x1F80, 0x7F80, 0x5F80, 0x3F80];
/// Where MXCSR has invalid, divide by zero, overflow, underflow and inexact.
pub(super) const FLAG_BITS: [u32; 5] = [0, 2, 3, 4, 5];

const DAZ: ControlBit = ControlBit { name: "DAZ", position: 6, daz: true, ftz: false, needs: None };
const FTZ: ControlBit =
    ControlBit { name: "FTZ", position: 15, daz: false, ftz: true, needs: None };
pub(super) const CONTROL_BITS: &[ControlBit] = &[DAZ, FTZ];

pub(super) const DEPARTURES: &[Departure] = &[
    ("DAZ and FTZ flush subnormals (never fp16's)", |probe| {
        probe.configuration.daz || probe.configuration.ftz
    }),
    ("vcvtneps2bf16 always flushes and rounds to nearest", |probe| probe.name == "vcvtneps2bf16"),
];

/// The rules of an instruction between these formats that follows MXCSR.
pub(super) fn rules(state: Control, from: Format, to: Format) -> Rules {
    Rules {
        round: state.round,
        daz: state.has(&DAZ) && from != Format::FP16,
        ftz: state.has(&FTZ) && from != Format::FP16 && to != Format::FP16,
        ..Rules::of(Profile::X86)
    }
}
