//! The cases in a user's own file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use allbits_float::{Batch, Format, Job};
use allbits_vectors::export::Container;
use allbits_vectors::lines::LineReader;
use allbits_vectors::operands::Cases;
use anyhow::{Context, Result, ensure};

use super::census::{Census, Counter};

/// The census of a file's lines. Their results and flags are not judged.
pub fn count(path: &Path, container: Container, counter: &Counter) -> Result<Census> {
    let input: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin().lock())
    } else {
        Box::new(File::open(path)?)
    };
    let (job, mut reader) = (counter.job(), LineReader::new(input)?);
    let (mut census, mut classifier) = (Census::new(job), counter.classifier());
    let mut started = None::<Cases>;
    let mut take = |fields: &[&str]| {
        let most = job.arity() + 2;
        ensure!(
            (job.arity()..=most).contains(&fields.len()),
            "{} field(s), where {job} has {} operand(s), a result and flags",
            fields.len(),
            job.arity()
        );
        let (operands, answer) = fields.split_at(job.arity());
        let cases = match &mut started {
            Some(cases) => cases.push(operands).map(|()| cases)?,
            empty => empty.insert(Cases::starting_with(job, container, operands)?),
        };
        // A header adds no case.
        if !cases.batch.is_empty() {
            check_answer(job, container, answer)?;
        }
        if cases.batch.len() == Batch::LIMIT {
            census.add(&mut classifier, &cases.batch);
            cases.batch.clear();
        }
        anyhow::Ok(())
    };
    while reader.read(|number, fields| take(fields).with_context(|| format!("line {number}")))? {}
    if let Some(cases) = started.filter(|cases| !cases.batch.is_empty()) {
        census.add(&mut classifier, &cases.batch);
    }
    ensure!(census.cases > 0, "it holds no case");
    Ok(census)
}

/// Keeps the lines of another job from passing for this one's.
fn check_answer(job: Job, container: Container, answer: &[&str]) -> Result<()> {
    let result = container.word(job.to());
    for (field, format) in answer.iter().zip([result, Format::U8]) {
        format.parse_hex(field)?;
        let digits = format.hex_digits();
        ensure!(
            field.len() >= digits,
            "{field:?} stands where {job} has {digits} digits: are these lines of another job?"
        );
    }
    Ok(())
}
