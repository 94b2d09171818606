//! The area that holds a chart's data, with the axes and the grid that plotters draws around it.

use std::ops::Range;

use kurbo::Rect;
use plotters::prelude::*;

use super::canvas::{Canvas, GAP, LONGEST_NAME, MARGIN, Spot, WIDTH, ZOOM, failure, stroke, units};
use super::font::Font;
use super::palette::{FAINT, GRID};
use super::scale::Scale;
use crate::Result;

/// Lines up the panels of charts that are read together.
const LEAST_GUTTER: f64 = 52.0;
/// Room at the right for half of the last label of the x axis.
const OVERHANG: f64 = 26.0;
/// The length of the mark at a tick. Plotters sets its label twice as far from the axis.
const NOTCH: f64 = GAP / 2.0;
const TICK_LABELS_HEIGHT: f64 = 28.0;
const AXIS_TITLE_HEIGHT: f64 = 18.0;

/// Which way the grid lines run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Grid {
    Horizontal,
    Vertical,
    None,
}

/// A panel that is yet to be placed.
pub(super) struct Frame {
    pub x: Scale,
    pub y: Scale,
    pub height: f64,
    pub grid: Grid,
    /// Room to keep free at the right, for text beyond the end of the x axis.
    pub reserved: f64,
    /// Room to keep free above the panel, for text.
    pub headroom: f64,
    pub y_font: Font,
}

impl Frame {
    pub fn new(x: Scale, y: Scale, height: f64, grid: Grid) -> Self {
        Self {
            x,
            y,
            height,
            grid,
            reserved: 0.0,
            headroom: 0.0,
            y_font: Font::TICK,
        }
    }

    /// Draws the axes and the grid below whatever is on the canvas.
    pub fn draw(mut self, canvas: &mut Canvas) -> Result<Panel> {
        canvas.caption(&self.y.title, Font::LABEL)?;
        canvas.strip(GAP + self.headroom);
        self.fit_y_labels();
        let gutter = self.y_font.widest(self.y.labels()).ceil();
        canvas.gutter = canvas.gutter.max(gutter).max(LEAST_GUTTER);
        let area = Rect {
            x0: MARGIN + canvas.gutter + GAP,
            x1: WIDTH - OVERHANG - self.reserved,
            ..canvas.strip(self.height)
        };
        self.fit_x_labels(area);
        let below = canvas.strip(self.x_axis_height());
        self.draw_mesh(canvas, area, below.height())?;
        Ok(Panel {
            area,
            x: self.x,
            y: self.y,
        })
    }

    fn x_axis_height(&self) -> f64 {
        if !self.x.title.is_empty() {
            TICK_LABELS_HEIGHT + AXIS_TITLE_HEIGHT
        } else if !self.x.ticks.is_empty() {
            TICK_LABELS_HEIGHT
        } else {
            2.0 * GAP
        }
    }

    fn fit_y_labels(&mut self) {
        self.y.thin_labels((self.y_font.size + 4.0) / self.height);
        self.y.ticks.retain(|tick| !tick.label.is_empty());
        for tick in &mut self.y.ticks {
            tick.label = self.y_font.fitted(&tick.label, LONGEST_NAME);
        }
    }

    fn fit_x_labels(&mut self, area: Rect) {
        let widest = Font::TICK.widest(self.x.labels()).min(LONGEST_NAME / 2.0);
        self.x.thin_labels((widest + GAP) / area.width());
        let pitch = area.width() / self.x.labels().count() as f64;
        let room = (pitch - GAP).clamp(widest, LONGEST_NAME);
        let mut ticks = std::mem::take(&mut self.x.ticks);
        for tick in &mut ticks {
            let x = area.x0 + area.width() * self.x.share(tick.value);
            let room_before_edge = 2.0 * (WIDTH - 1.0 - x);
            tick.label = Font::TICK.fitted(&tick.label, room.min(room_before_edge));
        }
        self.x.ticks = ticks;
    }

    fn draw_mesh(&self, canvas: &Canvas, area: Rect, x_axis_height: f64) -> Result<()> {
        // Plotters ends an axis on the last unit inside its area, hence the one more.
        let width = units(area.x1) + 1;
        let height = units(area.height() + x_axis_height) + 1;
        let sheet = canvas
            .sheet
            .clone()
            .shrink((0, units(area.y0)), (width, height));
        let mut chart = ChartBuilder::on(&sheet)
            .y_label_area_size(units(area.x0))
            .x_label_area_size(units(x_axis_height))
            .build_cartesian_2d(self.x.clone(), self.y.clone())
            .map_err(failure)?;
        let shown_if = |shown: bool, colour: RGBColor| {
            if shown {
                stroke(colour, 1.0)
            } else {
                TRANSPARENT.into()
            }
        };
        // A mesh has one style for both axes, so each axis gets a mesh of its own.
        chart
            .configure_mesh()
            .disable_x_axis()
            .disable_x_mesh()
            .axis_style(TRANSPARENT)
            .bold_line_style(shown_if(self.grid == Grid::Horizontal, GRID))
            .set_all_tick_mark_size(units(NOTCH))
            .label_style(self.y_font.style(ZOOM))
            .y_label_offset(units(1.0))
            .draw()
            .map_err(failure)?;
        chart
            .configure_mesh()
            .disable_y_axis()
            .disable_y_mesh()
            .axis_style(shown_if(self.grid != Grid::None, FAINT))
            .bold_line_style(shown_if(self.grid == Grid::Vertical, GRID))
            .set_all_tick_mark_size(units(NOTCH))
            .label_style(Font::TICK.style(ZOOM))
            .axis_desc_style(Font::LABEL.style(ZOOM))
            .x_desc(Font::LABEL.fitted(&self.x.title, area.width()))
            .draw()
            .map_err(failure)
    }
}

/// A placed panel, which turns values into positions on the canvas.
pub(super) struct Panel {
    pub area: Rect,
    pub x: Scale,
    pub y: Scale,
}

impl Panel {
    pub fn spot(&self, x: f64, y: f64) -> Spot {
        Spot::new(
            self.area.x0 + self.area.width() * self.x.share(x),
            self.area.y1 - self.area.height() * self.y.share(y),
        )
    }

    pub fn rect(&self, x: Range<f64>, y: Range<f64>) -> Rect {
        Rect::from_points(self.spot(x.start, y.start), self.spot(x.end, y.end))
    }

    /// The whole width of the panel, between two values of y.
    pub fn row(&self, y: Range<f64>) -> Rect {
        self.rect(self.x.start..self.x.end, y)
    }

    /// The whole height of the panel, between two values of x.
    pub fn column(&self, x: Range<f64>) -> Rect {
        self.rect(x, self.y.start..self.y.end)
    }
}
