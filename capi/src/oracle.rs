//! Answers and verdicts for one job under one set of rules, on the caller's 64-bit words.

use allbits::float::{
    Acceptance, Answer, Batch, Error, Flags, Format, Job, Latitude, NanMatch, Op, Rules, Solver,
    Source, with_patterns,
};
use allbits::options::{self, ContainerOptions, JobOptions, NanOptions, RuleOptions};
use allbits::vectors::export::Container;
use anyhow::{Result, bail, ensure};
use clap::Args;

use crate::boundary::set_message;

/// The options that `allbits_open` takes.
#[derive(Args)]
struct Options {
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    rules: RuleOptions,
    #[command(flatten)]
    container: ContainerOptions,
    #[command(flatten)]
    nans: NanOptions,
    #[arg(long, value_name = "N")]
    terms: Option<u16>,
}

/// Which results are accepted for a case: `ALLBITS_FIXED`, `ALLBITS_ANY_NAN` or `ALLBITS_OPEN`.
#[derive(Clone, Copy)]
pub enum ResultKind {
    Fixed = 0,
    AnyNan = 1,
    Open = 2,
}

/// The answer for a case.
#[derive(Clone, Copy)]
pub struct Expected {
    pub word: u64,
    pub flags: Flags,
    pub kind: ResultKind,
}

self_cell::self_cell! {
    struct OwnedSolver {
        owner: Box<dyn Source>,
        #[covariant]
        dependent: Solver,
    }
}

/// How the patterns of a format sit in the caller's words.
#[derive(Clone, Copy)]
struct WordLayout {
    format: Format,
    word: Format,
    mask: u64,
    shift: u32,
}

impl WordLayout {
    fn new(format: Format, container: Container) -> Self {
        let word = container.word(format);
        Self { format, word, mask: word.mask(), shift: container.shift(format) }
    }

    /// The pattern in a word, or `u64::MAX`, which matches no answer, if bits outside the pattern
    /// are set. Low bits are ignored in a NaN whose payload is not compared.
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

/// What an `allbits_oracle` pointer refers to, behind a lock.
pub struct Oracle {
    solver: OwnedSolver,
    job: Job,
    rules: Rules,
    nans: NanMatch,
    acceptance: Acceptance,
    operands: Vec<WordLayout>,
    result: WordLayout,
    batch: Batch,
}

/// Asserts that an oracle can be shared among threads, since C may call from any thread.
const _: fn(&std::sync::Mutex<Oracle>) -> &(dyn Send + Sync) = |oracle| oracle;

impl Oracle {
    pub fn open(text: &str) -> Result<Self> {
        let options: Options = options::parse(text.split_whitespace())?;
        let mut job = options.job.job()?;
        let rules = options.rules.rules();
        rules.profile.check(job)?;
        ensure!(job.format() != Format::Decimal, "operands are bit patterns, never decimal text");
        if let Some(terms) = options.terms {
            ensure!(job.op() == Op::Dot, "--terms is for dot");
            job = job.with_arity(2 * usize::from(terms) + 1)?;
        }
        let layout = |format| WordLayout::new(format, options.container.get());
        let nans = options.nans.get()?;
        Ok(Self {
            solver: OwnedSolver::new(allbits::source(job)?, |source| Solver::new(&**source, rules)),
            job,
            rules,
            nans,
            acceptance: Acceptance::new(job, rules, Latitude::new(rules, nans)),
            operands: job.operand_formats().map(layout).collect(),
            result: layout(job.to()),
            batch: Batch::new(job),
        })
    }

    pub fn arity(&self) -> usize {
        self.operands.len()
    }

    /// The operands among the three arguments of a call. An unused argument has to be 0, since any
    /// other value suggests that the caller has the wrong oracle.
    #[inline]
    pub fn one_case<'a>(&self, arguments: &'a [u64; 3]) -> Result<&'a [u64]> {
        let job = self.job;
        let arity = self.arity();
        match arguments.split_at_checked(arity) {
            Some((operands, rest)) if rest.iter().all(|&word| word == 0) => Ok(operands),
            Some(_) => bail!("{job} takes {arity} operand(s), and the others have to be 0"),
            None => bail!("{job} takes {arity} operands: use the functions for many cases"),
        }
    }

    /// Calls `take` with the index and the answer of each case.
    #[inline]
    pub fn evaluate(
        &mut self,
        operands: &[u64],
        mut take: impl FnMut(usize, Expected),
    ) -> Result<()> {
        let result = self.result;
        let nans = self.nans;
        self.for_each(operands, |case| take(case.index, expected(case.answer, result, nans)))
    }

    /// Checks the result that `got` gives for each index, and passes the verdict to `keep`. Returns
    /// all verdicts ORed together, and leaves a message about the first wrong case.
    #[inline]
    pub fn check(
        &mut self,
        operands: &[u64],
        got: impl Fn(usize) -> (u64, Option<Flags>),
        mut keep: impl FnMut(usize, u8),
    ) -> Result<u8> {
        let Self { result, nans, acceptance, .. } = *self;
        let mut any = 0;
        let mut first = None;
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
            set_message(&self.describe(&operands[index * self.arity()..], got(index), expected));
        }
        Ok(any)
    }

    #[inline]
    fn for_each(&mut self, operands: &[u64], mut visit: impl FnMut(Case)) -> Result<()> {
        let mut first = 0;
        let mut rest = operands;
        while !rest.is_empty() {
            let part;
            (part, rest) = rest.split_at(rest.len().min(Batch::LIMIT * self.arity()));
            self.load(part)?;
            let Self { solver, batch, .. } = self;
            solver.with_dependent_mut(|_, solver| {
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
        for (position, (column, layout)) in columns.enumerate() {
            with_patterns!(&mut *column, bits => bits.clear());
            let mut at = position;
            while let Some(&word) = words.get(at) {
                if word > layout.mask {
                    bail!(Error::TooWide { text: format!("{word:X}"), format: layout.word });
                }
                column.push(word >> layout.shift);
                at += arity;
            }
        }
        Ok(())
    }

    /// Describes a wrong case, as in `fp16 add --round rne: 3C00 0001 gives 3C01 00, not 3C00 01`.
    #[cold]
    fn describe(&self, words: &[u64], got: (u64, Option<Flags>), expected: Expected) -> String {
        let operands = self.operands.iter().zip(words).map(|(layout, &word)| layout.word.hex(word));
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
fn expected(answer: Answer, result: WordLayout, nans: NanMatch) -> Expected {
    let kind = match answer.open {
        true => ResultKind::Open,
        false if nans != NanMatch::Bits && result.format.is_nan(answer.bits) => ResultKind::AnyNan,
        false => ResultKind::Fixed,
    };
    Expected { word: answer.bits << result.shift, flags: answer.flags, kind }
}
