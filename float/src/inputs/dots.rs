//! The `edges` of `dot`: sums that show how a matrix unit aligns, cuts and rounds its terms.

use super::boundary::specials;
use super::{Draws, Seeded};
use crate::{Job, Layout};

/// The number of cases in version 1 of `edges` for `dot`.
pub(super) const CASES: u64 = 1 << 16;

/// The a's, the b's and c of one case.
pub(super) fn case<D: Draws>(job: Job, draws: &mut D) -> Vec<u64> {
    let [from, to] = [job.format(), job.to()].map(|format| format.layout().expect("a float"));
    let terms = job.terms();
    let lowest = (2 * from.min_exponent()).max(to.min_exponent());
    let highest = (2 * from.max_exponent()).min(to.max_exponent());
    let top = match draws.below(8) {
        0 => draws.between(lowest - to.fraction_bits as i32, lowest),
        1 => highest - draws.between(0, 2),
        _ => draws.between(lowest, highest),
    };
    // All terms alike, spread over the kept bits, or one large term and the rest at its last bit.
    let last_bit = to.fraction_bits as i32;
    let depths = [(0, 0), (0, 4), (0, last_bit + 6), (last_bit - 2, last_bit + 4)];
    let (shallowest, deepest) = depths[draws.below(4) as usize];
    let leader = draws.below(terms as u64 + 1) as usize;
    let one_in = 1 << (2 * draws.below(2));
    let exponent = |draws: &mut D, position| match position {
        _ if position == leader => Some(top),
        _ => (draws.below(one_in) == 0).then(|| top - draws.between(shallowest, deepest)),
    };

    let mut operands = vec![0; job.arity()];
    for position in 0..terms {
        let Some(total) = exponent(draws, position) else { continue };
        let share = total / 2 + draws.between(-3, 3);
        operands[position] = number(draws, from, share);
        operands[terms + position] = number(draws, from, total - share);
    }
    operands[2 * terms] = exponent(draws, terms).map_or(0, |total| number(draws, to, total));

    let layout = |position| if position < 2 * terms { from } else { to };
    match draws.below(32) {
        // Two products cancel, and leave what the alignment kept of the others.
        0..8 => {
            let large = leader % terms;
            let other = draws.below(terms as u64) as usize;
            operands[other] = operands[large] ^ from.sign_bit();
            operands[terms + other] = operands[terms + large];
        }
        8..12 => {
            for _ in 0..=draws.below(3) {
                let position = draws.below(operands.len() as u64) as usize;
                let choices = specials(layout(position));
                operands[position] = choices[draws.below(choices.len() as u64) as usize];
            }
        }
        // Zeros, which are often all negative.
        12 => {
            operands[..terms].fill(from.sign_bit());
            operands[terms..].fill(0);
            operands[2 * terms] = draws.below(2) * to.sign_bit();
        }
        _ => {}
    }
    operands
}

/// A pattern of either sign with this exponent. One in four is a power of two.
fn number(draws: &mut impl Draws, layout: Layout, exponent: i32) -> u64 {
    let fraction = draws.below(layout.min_normal()) * draws.below(4).min(1);
    let size = layout.floor(layout.min_normal() + fraction, exponent - layout.fraction_bits as i32);
    size | (draws.below(2) * layout.sign_bit())
}

/// Random draws that are taken modulo their limit, as version 1 of `edges` makes them for `dot`.
pub(super) struct Remainders(pub Seeded);

impl Draws for Remainders {
    fn below(&mut self, limit: u64) -> u64 {
        self.0.word() % limit
    }
}
