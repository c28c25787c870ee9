//! What `--target` names, and the options that say how to run it.

use std::ffi::OsString;
use std::str::FromStr;
use std::time::Duration;

use allbits_runners::cuda::Gpu;
use allbits_runners::foreign::{Library, Options, Program, ResultFile, Signature};
use allbits_runners::{Cause, Check, Subject};
use allbits_vectors::cases::Reading;
use allbits_vectors::export::Container;
use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::cli::options::{ColumnOptions, named};

/// What is audited.
#[derive(Clone, Debug)]
pub(super) enum Target {
    Cpu,
    Cuda(usize),
    Library { path: String, symbol: String },
    Program(String),
    File(String),
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (kind, rest) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b)));
        match (&*kind.to_lowercase(), rest) {
            (_, Some("")) => None,
            ("cpu", None) => Some(Self::Cpu),
            ("cuda", number) => number.unwrap_or("0").parse().ok().map(Self::Cuda),
            ("lib", Some(rest)) => rest
                .rsplit_once(':')
                .filter(|(path, symbol)| !path.is_empty() && !symbol.is_empty())
                .map(|(path, symbol)| Self::Library { path: path.into(), symbol: symbol.into() }),
            ("exec", Some(command)) => Some(Self::Program(command.into())),
            ("file", Some(path)) => Some(Self::File(path.into())),
            _ => None,
        }
        .ok_or("the targets are cpu, cuda, cuda:N, lib:PATH:SYMBOL, exec:COMMAND and file:PATH")
    }
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Running a library or a program, and reading a file")]
pub(super) struct TargetOptions {
    /// lib: the function's C types [default: bits]
    #[arg(long, value_parser = named(&Signature::TABLE), ignore_case = true)]
    signature: Option<Signature>,
    /// lib: the function takes arrays, as in f(const T *a, const T *b, R *results, size_t count)
    #[arg(long)]
    batch: bool,
    /// lib: run it with the processor flushing subnormals, as -ffast-math leaves it
    #[arg(long)]
    pub host_ftz: bool,
    /// lib: do not set the processor to the rounding mode that is checked, as any --signature but
    /// bits does
    #[arg(long)]
    no_host_round: bool,
    /// exec:, file: little-endian words in place of lines
    #[arg(long)]
    binary: bool,
    /// Flags come with each result: through a last argument uint8_t *, or as one more byte
    #[arg(long)]
    flags: bool,
    /// file: its lines may stop early, or leave out or repeat some of a set of inputs
    #[arg(long)]
    partial: bool,
    #[command(flatten)]
    pub columns: ColumnOptions,
    /// lib:, exec: how long it may go without progress [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// lib:, exec: the most copies that run at once [default: one for each thread; exec: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    processes: Option<u16>,
    #[arg(skip)]
    pub own_command: Option<Vec<OsString>>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("a timeout is from 0.001 to 1000000 seconds")
}

/// A target that is ready to run.
pub(super) enum Opened {
    Cpu,
    Cuda(Box<Gpu>),
    Library(Library),
    Program(Program),
    File(ResultFile),
}

impl Opened {
    pub fn subject(&self) -> Subject<'_> {
        match self {
            Self::Cpu => Subject::Cpu,
            Self::Cuda(gpu) => Subject::Cuda(&**gpu),
            Self::Library(library) => Subject::Implementation(library),
            Self::Program(program) => Subject::Implementation(program),
            Self::File(file) => Subject::File(file),
        }
    }

    /// What a program has written that was not read, for the report's notes.
    pub fn notes(&self) -> Vec<String> {
        if let Self::Program(program) = self { program.notes() } else { Vec::new() }
    }

    /// A wrong option is likelier than a target whose results are mostly wrong for no known cause.
    pub fn advice(&self, checks: &[Check], container: Container) -> Option<String> {
        let is_baffling = |check: &&Check| {
            let unexplained = check.causes.iter().filter(|cause| cause.kind == Cause::Unexplained);
            unexplained.map(|cause| cause.explains).sum::<u64>().min(check.failures)
                > (check.cases / 2).max(1)
        };
        let advice = checks.iter().filter(is_baffling).find_map(|check| match self {
            Self::Library(library) => library.advice(check, container),
            Self::File(file) => file.advice(check),
            _ => None,
        })?;
        Some(format!("most results are wrong, so look at the options first: {advice}"))
    }
}

impl TargetOptions {
    /// An option that no target would heed is a mistake.
    pub fn check_use(&self, targets: &[Target], self_test: bool) -> Result<()> {
        let has = |kind: fn(&Target) -> bool| targets.iter().any(kind);
        let lib = has(|target| matches!(target, Target::Library { .. }));
        let exec = has(|target| matches!(target, Target::Program(_)));
        let file = has(|target| matches!(target, Target::File(_)));
        let uses = [
            (self_test, "self-test", matches!(targets, [Target::Cuda(_)]), "cuda"),
            (self.signature.is_some(), "signature", lib, "lib:"),
            (self.batch, "batch", lib, "lib:"),
            (self.host_ftz, "host-ftz", lib, "lib:"),
            (self.no_host_round, "no-host-round", lib, "lib:"),
            (self.binary, "binary", exec || file, "exec: or file:"),
            (self.flags, "flags", lib || exec || file, "lib:, exec: or file:"),
            (self.partial, "partial", file, "file:"),
            (
                !self.columns.column.is_empty(),
                "column",
                (exec || file) && !self.binary,
                "exec: or file:, without --binary",
            ),
            (self.timeout.is_some(), "timeout", lib || exec, "lib: or exec:"),
            (self.processes.is_some(), "processes", lib || exec, "lib: or exec:"),
        ];
        for (is_given, option, is_heeded, kinds) in uses {
            ensure!(is_heeded || !is_given, "--{option} is for --target {kinds}");
        }
        Ok(())
    }

    pub fn open(&self, target: &Target, reading: &Reading) -> Result<Opened> {
        let options = Options {
            flags: self.flags,
            timeout: self.timeout.unwrap_or(Options::TIMEOUT),
            processes: self.processes.map(usize::from),
            ..Options::default()
        };
        let Self { signature, batch, host_ftz, binary, partial, .. } = *self;
        Ok(match target.clone() {
            Target::Cpu => Opened::Cpu,
            Target::Cuda(device) => Opened::Cuda(Box::new(Gpu::open(device)?)),
            Target::Library { path, symbol } => {
                let own_file = || std::env::current_exe().map(|file| vec![file.into()]);
                let worker = self.own_command.clone().map_or_else(own_file, Ok);
                let worker = worker.context("cannot find this program's file")?;
                let signature = signature.unwrap_or_default();
                let host_round = !self.no_host_round;
                let options = Options { signature, batch, host_ftz, host_round, ..options };
                Opened::Library(Library { path, symbol, worker, options })
            }
            Target::Program(command) => {
                let options = Options { binary, ..options };
                Opened::Program(Program::new(command, options, reading.clone()))
            }
            Target::File(path) => {
                let options = Options { binary, partial, flags: self.flags, ..Options::default() };
                Opened::File(ResultFile { path, options, reading: reading.clone() })
            }
        })
    }
}
