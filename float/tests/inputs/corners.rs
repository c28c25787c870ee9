//! The classifier agrees with a plain computation in fractions, on every case of tiny formats.

use std::collections::BTreeSet;

use allbits_float::Corner::{self, *};
use allbits_float::{
    Classes, Classifier, Exact, Format, InputKind, Inputs, Job, Op, OperandClass, Round, Rules,
    Size, Source, Specials,
};

use crate::{conversion, job};

/// The value of a pattern, from the definition of its format.
fn value(format: Format, bits: u64) -> f64 {
    let Some(layout) = format.layout() else {
        let is_negative =
            matches!(format, Format::Integer { signed: true, .. }) && bits > format.mask() / 2;
        return bits as f64 - if is_negative { format.mask() as f64 + 1.0 } else { 0.0 };
    };
    let (width, sign) = (layout.fraction_bits, 1 << (format.bits() - 1));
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
struct Results {
    steps: [Vec<f64>; 2],
    min_normal: f64,
    precision: i32,
}

impl Results {
    fn of(to: Format) -> Self {
        let steps = [1.0, -1.0].map(|sign| {
            let all = (0..=to.mask()).map(|bits| sign * value(to, bits));
            let mut steps: Vec<_> = all.filter(|it| it.is_finite() && *it > 0.0).collect();
            steps.push(0.0);
            steps.sort_by(f64::total_cmp);
            let last = steps[steps.len() - 1];
            let ulp =
                to.layout().map_or(1.0, |it| 2_f64.powi(binade(last) - it.fraction_bits as i32));
            steps.push(last + ulp);
            steps
        });
        let min_normal = to.layout().map_or(0.0, |layout| 2_f64.powi(1 - layout.bias));
        Self {
            steps,
            min_normal,
            precision: to.layout().map_or(99, |it| it.fraction_bits as i32 + 1),
        }
    }

    /// Doubles hold these sums and products exactly. A quotient or a root that they round is too far
    /// from any short number for that to matter.
    fn corners(&self, exact: f64, round: Round) -> Vec<(Corner, bool)> {
        let (size, steps) = (exact.abs(), &self.steps[usize::from(exact < 0.0)]);
        let below = steps.partition_point(|&step| step <= size) - 1;
        let Some(&high) = steps.get(below + 1) else { return vec![(Overflow, true)] };
        let (low, is_largest) = (steps[below], below + 2 == steps.len());
        let goes_up = |part: f64, is_odd: bool| match round {
            Round::Rne => part > 0.5 || (part == 0.5 && is_odd),
            Round::Rup => part > 0.0 && exact > 0.0,
            _ => false,
        };
        let (part, is_odd) = ((size - low) / (high - low), below % 2 == 1);
        let (up, is_tiny) = (goes_up(part, is_odd), size < self.min_normal);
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

fn plain_corners(job: Job, rules: Rules, results: &Results, case: &[u64]) -> u64 {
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

fn plain_class(format: Format, bits: u64) -> String {
    let (value, layout) = (value(format, bits), format.layout());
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

fn for_each_case(inputs: &Inputs, rules: Rules, mut visit: impl FnMut(&[u64], Classes)) {
    let exact = Exact::new(inputs.job()).unwrap();
    let finer = Classifier::finer_job(inputs.job()).and_then(Exact::new);
    let mut classifier = Classifier::new(&exact, finer.as_ref().map(|it| it as &dyn Source), rules);
    inputs.for_each_batch(0..inputs.count(), |_, batch| {
        for (index, classes) in classifier.classify(batch).into_iter().enumerate() {
            visit(&batch.case(index), classes);
        }
    });
}

fn named(bits: u64) -> Vec<Corner> {
    Corner::ALL.iter().copied().filter(|corner| bits & corner.bit() != 0).collect()
}

fn tiny_jobs() -> Vec<Job> {
    let formats =
        [Format::E4M3FN, Format::E5M2, Format::E4M3FNUZ, Format::E2M3FN, Format::ieee(3, 4)];
    let ops = [Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Sqrt];
    let mixed = |from, op, to| Job::new(from, op, Some(to)).unwrap();
    (formats.iter().flat_map(|&format| ops.map(|op| job(format, op))))
        .chain(
            [Format::E5M2, Format::E4M3FN, Format::BF16, Format::I8, Format::U8]
                .map(|to| conversion(Format::FP16, to)),
        )
        .chain([
            job(Format::ieee(3, 2), Op::Fma),
            job(Format::E2M1FN, Op::Fma),
            job(Format::FP16, Op::Sqrt),
            mixed(Format::E4M3FN, Op::Add, Format::ieee(3, 2)),
            mixed(Format::E5M2, Op::Mul, Format::FP16),
            conversion(Format::I16, Format::E4M3FN),
            conversion(Format::U16, Format::FP16),
        ])
        .collect()
}

#[test]
fn every_case_of_a_tiny_job_is_in_the_classes_that_fractions_give() {
    let plain = Rules::default();
    let all_rules =
        [plain, plain.rounding(Round::Rtz), Rules { daz: true, ..plain.rounding(Round::Rup) }];
    let mut reached = 0;
    for job in tiny_jobs() {
        let (inputs, results) = (Inputs::new(job, InputKind::All).unwrap(), Results::of(job.to()));
        for rules in all_rules.into_iter().filter(|it| !it.daz || job.format().layout().is_some()) {
            let mut here = 0;
            for_each_case(&inputs, rules, |case, classes| {
                let want = plain_corners(job, rules, &results, case);
                if classes.corners != want {
                    assert_eq!(named(classes.corners), named(want), "{job} {rules} {case:X?}");
                }
                here |= want;
            });
            for corner in named(here) {
                assert!(!corner.is_ruled_out(job, rules), "{job} {rules}: {corner}");
            }
            reached |= here;
        }
    }
    assert_eq!(named(!reached), [SameMagnitude, Neighbours, True, False]);
}

#[test]
fn what_is_ruled_out_never_occurs() {
    let formats = [
        Format::E2M1FN,
        Format::E3M2FN,
        Format::ieee(2, 1),
        Format::ieee(3, 2),
        Format::E8M0,
        Format::I8,
    ];
    let pairs = formats.iter().flat_map(|&from| formats.map(|to| (from, to)));
    let jobs = pairs
        .flat_map(|(from, to)| Op::ALL.iter().flat_map(move |&op| Job::new(from, op, Some(to))));
    let mut ruled_out = 0;
    for job in jobs.filter(|&job| Exact::new(job).is_some() && job.arity() <= 2) {
        let inputs = Inputs::new(job, InputKind::All).unwrap();
        for (round, ftz) in [(Round::Rne, false), (Round::Rtz, true), (Round::Rto, true)] {
            let (rules, mut reached) = (Rules { round, ftz, ..Rules::default() }, 0);
            for_each_case(&inputs, rules, |_, classes| reached |= classes.corners);
            for corner in Corner::ALL.iter().filter(|corner| corner.is_ruled_out(job, rules)) {
                assert_eq!(reached & corner.bit(), 0, "{job} {rules}: {corner}");
                ruled_out += 1;
            }
        }
    }
    assert!(ruled_out > 1000);
}

#[test]
fn operands_and_comparisons_are_classed_by_their_values() {
    for format in [Format::E5M2, Format::E4M3FN, Format::E4M3FNUZ, Format::E2M1FN] {
        let inputs = Inputs::new(job(format, Op::Lt), InputKind::All).unwrap();
        let numbers: Vec<_> = (0..=format.mask()).map(|bits| value(format, bits)).collect();
        let mut seen = BTreeSet::new();
        for_each_case(&inputs, Rules::default(), |case, classes| {
            let got: Vec<_> = OperandClass::uncrossed(classes.operands, 2).collect();
            assert!(
                got.iter().zip(case).all(|(got, &bits)| got.name() == plain_class(format, bits))
            );
            seen.insert(got[1]);
            let (a, b) = (value(format, case[0]), value(format, case[1]));
            let are_neighbours = a.is_sign_negative() == b.is_sign_negative()
                && (a < b || b < a)
                && !numbers.iter().any(|&between| a.min(b) < between && between < a.max(b));
            let want = [
                (Invalid, a.is_nan() || b.is_nan()),
                (SameMagnitude, a.abs() == b.abs()),
                (Neighbours, are_neighbours),
                (if a < b { True } else { False }, true),
            ];
            let want: Vec<_> = want.into_iter().filter(|it| it.1).map(|it| it.0).collect();
            assert_eq!(named(classes.corners), want, "{format} {case:X?}");
        });
        assert_eq!(inputs.selection().operand_classes(inputs.job())[1], Vec::from_iter(seen));
    }
}

#[test]
fn the_first_cases_of_a_sized_set_reach_what_a_long_one_does() {
    let arithmetic = [Op::Add, Op::Mul, Op::Div, Op::Fma, Op::Sqrt];
    let formats = [Format::FP16, Format::BF16, Format::TF32, Format::E4M3FN];
    let jobs = formats.into_iter().flat_map(|format| {
        let conversions =
            [Format::FP32, Format::FP64, Format::I32].map(|from| conversion(from, format));
        arithmetic.map(|op| job(format, op)).into_iter().chain(conversions)
    });
    let mut late = Vec::new();
    for job in jobs {
        let reached = |cases| {
            let (mut corners, mut operands) = (0, BTreeSet::new());
            let inputs = Inputs::stream(job, Size::new(cases, Size::DEFAULT_SEED)).unwrap();
            for_each_case(&inputs, Rules::default(), |_, classes| {
                corners |= classes.corners;
                operands.insert(classes.operands);
            });
            (corners, operands.len())
        };
        late.extend(
            named(reached(200_000).0 & !reached(32).0).iter().map(|it| format!("{job} {it}")),
        );
        let classes = allbits_float::Selection::default().operand_classes(job);
        let combinations: usize = classes.iter().map(Vec::len).product();
        assert_eq!(reached([200, 400, 4096][job.arity() - 1]).1, combinations, "{job}");
    }
    assert_eq!(late, [""; 0]);
}

#[test]
fn the_manual_has_each_class() {
    let page = include_str!("../../../docs/coverage.md");
    for corner in Corner::ALL {
        assert!(page.contains(&format!("| `{corner}` | {} |", corner.row().summary)), "{corner}");
    }
}
