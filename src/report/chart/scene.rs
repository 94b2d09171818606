//! A laid-out chart: shapes, text and hover areas, in pixels from the top left.

use plotters::style::{Color, RGBAColor};

use super::font::Font;

pub(super) const WIDTH: f64 = 840.0;
pub(super) const MARGIN: f64 = 16.0;

pub(super) type Spot = (f64, f64);

#[derive(Clone, Copy)]
pub(super) struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn around((x, y): Spot, width: f64, height: f64) -> Self {
        Self {
            left: x - width / 2.0,
            top: y - height / 2.0,
            right: x + width / 2.0,
            bottom: y + height / 2.0,
        }
    }

    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub fn centre(self) -> Spot {
        (
            self.left.midpoint(self.right),
            self.top.midpoint(self.bottom),
        )
    }

    /// Smaller by `margin` on every side.
    pub fn inset(self, margin: f64) -> Self {
        Self::around(
            self.centre(),
            self.width() - 2.0 * margin,
            self.height() - 2.0 * margin,
        )
    }

    /// The column at `index` of `count` equal ones.
    pub fn column(self, index: usize, count: usize) -> Self {
        let edge = |index: usize| self.left + self.width() * index as f64 / count as f64;
        Self {
            left: edge(index),
            right: edge(index + 1),
            ..self
        }
    }

    /// The row at `index` of `count` equal ones, from the top.
    pub fn row(self, index: usize, count: usize) -> Self {
        let edge = |index: usize| self.top + self.height() * index as f64 / count as f64;
        Self {
            top: edge(index),
            bottom: edge(index + 1),
            ..self
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.left < other.right
            && other.left < self.right
            && self.top < other.bottom
            && other.top < self.bottom
    }

    /// The point of this rectangle that is closest to a spot.
    pub fn nearest(self, (x, y): Spot) -> Spot {
        (
            x.max(self.left).min(self.right),
            y.max(self.top).min(self.bottom),
        )
    }
}

/// Which part of a text stands at its spot. The spot is always halfway up the text.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
}

pub(super) struct Text {
    pub words: String,
    pub at: Spot,
    pub anchor: Anchor,
    pub font: Font,
}

pub(super) enum Shape {
    Rect(Rect, RGBAColor),
    Area(Vec<Spot>, RGBAColor),
    Line {
        through: Vec<Spot>,
        width: f64,
        colour: RGBAColor,
    },
    Dot {
        at: Spot,
        radius: f64,
        colour: RGBAColor,
    },
    Text(Text),
}

#[derive(Default)]
pub(super) struct Scene {
    /// From back to front.
    pub shapes: Vec<Shape>,
    pub tips: Vec<(Rect, String)>,
    /// How far down the chart has come. Each part is laid out below the last.
    pub height: f64,
}

impl Scene {
    /// Takes the next `height` pixels, between the margins.
    pub fn strip(&mut self, height: f64) -> Rect {
        self.height += height;
        Rect {
            left: MARGIN,
            top: self.height - height,
            right: WIDTH - MARGIN,
            bottom: self.height,
        }
    }

    pub fn rect(&mut self, rect: Rect, colour: impl Color) {
        self.shapes.push(Shape::Rect(rect, colour.to_rgba()));
    }

    /// A border just inside `rect`.
    pub fn outline(&mut self, rect: Rect, width: f64, colour: impl Color + Copy) {
        self.rect(
            Rect {
                right: rect.left + width,
                ..rect
            },
            colour,
        );
        self.rect(
            Rect {
                left: rect.right - width,
                ..rect
            },
            colour,
        );
        self.rect(
            Rect {
                bottom: rect.top + width,
                ..rect
            },
            colour,
        );
        self.rect(
            Rect {
                top: rect.bottom - width,
                ..rect
            },
            colour,
        );
    }

    pub fn area(&mut self, corners: Vec<Spot>, colour: impl Color) {
        self.shapes.push(Shape::Area(corners, colour.to_rgba()));
    }

    pub fn line(&mut self, through: impl Into<Vec<Spot>>, width: f64, colour: impl Color) {
        self.shapes.push(Shape::Line {
            through: through.into(),
            width,
            colour: colour.to_rgba(),
        });
    }

    pub fn dot(&mut self, at: Spot, radius: f64, colour: impl Color) {
        self.shapes.push(Shape::Dot {
            at,
            radius,
            colour: colour.to_rgba(),
        });
    }

    /// Writes `words`, cut short where they would leave the picture.
    pub fn text(&mut self, words: &str, at: Spot, anchor: Anchor, font: Font) {
        let room = match anchor {
            Anchor::Start => WIDTH - at.0,
            Anchor::Middle => 2.0 * at.0.min(WIDTH - at.0),
            Anchor::End => at.0,
        };
        if !words.is_empty() {
            self.shapes.push(Shape::Text(Text {
                words: font.fitted(words, room - 4.0),
                at,
                anchor,
                font,
            }));
        }
    }

    /// Writes `words` in the middle of `rect` if they fit there.
    pub fn text_within(&mut self, words: &str, rect: Rect, font: Font) {
        if font.width(words) + 4.0 <= rect.width() && font.size + 2.0 <= rect.height() {
            self.text(words, rect.centre(), Anchor::Middle, font);
        }
    }

    /// Shows `words` while the pointer is over `rect`.
    pub fn tip(&mut self, rect: Rect, words: impl Into<String>) {
        self.tips
            .extend(Some((rect, words.into())).filter(|(_, words)| !words.is_empty()));
    }
}
