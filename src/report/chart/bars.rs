//! Draws horizontal stacked bars with their totals and intervals.

use kurbo::Rect;
use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, GAP, Spot, stroke};
use super::font::Font;
use super::legend::Entry;
use super::palette::{self, ACCENT, INK, PAPER};
use super::panel::{Frame, Grid, Panel};
use super::scale::{Fit, Scale, band, is_drawable};
use super::{Bar, BarPart, Bars};
use crate::Result;
use crate::units::percent;

const ROW_HEIGHT: f64 = 46.0;
/// Beyond this many bars, the rows get thinner instead of the chart longer.
const MOST_FULL_ROWS: f64 = 20.0;
/// The share of its row that is blank above a bar, and below it.
const ROW_PADDING: f64 = 0.2;
/// How far the ends of an interval reach above and below its line.
const WHISKER: f64 = 5.0;

impl Bar {
    /// The index and value of each part that has a length.
    fn parts(&self) -> impl Iterator<Item = (usize, f64)> {
        let parts = self.values.iter().copied().enumerate();
        parts.filter(|&(_, value)| value > 0.0 && is_drawable(value))
    }

    fn total(&self) -> f64 {
        self.parts().fold(0.0, |total, (_, value)| total + value)
    }

    fn drawable_interval(&self) -> Option<(f64, f64)> {
        self.interval
            .filter(|&(low, high)| is_drawable(low) && is_drawable(high))
    }

    /// The greatest value that the bar or its interval reaches.
    fn reach(&self) -> f64 {
        let high = self.drawable_interval().map_or(0.0, |(_, high)| high);
        self.total().max(high)
    }
}

impl Bars {
    pub(super) fn draw(&self, canvas: &mut Canvas) -> Result<()> {
        if self.is_stacked() {
            let drawn = self.bars.iter().flat_map(Bar::parts);
            let drawn: Vec<usize> = drawn.map(|(part, _)| part).collect();
            let parts = self.parts.iter().enumerate();
            let parts = parts.filter(|(index, _)| drawn.contains(index));
            canvas
                .legend(parts.map(|(index, part)| Entry::area(&part.name, self.colour(index))))?;
        }
        let unit = self.axis.unit;
        let totals: Vec<_> = self.bars.iter().map(|bar| unit.show(bar.total())).collect();
        // On a log axis, the shortest bar needs room to its left to have a length.
        let ends = self
            .bars
            .iter()
            .flat_map(|bar| [bar.total() / 2.0, bar.reach()]);
        let frame = Frame {
            x: Scale::fitted(&self.axis, ends, Fit::Exact, 8),
            y: Scale::of_names("", self.bars.iter().map(|bar| &bar.label)).reversed(),
            height: ROW_HEIGHT * (self.bars.len() as f64).clamp(1.25, MOST_FULL_ROWS),
            grid: Grid::Vertical,
            reserved: Font::STRONG.widest(&totals).ceil(),
            headroom: 0.0,
            y_font: Font::LABEL,
        };
        let panel = frame.draw(canvas)?;

        for (index, (bar, total)) in self.bars.iter().zip(&totals).enumerate() {
            let row = panel.row(band(index));
            let mut tip = format!("{}: {total}", bar.label);
            if let Some((low, high)) = bar.drawable_interval() {
                tip += &format!(" ({} to {})", unit.show(low), unit.show(high));
            }
            canvas.tip(row, tip);
            self.draw_parts(canvas, &panel, bar, index)?;
            let spot = |value: f64| panel.spot(value, index as f64);
            if let Some((low, high)) = bar.drawable_interval() {
                draw_interval(canvas, [spot(low), spot(high)])?;
            }
            if row.height() >= Font::STRONG.size {
                canvas.text(
                    total,
                    spot(bar.reach()) + (GAP, 0.0),
                    HPos::Left,
                    Font::STRONG,
                )?;
            }
        }
        Ok(())
    }

    fn is_stacked(&self) -> bool {
        self.parts.len() > 1
    }

    fn colour(&self, index: usize) -> RGBColor {
        match self.parts.get(index) {
            Some(part) if self.is_stacked() => palette::part(part.colour),
            _ => ACCENT,
        }
    }

    fn draw_parts(&self, canvas: &mut Canvas, panel: &Panel, bar: &Bar, row: usize) -> Result<()> {
        let mut reached = 0.0;
        for (part, value) in bar.parts() {
            let area = panel.rect(reached..reached + value, band(row));
            reached += value;
            let piece = Rect {
                x1: area.x1.max(area.x0 + 0.5),
                ..area.inflate(0.0, -ROW_PADDING * area.height())
            };
            let colour = self.colour(part);
            canvas.rect(piece, colour)?;
            if self.is_stacked()
                && let Some(BarPart { name, .. }) = self.parts.get(part)
            {
                let amount = self.axis.unit.show(value);
                let share = percent(value / bar.total());
                canvas.text_within(
                    &amount,
                    piece,
                    Font::NOTE.coloured(palette::legible_on(colour)),
                )?;
                canvas.tip(area, format!("{name}: {amount} ({share})"));
            }
        }
        Ok(())
    }
}

fn draw_interval(canvas: &Canvas, ends: [Spot; 2]) -> Result<()> {
    // A pale outline makes the interval show against a dark bar.
    for style in [stroke(PAPER, 3.5), stroke(INK, 1.5)] {
        for end in ends {
            canvas.line([end - (0.0, WHISKER), end + (0.0, WHISKER)], style)?;
        }
        canvas.line(ends, style)?;
    }
    Ok(())
}
