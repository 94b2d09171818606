//! Draws horizontal stacked bars with their totals and intervals.

use super::font::Font;
use super::palette::{self, INK, SKY};
use super::scale::{Fit, Scale, is_sane};
use super::scene::{Anchor, Rect, Scene};
use super::{Bar, Bars};
use crate::units::percent;

impl Bar {
    /// The index and value of each part that has a length.
    fn parts(&self) -> impl Iterator<Item = (usize, f64)> {
        self.values
            .iter()
            .copied()
            .enumerate()
            .filter(|&(_, value)| value > 0.0 && is_sane(value))
    }

    fn total(&self) -> f64 {
        self.parts().fold(0.0, |total, (_, value)| total + value)
    }

    fn sane_interval(&self) -> Option<(f64, f64)> {
        self.interval
            .filter(|&(low, high)| is_sane(low) && is_sane(high))
    }
}

impl Bars {
    pub(super) fn draw(&self, scene: &mut Scene) {
        if self.parts.len() > 1 {
            let is_drawn = |part: usize| {
                self.bars
                    .iter()
                    .flat_map(Bar::parts)
                    .any(|(index, _)| index == part)
            };
            let parts = self
                .parts
                .iter()
                .enumerate()
                .filter(|&(part, _)| is_drawn(part));
            scene.legend(parts.map(|(part, name)| (name.as_str(), palette::nth(part))));
        }
        let count = self.bars.len();
        let mut panel = scene.panel(
            "",
            self.bars.iter().map(|bar| &bar.label),
            (count as f64 * 46.0).clamp(56.0, 920.0),
        );
        let totals: Vec<String> = self
            .bars
            .iter()
            .map(|bar| self.axis.unit.show(bar.total()))
            .collect();
        panel.right -= Font::STRONG.widest(&totals).ceil();
        let ends = self.bars.iter().flat_map(|bar| {
            [
                bar.total(),
                bar.sane_interval().map_or(0.0, |(_, high)| high),
            ]
        });
        // On a log axis, the shortest bar needs room to its left to have a length.
        let ends = ends.flat_map(|end| [end, end / 2.0]);
        let scale = Scale::new(&self.axis, ends, Fit::Exact, 8);
        scene.vertical_grid(panel, &scale);
        scene.x_axis(panel, &scale, &self.axis.label);

        let mut names = Vec::new();
        for (index, (bar, total)) in self.bars.iter().zip(&totals).enumerate() {
            let row = panel.row(index, count);
            let (_, y) = row.centre();
            let end = self.draw_bar(scene, bar, row, &scale);
            if row.height() >= Font::STRONG.size {
                scene.text(total, (end + 8.0, y), Anchor::Start, Font::STRONG);
            }
            names.push((y, bar.label.clone()));
        }
        scene.names_beside(panel, &names, Font::LABEL);
    }

    /// Returns how far to the right it drew.
    fn draw_bar(&self, scene: &mut Scene, bar: &Bar, row: Rect, scale: &Scale) -> f64 {
        let (unit, total) = (self.axis.unit, bar.total());
        let body = Rect::around(row.centre(), row.width(), row.height() * 0.6);
        let interval = bar.sane_interval();
        let range = interval.map_or(String::new(), |(low, high)| {
            format!(" ({} to {})", unit.show(low), unit.show(high))
        });
        scene.tip(row, format!("{}: {}{range}", bar.label, unit.show(total)));

        let mut reached = 0.0;
        for (part, value) in bar.parts() {
            let piece = Rect {
                left: row.x_of(scale, reached),
                right: row.x_of(scale, reached + value),
                ..body
            };
            reached += value;
            // A plain bar is pale, so that its interval shows against it.
            let colour = if self.parts.len() > 1 {
                palette::nth(part)
            } else {
                SKY
            };
            scene.rect(
                Rect {
                    right: piece.right.max(piece.left + 0.5),
                    ..piece
                },
                colour,
            );
            if let Some(name) = self.parts.get(part).filter(|_| self.parts.len() > 1) {
                let font = Font::NOTE.coloured(palette::legible_on(colour));
                scene.text_within(&unit.show(value), piece, font);
                let share = percent(value / total);
                scene.tip(
                    Rect {
                        top: row.top,
                        bottom: row.bottom,
                        ..piece
                    },
                    format!("{name}: {} ({share})", unit.show(value)),
                );
            }
        }
        let Some((low, high)) = interval else {
            return row.x_of(scale, total);
        };
        let ([left, right], (_, y)) = (
            [low, high].map(|value| row.x_of(scale, value)),
            row.centre(),
        );
        for ends in [
            [(left, y), (right, y)],
            [(left, y - 5.0), (left, y + 5.0)],
            [(right, y - 5.0), (right, y + 5.0)],
        ] {
            scene.line(ends, 1.5, INK);
        }
        right.max(row.x_of(scale, total))
    }
}
