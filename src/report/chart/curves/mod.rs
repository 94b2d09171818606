//! Draws lines and dots with their confidence bands.

mod annotations;
mod labels;
#[cfg(test)]
mod tests;

use kurbo::Rect;
use plotters::style::{Color, RGBColor};

use super::canvas::{Canvas, GAP, Spot, square, stroke};
use super::legend::{Entry, SERIES_DASH, Swatch};
use super::panel::{Frame, Grid, Panel};
use super::scale::{Fit, Scale};
use super::{Curves, Guide, Point, Series, palette};
use crate::Result;
use labels::{LABEL_HEIGHT, Placer};

const HEIGHT: f64 = 290.0;
/// A line with more points than this shows no dots.
const MOST_DOTS: usize = 60;
/// The radius of a point on a line, and of one that stands alone.
const DOT_ON_LINE: f64 = 3.0;
const LONE_DOT: f64 = 4.0;

impl Curves {
    pub(super) fn draw(&self, canvas: &mut Canvas) -> Result<()> {
        if self.series.len() > 1 {
            canvas.legend(self.series.iter().map(Series::legend_entry))?;
        }
        let traces: Vec<_> = self.series.iter().map(|it| self.trace(it)).collect();
        let mut refused = self.refused.clone();
        refused.retain(|&x| self.x.holds(x));
        let frame = self.frame(&traces, &refused);
        let headroom = frame.headroom;
        let panel = frame.draw(canvas)?;

        let mut placer = Placer::default();
        for trace in &traces {
            trace.draw_band(canvas, &panel, &mut placer)?;
        }
        let mut labels = annotations::draw_guides(canvas, &panel, &mut placer, &self.guides)?;
        for trace in &traces {
            trace.draw(canvas, &panel, &mut placer)?;
        }
        labels.extend(annotations::draw_refusals(
            canvas,
            &panel,
            &mut placer,
            &refused,
        )?);
        // The marks' labels matter most, so they are placed first.
        let marks = self.marks.iter().filter(|mark| self.holds(mark.x, mark.y));
        annotations::draw_marks(canvas, &panel, &mut placer, marks.collect())?;
        let with_headroom = Rect {
            y0: panel.area.y0 - headroom - GAP,
            ..panel.area
        };
        for label in &labels {
            placer.write(canvas, label, with_headroom)?;
        }
        placer.finish(canvas)
    }

    fn holds(&self, x: f64, y: f64) -> bool {
        self.x.holds(x) && self.y.holds(y)
    }

    fn trace<'a>(&self, series: &'a Series) -> Trace<'a> {
        let mut points: Vec<_> = series.points.iter().collect();
        points.retain(|point| self.holds(point.x, point.y));
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        Trace {
            points,
            joined: series.joined,
            dashed: series.dashed,
            colour: palette::series(series.colour),
        }
    }

    /// Axes that span the points with their bands, the marks, the refusals and the horizontal guides.
    fn frame(&self, traces: &[Trace], refused: &[f64]) -> Frame {
        let mut xs: Vec<f64> = self.marks.iter().map(|mark| mark.x).collect();
        let mut ys: Vec<f64> = self.marks.iter().map(|mark| mark.y).collect();
        xs.extend(refused);
        for point in traces.iter().flat_map(|trace| &trace.points) {
            xs.push(point.x);
            ys.push(point.y);
            if let Some((low, high)) = point.band {
                ys.extend([low, high]);
            }
        }
        let mut x_fit = Fit::Snug;
        let mut headroom = 0.0;
        for guide in &self.guides {
            match guide {
                // Its label goes above the panel.
                Guide::Vertical(..) => headroom = LABEL_HEIGHT,
                Guide::Horizontal(y, _) => ys.push(*y),
                // Equal ranges make it run from corner to corner.
                Guide::Diagonal(_) => {
                    xs.append(&mut ys);
                    ys = xs.clone();
                    x_fit = Fit::FromZero;
                }
            }
        }
        let x = Scale::fitted(&self.x, xs, x_fit, 10);
        let y = Scale::fitted(&self.y, ys, Fit::FromZero, 7);
        Frame {
            headroom,
            ..Frame::new(x, y, HEIGHT, Grid::Horizontal)
        }
    }
}

impl Series {
    fn legend_entry(&self) -> Entry {
        let swatch = match (self.joined, self.dashed) {
            (false, _) => Swatch::Dot,
            (true, false) => Swatch::Line,
            (true, true) => Swatch::Dashes,
        };
        Entry {
            name: self.name.clone(),
            colour: palette::series(self.colour),
            swatch,
        }
    }
}

/// A series as it is drawn: the points that have a place, from left to right.
struct Trace<'a> {
    points: Vec<&'a Point>,
    joined: bool,
    dashed: bool,
    colour: RGBColor,
}

impl Trace<'_> {
    /// Draws a ribbon along a line, or a whisker through each point that stands alone.
    fn draw_band(&self, canvas: &Canvas, panel: &Panel, placer: &mut Placer) -> Result<()> {
        let band = |point: &Point| point.band.filter(|(low, high)| low <= high);
        let share_a_ribbon = |a: &&Point, b: &&Point| self.joined && band(a).and(band(b)).is_some();
        for run in self.points.chunk_by(share_a_ribbon) {
            let mut lower = Vec::new();
            let mut upper = Vec::new();
            for point in run {
                if let Some((low, high)) = band(point) {
                    lower.push(panel.spot(point.x, low));
                    upper.push(panel.spot(point.x, high));
                }
            }
            let outline: Vec<Spot> = lower.iter().chain(upper.iter().rev()).copied().collect();
            if run.len() > 1 {
                placer.avoid_band(&lower, &upper);
                canvas.polygon(outline, self.colour.mix(0.18))?;
            } else if !outline.is_empty() {
                placer.avoid_line(&outline);
                canvas.line(outline, stroke(self.colour.mix(0.5), 1.5))?;
            }
        }
        Ok(())
    }

    /// Draws the line and the dots.
    fn draw(&self, canvas: &mut Canvas, panel: &Panel, placer: &mut Placer) -> Result<()> {
        let spots: Vec<Spot> = self
            .points
            .iter()
            .map(|it| panel.spot(it.x, it.y))
            .collect();
        if self.joined {
            let style = stroke(self.colour, 2.0);
            if self.dashed {
                canvas.dashed_line(spots.clone(), SERIES_DASH, style)?;
            } else {
                canvas.line(spots.clone(), style)?;
            }
            placer.avoid_line(&spots);
        }
        // Dots would fill the gaps of a dashed line.
        let most_dots = if self.dashed { 1 } else { MOST_DOTS };
        for (index, (point, &spot)) in self.points.iter().zip(&spots).enumerate() {
            placer.avoid(square(spot, 2.0 * LONE_DOT));
            if self.joined {
                if spots.len() <= most_dots {
                    canvas.dot(spot, DOT_ON_LINE, self.colour)?;
                }
                canvas.tip(hover_area(&spots, index), &point.tip);
            } else {
                canvas.dot(spot, LONE_DOT, self.colour)?;
                canvas.tip(square(spot, 18.0), &point.tip);
            }
        }
        Ok(())
    }
}

/// The area around the spot at `index` of a line, which reaches at most halfway to its neighbours.
fn hover_area(line: &[Spot], index: usize) -> Rect {
    let spot = line[index];
    let reach = |neighbour: Option<&Spot>| {
        let distance = neighbour.map_or(f64::INFINITY, |other| (other.x - spot.x).abs());
        (distance / 2.0).clamp(1.0, 20.0)
    };
    let left = spot.x - reach(line[..index].last());
    let right = spot.x + reach(line.get(index + 1));
    Rect::new(left, spot.y - 16.0, right, spot.y + 16.0)
}
