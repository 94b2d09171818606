//! Draws each size bin's share of the files beside its share of the bytes.

use super::scale::{Fit, Scale};
use super::scene::{Rect, Scene};
use super::{Axis, Bin, Histogram, Unit, palette};
use crate::units::{Bytes, counted, percent};

impl Histogram {
    pub(super) fn draw(&self, scene: &mut Scene) {
        let total = |amount: fn(&Bin) -> u64| {
            self.bins
                .iter()
                .map(|bin| amount(bin) as f64)
                .sum::<f64>()
                .max(1.0)
        };
        let (files, bytes) = (total(|bin| bin.files), total(|bin| bin.bytes));
        let shares = |bin: &Bin| [bin.files as f64 / files, bin.bytes as f64 / bytes];

        scene.legend([
            ("Share of files", palette::nth(0)),
            ("Share of bytes", palette::nth(1)),
        ]);
        let scale = Scale::new(
            &Axis::linear("", Unit::Share),
            self.bins.iter().flat_map(shares),
            Fit::FromZero,
            6,
        );
        let panel = scene.ruled_panel("", &scale, 220.0);
        let mut edges = Vec::new();
        for (index, bin) in self.bins.iter().enumerate() {
            let column = panel.column(index, self.bins.len());
            let pair = Rect::around(
                column.centre(),
                (column.width() * 0.8).min(120.0),
                column.height(),
            );
            for (side, share) in shares(bin)
                .into_iter()
                .enumerate()
                .filter(|&(_, share)| share > 0.0)
            {
                let top = panel.y_of(&scale, share).min(panel.bottom - 1.5);
                scene.rect(
                    Rect {
                        top,
                        ..pair.column(side, 2)
                    },
                    palette::nth(side),
                );
            }
            let [of_files, of_bytes] = shares(bin).map(percent);
            let (from, to, files) = (
                Bytes(bin.from),
                Bytes(bin.to),
                counted(bin.files as usize, "file"),
            );
            scene.tip(
                column,
                format!(
                    "{from} to {to}: {files} ({of_files}), {} ({of_bytes})",
                    Bytes(bin.bytes)
                ),
            );
            edges.push((column.left, from.to_string()));
        }
        edges.extend(
            self.bins
                .last()
                .map(|bin| (panel.right, Bytes(bin.to).to_string())),
        );
        scene.baseline(panel, &edges, "File size");
    }
}
