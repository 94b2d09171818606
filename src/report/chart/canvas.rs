//! The sheet that a chart is drawn on, from the top down, in pixels from its top left corner.

use kurbo::Rect;
use maud::{PreEscaped, html};
use plotters::coord::Shift;
use plotters::element::{DashedPathElement, Drawable, PointCollection};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::font::Font;
use crate::report::text::printable;
use crate::{Error, Result};

pub(super) const WIDTH: f64 = 840.0;
pub(super) const MARGIN: f64 = 16.0;
pub(super) const GAP: f64 = 8.0;
/// The most room that a name beside an axis may take.
pub(super) const LONGEST_NAME: f64 = 240.0;
/// Plotters' units to a pixel. Its coordinates are whole numbers, and whole pixels would be too coarse.
pub(super) const ZOOM: f64 = 2.0;
/// Plotters needs a size before the layout is known, so it gets a long sheet, which is cropped afterwards.
const SHEET_HEIGHT: f64 = 100_000.0;

/// A position on the canvas, as opposed to a point of the data.
pub(super) type Spot = kurbo::Point;

/// A length in plotters' units.
pub(super) fn units(pixels: f64) -> i32 {
    (pixels * ZOOM).round() as i32
}

fn coordinates(spot: Spot) -> (i32, i32) {
    (units(spot.x), units(spot.y))
}

fn path(spots: impl IntoIterator<Item = Spot>) -> Vec<(i32, i32)> {
    spots.into_iter().map(coordinates).collect()
}

pub(super) fn stroke(colour: impl Color, width: f64) -> ShapeStyle {
    colour.stroke_width(units(width) as u32)
}

pub(super) fn failure(error: impl std::fmt::Display) -> Error {
    Error::other(format!("cannot draw a chart: {error}"))
}

/// Text to show while the pointer is over an area.
struct Tip {
    area: Rect,
    text: String,
}

pub(super) struct Canvas<'a> {
    pub sheet: DrawingArea<SVGBackend<'a>, Shift>,
    /// The room for labels left of a panel. It only grows, so that a panel lines up with the one above.
    pub gutter: f64,
    /// How far down the chart has come.
    height: f64,
    tips: Vec<Tip>,
}

impl<'a> Canvas<'a> {
    /// The SVG of whatever `draw` draws. Plotters has no hover tips, so its image is set inside one that adds them.
    pub fn svg(title: &str, draw: impl FnOnce(&mut Canvas) -> Result<()>) -> Result<String> {
        let mut image = String::new();
        let size = (units(WIDTH) as u32, units(SHEET_HEIGHT) as u32);
        let mut canvas = Canvas {
            sheet: SVGBackend::with_string(&mut image, size).into_drawing_area(),
            gutter: 0.0,
            height: 0.0,
            tips: Vec::new(),
        };
        draw(&mut canvas)?;
        let height = canvas.strip(GAP).y1.ceil();
        let tips = std::mem::take(&mut canvas.tips);
        // Dropping the backend closes its image.
        drop(canvas);
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(WIDTH) height=(height)
                viewBox={ "0 0 " (units(WIDTH)) " " (units(height)) }
                role="img" aria-label=(printable(title)) stroke-linejoin="round" {
                rect width="100%" height="100%" fill="white" shape-rendering="crispEdges" {}
                (PreEscaped(&image))
                g.tips fill="none" pointer-events="all" {
                    @for Tip { area, text } in &tips {
                        rect x=(units(area.x0)) y=(units(area.y0))
                            width=(units(area.width())) height=(units(area.height())) {
                            title { (printable(text)) }
                        }
                    }
                }
            }
        };
        Ok(svg.into_string())
    }

    /// Takes the next `height` pixels, between the margins.
    pub fn strip(&mut self, height: f64) -> Rect {
        let top = self.height;
        self.height += height;
        Rect::new(MARGIN, top, WIDTH - MARGIN, self.height)
    }

    fn draw<E>(&self, element: E) -> Result<()>
    where
        E: Drawable<SVGBackend<'a>>,
        for<'e> &'e E: PointCollection<'e, (i32, i32)>,
    {
        self.sheet.draw(&element).map_err(failure)
    }

    pub fn rect(&self, rect: Rect, colour: impl Color) -> Result<()> {
        let corners = [rect.origin(), Spot::new(rect.x1, rect.y1)];
        self.draw(Rectangle::new(corners.map(coordinates), colour.filled()))
    }

    pub fn polygon(
        &self,
        corners: impl IntoIterator<Item = Spot>,
        colour: impl Color,
    ) -> Result<()> {
        self.draw(Polygon::new(path(corners), colour.filled()))
    }

    pub fn line(&self, through: impl IntoIterator<Item = Spot>, style: ShapeStyle) -> Result<()> {
        self.draw(PathElement::new(path(through), style))
    }

    pub fn dashed_line(
        &self,
        through: impl IntoIterator<Item = Spot>,
        dash: f64,
        style: ShapeStyle,
    ) -> Result<()> {
        let dash = units(dash);
        self.draw(DashedPathElement::new(path(through), dash, dash, style))
    }

    pub fn cross(&self, within: Rect, colour: RGBColor) -> Result<()> {
        let Rect { x0, y0, x1, y1 } = within;
        let style = stroke(colour, 1.5);
        self.line([Spot::new(x0, y0), Spot::new(x1, y1)], style)?;
        self.line([Spot::new(x0, y1), Spot::new(x1, y0)], style)
    }

    pub fn dot(&self, centre: Spot, radius: f64, colour: impl Color) -> Result<()> {
        self.draw(Circle::new(
            coordinates(centre),
            units(radius),
            colour.filled(),
        ))
    }

    /// Writes `text` with its middle at the height of `at`, cut short where it would leave the picture.
    pub fn text(&self, text: &str, at: Spot, anchor: HPos, font: Font) -> Result<()> {
        let room = match anchor {
            HPos::Left => WIDTH - at.x,
            HPos::Center => 2.0 * at.x.min(WIDTH - at.x),
            HPos::Right => at.x,
        };
        let style = font.style(ZOOM).pos(Pos::new(anchor, VPos::Center));
        // Plotters centres small letters, which leaves digits and capitals a pixel too high.
        let at = coordinates(at + (0.0, 1.0));
        self.draw(Text::new(font.fitted(text, room - GAP / 2.0), at, style))
    }

    /// Writes `text` in the middle of `rect` if it fits there.
    pub fn text_within(&self, text: &str, rect: Rect, font: Font) -> Result<()> {
        if !font.fits(text, rect) {
            return Ok(());
        }
        self.text(text, rect.center(), HPos::Center, font)
    }

    /// Shows `text` while the pointer is over `area`.
    pub fn tip(&mut self, area: Rect, text: impl Into<String>) {
        let text = text.into();
        if !text.is_empty() {
            self.tips.push(Tip { area, text });
        }
    }

    pub fn heading(&mut self, title: &str, subtitle: &str) -> Result<()> {
        self.strip(MARGIN - 4.0);
        self.caption(title, Font::TITLE)?;
        self.caption(subtitle, Font::SUBTITLE)?;
        self.strip(GAP);
        Ok(())
    }

    /// Writes `text` at the left margin, on as many lines as it needs.
    pub fn caption(&mut self, text: &str, font: Font) -> Result<()> {
        for line in font.wrapped(text, WIDTH - 2.0 * MARGIN) {
            let y = self.strip(font.size + 7.0).center().y;
            self.text(&line, Spot::new(MARGIN, y), HPos::Left, font)?;
        }
        Ok(())
    }
}

pub(super) fn square(centre: Spot, side: f64) -> Rect {
    Rect::from_center_size(centre, (side, side))
}
