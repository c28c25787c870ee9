//! Aim survives when an operand is pinned or narrowed.

use allbits_float::{
    Batch, Draws, Exact, Format, HardCases, InputKind, Inputs, Job, Kind, Op, Rules, Seeded,
    Selection, SizedSet, Solver, Span, digest,
};

use crate::hard::every_job;
use crate::set;

/// How many cases have a normal result that is within 2^-`bits` ulp of a tie, going by doubles.
fn near_ties(inputs: &Inputs, bits: i32) -> u64 {
    let job = inputs.job();
    let mut count = 0;
    let to = job.to().layout().unwrap();
    inputs.for_each_batch(0..inputs.count(), |_, batch| {
        for index in 0..batch.len() {
            let value = |at: usize| match job.format() {
                Format::FP64 => f64::from_bits(batch.columns()[at].get(index)),
                _ => f32::from_bits(batch.columns()[at].get(index) as u32).into(),
            };
            let result: f64 = match job.op() {
                Op::Add => value(0) + value(1),
                Op::Sub => value(0) - value(1),
                Op::Mul => value(0) * value(1),
                Op::Div => value(0) / value(1),
                Op::Fma => value(0).mul_add(value(1), value(2)),
                Op::Sqrt => value(0).sqrt(),
                _ => value(0),
            };
            let exponent = result.abs().log2().floor() as i32;
            let places =
                result.abs() * 2_f64.powi(to.fraction_bits as i32 - exponent.clamp(-200, 200));
            let is_normal =
                result.is_normal() && (to.min_exponent()..=to.max_exponent()).contains(&exponent);
            count += u64::from(is_normal && (places.fract() - 0.5).abs() <= 2_f64.powi(-bits));
        }
    });
    count
}

#[test]
fn cases_come_close_to_ties_far_more_often_than_folded_ones() {
    for (text, bits) in [
        ("fp32 mul fp32 _ 3F9E3779", 20),
        ("fp32 div fp32 _ 3F9E3779", 20),
        ("fp32 div e4m3fn 40490FDB", 16),
        ("fp32 mul fp32 3F812345-3F8FFFFF 40123456-4012FFFF", 14),
        ("fp32 add bf16 3F9E3779", 15),
        ("fp32 sub bf16 _ 7A9E3779", 15),
        ("fp32 fma fp32 3F9E3779 _ 402B7E15", 20),
        ("fp32 fma fp16 3F9E3779 402B7E15", 12),
        ("fp32 sqrt fp32 40000001-40F00000", 8),
        ("fp64 convert fp32 3FF0123456789ABC-3FF1000000000000", 24),
    ] {
        let [folded, solved] = [1, 2].map(|version| {
            near_ties(&set(text, SizedSet { version, ..SizedSet::new(20_000, 1) }), bits)
        });
        assert!(solved >= 100 && solved >= 4 * folded, "{text}: {solved}, and {folded} folded");
    }
}

#[test]
fn a_pinned_operand_leaves_both_thresholds_within_reach() {
    let inputs = set("fp32 mul fp32 _ 3F9E3779", InputKind::All);
    let job = inputs.job();
    let hard = HardCases::within(&inputs);
    let exact = Exact::new(job).unwrap();
    for (kind, thresholds) in
        [(Kind::Overflow, [0x7F7F_FFFF, 0x7F80_0000]), (Kind::Underflow, [1, 0x80_0000])]
    {
        let mut batch = Batch::new(job);
        let mut solver = Solver::new(&exact, Rules::default());
        hard.extend(&mut batch, kind, 1000, &mut Seeded::new(1));
        let answers = solver.solve(&batch);
        for threshold in thresholds {
            let hits =
                (0..1000).filter(|&index| answers.get(index).bits & 0x7FFF_FFFF == threshold);
            assert!(hits.count() >= 30, "{kind} {threshold:X}");
        }
    }
}

#[test]
fn every_job_keeps_to_any_ranges() {
    let mut draws = Seeded::new(1);
    let can_narrow = |job: &Job| job.has_scalar_operands();
    for job in every_job().filter(can_narrow) {
        let mut selection = Selection::from(InputKind::All);
        let bits = job.format().bits();
        for span in &mut selection.spans[..job.arity()] {
            let low = draws.bits(bits);
            let width = draws.below(u64::from(bits.min(20)) + 1) as u32;
            let high = low.saturating_add(draws.bits(width)).min(job.format().mask());
            *span = Some(Span { low, high, gap: None });
        }
        let inputs = Inputs::new(job, selection).unwrap();
        let hard = HardCases::within(&inputs);
        let mut batch = Batch::new(job);
        hard.kinds().iter().for_each(|&kind| hard.extend(&mut batch, kind, 8, &mut draws));
        for (column, span) in batch.columns().iter().zip(inputs.spans()) {
            assert!((0..batch.len()).all(|index| span.contains(column.get(index))), "{job}");
        }
    }
}

#[test]
fn a_sized_set_has_a_new_name_only_within_ranges() {
    let labels = ["fp32 mul fp32", "fp32 mul fp32 1"]
        .map(|text| set(text, SizedSet::new(5, 1)).kind().label());
    assert_eq!(labels, ["sized1-n5-s1", "sized2-n5-s1"]);
}

/// These digests only record what version 2 is. If one changes, the version has to.
#[test]
fn version_2_never_changes() {
    let digest_of = |text| {
        let mut sum = 0_u64;
        for inputs in [
            set(text, InputKind::Edges(2)),
            set(text, SizedSet { version: 2, ..SizedSet::new(70_000, 1) }),
        ] {
            inputs.for_each_batch(0..inputs.count(), |first, batch| {
                sum = sum.wrapping_add(digest::of_operands(first, batch));
            });
        }
        format!("{:08X}", sum >> 32)
    };
    let texts = [
        "fp32 div e4m3fn _ 40400000",
        "fp32 mul fp32 0-7FFFFFFF",
        "tf32 sub tf32 1FC00-1FFFF",
        "bf16 fma bf16 _ _ 3F81",
        "fp32 hypot fp32 40400000",
        "fp32 rsqrt fp32 3F000000-40FFFFFF",
        "fp32 pow fp32 40400000",
        "i64 convert fp16 0-FFFFFFF",
        "fp64 convert i32 4000000000000000-41FFFFFFFFFFFFFF",
    ];
    let want = "E33A30E1 6D9D8BFA F0442C2B 81A27962 9E41D94B 38E9AACB 6EA8E351 ABFF4D81 10245639";
    assert_eq!(texts.map(digest_of).join(" "), want);
}
