//! The embedded typeface, and how much room text takes in it.

use kurbo::Rect;
use plotters::style::{FontDesc, FontFamily, FontStyle, RGBColor, TextStyle};
use skrifa::instance::{LocationRef, Size};
use skrifa::{FontRef, MetadataProvider};

use super::palette::{INK, MUTED};
use crate::report::text::{printable, wrap_options};

/// What a browser may use. All are about as wide as the embedded face, so the layout holds.
const FAMILIES: &str = "Helvetica, Arial, Liberation Sans, DejaVu Sans Condensed, sans-serif";
/// Plotters' SVG backend divides every font size by this.
const PLOTTERS_SHRINKAGE: f64 = 1.24;

/// The file of the embedded face.
pub(super) fn face(bold: bool) -> &'static [u8] {
    if bold {
        dejavu::sans_condensed::bold()
    } else {
        dejavu::sans_condensed::regular()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Font {
    /// Pixels to the em.
    pub size: f64,
    bold: bool,
    pub colour: RGBColor,
}

impl Font {
    pub const TITLE: Self = Self::new(17.0, INK).bold();
    pub const SUBTITLE: Self = Self::new(13.0, MUTED);
    pub const LABEL: Self = Self::new(12.0, INK);
    pub const STRONG: Self = Self::LABEL.bold();
    pub const TICK: Self = Self::new(12.0, MUTED);
    pub const NOTE: Self = Self::new(11.0, MUTED);

    const fn new(size: f64, colour: RGBColor) -> Self {
        Self {
            size,
            bold: false,
            colour,
        }
    }

    const fn bold(self) -> Self {
        Self { bold: true, ..self }
    }

    pub fn coloured(self, colour: RGBColor) -> Self {
        Self { colour, ..self }
    }

    /// This font as plotters knows it, at `zoom` times its size.
    pub fn style(self, zoom: f64) -> TextStyle<'static> {
        let weight = if self.bold {
            FontStyle::Bold
        } else {
            FontStyle::Normal
        };
        let size = self.size * zoom * PLOTTERS_SHRINKAGE;
        FontDesc::new(FontFamily::Name(FAMILIES), size, weight).color(&self.colour)
    }

    /// The width of each character. One that the face lacks gets a full em, as in a browser's CJK font.
    fn advances(self, text: &str) -> impl Iterator<Item = f64> {
        let face = FontRef::new(face(self.bold)).expect("the embedded font is valid");
        let glyphs = face.charmap();
        let metrics = face.glyph_metrics(Size::new(self.size as f32), LocationRef::default());
        text.chars().map(move |c| {
            let advance = glyphs.map(c).and_then(|glyph| metrics.advance_width(glyph));
            advance.map_or(self.size, f64::from)
        })
    }

    pub fn width(self, text: &str) -> f64 {
        self.advances(&printable(text)).sum()
    }

    pub fn widest<'a>(self, texts: impl IntoIterator<Item = &'a String>) -> f64 {
        let widths = texts.into_iter().map(|text| self.width(text));
        widths.fold(0.0, f64::max)
    }

    pub fn fits(self, text: &str, rect: Rect) -> bool {
        self.width(text) + 4.0 <= rect.width() && self.size + 2.0 <= rect.height()
    }

    /// `text` made printable, and broken into lines no wider than `room`.
    pub fn wrapped(self, text: &str, room: f64) -> Vec<String> {
        let text = printable(text);
        if text.is_empty() {
            return Vec::new();
        }
        // Textwrap counts characters, so start from how many fit on average and narrow until every line does.
        let share_that_fits = room / self.width(&text);
        let most_columns = share_that_fits * textwrap::core::display_width(&text) as f64;
        let lines = (1..=most_columns as usize)
            .rev()
            .map(|columns| textwrap::wrap(&text, wrap_options(columns).break_words(true)))
            .find(|lines| lines.iter().all(|line| self.width(line) <= room));
        lines.into_iter().flatten().map(String::from).collect()
    }

    /// `text` made printable, and cut short with an ellipsis if it is wider than `room`.
    pub fn fitted(self, text: &str, room: f64) -> String {
        let text = printable(text);
        if text.is_empty() || self.width(&text) <= room + 0.5 {
            return text;
        }
        let mut kept = String::new();
        let mut used = self.width("…");
        for (c, advance) in text.chars().zip(self.advances(&text)) {
            used += advance;
            if used > room {
                break;
            }
            kept.push(c);
        }
        kept + "…"
    }
}
