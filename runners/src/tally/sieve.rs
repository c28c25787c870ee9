//! Sorts a whole batch with vector instructions, so that a target that is always wrong is not
//! much slower to audit than one that is right.

use std::hint::select_unpredictable as pick;

use allbits_float::digest::hash;
use allbits_float::simd::vectorised;
use allbits_float::{Answers, Coding, Flags, Format, Lane, Layout, Op, Patterns, Specials, Value};

use crate::diagnosis::{Seen, approximation_steps};
use crate::{Cause, Probe};

/// A [`Cause`] as a byte, or this for a case that is right.
pub(crate) const RIGHT: u8 = u8::MAX;

/// Tells NaNs from numbers, and which results count as the same.
#[derive(Clone, Copy)]
pub(crate) struct Matcher {
    highest: u64,
    /// Under this mask, the NaNs are a range of patterns. It is empty if there are none.
    nan_mask: u64,
    nans: (u64, u64),
    /// 0 unless there are two zeros.
    negative_zero: u64,
    nan_bits: bool,
    /// An approximation is at most so many steps off.
    near: u64,
}

/// An unsigned pattern, compared at its own width.
pub(crate) trait Bits:
    Copy
    + Ord
    + Into<u64>
    + std::ops::Sub<Output = Self>
    + std::ops::BitAnd<Output = Self>
    + std::ops::BitOr<Output = Self>
{
    fn cut(bits: u64) -> Self;
}

impl Bits for u32 {
    fn cut(bits: u64) -> Self {
        bits as u32
    }
}

impl Bits for u64 {
    fn cut(bits: u64) -> Self {
        bits
    }
}

impl Matcher {
    pub fn new(probe: &Probe) -> Self {
        let (to, nan_bits, near) = (probe.job.to(), probe.nan_bits, approximation_steps(probe.job));
        let (nan_mask, nans, negative_zero) = match to.layout() {
            Some(layout) if layout.specials == Specials::UnsignedZero => {
                (u64::MAX, (layout.sign_bit(), layout.sign_bit()), 0)
            }
            Some(layout) => {
                let last_number = layout.infinity().unwrap_or(layout.max_finite());
                (!layout.sign_bit(), (last_number + 1, layout.magnitude_mask()), layout.sign_bit())
            }
            None => (0, (1, 0), 0),
        };
        Self { highest: to.mask(), nan_mask, nans, negative_zero, nan_bits, near }
    }

    #[inline(always)]
    fn is_nan<B: Bits>(&self, bits: B) -> bool {
        let masked = bits & B::cut(self.nan_mask);
        (B::cut(self.nans.0) <= masked) & (masked <= B::cut(self.nans.1))
    }

    /// Stray bits above the format make a result neither a number nor a NaN.
    #[inline(always)]
    pub fn is_number<B: Bits>(&self, bits: B) -> bool {
        (bits <= B::cut(self.highest)) & !self.is_nan(bits)
    }

    #[inline(always)]
    pub fn same<B: Bits>(&self, got: B, want: B) -> bool {
        (got == want) | (!self.nan_bits & self.is_nan(got) & self.is_nan(want))
    }

    /// One pattern for all those that count as the same.
    #[inline]
    pub fn plain(&self, bits: u64) -> u64 {
        if self.same(bits, self.nans.1) { self.nans.1 } else { bits }
    }

    #[inline(always)]
    fn plain_cause<B: Bits>(&self, got: B, want: B) -> u8 {
        let zeros = (self.negative_zero != 0) & (got | want == B::cut(self.negative_zero));
        let is_near = got.max(want) - got.min(want) <= B::cut(self.near);
        let is_near = is_near & self.is_number(got) & self.is_number(want);
        let cause = pick(is_near, Cause::Approximation as u8, Cause::Unexplained as u8);
        let cause = pick(zeros, Cause::ZeroSign as u8, cause);
        let cause = pick(self.is_nan(want) & self.is_number(got), Cause::NanLost as u8, cause);
        pick(self.same(got, want), RIGHT, cause)
    }

    fn sort<B: Bits>(self, got: &[B], want: &[B], causes: &mut [u8]) {
        let cases = causes.iter_mut().zip(got).zip(want);
        vectorised(
            #[inline(always)]
            move || {
                for ((cause, &got), &want) in cases {
                    *cause = self.plain_cause(got, want);
                }
            },
        );
    }

    fn causes(self, results: &Patterns, flags: Option<&[u8]>, want: &Answers) -> Vec<u8> {
        let mut causes = vec![RIGHT; want.len()];
        match (results, &want.results) {
            (Patterns::Narrow(got), Patterns::Narrow(want)) => self.sort(got, want, &mut causes),
            (Patterns::Wide(got), Patterns::Wide(want)) => self.sort(got, want, &mut causes),
            _ => panic!("the results are of another format"),
        }
        let cases = causes.iter_mut().zip(&want.marks).zip(flags.unwrap_or(&want.marks));
        vectorised(
            #[inline(always)]
            move || {
                for ((cause, mark), flags) in cases {
                    let right = (*cause == RIGHT) | (mark & Answers::OPEN != 0);
                    let if_right =
                        pick((mark ^ flags) & Flags::ALL.0 == 0, RIGHT, Cause::Flags as u8);
                    // Some formats have NaN for an overflow, which is no NaN to lose.
                    let overflows =
                        (*cause == Cause::NanLost as u8) & (mark & Flags::OVERFLOW.0 != 0);
                    *cause =
                        pick(right, if_right, pick(overflows, Cause::Unexplained as u8, *cause));
                }
            },
        );
        causes
    }

    /// The sum of a hash of each mismatch's number, result and flags.
    pub fn digest(self, seen: &Seen, causes: &[u8]) -> u64 {
        let (first, flags) = (seen.cases.first(), seen.flags);
        allbits_float::with_patterns!(seen.results, results => self.digest_of(first, results, flags, causes))
    }

    fn digest_of<B: Bits>(
        self,
        first: u64,
        results: &[B],
        flags: Option<&[u8]>,
        causes: &[u8],
    ) -> u64 {
        let flag_mask = if flags.is_some() { Flags::ALL.0 } else { 0 };
        let cases = results.iter().zip(causes).zip(flags.unwrap_or(causes)).enumerate();
        vectorised(
            #[inline(always)]
            move || {
                cases.fold(0_u64, |sum, (index, ((&got, &cause), &flags))| {
                    let got = pick(!self.nan_bits & self.is_nan(got), B::cut(u64::MAX), got);
                    let word = got.into() ^ u64::from(flags & flag_mask) << 40;
                    sum.wrapping_add(pick(cause == RIGHT, 0, hash(first + index as u64, word)))
                })
            },
        )
    }
}

/// For each case [`RIGHT`], or the [`Cause`] that one look at the answer suggests.
pub(crate) fn symptoms(probe: &Probe, seen: &Seen) -> Vec<u8> {
    let mut causes = Matcher::new(probe).causes(seen.results, seen.flags, seen.want);
    if let (Op::Fma, Some(flags)) = (probe.job.op(), seen.flags) {
        let batch = seen.cases.batch();
        for (index, cause) in causes.iter_mut().enumerate() {
            if *cause == Cause::Flags as u8
                && flags[index] == 0
                && probe.invalid_is_optional(&batch, index)
            {
                *cause = RIGHT;
            }
        }
    }
    causes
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
