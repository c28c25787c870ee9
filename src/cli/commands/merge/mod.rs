//! `allbits merge`: joins the shards of a run into what a single run makes.

mod reports;
mod sets;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use crate::cli::exit::Outcome;
use crate::cli::options::ThreadOptions;
use crate::cli::runner::ReportOptions;
use crate::cli::set_folder::SetFolder;

#[derive(Args, Debug)]
pub(super) struct Merge {
    /// Shards of sets or reports of shards, or folders of them, in any order
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder for the sets, which is made if it is missing, or the file for an audit's JSON
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// Replace a file that is not what the merge would write there, such as another set of the
    /// same name or someone else's manifest.csv
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    threads: ThreadOptions,
    #[command(flatten)]
    report: ReportOptions,
}

impl Merge {
    pub(super) fn run(self) -> Result<Outcome> {
        self.threads.start()?;
        if reports::are_given(&self.paths) {
            return reports::merge(&self.paths, &self.out, &self.report, self.force);
        }
        ensure!(
            !self.report.is_given(),
            "those options are for the JSON reports of runner --shard"
        );
        sets::merge(&self.paths, &SetFolder { path: &self.out, force: self.force })
    }
}
