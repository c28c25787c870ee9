//! The command line of `runner`.

mod arguments;
mod target;

use std::ffi::OsString;
use std::path::PathBuf;

use allbits_runners::foreign;
use anyhow::Result;
use clap::{CommandFactory, Parser};

use super::exit::{self, Outcome};
use crate::terminal::note;
use crate::{AuditConfig, AuditKind, Targets, Terminal};
use arguments::Arguments;

/// Runs the program `runner`, and returns its exit status. This may end the process, and may be
/// called only once in a process.
///
/// `runner_command` starts `runner` again, and is needed if this process's executable is another
/// program, such as Python.
pub fn main(words: Vec<OsString>, runner_command: Option<Vec<OsString>>) -> u8 {
    if let [_, first, call] = &words[..]
        && first == foreign::WORKER_ARGUMENT
    {
        return foreign::serve(&call.to_string_lossy());
    }
    let arguments = Arguments::parse_from(words);
    let targets = arguments.targets(runner_command);
    let outcome = arguments.config().and_then(|config| {
        run(&arguments, &config, &targets).inspect_err(|error| {
            // The error may be that the JUnit file must not be written. In that case, or if writing
            // the file fails, only the first error is reported.
            if config.check_files(&targets).is_ok() {
                drop(config.outputs.write_error(error));
            }
        })
    });
    exit::code("runner", outcome)
}

/// Checks a command line of `runner` and its output files, for a caller that runs the audit
/// elsewhere. Returns the files that the command line names as the target.
pub fn check_files(options: &[String]) -> Result<Vec<PathBuf>> {
    let arguments: Arguments = crate::options::parse(options.iter().map(String::as_str))?;
    let config = arguments.config()?;
    let targets = arguments.targets(None);
    config.check()?;
    config.check_files(&targets)?;
    Ok(config.source_files(&targets))
}

/// The command line's definition, for completions and man pages.
pub(super) fn definition() -> clap::Command {
    Arguments::command()
}

fn run(arguments: &Arguments, config: &AuditConfig, targets: &Targets) -> Result<Outcome> {
    arguments.audit.threads.start()?;
    arguments.foreign.check_use(&targets.specs)?;
    let host = Terminal::with_hint(hint_for_long_audit(config));

    if let AuditKind::Fuzz(fuzz) = &config.kind {
        // The seed is printed now, because a crash or an interrupt leaves no report.
        note(format_args!("runner: fuzzing with --seed {}", fuzz.seed));
    }
    let report = config.run_named(targets, host)?;
    report.advice().iter().for_each(|hint| note(format_args!("runner: {hint}")));
    Ok(Outcome::of(&report))
}

/// Names the options that would help a long audit, and that were not given.
fn hint_for_long_audit(config: &AuditConfig) -> Option<&'static str> {
    match (config.shard, &config.checkpoint) {
        (_, Some(_)) => None,
        (Some(_), None) => Some("--checkpoint FILE would let it resume if it is killed"),
        (None, None) => {
            Some("--checkpoint FILE would let it resume if it is killed, and --shard K/N splits it")
        }
    }
}
