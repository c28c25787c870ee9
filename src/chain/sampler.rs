//! The cases of a search, a batch at a time. Each batch follows from its number and the seed.

use std::collections::BTreeSet;

use allbits_float::digest::hash;
use allbits_float::expression::Node;
use allbits_float::{Batch, InputKind, Inputs, Job, Layout};
use anyhow::Result;

use super::Chain;
use super::program::{Column, Machine};

/// Fills `columns` with cases from `first` on, counting upward with the first variable slowest.
pub fn count(chain: &Chain, first: u64, columns: &mut [Column]) {
    let mut stride = 1;
    for (leaf, column) in chain.leaves.iter().zip(columns).rev() {
        let patterns = leaf.span.count() as u64;
        let (mut place, mut within) = (first / stride % patterns, first % stride);
        for slot in column {
            *slot = leaf.span.nth(place) as u32;
            within += 1;
            if within == stride {
                (place, within) = (if place + 1 == patterns { 0 } else { place + 1 }, 0);
            }
        }
        stride *= patterns;
    }
}

/// Chooses cases of a domain that is too large to count through.
pub struct Sampler<'c> {
    chain: &'c Chain,
    seed: u64,
    /// The edge cases of each step that works on leaves alone, and which leaves those are.
    aims: Vec<(Inputs, Vec<usize>)>,
}

struct Dice {
    key: u64,
    throws: u64,
}

impl Dice {
    fn bits(&mut self) -> u64 {
        self.throws += 1;
        hash(self.throws, self.key)
    }

    fn below(&mut self, limit: u64) -> u64 {
        ((u128::from(self.bits()) * u128::from(limit)) >> 64) as u64
    }

    fn index<T>(&mut self, choices: &[T]) -> usize {
        self.below(choices.len() as u64) as usize
    }
}

impl<'c> Sampler<'c> {
    pub fn new(chain: &'c Chain, seed: u64) -> Result<Self> {
        let mut steps = BTreeSet::new();
        for program in &chain.sides {
            for step in
                program.steps.iter().filter(|step| matches!(step.node, Some(Node::Apply(..))))
            {
                let leaves: Option<Vec<_>> =
                    step.operands.iter().map(|&slot| program.leaf_in(slot)).collect();
                steps.extend(leaves.map(|leaves| (step.job.op(), leaves)));
            }
        }
        let aim = |(op, leaves)| {
            // A search dips into several sets at random, for which version 1 needs no preparation.
            Ok((Inputs::new(Job::new(chain.format, op, None)?, InputKind::Edges(1))?, leaves))
        };
        Ok(Self { chain, seed, aims: steps.into_iter().map(aim).collect::<Result<_>>()? })
    }

    /// Fills `columns` with batch `number`. `plain` runs the chain's plain program.
    pub fn fill(&self, number: u64, plain: &mut Machine, columns: &mut [Column]) {
        let dice = &mut Dice { key: hash(number, hash(0, self.seed)), throws: 0 };
        let (layout, mask) = (self.chain.layout, self.chain.format.mask());
        let (style, shared) = (dice.below(4), centre(layout, dice));
        for column in &mut *columns {
            let field = if dice.below(3) == 0 { centre(layout, dice) } else { shared };
            let reach = [1, layout.fraction_bits + 2][dice.below(2) as usize];
            column.fill_with(|| match style {
                0 => (dice.bits() & mask) as u32,
                _ => near(layout, field, reach, dice.bits()),
            });
        }
        if style == 1 && !self.aims.is_empty() {
            self.aim(dice, columns);
        }
        self.confine(columns);
        if dice.below(3) == 0 {
            // A variable that all but equals an earlier step, or its negative, cancels it.
            plain.run(columns);
            let (leaf, step) = (dice.index(columns), dice.index(&plain.slots));
            for (slot, &bits) in columns[leaf].iter_mut().zip(&plain.slots[step]) {
                let nudged = (u64::from(bits) + dice.below(3)).saturating_sub(1);
                *slot = ((nudged ^ (dice.bits() & layout.sign_bit())) & mask) as u32;
            }
            self.confine(columns);
        }
    }

    fn aim(&self, dice: &mut Dice, columns: &mut [Column]) {
        let (edges, leaves) = &self.aims[dice.index(&self.aims)];
        let mut batch = Batch::new(edges.job());
        edges.fill(dice.below(edges.count())..edges.count(), &mut batch);
        for (operands, &leaf) in batch.columns().iter().zip(leaves) {
            // The step may see the leaf negated.
            let sign = (dice.bits() & self.chain.layout.sign_bit()) as u32;
            columns[leaf]
                .iter_mut()
                .zip(operands.narrow())
                .for_each(|(slot, bits)| *slot = bits ^ sign);
        }
    }

    fn confine(&self, columns: &mut [Column]) {
        for (leaf, column) in self.chain.leaves.iter().zip(columns) {
            column.iter_mut().for_each(|bits| *bits = leaf.span.fold((*bits).into()) as u32);
        }
    }
}

/// An exponent field: that of 1, an end of the range, a square root of one of those, or any.
fn centre(layout: Layout, dice: &mut Dice) -> u32 {
    let (one, top) = (layout.bias as u32, (layout.max_finite() >> layout.fraction_bits) as u32);
    let fields =
        [one, one, 0, top, one / 2, one.midpoint(top), dice.below(u64::from(top) + 1) as u32];
    fields[dice.index(&fields)]
}

/// A pattern whose exponent field is within `reach` of `field`. Its fraction often ends in a run
/// of zeros or of ones, which makes for ties and carries.
fn near(layout: Layout, field: u32, reach: u32, random: u64) -> u32 {
    let scaled = |byte: u64, limit: u32| (u32::from(byte as u8) * limit) >> 8;
    let field = (field + scaled(random >> 32, 2 * reach + 1)).saturating_sub(reach);
    let field = field.min((1 << layout.exponent_bits) - 1);
    let run = (1 << scaled(random >> 40, layout.fraction_bits + 1)) - 1;
    let bits = random as u32 & (layout.sign_bit() | layout.fraction_mask()) as u32;
    [bits, bits | run, bits & !run, bits & !run][(random >> 62) as usize]
        | field << layout.fraction_bits
}
