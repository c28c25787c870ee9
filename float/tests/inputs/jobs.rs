//! What a job says about its operands and results, and cases that are handled without knowing them.

use std::collections::HashSet;

use allbits_float::{
    Answers, Batch, Exact, Flags, Format, InputKind, Inputs, Job, MAX_TERMS, MatrixUnit, Op,
    Profile, ResultModel, Rounder, Rules, Source, Values,
};

use crate::{conversion, job};

#[test]
fn every_job_names_each_column_once_and_has_a_format_for_it() {
    let jobs = Op::ALL.iter().filter_map(|&op| Job::new(Format::FP16, op, None).ok());
    for job in jobs.chain([conversion(Format::DECIMAL, Format::I8)]) {
        let names: HashSet<_> = job.operand_names().into_iter().chain(job.result_names()).collect();
        assert_eq!(names.len(), job.arity() + job.result_formats().count(), "{job}");
        assert_eq!(job.operand_formats().count(), job.arity(), "{job}");
        assert_eq!(job.operand_formats().next(), Some(job.format()), "{job}");
        assert_eq!(job.with_arity(job.op().arity()), Ok(job));
    }
}

/// `Answers` has one column, so an operation with more results has to extend it first.
#[test]
fn answers_have_a_column_for_each_result() {
    for job in Op::ALL.iter().filter_map(|&op| Job::new(Format::FP16, op, None).ok()) {
        assert_eq!(job.result_formats().next(), Some(job.to()), "{job}");
        assert_eq!(Answers::new(job.to()).columns().len(), job.result_formats().count(), "{job}");
    }
}

#[test]
fn vectors_are_numbered_and_the_addend_has_the_result_format() {
    let dot = job(Format::BF16, Op::Dot).with_terms(2).unwrap();
    assert_eq!(dot.operand_names(), ["a1", "a2", "b1", "b2", "c"]);
    assert_eq!(dot.operand_synopsis(), "a1 ... a2 b1 ... b2 c");
    assert!(dot.operand_formats().eq([Format::BF16; 4].into_iter().chain([Format::FP32])));
    assert_eq!(dot.operand_bits(), Some(96));
    assert_eq!(dot.with_result_format(Format::FP16), None);
    let product = job(Format::BF16, Op::Mul);
    assert_eq!(product.with_result_format(Format::FP32).map(Job::to), Some(Format::FP32));
    assert_eq!(product.with_terms(1), None);
}

#[test]
fn a_number_of_operands_gives_the_length_of_the_vectors() {
    let dot = job(Format::FP16, Op::Dot);
    for given in 0..2 * MAX_TERMS + 5 {
        let fits = given % 2 == 1 && (3..=2 * MAX_TERMS + 1).contains(&given);
        assert_eq!(dot.with_arity(given).ok().map(Job::terms), fits.then_some(given / 2));
    }
    assert_eq!(
        dot.with_arity(4).unwrap_err().to_string(),
        "dot takes n a's, n b's and c, for n from 1 to 256, not 4 operand(s)"
    );
}

#[test]
fn a_case_of_any_job_can_be_copied_printed_and_told_from_others() {
    let jobs = [
        job(Format::FP16, Op::Fma),
        job(Format::TF32, Op::Dot),
        conversion(Format::FP64, Format::FP16),
        conversion(Format::DECIMAL, Format::E5M2),
    ];
    for job in jobs {
        let mut batch = Batch::new(job);
        Inputs::new(job, InputKind::EDGES).unwrap().fill(0..100, &mut batch);
        let cases: Vec<_> = (0..batch.len()).map(|index| batch.get(index)).collect();
        assert_eq!(cases.iter().collect::<HashSet<_>>().len(), 100, "{job}");

        let mut copied = Batch::new(job);
        let mut parsed = Batch::new(job);
        for case in &cases {
            copied.push_case(case);
            parsed.push_text(&case.to_string().split(' ').collect::<Vec<_>>()).unwrap();
        }
        assert_eq!(copied, batch);
        assert_eq!(parsed, batch);
        assert_ne!(batch.single(0), batch.single(1));
    }
}

#[test]
fn only_the_result_model_uses_the_matrix_unit() {
    // 1 + 3 * 2^-25 rounds up to nearest, and Hopper truncates it.
    let dot = job(Format::FP16, Op::Dot).with_terms(1).unwrap();
    let mut batch = Batch::new(dot);
    batch.push(&[0x0003, 0x3800, 0x3F80_0000]);
    let mut values = Values::new(dot);
    Exact::new(dot).unwrap().evaluate(&batch, &mut values);

    let nvidia = Rules::of(Profile::Nvidia);
    let mut answers = Answers::new(dot.to());
    Rounder::new(dot, nvidia).round(&batch, &values, &mut answers);
    assert_eq!(answers.get(0).bits, 0x3F80_0001);
    ResultModel::new(dot, nvidia).round(&batch, &values, &mut answers);
    assert_eq!((answers.get(0).bits, answers.get(0).flags), (0x3F80_0000, Flags::INEXACT));

    assert_eq!(Profile::Nvidia.matrix_unit(dot), Ok(MatrixUnit::hopper(dot)));
    assert_eq!(Profile::Ieee.matrix_unit(dot), Ok(None));
    assert!(Profile::Nvidia.matrix_unit(job(Format::E5M2, Op::Dot)).is_err());
}
