//! Answers and verdicts for one job under one set of rules, in the caller's words.

use allbits::cli::options::{ContainerOptions, JobOptions, RuleOptions};
use allbits::float::{
    Acceptance, Answer, Batch, Error, Flags, Format, Job, Latitude, NanMatch, Op, Rules, Solver,
    Source, with_patterns,
};
use allbits::vectors::export::Container;
use anyhow::{Result, anyhow, bail, ensure};
use clap::Parser;

use crate::boundary::explain;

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
    #[arg(long, conflicts_with = "strict_nan")]
    any_nan: bool,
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

    /// The pattern in a word. Bits below it make it no pattern, but for a NaN's that are not compared.
    fn pattern(self, word: u64, nans: NanMatch) -> u64 {
        let bits = word >> self.shift;
        let is_loose_nan = nans != NanMatch::Bits && self.format.is_nan(bits);
        if word <= self.mask && (bits << self.shift == word || is_loose_nan) {
            bits
        } else {
            u64::MAX
        }
    }
}

pub struct Oracle {
    engine: Engine,
    job: Job,
    rules: Rules,
    nans: NanMatch,
    acceptance: Acceptance,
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
        rules.profile.check(job)?;
        ensure!(job.format() != Format::Decimal, "operands are bit patterns, never decimal text");
        if let Some(terms) = options.terms {
            ensure!(job.op() == Op::Dot, "--terms is for dot");
            job = job.with_arity(2 * usize::from(terms) + 1)?;
        }
        let holder = |format| Holder::new(format, options.container.get());
        let nans = NanMatch::new(options.strict_nan, options.any_nan);
        Ok(Self {
            engine: Engine::new(allbits::source(job)?, |source| Solver::new(&**source, rules)),
            job,
            rules,
            nans,
            acceptance: Acceptance::new(job, rules, Latitude::new(rules, nans)),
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
        let (job, arity) = (self.job, self.arity());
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
        let (result, nans) = (self.result, self.nans);
        self.for_each(operands, |case| take(case.index, expected(case.answer, result, nans)))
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
        let Self { result, nans, acceptance, .. } = *self;
        let (mut any, mut first) = (0, None);
        self.for_each(operands, |Case { index, answer, batch }| {
            let (word, flags) = got(index);
            let bits = result.pattern(word, nans);
            let verdict = acceptance.check(batch, index % Batch::LIMIT, answer, bits, flags);
            if any == 0 && verdict != 0 {
                first = Some((index, expected(answer, result, nans)));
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
            let Self { engine, batch, .. } = self;
            engine.with_dependent_mut(|_, solver| {
                let answers = solver.solve(batch);
                for place in 0..answers.len() {
                    visit(Case { index: first + place, answer: answers.get(place), batch });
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
            self.job,
            self.rules,
            operands.collect::<Vec<_>>().join(" "),
            outcome(got.0, got.1),
            outcome(expected.word, got.1.and(Some(expected.flags))),
        )
    }
}

/// One case of a call, and the batch that it is in.
struct Case<'a> {
    index: usize,
    answer: Answer,
    batch: &'a Batch,
}

#[inline]
fn expected(answer: Answer, result: Holder, nans: NanMatch) -> Expected {
    let kind = match answer.open {
        true => Kind::Open,
        false if nans != NanMatch::Bits && result.format.is_nan(answer.bits) => Kind::AnyNan,
        false => Kind::Fixed,
    };
    Expected { word: answer.bits << result.shift, flags: answer.flags, kind }
}
