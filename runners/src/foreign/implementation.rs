//! What every way in has in common.

use std::path::PathBuf;

use allbits_float::{Batch, Format, Job, Rules};
use allbits_vectors::export::Container;

use crate::outcomes::Outcomes;
use crate::workers::Threads;
use crate::{Probe, Request, TargetInfo};

/// Someone's code, which can be asked about any cases, in any order and any number of times.
pub trait Implementation: Sync {
    /// What the report calls it.
    fn target(&self) -> TargetInfo;

    /// What comes before the options in a command that audits it again.
    fn invocation(&self) -> String {
        super::Options::default().invocation(&self.target().name)
    }

    /// How many cases it likes at a time. No batch is larger, and none is empty.
    fn batch_cases(&self) -> usize {
        4 * Batch::LIMIT
    }

    /// How many cases to ask it about one at a time as well, since code that takes batches often
    /// has another path for a short one. Each four of them bring a batch of an odd length too, up to
    /// eight. It is 0 for a function of one case.
    fn lone_cases(&self) -> usize {
        if self.batch_cases() > 1 { 256 } else { 0 }
    }

    /// How it holds patterns, given how the user writes them.
    fn container(&self, written: Container) -> Container {
        written
    }

    /// Where its sessions may run.
    fn threads(&self) -> Threads {
        Threads::UpTo(usize::MAX)
    }

    /// The files that its results come from, if it can tell. A change in one makes it another
    /// target, whose shards are not merged and whose checkpoint is not resumed.
    fn files(&self) -> Option<Vec<PathBuf>> {
        None
    }

    /// Whether it runs code that [`Implementation::files`] cannot list. Shards and checkpoints then
    /// need the user to name that code's files.
    fn has_unlisted_files(&self) -> bool {
        false
    }

    /// Gets ready to answer on this thread.
    fn start(&self, setup: Setup) -> Result<Box<dyn Session + '_>, Failure>;
}

/// One thread's connection to an [`Implementation`]. Dropping it leaves nothing running.
pub trait Session {
    /// Replaces `outcomes` with one result for each case, and with flags for all or for none.
    ///
    /// Operands and results are words as [`Setup::word`] describes them.
    fn run(&mut self, operands: &Batch, outcomes: &mut Outcomes) -> Result<(), Failure>;

    /// The outcomes of the first cases of a batch that has just failed, if there are any.
    fn partial_outcomes(&mut self) -> Option<Outcomes> {
        None
    }
}

/// What an implementation is asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setup {
    /// The operation and its formats.
    pub job: Job,
    /// What its results are held to.
    pub rules: Rules,
    /// Where a pattern sits in its word.
    pub container: Container,
}

impl Setup {
    pub(super) fn of(probe: &Probe, request: &Request) -> Self {
        Self { job: probe.job, rules: probe.target_rules(), container: request.container }
    }

    /// The format of the words that carry `format`: itself, or fp32 for a left-aligned one.
    pub fn word(&self, format: Format) -> Format {
        self.container.word(format)
    }

    /// The words of each operand.
    pub fn operand_words(&self) -> impl Iterator<Item = Format> {
        self.job.operand_formats().map(|format| self.word(format))
    }

    /// The words of the results.
    pub fn result_word(&self) -> Format {
        self.word(self.job.to())
    }

    /// The variables that tell a program or a library what is asked.
    pub(super) fn environment(
        &self,
        options: super::Options,
        cases: Option<usize>,
    ) -> Vec<(String, String)> {
        let Self { job, rules, .. } = *self;
        let switch = |on: bool| u8::from(on).to_string();
        let variables = [
            ("FORMAT", job.format().to_string()),
            ("OP", job.op().to_string()),
            ("TO", job.to().to_string()),
            ("ROUND", rules.round.to_string()),
            ("DAZ", switch(rules.daz)),
            ("FTZ", switch(rules.ftz)),
            ("SATURATE", switch(rules.saturate)),
            ("TININESS", rules.tininess.to_string()),
            ("PROFILE", rules.profile.to_string()),
            ("OPERANDS", job.arity().to_string()),
            ("OPERAND_BYTES", self.word(job.format()).bytes().to_string()),
            ("RESULT_BYTES", self.result_word().bytes().to_string()),
            ("BINARY", switch(options.binary)),
            ("FLAGS", switch(options.flags)),
        ];
        let named = |(name, value): (&str, String)| (format!("ALLBITS_{name}"), value);
        let cases = cases.map(|cases| ("CASES", cases.to_string()));
        let mut variables: Vec<_> = variables.into_iter().chain(cases).map(named).collect();
        // No value needs quoting, so these words pass through any number of shells.
        let settings: Vec<_> =
            variables.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let summaries = [("RULES", rules.to_string()), ("SETTINGS", settings.join(" "))];
        variables.extend(summaries.map(named));
        variables
    }
}

/// Why an implementation gave no results. The audit adds which batch or input it was.
#[derive(Debug)]
pub struct Failure {
    /// The case to blame, counted from the start of the batch, if that is known.
    pub case: Option<usize>,
    /// What happened.
    pub cause: Box<dyn std::error::Error + Send + Sync>,
}

impl Failure {
    /// A failure of a whole batch, from a message or an error.
    pub fn new(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self { case: None, cause: cause.into() }
    }

    /// The same, blamed on one case of the batch.
    pub fn at(self, case: usize) -> Self {
        Self { case: Some(case), ..self }
    }
}
