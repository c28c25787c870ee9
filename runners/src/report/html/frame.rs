//! Draws the rectangle of an SVG plot, with its axes.

use maud::{Markup, html};

use super::ticks::{self, Tick};
use crate::compare::details::Axis;
use crate::result::Check;

/// The figure is narrow, so that its text stays readable when a phone scales it down.
pub(super) const FIGURE_WIDTH: u32 = 400;
const LEFT: f64 = 72.0;
const WIDTH: f64 = 306.0;
const LETTER_WIDTH: f64 = 6.8;

pub(super) struct Frame {
    pub top: f64,
    pub height: f64,
}

impl Frame {
    fn bottom(&self) -> f64 {
        self.top + self.height
    }

    /// Draws paths whose coordinates count `columns` from the left and `rows` from the bottom.
    pub fn content(&self, columns: usize, rows: usize, paths: Markup) -> Markup {
        let (across, up) = (WIDTH / columns as f64, self.height / rows as f64);
        let transform = format!("matrix({across:.5} 0 0 -{up:.5} {LEFT} {})", self.bottom());
        html! {
            g.data transform=(transform) { (paths) }
            rect.frame x=(LEFT) y=(self.top) width=(WIDTH) height=(self.height) {}
        }
    }

    /// Draws the horizontal axis of an operand. It has labels only if it has a title.
    pub fn x_axis(&self, axis: &Axis, title: Option<&str>) -> Markup {
        let extent = |label: &str| (label.chars().count() as f64 * LETTER_WIDTH + 8.0) / WIDTH;
        html! {
            @for Tick { at, label } in ticks::of_operand(axis, extent) {
                @let x = (LEFT + at * WIDTH).round();
                path.grid d={ "M" (x) " " (self.top) "v" (self.height + 4.0) } {}
                @if title.is_some() { text.middle x=(x) y=(self.bottom() + 16.0) { (label) } }
            }
            @if let Some(title) = title {
                text.middle.title x=(LEFT + WIDTH / 2.0) y=(self.bottom() + 34.0) { (title) }
            }
        }
    }

    /// Draws the vertical axis, with grid lines, labels and a title.
    pub fn y_axis(&self, ticks: &[Tick], title: &str) -> Markup {
        let middle = self.top + self.height / 2.0;
        html! {
            @for Tick { at, label } in ticks {
                @let y = (self.bottom() - at * self.height).round();
                path.grid d={ "M" (LEFT - 4.0) " " (y) "h" (WIDTH + 4.0) } {}
                text.end x=(LEFT - 6.0) y=(y + 4.0) { (label) }
            }
            text.middle.title transform={ "translate(11 " (middle) ")rotate(-90)" } { (title) }
        }
    }

    /// Draws a dashed horizontal line, at a height from 0 to 1.
    pub fn rule(&self, at: f64) -> Markup {
        html! { path.rule d={ "M" (LEFT) " " ((self.bottom() - at * self.height).round()) "h" (WIDTH) } {} }
    }
}

/// The title of an operand's axis, as in `operand a (fp16)`.
pub(super) fn operand_title(check: &Check, axis: &Axis) -> String {
    match check.probe.job.arity() {
        1 => format!("input ({})", check.probe.job.format()),
        _ => format!("operand {} ({})", ["a", "b", "c"][axis.operand], check.probe.job.format()),
    }
}

/// The sentences of a caption that say whether the plot is zoomed, and whether every input ran.
pub(super) fn coverage_caption(check: &Check, is_zoomed: bool) -> Markup {
    html! {
        @if is_zoomed { b { "Zoomed in: no mismatch lies outside the plot. " } }
        @if check.input_kind() != Some(allbits_float::InputKind::All) { "Not every input was tried, so blank parts may hide more. " }
    }
}
