//! `pow` and `atan2`, in loops without a branch.

use std::f64::consts::PI;
use std::hint::select_unpredictable as pick;

use allbits_float::simd::vectorised;
use allbits_float::{Batch, Lane};

use super::cells::{Cells, FAR, NUDGE, SECOND_ORDER, UNDECIDED, beside};
use super::doubles::{Double, Doubles, EVEN};
use super::series::{TO_INTEGER, angle, exp2};

/// The number of consecutive cases that are checked together for a constant result. One exponent of
/// bf16 has this many.
const CHUNK: usize = 128;

/// A function of two operands, with the first one fixed.
pub(super) trait BinaryFunction: Copy {
    /// The function for a first operand. `None` leaves all cases with that operand to MPFR.
    fn new(a: Double) -> Option<Self>;

    /// The code for a second operand. The code is used only if both operands are finite and not
    /// zero.
    fn code(self, cells: Cells, b: Double) -> i64;

    /// Whether the function is monotonic between two second operands of one sign.
    fn is_monotonic(self, nearer: f64, further: f64) -> bool;
}

pub(super) fn all<R: BinaryFunction, L: Lane>(
    doubles: Doubles,
    cells: Cells,
    batch: &Batch,
    codes: &mut [L],
) {
    let (firsts, seconds) = (batch.columns()[0].narrow(), batch.columns()[1].narrow());
    let counting = batch.counting() == Some(1);
    vectorised(
        #[inline(always)]
        move || {
            let mut start = 0;
            while start < codes.len() {
                let shared = firsts[start..].iter().take_while(|&&bits| bits == firsts[start]);
                let end = if counting { codes.len() } else { start + shared.count() };
                let a = doubles.read(firsts[start]);
                let seconds = &seconds[start..end];
                let codes = &mut codes[start..end];
                start = end;
                let Some(function) = R::new(a) else {
                    codes.fill(L::wrap(UNDECIDED));
                    continue;
                };
                for (codes, seconds) in codes.chunks_mut(CHUNK).zip(seconds.chunks(CHUNK)) {
                    let ends = [doubles.read(seconds[0]), doubles.read(seconds[seconds.len() - 1])];
                    if counting
                        && a.ordinary
                        && let Some(code) = constant(function, cells, ends)
                    {
                        codes.fill(L::wrap(code));
                        continue;
                    }
                    for (code, &bits) in codes.iter_mut().zip(seconds) {
                        let b = doubles.read(bits);
                        *code = L::wrap(pick(
                            a.ordinary & b.ordinary,
                            function.code(cells, b),
                            special(cells, a, b),
                        ));
                    }
                }
            }
        },
    );
}

/// The code that all second operands from `first` to `last` give, if they all give the same one.
#[inline(always)]
fn constant(
    function: impl BinaryFunction,
    cells: Cells,
    [first, last]: [Double; 2],
) -> Option<i64> {
    let unbroken = first.ordinary && last.ordinary && first.negative == last.negative;
    if !(unbroken && function.is_monotonic(first.magnitude, last.magnitude)) {
        return None;
    }
    let code = function.code(cells, first);
    (code == function.code(cells, last)).then_some(code)
}

/// The code for operands that are not both ordinary. NaNs are many, so they are decided here, and
/// the few zeros and infinities are left to MPFR.
#[inline(always)]
fn special(cells: Cells, a: Double, b: Double) -> i64 {
    let only_nans = (a.nan | a.ordinary) & (b.nan | b.ordinary);
    pick(only_nans, cells.codec.nan(a.signalling | b.signalling), UNDECIDED)
}

#[derive(Clone, Copy)]
pub(super) struct Pow {
    negative: bool,
    /// The base-2 logarithm of the base's magnitude.
    log: f64,
}

impl BinaryFunction for Pow {
    #[inline(always)]
    fn new(a: Double) -> Option<Self> {
        // Every power of 1 is exact, even with a NaN for the exponent.
        let log = if a.ordinary { libm::log2(a.magnitude) } else { 1.0 };
        (log != 0.0).then_some(Self { negative: a.negative, log })
    }

    #[inline(always)]
    fn code(self, cells: Cells, b: Double) -> i64 {
        // Nearer to 0 the power stays in the cell beside 1, and further out it stays out of range.
        let distance = (b.magnitude * self.log.abs()).clamp(NUDGE, FAR);
        let magnitude = exp2(pick(b.negative == (self.log < 0.0), distance, -distance));
        let exponent = b.magnitude.min(EVEN);
        let shifted = exponent + TO_INTEGER;
        let whole = shifted - TO_INTEGER == exponent;
        let odd = shifted.to_bits() & 1 == 1;
        let code = cells.code(self.negative & odd, magnitude);
        pick(self.negative & !whole, cells.codec.nan(true), code)
    }

    #[inline(always)]
    fn is_monotonic(self, nearer: f64, further: f64) -> bool {
        !self.negative || further < 1.0 || nearer >= EVEN
    }
}

#[derive(Clone, Copy)]
pub(super) struct Atan2(Double);

impl BinaryFunction for Atan2 {
    #[inline(always)]
    fn new(y: Double) -> Option<Self> {
        Some(Self(y))
    }

    #[inline(always)]
    fn code(self, cells: Cells, x: Double) -> i64 {
        // A small angle is just short of its tangent. A quotient of two operands is never within
        // 2^-49 of a number of 25 bits without being it, so its double tells whether it is an edge.
        const BELOW_25_BITS: u64 = (1 << (f64::MANTISSA_DIGITS - 25)) - 1;
        let Self(y) = self;
        let (angle, tangent) = angle(y.magnitude, x.magnitude);
        let at_edge = (angle < SECOND_ORDER) & (tangent.to_bits() & BELOW_25_BITS == 0);
        cells.code(
            y.negative,
            pick(x.negative, PI - angle, pick(at_edge, beside(tangent, false), angle)),
        )
    }

    #[inline(always)]
    fn is_monotonic(self, _: f64, _: f64) -> bool {
        true
    }
}
