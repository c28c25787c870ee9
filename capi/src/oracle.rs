//! Answers and verdicts for one job under one set of rules, in the caller's words.

use allbits::cli::options::{ContainerOptions, JobOptions, RuleOptions};
use allbits::float::{Answer, Batch, Error, Flags, Format, Op, Solver, Source, with_patterns};
use allbits::runners::Probe;
use allbits::vectors::export::Container;
use anyhow::{Result, anyhow, bail, ensure};
use clap::Parser;

use crate::boundary::explain;

const WRONG_RESULT: u8 = 1;
const WRONG_FLAGS: u8 = 2;

#[derive(Parser)]
#[command(name = "allbits_open", no_binary_name = true, disable_help_flag = true)]
struct Options {
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    rules: RuleOptions,
    #[command(flatten)]
    container: ContainerOptions,
    #[arg(long)]
    strict_nan: bool,
    #[arg(long, value_name = "N")]
    terms: Option<u16>,
}

/// Which results are right for a case.
#[derive(Clone, Copy)]
pub enum Kind {
    Fixed = 0,
    AnyNan = 1,
    Open = 2,
}

/// The answer for a case.
#[derive(Clone, Copy)]
pub struct Expected {
    pub word: u64,
    pub flags: Flags,
    pub kind: Kind,
}

self_cell::self_cell! {
    struct Engine {
        owner: Box<dyn Source>,
        #[covariant]
        dependent: Solver,
    }
}

/// How the patterns of a format sit in the caller's words.
#[derive(Clone, Copy)]
struct Holder {
    format: Format,
    word: Format,
    mask: u64,
    shift: u32,
}

impl Holder {
    fn new(format: Format, container: Container) -> Self {
        let word = container.word(format);
        Self { format, word, mask: word.mask(), shift: container.shift(format) }
    }

    fn is_nan(self, word: u64) -> bool {
        word <= self.mask && self.format.is_nan(word >> self.shift)
    }
}

pub struct Oracle {
    engine: Engine,
    probe: Probe,
    operands: Vec<Holder>,
    result: Holder,
    batch: Batch,
}

/// C may call from any thread.
const _: fn(&std::sync::Mutex<Oracle>) -> &(dyn Send + Sync) = |oracle| oracle;

impl Oracle {
    pub fn open(options: &str) -> Result<Self> {
        let options = Options::try_parse_from(options.split_whitespace()).map_err(|error| {
            let text = error.to_string();
            let complaint = text.split("\nUsage:").next().unwrap_or_default();
            anyhow!(complaint.split_whitespace().skip(1).collect::<Vec<_>>().join(" "))
        })?;
        let (mut job, rules) = (options.job.job()?, options.rules.rules());
        ensure!(job.format() != Format::Decimal, "operands are bit patterns, never decimal text");
        if let Some(terms) = options.terms {
            ensure!(job.op() == Op::Dot, "--terms is for dot");
            job = job.with_arity(2 * usize::from(terms) + 1)?;
        }
        let holder = |format| Holder::new(format, options.container.get());
        Ok(Self {
            engine: Engine::new(allbits::source(job)?, |source| Solver::new(&**source, rules)),
            probe: Probe { nan_bits: options.strict_nan, ..Probe::new("", "", job, rules) },
            operands: job.operand_formats().map(holder).collect(),
            result: holder(job.to()),
            batch: Batch::new(job),
        })
    }

    pub fn arity(&self) -> usize {
        self.operands.len()
    }

    /// Those of three arguments that are operands. Any other being set shows a mix-up.
    #[inline]
    pub fn one_case<'a>(&self, arguments: &'a [u64; 3]) -> Result<&'a [u64]> {
        let (job, arity) = (self.probe.job, self.arity());
        match arguments.split_at_checked(arity) {
            Some((operands, rest)) if rest.iter().all(|&word| word == 0) => Ok(operands),
            Some(_) => bail!("{job} takes {arity} operand(s), and the others have to be 0"),
            None => bail!("{job} takes {arity} operands: use the functions for many cases"),
        }
    }

    /// Hands over the index and the answer of each case.
    #[inline]
    pub fn evaluate(
        &mut self,
        operands: &[u64],
        mut take: impl FnMut(usize, Expected),
    ) -> Result<()> {
        self.for_each(operands, |case| take(case.index, case.expected))
    }

    /// Holds what `got` gives for each index to its answer, and hands the verdict to `keep`.
    /// Returns them all ORed together, and explains the first that is wrong.
    #[inline]
    pub fn check(
        &mut self,
        operands: &[u64],
        got: impl Fn(usize) -> (u64, Option<Flags>),
        mut keep: impl FnMut(usize, u8),
    ) -> Result<u8> {
        let (result, mut any, mut first) = (self.result, 0, None);
        self.for_each(operands, |Case { index, expected, probe, batch }| {
            let (word, flags) = got(index);
            let is_right = match expected.kind {
                Kind::Fixed => word == expected.word,
                Kind::AnyNan => result.is_nan(word),
                Kind::Open => true,
            };
            let are_right = flags.is_none_or(|flags| {
                flags == expected.flags
                    || flags == Flags::NONE
                        && probe.invalid_is_optional(batch, index % Batch::LIMIT)
            });
            let verdict =
                (u8::from(!is_right) * WRONG_RESULT) | (u8::from(!are_right) * WRONG_FLAGS);
            if any == 0 && verdict != 0 {
                first = Some((index, expected));
            }
            any |= verdict;
            keep(index, verdict);
        })?;
        if let Some((index, expected)) = first {
            explain(&self.describe(&operands[index * self.arity()..], got(index), expected));
        }
        Ok(any)
    }

    #[inline]
    fn for_each(&mut self, operands: &[u64], mut visit: impl FnMut(Case)) -> Result<()> {
        let (mut first, mut rest) = (0, operands);
        while !rest.is_empty() {
            let part;
            (part, rest) = rest.split_at(rest.len().min(Batch::LIMIT * self.arity()));
            self.load(part)?;
            let Self { engine, probe, batch, result, .. } = self;
            engine.with_dependent_mut(|_, solver| {
                let answers = solver.solve(batch);
                for place in 0..answers.len() {
                    let expected = expected(answers.get(place), *result, probe.nan_bits);
                    visit(Case { index: first + place, expected, probe, batch });
                }
            });
            first += Batch::LIMIT;
        }
        Ok(())
    }

    /// Fills the batch from operands that follow one another case by case.
    #[inline]
    fn load(&mut self, words: &[u64]) -> Result<()> {
        let arity = self.arity();
        let columns = self.batch.columns_mut().iter_mut().zip(&self.operands);
        for (position, (column, holder)) in columns.enumerate() {
            with_patterns!(&mut *column, bits => bits.clear());
            let mut at = position;
            while let Some(&word) = words.get(at) {
                if word > holder.mask {
                    bail!(Error::TooWide { text: format!("{word:X}"), format: holder.word });
                }
                column.push(word >> holder.shift);
                at += arity;
            }
        }
        Ok(())
    }

    /// As in `fp16 add --round rne: 3C00 0001 gives 3C01 00, not 3C00 01`.
    #[cold]
    fn describe(&self, words: &[u64], got: (u64, Option<Flags>), expected: Expected) -> String {
        let operands = self.operands.iter().zip(words).map(|(holder, &word)| holder.word.hex(word));
        let outcome = |word, flags: Option<Flags>| {
            let flags = flags.map(|flags| format!(" {flags}")).unwrap_or_default();
            self.result.word.hex(word) + &flags
        };
        format!(
            "{} {}: {} gives {}, not {}",
            self.probe.job,
            self.probe.rules,
            operands.collect::<Vec<_>>().join(" "),
            outcome(got.0, got.1),
            outcome(expected.word, got.1.and(Some(expected.flags))),
        )
    }
}

/// One case of a call, and the batch that it is in.
struct Case<'a> {
    index: usize,
    expected: Expected,
    probe: &'a Probe,
    batch: &'a Batch,
}

#[inline]
fn expected(answer: Answer, result: Holder, strict_nan: bool) -> Expected {
    let kind = match answer.open {
        true => Kind::Open,
        false if !strict_nan && result.format.is_nan(answer.bits) => Kind::AnyNan,
        false => Kind::Fixed,
    };
    Expected { word: answer.bits << result.shift, flags: answer.flags, kind }
}
