//! Renders a chart's SVG as a PNG, with the embedded font alone, so that every machine makes the same picture.

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, FontData, FontKey, FontResolver};

use super::canvas::{ZOOM, failure};
use super::font;
use crate::Result;

/// At level 1, the files are twice as large.
const COMPRESSION: png::DeflateCompression = png::DeflateCompression::Level(2);

/// Answers every request for a font with the embedded face, regular or bold.
struct EmbeddedFont;

impl EmbeddedFont {
    const REGULAR: FontKey = FontKey(400);
    const BOLD: FontKey = FontKey(700);
}

impl FontResolver for EmbeddedFont {
    fn select_font(&self, font: &usvg::Font) -> Option<FontKey> {
        let is_bold = u64::from(font.weight()) >= Self::BOLD.0;
        Some(if is_bold { Self::BOLD } else { Self::REGULAR })
    }

    fn select_fallback(&self, _: char, _: &usvg::Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, key: FontKey) -> Option<FontData> {
        Some(FontData::new(font::face(key == Self::BOLD), 0))
    }
}

/// The shapes of `svg`, with its text set in the embedded font.
pub(super) fn parse(svg: &str) -> Result<usvg::Tree> {
    let options = usvg::Options {
        // Clipping the inner image would cost a second layer and a mask, and change nothing.
        style_sheet: Some("svg { overflow: visible }".into()),
        ..usvg::Options::default()
    };
    let resolvers = usvg::Resolvers {
        font: &EmbeddedFont,
        ..usvg::Resolvers::default()
    };
    usvg::Tree::from_str(svg, &options, &resolvers).map_err(failure)
}

pub(super) fn png(svg: &str) -> Result<Vec<u8>> {
    encode(&render(svg)?).map_err(failure)
}

pub(super) fn render(svg: &str) -> Result<Pixmap> {
    let tree = parse(svg)?;
    let zoom = ZOOM as f32;
    let width = (tree.size().width() * zoom) as u32;
    let height = (tree.size().height() * zoom) as u32;
    let mut pixmap = Pixmap::new(width, height).ok_or_else(|| failure("it is too large"))?;
    resvg::render(
        &tree,
        Transform::from_scale(zoom, zoom),
        &mut pixmap.as_mut(),
    );
    Ok(pixmap)
}

/// Quicker than [`Pixmap::encode_png`], since a chart is opaque and most rows repeat the one above.
fn encode(pixmap: &Pixmap) -> Result<Vec<u8>, png::EncodingError> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, pixmap.width(), pixmap.height());
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_deflate_compression(COMPRESSION);
    encoder.set_filter(png::Filter::Up);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixmap.data())?;
    writer.finish()?;
    Ok(file)
}
