//! Paints a scene with plotters, as SVG or PNG.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::font::BROWSER_FAMILIES;
use super::indexed_png;
use super::palette::PAPER;
use super::scene::{Anchor, MARGIN, Scene, Shape, Spot, Text, WIDTH};
use crate::report::document::markup_safe;
use crate::{Error, Result};

/// Plotters' units to a scene's pixel. Its coordinates are whole numbers, so the SVG gains from this too.
const ZOOM: f64 = 2.0;

type Canvas<B> = DrawingArea<B, Shift>;
type Painted<B> = std::result::Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

pub(super) fn svg(scene: &Scene, title: &str) -> Result<String> {
    let (width, height) = size(scene);
    let mut drawn = String::new();
    paint(scene, SVGBackend::with_string(&mut drawn, (width, height)))?;
    // Plotters knows nothing of hovering or fallback fonts, so its shapes go into a root element of our own.
    let shapes = drawn
        .split_once('\n')
        .map_or("", |(_root, rest)| rest)
        .trim_end()
        .trim_end_matches("</svg>");
    let needless = [
        r#" font-family="sans-serif""#,
        r#" opacity="1""#,
        r#" stroke="none""#,
    ];
    let shapes = needless
        .iter()
        .fold(shapes.to_owned(), |shapes, attribute| {
            shapes.replace(attribute, "")
        });
    let tips = scene.tips.iter().map(|(rect, words)| {
        let ((x, y), (right, bottom)) = (zoomed((rect.left, rect.top)), zoomed((rect.right, rect.bottom)));
        let (width, height, words) = (right - x, bottom - y, markup_safe(words));
        format!("<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\"><title>{words}</title></rect>\n")
    });
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{}\" viewBox=\"0 0 {width} {height}\" \
         role=\"img\" aria-label=\"{}\" font-family=\"{BROWSER_FAMILIES}\" stroke-linejoin=\"round\">\n\
         {shapes}<g class=\"tips\" fill-opacity=\"0\">\n{}</g>\n</svg>\n",
        f64::from(height) / ZOOM,
        markup_safe(title),
        tips.collect::<String>(),
    ))
}

pub(super) fn png(scene: &Scene) -> Result<Vec<u8>> {
    let (width, height) = size(scene);
    let mut rgb = vec![0; 3 * width as usize * height as usize];
    paint(scene, BitMapBackend::with_buffer(&mut rgb, (width, height)))?;
    indexed_png::encode(&rgb, width, height).map_err(failure)
}

fn failure(error: impl std::fmt::Display) -> Error {
    Error::other(format!("cannot draw a chart: {error}"))
}

fn size(scene: &Scene) -> (u32, u32) {
    let (width, height) = zoomed((WIDTH, (scene.height + MARGIN / 2.0).ceil()));
    (width as u32, height as u32)
}

fn zoomed((x, y): Spot) -> (i32, i32) {
    ((x * ZOOM).round() as i32, (y * ZOOM).round() as i32)
}

fn path(spots: &[Spot]) -> Vec<(i32, i32)> {
    let mut path: Vec<_> = spots.iter().copied().map(zoomed).collect();
    path.dedup();
    path
}

fn paint<B: Medium>(scene: &Scene, backend: B) -> Result<()> {
    let canvas = backend.into_drawing_area();
    let draw = |shape: &Shape| match shape {
        Shape::Rect(rect, colour) => {
            let corners = [(rect.left, rect.top), (rect.right, rect.bottom)].map(zoomed);
            canvas.draw(&Rectangle::new(corners, colour.filled()))
        }
        Shape::Area(corners, colour) => canvas.draw(&Polygon::new(path(corners), colour.filled())),
        Shape::Line {
            through,
            width,
            colour,
        } => B::stroke(&canvas, &path(through), width * ZOOM, *colour),
        Shape::Dot { at, radius, colour } => canvas.draw(&Circle::new(
            zoomed(*at),
            (radius * ZOOM) as i32,
            colour.filled(),
        )),
        Shape::Text(text) => B::write(&canvas, text),
    };
    canvas.fill(&PAPER).map_err(failure)?;
    scene.shapes.iter().try_for_each(draw).map_err(failure)?;
    canvas.present().map_err(failure)
}

/// The two things that a backend needs help to draw well.
trait Medium: DrawingBackend {
    fn write(canvas: &Canvas<Self>, text: &Text) -> Painted<Self>;
    fn stroke(
        canvas: &Canvas<Self>,
        path: &[(i32, i32)],
        width: f64,
        colour: RGBAColor,
    ) -> Painted<Self>;
}

impl Medium for SVGBackend<'_> {
    fn write(
        canvas: &Canvas<Self>,
        Text {
            words,
            at,
            anchor,
            font,
        }: &Text,
    ) -> Painted<Self> {
        /// This backend divides every font size by so much.
        const SHRINKAGE: f64 = 1.24;
        let across = match anchor {
            Anchor::Start => HPos::Left,
            Anchor::Middle => HPos::Center,
            Anchor::End => HPos::Right,
        };
        let style = font
            .described(font.size * ZOOM * SHRINKAGE)
            .color(&font.colour);
        canvas.draw_text(
            words,
            &style.pos(Pos::new(across, VPos::Center)),
            zoomed((at.0, at.1 + 0.08 * font.size)),
        )
    }

    fn stroke(
        canvas: &Canvas<Self>,
        path: &[(i32, i32)],
        width: f64,
        colour: RGBAColor,
    ) -> Painted<Self> {
        canvas.draw(&PathElement::new(path, colour.stroke_width(width as u32)))
    }
}

impl Medium for BitMapBackend<'_> {
    /// Places each glyph itself, since plotters drops their side bearings and so spaces letters unevenly.
    fn write(
        canvas: &Canvas<Self>,
        Text {
            words,
            at,
            anchor,
            font,
        }: &Text,
    ) -> Painted<Self> {
        let mut x = match anchor {
            Anchor::Start => at.0,
            Anchor::Middle => at.0 - font.width(words) / 2.0,
            Anchor::End => at.0 - font.width(words),
        };
        // Plotters puts the baseline half a line below the point that it is given.
        let y = at.1 + 0.35 * font.size - font.height() / 2.0;
        let style = font.described(font.height() * ZOOM).color(&font.colour);
        for c in words.chars() {
            canvas.draw_text(
                c.encode_utf8(&mut [0; 4]),
                &style,
                zoomed((x + font.bearing(c), y)),
            )?;
            x += font.advance(c);
        }
        Ok(())
    }

    /// Shades each pixel by its distance from the line, since plotters' thick lines swell, shrink and grow spikes.
    fn stroke(
        canvas: &Canvas<Self>,
        path: &[(i32, i32)],
        width: f64,
        colour: RGBAColor,
    ) -> Painted<Self> {
        let reach = width / 2.0 + 0.5;
        for ends in path.windows(2) {
            let [(x0, y0), (x1, y1)] =
                [ends[0], ends[1]].map(|(x, y)| (f64::from(x), f64::from(y)));
            let (across, down) = (x1 - x0, y1 - y0);
            let pixels =
                |a: f64, b: f64| (a.min(b) - reach) as i32..(a.max(b) + reach).ceil() as i32;
            for row in pixels(y0, y1) {
                let y = f64::from(row) + 0.5 - y0;
                let x_at = |y: f64| x0 + across * (y / down).clamp(0.0, 1.0);
                for column in if down == 0.0 {
                    pixels(x0, x1)
                } else {
                    pixels(x_at(y - reach), x_at(y + reach))
                } {
                    let x = f64::from(column) + 0.5 - x0;
                    let along =
                        ((x * across + y * down) / (across * across + down * down)).clamp(0.0, 1.0);
                    let cover =
                        reach - ((x - along * across).powi(2) + (y - along * down).powi(2)).sqrt();
                    if cover > 0.0 {
                        canvas.draw_pixel((column, row), &colour.mix(cover.min(1.0)))?;
                    }
                }
            }
        }
        Ok(())
    }
}
