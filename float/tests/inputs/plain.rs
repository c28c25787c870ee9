//! The classes of a case, worked out in doubles from a list of every result.

use allbits_float::Corner::{self, *};
use allbits_float::{Format, Job, Op, Round, Rules, Specials};

/// The value of a pattern, from the definition of its format.
pub fn value(format: Format, bits: u64) -> f64 {
    let Some(layout) = format.layout() else {
        let is_negative =
            matches!(format, Format::Integer { signed: true, .. }) && bits > format.mask() / 2;
        return bits as f64 - if is_negative { format.mask() as f64 + 1.0 } else { 0.0 };
    };
    let width = layout.fraction_bits;
    let sign = 1 << (format.bits() - 1);
    let (field, fraction) = ((bits % sign) >> width, bits % (1 << width));
    let size = match layout.specials {
        Specials::Ieee if field + 1 == 1 << layout.exponent_bits => {
            if fraction == 0 {
                f64::INFINITY
            } else {
                f64::NAN
            }
        }
        Specials::NanOnly if bits % sign == sign - 1 => f64::NAN,
        Specials::UnsignedZero if bits == sign => f64::NAN,
        _ => {
            let digits = f64::from(u8::from(field > 0)) + fraction as f64 / f64::from(1 << width);
            digits * 2_f64.powi(field.max(1) as i32 - layout.bias)
        }
    };
    if bits >= sign { -size } else { size }
}

fn binade(value: f64) -> i32 {
    (value.abs().to_bits() >> 52) as i32 - 1023
}

/// The magnitudes that a result can have, for each sign, and then the first that is out of range.
pub struct Results {
    steps: [Vec<f64>; 2],
    min_normal: f64,
    precision: i32,
}

impl Results {
    pub fn of(job: Job) -> Self {
        let to = job.to();
        let is_integral = job.op() == Op::Rint;
        let steps = [1.0, -1.0].map(|sign| {
            let all = (0..=to.mask()).map(|bits| sign * value(to, bits));
            let mut steps: Vec<_> = all.filter(|it| it.is_finite() && *it > 0.0).collect();
            steps.retain(|step| !is_integral || step.fract() == 0.0);
            steps.push(0.0);
            steps.sort_by(f64::total_cmp);
            let last = steps[steps.len() - 1];
            let ulp =
                to.layout().map_or(1.0, |it| 2_f64.powi(binade(last) - it.fraction_bits as i32));
            steps.push(last + ulp);
            steps
        });
        let min_normal =
            to.layout().filter(|_| !is_integral).map_or(0.0, |layout| 2_f64.powi(1 - layout.bias));
        Self {
            steps,
            min_normal,
            precision: to.layout().map_or(99, |it| it.fraction_bits as i32 + 1),
        }
    }

    /// Doubles hold these sums and products exactly. A quotient or a root that they round is too far
    /// from any short number for that to matter.
    fn corners(&self, exact: f64, round: Round) -> Vec<(Corner, bool)> {
        let size = exact.abs();
        let steps = &self.steps[usize::from(exact < 0.0)];
        let below = steps.partition_point(|&step| step <= size) - 1;
        let Some(&high) = steps.get(below + 1) else { return vec![(Overflow, true)] };
        let low = steps[below];
        let is_largest = below + 2 == steps.len();
        let goes_up = |part: f64, is_odd: bool| match round {
            Round::Rne => part > 0.5 || (part == 0.5 && is_odd),
            Round::Rup => part > 0.0 && exact > 0.0,
            _ => false,
        };
        let part = (size - low) / (high - low);
        let is_odd = below % 2 == 1;
        let up = goes_up(part, is_odd);
        let is_tiny = size < self.min_normal;
        let hair = 2_f64.powi(-self.precision.clamp(3, 8));
        let near = |distance: f64| distance > 0.0 && distance <= hair;
        // With no lower limit on the exponent, the last step below the normal range is half as long.
        let short = steps[1] / 2.0;
        let last_part = (size - (self.min_normal - short)) / short;
        vec![
            (Exact, part == 0.0),
            (BelowHalf, low > 0.0 && part > 0.0 && part < 0.5),
            (AboveHalf, part > 0.5),
            (TieDown, part == 0.5 && !is_odd),
            (TieUp, part == 0.5 && is_odd),
            (JustBelowTie, near(0.5 - part)),
            (JustAboveTie, near(part - 0.5)),
            (StickyOnly, low > 0.0 && part > 0.0 && part < 0.25),
            (JustAboveExact, low > 0.0 && near(part)),
            (JustBelowExact, near(1.0 - part)),
            (Carry, up && low > 0.0 && !is_tiny && !is_largest && binade(high) > binade(low)),
            (ExactSubnormal, is_tiny && part == 0.0),
            (InexactSubnormal, is_tiny && low > 0.0 && part > 0.0),
            (SubnormalTie, is_tiny && low > 0.0 && part == 0.5),
            (RoundsToNormal, up && high == self.min_normal),
            (TinyBeforeOnly, is_tiny && goes_up(last_part, true)),
            (ZeroThreshold, low == 0.0 && part == 0.5),
            (RoundsToZero, low == 0.0 && !up),
            (RoundsToLargest, is_largest && part > 0.0 && !up),
            (OverflowThreshold, is_largest && part == 0.5),
            (RoundsToOverflow, is_largest && up),
        ]
    }
}

pub fn plain_corners(job: Job, rules: Rules, results: &Results, case: &[u64]) -> u64 {
    let (from, to) = (job.format(), job.to());
    let operand = |position: usize| match case.get(position) {
        Some(&bits) if rules.daz && from.layout().unwrap().is_subnormal(bits) => {
            0.0 * value(from, bits)
        }
        Some(&bits) => value(from, bits),
        None => 1.0,
    };
    let [a, b, c] = [0, 1, 2].map(operand);
    let (exact, terms) = match job.op() {
        Op::Add => (a + b, [a, b]),
        Op::Sub => (a - b, [a, b]),
        Op::Fma => (a * b + c, [a * b, c]),
        Op::Mul => (a * b, [0.0; 2]),
        Op::Div => (a / b, [0.0; 2]),
        Op::Sqrt => (a.sqrt(), [0.0; 2]),
        _ => (a, [0.0; 2]),
    };
    let mut corners = Vec::new();
    if exact.is_normal() {
        corners = results.corners(exact, rules.round);
    }
    if terms.iter().all(|term| term.is_normal()) {
        let ([first, second], steps) = (terms.map(binade), &results.steps[0]);
        let is_in_range =
            exact.abs() >= steps[1] / 2.0 && binade(exact) <= binade(steps[steps.len() - 2]);
        let lost = if is_in_range { first.max(second) - binade(exact) } else { 0 };
        corners.extend([
            (Cancellation, lost >= 2),
            (DeepCancellation, lost >= 2 && lost >= from.layout().unwrap().fraction_bits as i32),
            (FullCancellation, exact == 0.0),
            (FarTerm, (first - second).abs() >= results.precision + 2),
        ]);
    }
    let signals = case.iter().any(|&bits| from.layout().is_some_and(|it| it.is_signalling(bits)));
    let overflows =
        corners.contains(&(Overflow, true)) || corners.contains(&(RoundsToOverflow, true));
    let is_pole = exact.is_infinite() && [a, b, c].iter().all(|it| it.is_finite());
    let lacks_infinity = to.layout().is_none_or(|to| to.infinity().is_none() && to.nan().is_some());
    let is_invalid = signals
        || (exact.is_nan() && ![a, b, c].iter().any(|it| it.is_nan()))
        || (job.op() == Op::Fma && (a * b).is_nan() && !a.is_nan() && !b.is_nan())
        || (exact.is_nan() && to.layout().is_none_or(|to| to.nan().is_none()))
        || (to.layout().is_none() && overflows)
        || (exact.is_infinite() && !is_pole && lacks_infinity);
    corners.extend([
        (Zero, exact == 0.0),
        (Infinite, exact.is_infinite() && !is_pole),
        (Pole, is_pole),
        (QuietNan, exact.is_nan() && !is_invalid),
        (Invalid, is_invalid),
    ]);
    corners.iter().filter(|(_, holds)| *holds).map(|(corner, _)| corner.bit()).sum()
}

pub fn plain_class(format: Format, bits: u64) -> String {
    let value = value(format, bits);
    let layout = format.layout();
    let size = match value.abs() {
        _ if layout.is_some_and(|layout| layout.is_signalling(bits)) => return "snan".into(),
        _ if value.is_nan() => return "qnan".into(),
        0.0 => "0",
        f64::INFINITY => "inf",
        size if layout.is_some_and(|layout| size < 2_f64.powi(1 - layout.bias)) => "subnormal",
        _ => "normal",
    };
    format!("{}{size}", if value.is_sign_negative() { '-' } else { '+' })
}
