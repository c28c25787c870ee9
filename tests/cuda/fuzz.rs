//! Fuzzing the stand-in.

use allbits::BuiltinHost;
use allbits_float::{Format, Op};
use allbits_runners::cuda::Cuda;
use allbits_runners::fuzz::{Budget, Fuzz};
use allbits_runners::{CorrectSide, Report, Request, Target, Verdict};

use crate::stand_in::StandIn;

fn fuzz(targets: &[&dyn Target], format: Format, ops: &[Op]) -> Report {
    let request = Request { formats: vec![format], ops: ops.to_vec(), ..Request::default() };
    let fuzz = Fuzz { budget: Budget::Cases(20_000), seed: 1, corpus: None };
    fuzz.run(targets, &request, &BuiltinHost).unwrap()
}

#[test]
fn a_sound_card_passes_and_probes_without_a_kernel_are_skipped() {
    let mut device = StandIn::h100();
    device.card.toolkit = Err("install one".to_owned());
    let report = fuzz(&[&Cuda::new(&device)], Format::BF16, &[Op::Fma, Op::Div, Op::Dot]);
    assert!(report.passed(), "{}", report.table(true));
    let has = |op, verdict| {
        report.checks().iter().any(|check| (check.probe.job.op(), check.verdict) == (op, verdict))
    };
    assert!(
        has(Op::Fma, Verdict::Exact)
            && has(Op::Dot, Verdict::Exact)
            && has(Op::Div, Verdict::Skipped)
    );
}

#[test]
fn one_wrong_result_among_2_to_the_32_is_found_alone_and_beside_another_card() {
    let (faulty, sound) =
        (StandIn { fault: Some(vec![0x7C00, 0x3C00]), ..StandIn::h100() }, StandIn::h100());
    let report = fuzz(&[&Cuda::new(&faulty)], Format::FP16, &[Op::Mul]);
    let findings = &report.checks()[0].fuzz.as_ref().unwrap().findings;
    assert!(!report.passed() && findings[0].example.operands.patterns() == [0x7C00, 0x3C00]);
    let report = fuzz(&[&Cuda::new(&sound), &Cuda::new(&faulty)], Format::FP16, &[Op::Mul]);
    let example = &report.comparisons[0].comparison.examples[0];
    assert!(example.right == CorrectSide::A && example.operands.patterns() == [0x7C00, 0x3C00]);
}
