//! Draws the guides behind the data and the marks in front of it.

use kurbo::Rect;
use plotters::style::Color;

use super::labels::{LABEL_HEIGHT, Label, Placer, along, nearest};
use crate::Result;
use crate::report::chart::canvas::{Canvas, Spot, square, stroke};
use crate::report::chart::font::Font;
use crate::report::chart::palette::{FAINT, MUTED, PAPER};
use crate::report::chart::panel::Panel;
use crate::report::chart::{Guide, Mark, Role};

/// Vertical guides any closer than this would be a smear.
const CLOSEST_GUIDES: f64 = 10.0;
/// How far the middle of a guide's label is above or below its line.
const GUIDE_LABEL_OFFSET: f64 = 10.0;
/// How far below its mark the middle of a label may go, best first.
const MARK_LABEL_OFFSETS: [f64; 8] = [24.0, -24.0, 44.0, -44.0, 64.0, -64.0, 88.0, -88.0];
const MARK_SIZE: f64 = 20.0;

/// Draws the lines of `guides`. Returns their labels, which must wait for the data and the marks.
pub(super) fn draw_guides(
    canvas: &mut Canvas,
    panel: &Panel,
    guides: &[Guide],
) -> Result<Vec<Label>> {
    let Rect { x0, y0, x1, y1 } = panel.area;
    let mut labels = Vec::new();
    let mut verticals: Vec<f64> = Vec::new();
    for guide in guides {
        let (Guide::Vertical(_, text) | Guide::Horizontal(_, text) | Guide::Diagonal(text)) = guide;
        let mut label = Label::new(text, Font::NOTE);
        let aside = label.width / 2.0 + 2.0;
        match *guide {
            Guide::Vertical(value, _) => {
                let x = panel.spot(value, 0.0).x;
                let is_crowded = verticals
                    .iter()
                    .any(|other| (other - x).abs() < CLOSEST_GUIDES);
                if is_crowded || !panel.x.spans(value) {
                    continue;
                }
                verticals.push(x);
                let ends = [Spot::new(x, y0 + LABEL_HEIGHT), Spot::new(x, y1)];
                canvas.line(ends, stroke(FAINT.mix(0.55), 1.0))?;
                canvas.tip(Rect::new(x - 4.0, y0, x + 4.0, y1), text);
                label.choices.push(Spot::new(x, y0));
            }
            Guide::Horizontal(value, _) => {
                if !panel.y.spans(value) {
                    continue;
                }
                let y = panel.spot(0.0, value).y;
                canvas.dashed_line([Spot::new(x0, y), Spot::new(x1, y)], stroke(MUTED, 1.0))?;
                for x in [x1 - aside, x0 + aside] {
                    label.choices.push(Spot::new(x, y - GUIDE_LABEL_OFFSET));
                    label.choices.push(Spot::new(x, y + GUIDE_LABEL_OFFSET));
                }
            }
            Guide::Diagonal(_) => {
                let ends = [
                    panel.x.start.max(panel.y.start),
                    panel.x.end.min(panel.y.end),
                ];
                let [from, to] = ends.map(|value| panel.spot(value, value));
                canvas.dashed_line([from, to], stroke(MUTED, 1.0))?;
                let spots = along(to, from, 60.0).skip(1);
                label
                    .choices
                    .extend(spots.map(|spot| spot - (aside, GUIDE_LABEL_OFFSET)));
            }
        }
        labels.push(label);
    }
    Ok(labels)
}

/// Draws each mark, with its label at the end of a short line.
pub(super) fn draw_marks(
    canvas: &Canvas,
    panel: &Panel,
    placer: &mut Placer,
    mut marks: Vec<&Mark>,
) -> Result<()> {
    // The current setting's ring goes under the best one's dot, so both show when they coincide.
    marks.sort_by_key(|mark| mark.role == Role::Best);
    let spots: Vec<Spot> = marks
        .iter()
        .map(|mark| panel.spot(mark.x, mark.y))
        .collect();
    placer
        .taken
        .extend(spots.iter().map(|&spot| square(spot, MARK_SIZE)));
    for (mark, &spot) in marks.iter().zip(&spots) {
        let colour = mark.role.colour();
        let mut label = Label::new(&mark.label, Font::STRONG.coloured(colour));
        let aside = label.width / 2.0 + 8.0;
        for down in MARK_LABEL_OFFSETS {
            label
                .choices
                .extend([0.0, aside, -aside].map(|right| spot + (right, down)));
        }
        if let Some(place) = placer.place(&label) {
            canvas.line([spot, nearest(place, spot)], stroke(colour, 1.0))?;
            label.draw(canvas, place)?;
        }
    }
    for (mark, &spot) in marks.iter().zip(&spots) {
        let colour = mark.role.colour();
        let discs: &[_] = match mark.role {
            Role::Best => &[(6.5, PAPER), (5.0, colour)],
            Role::Current => &[(8.5, colour), (6.5, PAPER), (3.0, colour)],
        };
        for &(radius, colour) in discs {
            canvas.dot(spot, radius, colour)?;
        }
    }
    Ok(())
}
