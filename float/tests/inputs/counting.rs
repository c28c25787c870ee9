//! Counting distinct cases.

use allbits_float::{DistinctCases, Format, InputKind, Inputs, Op};

use crate::job;

#[test]
fn a_count_is_exact_or_close_and_does_not_depend_on_how_it_is_split() {
    let inputs = Inputs::new(job(Format::FP16, Op::Add), InputKind::All).unwrap();
    let of = |indices| {
        let mut distinct = DistinctCases::default();
        inputs.for_each_batch(indices, |_, batch| distinct.add(batch));
        distinct
    };
    for cases in [1, 1000, 1 << 16, (1 << 16) + 1, 3_000_000] {
        let (whole, mut parts) = (of(0..cases), of(cases / 100..cases));
        parts.merge(of(0..cases / 2 + 1));
        assert_eq!((parts.count(), whole.is_exact()), (whole.count(), cases <= 1 << 16));
        let allowed = if whole.is_exact() { 0 } else { cases / 50 };
        assert!(whole.count().abs_diff(cases) <= allowed, "{} for {cases}", whole.count());
    }
}
