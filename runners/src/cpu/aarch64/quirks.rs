//! How some instructions differ from one that follows FPCR and raises every flag.

use allbits_float::{Format, Profile, Round, Rules};

use crate::cpu::instruction::fixed_rounding;
use crate::probe::{KnownDeviation, Probe};

pub(super) fn nearest(probe: Probe) -> Option<Probe> {
    fixed_rounding(Round::Rne, probe)
}

pub(super) fn ties_away(probe: Probe) -> Option<Probe> {
    fixed_rounding(Round::Rna, probe)
}

pub(super) fn upward(probe: Probe) -> Option<Probe> {
    fixed_rounding(Round::Rup, probe)
}

pub(super) fn downward(probe: Probe) -> Option<Probe> {
    fixed_rounding(Round::Rdn, probe)
}

pub(super) fn to_odd(probe: Probe) -> Option<Probe> {
    fixed_rounding(Round::Rto, probe)
}

/// Leaves the flags uncompared, for an instruction that, unlike `rint`, never raises inexact.
pub(super) fn no_flags(probe: Probe) -> Option<Probe> {
    Some(Probe { flags: false, ..probe })
}

/// The quirk of an instruction that changes only the sign bit, and so never flushes.
pub(super) fn sign_only(probe: Probe) -> Option<Probe> {
    Some(Probe { rules: Rules { daz: false, ftz: false, ..probe.rules }, ..probe })
}

/// The quirk of minNum and maxNum of IEEE 754-2008, which return a NaN for a signalling NaN and a
/// number.
pub(super) fn min_max_2008(probe: Probe) -> Option<Probe> {
    assert_eq!(probe.job.format(), Format::FP16);
    let wrong_result: fn(&[u64]) -> Option<u64> = match probe.rules.profile {
        Profile::ArmDn => |operands| signalling_beside_number(operands).and(Some(QUIET_NAN)),
        _ => |operands| Some(signalling_beside_number(operands)? | QUIET_NAN),
    };
    let deviation = KnownDeviation {
        description: "a signalling NaN beats a number, as in IEEE 754-2008".to_owned(),
        wrong_result,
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
    let [a, b] = [pair[0], pair[1]];
    let (lesser, greater) = if magnitude(a) < magnitude(b) { (a, b) } else { (b, a) };
    let signals = (INFINITY + 1..QUIET_NAN).contains(&magnitude(greater));
    (signals && magnitude(lesser) <= INFINITY).then_some(greater)
}
