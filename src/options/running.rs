//! The options for threads, shards and checkpoints.

use std::path::PathBuf;

use allbits_vectors::Shard;
use anyhow::{Result, ensure};
use clap::Args;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::terminal::cost;

const MAX_THREADS: usize = 1024;

/// The option for the number of threads.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Running")]
pub struct ThreadOptions {
    /// Worker threads (default: one for each core)
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
}

impl ThreadOptions {
    /// A new thread pool of the chosen size.
    pub fn pool(&self) -> Result<ThreadPool> {
        Ok(self.builder()?.build()?)
    }

    /// Starts the process's global thread pool. Call this once, before any parallel work.
    pub(crate) fn start(&self) -> Result<()> {
        Ok(self.builder()?.build_global()?)
    }

    /// How many threads may run even if they exceed the usual memory limit: as many as `--threads`
    /// asks for, up to the number of cores.
    pub(crate) fn granted(&self) -> usize {
        self.threads.unwrap_or(0).min(cost::cores())
    }

    fn builder(&self) -> Result<ThreadPoolBuilder> {
        let Some(threads) = self.threads else { return Ok(ThreadPoolBuilder::new()) };
        let allowed = 1..=MAX_THREADS;
        ensure!(allowed.contains(&threads), "--threads {threads} is not in {allowed:?}");
        Ok(ThreadPoolBuilder::new().num_threads(threads))
    }
}

/// The option that runs one shard of the work.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Running")]
pub struct ShardOptions {
    /// Split the work into N shards, and do only shard K, counted from 0
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
}

/// The option that lets an audit resume after it is killed.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Running")]
pub struct CheckpointOptions {
    /// Save progress to FILE every few seconds, and resume from FILE if it exists. A finished audit
    /// removes the file
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
}
