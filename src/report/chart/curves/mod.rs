//! Draws lines and dots with their confidence bands.

mod annotations;

use plotters::style::{Color, RGBColor};

use super::scale::{Fit, Scale};
use super::scene::{Rect, Scene, Spot};
use super::{Curves, Guide, Point, Series, palette};
use annotations::Annotations;

/// A line with more points than this shows no dots.
const MOST_DOTS: usize = 60;

/// A panel and its two scales.
struct Plane {
    panel: Rect,
    x: Scale,
    y: Scale,
}

impl Plane {
    fn spot(&self, x: f64, y: f64) -> Spot {
        (self.panel.x_of(&self.x, x), self.panel.y_of(&self.y, y))
    }
}

impl Curves {
    pub(super) fn draw(&self, scene: &mut Scene) {
        let colours = (0..).map(palette::nth);
        if self.series.len() > 1 {
            scene.legend(
                self.series
                    .iter()
                    .map(|series| series.name.as_str())
                    .zip(colours.clone()),
            );
        }
        let (x, y) = self.scales();
        let plane = Plane {
            panel: scene.ruled_panel(&self.y.label, &y, 290.0),
            x,
            y,
        };
        scene.x_axis(plane.panel, &plane.x, &self.x.label);

        let mut annotations = Annotations::new(&plane);
        for (series, colour) in self.series.iter().zip(colours.clone()) {
            draw_band(scene, &plane, &self.points(series), series.joined, colour);
        }
        annotations.draw_guide_lines(scene, &self.guides);
        for (series, colour) in self.series.iter().zip(colours) {
            let spots = draw_points(scene, &plane, &self.points(series), series.joined, colour);
            annotations.keep_clear_of(&spots, series.joined);
        }
        annotations.draw_labels(
            scene,
            self.marks
                .iter()
                .filter(|mark| self.holds(mark.x, mark.y))
                .collect(),
        );
    }

    fn holds(&self, x: f64, y: f64) -> bool {
        self.x.holds(x) && self.y.holds(y)
    }

    /// The points of `series` that can be drawn, from left to right.
    fn points<'a>(&self, series: &'a Series) -> Vec<&'a Point> {
        let mut points: Vec<_> = series
            .points
            .iter()
            .filter(|point| self.holds(point.x, point.y))
            .collect();
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        points
    }

    fn scales(&self) -> (Scale, Scale) {
        let points = || self.series.iter().flat_map(|series| self.points(series));
        let marks = self.marks.iter().map(|mark| (mark.x, mark.y));
        let (mut xs, mut ys): (Vec<f64>, Vec<f64>) = points()
            .map(|point| (point.x, point.y))
            .chain(marks)
            .unzip();
        ys.extend(
            points()
                .filter_map(|point| point.band)
                .flat_map(<[f64; 2]>::from),
        );
        let mut x_fit = Fit::Snug;
        for guide in &self.guides {
            match guide {
                Guide::Vertical(..) => {}
                Guide::Horizontal(y, _) => ys.push(*y),
                // Equal ranges make it run from corner to corner.
                Guide::Diagonal(_) => {
                    xs.append(&mut ys);
                    (ys, x_fit) = (xs.clone(), Fit::FromZero);
                }
            }
        }
        (
            Scale::new(&self.x, xs, x_fit, 10),
            Scale::new(&self.y, ys, Fit::FromZero, 7),
        )
    }
}

/// A ribbon along a line, or a whisker through each point that stands alone.
fn draw_band(scene: &mut Scene, plane: &Plane, points: &[&Point], joined: bool, colour: RGBColor) {
    let band = |point: &Point| point.band.filter(|(low, high)| low <= high);
    for run in points.chunk_by(|a, b| joined && band(a).is_some() && band(b).is_some()) {
        let edges = run.iter().filter_map(|point| {
            Some(<[f64; 2]>::from(band(point)?).map(|y| plane.spot(point.x, y)))
        });
        match edges.collect::<Vec<_>>()[..] {
            [] => {}
            [whisker] => scene.line(whisker, 1.5, colour.mix(0.5)),
            ref edges => {
                let (lower, upper) = (
                    edges.iter().map(|edge| edge[0]),
                    edges.iter().map(|edge| edge[1]),
                );
                scene.area(lower.chain(upper.rev()).collect(), colour.mix(0.18));
            }
        }
    }
}

fn draw_points(
    scene: &mut Scene,
    plane: &Plane,
    points: &[&Point],
    joined: bool,
    colour: RGBColor,
) -> Vec<Spot> {
    let spots: Vec<Spot> = points
        .iter()
        .map(|point| plane.spot(point.x, point.y))
        .collect();
    if joined {
        scene.line(spots.clone(), 2.0, colour);
    }
    for (index, (point, &spot)) in points.iter().zip(&spots).enumerate() {
        let mut target = Rect::around(spot, 18.0, 18.0);
        if joined {
            // On a line, a point's target reaches at most halfway to its neighbours.
            let halfway = |other: Option<usize>| Some(spots.get(other?)?.0.midpoint(spot.0));
            target = Rect::around(spot, 40.0, 32.0);
            target.left = target
                .left
                .max(halfway(index.checked_sub(1)).unwrap_or(0.0))
                .min(spot.0 - 1.0);
            target.right = target
                .right
                .min(halfway(Some(index + 1)).unwrap_or(f64::MAX))
                .max(spot.0 + 1.0);
        }
        if !joined || points.len() <= MOST_DOTS {
            scene.dot(spot, if joined { 3.0 } else { 4.0 }, colour);
        }
        scene.tip(target, &point.tip);
    }
    spots
}
