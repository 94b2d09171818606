//! The embedded typeface, and how much room text takes in it.

use std::sync::LazyLock;

use ab_glyph::{Font as _, FontRef};
use dejavu::sans_condensed;
use plotters::style::{FontDesc, FontFamily, FontStyle, RGBColor, register_font};

use super::palette::{INK, MUTED};
use crate::report::document::printable;

/// What a browser may use instead. All are about as wide as the embedded face, so the layout holds.
pub(super) const BROWSER_FAMILIES: &str =
    "Helvetica, Arial, 'Liberation Sans', 'DejaVu Sans Condensed', sans-serif";

/// Regular and bold. Loading them also hands them to plotters.
static FACES: LazyLock<[FontRef<'static>; 2]> = LazyLock::new(|| {
    [
        (FontStyle::Normal, sans_condensed::regular()),
        (FontStyle::Bold, sans_condensed::bold()),
    ]
    .map(|(style, bytes)| {
        let registered = register_font(FontFamily::SansSerif.as_str(), style, bytes).ok();
        registered
            .and(FontRef::try_from_slice(bytes).ok())
            .expect("the embedded font is valid")
    })
});

#[derive(Clone, Copy)]
pub(super) struct Font {
    /// Pixels to the em.
    pub size: f64,
    pub bold: bool,
    pub colour: RGBColor,
}

impl Font {
    pub const TITLE: Self = Self {
        size: 17.0,
        bold: true,
        colour: INK,
    };
    pub const SUBTITLE: Self = Self {
        size: 13.0,
        bold: false,
        colour: MUTED,
    };
    pub const LABEL: Self = Self {
        size: 12.0,
        bold: false,
        colour: INK,
    };
    pub const STRONG: Self = Self {
        bold: true,
        ..Self::LABEL
    };
    pub const TICK: Self = Self {
        colour: MUTED,
        ..Self::LABEL
    };
    pub const NOTE: Self = Self {
        size: 11.0,
        ..Self::TICK
    };

    pub fn coloured(self, colour: RGBColor) -> Self {
        Self { colour, ..self }
    }

    fn face(self) -> &'static FontRef<'static> {
        &FACES[usize::from(self.bold)]
    }

    fn pixels(self, font_units: f32) -> f64 {
        f64::from(font_units / self.face().units_per_em().unwrap_or(2048.0)) * self.size
    }

    /// From the top of the ascent to the foot of the descent.
    pub fn height(self) -> f64 {
        self.pixels(self.face().height_unscaled())
    }

    /// The blank before a character's ink.
    pub fn bearing(self, c: char) -> f64 {
        self.pixels(self.face().h_side_bearing_unscaled(self.face().glyph_id(c)))
    }

    /// A character that the face lacks is given a full em, which is what a browser's CJK font will take.
    pub fn advance(self, c: char) -> f64 {
        let glyph = self.face().glyph_id(c);
        if glyph.0 == 0 {
            self.size
        } else {
            self.pixels(self.face().h_advance_unscaled(glyph))
        }
    }

    pub fn width(self, text: &str) -> f64 {
        text.chars().map(|c| self.advance(c)).sum()
    }

    pub fn widest<'a>(self, texts: impl IntoIterator<Item = &'a String>) -> f64 {
        texts
            .into_iter()
            .map(|text| self.width(&printable(text)))
            .fold(0.0, f64::max)
    }

    /// `text` made printable, and cut short with an ellipsis if it is wider than `room`.
    pub fn fitted(self, text: &str, room: f64) -> String {
        let text = printable(text);
        if self.width(&text) <= room + 0.5 {
            return text;
        }
        let mut used = self.advance('…');
        let fits = |&c: &char| {
            used += self.advance(c);
            used <= room
        };
        text.chars().take_while(fits).chain(['…']).collect()
    }

    /// This face as plotters knows it, at a size in plotters' own measure.
    pub fn described(self, size: f64) -> FontDesc<'static> {
        LazyLock::force(&FACES);
        FontDesc::new(
            FontFamily::SansSerif,
            size,
            if self.bold {
                FontStyle::Bold
            } else {
                FontStyle::Normal
            },
        )
    }
}
