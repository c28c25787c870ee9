//! `dot`: the exact path against MPFR, and the Hopper model against an H100.

use allbits_float::{
    Batch, Exact, Format, InputKind, Inputs, Job, MAX_TERMS, MatrixUnit, Op, Profile, Rules,
    Solver, Source, Values,
};
use allbits_gen::Oracle;

fn assert_sources_agree(batch: &Batch) {
    let job = batch.job();
    let (mut exact, mut mpfr) = (Values::new(job), Values::new(job));
    Exact::new(job).unwrap().evaluate(batch, &mut exact);
    Oracle::new(job).evaluate(batch, &mut mpfr);
    for index in 0..batch.len() {
        assert_eq!(exact.get(index), mpfr.get(index), "{job} of {:?}", batch.case_text(index));
    }
}

#[test]
fn the_exact_sum_agrees_with_mpfr() {
    let others = [Format::FP32, Format::E4M3FN, Format::E5M2FNUZ, Format::E2M1FN];
    for format in Format::CORE.into_iter().chain(others) {
        for (to, terms) in [(None, 16), (None, 1), (Some(format), 3)] {
            let job = Job::new(format, Op::Dot, to).unwrap().with_terms(terms).unwrap();
            let inputs = Inputs::new(job, InputKind::EDGES).unwrap();
            inputs.for_each_batch(0..8192, |_, batch| assert_sources_agree(batch));
        }
    }
}

#[test]
fn the_longest_sum_spans_the_whole_range() {
    let job = Job::new(Format::FP32, Op::Dot, None).unwrap();
    let job = job.with_arity(2 * MAX_TERMS + 1).unwrap();
    let mut batch = Batch::new(job);
    let mut operands = vec![0x7F7F_FFFF; job.arity()];
    batch.push(&operands);
    // The largest products cancel, and the smallest is left.
    operands[..MAX_TERMS / 2 - 1].fill(0xFF7F_FFFF);
    (operands[MAX_TERMS - 2], operands[MAX_TERMS - 1]) = (0, 1);
    (operands[2 * MAX_TERMS - 1], operands[2 * MAX_TERMS]) = (1, 0);
    batch.push(&operands);
    assert_sources_agree(&batch);
    assert!(job.with_arity(2 * MAX_TERMS + 3).is_err());
    assert!(job.with_arity(4).is_err() && job.with_arity(1).is_err());
}

/// The operands and results of `mma.sync` on an H100.
fn recorded(format: Format, name: &str) -> (Batch, Vec<u64>) {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/recordings/h100/mma");
    let file = std::fs::File::open(format!("{folder}/mma.{name}.txt.zst")).unwrap();
    let text = String::from_utf8(zstd::decode_all(file).unwrap()).unwrap();
    let mut batch = Batch::new(Job::new(format, Op::Dot, None).unwrap());
    let mut results = Vec::new();
    for line in text.lines() {
        let mut words: Vec<_> =
            line.split(' ').map(|word| Format::FP32.parse_hex(word).unwrap()).collect();
        results.push(words.pop().unwrap());
        if format == Format::TF32 {
            words[..16].iter_mut().for_each(|word| *word >>= 13);
        }
        batch.push(&words);
    }
    (batch, results)
}

#[test]
fn the_nvidia_profile_gives_all_9000_recorded_results() {
    let mut with_other_bits = [(24, 0), (26, 0)];
    for (format, name) in [(Format::FP16, "f16"), (Format::BF16, "bf16"), (Format::TF32, "tf32")] {
        let (batch, results) = recorded(format, name);
        assert_eq!(results.len(), 3000);
        assert_sources_agree(&batch);
        let differences = |answers: &allbits_float::Answers| {
            (0..results.len()).filter(|&index| answers.get(index).bits != results[index]).count()
        };
        let exact = Exact::new(batch.job()).unwrap();
        let nvidia = Rules::of(Profile::Nvidia);
        assert_eq!(differences(Solver::new(&exact, nvidia).solve(&batch)), 0, "{format}");

        let rounded_once = differences(Solver::new(&exact, Rules::default()).solve(&batch));
        assert!((500..1200).contains(&rounded_once), "{format}: {rounded_once}");
        for (kept_bits, wrong) in &mut with_other_bits {
            let hopper = MatrixUnit::hopper(batch.job()).unwrap();
            let model = MatrixUnit { kept_bits: *kept_bits, ..hopper };
            *wrong += differences(&model.answers(&batch, nvidia));
        }
    }
    assert!(with_other_bits.iter().all(|&(_, wrong)| wrong >= 200), "{with_other_bits:?}");
}

#[test]
fn blocks_chain_through_the_addend() {
    // The recordings are dot products of 64 terms, which an H100 computed with `wgmma`.
    for (format, name) in [(Format::FP16, "f16"), (Format::BF16, "bf16")] {
        let job = Job::new(format, Op::Dot, None).unwrap().with_arity(2 * 64 + 1).unwrap();
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/recordings/h100/mma");
        let file = std::fs::File::open(format!("{folder}/wgmma.k64.{name}.to_f32.txt.zst"));
        let text = String::from_utf8(zstd::decode_all(file.unwrap()).unwrap()).unwrap();
        let mut batch = Batch::new(job);
        let mut recorded = Vec::new();
        for line in text.lines() {
            let mut words: Vec<_> =
                line.split(' ').map(|word| u64::from_str_radix(word, 16).unwrap()).collect();
            recorded.push(words.pop().unwrap());
            batch.push(&words);
        }
        assert_eq!(recorded.len(), 682);
        let differences = |answers: &allbits_float::Answers| {
            (0..recorded.len()).filter(|&index| answers.get(index).bits != recorded[index]).count()
        };
        let exact = Exact::new(job).unwrap();
        let nvidia = Rules::of(Profile::Nvidia);
        assert_eq!(differences(Solver::new(&exact, nvidia).solve(&batch)), 0, "{format}");

        // The recording tells blocks of 16 terms from smaller blocks, and from no chaining at all.
        for block_terms in [8, 32, 64] {
            let model = MatrixUnit { block_terms, ..MatrixUnit::hopper(job).unwrap() };
            let wrong = differences(&model.answers(&batch, nvidia));
            assert!(wrong >= recorded.len() / 10, "{format}, {block_terms} terms: {wrong}");
        }
    }
}

#[test]
fn a_negative_sum_that_underflows_is_plus_zero_as_on_an_h100() {
    let job = Job::new(Format::TF32, Op::Dot, None).unwrap();
    let a = [0, 0x4F978, 0, 0, 0x0F978, 0x4CA3B, 0, 0];
    let b = [0, 0x0F934, 0, 0, 0x0F934, 0x0D176, 0, 0];
    let operands = [&a[..], &b, &[0x8000_0000]].concat();
    let exact = Exact::new(job).unwrap();
    assert_eq!(Solver::new(&exact, Rules::default()).answer(&operands).bits >> 31, 1);
    assert_eq!(Solver::new(&exact, Rules::of(Profile::Nvidia)).answer(&operands).bits, 0);
}
