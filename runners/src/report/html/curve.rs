//! Plots the error in ulps against the input, with a bar chart of the mismatch counts below it.

use std::fmt::Write;

use maud::{Markup, html};

use super::frame::{FIGURE_WIDTH, Frame, coverage_caption, operand_title};
use super::ticks::{self, Tick};
use crate::compare::details::{Bins, Grid};
use crate::report::numbers::rounded;
use crate::result::Check;
use crate::text::counted;

const ERRORS: Frame = Frame { top: 10.0, height: 200.0 };
const COUNTS: Frame = Frame { top: 230.0, height: 80.0 };
/// How many different heights a bar can have.
const STEPS: usize = 200;
/// Larger errors get a logarithmic axis.
const LINEAR_UP_TO: f64 = 20.0;

/// A vertical axis that runs from 0 to `top`.
struct Scale {
    top: f64,
    is_logarithmic: bool,
}

impl Scale {
    fn at(&self, value: f64) -> f64 {
        if self.is_logarithmic { value.ln_1p() / self.top.ln_1p() } else { value / self.top }
    }

    fn ticks(&self, most: f64) -> Vec<Tick> {
        let values: Vec<_> = if self.is_logarithmic {
            let decades = self.top.log10();
            let step = (decades / most).ceil() as usize;
            let powers =
                (step..=decades as usize).step_by(step).map(|power| 10_f64.powi(power as i32));
            [0.0].into_iter().chain(powers).collect()
        } else {
            ticks::multiples(0.0, self.top, (self.top * 2.0 / most).max(0.2)).collect()
        };
        let tick = |value| Tick { at: self.at(value), label: rounded(value, 3) };
        values.into_iter().map(tick).collect()
    }

    /// An SVG path with a bar for each value. A positive value always gets a visible bar.
    fn bars(&self, values: impl Iterator<Item = f64>) -> String {
        let height = |value: f64| match (self.at(value) * STEPS as f64).round() as usize {
            height if value > 0.0 => height.max(4),
            _ => 0,
        };
        let heights: Vec<_> = values.map(height).collect();
        heights.chunk_by(PartialEq::eq).fold("M0 0".to_owned(), |mut path, same| {
            let _ = write!(path, "V{}h{}", same[0], same.len());
            path
        }) + "V0z"
    }
}

pub(super) fn figure(check: &Check, grid: &Grid, bins: &Bins) -> Markup {
    let axis = &bins.curve.window(&grid.across, 0);
    let columns = axis.starts().count();
    let errors = || bins.curve.row(axis, 0).map(|column| column.ulps.min(check.max_ulp).min(1e300));
    let counts = || bins.curve.row(axis, 0).map(|column| column.mismatches as f64);
    let (worst, most) = (errors().fold(0.0, f64::max), counts().fold(0.0, f64::max));
    let error_scale = Scale { top: worst.max(0.95) * 1.08, is_logarithmic: worst > LINEAR_UP_TO };
    let count_scale = Scale { top: most.max(2.0) * 1.1, is_logarithmic: false };
    let shows_half = !error_scale.is_logarithmic && check.round().name().starts_with("rn");
    let title = operand_title(check, axis);
    html! {
        figure {
            h3 { "Error over the input" }
            svg viewBox={ "0 0 " (FIGURE_WIDTH) " 350" } role="img"
                aria-label={ "Error in ulps and mismatches over " (title) } {
                (ERRORS.x_axis(axis, None))
                (ERRORS.y_axis(&error_scale.ticks(6.0), if error_scale.is_logarithmic {
                    "largest error (ulp, log scale)"
                } else {
                    "largest error (ulp)"
                }))
                (ERRORS.content(columns, STEPS, html! { path.errors d=(error_scale.bars(errors())) {} }))
                @if shows_half { (ERRORS.rule(error_scale.at(0.5))) }
                (COUNTS.x_axis(axis, Some(&title)))
                (COUNTS.y_axis(&count_scale.ticks(3.0), "mismatches"))
                (COUNTS.content(columns, STEPS, html! { path.counts d=(count_scale.bars(counts())) {} }))
            }
            figcaption {
                div.key {
                    span { i.errors {} "largest error of a mismatch" }
                    span { i.counts {} "mismatches" }
                    @if shows_half { span { i.rule {} "half an ulp" } }
                }
                (coverage_caption(check, axis.is_zoomed)) "A bar covers " (counted(axis.patterns_per_bin(), "pattern", "s"))
                ", in order of value."
                @if !grid.uses_reference || check.max_ulp_at_least < check.max_ulp {
                    " Errors are upper bounds, up to half an ulp too high."
                }
                @if bins.curve.row(axis, 0).any(|column| column.mismatches > 0 && column.ulps == 0.0) {
                    " Some mismatches, such as a wrong NaN or flag, have no error to draw."
                }
            }
        }
    }
}
