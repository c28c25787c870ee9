//! Whole answers against the plain implementation, under every combination of rules.

use allbits_float::{
    Answer, Batch, Exact, Flags, Format, Inputs, Job, Op, Profile, Round, Rules, Selection, Solver,
    Tininess,
};
use allbits_testkit::plain::{Listed, goes_up, integral};

use crate::support::{jobs, named_formats};

const ARITHMETIC: [Op; 7] = [Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Fma, Op::Sqrt, Op::Rint];

fn every_rule(profiles: &[Profile]) -> Vec<Rules> {
    let mut all = Vec::new();
    for &profile in profiles {
        for &round in Round::ALL {
            for &tininess in Tininess::ALL {
                all.extend((0..8).map(|switches| {
                    let [daz, ftz, saturate] = [1, 2, 4].map(|bit| switches & bit != 0);
                    Rules { round, daz, ftz, tininess, saturate, profile }
                }));
            }
        }
    }
    all
}

/// Compares every case of a job under each of the rules.
fn check(job: Job, rules: &[Rules], want: impl Fn(&[u64], Rules) -> Answer) {
    let exact = Exact::new(job).unwrap();
    let inputs = Inputs::new(job, Selection::default()).unwrap();
    assert!(inputs.is_exhaustive());
    inputs.for_each_batch(0..inputs.count(), |_, batch: &Batch| {
        let cases: Vec<_> = (0..batch.len()).map(|index| batch.case(index)).collect();
        for &rules in rules {
            let mut solver = Solver::new(&exact, rules);
            let answers = solver.solve(batch);
            for (index, case) in cases.iter().enumerate() {
                assert_eq!(answers.get(index), want(case, rules), "{job} {case:X?} {rules}");
            }
        }
    });
}

fn listed(format: Format) -> Listed {
    Listed::new(format.layout().unwrap())
}

fn check_listed(jobs: impl IntoIterator<Item = Job>, rules: &[Rules]) {
    for job in jobs {
        let (from, to) = (listed(job.format()), listed(job.to()));
        check(job, rules, |operands, rules| to.answer(job.op(), &from, operands, rules));
    }
}

fn small_formats() -> Vec<Format> {
    named_formats()
        .into_iter()
        .filter(|format| format.has_arithmetic() && format.bits() <= 8)
        .collect()
}

#[test]
fn every_triple_of_the_tiniest_formats_under_every_profile() {
    let formats = [Format::ieee(2, 1), Format::ieee(2, 2), Format::ieee(3, 1), Format::E2M1FN];
    check_listed(jobs(&formats, &ARITHMETIC, &[None]), &every_rule(Profile::ALL));
}

#[test]
fn every_triple_of_a_six_bit_format() {
    check_listed(jobs(&[Format::ieee(3, 2)], &ARITHMETIC, &[None]), &every_rule(&[Profile::Ieee]));
}

#[test]
fn every_pair_of_the_small_formats() {
    // A step that shares no factor with the number of rules still takes each kind of rule.
    let rules: Vec<_> = every_rule(Profile::ALL).into_iter().step_by(19).collect();
    let ops = [Op::Add, Op::Mul, Op::Div, Op::Sqrt, Op::Rint];
    check_listed(jobs(&small_formats(), &ops, &[None]), &rules);
}

#[test]
fn mixed_formats() {
    let results: Vec<_> = small_formats().into_iter().chain([Format::FP16]).map(Some).collect();
    let rules = every_rule(Profile::ALL);
    check_listed(jobs(&small_formats(), &[Op::Convert, Op::Sqrt, Op::Rint], &results), &rules);
    check_listed(jobs(&[Format::ieee(2, 1)], &ARITHMETIC[..4], &results), &rules);
}

#[test]
fn every_16_bit_pattern_to_the_narrower_formats() {
    let results: Vec<_> = small_formats().into_iter().chain([Format::FP16]).map(Some).collect();
    let rules: Vec<_> = every_rule(Profile::ALL).into_iter().step_by(13).collect();
    check_listed(jobs(&[Format::FP16, Format::BF16], &[Op::Convert], &results), &rules);
    check_listed(jobs(&[Format::FP16, Format::BF16], &[Op::Rint], &[None]), &rules);
}

#[test]
fn conversions_to_integers() {
    let formats = [Format::FP16, Format::BF16];
    let results: Vec<_> = named_formats().into_iter().map(Some).collect();
    let rules: Vec<_> = every_rule(Profile::ALL).into_iter().step_by(29).collect();
    for job in jobs(&formats, &[Op::Convert], &results) {
        let (Format::Integer { bits, signed }, from) = (job.to(), listed(job.format())) else {
            continue;
        };
        let lowest = if signed { -1_i128 << (bits - 1) } else { 0 };
        let highest = lowest + (1 << bits) - 1;
        check(job, &rules, |operands, rules| {
            let x = from.number(operands[0], rules.daz);
            let whole = integral(x, rules.round);
            let clamped = (whole as i128).clamp(lowest, highest);
            let fits = clamped == whole as i128 && !x.is_nan();
            let fixed = fits || (rules.saturate && !x.is_nan());
            let integer = match rules.profile {
                Profile::X86 | Profile::Softfloat if !fixed && signed => lowest,
                Profile::X86 | Profile::Softfloat if !fixed => highest,
                Profile::Riscv if x.is_nan() => highest,
                Profile::Nvidia if x.is_nan() && bits == 64 => 1 << 63,
                _ => clamped,
            };
            let inexact = if whole == x { Flags::NONE } else { Flags::INEXACT };
            Answer {
                bits: integer as u64 & job.to().mask(),
                flags: if fits { inexact } else { Flags::INVALID },
                open: !fixed && matches!(rules.profile, Profile::Ieee | Profile::Openexr),
            }
        });
    }
}

#[test]
fn conversions_to_powers_of_two() {
    let job = allbits_testkit::job("bf16 convert e8m0");
    let from = listed(Format::BF16);
    let mut rules = every_rule(&[Profile::Ieee, Profile::Nvidia]);
    rules.retain(|rules| !rules.ftz && rules.tininess == Tininess::Before);
    check(job, &rules, |operands, rules| {
        let signed = from.number(operands[0], rules.daz);
        let is_gpu = rules.profile == Profile::Nvidia;
        let x = signed.abs();
        let negative = signed.is_sign_negative() && !signed.is_nan();
        let (bits, flags) = match x {
            0.0 if rules.saturate => (0, Flags::INEXACT),
            0.0 if is_gpu => (0, Flags::INVALID),
            _ if negative && !is_gpu => (0xFF, Flags::INVALID),
            _ if x.is_nan() && !from.signals(operands[0]) => (0xFF, Flags::NONE),
            f64::INFINITY if rules.saturate => (0xFE, Flags::INEXACT),
            _ if x <= 0.0 || !x.is_finite() => (0xFF, Flags::INVALID),
            _ if x < 2_f64.powi(-127) => (0, Flags::UNDERFLOW.with(Flags::INEXACT)),
            _ => {
                let exponent = x.log2().floor();
                let below = (exponent + 127.0) as u64;
                let lower = exponent.exp2();
                let round = if rules.round == Round::Rne { Round::Rna } else { rules.round };
                let up = x > lower && goes_up(x, [lower, 2.0 * lower], below % 2 == 1, round);
                let overflow = Flags::OVERFLOW.with(Flags::INEXACT);
                match below + u64::from(up) {
                    0xFF if rules.saturate || round == Round::Rto => (0xFE, overflow),
                    0xFF => (0xFF, overflow),
                    bits => (bits, if x > lower { Flags::INEXACT } else { Flags::NONE }),
                }
            }
        };
        Answer {
            bits,
            flags: if negative { Flags::INVALID } else { flags },
            open: negative && !is_gpu,
        }
    });
}
