//! What surrounds the data in every chart: the heading, the legend, the axes and the grid.

use plotters::style::RGBColor;

use super::font::Font;
use super::palette::{FAINT, GRID};
use super::scale::Scale;
use super::scene::{Anchor, MARGIN, Rect, Scene, WIDTH};

/// The most room that a name beside an axis or in a legend may take.
const LONGEST_NAME: f64 = 240.0;
const GAP: f64 = 8.0;

impl Rect {
    pub fn x_of(self, scale: &Scale, value: f64) -> f64 {
        self.left + self.width() * scale.share(value)
    }

    pub fn y_of(self, scale: &Scale, value: f64) -> f64 {
        self.bottom - self.height() * scale.share(value)
    }
}

impl Scene {
    pub fn heading(&mut self, title: &str, subtitle: &str) {
        self.strip(MARGIN - 4.0);
        self.caption(title, Font::TITLE);
        self.caption(subtitle, Font::SUBTITLE);
        self.strip(GAP);
    }

    /// Text at the left margin, on up to two lines.
    pub fn caption(&mut self, words: &str, font: Font) {
        let overflows = |end: usize| font.width(&words[..end]) > WIDTH - 2.0 * MARGIN;
        let spaces = words.match_indices(' ').map(|(at, _)| at);
        let end = spaces
            .chain([words.len()])
            .take_while(|&end| !overflows(end))
            .last()
            .unwrap_or(words.len());
        for line in [&words[..end], words[end..].trim_start()]
            .into_iter()
            .filter(|line| !line.is_empty())
        {
            let (_, y) = self.strip(font.size + 7.0).centre();
            self.text(line, (MARGIN, y), Anchor::Start, font);
        }
    }

    /// Coloured squares and their names, on as many lines as they need.
    pub fn legend<'a>(&mut self, entries: impl IntoIterator<Item = (&'a str, RGBColor)>) {
        let (mut x, mut y) = (WIDTH, 0.0);
        for (name, colour) in entries {
            let name = Font::LABEL.fitted(name, LONGEST_NAME);
            let width = 16.0 + Font::LABEL.width(&name);
            if x + width > WIDTH - MARGIN {
                (x, y) = (MARGIN, self.strip(20.0).centre().1);
            }
            self.rect(Rect::around((x + 5.0, y), 10.0, 10.0), colour);
            self.text(&name, (x + 16.0, y), Anchor::Start, Font::LABEL);
            x += width + 18.0;
        }
        self.strip(GAP);
    }

    /// Takes room for the data, under `y_label` and to the right of where `names` will stand.
    pub fn panel<'a>(
        &mut self,
        y_label: &str,
        names: impl IntoIterator<Item = &'a String>,
        height: f64,
    ) -> Rect {
        self.caption(y_label, Font::LABEL);
        self.strip(GAP);
        // The floor lines up the panels of charts that are read together.
        let gutter = Font::TICK.widest(names).clamp(52.0, LONGEST_NAME).ceil();
        Rect {
            left: MARGIN + gutter + GAP,
            right: WIDTH - MARGIN - GAP,
            ..self.strip(height)
        }
    }

    /// A panel with a grid line and a label at each tick of `scale`.
    pub fn ruled_panel(&mut self, y_label: &str, scale: &Scale, height: f64) -> Rect {
        let panel = self.panel(y_label, scale.ticks.iter().map(|(_, label)| label), height);
        let labels: Vec<_> = scale
            .ticks
            .iter()
            .map(|(value, label)| (panel.y_of(scale, *value), label.clone()))
            .collect();
        for &(y, _) in &labels {
            self.line([(panel.left, y), (panel.right, y)], 1.0, GRID);
        }
        self.names_beside(panel, &labels, Font::TICK);
        panel
    }

    /// Labels at the given heights, left of `panel`. Where they would crowd, only some are written.
    pub fn names_beside(&mut self, panel: Rect, names: &[(f64, String)], font: Font) {
        let stride = ((font.size + 3.0) / closest(names)).ceil().max(1.0);
        for (y, name) in names.iter().step_by(stride as usize) {
            self.text(
                &font.fitted(name, LONGEST_NAME),
                (panel.left - GAP, *y),
                Anchor::End,
                font,
            );
        }
    }

    /// Labels at the given places under the last panel, thinned out likewise, and the axis's own label.
    pub fn names_below(&mut self, names: &[(f64, String)], x_label: &str) {
        let widest = Font::TICK
            .widest(names.iter().map(|(_, name)| name))
            .min(LONGEST_NAME / 2.0);
        let stride = ((widest + GAP) / closest(names)).ceil().max(1.0);
        let (_, y) = self.strip(28.0).centre();
        for (x, name) in names.iter().step_by(stride as usize) {
            let name = Font::TICK.fitted(name, (stride * closest(names) - GAP).min(LONGEST_NAME));
            let last_place = WIDTH - 4.0 - Font::TICK.width(&name) / 2.0;
            self.text(&name, (x.min(last_place), y), Anchor::Middle, Font::TICK);
        }
        if !x_label.is_empty() {
            let (x, y) = self.strip(20.0).centre();
            self.text(x_label, (x + 26.0, y), Anchor::Middle, Font::LABEL);
        }
    }

    /// A grid line up `panel` at each tick of `scale`.
    pub fn vertical_grid(&mut self, panel: Rect, scale: &Scale) {
        for x in scale
            .ticks
            .iter()
            .map(|&(value, _)| panel.x_of(scale, value))
        {
            self.line([(x, panel.top), (x, panel.bottom)], 1.0, GRID);
        }
    }

    /// The foot of the last panel, with a notch and a label at each of `ticks`.
    pub fn baseline(&mut self, panel: Rect, ticks: &[(f64, String)], x_label: &str) {
        self.line(
            [(panel.left, panel.bottom), (panel.right, panel.bottom)],
            1.0,
            FAINT,
        );
        for &(x, _) in ticks {
            self.line([(x, panel.bottom), (x, panel.bottom + 4.0)], 1.0, FAINT);
        }
        self.names_below(ticks, x_label);
    }

    pub fn x_axis(&mut self, panel: Rect, scale: &Scale, x_label: &str) {
        let ticks: Vec<_> = scale
            .ticks
            .iter()
            .map(|(value, label)| (panel.x_of(scale, *value), label.clone()))
            .collect();
        self.baseline(panel, &ticks, x_label);
    }
}

/// The least distance between neighbouring labels.
fn closest(names: &[(f64, String)]) -> f64 {
    names
        .windows(2)
        .map(|pair| (pair[1].0 - pair[0].0).abs())
        .fold(WIDTH, f64::min)
}
