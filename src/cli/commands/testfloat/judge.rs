//! Which results `testfloat_ver` accepts, and why those that it does not are wrong.

use std::ops::Range;

use allbits_float::{
    Acceptance, Batch, Flags, Format, Latitude, NanMatch, Patterns, Rules, Source, group_digits,
};
use allbits_runners::foreign::Outcomes;
use allbits_runners::{Probe, diagnose};
use anyhow::Result;

use super::arguments::Arguments;
use super::complete::SeenCases;
use super::function::{Answerer, Function};
use super::notation;
use crate::cli::exit::say;
use crate::cli::runner::Terminal;

/// The diagnosis sees so many of the first cases, and then batches that have an error.
const FIRST_KEPT: usize = 4 * Batch::LIMIT;
const MOST_KEPT: usize = 128 * Batch::LIMIT;

pub struct Judge<'a> {
    pub title: String,
    pub cases: u64,
    pub errors: u64,
    pub seen: SeenCases,
    /// Errors only in that the flags are those of the plain operation.
    with_plain_flags: u64,
    /// Errors among the kept cases.
    kept_errors: u64,
    arguments: &'a Arguments,
    rules: Rules,
    acceptance: Acceptance,
    answerer: Answerer<'a>,
    batch: Batch,
    results: Patterns,
    /// Cases for the diagnosis, with the outcomes that the plain operation would have had.
    kept: (Batch, Outcomes),
}

impl<'a> Judge<'a> {
    pub fn new(function: &Function, source: &'a dyn Source, arguments: &'a Arguments) -> Self {
        let (job, Arguments { rules, exact, .. }) = (function.job, arguments);
        let latitude = Latitude {
            open_results: !arguments.check_nans && job.to().layout().is_some(),
            optional_invalid: false,
            extreme_integers: !arguments.check_invalid_integers,
            ..Latitude::new(*rules, NanMatch::new(arguments.check_nans, false))
        };
        Self {
            title: notation::title(function, *rules, *exact),
            cases: 0,
            errors: 0,
            seen: SeenCases::new(job),
            with_plain_flags: 0,
            kept_errors: 0,
            arguments,
            rules: function.rules(*rules),
            acceptance: Acceptance::new(job, function.rules(*rules), latitude),
            results: Patterns::new(job.to()),
            answerer: Answerer::new(function, source, *rules, *exact),
            batch: Batch::new(job),
            kept: (Batch::new(job), Outcomes::new(job.to())),
        }
    }

    /// Whether it has found as many errors as were asked for.
    pub fn is_done(&self) -> bool {
        self.errors > 0 && self.errors == self.arguments.most_errors
    }

    /// Counts cases until it is done, and prints those that are wrong.
    pub fn take(&mut self, (operands, got): (&Batch, &Outcomes)) -> Result<()> {
        let count = got.results.len();
        for start in (0..count).step_by(Batch::LIMIT) {
            if !self.is_done() {
                self.take_batch(operands, got, start..count.min(start + Batch::LIMIT))?;
            }
        }
        Ok(())
    }

    fn take_batch(&mut self, operands: &Batch, got: &Outcomes, part: Range<usize>) -> Result<()> {
        let Self { batch, results, arguments, kept: (kept, outcomes), .. } = self;
        batch.clear();
        batch.extend_from(operands, part.clone());
        let (job, start, earlier_errors) = (batch.job(), kept.len(), self.errors);
        let (want, plain_marks) = self.answerer.answer(batch);
        self.seen.add(batch);
        results.resize(0);
        results.extend_from(&got.results, part.clone());
        let (flags, mut lines, mut end) = (&got.flags[part], Vec::new(), batch.len());
        let verdicts = self.acceptance.check_all(batch, want, results, Some(flags));
        let has_error = verdicts.iter().fold(0, |any, verdict| any | verdict) != 0;
        for index in (0..if has_error { end } else { 0 }).filter(|&index| verdicts[index] != 0) {
            let (want, got) = (want.get(index), (results.get(index), Flags(flags[index])));
            if verdicts[index] == Acceptance::WRONG_FLAGS {
                self.with_plain_flags += u64::from(got.1.0 == plain_marks[index] & Flags::ALL.0);
            }
            if self.errors == 0 {
                lines.push(format!("Errors found in {}:", self.title));
            }
            lines.push(notation::error(job, &batch.case(index), got, (want.bits, want.flags)));
            self.errors += 1;
            if self.errors == arguments.most_errors {
                end = index + 1;
                break;
            }
        }
        self.cases += end as u64;
        if start < if lines.is_empty() { FIRST_KEPT } else { MOST_KEPT } {
            kept.extend_from(batch, 0..end);
            // The diagnosis does not know what TestFloat allows, so it sees those results as right.
            for (index, verdict) in verdicts[..end].iter().enumerate() {
                let is_right = verdict & Acceptance::WRONG_RESULT == 0;
                outcomes.results.push(if is_right { &want.results } else { &*results }.get(index));
            }
            self.kept_errors += self.errors - earlier_errors;
            // The diagnosis is not shown a flag in which the two differ.
            let marks = flags[..end].iter().zip(&want.marks).zip(plain_marks);
            let plain = marks.map(|((got, own), plain)| got ^ ((got ^ plain) & (own ^ plain)));
            outcomes.flags.extend(plain);
        }
        if lines.is_empty() { Ok(()) } else { say(lines.join("\n")) }
    }

    /// What the errors have in common, in lines for a person.
    pub fn diagnosis(&self) -> Result<Vec<String>> {
        let (operands, Outcomes { results, flags }) = &self.kept;
        let job = operands.job();
        let plain = Probe::new("", &self.title, job, self.rules);
        let probe = Probe { flags: true, nan_bits: self.arguments.check_nans, ..plain };
        let mut check = diagnose(&probe, operands, (results, flags), &Terminal::quiet())?;
        // Other options would not mend an error that the diagnosis does not count as one.
        check.passes_with.take_if(|_| check.mismatches < self.kept_errors);
        // Options without a profile mean `ieee`, which is not the default here.
        let is_ieee = |options: &&mut String| !options.contains("--profile");
        check.passes_with.iter_mut().filter(is_ieee).for_each(|it| *it += " --profile ieee");
        let mut lines = Vec::new();
        if self.with_plain_flags > 0 {
            let other = if job.to() == Format::Boolean { job.op().name() } else { "-exact" };
            let count = group_digits(self.with_plain_flags);
            lines.push(format!("Of the errors, {count} have the right flags for {other}."));
        }
        if check.mismatches > 0 {
            let hint = if self.is_done() { " (-errors 0 gives a surer cause)" } else { "" };
            lines
                .push(format!("Why, from {} of the errors{hint}:", group_digits(check.mismatches)));
            lines.extend(check.explanation().into_iter().map(|line| format!("  {line}")));
        }
        Ok(lines)
    }
}
