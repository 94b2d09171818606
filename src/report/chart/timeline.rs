//! Draws a run's attempts: a bar each when they are few, and how many were running when they are many.

use kurbo::Rect;
use plotters::style::Color;
use strum::VariantArray;

use super::canvas::Canvas;
use super::legend::Entry;
use super::palette::MUTED;
use super::panel::{Frame, Grid, Panel};
use super::scale::{Fit, Scale, band, is_drawable};
use super::ticks::Tick;
use super::{Axis, Shade, Stretch, Timeline, TimelineWords, Unit};
use crate::Result;
use crate::units::{grouped, significant};

/// Beyond this many attempts, they are counted instead of drawn one by one.
const MOST_BARS: usize = 600;
/// The slices of time in which running attempts are counted.
const SLICES: usize = 240;
/// How many of the longest attempts get a bar beside the counts, in which stragglers would vanish.
const LONGEST: usize = 8;
/// A mean count below this is left over from rounding.
const LEAST_COUNT: f64 = 1e-4;

impl Timeline {
    pub(super) fn draw(&self, canvas: &mut Canvas) -> Result<()> {
        let attempts: Vec<&Stretch> = self.attempts.iter().filter(|it| it.is_drawable()).collect();
        let words = self.words;
        let mut legend = Vec::new();
        let mut shades = Vec::new();
        for &shade in Shade::VARIANTS {
            let count = attempts
                .iter()
                .filter(|it| words.shown(it.shade) == shade)
                .count();
            if count > 0 {
                let name = format!("{} ({})", words.name(shade), grouped(count as u64));
                legend.push(Entry::area(name, shade.colour()));
                shades.push(shade);
            }
        }
        canvas.legend(legend)?;

        let last_end = attempts.iter().map(|it| it.end).fold(0.0, f32::max);
        let axis = Axis::linear("Time since submission", Unit::Seconds);
        let time = Scale::fitted(
            &axis,
            [self.until.max(0.0), last_end.into()],
            Fit::Exact,
            10,
        );
        if attempts.len() <= MOST_BARS {
            draw_by_node(canvas, attempts, time, words)
        } else {
            draw_running(canvas, &attempts, &shades, time.end, words)?;
            draw_longest(canvas, attempts, time, words)
        }
    }
}

impl TimelineWords {
    /// The shade in which an attempt is drawn. Without locality, one stands for all three.
    fn shown(self, shade: Shade) -> Shade {
        match shade {
            Shade::RackLocal | Shade::OffRack if !self.has_locality => Shade::NodeLocal,
            _ => shade,
        }
    }

    fn name(self, shade: Shade) -> String {
        match self.shown(shade) {
            Shade::NodeLocal if !self.has_locality => self.task.to_owned(),
            shown => shown.to_string(),
        }
    }
}

impl Stretch {
    fn is_drawable(&self) -> bool {
        0.0 <= self.start && self.start <= self.end && is_drawable(self.end.into())
    }

    fn seconds(&self) -> f64 {
        f64::from(self.end) - f64::from(self.start)
    }

    fn draw(
        &self,
        canvas: &mut Canvas,
        panel: &Panel,
        lane: usize,
        words: TimelineWords,
    ) -> Result<()> {
        let area = panel.rect(self.start.into()..self.end.into(), band(lane));
        // Gaps part a bar from its neighbours, unless the lane is too thin to spare them.
        let gap = if area.height() < 2.0 {
            0.0
        } else {
            (0.2 * area.height()).max(0.5)
        };
        let x1 = (area.x1 - 0.5).max(area.x0 + 1.0);
        canvas.rect(
            Rect { x1, ..area }.inflate(0.0, -gap / 2.0),
            words.shown(self.shade).colour(),
        )?;

        let start = Unit::Seconds.show(self.start.into());
        let length = Unit::Seconds.show(self.seconds());
        let tip = format!(
            "{}, node {}: {length} from {start}",
            words.name(self.shade),
            self.node
        );
        canvas.tip(area.with_size((area.width().max(4.0), area.height())), tip);
        Ok(())
    }
}

/// One node's attempts, which are in order of start, in as few lanes as keep them apart.
fn lanes<'a>(attempts: &[&'a Stretch]) -> Vec<Vec<&'a Stretch>> {
    let mut lanes: Vec<Vec<&Stretch>> = Vec::new();
    for &attempt in attempts {
        let is_free = |lane: &[&Stretch]| lane.last().is_some_and(|last| last.end <= attempt.start);
        match lanes.iter_mut().find(|lane| is_free(lane)) {
            Some(lane) => lane.push(attempt),
            None => lanes.push(vec![attempt]),
        }
    }
    lanes
}

/// A scale with a band for each of `count` lanes, the first at the top.
fn lane_scale(title: &str, count: usize, ticks: Vec<Tick>) -> Scale {
    Scale::linear(title, band(0).start..band(count).start, ticks).reversed()
}

fn draw_by_node(
    canvas: &mut Canvas,
    mut attempts: Vec<&Stretch>,
    time: Scale,
    words: TimelineWords,
) -> Result<()> {
    attempts.sort_by(|a, b| a.node.cmp(&b.node).then(a.start.total_cmp(&b.start)));
    let mut all_lanes = Vec::new();
    let mut node_bands = Vec::new();
    let mut ticks = Vec::new();
    for on_node in attempts.chunk_by(|a, b| a.node == b.node) {
        let top = band(all_lanes.len()).start;
        all_lanes.extend(lanes(on_node));
        let bottom = band(all_lanes.len()).start;
        node_bands.push(top..bottom);
        ticks.push(Tick {
            value: top.midpoint(bottom),
            label: format!("node {}", on_node[0].node),
        });
    }
    let count = all_lanes.len();
    // Lanes get thinner as they multiply, but never thinner than a pixel.
    let height = (26 * count).clamp(40, 360).max(count) as f64;
    let y = lane_scale("Attempts on each node", count, ticks);
    let panel = Frame::new(time, y, height, Grid::Vertical).draw(canvas)?;
    for node_band in node_bands.into_iter().step_by(2) {
        canvas.rect(panel.row(node_band), MUTED.mix(0.06))?;
    }
    for (index, lane) in all_lanes.iter().enumerate() {
        for attempt in lane {
            attempt.draw(canvas, &panel, index, words)?;
        }
    }
    Ok(())
}

/// The mean number of attempts running in each slice of the time up to `until`.
///
/// It takes one step for each attempt, however many slices that spans.
fn running<'a>(attempts: impl Iterator<Item = &'a Stretch>, until: f64) -> Vec<f64> {
    let mut changes = [0.0; SLICES + 2];
    for attempt in attempts {
        for (moment, change) in [(attempt.start, 1.0), (attempt.end, -1.0)] {
            let place = (f64::from(moment) / until).min(1.0) * SLICES as f64;
            let slice = place as usize;
            let share_before = place - slice as f64;
            changes[slice] += change * (1.0 - share_before);
            changes[slice + 1] += change * share_before;
        }
    }
    let mut counts = Vec::new();
    let mut count = 0.0;
    for change in &changes[..SLICES] {
        count += change;
        counts.push(if count < LEAST_COUNT { 0.0 } else { count });
    }
    counts
}

/// How many attempts of one shade were running in each slice of time.
struct Layer {
    shade: Shade,
    counts: Vec<f64>,
}

fn draw_running(
    canvas: &mut Canvas,
    attempts: &[&Stretch],
    shades: &[Shade],
    until: f64,
    words: TimelineWords,
) -> Result<()> {
    let layer = |&shade: &Shade| {
        let own = attempts
            .iter()
            .copied()
            .filter(|it| words.shown(it.shade) == shade);
        Layer {
            shade,
            counts: running(own, until),
        }
    };
    let layers: Vec<Layer> = shades.iter().map(layer).collect();
    let stacked = |layers: &[Layer], slice: usize| -> f64 {
        layers.iter().map(|layer| layer.counts[slice]).sum()
    };
    let totals = (0..SLICES).map(|slice| stacked(&layers, slice).ceil());
    let axis = Axis::linear("Attempts running", Unit::Number);
    let x = Scale::linear("", 0.0..SLICES as f64, Vec::new());
    let y = Scale::fitted(&axis, totals, Fit::FromZero, 6);
    let panel = Frame::new(x, y, 220.0, Grid::Horizontal).draw(canvas)?;

    // A lone straggler must still show beside thousands.
    let least_visible = panel.y.end / 100.0;
    // Each layer reaches down to zero and is partly covered by the next, which leaves no seams.
    for (index, layer) in layers.iter().enumerate().rev() {
        let mut outline = vec![panel.spot(panel.x.end, 0.0), panel.spot(0.0, 0.0)];
        for slice in 0..SLICES {
            let count = stacked(&layers[..=index], slice);
            let y = if count > 0.0 {
                count.max(least_visible)
            } else {
                0.0
            };
            outline.extend([slice, slice + 1].map(|x| panel.spot(x as f64, y)));
        }
        canvas.polygon(outline, layer.shade.colour())?;
    }
    for slice in 0..SLICES {
        let mut counts = Vec::new();
        for layer in layers.iter().filter(|layer| layer.counts[slice] > 0.0) {
            let name = words.name(layer.shade).to_lowercase();
            counts.push(format!("{} {name}", significant(layer.counts[slice])));
        }
        if !counts.is_empty() {
            let start = slice as f64;
            let moment = Unit::Seconds.show(until * (start + 0.5) / SLICES as f64);
            let tip = format!("At {moment}: {}", counts.join(", "));
            canvas.tip(panel.column(start..start + 1.0), tip);
        }
    }
    Ok(())
}

/// Draws the longest of `attempts`, of which there must be more than [`LONGEST`].
fn draw_longest(
    canvas: &mut Canvas,
    mut attempts: Vec<&Stretch>,
    time: Scale,
    words: TimelineWords,
) -> Result<()> {
    attempts.select_nth_unstable_by(LONGEST, |a, b| {
        b.seconds()
            .total_cmp(&a.seconds())
            .then(a.start.total_cmp(&b.start))
    });
    attempts.truncate(LONGEST);
    attempts.sort_by(|a, b| a.start.total_cmp(&b.start));
    let y = lane_scale(
        &format!("The {LONGEST} longest attempts"),
        LONGEST,
        Vec::new(),
    );
    let panel = Frame::new(time, y, 8.0 * LONGEST as f64, Grid::Vertical).draw(canvas)?;
    for (index, attempt) in attempts.iter().enumerate() {
        attempt.draw(canvas, &panel, index, words)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn attempt(start: f32, end: f32) -> Stretch {
        Stretch {
            node: 0,
            start,
            end,
            shade: Shade::NodeLocal,
        }
    }

    #[test]
    fn an_attempt_counts_in_a_slice_for_the_share_that_it_ran() {
        let attempts = [attempt(0.5, 3.25), attempt(1.25, 1.75)];
        let slices = running(attempts.iter(), SLICES as f64);
        for (count, expected) in slices.iter().zip([0.5, 1.5, 1.0, 0.25, 0.0]) {
            assert!((count - expected).abs() < 1e-9, "{:?}", &slices[..5]);
        }
    }

    #[test]
    fn a_lane_is_used_again_once_it_is_free() {
        let attempts = [attempt(0.0, 2.0), attempt(1.0, 5.0), attempt(2.0, 3.0)];
        let lengths: Vec<_> = lanes(&attempts.each_ref()).iter().map(Vec::len).collect();
        assert_eq!(lengths, [2, 1]);
    }
}
