//! `allbits verify`: checks that vector files are intact, and that their contents are correct.

mod check;

use std::path::PathBuf;

use allbits_float::group_digits;
use allbits_vectors::{Shard, find_files, find_unfinished, manifest};
use anyhow::{Result, bail, ensure};
use clap::Args;

use crate::cli::exit::{self, Outcome};
use crate::io::files::Files;
use crate::options::{ShardOptions, ThreadOptions};
use crate::terminal::cost::Cost;
use crate::terminal::progress;
use check::{Depth, FileCheck};

#[derive(Args, Debug)]
pub(super) struct Verify {
    /// A vector file, or a folder of them
    path: PathBuf,
    /// Compute every case again with MPFR, and compare
    #[arg(long)]
    mpfr: bool,
    /// Check only the files' checksums, and not whether their values are correct
    #[arg(long, conflicts_with = "mpfr")]
    checksums_only: bool,
    #[command(flatten)]
    threads: ThreadOptions,
    #[command(flatten)]
    shard: ShardOptions,
}

impl Verify {
    pub(super) fn run(self) -> Result<Outcome> {
        let mut files = Files::default();
        files.read_sets(&self.path);
        files.check()?;
        self.threads.start()?;
        let paths = find_files(&self.path)?;
        let shard = self.shard.shard.unwrap_or(Shard::WHOLE);
        if let Some(set) = find_unfinished(&self.path).first() {
            bail!(
                "{} was never finished: run its `allbits gen` again, or remove its hidden .part file",
                set.display()
            );
        }
        let depth = match self {
            Self { mpfr: true, .. } => Depth::Mpfr,
            Self { checksums_only: true, .. } => Depth::Checksums,
            _ => Depth::BuiltIn,
        };
        // Every file is opened first, so a truncated one is named before any long work.
        let checks = paths.iter().enumerate();
        let checks = checks.map(|(number, path)| FileCheck::open(path, number, shard, depth));
        let mut checks = checks.collect::<Result<Vec<_>>>()?;
        checks.retain(|check| !check.cases.is_empty());
        ensure!(
            !checks.is_empty(),
            "shard {shard} has nothing to check: use fewer shards than there are blocks of digests or values"
        );
        checks.iter().map(FileCheck::cost).sum::<Result<Cost>>()?.announce("verify", None)?;

        let mut outcome = Outcome::Pass;
        for check in &checks {
            let job = check.header().inputs.job();
            let method = check.method;
            let bar = progress::bar(job.to_string(), check.cases.end - check.cases.start);
            let fault = check.run(self.threads.granted(), |cases| bar.inc(cases))?;
            drop(bar);
            let coverage = check.header().inputs.coverage();
            let verdict = match fault {
                None if shard == Shard::WHOLE => format!("ok ({coverage}; {method})"),
                None => {
                    let [first, last] = [check.cases.start, check.cases.end - 1].map(group_digits);
                    format!(
                        "part ok (shard {shard}: cases {first} to {last} of {coverage}; {method})"
                    )
                }
                Some(fault) => {
                    outcome = Outcome::Fail;
                    format!("WRONG ({method}): {fault}")
                }
            };
            exit::say(format_args!("{}: {verdict}", check.path.display()))?;
        }
        if shard.index() == 0 && self.path.join(manifest::FILE_NAME).symlink_metadata().is_ok() {
            manifest::check(&self.path)?;
        }
        Ok(outcome)
    }
}
