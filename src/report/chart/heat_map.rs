//! Draws a grid of coloured cells and its key.

use plotters::style::RGBColor;

use super::font::Font;
use super::palette::{self, MUTED, PAPER, WASH};
use super::scale::{extent, is_sane};
use super::scene::{Anchor, Rect, Scene};
use super::{Cell, HeatMap, Role};

const SHADES: usize = 32;

/// Colours go by ratio where they can, so that one dreadful cell does not flatten the rest.
struct Shading {
    low: f64,
    high: f64,
}

impl Shading {
    fn new((low, high): (f64, f64)) -> Self {
        // Values that barely differ should not look far apart.
        Self {
            low,
            high: high.max(low + (0.1 * low.abs()).max(1e-9)),
        }
    }

    fn colour(&self, value: f64) -> RGBColor {
        let Self { low, high } = *self;
        let depth = if low > 0.0 {
            (value / low).log(high / low)
        } else {
            (value - low) / (high - low)
        };
        shade((depth * SHADES as f64) as usize)
    }

    fn value_at(&self, depth: f64) -> f64 {
        let Self { low, high } = *self;
        if low > 0.0 {
            low * (high / low).powf(depth)
        } else {
            low + (high - low) * depth
        }
    }
}

fn shade(index: usize) -> RGBColor {
    palette::ramp(index as f64 / (SHADES - 1) as f64)
}

impl Cell {
    fn sane_value(&self) -> Option<f64> {
        self.value.filter(|&value| is_sane(value))
    }
}

impl HeatMap {
    pub(super) fn draw(&self, scene: &mut Scene) {
        let (columns, rows) = (self.columns.len(), self.rows.len());
        let values = || self.cells.iter().filter_map(Cell::sane_value);
        let shading = Shading::new(extent(values()).unwrap_or((0.0, 1.0)));
        self.draw_key(scene, &shading);

        let panel = scene.panel(
            &self.y_label,
            &self.rows,
            (rows as f64 * 40.0)
                .clamp(60.0, 400.0)
                .max(rows.min(40) as f64 * 14.0),
        );
        let place =
            |column: usize, row: usize| panel.column(column, columns).row(rows - 1 - row, rows);
        let beside = self
            .rows
            .iter()
            .enumerate()
            .map(|(row, name)| (place(0, row).centre().1, name.clone()));
        scene.names_beside(panel, &beside.collect::<Vec<_>>(), Font::TICK);
        let below = self
            .columns
            .iter()
            .enumerate()
            .map(|(at, name)| (panel.column(at, columns).centre().0, name.clone()));
        scene.names_below(&below.collect::<Vec<_>>(), &self.x_label);

        // Either every cell shows its value or none does.
        let widest = Font::NOTE.widest(
            &values()
                .map(|value| self.unit.brief(value))
                .collect::<Vec<_>>(),
        );
        let shows_values = (widest + 5.0) * columns as f64 <= panel.width();
        let cells = || {
            self.cells
                .iter()
                .zip((0..rows).flat_map(|row| (0..columns).map(move |column| place(column, row))))
        };
        for (cell, rect) in cells() {
            if let Some(value) = cell.sane_value() {
                let colour = shading.colour(value);
                scene.rect(rect.inset(0.5), colour);
                if shows_values {
                    scene.text_within(
                        &self.unit.brief(value),
                        rect,
                        Font::NOTE.coloured(palette::legible_on(colour)),
                    );
                }
            } else {
                draw_refusal(scene, rect.inset(0.5));
            }
            scene.tip(rect, &cell.tip);
        }
        for (role, rect) in cells().filter_map(|(cell, rect)| Some((cell.role?, rect))) {
            draw_role(scene, rect.inset(-1.0), role);
        }
    }

    fn draw_key(&self, scene: &mut Scene, shading: &Shading) {
        let strip = scene.strip(44.0);
        let bar = Rect {
            right: strip.left + 320.0,
            top: strip.top + 4.0,
            bottom: strip.top + 16.0,
            ..strip
        };
        for index in 0..SHADES {
            scene.rect(
                Rect {
                    left: bar.column(index, SHADES).left,
                    ..bar
                },
                shade(index),
            );
        }
        for (depth, anchor) in [
            (0.0, Anchor::Start),
            (0.5, Anchor::Middle),
            (1.0, Anchor::End),
        ] {
            let at = (bar.left + bar.width() * depth, bar.bottom + 10.0);
            scene.text(
                &self.unit.brief(shading.value_at(depth)),
                at,
                anchor,
                Font::NOTE,
            );
        }
        let mut swatch = Rect::around((bar.right + 40.0, bar.centre().1), 14.0, 14.0);
        for (name, role) in [
            ("Best", Some(Role::Best)),
            ("Current", Some(Role::Current)),
            ("Refused", None),
        ] {
            match role {
                Some(role) if self.cells.iter().any(|cell| cell.role == Some(role)) => {
                    draw_role(scene, swatch, role)
                }
                None if self.cells.iter().any(|cell| cell.sane_value().is_none()) => {
                    draw_refusal(scene, swatch)
                }
                _ => continue,
            }
            let (x, y) = swatch.centre();
            scene.text(name, (x + 13.0, y), Anchor::Start, Font::LABEL);
            swatch = Rect::around((x + 38.0 + Font::LABEL.width(name), y), 14.0, 14.0);
        }
    }
}

/// The best cell's border has a filled corner, so that colour is not all that parts it from the current one's.
fn draw_role(scene: &mut Scene, rect: Rect, role: Role) {
    scene.outline(rect, 3.5, PAPER);
    scene.outline(rect, 2.5, role.colour());
    if role == Role::Best {
        let Rect { left, top, .. } = rect;
        let side = (0.8 * rect.width().min(rect.height())).min(14.0);
        scene.area(
            vec![(left, top), (left + side, top), (left, top + side)],
            role.colour(),
        );
    }
}

fn draw_refusal(scene: &mut Scene, rect: Rect) {
    scene.rect(rect, WASH);
    scene.text_within("×", rect, Font::NOTE.coloured(MUTED));
}
