//! The runner inside another program, which brings the implementations.

use allbits_float::{Job, Rules};
use allbits_runners::foreign::{self, Implementation};
use allbits_runners::{CSV_ROWS, Check, Error, Probe, Report, Request, choose_inputs};
use anyhow::{Result, ensure};
use clap::parser::ValueSource;
use clap::{Command, CommandFactory, FromArgMatches};

use super::arguments::Arguments;
use super::host::Terminal;
use crate::cli::options::ThreadOptions;

/// A library has hundreds of jobs, so by default a larger one runs its edge cases.
const EXHAUSTIVE_AMONG_MANY: u64 = 1 << 24;

/// The options that only `--target` gives a meaning to.
const FOR_TARGETS: [&str; 15] = [
    "target",
    "self_test",
    "signature",
    "batch",
    "no_host_round",
    "binary",
    "flags",
    "partial",
    "column",
    "timeout",
    "processes",
    "fuzz",
    "fuzz_cases",
    "corpus",
    "checkpoint",
];

/// One audit's options.
pub struct Embedded {
    arguments: Arguments,
    request: Request,
}

impl Embedded {
    fn command() -> Command {
        let hidden =
            |command: Command, id| command.mut_arg(id, |arg| arg.required(false).hide(true));
        let command = Arguments::command().no_binary_name(true).disable_version_flag(true);
        FOR_TARGETS.into_iter().fold(command.disable_help_flag(true), hidden).mut_arg(
            "host_ftz",
            |arg| {
                arg.help("Run it with the processor flushing subnormals, as -ffast-math leaves it")
                    .help_heading("Running")
            },
        )
    }

    /// The help for the options.
    pub fn help() -> String {
        Self::command().help_template("{all-args}").render_help().to_string()
    }

    /// Reads the runner's options, but for `--target`. With `keep_all` the report can be saved in
    /// any form, and not only in those that the options name.
    pub fn new(options: &[String], keep_all: bool) -> Result<Self> {
        let matches = Self::command().try_get_matches_from(options)?;
        let arguments = Arguments::from_arg_matches(&matches)?;
        for id in FOR_TARGETS {
            let is_given = matches.value_source(id) == Some(ValueSource::CommandLine);
            ensure!(!is_given, "--{} is for the targets of runner", id.replace('_', "-"));
        }
        let mut request = arguments.request()?;
        if keep_all {
            request = Request { csv_rows: CSV_ROWS, plots: true, ..request };
        }
        let request = arguments.divided(request, &[], &Terminal::quiet())?;
        Ok(Self { arguments, request })
    }

    /// What is expected.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// Whether the implementations are to run with the processor flushing.
    pub fn host_ftz(&self) -> bool {
        self.arguments.foreign.host_ftz
    }

    /// How many threads compare.
    pub fn threads(&self) -> &ThreadOptions {
        &self.arguments.threads
    }

    /// Whether `--format`, `--op`, `--to` and `--probe` select an implementation of a job.
    pub fn selects(&self, name: &str, job: Job) -> bool {
        let selecting = Request { text: self.request.text.clone(), ..Request::default() };
        self.request.matches_job(job)
            && selecting.matches(&Probe::new(name, name, job, Rules::default()))
    }

    /// Checks one job, alone or as one `among` so many of a library.
    pub fn checks(
        &self,
        implementation: &dyn Implementation,
        job: Job,
        among: Option<usize>,
    ) -> Result<Vec<Check>, Error> {
        let (formats, ops, to) = (vec![job.format()], vec![job.op()], vec![job.to()]);
        let mut request = Request { formats, ops, to, ..self.request.clone() };
        if let Some(jobs) = among {
            request.inputs =
                choose_inputs(&self.request, job, EXHAUSTIVE_AMONG_MANY)?.selection().kind;
            request.csv_rows = request.csv_rows.div_ceil(jobs.max(1));
        }
        foreign::checks(implementation, &request, &Terminal::default())
    }

    /// Prints the report and writes its files, as `runner` does.
    pub fn deliver(&self, report: &Report) -> Result<()> {
        self.arguments.report.deliver(report).map(drop)
    }
}
