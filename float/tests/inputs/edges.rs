//! `edges` holds what it promises.

use std::collections::HashSet;

use allbits_float::{
    Exact, Flags, Format, InputKind, Inputs, Job, Op, Round, Rules, Selection, Solver, Span,
    Tininess, digest,
};

use crate::{cases, conversion, job};

const AIMED: u64 = 1 << 20;

fn edges(job: Job) -> Inputs {
    Inputs::new(job, InputKind::EDGES).unwrap()
}

/// How many of the cases get different answers under the two sets of rules.
fn disputed(inputs: &Inputs, indices: std::ops::Range<u64>, one: Rules, other: Rules) -> u64 {
    let exact = Exact::new(inputs.job()).unwrap();
    let mut one = Solver::new(&exact, one);
    let mut other = Solver::new(&exact, other);
    let mut count = 0;
    inputs.for_each_batch(indices, |_, batch| {
        let (one, other) = (one.solve(batch), other.solve(batch));
        count +=
            (0..batch.len()).filter(|&index| one.get(index) != other.get(index)).count() as u64;
    });
    count
}

#[test]
fn every_pattern_stands_in_every_position() {
    for job in [job(Format::FP16, Op::Fma), job(Format::TF32, Op::Div)] {
        let inputs = edges(job);
        let mut seen = vec![vec![0_u32; 1 << job.format().bits()]; job.arity()];
        inputs.for_each_batch(0..inputs.count(), |_, batch| {
            for (counts, column) in seen.iter_mut().zip(batch.columns()) {
                column.narrow().iter().for_each(|&bits| counts[bits as usize] += 1);
            }
        });
        assert!(seen.iter().flatten().all(|&count| count >= 8), "{job}");
    }
}

#[test]
fn any_case_can_be_made_on_its_own_and_stays_in_its_span() {
    let narrow = Some(Span { low: 0x1234, high: 0x7FFF0, gap: None });
    let requests = [
        (job(Format::EF32, Op::Fma), [None, narrow, Some(Span::only(5))]),
        (job(Format::FP32, Op::Mul), [narrow, None, None]),
        (job(Format::FP24, Op::Sqrt), [None; 3]),
        (
            conversion(Format::FP64, Format::BF16),
            [Some(Span { low: 1 << 60, high: 1 << 62, gap: None }), None, None],
        ),
        (conversion(Format::I64, Format::FP16), [None; 3]),
        (conversion(Format::DECIMAL, Format::E5M2), [None; 3]),
    ];
    for (job, spans) in requests {
        let inputs = Inputs::new(job, Selection { kind: Some(InputKind::EDGES), spans }).unwrap();
        assert_eq!(inputs.kind(), InputKind::EDGES);
        inputs.for_each_batch(0..inputs.count(), |first, batch| {
            let index = digest::hash(first, 1) as usize % batch.len();
            assert_eq!(
                inputs.case(first + index as u64).case_text(0),
                batch.case_text(index),
                "{job}"
            );
            assert!(
                batch
                    .case(index)
                    .into_iter()
                    .zip(inputs.spans())
                    .all(|(bits, span)| span.contains(bits)),
                "{job}"
            );
        });
    }
}

#[test]
fn every_job_has_edges() {
    let odd_layouts = [(2, 1), (2, 23), (8, 1), (3, 12)]
        .map(|(exponent, fraction)| Format::ieee(exponent, fraction));
    let formats: Vec<_> = Format::TABLE
        .iter()
        .map(|row| row.format)
        .filter(|format| !matches!(format.bits(), 19 | 20))
        .chain(odd_layouts)
        .collect();
    let ops = [Op::Add, Op::Mul, Op::Div, Op::Fma, Op::Sqrt, Op::Rint, Op::Pow, Op::Convert];
    let mut made = 0;
    for (&format, &to) in
        formats.iter().flat_map(|format| formats.iter().map(move |to| (format, to)))
    {
        let usual =
            |op| op == Op::Convert || to == format || to == Format::FP32 || to == Format::E2M1FN;
        for job in ops
            .into_iter()
            .filter(|&op| usual(op))
            .filter_map(|op| Job::new(format, op, Some(to)).ok())
        {
            // The last cases of version 2 take a pass over all its candidates, so a sample does.
            let is_sampled = digest::hash(made, 0).is_multiple_of(16);
            made += 1;
            let [old, new] =
                [InputKind::Edges(1), InputKind::EDGES].map(|kind| Inputs::new(job, kind).unwrap());
            for inputs in [old].into_iter().chain(is_sampled.then_some(new)) {
                let last = cases(&inputs, inputs.count().saturating_sub(500)..inputs.count());
                assert!(last.iter().flatten().all(|&bits| bits <= format.mask()), "{job}");
            }
        }
    }
}

#[test]
fn aimed_cases_reach_ties_and_both_thresholds() {
    let nearest = Rules::default();
    for format in Format::CORE {
        for op in [Op::Add, Op::Mul, Op::Div, Op::Fma] {
            let inputs = Inputs::new(job(format, op), InputKind::Edges(1)).unwrap();
            let aimed = inputs.count() - AIMED..inputs.count();
            let ties = disputed(
                &inputs,
                aimed.clone(),
                nearest.rounding(Round::Rna),
                nearest.rounding(Round::Rnz),
            );
            // A quotient is a tie only where it is subnormal.
            assert!(
                ties > if op == Op::Div { 1000 } else { AIMED / 20 },
                "{format} {op}: {ties} ties"
            );

            let upward = nearest.rounding(Round::Rup);
            let barely_tiny = disputed(
                &inputs,
                aimed.clone(),
                upward,
                Rules { tininess: Tininess::Before, ..upward },
            );
            // Small sums are exact, and no quotient comes that close to a power of two.
            assert!(
                barely_tiny > 1000 || matches!(op, Op::Add | Op::Div),
                "{format} {op}: {barely_tiny} barely tiny"
            );

            let exact = Exact::new(inputs.job()).unwrap();
            let mut barely_over = 0;
            let [mut up, mut down] =
                [upward, nearest.rounding(Round::Rdn)].map(|rules| Solver::new(&exact, rules));
            inputs.for_each_batch(aimed, |_, batch| {
                let (up, down) = (up.solve(batch), down.solve(batch));
                barely_over += (0..batch.len())
                    .filter(|&index| (up.marks[index] ^ down.marks[index]) & Flags::OVERFLOW.0 != 0)
                    .count();
            });
            assert!(
                barely_over > 1000 || op == Op::Div,
                "{format} {op}: {barely_over} barely over"
            );
        }
    }
}

/// The share of a conversion's edges on which going through `via` first gives another result.
fn double_rounding_rate(from: Format, via: Format, to: Format) -> f64 {
    let [direct, first, second] = [(from, to), (from, via), (via, to)]
        .map(|(from, to)| Exact::new(conversion(from, to)).unwrap());
    let [mut direct, mut first, mut second] =
        [&direct, &first, &second].map(|exact| Solver::new(exact, Rules::default()));
    let inputs = edges(conversion(from, to));
    let sample = (0..inputs.count()).step_by(101).map(|index| inputs.case(index).case(0));
    let wrong = sample
        .filter(|case| direct.answer(case).bits != second.answer(&[first.answer(case).bits]).bits)
        .count();
    101.0 * wrong as f64 / inputs.count() as f64
}

#[test]
fn wide_sources_expose_double_rounding() {
    let rate = double_rounding_rate(Format::FP64, Format::FP32, Format::FP16);
    assert!(rate > 0.28, "{rate}");
    let rate = double_rounding_rate(Format::I64, Format::FP32, Format::BF16);
    assert!(rate > 0.1, "{rate}");
    assert!(double_rounding_rate(Format::U64, Format::FP64, Format::BF16) > 0.001);
}

#[test]
fn doubles_include_each_tie_each_sticky_bit_and_each_payload_bit() {
    let inputs = edges(conversion(Format::FP64, Format::E5M2));
    let doubles: HashSet<u64> = cases(&inputs, 0..inputs.count()).into_iter().flatten().collect();
    let value = |bits| allbits_float::Value::of(Format::E5M2, bits).to_f64();
    let ties = (0..0x7B).map(|bits| (value(bits) + value(bits + 1)) / 2.0).chain([61440.0]);
    for tie in ties.flat_map(|tie| [tie, -tie]).map(f64::to_bits) {
        assert!(
            doubles.contains(&tie)
                && (0..49).all(|bit| doubles.contains(&(tie + (1 << bit)))
                    && doubles.contains(&(tie - (1 << bit))))
        );
    }
    assert!((0..52).all(|bit| doubles.contains(&(f64::INFINITY.to_bits() | 1 << bit))));
}

#[test]
fn decimal_texts_are_numbers_at_and_beside_the_ties() {
    let inputs = edges(conversion(Format::DECIMAL, Format::E4M3FN));
    let mut texts = HashSet::new();
    inputs.for_each_batch(0..inputs.count(), |_, batch| texts.extend(batch.texts().to_vec()));
    assert!(texts.iter().all(|text| text.parse::<f64>().is_ok()));
    for text in [
        "1.0625e0",
        "1.06e0",
        "1.07e0",
        "1.0625000000000000001e0",
        "-1.0624999999999999999e0",
        "4.64e2",
        "9.765625e-4",
    ] {
        assert!(texts.contains(text), "{text}");
    }
}

/// The size of some sets, and a hash of their cases in order.
fn fingerprints(version: u32) -> [(u64, u64); 12] {
    let jobs = [
        job(Format::BF16, Op::Add),
        job(Format::FP16, Op::Mul),
        job(Format::FP16, Op::Div),
        job(Format::BF16, Op::Fma),
        job(Format::FP24, Op::Sqrt),
        job(Format::FP32, Op::Pow),
        job(Format::FP32, Op::Rint),
        job(Format::FP16, Op::Dot),
        conversion(Format::FP64, Format::E4M3FN),
        conversion(Format::I64, Format::BF16),
        conversion(Format::FP32, Format::U8),
        conversion(Format::DECIMAL, Format::E3M2FN),
    ];
    jobs.map(|job| {
        let inputs = Inputs::new(job, InputKind::Edges(version)).unwrap();
        let mut fingerprint = 0;
        inputs.for_each_batch(0..inputs.count(), |_, batch| {
            for index in 0..batch.len() {
                let text = batch
                    .texts()
                    .get(index)
                    .into_iter()
                    .flat_map(|text| text.bytes().map(u64::from));
                fingerprint = batch
                    .columns()
                    .iter()
                    .map(|column| column.get(index))
                    .chain(text)
                    .fold(fingerprint, digest::hash);
            }
        });
        (inputs.count(), fingerprint >> 32)
    })
}

/// These change only with a new version, since files and digests depend on the cases.
#[test]
fn version_1_is_frozen() {
    let published = [
        (2623744, 1588740661),
        (2623744, 4090604085),
        (2623744, 317901665),
        (2732032, 868515603),
        (1063936, 2040399931),
        (2132224, 125088792),
        (208306, 955729440),
        (65536, 315541054),
        (861184, 1109998987),
        (1678628, 2870384149),
        (57906, 805968131),
        (2730, 437193555),
    ];
    assert_eq!(fingerprints(1), published);
}

#[test]
fn version_2_is_frozen() {
    let published = [
        (2689136, 695655118),
        (3082352, 2785021347),
        (3082352, 1166002823),
        (3452908, 58179071),
        (1457187, 1290633497),
        (2852976, 2060675628),
        (123365, 2752445831),
        (81920, 206119994),
        (926711, 3613937235),
        (896916, 3883322435),
        (67908, 905466149),
        (2787, 2480912731),
    ];
    assert_eq!(fingerprints(2), published);
}
