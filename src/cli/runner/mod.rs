//! The command line of `runner`.

mod arguments;
mod embedded;
mod files;
mod fuzzing;
mod host;
mod report;
mod target;

use std::ffi::OsString;
use std::path::PathBuf;

use allbits_runners::{Report, Request, Subject, foreign, side_by_side};
use anyhow::{Context, Result, bail};
use clap::{CommandFactory, Parser};

use super::exit::{self, Outcome};
use arguments::Arguments;
pub use embedded::Embedded;
use files::Versions;
pub(crate) use host::Terminal;
pub(crate) use report::ReportOptions;
use target::{Opened, Target};

/// The whole of the program `runner`. It may end the process, and is called once in each.
///
/// `own_command` starts the program again, if the process's own file does not.
pub fn main(words: Vec<OsString>, own_command: Option<Vec<OsString>>) -> u8 {
    if let [_, first, call] = &words[..]
        && first == foreign::WORKER_ARGUMENT
    {
        return foreign::serve(&call.to_string_lossy());
    }
    let mut arguments = Arguments::parse_from(words);
    arguments.foreign.own_command = own_command;
    let outcome = run(&arguments).inspect_err(|error| {
        // The error may be that this very file must not be written. Then, or if writing fails, the
        // first error is the one to tell.
        if arguments.request().is_ok_and(|request| files::check(&arguments, &request).is_ok()) {
            drop(arguments.report.write_error(error));
        }
    });
    exit::code("runner", outcome)
}

/// Checks the outputs of `runner`'s options as it would, for a caller that runs the audit elsewhere.
/// Returns the files that they name as the target.
pub fn check_files(options: &[String]) -> Result<Vec<PathBuf>> {
    let words = ["runner"].into_iter().chain(options.iter().map(String::as_str));
    let arguments = Arguments::try_parse_from(words)?;
    files::check(&arguments, &arguments.request()?)?;
    Ok(files::sources(&arguments))
}

/// The command line's definition, for completions and man pages.
pub(super) fn definition() -> clap::Command {
    Arguments::command()
}

/// The audit that `runner`'s options describe, for a target that the caller has at hand.
pub(crate) fn audit_of(
    implementation: &dyn foreign::Implementation,
    options: &[&str],
) -> Result<Report> {
    let words = ["runner", "--target", "cpu"].iter().chain(options);
    let arguments = Arguments::try_parse_from(words)?;
    arguments.foreign.check_use(&arguments.target, arguments.self_test)?;
    let (host, subjects) = (Terminal::quiet(), [Subject::Implementation(implementation)]);
    let request = arguments.divided(arguments.request()?, &subjects, &host)?;
    let audit = || match arguments.fuzz() {
        Some(fuzz) => fuzz
            .run(&subjects, &request, &host)
            .with_context(|| format!("fuzzing with --seed {}", fuzz.seed)),
        None => Ok(foreign::audit(implementation, &request, &host)?),
    };
    let mut report = match arguments.threads.threads {
        Some(threads) => {
            rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build()?.install(audit)
        }
        None => audit(),
    }?;
    request.ledger.note_resumption(&mut report);
    arguments.report.write(&report)?;
    request.ledger.close()?;
    Ok(report)
}

fn run(arguments: &Arguments) -> Result<Outcome> {
    arguments.threads.start()?;
    let versions = Versions::of(arguments);
    let (mut report, request, opened) = audit(arguments)?;
    // A failure stands whichever version it is of, but a shard's would be merged under one hash.
    if let Err(changed) = versions.check()
        && (report.passed() || report.shard().is_some())
    {
        // The checkpoint has results of both versions.
        request.ledger.close()?;
        return Err(changed);
    }
    request.ledger.note_resumption(&mut report);
    report.notes.extend(opened.iter().flat_map(Opened::notes));
    let outcome = arguments.report.deliver(&report)?;
    for advice in
        opened.iter().filter_map(|target| target.advice(report.checks(), request.container))
    {
        exit::note(format_args!("runner: {advice}"));
    }
    request.ledger.close()?;
    Ok(outcome)
}

fn audit(arguments: &Arguments) -> Result<(Report, Request, Vec<Opened>)> {
    let (host, request) = (Terminal::advising(arguments), arguments.request()?);
    arguments.foreign.check_use(&arguments.target, arguments.self_test)?;
    let has_probes = |target: &Target| matches!(target, Target::Cpu | Target::Cuda(_));
    if request.text.is_some() && !arguments.target.iter().any(has_probes) {
        bail!("--probe is for --target cpu or cuda");
    }
    let open = |target| arguments.foreign.open(target, &request.reading);
    let opened = arguments.target.iter().map(open).collect::<Result<Vec<_>>>()?;
    let subjects: Vec<_> = opened.iter().map(Opened::subject).collect();
    let request = arguments.divided(request, &subjects, &host)?;
    if let Some(path) = arguments.checkpoint.as_ref().filter(|_| request.ledger.is_resumed()) {
        exit::note(format_args!("runner: going on from {}", path.display()));
    }
    let report = match (arguments.fuzz(), &subjects[..]) {
        (Some(fuzz), _) => {
            // A crash or an interrupt leaves no report to tell it.
            exit::note(format_args!("runner: fuzzing with --seed {}", fuzz.seed));
            fuzz.run(&subjects, &request, &host)?
        }
        (_, &[Subject::Cuda(gpu)]) if arguments.self_test => {
            allbits_runners::cuda::self_test(gpu, &request, &host)?
        }
        (_, [subject]) => subject.audit(&request, &host)?,
        (_, &[first, second]) => side_by_side([first, second], &request, &host)?,
        _ => bail!("at most two targets go side by side"),
    };
    Ok((report, request, opened))
}
