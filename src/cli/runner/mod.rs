//! The command line of `runner`.

mod arguments;
mod embedded;
mod files;
mod fuzzing;
pub(crate) mod host;
mod target;

use std::ffi::OsString;
use std::io::{self, BufWriter, ErrorKind, Write};

use allbits_runners::{Report, Request, foreign};
use anyhow::{Context, Result, bail};
use clap::{CommandFactory, Parser};

use super::exit::{self, Outcome};
use arguments::Arguments;
pub use embedded::Embedded;
use host::Terminal;
use target::Target;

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
    exit::code("runner", run(&arguments))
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
    arguments.files.check()?;
    let audit = || {
        let (request, host) = (arguments.request()?, Terminal::quiet());
        match arguments.fuzz() {
            Some(fuzz) => fuzz
                .run(&[foreign::Subject::Implementation(implementation)], &request, &host)
                .with_context(|| format!("fuzzing with --seed {}", fuzz.seed)),
            None => Ok(foreign::audit(implementation, &request, &host)?),
        }
    };
    let report = match arguments.threads.threads {
        Some(threads) => {
            rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build()?.install(audit)
        }
        None => audit(),
    }?;
    arguments.files.write(&report)?;
    Ok(report)
}

fn run(arguments: &Arguments) -> Result<Outcome> {
    arguments.files.check()?;
    arguments.files.spare(&arguments.target)?;
    arguments.threads.start()?;
    let report = audit(arguments, &arguments.request()?)?;
    deliver(&report, arguments)?;
    Ok(if report.passed() { Outcome::Pass } else { Outcome::Fail })
}

fn deliver(report: &Report, arguments: &Arguments) -> Result<()> {
    match print(report, arguments) {
        // The verdict stands whether or not anyone reads the report.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
        printed => printed.context("cannot write the report")?,
    }
    arguments.files.write(report)
}

fn audit(arguments: &Arguments, request: &Request) -> Result<Report> {
    let host = Terminal::default();
    arguments.foreign.check_use(&arguments.target, arguments.self_test)?;
    let has_probes = |target: &Target| matches!(target, Target::Cpu | Target::Cuda(_));
    if request.text.is_some() && !arguments.target.iter().any(has_probes) {
        bail!("--probe is for --target cpu or cuda");
    }
    let open = |target| arguments.foreign.open(target);
    if let Some(fuzz) = arguments.fuzz() {
        let opened = arguments.target.iter().map(open).collect::<Result<Vec<_>>>()?;
        // A crash or an interrupt leaves no report to tell it.
        exit::note(format_args!("runner: fuzzing with --seed {}", fuzz.seed));
        let subjects: Vec<_> = opened.iter().map(target::Opened::subject).collect();
        return Ok(fuzz.run(&subjects, request, &host)?);
    }
    match &arguments.target[..] {
        [target] => match open(target)? {
            target::Opened::Cuda(gpu) if arguments.self_test => {
                Ok(allbits_runners::cuda::self_test(&*gpu, request, &host)?)
            }
            target => Ok(target.subject().audit(request, &host)?),
        },
        [first, second] => {
            let (first, second) = (open(first)?, open(second)?);
            Ok(foreign::side_by_side([first.subject(), second.subject()], request, &host)?)
        }
        _ => bail!("at most two targets go side by side"),
    }
}

fn print(report: &Report, arguments: &Arguments) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    if arguments.json {
        serde_json::to_writer_pretty(&mut out, report)?;
        writeln!(out)?;
    } else {
        out.write_all(report.table(arguments.verbose).as_bytes())?;
    }
    out.flush()
}
