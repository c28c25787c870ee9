//! Joins the reports of an audit's shards.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use allbits_float::group_digits;
use allbits_runners::{Baseline, Merge};
use allbits_vectors::lines::as_utf8;
use anyhow::{Context, Result, ensure};

use crate::cli::exit::Outcome;
use crate::io::files::{Files, Identity};
use crate::io::output::{Output, write_file};
use crate::{ReportOutputs, Terminal};

/// Whether any path looks like a report, so that this is a merge of reports and not of vector sets.
pub(super) fn are_given(paths: &[PathBuf]) -> bool {
    let is_report = |path: &PathBuf| match path.is_dir() {
        true => {
            reports_in(path).is_ok_and(|reports| !reports.is_empty())
                && allbits_vectors::find_shards(path).is_ok_and(|shards| shards.is_empty())
        }
        // A report may have any name, and the report of a killed shard is empty.
        false => has_json_name(path) || begins_as_json(path),
    };
    paths.iter().any(is_report)
}

fn has_json_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}

/// Whether a file starts as JSON does. A pipe is assumed to be JSON, because it cannot be a vector
/// file and reading would consume it.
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

pub(super) fn merge(
    paths: &[PathBuf],
    out: &Path,
    outputs: &ReportOutputs,
    force: bool,
) -> Result<Outcome> {
    ensure!(out != Path::new("-"), "stdout has the summary: name a file for --out, and add --json");
    Output::check(out)?;
    let mut files = Files::default();
    files.write([out], "named for two reports");
    outputs.add_to(&mut files)?;
    let shards =
        paths.iter().map(|given| shards_at(given, out)).collect::<Result<Vec<_>>>()?.concat();
    files.read(&shards, "a shard");
    files.check()?;
    if !force {
        files.outputs().try_for_each(|path| refuse_other_kind(path, path == out))?;
    }

    let host = Terminal::default();
    let mut merge = Merge::new(&host, outputs.csv.is_some());
    shards.iter().try_for_each(|shard| merge.add(shard))?;
    files.read(merge.baseline(), "the baseline");
    let mut report = merge.finish()?;
    drop(host);
    // Only the shards say which target was audited, and which vector sets were replayed.
    files.read_named_in(&report.target.name, "the target");
    files.read(report.checks().iter().flat_map(|check| &check.vectors), "a vector set");
    files.check()?;

    let count = group_digits(shards.len() as u64);
    report.notes.push(format!("This report was merged from {count} shard(s)."));
    write_file(out, |output| output.write(report.json().as_bytes()))?;
    outputs.deliver(&report)?;
    Ok(Outcome::of(&report))
}

/// The merged JSON may overwrite only a JSON report, and the other outputs anything but one. This
/// looks at the contents, because the paths in shards may be relative to another folder.
fn refuse_other_kind(path: &Path, is_for_json: bool) -> Result<()> {
    let has_content = path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
    let is_json_report = || Baseline::read(path).is_ok();
    ensure!(
        !has_content || is_json_report() == is_for_json,
        "{} is there already, and is {} JSON report: name another file, or add --force",
        path.display(),
        if is_for_json { "no" } else { "a" }
    );
    Ok(())
}

/// The shards that one argument names: the file itself, or the reports in a folder.
fn shards_at(given: &Path, out: &Path) -> Result<Vec<PathBuf>> {
    if !given.is_dir() {
        return Ok(vec![given.to_owned()]);
    }
    let mut shards =
        reports_in(given).with_context(|| format!("cannot read {}", given.display()))?;
    // The report of an earlier merge may be in the folder too, and is no shard.
    let out = Identity::of(out);
    shards.retain(|shard| out.is_none() || Identity::of(shard) != out || Merge::is_shard(shard));
    ensure!(!shards.is_empty(), "{} has no shards named *.json", given.display());
    Ok(shards)
}
