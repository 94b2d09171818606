//! Draws lines and dots with their confidence bands.

mod annotations;
mod labels;

use kurbo::Rect;
use plotters::style::{Color, RGBColor};

use super::canvas::{Canvas, Spot, square, stroke};
use super::panel::{Frame, Grid, Panel};
use super::scale::{Fit, Scale};
use super::{Curves, Guide, Point, Series, palette};
use crate::Result;
use labels::{Placer, along};

const HEIGHT: f64 = 290.0;
/// A line with more points than this shows no dots.
const MOST_DOTS: usize = 60;

impl Curves {
    pub(super) fn draw(&self, canvas: &mut Canvas) -> Result<()> {
        if self.series.len() > 1 {
            let names = self.series.iter().map(|series| &series.name);
            canvas.legend(names.zip(palette::series()))?;
        }
        let series = self.series.iter().zip(palette::series());
        let traces: Vec<_> = series
            .map(|(series, colour)| self.trace(series, colour))
            .collect();
        let panel = self.frame(&traces).draw(canvas)?;

        for trace in &traces {
            trace.draw_band(canvas, &panel)?;
        }
        let guide_labels = annotations::draw_guides(canvas, &panel, &self.guides)?;
        let mut ink = Vec::new();
        for trace in &traces {
            ink.extend(trace.draw(canvas, &panel)?);
        }
        // The marks' labels are placed first, but leave the guides' their favourite places if they can.
        ink.extend(
            guide_labels
                .iter()
                .filter_map(|label| label.choices.first()),
        );
        let mut placer = Placer {
            area: panel.area,
            ink,
            taken: Vec::new(),
        };
        let marks = self.marks.iter().filter(|mark| self.holds(mark.x, mark.y));
        annotations::draw_marks(canvas, &panel, &mut placer, marks.collect())?;
        for label in &guide_labels {
            if let Some(place) = placer.place(label) {
                label.draw(canvas, place)?;
            }
        }
        Ok(())
    }

    fn holds(&self, x: f64, y: f64) -> bool {
        self.x.holds(x) && self.y.holds(y)
    }

    fn trace<'a>(&self, series: &'a Series, colour: RGBColor) -> Trace<'a> {
        let mut points: Vec<_> = series.points.iter().collect();
        points.retain(|point| self.holds(point.x, point.y));
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        Trace {
            points,
            joined: series.joined,
            colour,
        }
    }

    /// Axes that span the points with their bands, the marks and the horizontal guides.
    fn frame(&self, traces: &[Trace]) -> Frame {
        let mut xs: Vec<f64> = self.marks.iter().map(|mark| mark.x).collect();
        let mut ys: Vec<f64> = self.marks.iter().map(|mark| mark.y).collect();
        for point in traces.iter().flat_map(|trace| &trace.points) {
            xs.push(point.x);
            ys.push(point.y);
            if let Some((low, high)) = point.band {
                ys.extend([low, high]);
            }
        }
        let mut x_fit = Fit::Snug;
        for guide in &self.guides {
            match guide {
                Guide::Vertical(..) => {}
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
        Frame::new(x, y, HEIGHT, Grid::Horizontal)
    }
}

/// A series as it is drawn: the points that have a place, from left to right.
struct Trace<'a> {
    points: Vec<&'a Point>,
    joined: bool,
    colour: RGBColor,
}

impl Trace<'_> {
    /// Draws a ribbon along a line, or a whisker through each point that stands alone.
    fn draw_band(&self, canvas: &Canvas, panel: &Panel) -> Result<()> {
        let band = |point: &Point| point.band.filter(|(low, high)| low <= high);
        let share_a_ribbon = |a: &&Point, b: &&Point| self.joined && band(a).and(band(b)).is_some();
        for run in self.points.chunk_by(share_a_ribbon) {
            let lower = run
                .iter()
                .filter_map(|it| band(it).map(|(low, _)| panel.spot(it.x, low)));
            let upper = run
                .iter()
                .filter_map(|it| band(it).map(|(_, high)| panel.spot(it.x, high)));
            let outline: Vec<Spot> = lower.chain(upper.rev()).collect();
            if run.len() > 1 {
                canvas.polygon(outline, self.colour.mix(0.18))?;
            } else if !outline.is_empty() {
                canvas.line(outline, stroke(self.colour.mix(0.5), 1.5))?;
            }
        }
        Ok(())
    }

    /// Draws the line and the dots. Returns spots all along what it drew, for labels to avoid.
    fn draw(&self, canvas: &mut Canvas, panel: &Panel) -> Result<Vec<Spot>> {
        let spots: Vec<Spot> = self
            .points
            .iter()
            .map(|it| panel.spot(it.x, it.y))
            .collect();
        let mut ink = spots.clone();
        if self.joined {
            canvas.line(spots.clone(), stroke(self.colour, 2.0))?;
            ink.extend(
                spots
                    .windows(2)
                    .flat_map(|ends| along(ends[0], ends[1], 4.0)),
            );
        }
        for (index, (point, &spot)) in self.points.iter().zip(&spots).enumerate() {
            if self.joined {
                if spots.len() <= MOST_DOTS {
                    canvas.dot(spot, 3.0, self.colour)?;
                }
                canvas.tip(hover_area(&spots, index), &point.tip);
            } else {
                canvas.dot(spot, 4.0, self.colour)?;
                canvas.tip(square(spot, 18.0), &point.tip);
            }
        }
        Ok(ink)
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
