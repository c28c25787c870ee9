//! What a run shows on stderr: notes, its estimated cost and its progress.

pub(crate) mod cost;
pub(crate) mod progress;

use std::fmt::Display;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use allbits_float::{Job, Reference, Source};
use allbits_runners::{Error, Host, escape_controls};
use indicatif::ProgressBar;

use crate::BuiltinHost;
use cost::Cost;

/// Writes a line to stderr. Unlike `eprintln!`, this does not panic if stderr is closed.
pub(crate) fn note(message: impl Display) {
    // A message may quote a target or a file, which must not be able to drive the terminal.
    let lines: Vec<_> = message.to_string().split('\n').map(escape_controls).collect();
    let _ = writeln!(io::stderr(), "{}", lines.join("\n"));
}

/// A [`BuiltinHost`] that also announces a long audit on stderr, and draws a progress bar there if
/// stderr is a terminal. Dropping the value clears the bar.
#[derive(Default)]
pub struct Terminal {
    /// A hint that follows the announcement of a long audit.
    hint: Option<&'static str>,
    costs: Mutex<Vec<Cost>>,
    bar: OnceLock<ProgressBar>,
}

impl Terminal {
    /// A host that prints `hint` after it announces a long audit.
    pub(crate) fn with_hint(hint: Option<&'static str>) -> Self {
        Self { hint, ..Self::default() }
    }

    /// A host that announces a long audit, but never draws a progress bar.
    pub fn without_bar() -> Self {
        Self { bar: ProgressBar::hidden().into(), ..Self::default() }
    }
}

impl Host for Terminal {
    fn source(&self, job: Job) -> Result<Box<dyn Source>, Error> {
        BuiltinHost.source(job)
    }

    fn reference(&self, job: Job) -> Option<Box<dyn Reference>> {
        BuiltinHost.reference(job)
    }

    fn sample(
        &self,
        cases: u64,
        chunk_cases: u64,
        work: &mut dyn FnMut(Range<u64>) -> Result<(), Error>,
    ) {
        // An error in a sample is ignored, because the run itself meets the error again.
        let cost = Cost::measure(cases, chunk_cases, |chunk| Ok(work(chunk).map(|()| 0)?));
        self.costs.lock().expect("no thread panics").extend(cost);
    }

    fn begin(&self, total: u64) {
        let cost: Cost = self.costs.lock().expect("no thread panics").drain(..).sum();
        cost.announce("runner", None).expect("only a lack of disk space is refused");
        if let Some(hint) = self.hint.filter(|_| cost.is_long()) {
            note(format_args!("runner: {hint}"));
        }
        self.bar.get_or_init(|| progress::bar("", 0)).inc_length(total);
    }

    fn stage(&self, label: &str) {
        self.bar.get().inspect(|bar| bar.set_message(format!("{label:24}")));
    }

    fn resumed(&self, path: &std::path::Path) {
        note(format_args!("runner: resuming from {}", path.display()));
    }

    fn advance(&self, steps: u64) {
        self.bar.get().inspect(|bar| bar.inc(steps));
    }
}
