//! Gives each case of a batch its mismatch kind, which is a [`Cause`] as a byte. Vector
//! instructions keep a target that is always wrong nearly as quick to audit as one that is right.

use std::hint::select_unpredictable as pick;

use allbits_float::digest::hash;
use allbits_float::simd::vectorised;
use allbits_float::{
    Acceptance, Family, Flags, Format, Job, Lane, Layout, Op, Pattern, Patterns, Specials, Value,
    ValueCodec, with_patterns,
};

use super::Cause;
use crate::engine::ComparedBatch;
use crate::probe::Probe;

/// The kind of a case that is no mismatch.
pub(crate) const RIGHT: u8 = u8::MAX;

/// How many steps from the right result still count as an approximation. Half of the result's bits
/// must be right, and the operation must be one that implementations approximate.
pub(crate) fn approximation_steps(job: Job) -> u64 {
    let is_approximated = matches!(job.op(), Op::Div | Op::Recip | Op::Sqrt | Op::Rsqrt)
        || matches!(job.op().row().family, Family::Function | Family::Neural | Family::Matrix);
    job.to().layout().filter(|_| is_approximated).map_or(0, |to| 1 << (to.fraction_bits / 2))
}

/// Each case's kind: [`RIGHT`], or one of [`super::MISMATCH_KINDS`].
pub(crate) fn classify(probe: &Probe, batch: &ComparedBatch) -> Vec<u8> {
    let ComparedBatch { expected, want, results, flags } = *batch;
    let mut kinds = probe.acceptance().check_all(&expected.batch(), want, results, flags);
    match (results, &want.results) {
        (Patterns::Narrow(got), Patterns::Narrow(right)) => {
            assign_kinds(probe, got, right, &want.marks, &mut kinds)
        }
        (Patterns::Wide(got), Patterns::Wide(right)) => {
            assign_kinds(probe, got, right, &want.marks, &mut kinds)
        }
        _ => unreachable!("the results have been checked against the answers"),
    }
    kinds
}

/// Replaces each verdict of an [`Acceptance`] with the case's kind.
fn assign_kinds<B: Pattern>(
    probe: &Probe,
    got: &[B],
    want: &[B],
    marks: &[u8],
    verdicts: &mut [u8],
) {
    let acceptance = probe.acceptance();
    let nan_bits = probe.nan_bits;
    let max_steps = B::wrap(approximation_steps(probe.job));
    let with_two_zeros = probe.job.to().layout().filter(|to| to.specials != Specials::UnsignedZero);
    let negative_zero = B::wrap(with_two_zeros.map_or(0, Layout::sign_bit));
    let cases = verdicts.iter_mut().zip(got.iter().zip(want)).zip(marks);
    vectorised(
        #[inline(always)]
        move || {
            for ((verdict, (&got, &want)), &mark) in cases {
                let are_numbers = acceptance.is_number(got) & acceptance.is_number(want);
                let is_small = are_numbers & (got.max(want) - got.min(want) <= max_steps);
                let kind = pick(is_small, Cause::Approximation as u8, Cause::Unexplained as u8);
                let kind = pick(got | want == negative_zero, Cause::ZeroSign as u8, kind);
                // A format without infinity overflows to NaN, which does not count as a lost NaN.
                let wants_nan = acceptance.is_nan(want) & (mark & Flags::OVERFLOW.0 == 0);
                let kind = pick(wants_nan & acceptance.is_number(got), Cause::NanLost as u8, kind);
                let is_wrong_nan = !nan_bits & wants_nan & acceptance.is_nan(got);
                let kind = pick(is_wrong_nan, Cause::NanBits as u8, kind);
                let if_accepted = pick(*verdict == 0, RIGHT, Cause::Flags as u8);
                *verdict = pick(*verdict & Acceptance::WRONG_RESULT == 0, if_accepted, kind);
            }
        },
    );
}

/// The sum of a hash of each mismatch's number, result and flags. Baselines store it.
pub(super) fn digest(probe: &Probe, batch: &ComparedBatch, kinds: &[u8]) -> u64 {
    with_patterns!(batch.results, results => digest_of(probe, batch, results, kinds))
}

fn digest_of<B: Pattern>(probe: &Probe, batch: &ComparedBatch, results: &[B], kinds: &[u8]) -> u64 {
    let first = batch.expected.first();
    let acceptance = probe.acceptance();
    let nan_bits = probe.nan_bits;
    let flag_mask = if batch.flags.is_some() { Flags::ALL.0 } else { 0 };
    // Without flags, any bytes can stand in for them, since the mask is then zero.
    let cases = results.iter().zip(kinds).zip(batch.flags.unwrap_or(kinds)).enumerate();
    vectorised(
        #[inline(always)]
        move || {
            cases.fold(0_u64, |sum, (index, ((&got, &kind), &flags))| {
                let got = pick(!nan_bits & acceptance.is_nan(got), B::wrap(u64::MAX), got);
                let word = got.word() ^ u64::from(flags & flag_mask) << 40;
                sum.wrapping_add(pick(kind == RIGHT, 0, hash(first + index as u64, word)))
            })
        },
    )
}

/// How many cases have one kind. Sums of 16 bits put more cases in each vector.
pub(crate) fn count(kinds: &[u8], kind: u8) -> u64 {
    let in_part = |part: &[u8]| part.iter().map(|&other| u16::from(other == kind)).sum::<u16>();
    vectorised(
        #[inline(always)]
        || kinds.chunks(1 << 15).map(|part| u64::from(in_part(part))).sum(),
    )
}

/// Marks at least the cases whose error is certainly above `lower_limit` ulps, or possibly above
/// `upper_limit`. This quick filter spares the slower `UlpMeter` most cases. `to` must have a zero.
pub(super) fn mark_large_errors<L: Lane>(
    to: Layout,
    codes: &[L],
    results: &[u32],
    lower_limit: f64,
    upper_limit: f64,
    marks: &mut [bool],
) {
    let format = Format::Float(to);
    let fraction_bits = to.fraction_bits;
    let codec = ValueCodec::<i128>::new(format);
    let [sign, huge, tiny, cancelled] =
        [codec.signed(true, 0), codec.huge(), codec.tiny(), codec.cancelled()].map(|it| it as i64);
    let normal = codec.encode(Value::of(format, to.min_normal())) as i64;
    let exponent = i64::from(to.min_exponent() + 1023);
    let min_spacing = Value::of(format, 1).to_f64();
    let [result_sign, min_normal, past_largest] =
        [to.sign_bit(), to.min_normal(), to.max_finite() + 1].map(|bits| bits as i64);
    let double = |bits: i64| f64::from_bits(bits as u64);
    let cases = marks.iter_mut().zip(codes).zip(results);
    vectorised(
        #[inline(always)]
        move || {
            for ((mark, code), &got) in cases {
                // Codes and results are both floats, so a shift and a new bias make them doubles.
                let (code, got) = (code.low() as i64, i64::from(got));
                let magnitude = code & (sign - 1);
                let got_bits = got & (result_sign - 1);
                let is_zero = (magnitude == 0) | (code == cancelled);
                let shift = 50 - fraction_bits;
                let exact = pick(is_zero, 0, ((magnitude - normal) << shift) + (exponent << 52));
                let if_normal = double(((got_bits - min_normal) << (shift + 2)) + (exponent << 52));
                let if_subnormal = f64::from(got_bits as i32) * min_spacing;
                let got_size = pick(got_bits < min_normal, if_subnormal, if_normal);
                let signs_differ = (code >= sign) ^ (got & result_sign != 0);
                let distance = (double(exact) + pick(signs_differ, got_size, -got_size)).abs();
                // An odd code stands for any value between its two neighbours.
                let is_even = is_zero | (magnitude & 1 == 0);
                let step = pick(is_even, 0.0, double(exact + (1 << shift)) - double(exact));
                let uncertainty = pick(magnitude == tiny, double(exact), step);
                let ulp = double(((exact >> 52).max(exponent) - i64::from(fraction_bits)) << 52);
                let is_large = (distance - step > lower_limit * ulp)
                    | (distance + uncertainty > upper_limit * ulp);
                *mark = is_large & (is_zero | (magnitude < huge)) & (got_bits <= past_largest);
            }
        },
    );
}
