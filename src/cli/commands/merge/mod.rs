//! `allbits merge`: joins the shards of a run into what a single run makes.

mod sets;

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::cli::exit::Outcome;
use crate::cli::options::ThreadOptions;

#[derive(Args, Debug)]
pub(super) struct Merge {
    /// Shards, or folders of them, in any order
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder for the sets; it is made if it is missing
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    #[command(flatten)]
    threads: ThreadOptions,
}

impl Merge {
    pub(super) fn run(self) -> Result<Outcome> {
        self.threads.start()?;
        sets::merge(&self.paths, &self.out)
    }
}
