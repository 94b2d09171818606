//! Draws each size bin's share of the files beside its share of the bytes.

use kurbo::Rect;
use plotters::style::RGBColor;

use super::canvas::Canvas;
use super::legend::Entry;
use super::panel::{Frame, Grid};
use super::scale::{Fit, Scale};
use super::ticks::Tick;
use super::{Axis, Bin, Histogram, Unit, palette};
use crate::Result;
use crate::units::{Bytes, counted, percent};

/// For the files and for the bytes.
const COLOURS: [RGBColor; 2] = [palette::ACCENT, palette::ORANGE];
const HEIGHT: f64 = 220.0;
const WIDEST_BAR: f64 = 60.0;
/// Keeps a bin that holds anything from looking empty.
const LOWEST_BAR: f64 = 1.5;

impl Histogram {
    pub(super) fn draw(&self, canvas: &mut Canvas) -> Result<()> {
        let all_files: f64 = self.bins.iter().map(|bin| bin.files as f64).sum();
        let all_bytes: f64 = self.bins.iter().map(|bin| bin.bytes as f64).sum();
        let shares = |bin: &Bin| {
            [
                bin.files as f64 / all_files.max(1.0),
                bin.bytes as f64 / all_bytes.max(1.0),
            ]
        };
        let names = ["Share of files", "Share of bytes"];
        canvas.legend(
            names
                .into_iter()
                .zip(COLOURS)
                .map(|(name, colour)| Entry::area(name, colour)),
        )?;
        let axis = Axis::linear("", Unit::Share);
        let y = Scale::fitted(&axis, self.bins.iter().flat_map(shares), Fit::FromZero, 6);
        let panel = Frame::new(self.size_scale(), y, HEIGHT, Grid::Horizontal).draw(canvas)?;

        for (index, bin) in self.bins.iter().enumerate() {
            let column = panel.column(index as f64..(index + 1) as f64);
            let width = (0.4 * column.width()).min(WIDEST_BAR);
            for (side, share) in shares(bin).into_iter().enumerate() {
                if share > 0.0 {
                    let left = column.center().x - width + side as f64 * width;
                    let top = panel.spot(0.0, share).y.min(column.y1 - LOWEST_BAR);
                    canvas.rect(Rect::new(left, top, left + width, column.y1), COLOURS[side])?;
                }
            }
            let [of_files, of_bytes] = shares(bin).map(percent);
            let [from, to, bytes] = [bin.from, bin.to, bin.bytes].map(Bytes);
            let files = counted(bin.files as usize, "file");
            let tip = format!("{from} to {to}: {files} ({of_files}), {bytes} ({of_bytes})");
            canvas.tip(column, tip);
        }
        Ok(())
    }

    /// A scale on which the bin at index `i` runs from `i` to `i + 1`, with a tick at each edge.
    fn size_scale(&self) -> Scale {
        let starts = self.bins.iter().map(|bin| bin.from);
        let edges = starts.chain(self.bins.last().map(|bin| bin.to));
        let ticks = edges.enumerate().map(|(index, size)| Tick {
            value: index as f64,
            label: Bytes(size).to_string(),
        });
        Scale::linear("File size", 0.0..self.bins.len() as f64, ticks.collect())
    }
}
