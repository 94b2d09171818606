//! Draws the guides, the crosses of refused settings and the marks, and says where their labels would best go.

use kurbo::Rect;
use plotters::style::Color;

use super::labels::{LABEL_HEIGHT, Label, Placer, along};
use crate::Result;
use crate::report::chart::canvas::{Canvas, Spot, square, stroke};
use crate::report::chart::font::Font;
use crate::report::chart::legend::Swatch;
use crate::report::chart::palette::{FAINT, MUTED, PAPER, REFUSED};
use crate::report::chart::panel::Panel;
use crate::report::chart::{Guide, Mark, Role};

/// Vertical guides any closer than this would be a smear.
const CLOSEST_GUIDES: f64 = 10.0;
/// How far the middle of a guide's label is above or below its line.
const GUIDE_LABEL_OFFSET: f64 = 12.0;
/// How far sideways a label keeps from the sloping line or the cross that it names.
const SIDE_GAP: f64 = 10.0;
/// The distance between the places along a guide that its label may take.
const GUIDE_LABEL_STEP: f64 = 20.0;
/// Shorter than a series' dashes, so that the two are not confused.
const GUIDE_DASH: f64 = 3.0;
const CROSS_SIZE: f64 = 7.0;

/// Draws the lines of `guides`. Returns their labels, which must wait for the data and the marks.
pub(super) fn draw_guides(
    canvas: &mut Canvas,
    panel: &Panel,
    placer: &mut Placer,
    guides: &[Guide],
) -> Result<Vec<Label>> {
    let Rect { x0, y0, x1, y1 } = panel.area;
    let mut labels = Vec::new();
    let mut verticals: Vec<f64> = Vec::new();
    for guide in guides {
        match guide {
            Guide::Vertical(value, text) => {
                let x = panel.spot(*value, 0.0).x;
                let is_crowded = verticals
                    .iter()
                    .any(|other| (other - x).abs() < CLOSEST_GUIDES);
                if is_crowded || !panel.x.spans(*value) {
                    continue;
                }
                verticals.push(x);
                let ends = [Spot::new(x, y0), Spot::new(x, y1)];
                canvas.line(ends, stroke(FAINT.mix(0.55), 1.0))?;
                canvas.tip(Rect::new(x - 4.0, y0, x + 4.0, y1), text);
                placer.avoid_line(&ends);
                labels.push(label_above(text, ends[0]));
            }
            Guide::Horizontal(value, text) => {
                if !panel.y.spans(*value) {
                    continue;
                }
                let y = panel.spot(0.0, *value).y;
                let ends = [Spot::new(x0, y), Spot::new(x1, y)];
                canvas.dashed_line(ends, GUIDE_DASH, stroke(MUTED, 1.0))?;
                placer.avoid_line(&ends);
                labels.push(label_along(text, ends));
            }
            Guide::Diagonal(text) => {
                let least = panel.x.start.max(panel.y.start);
                let greatest = panel.x.end.min(panel.y.end);
                let ends = [least, greatest].map(|value| panel.spot(value, value));
                canvas.dashed_line(ends, GUIDE_DASH, stroke(MUTED, 1.0))?;
                placer.avoid_line(&ends);
                labels.push(label_along(text, ends));
            }
        }
    }
    Ok(labels)
}

/// A label over the `top` of a vertical line, where no data can be.
fn label_above(text: &str, top: Spot) -> Label {
    let mut label = Label::new(text, Font::NOTE, top + (0.0, LABEL_HEIGHT), Swatch::Line);
    let shifts = [0.0, 0.4, -0.4].map(|share| share * label.width);
    label.choices = shifts
        .map(|right| top + (right, -GUIDE_LABEL_OFFSET))
        .into();
    label
}

/// A label on either side of a level or rising line, as far right as there is room.
fn label_along(text: &str, [left, right]: [Spot; 2]) -> Label {
    let mut label = Label::new(text, Font::NOTE, left.midpoint(right), Swatch::Dashes);
    let offset = (label.width / 2.0, GUIDE_LABEL_OFFSET);
    for spot in along(right, left, GUIDE_LABEL_STEP) {
        label.choices.extend([spot - offset, spot + offset]);
    }
    label
}

/// Draws a cross by the bottom edge at each of `refused`. Returns their one label, if there are any.
pub(super) fn draw_refusals(
    canvas: &mut Canvas,
    panel: &Panel,
    placer: &mut Placer,
    refused: &[f64],
) -> Result<Option<Label>> {
    const TEXT: &str = "refused";
    let y = panel.area.y1 - LABEL_HEIGHT / 2.0 - 1.0;
    let spot = |&x: &f64| Spot::new(panel.spot(x, 0.0).x, y);
    let spots: Vec<Spot> = refused.iter().map(spot).collect();
    let Some(&first) = spots.first() else {
        return Ok(None);
    };
    let mut label = Label::new(TEXT, Font::NOTE.coloured(REFUSED), first, Swatch::Cross);
    let aside = label.width / 2.0 + SIDE_GAP;
    for &spot in &spots {
        canvas.cross(square(spot, CROSS_SIZE), REFUSED)?;
        canvas.tip(square(spot, 2.0 * CROSS_SIZE), TEXT);
        placer.avoid(square(spot, CROSS_SIZE));
        let offsets = [(0.0, -LABEL_HEIGHT), (aside, 0.0), (-aside, 0.0)];
        label.choices.extend(offsets.map(|offset| spot + offset));
    }
    Ok(Some(label))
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
    let spot = |mark: &Mark| panel.spot(mark.x, mark.y);
    for mark in &marks {
        placer.avoid_mark(spot(mark));
    }
    for mark in &marks {
        let font = Font::STRONG.coloured(mark.role.colour());
        let label = Label::new(&mark.label, font, spot(mark), Swatch::Dot);
        placer.write(canvas, &label, panel.area)?;
    }
    for mark in &marks {
        let colour = mark.role.colour();
        let discs: &[_] = match mark.role {
            Role::Best => &[(6.5, PAPER), (5.0, colour)],
            Role::Current => &[(8.5, colour), (6.5, PAPER), (3.0, colour)],
        };
        for &(radius, colour) in discs {
            canvas.dot(spot(mark), radius, colour)?;
        }
    }
    Ok(())
}
