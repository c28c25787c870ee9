//! Options that several commands share.

use std::collections::BTreeSet;
use std::sync::Mutex;

use allbits_float::{Format, InputKind, Job, Op, Profile, Round, Rules, Selection, Size, Tininess};
use allbits_vectors::Shard;
use allbits_vectors::cases::{NamedColumn, Reading, Side};
use allbits_vectors::export::Container;
use allbits_vectors::numbers::{Notation, Spans, operand_spans};
use anyhow::{Error, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args};

use super::cost;
use super::exit::note;

/// Help text that ends with the names in a table.
fn one_of<T: ToString>(lead: &str, members: &[T]) -> String {
    format!("{lead}: {}", members.iter().map(T::to_string).collect::<Vec<_>>().join(", "))
}

/// Takes the names in a table of (member, name, help).
pub(super) fn named<T: Copy + Send + Sync>(
    table: &'static [(T, &str, &str)],
) -> impl TypedValueParser<Value = T> {
    let names = table.iter().map(|&(_, name, help)| PossibleValue::new(name).help(help));
    PossibleValuesParser::new(names).map(|text| {
        let row = table.iter().find(|(_, name, _)| name.eq_ignore_ascii_case(&text));
        row.expect("clap checked the name").0
    })
}

/// One job.
#[derive(Args, Debug)]
pub struct JobOptions {
    /// The operands' format, as in `allbits list formats`
    #[arg(long)]
    pub format: Format,
    /// The operation, as in `allbits list ops`
    #[arg(long)]
    pub op: Op,
    /// The result's format, if it is not the operands'; there is still one rounding
    #[arg(long, value_name = "FORMAT")]
    pub to: Option<Format>,
}

impl JobOptions {
    /// The job, if the combination makes sense.
    pub fn job(&self) -> Result<Job> {
        Ok(Job::new(self.format, self.op, self.to)?)
    }
}

/// The rules that decide an answer.
#[derive(Args, Debug)]
#[command(next_help_heading = "Rules")]
#[allow(missing_docs, reason = "help that is built from a table stands in for the comment")]
pub struct RuleOptions {
    #[arg(long, value_name = "MODE", help = one_of("Rounding mode (default rne)", Round::ALL))]
    pub round: Option<Round>,
    #[command(flatten)]
    others: RuleOptionsButMode,
}

impl RuleOptions {
    /// The profile's rules, changed by the other options.
    pub fn rules(&self) -> Rules {
        let rules = self.others.rules();
        rules.rounding(self.round.unwrap_or(rules.round))
    }
}

/// The rules other than the rounding mode.
#[derive(Args, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "help that is built from a table stands in for the comment")]
pub struct RuleOptionsButMode {
    /// Subnormal operands count as zero
    #[arg(long)]
    pub daz: bool,
    /// Tiny results become zero
    #[arg(long)]
    pub ftz: bool,
    /// Whether a result is tiny before or after rounding (default: the profile's)
    #[arg(long, value_name = "before|after")]
    pub tininess: Option<Tininess>,
    /// Overflow and infinity give the largest finite value
    #[arg(long)]
    pub saturate: bool,
    #[arg(long, help = one_of("Conventions for what IEEE 754 leaves open (default ieee)", Profile::ALL))]
    pub profile: Option<Profile>,
}

impl RuleOptionsButMode {
    /// The profile's rules, changed by the other options.
    pub fn rules(&self) -> Rules {
        let plain = self.profile.map_or_else(Rules::default, Rules::of);
        Rules {
            tininess: self.tininess.unwrap_or(plain.tininess),
            daz: self.daz,
            ftz: self.ftz,
            saturate: self.saturate,
            ..plain
        }
    }
}

/// How patterns are held in every input and output.
#[derive(Args, Debug)]
pub struct ContainerOptions {
    /// Left-align tf32, ef32 and pxr24 in 32 bits; an operand's low bits are ignored
    #[arg(long, value_name = "fp32", ignore_case = true, hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(["fp32"]).map(|_| Container::Fp32))]
    container: Option<Container>,
}

impl ContainerOptions {
    /// The container that was asked for.
    pub fn get(&self) -> Container {
        self.container.unwrap_or_default()
    }
}

const SIDES: &[(Side, &str, &str)] = &[
    (Side::Operands, "operands", "The operands are values, and the result is a pattern"),
    (Side::Result, "result", "The result is a value, and the operands are patterns"),
];

/// How a number is read that could be a bit pattern or a value.
#[derive(Args, Debug)]
pub struct NotationOptions {
    /// Numbers such as 1 and 2048 are values; with a side, only those of that side of a case
    #[arg(long, value_name = "SIDE", require_equals = true, value_parser = named(SIDES))]
    values: Option<Option<Side>>,
    /// They are bit patterns in hexadecimal
    #[arg(long, conflicts_with = "values")]
    patterns: bool,
}

impl NotationOptions {
    /// The notation, if one is stated.
    pub fn get(&self) -> Option<Notation> {
        let values = (self.values == Some(None)).then_some(Notation::Values);
        values.or(self.patterns.then_some(Notation::Patterns))
    }

    /// How to read cases that have no header.
    pub fn reading(&self) -> Reading {
        Reading { notation: self.get(), values_of: self.values.flatten(), ..Reading::default() }
    }
}

/// Which column of a table holds what.
#[derive(Args, Debug, Default)]
pub struct ColumnOptions {
    /// The header's name for the column of result, flags or an operand, as in result=dut
    #[arg(long, value_name = "ROLE=NAME")]
    pub column: Vec<NamedColumn>,
}

impl ColumnOptions {
    /// How to read lines.
    pub fn reading(&self, notation: &NotationOptions) -> Reading {
        Reading { columns: self.column.clone(), ..notation.reading() }
    }
}

/// Which cases to run.
#[derive(Args, Debug)]
#[command(next_help_heading = "Inputs", group(ArgGroup::new("seeded").multiple(true)))]
pub struct InputOptions {
    /// Every case, or the telling ones (default: all, up to 2^32 cases); edges1 for those of
    /// allbits 0.1.0, with --cases too
    #[arg(long, value_name = "all|edges")]
    inputs: Option<InputKind>,
    /// So many of the telling cases, the most telling first; all, if there are no more
    #[arg(long, value_name = "N", group = "seeded")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=Size::MOST_CASES))]
    cases: Option<u64>,
    /// Another sequence for --cases (default 1)
    #[arg(long, value_name = "N", requires = "seeded")]
    pub seed: Option<u64>,
    /// Narrow the first operand to one number, to patterns as in 3C00-3FFF, or to values as in -8..8
    #[arg(long, value_name = "RANGE", allow_hyphen_values = true)]
    pub a: Option<String>,
    /// Narrow the second operand
    #[arg(long, value_name = "RANGE", allow_hyphen_values = true)]
    pub b: Option<String>,
    /// Narrow the third operand
    #[arg(long, value_name = "RANGE", allow_hyphen_values = true)]
    pub c: Option<String>,
    /// How those three are written.
    #[command(flatten)]
    pub container: ContainerOptions,
    /// How their numbers are read.
    #[command(flatten)]
    pub notation: NotationOptions,
    #[arg(skip)]
    said: Mutex<BTreeSet<String>>,
}

impl InputOptions {
    /// How cases are chosen, if that is said.
    pub fn kind(&self) -> Result<Option<InputKind>> {
        let Some(cases) = self.cases else { return Ok(self.inputs) };
        ensure!(self.inputs != Some(InputKind::All), "give --inputs all or --cases, but not both");
        let mut size = Size::new(cases, self.seed.unwrap_or(Size::DEFAULT_SEED));
        if let Some(InputKind::Edges(version)) = self.inputs {
            size.version = version;
        }
        Ok(Some(InputKind::Sized(size)))
    }

    /// The selection for operands in `format`. It says on stderr how doubtful numbers were read.
    pub fn selection(&self, format: Format) -> Result<Selection> {
        let texts = [&self.a, &self.b, &self.c].map(Option::as_deref);
        let spans = operand_spans(texts, format, self.container.get(), self.notation.get());
        let Spans { spans, assumption } = spans.map_err(Error::msg)?;
        // One command may ask for each of many jobs.
        let mut said = self.said.lock().expect("no holder panics");
        assumption.into_iter().filter(|text| said.insert(text.clone())).for_each(note);
        Ok(Selection { kind: self.kind()?, spans })
    }
}

/// How many threads to use.
#[derive(Args, Debug)]
#[command(next_help_heading = "Running")]
pub struct ThreadOptions {
    /// Worker threads (default: one for each core)
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

impl ThreadOptions {
    /// Starts the process's thread pool. Call it once, before any parallel work.
    pub fn start(&self) -> Result<()> {
        Ok(rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.map_or(0, usize::from))
            .build_global()?)
    }

    /// How many threads get memory past the usual bound: those asked for, if each has a core.
    pub fn granted(&self) -> usize {
        self.threads.map_or(0, usize::from).min(cost::cores())
    }
}

/// Which part of a run to do.
#[derive(Args, Debug)]
#[command(next_help_heading = "Running")]
pub struct ShardOptions {
    /// Do only part K of N, with K from 0
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
}
