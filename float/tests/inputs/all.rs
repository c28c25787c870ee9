//! Enumeration and narrowing.

use allbits_float::{Error, Format, InputKind, Inputs, Op, Selection, Span};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{cases, conversion, job};

fn span(longest: u64) -> impl Strategy<Value = Span> {
    (0..60_000_u64, prop_oneof![Just(0), 0..longest]).prop_map(|(low, more)| Span {
        low,
        high: low + more,
        gap: None,
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn cases_count_upward_with_the_first_operand_slowest(a in span(3), b in span(900), c in span(5000), place in 0.0..1.0) {
        let selection = Selection { kind: Some(InputKind::All), spans: [a, b, c].map(Some) };
        let inputs = Inputs::new(job(Format::FP16, Op::Fma), selection).unwrap();
        let start = (place * inputs.count() as f64) as u64;
        let nested = (a.low..=a.high).flat_map(|a| (b.low..=b.high).flat_map(move |b| (c.low..=c.high).map(move |c| [a, b, c])));
        let expected: Vec<_> = nested.skip(start as usize).take(12_000).map(Vec::from).collect();
        prop_assert!(cases(&inputs, start..inputs.count().min(start + 12_000)) == expected);
    }
}

#[test]
fn the_default_is_all_up_to_2_to_the_32_after_narrowing() {
    let coverage = |format, op, spans| {
        Inputs::new(job(format, op), Selection { kind: None, spans }).unwrap().coverage()
    };
    assert_eq!(coverage(Format::FP16, Op::Add, [None; 3]), "all 4,294,967,296");
    assert_eq!(
        coverage(Format::FP16, Op::Fma, [None, None, Some(Span::only(1))]),
        "4,294,967,296 of 2^48"
    );
    let default = Inputs::new(job(Format::EF32, Op::Add), Selection::default()).unwrap();
    assert_eq!(default.kind(), InputKind::EDGES);
}

#[test]
fn impossible_requests_are_refused() {
    let refusal =
        |job, kind, spans| Inputs::new(job, Selection { kind: Some(kind), spans }).unwrap_err();
    let sum = job(Format::FP16, Op::Add);
    let all = InputKind::All;
    assert!(matches!(
        refusal(sum, all, [None, None, Some(Span::only(0))]),
        Error::OperandCount { .. }
    ));
    assert!(matches!(
        refusal(sum, all, [Some(Span { low: 2, high: 1, gap: None }), None, None]),
        Error::BackwardRange(_)
    ));
    assert!(matches!(
        refusal(sum, all, [Some(Span::only(0x1_0000)), None, None]),
        Error::TooWide { .. }
    ));
    assert_eq!(refusal(sum, InputKind::Edges(3), [None; 3]), Error::EdgesVersion(3));
    assert_eq!(refusal(job(Format::FP32, Op::Add), all, [None; 3]), Error::DomainTooLarge);
    assert_eq!(
        refusal(conversion(Format::DECIMAL, Format::FP16), all, [None; 3]),
        Error::DecimalDomain
    );
}
