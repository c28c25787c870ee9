//! The files that an audit reads and writes.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use allbits_runners::Request;
use allbits_runners::foreign::Implementation;
use anyhow::{Result, ensure};
use clap::Args;

use super::arguments::Arguments;
use super::target::{Opened, Target};
use crate::cli::files::Files;

#[derive(Args, Debug)]
pub(super) struct DependsOptions {
    /// A file that the target's results come from, such as the program behind a script. Shards and
    /// checkpoints are refused once it changes. It may be repeated
    #[arg(long, value_name = "FILE")]
    pub depends: Vec<PathBuf>,
}

impl DependsOptions {
    /// A misspelt name would guard nothing.
    pub fn check(&self) -> Result<()> {
        for path in &self.depends {
            ensure!(path.is_file(), "--depends {}: that is no file", path.display());
        }
        Ok(())
    }
}

/// Refuses an output that cannot be written, or that would replace something that the audit needs.
pub(super) fn check(arguments: &Arguments, request: &Request) -> Result<()> {
    let mut files = Files::default();
    files.replace(&arguments.checkpoint, "the checkpoint");
    arguments.report.add_to(&mut files)?;
    files.read(sources(arguments), "the target");
    for target in &arguments.target {
        if let Target::Program(command) = target {
            files.read_named_in(command, "named in the target's command");
        }
        if matches!(target, Target::Library { .. } | Target::Program(_)) {
            let listed = match arguments.foreign.open(target, &Default::default())? {
                Opened::Library(library) => library.files(),
                Opened::Program(program) => program.files(),
                _ => None,
            };
            files.read(listed.unwrap_or_default(), "a part of the target");
        }
    }
    files.read(request.baseline.iter().map(|baseline| baseline.path()), "the baseline");
    request.vectors.iter().for_each(|path| files.read_sets(path));
    if let Some(folder) = arguments.fuzz().and_then(|fuzz| fuzz.corpus) {
        // The run may add a file under the name of an output.
        let added = files.outputs().filter_map(|output| Some(folder.join(output.file_name()?)));
        let present = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let corpus: Vec<_> = present.chain(added).filter(|path| has_corpus_name(path)).collect();
        files.read(corpus, "a file of the corpus");
    }
    files.check()
}

/// Whether a name has the form `FORMAT_OP_TO.txt`.
fn has_corpus_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".txt") && name.matches('_').count() >= 2
}

/// The files that the options name as the code or the results under audit.
pub(super) fn sources(arguments: &Arguments) -> Vec<PathBuf> {
    let named = arguments.target.iter().filter_map(|target| match target {
        Target::File(path) if path != "-" => Some(path.as_str()),
        Target::Library { path, .. } => Some(path),
        Target::Program(command) => command.split_whitespace().next().filter(|it| it.contains('/')),
        _ => None,
    });
    named.map(PathBuf::from).chain(arguments.depends.depends.iter().cloned()).collect()
}

/// When each of [`sources`] was last written.
pub(super) struct Versions(Vec<(PathBuf, SystemTime)>);

impl Versions {
    pub fn of(arguments: &Arguments) -> Self {
        let dated = |path: PathBuf| modified(&path).map(|time| (path, time));
        Self(sources(arguments).into_iter().filter_map(dated).collect())
    }

    /// A target that is rebuilt during an audit has been checked only in part, in either version.
    pub fn check(&self) -> Result<()> {
        for (path, time) in &self.0 {
            ensure!(
                modified(path) == Some(*time),
                "{} changed during the audit, so no version of it was checked in full: run it again",
                path.display()
            );
        }
        Ok(())
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok().filter(|file| file.is_file())?.modified().ok()
}
