//! Guides and marks, and finding places for their labels that are clear of each other and of the data.

use plotters::style::Color;

use super::Plane;
use crate::report::chart::font::Font;
use crate::report::chart::palette::{FAINT, MUTED, PAPER};
use crate::report::chart::scene::{Anchor, Rect, Scene, Spot};
use crate::report::chart::{Guide, Mark, Role};

const LABEL_HEIGHT: f64 = 16.0;
const LONGEST_LABEL: f64 = 320.0;
/// Vertical guides any closer than this would be a smear.
const CLOSEST_GUIDES: f64 = 10.0;

pub(super) struct Annotations<'a> {
    plane: &'a Plane,
    /// Where the data is, which a label avoids if it can.
    ink: Vec<Spot>,
    /// The marks and labels so far, which a label must avoid.
    taken: Vec<Rect>,
    /// Each guide's label and the places where it may go, best first.
    guide_labels: Vec<(String, Vec<Rect>)>,
}

impl<'a> Annotations<'a> {
    pub fn new(plane: &'a Plane) -> Self {
        Self {
            plane,
            ink: Vec::new(),
            taken: Vec::new(),
            guide_labels: Vec::new(),
        }
    }

    pub fn keep_clear_of(&mut self, spots: &[Spot], joined: bool) {
        self.ink.extend(spots);
        if joined {
            self.ink.extend(
                spots
                    .windows(2)
                    .flat_map(|ends| along(ends[0], ends[1], 4.0)),
            );
        }
    }

    pub fn draw_guide_lines(&mut self, scene: &mut Scene, guides: &[Guide]) {
        let Plane {
            panel,
            x: x_scale,
            y: y_scale,
        } = self.plane;
        let mut verticals: Vec<f64> = Vec::new();
        for guide in guides {
            let (Guide::Vertical(_, label) | Guide::Horizontal(_, label) | Guide::Diagonal(label)) =
                guide;
            let words = Font::NOTE.fitted(label, LONGEST_LABEL);
            let width = Font::NOTE.width(&words) + 4.0;
            let aside = width / 2.0 + 2.0;
            let centres = match *guide {
                Guide::Vertical(value, _) if x_scale.spans(value) => {
                    let x = panel.x_of(x_scale, value);
                    if verticals
                        .iter()
                        .any(|other| (other - x).abs() < CLOSEST_GUIDES)
                    {
                        continue;
                    }
                    verticals.push(x);
                    scene.line(
                        [(x, panel.top + LABEL_HEIGHT), (x, panel.bottom)],
                        1.0,
                        FAINT.mix(0.55),
                    );
                    scene.tip(
                        Rect {
                            left: x - 4.0,
                            right: x + 4.0,
                            ..*panel
                        },
                        label,
                    );
                    vec![(x, panel.top + LABEL_HEIGHT / 2.0)]
                }
                Guide::Horizontal(value, _) if y_scale.spans(value) => {
                    let y = panel.y_of(y_scale, value);
                    dashed(scene, (panel.left, y), (panel.right, y));
                    [panel.right - aside, panel.left + aside]
                        .into_iter()
                        .flat_map(|x| [(x, y - 10.0), (x, y + 10.0)])
                        .collect()
                }
                Guide::Diagonal(_) => {
                    let ends = [x_scale.low.max(y_scale.low), x_scale.high.min(y_scale.high)];
                    let [from, to] = ends.map(|value| self.plane.spot(value, value));
                    dashed(scene, from, to);
                    along(to, from, 60.0)
                        .skip(1)
                        .map(|(x, y)| (x - aside, y - 10.0))
                        .collect()
                }
                _ => continue,
            };
            let places = centres
                .into_iter()
                .map(|centre| self.inside(centre, width))
                .collect();
            self.guide_labels.push((words, places));
        }
    }

    /// Draws the marks with their labels, and then those labels of guides for which there is still room.
    pub fn draw_labels(mut self, scene: &mut Scene, mut marks: Vec<&Mark>) {
        // The current setting's ring goes under the best one's dot, so both show when they coincide.
        marks.sort_by_key(|mark| mark.role == Role::Best);
        let spots: Vec<Spot> = marks
            .iter()
            .map(|mark| self.plane.spot(mark.x, mark.y))
            .collect();
        self.taken
            .extend(spots.iter().map(|&spot| Rect::around(spot, 20.0, 20.0)));
        self.ink.extend(
            self.guide_labels
                .iter()
                .filter_map(|(_, places)| Some(places.first()?.centre())),
        );
        for (mark, &spot) in marks.iter().zip(&spots) {
            self.label_mark(scene, mark, spot);
        }
        for (mark, &spot) in marks.iter().zip(&spots) {
            let colour = mark.role.colour();
            let discs = if mark.role == Role::Best {
                [(6.5, PAPER), (5.0, colour)]
            } else {
                [(8.5, colour), (6.5, PAPER)]
            };
            discs
                .into_iter()
                .for_each(|(radius, colour)| scene.dot(spot, radius, colour));
            if mark.role == Role::Current {
                scene.dot(spot, 3.0, colour);
            }
        }
        for (words, places) in std::mem::take(&mut self.guide_labels) {
            if let Some(place) = self.claim(places) {
                write(scene, &words, place, Font::NOTE);
            }
        }
    }

    fn label_mark(&mut self, scene: &mut Scene, mark: &Mark, (x, y): Spot) {
        let font = Font::STRONG.coloured(mark.role.colour());
        let words = font.fitted(&mark.label, LONGEST_LABEL);
        let width = font.width(&words) + 4.0;
        let sideways = [0.0, 0.5, -0.5].map(|share| share * (width + 16.0));
        let places = [24.0, -24.0, 44.0, -44.0, 64.0, -64.0, 88.0, -88.0]
            .into_iter()
            .flat_map(|down| sideways.map(|right| self.inside((x + right, y + down), width)));
        if !words.is_empty()
            && let Some(place) = self.claim(places.collect())
        {
            scene.line([(x, y), place.nearest((x, y))], 1.0, font.colour);
            write(scene, &words, place, font);
        }
    }

    /// A label's place around `centre`, moved as little as will bring it inside the panel.
    fn inside(&self, centre: Spot, width: f64) -> Rect {
        let panel = self.plane.panel;
        let centres = Rect::around(
            panel.centre(),
            panel.width() - width,
            panel.height() - LABEL_HEIGHT - 2.0,
        );
        Rect::around(centres.nearest(centre), width, LABEL_HEIGHT)
    }

    /// Takes the first of the free `places` that hides the least data.
    fn claim(&mut self, places: Vec<Rect>) -> Option<Rect> {
        let hidden = |place: &Rect| {
            self.ink
                .iter()
                .filter(|&&spot| Rect::around(spot, 10.0, 10.0).overlaps(*place))
                .count()
        };
        let free = |place: &Rect| {
            !self
                .taken
                .iter()
                .any(|taken| taken.overlaps(place.inset(-2.0)))
        };
        let place = places.into_iter().filter(free).min_by_key(hidden)?;
        self.taken.push(place);
        Some(place)
    }
}

fn write(scene: &mut Scene, words: &str, place: Rect, font: Font) {
    if !words.is_empty() {
        scene.rect(place, PAPER.mix(0.85));
        scene.text(words, place.centre(), Anchor::Middle, font);
    }
}

/// Spots about `step` apart on the way `from` one `to` another.
fn along(from: Spot, to: Spot, step: f64) -> impl Iterator<Item = Spot> {
    let (across, down) = (to.0 - from.0, to.1 - from.1);
    let steps = (across.hypot(down) / step).ceil().max(1.0);
    (0..=steps as u32).map(move |n| {
        (
            from.0 + across * f64::from(n) / steps,
            from.1 + down * f64::from(n) / steps,
        )
    })
}

fn dashed(scene: &mut Scene, from: Spot, to: Spot) {
    for dash in along(from, to, 6.0).collect::<Vec<_>>().chunks_exact(2) {
        scene.line(dash, 1.0, MUTED);
    }
}
