//! Sized sets keep their promises.

use std::collections::HashSet;

use allbits_float::{
    Error, Format, InputKind, Inputs, Job, Op, Selection, SizedSet, Span, digest, simd,
};

use crate::hard::every_job;
use crate::{cases, conversion, job};

const OPENING: u64 = 1 << 16;
const WHOLE: [Option<Span>; 3] = [None; 3];

fn sized(job: Job, cases: u64, seed: u64, spans: [Option<Span>; 3]) -> Inputs {
    Inputs::new(job, Selection { spans, ..SizedSet::new(cases, seed).into() }).unwrap()
}

/// A sized set with one case fewer than `cases`, or than the domain if that is smaller.
fn just_short_of(job: Job, cases: u64, spans: [Option<Span>; 3]) -> Inputs {
    sized(job, sized(job, cases, 1, spans).count() - 1, 1, spans)
}

fn texts(inputs: &Inputs, indices: std::ops::Range<u64>) -> Vec<Vec<String>> {
    let mut texts = Vec::new();
    inputs.for_each_batch(indices, |_, batch| {
        texts.extend((0..batch.len()).map(|index| batch.case_text(index)))
    });
    texts
}

fn requests() -> [(Job, [Option<Span>; 3]); 10] {
    let narrow = Some(Span { low: 0x1234, high: 0x7FFF0, gap: None });
    [
        (job(Format::FP16, Op::Add), WHOLE),
        (job(Format::BF16, Op::Fma), WHOLE),
        (job(Format::TF32, Op::Sqrt), WHOLE),
        (job(Format::E4M3FN, Op::Fma), WHOLE),
        (job(Format::FP32, Op::Pow), WHOLE),
        (job(Format::EF32, Op::Fma), [None, narrow, Some(Span::only(5))]),
        (conversion(Format::FP64, Format::BF16), WHOLE),
        (conversion(Format::I32, Format::FP16), WHOLE),
        (conversion(Format::DECIMAL, Format::E5M2), WHOLE),
        (job(Format::FP16, Op::Dot), WHOLE),
    ]
}

#[test]
fn a_shorter_set_is_the_start_of_a_longer_one() {
    for (job, spans) in requests() {
        let longest = sized(job, 1 << 18, 7, spans);
        for count in [1, 100, 4097, OPENING - 1, OPENING + 300] {
            let shorter = sized(job, count, 7, spans);
            let last = count.saturating_sub(400)..count;
            assert_eq!(shorter.count(), count);
            assert_eq!(texts(&shorter, last.clone()), texts(&longest, last), "{job} {count}");
        }
    }
}

#[test]
fn any_part_can_be_made_on_its_own_and_stays_in_its_span() {
    for (job, spans) in requests() {
        let inputs = just_short_of(job, 300_000_000, spans);
        let count = inputs.count();
        // Among these are the ends of the prefix and of the drawn cases.
        for start in [0, 4000, OPENING - 100, (1 << 22) - 100, count - 700] {
            let start = start.min(count - 700);
            let together = texts(&inputs, start..start + 700);
            for offset in [0, 1, 99, 100, 355, 356, 699] {
                let alone = inputs.case(start + offset);
                assert_eq!(alone.case_text(0), together[offset as usize], "{job} {start}");
                let is_within = |(bits, span): (u64, &Span)| span.contains(bits);
                assert!(alone.case(0).into_iter().zip(inputs.spans()).all(is_within), "{job}");
            }
        }
    }
}

#[test]
fn no_early_case_comes_twice() {
    for (job, spans) in requests() {
        let is_slow = job.op() == Op::Dot || job.format() == Format::DECIMAL;
        let count = if is_slow { 4096 } else { OPENING };
        let distinct: HashSet<_> =
            texts(&sized(job, count, 3, spans), 0..count).into_iter().collect();
        assert_eq!(distinct.len() as u64, count, "{job}");
    }
}

#[test]
fn in_a_small_domain_no_case_comes_twice() {
    let span = |low, high| Some(Span { low, high, gap: None });
    let requests = [
        (job(Format::E2M1FN, Op::Add), WHOLE, 256),
        (job(Format::E5M2, Op::Div), WHOLE, 1 << 16),
        (job(Format::TF32, Op::Sqrt), WHOLE, 1 << 19),
        (job(Format::E3M2FN, Op::Fma), WHOLE, 1 << 18),
        (job(Format::FP16, Op::Mul), [span(1, 1), span(7, 9), None], 3),
        (
            job(Format::FP32, Op::Fma),
            [span(5, 34), span(0, 104), span(1 << 30, (1 << 30) + 69)],
            220_500,
        ),
    ];
    for (job, spans, domain) in requests {
        let distinct: HashSet<_> =
            cases(&sized(job, domain - 1, 9, spans), 0..domain - 1).into_iter().collect();
        assert_eq!(distinct.len() as u64, domain - 1, "{job}");
        for count in [domain, domain + 1, SizedSet::MAX_CASES] {
            let all = sized(job, count, 9, spans);
            assert_eq!((all.kind(), all.count()), (InputKind::All, domain), "{job}");
        }
    }
}

#[test]
fn a_stream_has_every_case_and_goes_on() {
    let job = job(Format::E2M3FN, Op::Mul);
    let stream = Inputs::stream(job, SizedSet::new(SizedSet::MAX_CASES, 1)).unwrap();
    assert_eq!(cases(&stream, 0..100), cases(&sized(job, 100, 1, WHOLE), 0..100));
    assert_eq!(cases(&stream, 0..4096).into_iter().collect::<HashSet<_>>().len(), 4096);
    let last = cases(&stream, SizedSet::MAX_CASES - 5000..SizedSet::MAX_CASES);
    assert!(last.into_iter().collect::<HashSet<_>>().len() > 1000);
}

#[test]
fn another_seed_gives_other_cases() {
    let job = job(Format::BF16, Op::Fma);
    for indices in [0..1000, OPENING..OPENING + 1000] {
        let [one, other] = [1, 2].map(|seed| {
            HashSet::<_>::from_iter(cases(&sized(job, 1 << 20, seed, WHOLE), indices.clone()))
        });
        assert!(one.difference(&other).count() > 500);
    }
}

#[test]
fn every_job_has_a_sized_set() {
    // The functions of one family get the same cases.
    let is_apart = |job: &Job| job.op() <= Op::Exp || job.op() == Op::Pow || job.op() == Op::Dot;
    let usual = |job: &Job| {
        let to = job.to();
        job.op() == Op::Convert
            || to.layout().is_none()
            || [job.format(), Format::FP32, Format::E2M1FN].contains(&to)
    };
    for job in every_job().filter(is_apart).filter(usual) {
        if job.format() == Format::DECIMAL
            && ![Format::FP64, Format::E8M0, Format::U64].contains(&job.to())
        {
            continue;
        }
        let inputs = sized(job, 12, 1, WHOLE);
        assert_eq!(texts(&inputs, 0..12).into_iter().collect::<HashSet<_>>().len(), 12, "{job}");
        let fits = |case: &Vec<u64>| {
            case.iter().zip(job.operand_formats()).all(|(&bits, it)| bits <= it.mask())
        };
        assert!(cases(&inputs, 0..12).iter().all(fits), "{job}");
    }
}

#[test]
fn the_roots_closest_to_a_tie_come_early() {
    // From 1 to 4, a pattern's value in units of 2^-22, and its distance from the square of a tie.
    let distance = |bits: u64| {
        let value = ((bits & 0x3FF) | 0x400) << (12 + (bits - 0x3C00) / 0x400);
        let tie = value.isqrt() | 1;
        value.abs_diff(tie * tie)
    };
    let early = cases(&sized(job(Format::FP16, Op::Sqrt), 400, 1, WHOLE), 0..400);
    let closest: Vec<_> = (0x3C00..0x4400).filter(|&bits| distance(bits) < 32).collect();
    assert!(closest.len() >= 10 && closest.iter().all(|&bits| early.contains(&vec![bits])));
}

#[test]
fn a_size_or_version_out_of_range_is_refused() {
    let refusal = |size| Inputs::new(job(Format::FP32, Op::Fma), size).unwrap_err();
    assert_eq!(refusal(SizedSet::new(0, 1)), Error::CaseCount(0));
    assert_eq!(refusal(SizedSet::new(u64::MAX, 1)), Error::CaseCount(u64::MAX));
    assert_eq!(refusal(SizedSet { version: 3, ..SizedSet::new(5, 1) }), Error::EdgesVersion(3));
}

/// These digests only record what version 1 is. If one changes, the version has to.
#[test]
fn version_1_never_changes() {
    let more = [
        job(Format::FP16, Op::Div),
        job(Format::BF16, Op::Mul),
        job(Format::FP24, Op::Sub),
        job(Format::FP32, Op::Rsqrt),
        job(Format::FP32, Op::Recip),
        job(Format::FP32, Op::Rint),
        job(Format::TF32, Op::Hypot),
        job(Format::FP16, Op::Lt),
        conversion(Format::FP32, Format::I16),
        conversion(Format::FP32, Format::E8M0),
    ];
    let digest_of = |(job, spans): (Job, _)| {
        let size = SizedSet {
            version: 1,
            ..SizedSet::new(just_short_of(job, 100_000_000, spans).count(), 1)
        };
        let inputs = Inputs::new(job, Selection { spans, ..size.into() }).unwrap();
        let mut sum = 0_u64;
        let first = if job.format() == Format::DECIMAL { 6000 } else { OPENING + 4096 };
        for indices in [0..first.min(inputs.count()), inputs.count() - 4096..inputs.count()] {
            inputs.for_each_batch(indices, |first, batch| {
                sum = sum.wrapping_add(digest::of_operands(first, batch));
            });
        }
        format!("{:08X}", sum >> 32)
    };
    let all = requests().into_iter().chain(more.map(|job| (job, WHOLE)));
    let digests: Vec<_> = all.map(digest_of).collect();
    let want = "EE969867 66CFD89D 9FA516D0 68103720 5A1B8D02 4EF1A745 6018CED9 \
        B6A4F036 B5FAED39 B1B4593B F250D79F FB7152B2 45BD962B EF9EF7E7 \
        18EF8D4E A2C92BA9 C4AF38A9 D30DC488 A416E276 A75A570F";
    assert_eq!(digests.join(" "), want, "on {}", simd::instruction_set());
}
