//! Goes through a grid in long strides, so that any run of steps is spread evenly over the grid.

use crate::digest::{INDEX_FACTOR, hash};
use crate::inputs::segment::OperandAxis;
use crate::inputs::{LARGEST_DOMAIN, domain_size};
use crate::{Batch, Job, Span};

/// An order that visits each combination of some axes once. The *number* of a combination is its
/// place when counting with the first axis slowest.
#[derive(Clone, Debug)]
pub(in crate::inputs) struct Permutation {
    axes: Vec<OperandAxis>,
    count: u64,
    first: u64,
    stride: u64,
    /// The inverse of the stride, modulo the count.
    inverse: u64,
}

impl Permutation {
    pub fn new(axes: Vec<OperandAxis>, seed: u64) -> Self {
        let count: u64 = axes.iter().map(OperandAxis::count).product();
        let golden = ((u128::from(count) * u128::from(INDEX_FACTOR)) >> 64) as u64;
        let (stride, inverse) = (golden..=count)
            .find_map(|stride| Some((stride, inverse_modulo(stride, count)?)))
            .expect("one less than the count shares no factor with it");
        Self { axes, count, first: hash(seed, 0) % count, stride, inverse }
    }

    /// A permutation of every case within some ranges. `None` if there are too many cases to
    /// number.
    pub fn over_domain(job: Job, spans: &[Span], seed: u64) -> Option<Self> {
        domain_size(job, spans)
            .filter(|&all| all <= LARGEST_DOMAIN)
            .map(|_| Self::new(spans.iter().map(|&span| OperandAxis::Span(span)).collect(), seed))
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// The number of a case. The permutation has to be over spans that hold the case.
    #[inline]
    pub fn number(&self, batch: &Batch, index: usize) -> u64 {
        self.axes.iter().zip(batch.columns()).fold(0, |number, (axis, column)| {
            let OperandAxis::Span(span) = axis else {
                unreachable!("the permutation is over spans")
            };
            number * axis.count() + span.index_of(column.get(index))
        })
    }

    /// The step at which the combination with this number is visited.
    pub fn step_of(&self, number: u64) -> u64 {
        self.times(number + self.count - self.first, self.inverse)
    }

    fn times(&self, a: u64, b: u64) -> u64 {
        (u128::from(a) * u128::from(b) % u128::from(self.count)) as u64
    }

    /// Replaces `batch` with `len` cases from `start` on, where the steps in `skipped` do not count.
    pub fn fill_around(&self, skipped: &[u64], start: u64, len: usize, batch: &mut Batch) {
        // Before `skipped[rank]` there are `skipped[rank] - rank` steps that count.
        let mut passed = 0;
        let mut end = skipped.len();
        while passed < end {
            let rank = passed.midpoint(end);
            if skipped[rank] - rank as u64 <= start { passed = rank + 1 } else { end = rank }
        }
        let mut step = start + passed as u64;
        let mut number = (self.first + self.times(step, self.stride)) % self.count;
        let mut numbers = Vec::with_capacity(len);
        while numbers.len() < len {
            if skipped.get(passed) == Some(&step) {
                passed += 1;
            } else {
                numbers.push(number);
            }
            let next = number + self.stride;
            (step, number) = (step + 1, next.min(next.wrapping_sub(self.count)));
        }
        batch.resize(len);
        for (axis, column) in self.axes.iter().zip(&mut batch.columns).rev() {
            let count = axis.count();
            for (index, number) in numbers.iter_mut().enumerate() {
                let (rest, along) = if count.is_power_of_two() {
                    (*number >> count.trailing_zeros(), *number & (count - 1))
                } else {
                    (*number / count, *number % count)
                };
                column.set(index, axis.get(along));
                *number = rest;
            }
        }
    }
}

/// The modular inverse, by Euclid's algorithm. `None` if the two numbers share a factor.
fn inverse_modulo(value: u64, modulus: u64) -> Option<u64> {
    // Each remainder, and the multiple of `value` that leaves it.
    let (mut larger, mut smaller) = ((modulus as i64, 0), (value as i64, 1));
    while smaller.0 != 0 {
        let times = larger.0 / smaller.0;
        (larger, smaller) = (smaller, (larger.0 % smaller.0, larger.1 - times * smaller.1));
    }
    (larger.0 == 1).then(|| larger.1.rem_euclid(modulus as i64) as u64)
}
