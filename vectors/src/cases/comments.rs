//! What the comments and titles of the input say about its cases.

use allbits_float::{Job, group_digits};

use super::{CaseError, Columns, Settings, heading};

#[derive(Default)]
pub(super) struct Comments {
    /// The first line before the cases that mentions right answers or a target, and the word that
    /// does.
    about_results: Option<(u64, String)>,
    /// How many cases the input says that it has.
    pub stated_cases: Option<u64>,
    /// How many lines after the first case are comments.
    late: u64,
    first_late: u64,
}

impl Comments {
    /// Takes a title or a comment before the first case.
    pub fn add_opening(&mut self, number: u64, words: &[&str]) {
        if self.about_results.is_none() {
            self.about_results = heading::word_for_results(words).map(|it| (number, it.into()));
        }
    }

    /// Counts a comment after the first case.
    pub fn add_late(&mut self, number: u64) {
        self.late += 1;
        if self.late == 1 {
            self.first_late = number;
        }
    }

    /// Notes the number of cases in a comment such as `fp16 add: 5000 words of 56 bits`, and
    /// refuses one about another job. Such a comment starts a file for `$readmemh`, so joined files
    /// have several.
    pub fn add_statement(
        &mut self,
        number: u64,
        words: &[&str],
        job: Job,
    ) -> Result<(), CaseError> {
        let text = words.first().and_then(|text| text.split_once(" words of "));
        let Some((stated, count)) = text.and_then(|(text, _)| text.split_once(": ")) else {
            return Ok(());
        };
        let (Ok(count), Some(_)) =
            (count.parse(), words.get(1).filter(|it| it.starts_with("each {")))
        else {
            return Ok(());
        };
        if stated != job.to_string() {
            let message = format!("it says that these are cases of {stated:.60}, and not of {job}");
            return Err(CaseError::Field(number, message));
        }
        self.stated_cases = Some(self.stated_cases.unwrap_or(0).saturating_add(count));
        Ok(())
    }

    /// Refuses to read columns by position if a title or a comment mentions results. The two fields
    /// after the operands might then be a right answer and a result, and not a result and flags.
    pub fn refuse_positions(
        &self,
        settings: &Settings,
        columns: &Columns,
    ) -> Result<(), CaseError> {
        match &self.about_results {
            Some((number, word))
                if !columns.is_named && columns.flags.is_some() && !settings.needs_flags =>
            {
                let message = format!(
                    "it speaks of {word:.40}, so the last two fields may not be the target's result \
                     and flags: give --flags if they are, or else a header with one name for each \
                     field, and --column result=NAME"
                );
                Err(CaseError::Field(*number, message))
            }
            _ => Ok(()),
        }
    }

    /// A note on which field was judged, if a line that is not a header mentions results.
    pub fn opening_note(&self, columns: &Columns) -> Option<String> {
        let (number, word) = self.about_results.as_ref().filter(|_| !columns.is_named)?;
        let place = columns.result? + 1;
        Some(format!(
            "Field {place} was judged: line {number} speaks of {word:.40}, but is no header"
        ))
    }

    /// A note on how many comments there are among the cases.
    pub fn late_note(&self) -> Option<String> {
        let count = group_digits(self.late);
        let first = self.first_late;
        (self.late > 0)
            .then(|| format!("Comments among the cases: {count} line(s), from line {first}"))
    }
}
