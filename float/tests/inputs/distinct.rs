//! Version 2 of `edges` has the cases of version 1, and none twice.

use allbits_float::{InputKind, Inputs, SizedSet, digest::hash};

use crate::{cases, set};

/// A hash of each case, in order of size.
fn hashes(inputs: &Inputs) -> Vec<u64> {
    let mut hashes = Vec::new();
    inputs.for_each_batch(0..inputs.count(), |_, batch| {
        hashes.extend((0..batch.len()).map(|index| {
            let letters = batch.texts().get(index).into_iter().flat_map(|text| text.bytes());
            let patterns = batch.columns().iter().map(|column| column.get(index));
            patterns.chain(letters.map(u64::from)).fold(0, hash)
        }));
    });
    hashes.sort_unstable();
    hashes
}

#[track_caller]
fn distinct_hashes(text: &str) -> Vec<u64> {
    let inputs = set(text, InputKind::EDGES);
    let hashes = hashes(&inputs);
    assert_eq!((inputs.kind(), hashes.len() as u64), (InputKind::EDGES, inputs.count()), "{text}");
    assert_eq!(hashes.windows(2).filter(|pair| pair[0] == pair[1]).count(), 0, "repeats in {text}");
    hashes
}

#[test]
fn it_has_each_case_of_version_1_once() {
    for text in [
        "fp16 add fp16",
        "fp32 div fp32",
        "bf16 fma bf16",
        "e4m3fn fma e4m3fn",
        "fp24 sqrt fp24",
        "fp16 dot fp32",
        "fp32 convert bf16",
        "fp64 convert e4m3fn",
        "decimal convert e5m2",
    ] {
        let new = distinct_hashes(text);
        let old = hashes(&set(text, InputKind::Edges(1)));
        let mut rest = new.iter().peekable();
        let is_lost = |case: &&u64| {
            while rest.next_if(|new| new < case).is_some() {}
            rest.peek() != Some(case)
        };
        assert_eq!(old.iter().filter(is_lost).count(), 0, "lost from {text}");
    }
}

#[test]
fn no_case_comes_twice_where_ties_crowd_or_operands_are_narrowed() {
    for text in [
        "i64 convert bf16",
        "fp32 convert i8",
        "fp32 convert e8m0",
        "fp32 rint fp32",
        "fp24 convert pxr24",
        "fp64 convert fp16 3FF0000000000001-4000000000000000",
        "decimal convert i8",
        "decimal convert ieee-8-3",
        "fp32 mul fp32 _ 40400000",
        "fp32 fma fp32 3F800000-3F8000FF 0-7FFFFFFF 1",
        "bf16 pow bf16 0-7FFF",
        // The set is most of this domain.
        "fp16 add fp16 3C00-3C1B",
    ] {
        distinct_hashes(text);
    }
}

#[test]
fn a_part_is_the_same_on_any_thread_and_after_another_set_was_made() {
    let [inputs, other] =
        ["fp16 mul fp16", "fp32 convert fp16"].map(|text| set(text, InputKind::EDGES));
    let part = inputs.count() - 300_000..inputs.count() - 290_000;
    let together = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| cases(&inputs, part.clone()))).map(|it| it.join().unwrap())
    });
    other.case(other.count() - 1);
    let again = cases(&inputs, part.clone());
    let alone = set("fp16 mul fp16", InputKind::EDGES);
    assert!(together.iter().all(|it| *it == again) && cases(&alone, part) == again);
}

#[test]
fn a_range_in_two_parts_has_no_case_twice_and_none_between_them() {
    for text in [
        "fp16 mul fp16 0-4800,8000-C800 0-4800,8000-C800",
        "fp32 div fp32 0-41000000,80000000-C1000000 40400000",
        "fp32 fma fp32 0-3F800000,80000000-80000100 0-41000000,80000000-C1000000",
        "fp32 sqrt fp32 0-41000000,80000000-C1000000",
        "fp32 convert bf16 0-41000001,80000000-C0FFFFFF",
        "i32 convert fp16 0-7000000,F0000000-FFFFFFFF",
    ] {
        distinct_hashes(text);
        for kind in
            [InputKind::EDGES, InputKind::Edges(1), InputKind::Sized(SizedSet::new(200_000, 1))]
        {
            let inputs = set(text, kind);
            inputs.for_each_batch(0..inputs.count(), |_, batch| {
                for (column, span) in batch.columns().iter().zip(inputs.spans()) {
                    assert!(
                        (0..batch.len()).all(|at| span.contains(column.get(at))),
                        "{text} {kind:?}"
                    );
                }
            });
        }
    }
}
