//! The options that turn an audit into fuzzing.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::time::Duration;

use allbits_runners::fuzz::{Budget, Fuzz};
use clap::{ArgGroup, Args, value_parser};

/// The options for a fuzzing budget and a corpus. The default is not to fuzz.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Fuzzing", group(ArgGroup::new("budget")))]
pub struct FuzzOptions {
    /// Generate hard cases for about this long, and shrink the cases that fail
    #[arg(long, value_name = "SECONDS", group = "budget", value_parser = seconds, allow_negative_numbers = true)]
    fuzz: Option<Duration>,
    /// Fuzz with N cases for each job and rounding mode, so that a seed repeats the run exactly
    #[arg(long, value_name = "N", group = "budget", value_parser = value_parser!(u64).range(1..=1 << 50))]
    fuzz_cases: Option<u64>,
    /// Replay the findings in this folder first, and add new findings to the folder
    #[arg(long, value_name = "DIR", requires = "budget")]
    corpus: Option<PathBuf>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=1e8).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("a time is from 0 to 100000000 seconds")
}

impl FuzzOptions {
    /// How to fuzz, if the options give a budget. Without a `seed`, a random one is drawn.
    pub(super) fn fuzz(&self, seed: Option<u64>) -> Option<Fuzz> {
        let budget = self.fuzz.map(Budget::Time).or(self.fuzz_cases.map(Budget::Cases))?;
        let seed = seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32);
        Some(Fuzz { budget, seed, corpus: self.corpus.clone() })
    }
}
