//! Which results `testfloat_ver` accepts, and why those that it does not are wrong.

use std::ops::Range;

use allbits_float::{
    Answer, Answers, Batch, Flags, Format, Job, Patterns, Rules, Source, group_digits,
};
use allbits_runners::foreign::Outcomes;
use allbits_runners::{Probe, diagnose};
use anyhow::Result;

use super::arguments::Arguments;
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
    /// Errors only in that the flags are those of the plain operation.
    with_plain_flags: u64,
    /// Errors in which a signalling NaN stands where any quiet one would do.
    signalling: u64,
    /// Errors among the kept cases.
    kept_errors: u64,
    arguments: &'a Arguments,
    rules: Rules,
    answerer: Answerer<'a>,
    batch: Batch,
    /// Cases for the diagnosis, with the outcomes that the plain operation would have had.
    kept: (Batch, Outcomes),
}

impl<'a> Judge<'a> {
    pub fn new(function: &Function, source: &'a dyn Source, arguments: &'a Arguments) -> Self {
        let (job, Arguments { rules, exact, .. }) = (function.job, arguments);
        Self {
            title: notation::title(function, *rules, *exact),
            cases: 0,
            errors: 0,
            with_plain_flags: 0,
            signalling: 0,
            kept_errors: 0,
            arguments,
            rules: function.rules(*rules),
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
        let Self { batch, arguments, kept: (kept, outcomes), .. } = self;
        batch.clear();
        batch.extend_from(operands, part.clone());
        let (job, start, earlier_errors) = (batch.job(), kept.len(), self.errors);
        let (want, plain_marks) = self.answerer.answer(batch);
        outcomes.results.extend_from(&got.results, part.clone());
        let (flags, mut lines, mut end) = (&got.flags[part], Vec::new(), batch.len());
        for index in differences(want, &outcomes.results, start, flags) {
            let (want, got) =
                (want.get(index), (outcomes.results.get(start + index), Flags(flags[index])));
            if is_as_good(job, batch.columns()[0].get(index), got.0, want, arguments) {
                outcomes.results.set(start + index, want.bits);
                if got.1 == want.flags {
                    continue;
                }
                self.with_plain_flags += u64::from(got.1.0 == plain_marks[index] & Flags::ALL.0);
            } else if !arguments.check_nans && job.to().is_nan(want.bits) {
                self.signalling += u64::from(got.0 <= job.to().mask() && job.to().is_nan(got.0));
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
            self.kept_errors += self.errors - earlier_errors;
            // The diagnosis is not shown a flag in which the two differ.
            let marks = flags[..end].iter().zip(&want.marks).zip(plain_marks);
            let plain = marks.map(|((got, own), plain)| got ^ ((got ^ plain) & (own ^ plain)));
            outcomes.flags.extend(plain);
        }
        outcomes.results.resize(kept.len());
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
        if self.signalling > 0 {
            let count = group_digits(self.signalling);
            lines.push(format!("Of the errors, {count} have a signalling NaN for a quiet one."));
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

/// The cases in which any bit differs. Their results are those of `results` from `start` on.
fn differences(want: &Answers, results: &Patterns, start: usize, flags: &[u8]) -> Vec<usize> {
    let same_results = match (&want.results, results) {
        (Patterns::Narrow(want), Patterns::Narrow(got)) => *want == got[start..],
        (Patterns::Wide(want), Patterns::Wide(got)) => *want == got[start..],
        _ => unreachable!("both are of one format"),
    };
    if same_results && want.marks == flags {
        return Vec::new();
    }
    let differs = |&index: &usize| {
        let want = want.get(index);
        (want.bits != results.get(start + index)) | (want.flags.0 != flags[index])
    };
    (0..flags.len()).filter(differs).collect()
}

/// Whether a result will do in place of the right one, flags aside.
fn is_as_good(job: Job, operand: u64, got: u64, want: Answer, arguments: &Arguments) -> bool {
    let mask = job.to().mask();
    match job.to() {
        _ if got == want.bits => true,
        _ if got > mask => false,
        Format::Float(to) if to.is_nan(want.bits) => {
            let is_quiet_enough = !to.is_signalling(got) || to.is_signalling(want.bits);
            !arguments.check_nans && to.is_nan(got) && is_quiet_enough
        }
        Format::Float(_) => want.open && !arguments.check_nans,
        Format::Integer { signed, .. } if want.flags == Flags::INVALID => {
            let is_nan = job.format().is_nan(operand);
            let ends = if signed { [mask >> 1, (mask >> 1) + 1] } else { [0, mask] };
            let is_fixed =
                arguments.check_invalid_integers || (arguments.rules.saturate && !is_nan);
            !is_fixed && (ends.contains(&got) || (is_nan && got == 0))
        }
        _ => false,
    }
}
