//! Puts cases in their classes.

use super::Corner::{self, *};
use super::place::{Grid, bits_of, exponent};
use super::{OperandClass, Scope};
use crate::{
    Answers, Batch, Coding, Flags, Format, Job, Op, Rounder, Rules, Source, Tininess, Value, Values,
};

/// What is special about one case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Classes {
    /// The [`Corner::bit`] of each corner that it is in.
    pub corners: u64,
    /// Its operands, as [`OperandClass::crossed`] numbers them. Always 0 for `dot` and decimal text.
    pub operands: u16,
    /// Whether the exact value is finite and below zero.
    pub negative: bool,
}

/// A source, and room for its values.
struct Evaluation<'a> {
    source: &'a dyn Source,
    coding: Coding<i128>,
    cases: Batch,
    values: Values,
}

impl<'a> Evaluation<'a> {
    fn new(source: &'a dyn Source) -> Self {
        let job = source.job();
        let (cases, values) = (Batch::new(job), Values::new(job));
        Self { source, coding: Coding::new(job.to()), cases, values }
    }

    fn evaluate(&mut self, batch: &Batch) {
        self.cases.clear();
        self.cases.extend_from(batch, 0..batch.len());
        self.source.evaluate(&self.cases, &mut self.values);
    }

    #[inline]
    fn get(&self, index: usize) -> Value {
        self.coding.decode(self.values.get(index))
    }
}

/// Classifies the cases of one job under one set of rules. Make one for each thread.
pub struct Classifier<'a> {
    job: Job,
    daz: bool,
    grid: Grid,
    told: u64,
    flushed: Batch,
    plain: Evaluation<'a>,
    finer: Option<Evaluation<'a>>,
    /// Under the rules, then with tininess before and after rounding.
    answers: [(Rounder, Answers); 3],
}

impl<'a> Classifier<'a> {
    /// The job whose values place this one's to within a hair, where that takes another job.
    pub fn finer_job(job: Job) -> Option<Job> {
        let (grid, is_text) = (Grid::of(job), job.format() == Format::Decimal);
        let wide = if is_text { Format::FP64 } else { Format::FP32 };
        // A value has two bits more than its format, and the last of them stands for all the rest.
        let told_bits = wide.layout()?.fraction_bits + 1;
        let needed_bits = job.to().layout().map_or(job.to().bits(), |to| to.fraction_bits);
        // The addend of a `dot` would change its format too.
        let suits = job.op() != Op::Dot && !is_operand(job) && StickyOnly.applies_to(job);
        (suits && needed_bits + grid.hair_bits <= told_bits)
            .then(|| Job::new(job.format(), job.op(), Some(wide)).ok())?
    }

    /// A classifier for the job of `source`. `finer` is a source for [`Classifier::finer_job`].
    pub fn new(source: &'a dyn Source, finer: Option<&'a dyn Source>, rules: Rules) -> Self {
        let job = source.job();
        assert!(finer.is_none_or(|finer| Some(finer.job()) == Self::finer_job(job)));
        let is_fine = finer.is_some() || is_operand(job);
        let told = Corner::ALL.iter().filter(|corner| {
            corner.applies_to(job) && (is_fine || corner.row().scope != Scope::Fine)
        });
        let tiny = |tininess| Rules { tininess, ftz: false, ..rules };
        Self {
            job,
            daz: rules.daz,
            grid: Grid::of(job),
            told: told.map(|corner| corner.bit()).sum(),
            flushed: Batch::new(job),
            plain: Evaluation::new(source),
            finer: finer.map(Evaluation::new),
            answers: [rules, tiny(Tininess::Before), tiny(Tininess::After)]
                .map(|rules| (Rounder::once(job, rules), Answers::new(job.to()))),
        }
    }

    /// Whether it can tell if a case is in this corner.
    pub fn tells(&self, corner: Corner) -> bool {
        self.told & corner.bit() != 0
    }

    /// The classes of each case of a batch.
    pub fn classify(&mut self, given: &Batch) -> Vec<Classes> {
        let is_flushed = self.daz && given.flush_into(&mut self.flushed);
        let batch = if is_flushed { &self.flushed } else { given };
        self.plain.evaluate(batch);
        self.finer.iter_mut().for_each(|finer| finer.evaluate(batch));
        for (rounder, answers) in &mut self.answers {
            rounder.round(batch, &self.plain.values, answers);
        }
        Vec::from_iter((0..batch.len()).map(|index| Classes {
            operands: OperandClass::of_case(given, index),
            ..self.of_result(batch, index)
        }))
    }

    #[inline]
    fn of_result(&self, batch: &Batch, index: usize) -> Classes {
        let pattern = |position: usize| batch.columns()[position].get(index);
        let operand = |position| Value::of(self.job.format(), pattern(position));
        let value = match &self.finer {
            Some(finer) => finer.get(index),
            None if is_operand(self.job) => operand(0),
            None => self.plain.get(index),
        };
        let [answer, before, after] = self.answers.each_ref().map(|(_, all)| all.get(index));
        let is_invalid = answer.flags.contains(Flags::INVALID);
        let mut corners = self.grid.corners(value, answer)
            | bits_of([
                (TinyBeforeOnly, before.flags != after.flags),
                (Zero, matches!(value, Value::Zero { .. } | Value::Cancelled)),
                (Infinite, matches!(value, Value::Infinite { .. })),
                (Pole, matches!(value, Value::Pole { .. })),
                (QuietNan, value == Value::Nan && !is_invalid),
                (Invalid, is_invalid),
                (True, answer.bits == 1),
                (False, answer.bits == 0),
            ]);
        if self.tells(Cancellation) {
            corners |= self.of_sum(value, operand);
        }
        if let Some(from) = self.job.format().layout().filter(|_| self.tells(Neighbours)) {
            let (a, b) = (pattern(0), pattern(1));
            let (are_numbers, differing) = (!from.is_nan(a) && !from.is_nan(b), a ^ b);
            let has_one_sign = differing & from.sign_bit() == 0;
            corners |= bits_of([
                (SameMagnitude, are_numbers && differing & from.magnitude_mask() == 0),
                (Neighbours, are_numbers && has_one_sign && a.abs_diff(b) == 1),
            ]);
        }
        let negative = matches!(value, Value::Finite { negative: true, .. });
        Classes { corners: corners & self.told, operands: 0, negative }
    }

    #[inline]
    fn of_sum(&self, sum: Value, operand: impl Fn(usize) -> Value) -> u64 {
        let first = match (self.job.op(), operand(0), operand(1)) {
            (
                Op::Fma,
                Value::Finite { significand: a, scale: a_scale, .. },
                Value::Finite { significand: b, scale: b_scale, .. },
            ) => Some(a_scale + b_scale + (a * b).ilog2() as i32),
            (Op::Fma, ..) => None,
            (_, a, _) => exponent(a),
        };
        let Some((first, second)) = first.zip(exponent(operand(self.job.arity() - 1))) else {
            return 0;
        };
        // Outside the range a value is clamped, and does not say how much was lost.
        let lost = exponent(sum).filter(|&top| self.grid.holds(top));
        let lost = lost.map_or(0, |top| first.max(second) - top);
        let fraction_bits = self.job.format().layout().map_or(0, |from| from.fraction_bits);
        bits_of([
            (Cancellation, lost >= 2),
            (DeepCancellation, lost >= fraction_bits.max(2) as i32),
            (FullCancellation, sum == Value::Cancelled),
            (FarTerm, (first - second).abs() > self.grid.fraction_bits + 2),
        ])
    }
}

/// Whether the value to round is the operand's own, and so known in full.
fn is_operand(job: Job) -> bool {
    matches!(job.op(), Op::Convert | Op::Rint) && job.format() != Format::Decimal
}
