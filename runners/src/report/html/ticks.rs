//! Chooses round values as the labels of an axis.

use crate::compare::details::Axis;
use crate::report::numbers::rounded;

/// A label, and its position along the axis from 0 to 1.
pub(super) struct Tick {
    pub at: f64,
    pub label: String,
}

/// The roundest values of an operand whose labels do not overlap. `extent` gives the fraction of
/// the axis that a label takes.
pub(super) fn of_operand(axis: &Axis, extent: impl Fn(&str) -> f64) -> Vec<Tick> {
    let (low, high) = axis.finite_ends().unwrap_or_default();
    let both = |size: f64| [size, -size];
    // A power of ten ranks by how round its exponent is: 1e10 and 1e-20 first, then 100, then 1000.
    let mut exponents: Vec<i32> = (-300..=300).collect();
    exponents.sort_by_key(|&exponent| {
        ([100, 10, 2, 1].iter().position(|step| exponent % step == 0), exponent.abs())
    });
    let powers = exponents.into_iter().flat_map(|exponent| both(10_f64.powi(exponent)));
    let multiples =
        [1.0, 4.0].into_iter().flat_map(|finer| multiples(low, high, (high - low) / finer));
    let tick = |value: f64, digits| {
        let label = rounded(value, digits).replace("inf", "∞").replace('-', "−");
        Some(Tick { at: axis.position(value)?, label })
    };

    let mut ticks: Vec<Tick> = Vec::new();
    let mut add = |tick: Tick, unless_as_many: usize| {
        let is_clear = |other: &Tick| {
            (other.at - tick.at).abs() >= (extent(&tick.label) + extent(&other.label)) / 2.0
        };
        if ticks.len() < unless_as_many && ticks.iter().all(is_clear) {
            ticks.push(tick);
        }
    };
    let landmarks = [0.0].into_iter().chain(both(1.0)).chain(both(f64::INFINITY));
    let powers = powers.filter(|power| (low..=high).contains(power));
    let roundest = landmarks.chain(powers).filter_map(|value| tick(value, 1));
    roundest.for_each(|tick| add(tick, usize::MAX));
    axis.nan_positions().for_each(|at| add(Tick { at, label: "NaN".to_owned() }, usize::MAX));
    // An axis of many powers of ten is clearer without the values between them.
    multiples.filter_map(|value| tick(value, 15)).for_each(|tick| add(tick, 5));
    [low, high].into_iter().filter_map(|value| tick(value, 17)).for_each(|tick| add(tick, 1));
    ticks
}

/// The multiples from `low` to `high` of a round step that is at most `widest`.
pub(super) fn multiples(low: f64, high: f64, widest: f64) -> impl Iterator<Item = f64> {
    let unit = 10_f64.powf(widest.log10().floor());
    let step = [5.0, 2.0, 1.0].map(|digit| digit * unit).into_iter().find(|&step| step <= widest);
    let steps = step.filter(|step| step.is_normal()).into_iter();
    steps.flat_map(move |step| {
        let values = (0..).map(move |count| ((low / step).ceil() + f64::from(count)) * step);
        values.take(20).take_while(move |&value| value <= high)
    })
}
