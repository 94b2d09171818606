//! Draws a grid of coloured cells and its key.

use kurbo::Rect;
use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, GAP, MARGIN, Spot, WIDTH, square, stroke};
use super::font::Font;
use super::palette::{self, PAPER, REFUSED, WASH};
use super::panel::{Frame, Grid};
use super::scale::{SMALLEST, Scale, band, extent, is_drawable};
use super::{Cell, HeatMap, Role};
use crate::Result;

const SHADES: usize = 32;
/// The colours span at least this share of the lowest value, so that values which barely differ look alike.
const LEAST_SPREAD: f64 = 0.1;
const KEY_WIDTH: f64 = 320.0;
const SWATCH: f64 = 14.0;
const BORDER: f64 = 3.0;
const BORDER_DASH: f64 = 7.0;

/// Colours go by ratio where they can, so that one dreadful cell does not flatten the rest.
struct Shading {
    low: f64,
    high: f64,
}

impl Shading {
    fn new(values: &[f64]) -> Self {
        let range = extent(values).unwrap_or(0.0..1.0);
        let spread = (LEAST_SPREAD * range.start.abs()).max(SMALLEST);
        Self {
            low: range.start,
            high: range.end.max(range.start + spread),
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
    fn drawable_value(&self) -> Option<f64> {
        self.value.filter(|&value| is_drawable(value))
    }
}

impl HeatMap {
    pub(super) fn draw(&self, canvas: &mut Canvas) -> Result<()> {
        let values: Vec<f64> = self.cells.iter().filter_map(Cell::drawable_value).collect();
        let shading = Shading::new(&values);
        self.draw_key(canvas, &shading)?;
        let x = Scale::of_names(&self.x_label, &self.columns);
        let y = Scale::of_names(&self.y_label, &self.rows);
        let panel = Frame::new(x, y, self.height(), Grid::None).draw(canvas)?;

        let columns = self.columns.len().max(1);
        let area = |index: usize| panel.rect(band(index % columns), band(index / columns));
        // Either every cell shows its value or none does.
        let labels: Vec<_> = values.iter().map(|&value| self.unit.brief(value)).collect();
        let shows_values = Font::NOTE.widest(&labels) + 5.0 <= area(0).width();
        for (index, cell) in self.cells.iter().enumerate() {
            let area = area(index);
            canvas.tip(area, &cell.tip);
            let Some(value) = cell.drawable_value() else {
                draw_refusal(canvas, area.inflate(-0.5, -0.5))?;
                continue;
            };
            let colour = shading.colour(value);
            canvas.rect(area.inflate(-0.5, -0.5), colour)?;
            if shows_values {
                let font = Font::NOTE.coloured(palette::legible_on(colour));
                canvas.text_within(&self.unit.brief(value), area, font)?;
            }
        }
        // Borders come last, since they reach into the neighbouring cells.
        for (index, cell) in self.cells.iter().enumerate() {
            let area = area(index);
            match (cell.is_best, cell.is_today) {
                (true, true) => draw_shared_border(canvas, area)?,
                (true, false) => draw_border(canvas, area, Role::Best)?,
                (false, true) => draw_border(canvas, area, Role::Current)?,
                (false, false) => {}
            }
        }
        Ok(())
    }

    /// Rows are roomy while they are few, then just high enough for their values, then as thin as they must be.
    fn height(&self) -> f64 {
        let rows = self.rows.len() as f64;
        let roomy = (40.0 * rows).clamp(60.0, 400.0);
        let legible = (14.0 * rows).min(560.0);
        roomy.max(legible)
    }

    fn draw_key(&self, canvas: &mut Canvas, shading: &Shading) -> Result<()> {
        let corner = canvas.strip(44.0).origin() + (0.0, 4.0);
        let bar = Rect::from_origin_size(corner, (KEY_WIDTH, 12.0));
        // Each shade reaches to the end and is partly covered by the next, which leaves no seams.
        for index in 0..SHADES {
            let x0 = bar.x0 + KEY_WIDTH * index as f64 / SHADES as f64;
            canvas.rect(Rect { x0, ..bar }, shade(index))?;
        }
        for (depth, anchor) in [(0.0, HPos::Left), (0.5, HPos::Center), (1.0, HPos::Right)] {
            let at = Spot::new(bar.x0 + KEY_WIDTH * depth, bar.y1 + 10.0);
            canvas.text(
                &self.unit.brief(shading.value_at(depth)),
                at,
                anchor,
                Font::NOTE,
            )?;
        }

        self.draw_legend(canvas, Spot::new(bar.x1 + 40.0, bar.center().y))
    }

    /// Explains the borders and the crosses, in a row that starts at `next`.
    fn draw_legend(&self, canvas: &mut Canvas, mut next: Spot) -> Result<()> {
        let has_best = self.cells.iter().any(|cell| cell.is_best);
        let has_today = self.cells.iter().any(|cell| cell.is_today);
        let has_refusal = self
            .cells
            .iter()
            .any(|cell| cell.drawable_value().is_none());
        // Writes a name, and returns the room for its swatch.
        let mut entry = |name: &str| -> Result<Rect> {
            let swatch = square(next, SWATCH - 2.0);
            canvas.text(name, next + (SWATCH, 0.0), HPos::Left, Font::LABEL)?;
            next.x += Font::LABEL.width(name) + 3.0 * SWATCH;
            Ok(swatch)
        };
        if has_best {
            draw_border(canvas, entry("Best")?, Role::Best)?;
        }
        if has_today {
            draw_border(canvas, entry("Today")?, Role::Current)?;
        }
        if has_refusal {
            draw_refusal(canvas, entry("Refused")?)?;
        }

        let Some(today) = self.today.as_ref().filter(|_| !has_today) else {
            return Ok(());
        };
        let font = Font::LABEL.coloured(Role::Current.colour());
        let start = next - (SWATCH / 2.0, 0.0);
        if start.x + font.width(today) <= WIDTH - MARGIN {
            return canvas.text(today, start, HPos::Left, font);
        }
        canvas.caption(today, font)?;
        canvas.strip(GAP);
        Ok(())
    }
}

fn outline(cell: Rect) -> [Spot; 6] {
    let Rect { x0, y0, x1, y1 } = cell;
    // The first side is drawn again, so that its corner is joined like the others.
    [(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0), (x1, y0)].map(Spot::from)
}

/// The border of a cell that is both the best and today's, whose colours take turns.
fn draw_shared_border(canvas: &Canvas, cell: Rect) -> Result<()> {
    draw_border(canvas, cell, Role::Best)?;
    let once_around = outline(cell).into_iter().skip(1);
    canvas.dashed_line(
        once_around,
        BORDER_DASH,
        stroke(Role::Current.colour(), BORDER),
    )
}

/// The best cell's border has a filled corner, so that colour is not all that parts it from the current one's.
fn draw_border(canvas: &Canvas, cell: Rect, role: Role) -> Result<()> {
    let Rect { x0, y0, .. } = cell;
    canvas.line(outline(cell), stroke(PAPER, BORDER + 2.0))?;
    canvas.line(outline(cell), stroke(role.colour(), BORDER))?;
    if role == Role::Best {
        let side = (0.8 * cell.size().min_side()).min(SWATCH);
        let corner = [(x0, y0), (x0 + side, y0), (x0, y0 + side)];
        canvas.polygon(corner.map(Spot::from), role.colour())?;
    }
    Ok(())
}

/// Says so in a word, or with a cross where the word does not fit.
fn draw_refusal(canvas: &Canvas, cell: Rect) -> Result<()> {
    canvas.rect(cell, WASH)?;
    let font = Font::NOTE.coloured(REFUSED);
    if font.fits("refused", cell) {
        return canvas.text("refused", cell.center(), HPos::Center, font);
    }
    let side = cell.size().min_side().min(SWATCH) / 2.0;
    canvas.cross(square(cell.center(), side), REFUSED)
}
