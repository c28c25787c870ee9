//! Joins the reports of an audit's shards.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use allbits_runners::Merge;
use allbits_vectors::lines::as_utf8;
use anyhow::{Context, Result, ensure};

use crate::cli::disk::spare;
use crate::cli::exit::Outcome;
use crate::cli::output::{Output, write_file};
use crate::cli::runner::{ReportOptions, Terminal};

/// Whether the paths are reports rather than vector sets.
pub(super) fn are_given(paths: &[PathBuf]) -> bool {
    let is_report = |path: &PathBuf| match path.is_dir() {
        true => {
            reports_in(path).is_ok_and(|reports| !reports.is_empty())
                && allbits_vectors::find_shards(path).is_ok_and(|shards| shards.is_empty())
        }
        // A job's output may have any name, and that of a killed one is empty.
        false => has_json_name(path) || begins_as_json(path),
    };
    paths.iter().any(is_report)
}

fn has_json_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}

/// A pipe cannot be a vector file, and would not stand being looked at.
fn begins_as_json(path: &Path) -> bool {
    let mut first = [0];
    let mut read = || as_utf8(File::open(path)?)?.read_exact(&mut first);
    path.exists() && (!path.is_file() || (read().is_ok() && first == *b"{"))
}

fn reports_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = folder.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| has_json_name(path) && allbits_vectors::is_visible(path));
    paths.sort();
    Ok(paths)
}

pub(super) fn merge(paths: &[PathBuf], out: &Path, options: &ReportOptions) -> Result<Outcome> {
    ensure!(out != Path::new("-"), "stdout has the summary: name a file for --out, and add --json");
    Output::check(out)?;
    options.check()?;
    options.spare(out, "named for two reports")?;
    let host = Terminal::default();
    let mut merge = Merge::new(&host, options.has_rows());
    for given in paths {
        let mut shards = vec![given.clone()];
        if given.is_dir() {
            shards =
                reports_in(given).with_context(|| format!("cannot read {}", given.display()))?;
            // The report of an earlier merge may be among them.
            shards.retain(|shard| spare(out, shard, "").is_ok() || Merge::is_shard(shard));
            ensure!(!shards.is_empty(), "{} has no shards named *.json", given.display());
        }
        for shard in shards {
            merge.add(&shard)?;
            spare(out, &shard, "a shard")?;
            options.spare(&shard, "a shard")?;
        }
    }
    let report = merge.finish()?;
    drop(host);
    write_file(out, |output| output.write(report.json().as_bytes()))?;
    options.deliver(&report)
}
