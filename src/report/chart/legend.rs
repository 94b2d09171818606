//! Names beside samples of what they name, in rows. Plotters' own legend is a column that covers the data.

use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, GAP, MARGIN, Spot, WIDTH, square, stroke};
use super::font::Font;
use crate::Result;

/// The length of a dash in a dashed series, and of the gap after it.
pub(super) const SERIES_DASH: f64 = 6.0;
const LONGEST_ENTRY: f64 = 360.0;
const ROW_HEIGHT: f64 = 20.0;
const SWATCH_TO_NAME: f64 = 6.0;
const BETWEEN_ENTRIES: f64 = 18.0;

pub(super) struct Entry {
    pub name: String,
    pub colour: RGBColor,
    pub swatch: Swatch,
}

impl Entry {
    /// The entry for something that is drawn as a filled area.
    pub fn area(name: impl Into<String>, colour: RGBColor) -> Self {
        Self {
            name: name.into(),
            colour,
            swatch: Swatch::Square,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Swatch {
    Square,
    Dot,
    Cross,
    Line,
    Dashes,
}

impl Swatch {
    fn width(self) -> f64 {
        match self {
            Self::Square => 10.0,
            Self::Dot | Self::Cross => 8.0,
            // Three dashes and the two gaps between them.
            Self::Line | Self::Dashes => 5.0 * SERIES_DASH,
        }
    }

    fn draw(self, canvas: &Canvas, left: Spot, colour: RGBColor) -> Result<()> {
        let width = self.width();
        let right = left + (width, 0.0);
        let centre = left.midpoint(right);
        match self {
            Self::Square => canvas.rect(square(centre, width), colour),
            Self::Dot => canvas.dot(centre, width / 2.0, colour),
            Self::Cross => canvas.cross(square(centre, width), colour),
            Self::Line => canvas.line([left, right], stroke(colour, 2.0)),
            Self::Dashes => canvas.dashed_line([left, right], SERIES_DASH, stroke(colour, 2.0)),
        }
    }
}

impl Canvas<'_> {
    pub fn legend(&mut self, entries: impl IntoIterator<Item = Entry>) -> Result<()> {
        let mut next = Spot::new(WIDTH, 0.0);
        for entry in entries {
            let name = Font::LABEL.fitted(&entry.name, LONGEST_ENTRY);
            let indent = entry.swatch.width() + SWATCH_TO_NAME;
            let width = indent + Font::LABEL.width(&name);
            if next.x + width > WIDTH - MARGIN {
                next = Spot::new(MARGIN, self.strip(ROW_HEIGHT).center().y);
            }
            entry.swatch.draw(self, next, entry.colour)?;
            self.text(&name, next + (indent, 0.0), HPos::Left, Font::LABEL)?;
            next.x += width + BETWEEN_ENTRIES;
        }
        self.strip(GAP);
        Ok(())
    }
}
