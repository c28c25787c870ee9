//! Gives an audit its answers, and shows its cost and progress.

use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use allbits_float::{Job, Reference, Source};
use allbits_runners::{Error, Host};
use indicatif::ProgressBar;

use super::arguments::Arguments;
use crate::cli::cost::Cost;
use crate::cli::{exit, progress};

#[derive(Default)]
pub(crate) struct Terminal {
    /// What to say after announcing a long run.
    advice: Option<&'static str>,
    costs: Mutex<Vec<Cost>>,
    bar: OnceLock<ProgressBar>,
}

impl Terminal {
    /// It tells a long run of the options for one that it lacks.
    pub(super) fn advising(arguments: &Arguments) -> Self {
        let advice = match (arguments.shard.shard, &arguments.checkpoint) {
            (_, Some(_)) => None,
            (Some(_), None) => Some("--checkpoint FILE would let it resume if it is killed"),
            (None, None) => Some(
                "--checkpoint FILE would let it resume if it is killed, and --shard K/N splits it",
            ),
        };
        Self { advice, ..Self::default() }
    }

    /// Without a progress bar, for use inside someone else's program.
    pub fn quiet() -> Self {
        Self { bar: ProgressBar::hidden().into(), ..Self::default() }
    }
}

impl Host for Terminal {
    fn source(&self, job: Job) -> Result<Box<dyn Source>, Error> {
        let reason = |_| "this build lacks MPFR".to_owned();
        crate::source(job).map_err(reason).map_err(|reason| Error::NoSource { job, reason })
    }

    fn reference(&self, job: Job) -> Option<Box<dyn Reference>> {
        crate::reference(job)
    }

    fn sample(
        &self,
        cases: u64,
        piece_cases: u64,
        work: &mut dyn FnMut(Range<u64>) -> Result<(), Error>,
    ) {
        // An error in a sample comes back in the run itself.
        let cost = Cost::measure(cases, piece_cases, |piece| Ok(work(piece).map(|()| 0)?));
        self.costs.lock().expect("no holder panics").extend(cost);
    }

    fn begin(&self, total: u64) {
        let cost: Cost = self.costs.lock().expect("no holder panics").drain(..).sum();
        cost.announce("runner", None).expect("only a lack of room is refused");
        if let Some(advice) = self.advice.filter(|_| cost.is_long()) {
            exit::note(format_args!("runner: {advice}"));
        }
        self.bar.get_or_init(|| progress::bar("", 0)).inc_length(total);
    }

    fn stage(&self, label: &str) {
        self.bar.get().inspect(|bar| bar.set_message(format!("{label:24}")));
    }

    fn advance(&self, steps: u64) {
        self.bar.get().inspect(|bar| bar.inc(steps));
    }
}
