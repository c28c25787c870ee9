//! Lists of the patterns of a format at which behaviour changes.

use crate::{Format, Layout};

/// Formats of up to this many bits are swept whole.
pub(super) const SWEPT_BITS: u32 = 20;

pub(super) fn sorted(mut patterns: Vec<u64>) -> Vec<u64> {
    patterns.sort_unstable();
    patterns.dedup();
    patterns
}

fn with_both_signs(layout: Layout, magnitudes: impl IntoIterator<Item = u64>) -> Vec<u64> {
    let signed =
        |magnitude| [0, layout.sign_bit()].map(|sign| (magnitude & layout.magnitude_mask()) | sign);
    sorted(magnitudes.into_iter().flat_map(signed).collect())
}

/// Zero, the ends of each range, the neighbours of 1, infinity and NaNs, with both signs.
pub(super) fn specials(layout: Layout) -> Vec<u64> {
    let normal = layout.min_normal();
    let one = layout.one();
    let max = layout.max_finite();
    let half_binade = normal / 2;
    let small = [0, 1, 2, half_binade, normal - 1, normal, normal + 1, 2 * normal];
    let middle = [
        one - normal,
        one - 1,
        one,
        one + 1,
        one + half_binade,
        one + normal,
        one + normal + half_binade,
    ];
    let large = [max - normal, max & !layout.fraction_mask(), max - 1, max];
    let beyond =
        [max + 1, max + 2, max + half_binade, max + half_binade + 1, layout.magnitude_mask()];
    with_both_signs(layout, [&small[..], &middle, &large, &beyond].concat())
}

/// The values at which one operand is held while the other sweeps. The sweep has both signs, so
/// each value needs only one.
pub(super) fn partners(layout: Layout) -> Vec<u64> {
    let normal = layout.min_normal();
    let one = layout.one();
    let minus = layout.sign_bit();
    let top = layout.infinity().unwrap_or(layout.max_finite());
    let nan = layout.nan().unwrap_or(0);
    let positive = [0, 1, normal, one - 1, one + 1, one + normal, layout.max_finite(), nan];
    let negative = [normal - 1, one, one + normal / 2, top].map(|magnitude| magnitude | minus);
    sorted([&positive[..], &negative].concat())
}

/// The values at which two operands of `fma` are held while the one at `position` sweeps.
pub(super) fn partner_pairs(layout: Layout, position: usize) -> [[u64; 2]; 8] {
    let normal = layout.min_normal();
    let one = layout.one();
    let max = layout.max_finite();
    let minus = layout.sign_bit();
    let three_halves = one + normal / 2;
    if position == 2 {
        // Factors: products that are zero, negligible, subnormal, a tie, just off 1, and too large.
        [
            [0, one],
            [1, 1],
            [normal + 1, one - 1],
            [three_halves, one + 1],
            [one + 1, one - 1],
            [one - 1, one - 1],
            [max, one + 1],
            [max, max],
        ]
    } else {
        // A factor and the addend.
        [
            [three_halves, 1],
            [three_halves, minus | 1],
            [one + 1, minus],
            [one - 1, minus | one],
            [1, normal],
            [normal + 1, minus | normal],
            [one + normal, minus | max],
            [max, max],
        ]
    }
}

/// Fields with one bit set or one bit clear, and runs of ones from either end.
fn bit_shapes(bits: u32) -> impl Iterator<Item = u64> {
    let mask = u64::MAX.unbounded_shr(64 - bits);
    (0..bits).flat_map(move |bit| {
        [1 << bit, !(1 << bit), (1 << bit) - 1, u64::MAX << bit].map(|shape| shape & mask)
    })
}

/// Whether a pattern is one of the [`landmarks`] of a floating-point format.
pub(super) fn is_landmark(layout: Layout, bits: u64) -> bool {
    let is_bit_or_run = |field: u64| field.is_power_of_two() || field & (field + 1) == 0;
    is_bit_or_run(bits & layout.fraction_mask()) || is_bit_or_run(!bits & layout.fraction_mask())
}

/// A sample that stands in for all the patterns of a wide format: each exponent with each shape of
/// fraction. It includes the NaNs that have a single payload bit.
pub(super) fn landmarks(format: Format) -> Vec<u64> {
    match format {
        Format::Float(layout) => {
            let shapes = sorted(bit_shapes(layout.fraction_bits).collect());
            // The sign counts as the top bit of the field, so the patterns come in order.
            let fields = 1 << (layout.bits() - layout.fraction_bits);
            let mut patterns = Vec::with_capacity(fields * shapes.len());
            for field in 0..fields as u64 {
                patterns.extend(shapes.iter().map(|shape| field << layout.fraction_bits | shape));
            }
            patterns
        }
        _ => {
            let shaped = |top: u32| bit_shapes(top).map(move |rest| 1 << top | rest);
            let magnitudes = (0..format.bits()).flat_map(shaped).chain([0, 1]);
            sorted(
                magnitudes
                    .flat_map(|integer: u64| [integer, integer.wrapping_neg() & format.mask()])
                    .collect(),
            )
        }
    }
}

/// Every pattern of a narrow format, or the [`landmarks`] of a wide one.
pub(super) fn survey(format: Format) -> Vec<u64> {
    if format.bits() <= SWEPT_BITS { (0..=format.mask()).collect() } else { landmarks(format) }
}
