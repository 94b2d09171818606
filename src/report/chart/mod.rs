//! Charts: what each kind shows, and its drawing as SVG and PNG.
//!
//! Each kind draws itself on a [`Canvas`], which is plotters' SVG backend. The PNG is that SVG, rendered by resvg.

mod bars;
mod canvas;
mod curves;
mod font;
mod heat_map;
mod histogram;
mod legend;
mod palette;
mod panel;
mod raster;
mod scale;
#[cfg(test)]
mod tests;
mod ticks;
mod timeline;

use crate::Result;
use canvas::Canvas;

pub(crate) struct Chart {
    /// The stem of its file names, such as `job-time`.
    pub name: String,
    pub title: String,
    /// Text under the title, on as many lines as it needs. May be empty.
    pub subtitle: String,
    pub plot: Plot,
}

impl Chart {
    /// An SVG image, to save or to set inside a page. It shows values on hover.
    pub fn svg(&self) -> Result<String> {
        Canvas::svg(&self.title, |canvas| {
            canvas.heading(&self.title, &self.subtitle)?;
            match &self.plot {
                Plot::Curves(curves) => curves.draw(canvas),
                Plot::HeatMap(map) => map.draw(canvas),
                Plot::Timeline(timeline) => timeline.draw(canvas),
                Plot::Bars(bars) => bars.draw(canvas),
                Plot::Histogram(histogram) => histogram.draw(canvas),
            }
        })
    }

    /// A PNG image, at twice the SVG's size.
    pub fn png(&self) -> Result<Vec<u8>> {
        raster::png(&self.svg()?)
    }
}

pub(crate) enum Plot {
    Curves(Curves),
    HeatMap(HeatMap),
    Timeline(Timeline),
    Bars(Bars),
    Histogram(Histogram),
}

/// What numbers measure, which decides their ticks and labels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unit {
    Bytes,
    Seconds,
    Number,
    /// A fraction, shown as a percentage. It may exceed 1.
    Share,
}

#[derive(Clone)]
pub(crate) struct Axis {
    pub label: String,
    pub unit: Unit,
    pub log: bool,
    /// If not empty, the axis is not numeric: value `i` stands for `names[i]`.
    pub names: Vec<String>,
}

/// Lines or dots against a shared axis.
pub(crate) struct Curves {
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    pub marks: Vec<Mark>,
    pub guides: Vec<Guide>,
    /// The values of x at which the setting is refused.
    pub refused: Vec<f64>,
}

pub(crate) struct Series {
    /// For the legend, which is drawn only when there are several series.
    pub name: String,
    /// Whether a line joins the points.
    pub joined: bool,
    /// An index into the palette of series: 0 is the accent, and 1 a dark grey for today's setting.
    pub colour: usize,
    pub dashed: bool,
    pub points: Vec<Point>,
}

impl Series {
    /// Points joined by a solid line in the accent colour.
    pub fn line(name: &str, points: Vec<Point>) -> Self {
        Self {
            name: name.into(),
            joined: true,
            colour: 0,
            dashed: false,
            points,
        }
    }
}

pub(crate) struct Point {
    pub x: f64,
    pub y: f64,
    /// The confidence band's lower and upper edge here.
    pub band: Option<(f64, f64)>,
    /// Shown on hover.
    pub tip: String,
}

/// A labelled point that stands out.
pub(crate) struct Mark {
    pub x: f64,
    pub y: f64,
    pub label: String,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    Best,
    Current,
}

/// A faint labelled line.
pub(crate) enum Guide {
    /// A line at this x, such as a wave boundary.
    Vertical(f64, String),
    /// A line at this y, such as a deadline.
    Horizontal(f64, String),
    /// The line where y equals x.
    Diagonal(String),
}

/// A value for each pair of two settings. Lower is better.
pub(crate) struct HeatMap {
    pub x_label: String,
    pub y_label: String,
    pub columns: Vec<String>,
    pub rows: Vec<String>,
    pub unit: Unit,
    /// Row after row. The first row is drawn at the bottom.
    pub cells: Vec<Cell>,
    /// What the legend says of today's setting when no cell is today's.
    pub today: Option<String>,
}

pub(crate) struct Cell {
    /// `None` where the setting is refused.
    pub value: Option<f64>,
    pub is_best: bool,
    pub is_today: bool,
    pub tip: String,
}

/// The attempts of one run, of which there may be millions.
pub(crate) struct Timeline {
    /// Where the time axis ends, in seconds, so that two timelines can share a scale.
    pub until: f64,
    pub attempts: Vec<Stretch>,
    pub words: TimelineWords,
}

/// What a timeline calls the attempts that read the input.
#[derive(Clone, Copy)]
pub(crate) struct TimelineWords {
    /// Their one name where there is no locality to tell them apart.
    pub task: &'static str,
    /// False for an object store, which has no nodes or racks to be local to.
    pub has_locality: bool,
}

/// One attempt on a timeline, in seconds since the job was submitted.
pub(crate) struct Stretch {
    pub node: u32,
    pub start: f32,
    pub end: f32,
    pub shade: Shade,
}

/// The kinds of attempt that a timeline tells apart by colour.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::VariantArray)]
pub(crate) enum Shade {
    #[strum(to_string = "Node-local")]
    NodeLocal,
    #[strum(to_string = "Rack-local")]
    RackLocal,
    #[strum(to_string = "Off-rack")]
    OffRack,
    Reduce,
    #[strum(to_string = "Failed or killed")]
    Wasted,
}

/// Horizontal bars, each a stack of the same parts.
pub(crate) struct Bars {
    pub axis: Axis,
    /// For the legend, which is drawn only when there are several parts.
    pub parts: Vec<BarPart>,
    pub bars: Vec<Bar>,
}

pub(crate) struct BarPart {
    pub name: String,
    /// An index from 0 to 10 into the palette of parts. Bars of a single part ignore it.
    pub colour: usize,
}

pub(crate) struct Bar {
    pub label: String,
    /// The length of each part, in the order of [`Bars::parts`].
    pub values: Vec<f64>,
    /// The confidence interval of the bar's total.
    pub interval: Option<(f64, f64)>,
}

/// File sizes: each bin's share of the files beside its share of the bytes.
pub(crate) struct Histogram {
    pub bins: Vec<Bin>,
}

/// Files of at least `from` bytes and less than `to`.
pub(crate) struct Bin {
    pub from: u64,
    pub to: u64,
    pub files: u64,
    pub bytes: u64,
}
