//! The options that turn an audit into fuzzing.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::time::Duration;

use allbits_runners::fuzz::{Budget, Fuzz};
use clap::{ArgGroup, Args, value_parser};

#[derive(Args, Debug)]
#[command(next_help_heading = "Fuzzing")]
#[command(group(ArgGroup::new("budget").conflicts_with_all(["inputs", "cases", "vectors", "self_test"])))]
pub(super) struct FuzzOptions {
    /// Aim at hard cases for about so long, and shrink those that fail
    #[arg(long, value_name = "SECONDS", groups = ["budget", "seeded"], value_parser = seconds, allow_negative_numbers = true)]
    fuzz: Option<Duration>,
    /// The same with N cases for each job and rounding mode, which repeats exactly
    #[arg(long, value_name = "N", groups = ["budget", "seeded"], value_parser = value_parser!(u64).range(1..=1 << 50))]
    fuzz_cases: Option<u64>,
    /// Replay the findings in this folder first, and add new ones to it
    #[arg(long, value_name = "DIR", requires = "budget")]
    corpus: Option<PathBuf>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=1e8).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("a time is from 0 to 100000000 seconds")
}

impl FuzzOptions {
    /// How to fuzz, if that is asked for. Without a seed, each call draws another.
    pub fn fuzz(&self, seed: Option<u64>) -> Option<Fuzz> {
        let budget = self.fuzz.map(Budget::Time).or(self.fuzz_cases.map(Budget::Cases))?;
        let seed = seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32);
        Some(Fuzz { budget, seed, corpus: self.corpus.clone() })
    }
}
