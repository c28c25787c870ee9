//! The loops that apply a kernel to a batch.

use std::array;
use std::ops::Range;

use crate::operand::{Decoder, Operand};
use crate::simd::vectorised;
use crate::{Batch, Lane};

/// The shortest run that gets its own loop. Shorter runs would not fill the vector registers.
const SHORTEST_RUN: i32 = 32;
/// From this length on, it pays to check first whether a run's two ends have the same value.
/// Shorter runs are checked together, as a whole batch.
const LONG_RUN: usize = 512;

pub(super) trait KernelFn<L, const N: usize>: Fn([Operand<L>; N]) -> L + Copy {}
impl<L, const N: usize, K: Fn([Operand<L>; N]) -> L + Copy> KernelFn<L, N> for K {}

/// Applies a kernel to each case, and decodes every operand anew.
pub(super) fn each_case<L: Lane, const N: usize>(
    decoder: Decoder<L>,
    batch: &Batch,
    codes: &mut [L],
    kernel: impl Fn([Operand<L>; N]) -> L + Copy,
) {
    some_cases(decoder, batch, 0..codes.len(), codes, kernel);
}

#[inline(never)]
fn some_cases<L: Lane, const N: usize>(
    decoder: Decoder<L>,
    batch: &Batch,
    part: Range<usize>,
    codes: &mut [L],
    kernel: impl KernelFn<L, N>,
) {
    let columns: [&[u32]; N] =
        array::from_fn(|position| &batch.columns()[position].narrow()[part.clone()]);
    let codes = &mut codes[part];
    vectorised(
        #[inline(always)]
        move || listed(decoder, columns, codes, kernel),
    );
}

#[inline(always)]
fn listed<L: Lane, const N: usize>(
    decoder: Decoder<L>,
    mut columns: [&[u32]; N],
    codes: &mut [L],
    kernel: impl KernelFn<L, N>,
) {
    for column in &mut columns {
        *column = &column[..codes.len()];
    }
    for index in 0..codes.len() {
        let mut operands = [decoder.decode_normal(L::ZERO); N];
        for position in 0..N {
            operands[position] = decoder.decode(L::wrap(columns[position][index]));
        }
        codes[index] = kernel(operands);
    }
}

/// Like [`each_case`], but much faster where one operand counts up and the others stay fixed.
///
/// Within one exponent of the counting operand only its significand changes, so the compiler
/// lifts the shifts, signs and special cases out of the kernel's loop. The kernel has to be
/// monotonic over the normal numbers of one sign: see [`fill_if_flat`].
pub(super) fn in_runs<L: Lane, const N: usize>(
    decoder: Decoder<L>,
    batch: &Batch,
    codes: &mut [L],
    kernel: impl Fn([Operand<L>; N]) -> L + Copy,
) {
    match batch.counting() {
        _ if decoder.fraction_mask < (SHORTEST_RUN - 1).into() => {
            each_case(decoder, batch, codes, kernel)
        }
        Some(0) => counting::<L, N, 0>(decoder, batch, codes, kernel),
        Some(1) if const { N > 1 } => counting::<L, N, 1>(decoder, batch, codes, kernel),
        Some(2) if const { N > 2 } => counting::<L, N, 2>(decoder, batch, codes, kernel),
        _ => each_case(decoder, batch, codes, kernel),
    }
}

#[inline(always)]
fn counting<L: Lane, const N: usize, const MOVING: usize>(
    decoder: Decoder<L>,
    batch: &Batch,
    codes: &mut [L],
    kernel: impl KernelFn<L, N>,
) {
    let mut fixed = [decoder.decode_normal(L::ZERO); N];
    let mut ordinary = true;
    for (position, operand) in
        fixed.iter_mut().enumerate().filter(|&(position, _)| position != MOVING)
    {
        *operand = decoder.decode(L::wrap(batch.columns()[position].narrow()[0]));
        ordinary &= operand.is_ordinary();
    }
    let moving = batch.columns()[MOVING].narrow();
    vectorised(
        #[inline(always)]
        move || {
            let short_runs = (decoder.fraction_mask.low() as usize) < LONG_RUN - 1;
            if short_runs && fill_if_flat::<L, N, MOVING>(decoder, fixed, moving, codes, kernel) {
                return;
            }
            let mut start = 0;
            while start < codes.len() {
                let bits = L::wrap(moving[start]);
                let run = start
                    ..codes.len().min(start + (!bits & decoder.fraction_mask).low() as usize + 1);
                start = run.end;
                if run.len() >= LONG_RUN
                    && fill_if_flat::<L, N, MOVING>(
                        decoder,
                        fixed,
                        &moving[run.clone()],
                        &mut codes[run.clone()],
                        kernel,
                    )
                {
                    continue;
                }
                let first = decoder.decode_normal(bits);
                let normal = first.magnitude >= decoder.min_normal
                    && first.magnitude | decoder.fraction_mask <= decoder.max_finite;
                if !(normal && ordinary) {
                    some_cases(decoder, batch, run, codes, kernel);
                    continue;
                }
                let mut operands = fixed;
                let mut operand = first;
                for operand in &mut operands {
                    *operand = operand.known_ordinary();
                }
                for code in &mut codes[run] {
                    *code = apply::<L, N, MOVING>(kernel, operands, operand);
                    operand.significand = operand.significand + L::ONE;
                    operand.magnitude = operand.magnitude + L::ONE;
                }
            }
        },
    );
}

/// Fills `codes` if the `moving` patterns are normal numbers of one sign that all give one value.
/// The first pattern may give another value, since a run often starts on an exact result.
#[inline(always)]
fn fill_if_flat<L: Lane, const N: usize, const MOVING: usize>(
    decoder: Decoder<L>,
    fixed: [Operand<L>; N],
    moving: &[u32],
    codes: &mut [L],
    kernel: impl KernelFn<L, N>,
) -> bool {
    let &[first, second, .., last] = moving else { return false };
    let (first, last) =
        (decoder.decode_normal(L::wrap(first)), decoder.decode_normal(L::wrap(last)));
    if first.negative != last.negative
        || first.magnitude < decoder.min_normal
        || last.magnitude > decoder.max_finite
    {
        return false;
    }
    let code = apply::<L, N, MOVING>(kernel, fixed, last);
    let flat = code == apply::<L, N, MOVING>(kernel, fixed, decoder.decode_normal(L::wrap(second)));
    if flat {
        codes.fill(code);
        codes[0] = apply::<L, N, MOVING>(kernel, fixed, first);
    }
    flat
}

#[inline(always)]
fn apply<L, const N: usize, const MOVING: usize>(
    kernel: impl KernelFn<L, N>,
    mut operands: [Operand<L>; N],
    moving: Operand<L>,
) -> L {
    operands[MOVING % N] = moving;
    kernel(operands)
}
