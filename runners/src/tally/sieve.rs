//! Sorts a whole batch with vector instructions, so that a target that is always wrong is not
//! much slower to audit than one that is right.

use std::hint::select_unpredictable as pick;

use allbits_float::digest::hash;
use allbits_float::simd::vectorised;
use allbits_float::{
    Acceptance, Coding, Flags, Format, Lane, Layout, Pattern, Patterns, Specials, Value,
    with_patterns,
};

use crate::diagnosis::{Seen, approximation_steps};
use crate::{Cause, Probe};

/// A [`Cause`] as a byte, or this for a case that is right.
pub(crate) const RIGHT: u8 = u8::MAX;

/// For each case [`RIGHT`], or the [`Cause`] that one look at the answer suggests.
pub(crate) fn symptoms(probe: &Probe, seen: &Seen) -> Vec<u8> {
    let Seen { cases, want, results, flags } = *seen;
    let mut symptoms = probe.acceptance().check_all(&cases.batch(), want, results, flags);
    match (results, &want.results) {
        (Patterns::Narrow(got), Patterns::Narrow(right)) => {
            classify(probe, got, right, &want.marks, &mut symptoms)
        }
        (Patterns::Wide(got), Patterns::Wide(right)) => {
            classify(probe, got, right, &want.marks, &mut symptoms)
        }
        _ => unreachable!("the results have been checked against the answers"),
    }
    symptoms
}

/// Replaces each verdict of an [`Acceptance`] with its symptom.
fn classify<B: Pattern>(probe: &Probe, got: &[B], want: &[B], marks: &[u8], verdicts: &mut [u8]) {
    let (acceptance, nan_bits) = (probe.acceptance(), probe.nan_bits);
    let near = B::wrap(approximation_steps(probe.job));
    let with_two_zeros = probe.job.to().layout().filter(|to| to.specials != Specials::UnsignedZero);
    let negative_zero = B::wrap(with_two_zeros.map_or(0, Layout::sign_bit));
    let cases = verdicts.iter_mut().zip(got.iter().zip(want)).zip(marks);
    vectorised(
        #[inline(always)]
        move || {
            for ((verdict, (&got, &want)), &mark) in cases {
                let are_numbers = acceptance.is_number(got) & acceptance.is_number(want);
                let is_near = are_numbers & (got.max(want) - got.min(want) <= near);
                let cause = pick(is_near, Cause::Approximation as u8, Cause::Unexplained as u8);
                let cause = pick(got | want == negative_zero, Cause::ZeroSign as u8, cause);
                // Some formats have NaN for an overflow, which is no NaN to lose.
                let wants_nan = acceptance.is_nan(want) & (mark & Flags::OVERFLOW.0 == 0);
                let cause =
                    pick(wants_nan & acceptance.is_number(got), Cause::NanLost as u8, cause);
                let signals = !nan_bits & wants_nan & acceptance.is_nan(got);
                let cause = pick(signals, Cause::NanBits as u8, cause);
                let if_accepted = pick(*verdict == 0, RIGHT, Cause::Flags as u8);
                *verdict = pick(*verdict & Acceptance::WRONG_RESULT == 0, if_accepted, cause);
            }
        },
    );
}

/// The sum of a hash of each mismatch's number, result and flags. Baselines store it.
pub(super) fn digest(probe: &Probe, seen: &Seen, symptoms: &[u8]) -> u64 {
    let (first, flags) = (seen.cases.first(), seen.flags);
    with_patterns!(seen.results, results => digest_of(probe, first, results, flags, symptoms))
}

fn digest_of<B: Pattern>(
    probe: &Probe,
    first: u64,
    results: &[B],
    flags: Option<&[u8]>,
    symptoms: &[u8],
) -> u64 {
    let (acceptance, nan_bits) = (probe.acceptance(), probe.nan_bits);
    let flag_mask = if flags.is_some() { Flags::ALL.0 } else { 0 };
    let cases = results.iter().zip(symptoms).zip(flags.unwrap_or(symptoms)).enumerate();
    vectorised(
        #[inline(always)]
        move || {
            cases.fold(0_u64, |sum, (index, ((&got, &symptom), &flags))| {
                let got = pick(!nan_bits & acceptance.is_nan(got), B::wrap(u64::MAX), got);
                let word = got.word() ^ u64::from(flags & flag_mask) << 40;
                sum.wrapping_add(pick(symptom == RIGHT, 0, hash(first + index as u64, word)))
            })
        },
    )
}

pub(crate) fn count(causes: &[u8], cause: u8) -> u64 {
    let in_part = |part: &[u8]| part.iter().map(|&other| u16::from(other == cause)).sum::<u16>();
    vectorised(
        #[inline(always)]
        || causes.chunks(1 << 15).map(|part| u64::from(in_part(part))).sum(),
    )
}

/// Marks at least the cases whose error in ulps is certainly above `least` or possibly above `most`.
///
/// It only spares `Ruler` work, for results of up to 32 bits that have a zero.
pub(super) fn mark_large_errors<L: Lane>(
    to: Layout,
    codes: &[L],
    results: &[u32],
    (least, most): (f64, f64),
    marks: &mut [bool],
) {
    let (format, kept) = (Format::Float(to), to.fraction_bits);
    let coding = Coding::<i128>::new(format);
    let [sign, huge, tiny, normal] = [
        coding.signed(true, 0),
        coding.huge(),
        coding.tiny(),
        coding.encode(Value::of(format, to.min_normal())),
    ]
    .map(|code| code as i64);
    let exponent = i64::from(to.min_exponent() + 1023);
    let finest = Value::of(format, 1).to_f64();
    let (result_sign, min_normal) = (to.sign_bit() as i64, to.min_normal() as i64);
    let (beyond, cancelled) = (to.max_finite() as i64 + 1, coding.cancelled() as i64);
    let double = |bits: i64| f64::from_bits(bits as u64);
    let cases = marks.iter_mut().zip(codes).zip(results);
    vectorised(
        #[inline(always)]
        move || {
            for ((mark, code), &got) in cases {
                // A code and a result are floats with other widths and biases than a double's.
                let (code, got) = (code.low() as i64, i64::from(got));
                let (magnitude, size) = (code & (sign - 1), got & (result_sign - 1));
                let is_zero = (magnitude == 0) | (code == cancelled);
                let bits =
                    pick(is_zero, 0, ((magnitude - normal) << (50 - kept)) + (exponent << 52));
                let got_normal = double(((size - min_normal) << (52 - kept)) + (exponent << 52));
                let got_size = pick(size < min_normal, f64::from(size as i32) * finest, got_normal);
                let opposed = (code >= sign) ^ (got & result_sign != 0);
                let distance = (double(bits) + pick(opposed, got_size, -got_size)).abs();
                let step = pick(
                    is_zero | (magnitude & 1 == 0),
                    0.0,
                    double(bits + (1 << (50 - kept))) - double(bits),
                );
                let doubt = pick(magnitude == tiny, double(bits), step);
                let spacing = double(((bits >> 52).max(exponent) - i64::from(kept)) << 52);
                let large =
                    (distance - step > least * spacing) | (distance + doubt > most * spacing);
                *mark = large & (is_zero | (magnitude < huge)) & (size <= beyond);
            }
        },
    );
}
