//! The table of one-operand estimates.
//!
//! Each estimate is for a finite operand other than zero. Three arguments keep MPFR out of whole
//! ranges. A result that is very close to a short number is put [`beside`] that number. An operand
//! whose result is far out of range is clamped to a smaller one whose result is out of range too. A
//! large operand is an even integer.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_10, PI};
use std::hint::select_unpredictable as pick;

use allbits_float::simd::vectorised;
use allbits_float::{Lane, Op};

use super::angles::{sine, tangent};
use super::cells::{Cells, FAR, FIRST_ORDER, SECOND_ORDER, UNDECIDED, beside, two_to};
use super::doubles::{Doubles, EVEN};
use Estimate::{Invalid, Near, One, Pole, Undecided, Zero};

/// What is known of a result without MPFR.
#[derive(Clone, Copy)]
pub(super) enum Estimate {
    /// The result is within the margin of this double, or in the same cell. Only a normal double
    /// can decide a code.
    Near(f64),
    Zero {
        negative: bool,
    },
    One {
        negative: bool,
    },
    Pole {
        negative: bool,
    },
    Invalid,
    Undecided,
}

pub(super) type Estimator = fn(f64) -> Estimate;

pub(super) fn function(op: Op) -> Option<Estimator> {
    Some(match op {
        Op::Exp => |x| exponential(x, libm::exp),
        Op::Exp2 => |x| exponential(x, libm::exp2),
        Op::Exp10 => |x| exponential(x, |x| libm::exp2(x * LOG2_10)),
        Op::Expm1 => |x| match x {
            ..-20.0 => Near(beside(-1.0, false)),
            _ if x.abs() < FIRST_ORDER => Near(beside(x, x > 0.0)),
            _ => Near(libm::expm1(x.min(FAR))),
        },
        Op::Log => |x| if x < 0.0 { Invalid } else { Near(libm::log(x)) },
        Op::Log2 => |x| if x < 0.0 { Invalid } else { Near(libm::log2(x)) },
        Op::Log10 => |x| if x < 0.0 { Invalid } else { Near(libm::log10(x)) },
        Op::Log1p => |x| match x {
            ..-1.0 => Invalid,
            _ if x.abs() < FIRST_ORDER => Near(beside(x, x < 0.0)),
            _ => Near(libm::log1p(x)),
        },
        Op::Sin => |x| odd(x, false, |x| sine(x, 0)),
        Op::Cos => |x| Near(cos(x, |x| sine(x, 1))),
        Op::Tan => |x| odd(x, true, tangent),
        Op::Sinpi => |x| sin_pi(x, 0),
        Op::Cospi => |x| sin_pi(x.abs(), 1),
        Op::Tanpi => tan_pi,
        Op::Asin => |x| if x.abs() > 1.0 { Invalid } else { odd(x, true, libm::asin) },
        Op::Acos => |x| if x.abs() > 1.0 { Invalid } else { Near(libm::acos(x)) },
        Op::Atan => |x| odd(x, false, libm::atan),
        Op::Sinh => |x| odd(x.clamp(-FAR, FAR), true, libm::sinh),
        Op::Cosh => |x| match x.abs() {
            ..SECOND_ORDER => Near(beside(1.0, true)),
            x => Near(libm::cosh(x.min(FAR))),
        },
        Op::Tanh => |x| match x.abs() {
            10.0.. => Near(beside(x.signum(), false)),
            _ => odd(x, false, libm::tanh),
        },
        Op::Asinh => |x| odd(x, false, libm::asinh),
        Op::Acosh => |x| if x < 1.0 { Invalid } else { Near(libm::acosh(x)) },
        Op::Atanh => |x| if x.abs() > 1.0 { Invalid } else { odd(x, true, libm::atanh) },
        Op::Cbrt => |x| Near(libm::cbrt(x)),
        Op::Erf => |x| Near(if x.abs() > 4.5 { beside(x.signum(), false) } else { libm::erf(x) }),
        Op::Erfc => |x| Near(erfc(x)),
        Op::Lgamma => lgamma,
        Op::Tgamma => |x| match x {
            ..0.0 if is_integer(x) => Invalid,
            // An even step keeps the sign, and the result far too small.
            ..-100.0 => Near(libm::tgamma(x % 2.0 - 100.0)),
            100.0.. => Near(two_to(FAR as i64)),
            _ => Near(libm::tgamma(x)),
        },
        Op::Sigmoid => |x| Near(sigmoid(x)),
        Op::Silu => |x| Near(x * sigmoid(x)),
        Op::Gelu => |x| Near(x * erfc(-x * FRAC_1_SQRT_2) / 2.0),
        Op::Softplus => |x| match x {
            20.0.. => Near(beside(x, true)),
            _ => Near(libm::log1p(libm::exp(x.max(-FAR)))),
        },
        _ => return None,
    })
}

fn exponential(x: f64, power: impl Fn(f64) -> f64) -> Estimate {
    Near(if x.abs() < FIRST_ORDER { beside(1.0, x > 0.0) } else { power(x.clamp(-FAR, FAR)) })
}

/// Estimates a function whose series is `x + c x^3 + ...`, where `c` is positive if `outward`.
fn odd(x: f64, outward: bool, function: impl Fn(f64) -> f64) -> Estimate {
    Near(if x.abs() < SECOND_ORDER { beside(x, outward) } else { function(x) })
}

fn cos(x: f64, function: impl Fn(f64) -> f64) -> f64 {
    if x.abs() < SECOND_ORDER { beside(1.0, false) } else { function(x) }
}

/// Splits `x` half turns into a number of right angles and an exact remainder.
fn right_angles(x: f64) -> (i32, f64) {
    let x = x.clamp(-EVEN, EVEN);
    let count = (2.0 * x + 0.5_f64.copysign(x)) as i32;
    (count, x - f64::from(count) / 2.0)
}

/// The sine of `pi * x` plus `more` right angles. A zero has the sign of `x`.
fn sin_pi(x: f64, more: i32) -> Estimate {
    let (count, rest) = right_angles(x);
    let (is_cosine, negative) = ((count + more) & 1 != 0, (count + more) & 2 != 0);
    let sign = if negative { -1.0 } else { 1.0 };
    match (is_cosine, rest) {
        (false, 0.0) => Zero { negative: x < 0.0 },
        (true, 0.0) => One { negative },
        (false, _) => Near(sign * libm::sin(PI * rest)),
        (true, _) => Near(sign * cos(PI * rest, libm::cos)),
    }
}

fn tan_pi(x: f64) -> Estimate {
    let (count, rest) = right_angles(x);
    match (count & 1 != 0, rest) {
        (false, 0.0) => Zero { negative: (x < 0.0) != (count & 2 != 0) },
        (true, 0.0) => Pole { negative: count & 2 != 0 },
        (false, 0.25 | -0.25) => One { negative: rest < 0.0 },
        (true, 0.25 | -0.25) => One { negative: rest > 0.0 },
        (false, _) => Near(libm::tan(PI * rest)),
        (true, _) => Near(-1.0 / libm::tan(PI * rest)),
    }
}

/// Estimates erfc. Past the clamp, the result stays out of range even when `gelu` multiplies it by
/// an operand.
fn erfc(x: f64) -> f64 {
    match x {
        ..-4.5 => beside(2.0, false),
        _ if x.abs() < FIRST_ORDER => beside(1.0, x < 0.0),
        _ => libm::erfc(x.min(20.0)),
    }
}

/// Estimates the sigmoid. Past the clamp, the result stays out of range even when `silu` multiplies
/// it by an operand.
fn sigmoid(x: f64) -> f64 {
    match x {
        20.0.. => beside(1.0, false),
        _ if x.abs() < FIRST_ORDER => beside(0.5, x > 0.0),
        _ => 1.0 / (1.0 + libm::exp((-x).min(2.0 * FAR))),
    }
}

fn is_integer(x: f64) -> bool {
    x.abs() >= EVEN || f64::from(x as i32) == x
}

fn lgamma(x: f64) -> Estimate {
    if x < 0.0 && is_integer(x) {
        return Pole { negative: false };
    }
    // For a negative operand libm subtracts two logarithms, which cancel near a zero.
    match libm::lgamma(x) {
        estimate if x < 0.0 && estimate.abs() < 1.0 / 16.0 => Undecided,
        estimate => Near(estimate),
    }
}

/// Sets the code of each pattern, in three passes. Only the pass that calls `function` is not
/// vectorised.
pub(super) fn all<L: Lane>(
    function: Estimator,
    doubles: Doubles,
    cells: Cells,
    patterns: &[u32],
    codes: &mut [L],
) {
    const CHUNK: usize = 256;
    /// Stands for an estimate in a case whose code is known.
    const SETTLED: f64 = 0.0;
    let codec = cells.codec;
    let mut numbers = [SETTLED; CHUNK];
    for (codes, patterns) in codes.chunks_mut(CHUNK).zip(patterns.chunks(CHUNK)) {
        vectorised(
            #[inline(always)]
            || {
                for ((code, number), &bits) in codes.iter_mut().zip(&mut numbers).zip(patterns) {
                    let a = doubles.read(bits);
                    *code = L::wrap(pick(a.nan, codec.nan(a.signalling), UNDECIDED));
                    *number =
                        pick(a.ordinary, pick(a.negative, -a.magnitude, a.magnitude), SETTLED);
                }
            },
        );
        for (code, number) in codes.iter_mut().zip(&mut numbers).filter(|(_, x)| **x != SETTLED) {
            *code = L::wrap(match function(std::mem::replace(number, SETTLED)) {
                Near(estimate) => {
                    *number = estimate;
                    continue;
                }
                Zero { negative } => codec.signed(negative, 0),
                One { negative } => codec.signed(negative, cells.one),
                Pole { negative } => codec.pole(negative),
                Invalid => codec.nan(true),
                Undecided => UNDECIDED,
            });
        }
        vectorised(
            #[inline(always)]
            || {
                for (code, estimate) in codes.iter_mut().zip(&numbers) {
                    let near = L::wrap(cells.code(*estimate < 0.0, estimate.abs()));
                    *code = pick(estimate.is_normal(), near, *code);
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use allbits_float::{Batch, Format, Job, Reference};

    use super::*;
    use crate::Oracle;

    /// Comparing codes would hardly ever meet the case in which too large an error shows.
    #[test]
    fn estimates_use_under_an_eighth_of_the_margin() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (op, function) in Op::ALL.iter().filter_map(|&op| Some((op, function(op)?))) {
            let job = Job::new(Format::FP32, op, None).unwrap();
            for _ in 0..10_000 {
                let x = match rng.u8(..4) {
                    0 => f32::from_bits(rng.u32(1..f32::INFINITY.to_bits())),
                    1 => f32::from(rng.u8(1..8)) + (rng.f32() - 0.5) * 0.5_f32.powi(rng.i32(0..20)),
                    _ => rng.f32() * 2_f32.powi(rng.i32(-4..7)),
                } * if rng.bool() { 1.0 } else { -1.0 };
                let Near(estimate) = function(x.into()) else { continue };
                let mut batch = Batch::new(job);
                batch.push(&[x.to_bits().into()]);
                let exact = Oracle::new(job).enclose(&batch, 0).unwrap().low;
                let edge = f64::from(estimate as f32);
                let stands_in = [false, true].map(|out| beside(edge, out)).contains(&estimate);
                if (two_to(-126)..two_to(128)).contains(&exact.abs()) && !stands_in {
                    assert!((estimate / exact - 1.0).abs() < two_to(-43), "{op} of {x:e}");
                }
            }
        }
    }
}
