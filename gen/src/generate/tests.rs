//! Planted faults, which only this crate can put in a generator.

use std::path::Path;

use allbits_float::{Exact, Format, InputKind, Op, Selection, Span};

use super::*;
use crate::{OutputFile, WriteOptions, WriteSummary};

/// The exact path, but one step off wherever the second operand is in a range.
struct Faulty(Exact, Range<u64>);

impl Source for Faulty {
    fn job(&self) -> Job {
        self.0.job()
    }

    fn evaluate(&self, batch: &Batch, values: &mut Values) {
        self.0.evaluate(batch, values);
        for index in
            (0..batch.len()).filter(|&index| self.1.contains(&batch.columns()[1].get(index)))
        {
            values.set(index, values.get(index) ^ 1);
        }
    }
}

fn products() -> Generator {
    let spans = [Some(Span { low: 0x3C00, high: 0x3C1F, gap: None }), None, None];
    let job = Job::new(Format::FP16, Op::Mul, None).unwrap();
    Generator::new(
        Inputs::new(job, Selection { kind: Some(InputKind::All), spans }).unwrap(),
        Content::Values,
    )
}

fn published_products() -> Generator {
    let generator = Generator { published: Some(Vec::new()), ..products() };
    Generator { published: Some(vec![generator.block(0..1 << 21).unwrap().digest]), ..generator }
}

fn make_faulty(generator: &mut Generator, wrong: Range<u64>) {
    generator.source = Box::new(Faulty(Exact::new(generator.source.job()).unwrap(), wrong));
}

/// Writes a set, but stops as on a full disk when fewer than `stop_below` cases are left.
fn write(
    generator: &Generator,
    folder: &Path,
    stop_below: u64,
) -> Result<WriteSummary, GenerateError> {
    OutputFile::whole(generator, folder).write(WriteOptions::default(), |left| {
        let problem = std::io::Error::other("stopped").into();
        let stop = allbits_vectors::Error { path: folder.to_owned(), problem };
        if left < stop_below { Err(stop.into()) } else { Ok(()) }
    })
}

fn refusal(mut generator: Generator, wrong: Range<u64>) -> GenerateError {
    make_faulty(&mut generator, wrong);
    let folder = tempfile::tempdir().unwrap();
    let error = write(&generator, folder.path(), 0).unwrap_err();
    assert_eq!(folder.path().read_dir().unwrap().count(), 0, "nothing is left behind");
    error
}

#[test]
fn mpfr_catches_a_fast_path_that_is_often_wrong() {
    assert!(matches!(refusal(products(), 0x3000..0x4000), GenerateError::Disagreement { .. }));
}

#[test]
fn a_published_digest_catches_one_that_is_seldom_wrong() {
    let generator = published_products();
    let folder = tempfile::tempdir().unwrap();
    write(&generator, folder.path(), 0).unwrap();
    assert!(matches!(
        refusal(generator, 0x3456..0x3457),
        GenerateError::NotAsPublished { first: 0, .. }
    ));
}

/// How many cases `second` takes over from `first`, which stops after one of its two blocks.
fn resumed_cases(first: &Generator, second: &Generator) -> Option<u64> {
    let folder = tempfile::tempdir().unwrap();
    write(first, folder.path(), 1 << 21).unwrap_err();
    assert_eq!(folder.path().read_dir().unwrap().count(), 1, "a block is left");
    write(second, folder.path(), 0).unwrap().resumed_cases
}

#[test]
fn a_block_that_this_build_would_not_make_is_not_resumed() {
    let mut faulty = products();
    make_faulty(&mut faulty, 0x3456..0x3457);
    assert_eq!(resumed_cases(&products(), &products()), Some(1 << 20));
    assert_eq!(resumed_cases(&faulty, &products()), Some(0));
}

#[test]
fn nor_is_one_that_its_published_digest_has_not_checked_yet() {
    assert_eq!(resumed_cases(&published_products(), &published_products()), Some(0));
}

#[test]
fn the_header_counts_the_cases_that_mpfr_checks() {
    let generator = products();
    let inputs = &generator.header.inputs;
    let mut values = Values::new(generator.source.job());
    let mut sample = MpfrSample::new(inputs);
    inputs.for_each_batch(0..inputs.count(), |first, batch| {
        generator.source.evaluate(batch, &mut values);
        sample.take_from(first, batch, &values);
    });
    assert_eq!(sample.batch.len() as u64, generator.header.derivation.mpfr_cases);
}
