//! Finds places for labels that are clear of each other and, where possible, of the data.

use kurbo::Rect;
use plotters::style::Color;
use plotters::style::text_anchor::HPos;

use crate::Result;
use crate::report::chart::canvas::{Canvas, Spot, square};
use crate::report::chart::font::Font;
use crate::report::chart::palette::PAPER;

pub(super) const LABEL_HEIGHT: f64 = 16.0;
const LONGEST_LABEL: f64 = 320.0;
/// How far a label tries to keep from the data.
const CLEARANCE: f64 = 5.0;

pub(super) struct Label {
    text: String,
    font: Font,
    pub width: f64,
    /// Where its centre may go, best first.
    pub choices: Vec<Spot>,
}

impl Label {
    pub fn new(text: &str, font: Font) -> Self {
        let text = font.fitted(text, LONGEST_LABEL);
        Self {
            width: font.width(&text) + 4.0,
            text,
            font,
            choices: Vec::new(),
        }
    }

    pub fn draw(&self, canvas: &Canvas, place: Rect) -> Result<()> {
        canvas.rect(place, PAPER.mix(0.85))?;
        canvas.text(&self.text, place.center(), HPos::Center, self.font)
    }
}

/// What is already in a panel, as far as labels are concerned.
pub(super) struct Placer {
    pub area: Rect,
    /// Spots that a label avoids if it can, such as those of the data.
    pub ink: Vec<Spot>,
    /// Areas that a label must avoid, such as those of other labels.
    pub taken: Vec<Rect>,
}

impl Placer {
    /// Takes the first free place, inside the panel, among those of the label's choices that hide the least ink.
    pub fn place(&mut self, label: &Label) -> Option<Rect> {
        if label.text.is_empty() {
            return None;
        }
        let centres = self
            .area
            .inflate(-label.width / 2.0, -LABEL_HEIGHT / 2.0 - 1.0);
        let around = |&centre: &Spot| {
            Rect::from_center_size(nearest(centres, centre), (label.width, LABEL_HEIGHT))
        };
        let is_free = |place: &Rect| {
            let padded = place.inflate(2.0, 2.0);
            !self.taken.iter().any(|taken| taken.overlaps(padded))
        };
        let hidden = |place: &Rect| {
            let is_hidden = |&&spot: &&Spot| square(spot, 2.0 * CLEARANCE).overlaps(*place);
            self.ink.iter().filter(is_hidden).count()
        };
        let places = label.choices.iter().map(around);
        let place = places.filter(is_free).min_by_key(hidden)?;
        self.taken.push(place);
        Some(place)
    }
}

/// The point of `rect` that is closest to `spot`.
pub(super) fn nearest(rect: Rect, spot: Spot) -> Spot {
    Spot::new(
        spot.x.max(rect.x0).min(rect.x1),
        spot.y.max(rect.y0).min(rect.y1),
    )
}

/// Spots about `step` apart on the line between two others, both included.
pub(super) fn along(from: Spot, to: Spot, step: f64) -> impl Iterator<Item = Spot> {
    let steps = (from.distance(to) / step).ceil().max(1.0);
    (0..=steps as u32).map(move |n| from.lerp(to, f64::from(n) / steps))
}
