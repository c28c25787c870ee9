//! Draws a heat map of the mismatches over two operands.

use std::fmt::Write;

use allbits_float::group_digits;
use maud::{Markup, html};

use super::frame::{FIGURE_WIDTH, Frame, coverage_caption, operand_title};
use super::ticks;
use crate::compare::details::{Axis, Bins};
use crate::result::Check;

const FRAME: Frame = Frame { top: 10.0, height: 300.0 };
/// Each shade is darker than the one before, so that colour-blind readers can tell their order.
const SHADES: [&str; 5] = ["#f2c14e", "#e8833a", "#bd3f5c", "#6f2472", "#1d1240"];

/// The lowest count of each shade. They are powers of the smallest round base that covers `most`.
fn thresholds(most: u64) -> Vec<u64> {
    let reaches = |base: &u64| base.pow(SHADES.len() as u32) > most;
    let base = [2, 4, 10, 20, 100].into_iter().find(reaches).unwrap_or(100);
    (0..SHADES.len() as u32).map(|power| base.pow(power)).filter(|&low| low <= most).collect()
}

pub(super) fn figure(check: &Check, across: &Axis, up: &Axis, bins: &Bins) -> Markup {
    let (x, y) = (&bins.map.window(across, 0), &bins.map.window(up, 1));
    let (columns, rows) = (x.starts().count(), y.starts().count());
    let cells: Vec<_> = y.starts().flat_map(|rank| bins.map.row(x, rank)).map(|n| n.0).collect();
    let most = cells.iter().copied().max().map_or(0, u64::from);
    let lows = thresholds(most);
    let shade = |count: u32| lows.iter().rposition(|&low| low <= count.into());
    let mut paths = vec![String::new(); lows.len()];
    for (row, cells) in cells.chunks(columns).enumerate() {
        let mut column = 0;
        for run in cells.chunk_by(|&one, &other| shade(one) == shade(other)) {
            if let Some(shade) = shade(run[0]) {
                let _ = write!(paths[shade], "M{column} {row}h{0}v1h-{0}z", run.len());
            }
            column += run.len();
        }
    }
    let highs = lows.iter().skip(1).map(|next| next - 1).chain([most]);
    let (across, up) = (operand_title(check, x), operand_title(check, y));
    html! {
        figure {
            h3 { "Mismatches over two operands" }
            svg viewBox={ "0 0 " (FIGURE_WIDTH) " 350" } role="img"
                aria-label={ "Map of mismatches over " (across) " and " (up) } {
                (FRAME.x_axis(x, Some(&across)))
                (FRAME.y_axis(&ticks::of_operand(y, |_| 26.0 / FRAME.height), &up))
                (FRAME.content(columns, rows, html! {
                    @for (path, colour) in paths.iter().zip(SHADES) { path fill=(colour) d=(path) {} }
                }))
            }
            figcaption {
                div.key {
                    @for (((&low, high), colour), path) in lows.iter().zip(highs).zip(SHADES).zip(&paths) {
                        @if !path.is_empty() {
                            span {
                                i style={ "background:" (colour) } {}
                                (group_digits(low))
                                @if high == u64::from(u32::MAX) { " or more" }
                                @else if high > low { "–" (group_digits(high)) }
                            }
                        }
                    }
                }
                (coverage_caption(check, x.is_zoomed || y.is_zoomed)) "Mismatches in each cell of " (group_digits(x.patterns_per_bin())) " × "
                (group_digits(y.patterns_per_bin())) " patterns."
            }
        }
    }
}
