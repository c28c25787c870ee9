//! Tells a complete run from one that a dead or stuck simulator cut short.

use allbits_float::digest::of_each_case;
use allbits_float::{Batch, DistinctCases, Job};
use anyhow::{Result, bail, ensure};

use super::arguments::{Amount, Arguments};
use super::cases::{count, domain, levels};

/// Generators repeat their cases more and more, so no run needs more distinct cases than half of
/// this.
const MAX_DISTINCT_CHECKED: u64 = 1 << 20;

/// No generator gives one case this many times in a row, so a testbench that does is stuck.
const STUCK_REPEATS: u64 = 64;

/// A sample of this many cases is enough to tell whether a run is mostly repeats.
const SAMPLE_CASES: u64 = 1 << 13;

/// The operands that a run of `ver` has read.
pub struct SeenCases {
    distinct: DistinctCases,
    /// The hash of the last case, and how many times in a row it has come.
    last: u64,
    repeats: u64,
    max_repeats: u64,
}

impl SeenCases {
    pub fn new(job: Job) -> Self {
        // A level may be the whole of a small domain, of which no case may be missing.
        let domain = domain(job.format(), job.arity());
        let sample = if domain <= DistinctCases::EXACT_UP_TO { domain } else { SAMPLE_CASES };
        Self { distinct: DistinctCases::exact_up_to(sample), last: 0, repeats: 0, max_repeats: 0 }
    }

    pub fn add(&mut self, batch: &Batch) {
        let hashes = of_each_case(batch);
        let Self { mut last, mut repeats, mut max_repeats, .. } = *self;
        for &hash in &hashes {
            repeats = if hash == last { repeats + 1 } else { 1 };
            (last, max_repeats) = (hash, max_repeats.max(repeats));
        }
        (self.last, self.repeats, self.max_repeats) = (last, repeats, max_repeats);
        self.distinct.add_hashes(hashes);
    }
}

/// A run of `ver` that found no error.
pub struct Run<'a> {
    pub job: Job,
    pub cases: u64,
    pub seen: &'a SeenCases,
    /// Whether a signal ended the run.
    pub is_signalled: bool,
}

impl Run<'_> {
    /// Refuses a run that has fewer cases than the arguments ask for, or that is mostly repeats.
    pub fn check_complete(&self, arguments: &Arguments) -> Result<()> {
        let Self { job, cases, seen, is_signalled } = *self;
        let domain = domain(job.format(), job.arity());
        let levels @ [first, second] = levels(job.format(), job.arity());
        ensure!(cases > 0, "the input has no cases, so nothing was checked");
        match (arguments.amount, is_signalled) {
            (Some(Amount::Forever), true) => {}
            (Some(Amount::Forever), false) => bail!(
                "the input ends after {cases} right cases, but a signal has to end a run with \
                 -forever; if that end is meant, give -n {cases} in its place"
            ),
            (_, true) => bail!(
                "interrupted after {cases} right cases; give -forever if that is how the run is to end"
            ),
            (None, false) if arguments.level.is_none() => ensure!(
                levels.iter().any(|&level| cases == level || cases == level.min(domain)),
                "the input ends after {cases} right cases, but level 1 has {} and level 2 has {}; \
                 if that is all of it, add -n {cases}",
                first.min(domain),
                second.min(domain)
            ),
            (_, false) => {
                let due = count(arguments);
                ensure!(cases >= due, "the input ends after {cases} of {due} cases");
            }
        }
        const ADVICE: &str = "see that the testbench passes on each line's operands";
        // Generators repeat some cases, so only half need be distinct: half of the run, or of level
        // 2, the domain or `MAX_DISTINCT_CHECKED` if one of those is smaller.
        let distinct = seen.distinct.count();
        ensure!(
            2 * distinct >= cases.min(second).min(domain).min(MAX_DISTINCT_CHECKED),
            "the {cases} cases are mostly repeats, with only {distinct} distinct: {ADVICE}"
        );
        ensure!(
            seen.max_repeats < STUCK_REPEATS,
            "one case comes {} times in a row: {ADVICE}",
            seen.max_repeats
        );
        let is_whole_domain = cases == domain && arguments.amount.is_none();
        ensure!(
            !(is_whole_domain && seen.distinct.is_exact() && distinct < domain),
            "the level has each of the {domain} cases once, but only {distinct} came: {ADVICE}"
        );
        Ok(())
    }
}
