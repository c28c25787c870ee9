//! The results that a model predicts, a batch at a time, through the ordinary exact path.

use std::collections::BTreeMap;
use std::hint::select_unpredictable as pick;

use allbits_float::simd::vectorised;
use allbits_float::{
    Answers, Batch, Coding, Exact, Flags, Format, Job, Layout, Op, Pattern, Patterns, Round, Rules,
    Source, with_patterns,
};

use super::hypothesis::{Cut, Fault, carrier, stops};
use super::model::Model;
use super::patch::patch;
use crate::accuracy::number;
use crate::{Cases, Host};

/// The values of the steps that a job might be done in.
pub(crate) struct Sources(BTreeMap<Job, Box<dyn Source>>);

impl Sources {
    /// Those that the host has. A model that needs another predicts no fault.
    pub fn new(job: Job, host: &dyn Host) -> Self {
        let (format, op, to) = (job.format(), job.op(), job.to());
        let halves = stops(job).into_iter().chain([carrier(job)]);
        let halves = halves.flat_map(|via| [(format, op, via), (via, Op::Convert, to)]);
        let steps = halves.chain([(format, Op::Mul, format), (format, Op::Add, to)]);
        let steps = steps.filter_map(|(format, op, to)| Job::new(format, op, Some(to)).ok());
        let source = |job| match Exact::new(job) {
            Some(exact) => Some((job, Box::new(exact) as _)),
            None => Some((job, host.source(job).ok()?)),
        };
        Self(steps.chain([job]).filter_map(source).collect())
    }

    pub fn get(&self, job: Job) -> Option<&dyn Source> {
        self.0.get(&job).map(|source| &**source)
    }
}

/// Make one for each thread.
pub(super) struct Predictor<'s> {
    sources: &'s Sources,
    /// The job with other result formats, and whether each holds the present batch.
    wider: BTreeMap<Job, (bool, Cases<'s>)>,
    /// Steps whose operands change from model to model.
    steps: BTreeMap<Job, Cases<'s>>,
}

impl<'s> Predictor<'s> {
    pub fn new(sources: &'s Sources) -> Self {
        Self { sources, wider: BTreeMap::new(), steps: BTreeMap::new() }
    }

    /// Call it whenever the cases have changed.
    pub fn forget(&mut self) {
        self.wider.values_mut().for_each(|(current, _)| *current = false);
    }

    /// What a target would give that should follow `expected` and has the model's faults.
    pub fn predict(&mut self, cases: &Cases, expected: Rules, model: &Model) -> Answers {
        for (position, step) in model.steps.iter().enumerate() {
            if let Fault::RoundsBySign(positive, negative) = step.fault {
                let [above, below] = [positive, negative].map(|round| {
                    let mut model = model.clone();
                    model.steps[position].fault = Fault::Round(round);
                    self.predict(cases, expected, &model)
                });
                return by_sign(cases.batch().job().to(), above, &below);
            }
        }
        let rules = model.rules(expected);
        let mut answers = cases.answers(rules).clone();
        for step in model.steps.iter().filter(|step| step.kind.is_a_path()) {
            if let Some(last) = self.by_path(cases, rules, step.fault) {
                answers.results = last.results;
                if let Fault::Truncates { silently: true, .. } = step.fault {
                    keep_noticed(&mut answers.marks, &last.marks);
                }
            }
        }
        if let Some(to) = cases.batch().job().to().layout() {
            let mut steps = model.steps.clone();
            steps.sort_by_key(|step| step.kind);
            steps.iter().for_each(|step| patch(step.fault, cases, rules, to, &mut answers));
        }
        for step in &model.steps {
            if let Fault::NeverRaises(flags) = step.fault {
                answers.marks.iter_mut().for_each(|mark| *mark &= !flags.0);
            }
        }
        if let Some(zone) = model.zone {
            let outside = self.predict(cases, expected, &model.first(model.steps.len() - 1));
            let (batch, want) = (cases.batch(), cases.answers(expected));
            let (keys, mask) = zone.keys(&batch, &want);
            for index in 0..answers.len() {
                if !(zone.low..=zone.high).contains(&(keys.get(index) & mask)) {
                    answers.results.set(index, outside.results.get(index));
                    answers.marks[index] = outside.marks[index];
                }
            }
        }
        answers
    }

    /// The answers of the last step.
    fn by_path(&mut self, cases: &Cases, rules: Rules, fault: Fault) -> Option<Answers> {
        let valued = cases.valued(rules.daz);
        let (job, operands) = (valued.batch.job(), valued.batch.columns());
        let (format, to, last) = (job.format(), job.to(), Rules { daz: false, ..rules });
        let (via, middle) = match fault {
            Fault::Unfused => {
                let (factors, addend) = (operands[..2].to_vec(), operands[2].clone());
                let product = self.step((format, Op::Mul, format), factors, rules)?.results;
                return self.step((format, Op::Add, to), vec![product, addend], last);
            }
            Fault::Truncates { cut: Cut::Aligned(guard), .. } => {
                let terms = aligned(format.layout()?, operands, guard);
                return self.step((format, job.op(), to), terms, last);
            }
            Fault::Through(Format::FP64, _) if job.op() != Op::Convert => {
                (Format::FP64, sums_in_doubles(&valued.batch))
            }
            Fault::Through(via, round) => (via, self.in_format(cases, via, rules.rounding(round))?),
            _ => {
                let via = carrier(job);
                let mut whole = match job.op() {
                    Op::Convert if via == format => operands[0].clone(),
                    _ => self.in_format(cases, via, rules.rounding(Round::Rtz))?,
                };
                truncate(via.layout()?, to.layout()?, fault, &mut whole);
                (via, whole)
            }
        };
        let mut answers = self.step((via, Op::Convert, to), vec![middle], last)?;
        // The sign of an exact zero is no matter of rounding.
        if to.layout().is_some() && rules.round == Round::Rdn {
            let (right, cancelled) = (cases.answers(rules), Coding::<i128>::new(to).cancelled());
            let zeros = (0..right.len()).filter(|&index| valued.values.get(index) == cancelled);
            zeros.for_each(|index| answers.results.set(index, right.results.get(index)));
        }
        Some(answers)
    }

    /// The cases' results in another format.
    fn in_format(&mut self, cases: &Cases, via: Format, rules: Rules) -> Option<Patterns> {
        let batch = cases.batch();
        let job = Job::new(batch.job().format(), batch.job().op(), Some(via)).ok()?;
        let source = self.sources.get(job)?;
        let (current, wider) =
            self.wider.entry(job).or_insert_with(|| (false, Cases::new(source, None)));
        if !std::mem::replace(current, true) {
            wider.fill_with(|own| own.extend_from(&batch, 0..batch.len()));
        }
        Some(wider.answers(Rules { ftz: false, saturate: false, ..rules }).results.clone())
    }

    fn step(
        &mut self,
        (format, op, to): (Format, Op, Format),
        mut operands: Vec<Patterns>,
        rules: Rules,
    ) -> Option<Answers> {
        let job = Job::new(format, op, Some(to)).ok()?;
        let source = self.sources.get(job)?;
        let cases = self.steps.entry(job).or_insert_with(|| Cases::new(source, None));
        cases.fill_with(|batch| batch.columns_mut().swap_with_slice(&mut operands));
        Some(cases.answers(rules).clone())
    }
}

/// Short of an overflow, keeps inexact and underflow only where the last step raises them too.
fn keep_noticed(marks: &mut [u8], last: &[u8]) {
    let of_lost_bits = Flags::INEXACT.with(Flags::UNDERFLOW).0;
    for (mark, last) in marks.iter_mut().zip(last) {
        *mark &= pick(*mark & Flags::OVERFLOW.0 == 0, last | !of_lost_bits, u8::MAX);
    }
}

/// The first answers, with the second in place of negative ones.
fn by_sign(to: Format, mut answers: Answers, negative: &Answers) -> Answers {
    for index in 0..answers.len() {
        let both = [answers.results.get(index), negative.results.get(index)];
        if both[0] != both[1] && both.iter().any(|&bits| number(to, bits) < 0.0) {
            answers.results.set(index, both[1]);
            answers.marks[index] = negative.marks[index];
        }
    }
    answers
}

/// A product of two operands is exact in a double, so each of these is rounded once.
fn sums_in_doubles(batch: &Batch) -> Patterns {
    let sum = |index| {
        let term =
            |position: usize| number(batch.job().format(), batch.columns()[position].get(index));
        match batch.job().op() {
            Op::Fma => term(0) * term(1) + term(2),
            Op::Sub => term(0) - term(1),
            _ => term(0) + term(1),
        }
    };
    Patterns::Wide((0..batch.len()).map(|index| sum(index).to_bits()).collect())
}

/// The exponent of a pattern, which is the same for all subnormals.
#[inline(always)]
fn exponent(layout: Layout, bits: u64) -> i32 {
    (((bits & layout.magnitude_mask()) >> layout.fraction_bits) as i32).max(1) - layout.bias
}

/// Clears so many of the lowest bits of a number's significand.
fn without_low_bits(layout: Layout) -> impl Fn(u64, i32) -> u64 + Copy {
    let (sign, largest, nan) =
        (layout.sign_bit(), layout.max_finite(), layout.nan().unwrap_or(u64::MAX));
    #[inline(always)]
    move |bits, count| {
        let kept = pick(count > layout.fraction_bits as i32, sign, u64::MAX << count.clamp(0, 63));
        // A NaN keeps its bits, and no number becomes the NaN of a format that has one zero.
        let is_special = bits & layout.magnitude_mask() > largest;
        pick(is_special | (bits & kept == nan), bits, bits & kept)
    }
}

fn truncate(from: Layout, to: Layout, fault: Fault, values: &mut Patterns) {
    let (kept, lowest) = match fault {
        Fault::Truncates { cut: Cut::Significant(bits), .. } => (bits - 1, i32::MIN / 2),
        Fault::Truncates { cut: Cut::Guard(bits), .. } => {
            (to.fraction_bits + bits, to.min_exponent())
        }
        _ => unreachable!("{fault:?} is no truncation"),
    };
    let dropped = (from.fraction_bits - kept) as i32;
    let without_low_bits = without_low_bits(from);
    with_patterns!(values, values => vectorised(#[inline(always)] move || {
        for slot in values {
            let bits = Into::<u64>::into(*slot);
            *slot = Pattern::wrap(without_low_bits(bits, dropped + (lowest - exponent(from, bits)).max(0)));
        }
    }));
}

fn aligned(layout: Layout, terms: &[Patterns], guard: u32) -> Vec<Patterns> {
    let without_low_bits = without_low_bits(layout);
    let beside = |own: &Patterns, other: &Patterns| {
        let cut = |(&own, &other): (&u32, &u32)| {
            let shift = exponent(layout, other.into()) - exponent(layout, own.into());
            without_low_bits(own.into(), shift - guard as i32) as u32
        };
        Patterns::Narrow(own.narrow().iter().zip(other.narrow()).map(cut).collect())
    };
    vec![beside(&terms[0], &terms[1]), beside(&terms[1], &terms[0])]
}
