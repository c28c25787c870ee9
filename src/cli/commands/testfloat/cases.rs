//! Which cases `-level`, `-n`, `-forever` and `-seed` stand for.

use std::collections::HashSet;

use allbits_float::{Batch, Format, Inputs, Job, Op, SizedSet};
use anyhow::{Result, ensure};

use super::arguments::{Amount, Arguments, Level};
use super::function::Selected;

/// Operands for no particular function come from several input sets, which take turns to give this
/// many cases.
const CASES_PER_TURN: u64 = 256;
/// Input sets that take turns share their special cases, so repeats are dropped until this many
/// distinct cases have been given.
const MAX_DEDUPLICATED: u64 = 1 << 16;

/// How many cases the arguments ask for. A level is capped at the size of the domain.
pub fn count(arguments: &Arguments) -> u64 {
    let (format, arity) = match &arguments.selected {
        Selected::Function(function) => (function.job.format(), function.job.arity()),
        &Selected::Operands(format, count) => (format, count),
    };
    let [first, second] = levels(format, arity);
    let level = if arguments.level == Some(Level::Two) { second } else { first };
    match arguments.amount {
        Some(Amount::Cases(count)) => count,
        Some(Amount::Forever) => SizedSet::MAX_CASES,
        None => level.min(domain(format, arity)),
    }
}

/// How many combinations `arity` operands of a format have.
pub fn domain(format: Format, arity: usize) -> u64 {
    2_u64.saturating_pow(format.bits() * arity as u32)
}

/// The sizes of TestFloat's two levels, for its narrowest type that is at least as wide as
/// `format`.
pub fn levels(format: Format, arity: usize) -> [u64; 2] {
    match (format, arity, format.bits()) {
        (Format::Integer { .. }, _, ..=32) => [372, 15_500],
        (Format::Integer { .. }, ..) => [756, 63_756],
        (Format::BF16, 1, _) => [600, 2_500],
        (_, 1, ..=16) => [408, 2_448],
        (_, 1, ..=32) => [600, 8_800],
        (_, 1, _) => [768, 26_112],
        (_, 2, ..=16) => [46_464, 1_254_528],
        (_, 2, _) => [46_464, 7_496_192],
        (.., ..=16) => [6_133_248, 993_586_176],
        _ => [6_133_248, 14_512_627_712],
    }
}

/// The jobs whose hard cases are used when only the operands are named, and no function.
fn typical_jobs(format: Format, arity: usize) -> Result<Vec<Job>> {
    let ops: &[Op] = match arity {
        1 if format.has_arithmetic() => &[Op::Sqrt, Op::Rint],
        1 => &[],
        2 => &[Op::Add, Op::Mul, Op::Div, Op::Sub],
        _ => &[Op::Fma],
    };
    ensure!(arity == 1 || format.has_arithmetic(), "a function of {format} has one operand");
    let is_narrower = |to: &Format| arity == 1 && to.bits() < format.bits();
    let narrower = [Format::FP16, Format::BF16, Format::FP32].into_iter().filter(is_narrower);
    let results = narrower.chain((arity == 1).then_some(Format::I32));
    let conversions = results.map(|to| Job::new(format, Op::Convert, Some(to)));
    let jobs = ops.iter().map(|&op| Job::new(format, op, None)).chain(conversions);
    Ok(jobs.collect::<Result<_, _>>()?)
}

/// The cases in order, a batch at a time.
pub struct Cases {
    /// Each set, its buffer, and how many cases it has given.
    sets: Vec<(Inputs, Batch, u64)>,
    turns: usize,
    left: u64,
    seen: HashSet<u64>,
}

impl Cases {
    pub fn new(arguments: &Arguments) -> Result<Self> {
        let left = count(arguments);
        let mut jobs = match arguments.selected {
            Selected::Function(ref function) => vec![function.job],
            Selected::Operands(format, arity) => typical_jobs(format, arity)?,
        };
        let size = SizedSet::new(left, arguments.seed);
        let is_all = left == domain(jobs[0].format(), jobs[0].arity());
        jobs.truncate(if is_all { 1 } else { jobs.len() });
        let start = |job| {
            let inputs = if is_all { Inputs::new(job, size) } else { Inputs::stream(job, size) };
            Ok((inputs?, Batch::new(job), 0))
        };
        let sets = jobs.into_iter().map(start).collect::<Result<_>>()?;
        Ok(Self { sets, turns: 0, left, seen: HashSet::new() })
    }

    pub fn next_batch(&mut self) -> Option<&mut Batch> {
        let sets = self.sets.len();
        let (inputs, batch, given) = &mut self.sets[self.turns % sets];
        // Even a short list has some cases of each function.
        let turn = CASES_PER_TURN.min(inputs.count().div_ceil(sets as u64));
        let wanted = if sets == 1 { self.left } else { self.left.min(turn) };
        (wanted > 0).then(|| {
            inputs.fill(*given..*given + wanted, batch);
            *given += batch.len() as u64;
            let distinct = MAX_DEDUPLICATED.min(domain(batch.job().format(), batch.job().arity()));
            if sets > 1 && (self.seen.len() as u64) < distinct {
                drop_repeats(batch, &mut self.seen);
            }
            self.left -= batch.len() as u64;
            self.turns += 1;
            batch
        })
    }
}

/// Removes the cases that were `seen` before. A case's operands have to fit in 64 bits together.
fn drop_repeats(batch: &mut Batch, seen: &mut HashSet<u64>) {
    let all = std::mem::replace(batch, Batch::new(batch.job()));
    for index in 0..all.len() {
        if seen.insert(all.columns().iter().fold(0, |key, column| key << 32 | column.get(index))) {
            batch.push_from(&all, index);
        }
    }
}
