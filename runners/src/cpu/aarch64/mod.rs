//! AArch64, with the rules of Arm's pseudocode. FPCR.AH, FIZ and AHP stay clear.

#[macro_use]
mod assembly;

mod features;
mod instructions;
mod quirks;

use allbits_float::{Format, Profile, Rules};

use super::Departure;
use super::control::{Control, ControlBit};
pub(super) use features::processor;
pub(super) use instructions::{
    ADD_AND_OFFSET, FP32_ARITHMETIC, NARROW_TO_FP16, OTHER_INSTRUCTIONS,
};

/// FPCR for each of [`Control::MODES`].
pub(super) const ROUNDING_BITS: [u32; 4] = [0, 3 << 22, 1 << 22, 2 << 22];
/// Where FPSR has invalid, divide by zero, overflow, underflow and inexact.
pub(super) const FLAG_BITS: [u32; 5] = [0, 1, 2, 3, 4];

const FZ: ControlBit = ControlBit { name: "FZ", position: 24, daz: true, ftz: true, needs: None };
const FZ16: ControlBit =
    ControlBit { name: "FZ16", position: 19, needs: Some(features::FP16), ..FZ };
const DN: ControlBit = ControlBit { name: "DN", position: 25, daz: false, ftz: false, needs: None };
pub(super) const CONTROL_BITS: &[ControlBit] = &[DN, FZ, FZ16];

pub(super) const DEPARTURES: &[Departure] =
    &[("FZ flushes subnormals, and FZ16 those of fp16", |probe| probe.configuration.ftz)];

/// The rules of an instruction that honours FPCR, with operands in `from` and its result in `to`.
pub(super) fn rules(state: Control, from: Format, to: Format) -> Rules {
    // Float-to-float conversions ignore FZ16, as `FPUnpackCV` and `FPRoundCV` in Arm's pseudocode
    // show. Conversions to or from integers honour it.
    let converts_floats = from != to && from.layout().is_some() && to.layout().is_some();
    let flushes = |format: Format| match format {
        Format::FP16 => state.has(&FZ16) && !converts_floats,
        _ => state.has(&FZ) && format.layout().is_some(),
    };
    Rules {
        round: state.round,
        daz: flushes(from),
        ftz: flushes(to),
        ..Rules::of(if state.has(&DN) { Profile::ArmDn } else { Profile::Arm })
    }
}
