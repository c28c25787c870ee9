//! Any other architecture. None of its instructions is known, so only libm is probed.

use allbits_float::{Format, Rules};

use super::Departure;
use super::control::{Control, ControlBit};
use super::instruction::Instruction;
use super::kernel::{Feature, Kernel};

pub(super) const ROUNDING_BITS: [u32; 4] = [0; 4];
pub(super) const FLAG_BITS: [u32; 5] = [0; 5];
pub(super) const CONTROL_BITS: &[ControlBit] = &[];
pub(super) const DEPARTURES: &[Departure] = &[];
pub(super) const FP32_ARITHMETIC: &[Instruction] = &[];
pub(super) const OTHER_INSTRUCTIONS: &[Instruction] = &[];
pub(super) const ADD_AND_OFFSET: &[Kernel] = NARROW_TO_FP16;
pub(super) const NARROW_TO_FP16: &[Kernel] = &[Kernel {
    feature: Feature { name: "x86-64 or AArch64", detect: || false },
    lanes: 1,
    operand_bytes: 4,
    result_bytes: 4,
    packed: |_, _, _, _| unreachable!("its feature is missing"),
    per_case: || unreachable!("its feature is missing"),
}];

pub(super) fn rules(_: Control, _: Format, _: Format) -> Rules {
    unreachable!("there is no instruction")
}

pub(super) fn processor() -> String {
    std::env::consts::ARCH.to_owned()
}
