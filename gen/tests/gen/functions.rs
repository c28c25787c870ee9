//! The fast path for functions against MPFR.

use allbits_float::{Batch, Exact, Format, Inputs, Job, Op, Selection};
use allbits_gen::{Oracle, derivation, fastest};
use allbits_testkit::oracle::assert_matches_oracle;

use crate::samples::samples;
use crate::support::{jobs, named_formats};

pub fn functions() -> Vec<Op> {
    let is_estimated =
        |&op: &Op| Job::new(Format::FP16, op, None).is_ok_and(|job| Exact::new(job).is_none());
    Op::ALL.iter().copied().filter(is_estimated).collect()
}

#[test]
fn every_function_has_a_fast_path() {
    for job in jobs(&Format::CORE, Op::ALL, &[None]) {
        assert_ne!(derivation(job), Oracle::DERIVATION, "{job}");
    }
}

#[test]
fn every_case_of_up_to_16_bits() {
    for job in jobs(&named_formats(), &functions(), &[None]) {
        let fast = fastest(job);
        let inputs = Inputs::new(job, Selection::default()).unwrap();
        if inputs.count() <= 1 << 16 {
            inputs
                .for_each_batch(0..inputs.count(), |_, batch| assert_matches_oracle(&*fast, batch));
        }
    }
}

#[test]
fn samples_of_the_wide_domains() {
    let formats = [Format::FP16, Format::BF16, Format::EF32, Format::FP24, Format::FP32];
    for job in jobs(&formats, &functions(), &[None, Some(Format::FP32), Some(Format::E4M3FN)]) {
        let fast = fastest(job);
        let rounds = if job.arity() == 2 { 60 } else { 2 };
        samples(job, rounds, 100).iter().for_each(|batch| assert_matches_oracle(&*fast, batch));
    }
}

/// Only a long row is cut into stretches that are filled from their two ends.
#[test]
fn whole_rows_of_pairs() {
    for job in jobs(&[Format::FP16, Format::BF16], &[Op::Pow, Op::Atan2], &[None]) {
        let fast = fastest(job);
        let inputs = Inputs::new(job, Selection::default()).unwrap();
        let one = job.format().layout().unwrap().one();
        for a in
            [1, one - 1, one, 0x4000, 0x7B00, 0x8000, 0x8000 | one, 0x8001 + one, 0xC123, 0xFFFF]
        {
            // The shift keeps the stretches out of step with the exponents.
            let row = (a << 16) + a % 7..(a + 1) << 16;
            inputs.for_each_batch(row, |_, batch| assert_matches_oracle(&*fast, batch));
        }
    }
}

/// The arguments about small and large operands have the least room in fp32, and begin at short
/// numbers.
#[test]
fn fp32_at_and_beside_short_numbers() {
    for job in
        jobs(&[Format::FP32], &functions(), &[None]).into_iter().filter(|job| job.arity() == 1)
    {
        let mut batch = Batch::new(job);
        for short in (2_f32.powi(-33).to_bits()..2_f32.powi(27).to_bits()).step_by(1 << 19) {
            for bits in [short - 1, short, short + 1] {
                batch.push(&[bits.into()]);
                batch.push(&[(bits | 1 << 31).into()]);
            }
        }
        assert_matches_oracle(&*fastest(job), &batch);
    }
}

/// Where a step of the computation leaves MPFR's own exponent range, which ends at 2^30.
#[test]
fn fp32_at_the_end_of_mpfrs_range() {
    let end = 2_f32.powi(30) * std::f32::consts::LN_2;
    let ops = [Op::Exp, Op::Sinh, Op::Erfc, Op::Sigmoid, Op::Silu, Op::Gelu, Op::Softplus];
    for job in jobs(&[Format::FP32], &ops, &[None]) {
        let mut batch = Batch::new(job);
        for centre in [end, end.sqrt(), (2.0 * end).sqrt()].into_iter().flat_map(|x| [x, -x]) {
            (centre.to_bits() - 8..centre.to_bits() + 8)
                .for_each(|bits| batch.push(&[bits.into()]));
        }
        assert_matches_oracle(&*fastest(job), &batch);
    }
}
