//! Counts the cases in a user's own file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use allbits_float::{Batch, Rules, group_digits};
use allbits_vectors::cases::{CaseReader, Settings};
use allbits_vectors::lines::LineReader;
use anyhow::{Context, Result};

use super::counts::{Counter, CoverageCounts};
use crate::terminal::note;

/// Counts a file's cases, and also returns the counter for their job. Results and flags are
/// ignored.
pub fn count(path: &Path, settings: Settings, rules: Rules) -> Result<(Counter, CoverageCounts)> {
    let input: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin().lock())
    } else {
        Box::new(File::open(path)?)
    };
    let container = settings.container;
    let mut lines = LineReader::new(input)?.with_comments();
    let mut reader = CaseReader::new(settings);
    let mut more = true;
    // Only the lines tell how many terms a `dot` has.
    while more && reader.columns().is_none() {
        more = reader.read(&mut lines)?;
    }
    let job = reader.columns().context("it holds no case")?.job;
    let counter = Counter::new(job, rules)?;
    let mut counts = CoverageCounts::new(job);
    let mut classifier = counter.classifier();
    let mut part = Batch::new(job);
    loop {
        let cases = &mut reader.cases.operands;
        container.unpack(cases);
        for start in (0..cases.len()).step_by(Batch::LIMIT) {
            part.clear();
            part.extend_from(cases, start..cases.len().min(start + Batch::LIMIT));
            counts.add(&mut classifier, &part);
        }
        cases.clear();
        if !more {
            break;
        }
        more = reader.read(&mut lines)?;
    }
    reader.notes().iter().for_each(|text| note(format_args!("{text}")));
    if let Some(stated) = reader.stated_cases().filter(|&stated| stated != counts.cases) {
        let [held, stated] = [counts.cases, stated].map(group_digits);
        note(format_args!("The file holds {held} cases, but says that it has {stated}"));
    }
    drop(classifier);
    Ok((counter, counts))
}
