//! How some instructions differ from one that obeys FPCR and raises every flag.

use allbits_float::{Format, Profile, Round, Rules};

use crate::cpu::instruction::always;
use crate::{Deviation, Probe};

pub(super) fn nearest(probe: Probe) -> Option<Probe> {
    always(Round::Rne, probe)
}

pub(super) fn ties_away(probe: Probe) -> Option<Probe> {
    always(Round::Rna, probe)
}

pub(super) fn upward(probe: Probe) -> Option<Probe> {
    always(Round::Rup, probe)
}

pub(super) fn downward(probe: Probe) -> Option<Probe> {
    always(Round::Rdn, probe)
}

pub(super) fn to_odd(probe: Probe) -> Option<Probe> {
    always(Round::Rto, probe)
}

/// Unlike `rint`, it never raises inexact, so its flags cannot be compared.
pub(super) fn silently(probe: Probe) -> Option<Probe> {
    Some(Probe { flags: false, ..probe })
}

/// It changes the sign bit, and flushes nothing.
pub(super) fn sign_only(probe: Probe) -> Option<Probe> {
    Some(Probe { rules: Rules { daz: false, ftz: false, ..probe.rules }, ..probe })
}

/// It is minNum or maxNum of IEEE 754-2008, where a signalling NaN beats a number.
pub(super) fn nan_signals(probe: Probe) -> Option<Probe> {
    assert_eq!(probe.job.format(), Format::FP16);
    let pinned: fn(&[u64]) -> Option<u64> = match probe.rules.profile {
        Profile::ArmDn => |operands| signalling_beside_number(operands).and(Some(QUIET_NAN)),
        _ => |operands| Some(signalling_beside_number(operands)? | QUIET_NAN),
    };
    let deviation = Deviation {
        description: "a signalling NaN beats a number, as in IEEE 754-2008".to_owned(),
        pinned,
        // Either order, either sign of the NaN, either sign of the number.
        count: 2 * 2 * (QUIET_NAN - INFINITY - 1) * 2 * (INFINITY + 1),
        optional: false,
    };
    Some(Probe { deviation: Some(deviation), ..probe })
}

const INFINITY: u64 = 0x7C00;
const QUIET_NAN: u64 = 0x7E00;

/// The signalling NaN of a pair whose other operand is a number.
fn signalling_beside_number(pair: &[u64]) -> Option<u64> {
    let magnitude = |bits: u64| bits & 0x7FFF;
    let (a, b) = (pair[0], pair[1]);
    let (lesser, greater) = if magnitude(a) < magnitude(b) { (a, b) } else { (b, a) };
    let signals = (INFINITY + 1..QUIET_NAN).contains(&magnitude(greater));
    (signals && magnitude(lesser) <= INFINITY).then_some(greater)
}
