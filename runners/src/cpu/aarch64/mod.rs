//! AArch64, with the rules of Arm's pseudocode. FPCR.AH, FIZ and AHP stay clear.

#[macro_use]
mod assembly;

mod conduct;
mod features;
mod instructions;

use allbits_float::{Format, Profile, Rules};

use super::Departure;
use super::control::{Control, Switch};
pub(super) use features::processor;
pub(super) use instructions::{ADD_AND_OFFSET, ARITHMETIC, NARROW_TO_FP16, OTHERS};

/// FPCR for each of [`Control::MODES`].
pub(super) const MODE_BITS: [u32; 4] = [0, 3 << 22, 1 << 22, 2 << 22];
/// Where FPSR has invalid, divide by zero, overflow, underflow and inexact.
pub(super) const FLAG_BITS: [u32; 5] = [0, 1, 2, 3, 4];

const FZ: Switch = Switch { name: "FZ", bit: 24, daz: true, ftz: true, needs: None };
const FZ16: Switch = Switch { name: "FZ16", bit: 19, needs: Some(features::FP16), ..FZ };
const DN: Switch = Switch { name: "DN", bit: 25, daz: false, ftz: false, needs: None };
pub(super) const SWITCHES: &[Switch] = &[DN, FZ, FZ16];

pub(super) const DEPARTURES: &[Departure] =
    &[("FZ flushes subnormals, and FZ16 those of fp16", |check| check.ftz)];

/// The rules of an instruction between these formats that obeys FPCR.
pub(super) fn rules(state: Control, from: Format, to: Format) -> Rules {
    // `FPUnpackCV` and `FPRoundCV` clear FZ16, but conversions with integers do not use them.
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
