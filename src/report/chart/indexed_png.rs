//! Encodes a chart's pixels as a PNG with a palette, which is much smaller and quicker than full colour.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

type Rgb = [u8; 3];

pub(super) fn encode(rgb: &[u8], width: u32, height: u32) -> Result<Vec<u8>, png::EncodingError> {
    let (pixels, _) = rgb.as_chunks::<3>();
    let runs: Vec<(Rgb, usize)> = pixels
        .chunk_by(|a, b| a == b)
        .map(|run| (run[0], run.len()))
        .collect();
    let palette = palette(&runs);
    let mut known = FxHashMap::default();
    let mut indices = Vec::with_capacity(pixels.len());
    for (colour, length) in runs {
        let nearest = || {
            (0..palette.len())
                .min_by_key(|&index| distance(palette[index], colour))
                .unwrap_or(0) as u8
        };
        indices.resize(
            indices.len() + length,
            *known.entry(colour).or_insert_with(nearest),
        );
    }

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette.as_flattened());
    // Level 5 saves a fifth of the bytes, but makes a whole chart take a third longer.
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    encoder.set_filter(png::Filter::NoFilter);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&indices)?;
    writer.finish()?;
    Ok(file)
}

/// The commonest colours. Those of fills are kept exactly; those of smoothed edges only if they add something.
fn palette(runs: &[(Rgb, usize)]) -> Vec<Rgb> {
    const PIXELS_IN_A_FILL: usize = 400;
    const VISIBLE_DISTANCE: u32 = 24;
    let mut counts = FxHashMap::<Rgb, usize>::default();
    for &(colour, length) in runs {
        *counts.entry(colour).or_default() += length;
    }
    let mut ranked: Vec<_> = counts.into_iter().collect();
    ranked.sort_unstable_by_key(|&(colour, count)| (Reverse(count), colour));
    let mut palette = Vec::new();
    for (colour, count) in ranked {
        let is_new = || {
            palette
                .iter()
                .all(|&kept| distance(kept, colour) >= VISIBLE_DISTANCE)
        };
        if palette.len() < 256 && (count >= PIXELS_IN_A_FILL || is_new()) {
            palette.push(colour);
        }
    }
    palette
}

fn distance(a: Rgb, b: Rgb) -> u32 {
    a.into_iter()
        .zip(b)
        .map(|(a, b)| u32::from(a.abs_diff(b)))
        .sum()
}
