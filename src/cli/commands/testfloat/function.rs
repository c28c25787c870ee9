//! What TestFloat's names mean, and the few flags in which its functions differ from our
//! operations.

use allbits_float::simd::vectorised;
use allbits_float::{Answers, Batch, Flags, Format, Job, Op, Round, Rules, Solver, Source};
use anyhow::{Result, bail, ensure};

/// The comparisons that are not operations of their own.
const COMPARISONS: [(&str, Op, Variant); 3] = [
    ("eq_signaling", Op::Eq, Variant::Signalling),
    ("le_quiet", Op::Le, Variant::Quiet),
    ("lt_quiet", Op::Lt, Variant::Quiet),
];

/// What the arguments select: a function, or only its operands.
pub enum Selected {
    Function(Function),
    /// A format and a number of operands, for no particular operation.
    Operands(Format, usize),
}

pub struct Function {
    pub name: String,
    pub job: Job,
    pub variant: Variant,
}

/// How a TestFloat function differs from the operation that it is built on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variant {
    Plain,
    /// A comparison that raises invalid for any NaN operand.
    Signalling,
    /// A comparison that raises invalid only for a signalling NaN.
    Quiet,
    /// A conversion that rounds toward zero, whatever the mode.
    Truncating,
}

impl Selected {
    /// Reads `FORMAT`, `FORMAT_OP`, `FORMAT_to_FORMAT` or `FORMAT_OP_to_FORMAT`, in lower case.
    pub fn parse(name: &str) -> Result<Self> {
        ensure!(!name.contains("f80") && !name.contains("f128"), "no format is wider than f64");
        let truncating = name.strip_suffix("_r_minmag");
        let stem = truncating.unwrap_or(name);
        let (from, to) = match stem.rsplit_once("_to_") {
            Some((from, to)) => (from, Some(to.parse::<Format>()?)),
            None => (stem, None),
        };
        let (format, op) = split_format(from)?;
        ensure!(format != Format::Decimal, "TestFloat's lines cannot hold decimal text");
        let (op, variant) = match (op, to, truncating) {
            (None, Some(Format::Integer { .. }), Some(_)) => (Op::Convert, Variant::Truncating),
            (.., Some(_)) => bail!("only a conversion to an integer has an _r_minMag form"),
            (None, None, _) => return Ok(Self::Operands(format, 1)),
            (None, Some(_), _) => (Op::Convert, Variant::Plain),
            (Some(op), ..) => match COMPARISONS.into_iter().find(|(name, ..)| *name == op) {
                Some((_, op, variant)) => (op, variant),
                None => (op.parse()?, Variant::Plain),
            },
        };
        // The only capitals in TestFloat's names.
        let name = ["mulAdd", "roundToInt", "minMag"]
            .into_iter()
            .fold(name.to_owned(), |name, word| name.replace(&word.to_lowercase(), word));
        Ok(Self::Function(Function { name, job: Job::new(format, op, to)?, variant }))
    }
}

/// The format at the start of a name, and what follows it. Both may have underscores.
fn split_format(name: &str) -> Result<(Format, Option<&str>)> {
    let splits = name.match_indices('_').map(|(at, _)| (&name[..at], Some(&name[at + 1..])));
    let mut tries = splits.chain([(name, None)]).map(|(format, rest)| Ok((format.parse()?, rest)));
    let first = tries.next().expect("the whole name is tried");
    first.or_else(|error| tries.find(Result::is_ok).unwrap_or(Err(error)))
}

impl Function {
    /// The rules that the function follows when the options ask for `asked`.
    pub fn rules(&self, asked: Rules) -> Rules {
        if self.variant == Variant::Truncating { asked.rounding(Round::Rtz) } else { asked }
    }

    /// Whether SoftFloat has conventions for the function's formats.
    pub fn has_testfloats_types(&self) -> bool {
        [self.job.format(), self.job.to()].into_iter().all(|format| {
            let floats = [Format::FP16, Format::BF16, Format::FP32, Format::FP64];
            format.layout().is_none() || floats.contains(&format)
        })
    }

    /// Whether the function rounds to an integer, so that `-exact` and `-notexact` apply.
    pub fn gives_integers(&self) -> bool {
        self.job.op() == Op::Rint || matches!(self.job.to(), Format::Integer { .. })
    }
}

/// Computes the answers of a TestFloat function.
pub struct FunctionSolver<'a> {
    solver: Solver<'a>,
    variant: Variant,
    hides_inexact: bool,
    answers: Answers,
}

impl<'a> FunctionSolver<'a> {
    pub fn new(function: &Function, source: &'a dyn Source, rules: Rules, exact: bool) -> Self {
        Self {
            solver: Solver::new(source, function.rules(rules)),
            variant: function.variant,
            hides_inexact: function.gives_integers() && !exact,
            answers: Answers::new(function.job.to()),
        }
    }

    /// The function's answers, and the flags of the operation that the function is built on.
    pub fn answer(&mut self, batch: &Batch) -> (&Answers, &[u8]) {
        let plain = self.solver.solve(batch);
        if !self.hides_inexact && matches!(self.variant, Variant::Plain | Variant::Truncating) {
            return (plain, &plain.marks);
        }
        let Answers { results, marks } = &mut self.answers;
        results.resize(0);
        results.extend_from(&plain.results, 0..plain.len());
        marks.clone_from(&plain.marks);
        if self.hides_inexact {
            marks.iter_mut().for_each(|mark| *mark &= !Flags::INEXACT.0);
        } else {
            mark_nans(batch, self.variant == Variant::Signalling, marks);
        }
        (&self.answers, &plain.marks)
    }
}

/// Sets a comparison's flags: invalid for a signalling NaN, and with `quiet_ones_too` for any NaN.
fn mark_nans(batch: &Batch, quiet_ones_too: bool, marks: &mut [u8]) {
    let layout = batch.job().format().layout().expect("only floats are compared");
    let (a, b) = (batch.columns()[0].narrow(), batch.columns()[1].narrow());
    vectorised(
        #[inline(always)]
        move || {
            for ((mark, &a), &b) in marks.iter_mut().zip(a).zip(b) {
                let (a, b) = (a.into(), b.into());
                let any_nan = layout.is_nan(a) | layout.is_nan(b);
                let signals = layout.is_signalling(a) | layout.is_signalling(b);
                *mark = u8::from(signals | (quiet_ones_too & any_nan)) * Flags::INVALID.0;
            }
        },
    );
}
