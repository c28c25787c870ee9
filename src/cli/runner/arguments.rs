//! The options of `runner`.

use std::path::PathBuf;

use allbits_float::{Format, Op, Profile, Round, Tininess};
use allbits_runners::fuzz::Fuzz;
use allbits_runners::{Baseline, CSV_ROWS, Host, Request, Subject, Tolerance};
use allbits_vectors::cases::Reading;
use anyhow::ensure;
use clap::builder::{PathBufValueParser, RangedU64ValueParser, TypedValueParser};
use clap::{ArgGroup, Args, Parser};

use super::files::{self, DependsOptions};
use super::fuzzing::FuzzOptions;
use super::report::ReportOptions;
use super::target::{Target, TargetOptions};
use crate::cli::options::{InputOptions, ShardOptions, ThreadOptions};

/// More would not fit in the memory that an audit may use.
const MOST_CSV_ROWS: u64 = 300_000;

const EXAMPLES: &str = "Examples:
  runner --target cpu --format bf16
  runner --target lib:./mine.so:half_add --format fp16 --op add
  runner --target lib:libm.so.6:expf --signature float --format fp16 --op exp --to fp32 --max-ulp 1
  runner --target file:cpu.npy --target file:gpu.npy --format fp16 --op tanh

`allbits list formats` and `allbits list ops` show the names.";

/// Audits floating-point hardware and software against correctly rounded answers
///
/// Exit status: 0 for a pass, 1 for a conformance failure, 2 for any other error.
#[derive(Debug, Parser)]
#[command(name = "runner", version, after_help = EXAMPLES)]
#[command(mut_arg("seed", |seed| seed.help(
    "Another sequence for --cases (default 1), or for fuzzing (default: a new one, which is printed)"
)))]
#[command(group = ArgGroup::new("rows").args(["csv", "shard"]).multiple(true))]
pub(super) struct Arguments {
    /// What to audit: cpu, cuda[:N], lib:PATH:SYMBOL, exec:COMMAND or file:PATH. Give two to see
    /// where they disagree
    #[arg(long, required = true)]
    pub target: Vec<Target>,
    /// Replay the vector sets in a folder, or one file, on every probe of their job
    #[arg(long, value_name = "PATH", conflicts_with_all = ["inputs", "cases", "a", "b", "c"])]
    vectors: Option<PathBuf>,
    /// On a GPU, first plant a wrong result in each kind of kernel, and fail unless it is found
    #[arg(long)]
    pub self_test: bool,
    #[command(flatten)]
    pub report: ReportOptions,
    /// The limit on the rows of --csv, shared evenly among the checks [default: 100000]
    #[arg(long, value_name = "N", requires = "rows", help_heading = "The report",
        value_parser = RangedU64ValueParser::<usize>::new().range(1..=MOST_CSV_ROWS))]
    csv_rows: Option<usize>,
    #[command(flatten)]
    probes: ProbeOptions,
    #[command(flatten)]
    expected: ExpectOptions,
    #[command(flatten)]
    pub foreign: TargetOptions,
    #[command(flatten)]
    fuzzing: FuzzOptions,
    #[command(flatten)]
    inputs: InputOptions,
    #[command(flatten)]
    pub threads: ThreadOptions,
    #[command(flatten)]
    pub shard: ShardOptions,
    /// Save the audit there every few seconds, and go on from it if it is there. A finished audit
    /// removes it
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    #[command(flatten)]
    pub depends: DependsOptions,
}

#[derive(Args, Debug)]
#[command(
    next_help_heading = "Selecting probes (default: all), or for lib:, exec: and file: what is expected"
)]
struct ProbeOptions {
    /// Operand formats, with commas between them
    #[arg(long, value_delimiter = ',')]
    format: Vec<Format>,
    /// Operations
    #[arg(long, value_delimiter = ',')]
    op: Vec<Op>,
    /// Result formats (default for lib:, exec: and file: the operands')
    #[arg(long, value_delimiter = ',', value_name = "FORMAT")]
    to: Vec<Format>,
    /// Rounding modes
    #[arg(long, value_delimiter = ',', value_name = "MODE")]
    round: Vec<Round>,
    /// Probes that have this text in their name, group or configuration
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    probe: Option<String>,
    /// Subnormal operands are flushed to zero
    #[arg(long)]
    daz: bool,
    /// They are not
    #[arg(long, conflicts_with = "daz")]
    no_daz: bool,
    /// Tiny results are flushed to zero
    #[arg(long)]
    ftz: bool,
    /// They are not
    #[arg(long, conflicts_with = "ftz")]
    no_ftz: bool,
    /// Overflow and infinity give the largest finite value
    #[arg(long)]
    saturate: bool,
    /// Whether a result is tiny before or after rounding
    #[arg(long, value_name = "before|after")]
    tininess: Option<Tininess>,
    /// Conventions for what IEEE 754 leaves open, as in `allbits list profiles`
    #[arg(long)]
    profile: Option<Profile>,
}

#[derive(Args, Debug)]
#[command(next_help_heading = "What is expected (default: what each probe's maker documents)")]
struct ExpectOptions {
    /// This profile's plain rules, in each probe's rounding mode
    #[arg(long, value_name = "PROFILE")]
    expect: Option<Profile>,
    /// The very bits of each NaN, where a probe defines them
    #[arg(long)]
    strict_nan: bool,
    /// Accept any NaN for a NaN: a signalling one for a quiet one, and either sign from neg, abs and
    /// copysign
    #[arg(long, conflicts_with = "strict_nan")]
    any_nan: bool,
    /// At most this many ulps from the exact value
    #[arg(long, value_name = "X", value_parser = limit, allow_negative_numbers = true)]
    max_ulp: Option<f64>,
    /// At most this far from the exact value. Of several bounds, a result has to meet one
    #[arg(long, value_name = "X", value_parser = limit, allow_negative_numbers = true)]
    max_abs: Option<f64>,
    /// At most this fraction of the exact value away from it
    #[arg(long, value_name = "X", value_parser = limit, allow_negative_numbers = true)]
    max_rel: Option<f64>,
    /// A standard's bound for each operation: opencl-half or opencl-half-embedded
    #[arg(long, value_name = "NAME", conflicts_with_all = ["max_ulp", "max_abs", "max_rel"])]
    tolerance: Option<Tolerance>,
    /// The mismatches of an earlier --json report: fail only, and always, if they change
    #[arg(long, value_name = "REPORT.json", value_parser = PathBufValueParser::new().try_map(Baseline::read))]
    baseline: Option<Baseline>,
}

fn limit(text: &str) -> Result<f64, &'static str> {
    let limit = text.parse().ok().filter(|limit: &f64| limit.is_finite() && *limit >= 0.0);
    limit.ok_or("a bound is a finite number, 0 or more")
}

impl Arguments {
    pub fn fuzz(&self) -> Option<Fuzz> {
        self.fuzzing.fuzz(self.inputs.seed)
    }

    /// The request for an audit of these targets, as a shard or with a checkpoint if that is asked.
    pub fn divided(
        &self,
        request: Request,
        subjects: &[Subject],
        host: &dyn Host,
    ) -> anyhow::Result<Request> {
        let (shard, checkpoint) = (self.shard.shard, self.checkpoint.as_deref());
        if shard.is_some() || checkpoint.is_some() {
            ensure!(
                self.fuzz().is_none(),
                "fuzzing takes neither --shard nor --checkpoint: give each run a --seed of its own"
            );
            ensure!(
                !self.self_test,
                "--self-test takes neither --shard nor --checkpoint: run it first"
            );
        }
        self.depends.check()?;
        files::check(self, &request)?;
        Ok(request.divide((shard, checkpoint), subjects, host)?)
    }

    pub fn request(&self) -> anyhow::Result<Request> {
        let Self { probes, expected, inputs, .. } = self;
        if let [format] = probes.format[..] {
            // The audit would refuse the same, but only once the target is open.
            inputs.selection(format)?;
        }
        // This says how each format reads a doubtful number. The audit deals with errors.
        probes.format.iter().for_each(|&format| drop(inputs.selection(format)));
        let switch = |on: bool, off: bool| (on || off).then_some(on);
        Ok(Request {
            formats: probes.format.clone(),
            ops: probes.op.clone(),
            to: probes.to.clone(),
            rounds: probes.round.clone(),
            daz: switch(probes.daz, probes.no_daz),
            ftz: switch(probes.ftz, probes.no_ftz),
            saturate: probes.saturate,
            tininess: probes.tininess,
            profile: probes.profile,
            text: probes.probe.clone(),
            skip_absent: false,
            expect: expected.expect,
            strict_nan: expected.strict_nan,
            any_nan: expected.any_nan,
            max_ulp: expected.max_ulp,
            max_abs: expected.max_abs,
            max_rel: expected.max_rel,
            tolerance: expected.tolerance,
            baseline: expected.baseline.clone(),
            inputs: inputs.kind()?,
            operands: [inputs.a.clone(), inputs.b.clone(), inputs.c.clone()],
            container: inputs.container.get(),
            reading: Reading {
                strict_nan: expected.strict_nan,
                ..self.foreign.columns.reading(&inputs.notation)
            },
            vectors: self.vectors.clone(),
            csv_rows: self.csv_rows.or(self.report.has_rows().then_some(CSV_ROWS)).unwrap_or(0),
            plots: self.report.has_plots(),
            depends: self.depends.depends.clone(),
            ledger: Default::default(),
        })
    }
}
