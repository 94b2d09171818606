//! Finds places for labels that are clear of the data, the guides and each other.

use kurbo::{Line, ParamCurveNearest, Rect};
use plotters::style::Color;
use plotters::style::text_anchor::HPos;

use crate::Result;
use crate::report::chart::canvas::{Canvas, Spot, square, stroke};
use crate::report::chart::font::Font;
use crate::report::chart::legend::{Entry, Swatch};
use crate::report::chart::palette::PAPER;

pub(super) const LABEL_HEIGHT: f64 = 16.0;
const LONGEST_LABEL: f64 = 320.0;
/// How far a label keeps from everything else.
const CLEARANCE: f64 = 3.0;
/// Lines and bands are avoided as chains of boxes, each about this long.
const BOX_LENGTH: f64 = 4.0;
/// The distance between the places that are tried when none of a label's choices is free.
const SEARCH_STEP: f64 = 6.0;
/// The side of the square around a mark that labels keep out of, which leaves room for a line to it.
const MARK_SIZE: f64 = 26.0;
/// A line that comes this close to the middle of a mark seems to belong to it.
const MARK_REACH: f64 = 7.0;

pub(super) struct Label {
    text: String,
    font: Font,
    pub width: f64,
    /// What it names. A line leads there from a place that is not among its choices.
    pub target: Spot,
    /// Where its centre may go with no need of that line, best first.
    pub choices: Vec<Spot>,
    /// Stands for what it names, should it have to go under the chart.
    swatch: Swatch,
}

impl Label {
    pub fn new(text: &str, font: Font, target: Spot, swatch: Swatch) -> Self {
        let text = font.fitted(text, LONGEST_LABEL);
        Self {
            width: font.width(&text) + 4.0,
            text,
            font,
            target,
            choices: Vec::new(),
            swatch,
        }
    }

    fn around(&self, centre: Spot) -> Rect {
        Rect::from_center_size(centre, (self.width, LABEL_HEIGHT))
    }

    /// The ends of the line from the target to the label at `place`.
    fn leader(&self, place: Rect) -> [Spot; 2] {
        [self.target, nearest(place, self.target)]
    }
}

/// What is already in a panel, as far as labels are concerned.
#[derive(Default)]
pub(super) struct Placer {
    /// Boxes that cover all that is drawn but the labels and the grid.
    ink: Vec<Rect>,
    labels: Vec<Rect>,
    marks: Vec<Spot>,
    /// The labels that found no room.
    left_over: Vec<Entry>,
}

impl Placer {
    pub fn avoid(&mut self, area: Rect) {
        self.ink.push(area);
    }

    pub fn avoid_mark(&mut self, centre: Spot) {
        self.avoid(square(centre, MARK_SIZE));
        self.marks.push(centre);
    }

    pub fn avoid_line(&mut self, through: &[Spot]) {
        for ends in through.windows(2) {
            self.ink.extend(boxes([ends[0], ends[1]]));
        }
    }

    /// Avoids all between two lines, whose spots lie above each other in pairs.
    pub fn avoid_band(&mut self, lower: &[Spot], upper: &[Spot]) {
        for (lower, upper) in lower.windows(2).zip(upper.windows(2)) {
            let slices = ((lower[1].x - lower[0].x) / BOX_LENGTH).ceil().max(1.0);
            let section = |index: u32| {
                let share = f64::from(index) / slices;
                let low = lower[0].lerp(lower[1], share);
                let high = upper[0].lerp(upper[1], share);
                Rect::from_points(low, high)
            };
            let slice = |index: u32| section(index).union(section(index + 1));
            self.ink.extend((0..slices as u32).map(slice));
        }
    }

    /// Writes `label` in a free place within `area`, or keeps it for [`Self::finish`] if there is none.
    pub fn write(&mut self, canvas: &Canvas, label: &Label, area: Rect) -> Result<()> {
        if label.text.is_empty() {
            return Ok(());
        }
        let centres = area.inflate(-label.width / 2.0, -LABEL_HEIGHT / 2.0 - 1.0);
        let place = if let Some(place) = self.first_free_choice(label, centres) {
            place
        } else if let Some(place) = self.closest_free_place(label, centres) {
            let leader = label.leader(place);
            canvas.line(leader, stroke(label.font.colour, 1.0))?;
            self.avoid_line(&leader);
            place
        } else {
            self.left_over.push(Entry {
                name: label.text.clone(),
                colour: label.font.colour,
                swatch: label.swatch,
            });
            return Ok(());
        };
        self.labels.push(place);
        // This fades the grid behind the text.
        canvas.rect(place, PAPER.mix(0.85))?;
        canvas.text(&label.text, place.center(), HPos::Center, label.font)
    }

    /// Writes the labels that found no room as a legend under the chart.
    pub fn finish(self, canvas: &mut Canvas) -> Result<()> {
        if self.left_over.is_empty() {
            return Ok(());
        }
        canvas.legend(self.left_over)
    }

    fn first_free_choice(&self, label: &Label, centres: Rect) -> Option<Rect> {
        let choices = label.choices.iter();
        let mut places = choices.map(|&centre| label.around(nearest(centres, centre)));
        places.find(|&place| self.is_free(place))
    }

    fn closest_free_place(&self, label: &Label, centres: Rect) -> Option<Rect> {
        let steps = |from: f64, to: f64| {
            let all = (0..).map(move |step| from + SEARCH_STEP * f64::from(step));
            all.take_while(move |&at| at <= to)
        };
        let mut places = Vec::new();
        for x in steps(centres.x0, centres.x1) {
            places.extend(steps(centres.y0, centres.y1).map(|y| label.around(Spot::new(x, y))));
        }
        // The centre counts a little, so that of two places equally close the squarer one wins.
        let remoteness = |place: &Rect| {
            let gap = nearest(*place, label.target).distance(label.target);
            gap + 0.1 * place.center().distance(label.target)
        };
        places.sort_by_cached_key(|place| remoteness(place).round() as u32);
        places.into_iter().find(|&place| {
            let leader = label.leader(place);
            self.is_free(place) && !self.crosses_a_label(leader) && !self.crosses_a_mark(leader)
        })
    }

    fn is_free(&self, place: Rect) -> bool {
        let padded = place.inflate(CLEARANCE, CLEARANCE);
        let mut taken = self.labels.iter().chain(&self.ink);
        !taken.any(|taken| taken.overlaps(padded))
    }

    /// Marks at the very start of the line do not count, since no line could miss them.
    fn crosses_a_mark(&self, [from, to]: [Spot; 2]) -> bool {
        let line = Line::new(from, to);
        self.marks.iter().any(|&mark| {
            let distance = line.nearest(mark, 0.0).distance_sq.sqrt();
            distance < MARK_REACH && mark.distance(from) > MARK_REACH
        })
    }

    fn crosses_a_label(&self, line: [Spot; 2]) -> bool {
        boxes(line).any(|piece| self.labels.iter().any(|label| label.overlaps(piece)))
    }
}

/// The point of `rect` that is closest to `spot`.
fn nearest(rect: Rect, spot: Spot) -> Spot {
    Spot::new(
        spot.x.max(rect.x0).min(rect.x1),
        spot.y.max(rect.y0).min(rect.y1),
    )
}

/// Small boxes that together cover a straight line.
fn boxes([from, to]: [Spot; 2]) -> impl Iterator<Item = Rect> {
    let starts = along(from, to, BOX_LENGTH);
    let ends = along(from, to, BOX_LENGTH).skip(1);
    starts
        .zip(ends)
        .map(|(start, end)| Rect::from_points(start, end))
}

/// Spots about `step` apart on the line between two others, both included.
pub(super) fn along(from: Spot, to: Spot, step: f64) -> impl Iterator<Item = Spot> {
    let steps = (from.distance(to) / step).ceil().max(1.0);
    (0..=steps as u32).map(move |n| from.lerp(to, f64::from(n) / steps))
}
