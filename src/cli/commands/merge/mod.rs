//! `allbits merge`: joins the shards of a run into the output of a single run.

mod reports;
mod sets;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use crate::cli::exit::Outcome;
use crate::cli::set_folder::SetFolder;
use crate::options::{ReportOptions, ThreadOptions};

#[derive(Args, Debug)]
pub(super) struct Merge {
    /// The shard files of `allbits gen` or the JSON reports of `runner --shard`, or folders of
    /// either, in any order
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder for merged vector sets (made if missing), or the file for a merged JSON report
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// Replace an unrelated file that is in the way, such as another set of the same name or
    /// another program's manifest.csv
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
            return reports::merge(&self.paths, &self.out, &self.report.outputs(), self.force);
        }
        ensure!(
            self.report == ReportOptions::default(),
            "--json, --verbose, --html, --junit and --csv are for the JSON reports of runner --shard"
        );
        sets::merge(&self.paths, &SetFolder { path: &self.out, force: self.force })
    }
}
