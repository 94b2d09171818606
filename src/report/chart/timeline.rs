//! Draws a run's attempts: a bar each when they are few, and how many were running when they are many.

use super::font::Font;
use super::palette::WASH;
use super::scale::{Fit, Scale, is_sane};
use super::scene::{Rect, Scene};
use super::{Axis, Shade, Stretch, Timeline, Unit};
use crate::units::{grouped, significant};

const MOST_BARS: usize = 600;
/// The slices of time in which running attempts are counted.
const SLICES: usize = 240;
/// How many of the longest attempts get a bar even so. Stragglers would vanish in a count of thousands.
const LONGEST: usize = 8;

/// The mean number of attempts running in a slice of time, by shade.
type Running = [f64; Shade::ALL.len()];

impl Timeline {
    pub(super) fn draw(&self, scene: &mut Scene) {
        let sound = |each: &&Stretch| {
            0.0 <= each.start && each.start <= each.end && is_sane(each.end.into())
        };
        let attempts: Vec<&Stretch> = self.attempts.iter().filter(sound).collect();
        let mut counts = [0; Shade::ALL.len()];
        attempts
            .iter()
            .for_each(|attempt| counts[attempt.shade as usize] += 1);
        let shades = Shade::ALL
            .into_iter()
            .zip(counts)
            .filter(|&(_, count)| count > 0);
        let entries: Vec<_> = shades
            .map(|(shade, count)| (format!("{} ({})", shade.name(), grouped(count)), shade))
            .collect();
        scene.legend(
            entries
                .iter()
                .map(|(name, shade)| (name.as_str(), shade.colour())),
        );

        let last_end = attempts
            .iter()
            .map(|attempt| attempt.end)
            .fold(0.0, f32::max);
        let axis = Axis::linear("Time since submission", Unit::Seconds);
        let time = Scale::new(
            &axis,
            [0.0, self.until, last_end.into()].map(|end| end.max(0.0)),
            Fit::Exact,
            10,
        );
        let panel = if attempts.len() <= MOST_BARS {
            draw_by_node(scene, attempts, &time)
        } else {
            let above = draw_running(scene, &attempts, &time);
            draw_longest(scene, &attempts, &time, above)
        };
        scene.x_axis(panel, &time, &axis.label);
    }
}

fn draw_bar(scene: &mut Scene, attempt: &Stretch, lane: Rect, time: &Scale) {
    let [start, end] = [attempt.start, attempt.end].map(f64::from);
    let (left, right) = (lane.x_of(time, start), lane.x_of(time, end));
    let gap = if lane.height() < 2.0 {
        0.0
    } else {
        (lane.height() * 0.2).max(0.5)
    };
    let bar = Rect {
        left,
        right: (right - 0.5).max(left + 1.0),
        top: lane.top + gap / 2.0,
        bottom: lane.bottom - gap / 2.0,
    };
    scene.rect(bar, attempt.shade.colour());
    let [start, length] = [start, end - start].map(|seconds| Unit::Seconds.show(seconds));
    let tip = format!(
        "{}, node {}: {length} from {start}",
        attempt.shade.name(),
        attempt.node
    );
    scene.tip(
        Rect {
            left,
            right: right.max(left + 4.0),
            ..lane
        },
        tip,
    );
}

/// One node's attempts, which are in order of start, in as few lanes as keep them apart.
fn lanes<'a>(attempts: &[&'a Stretch]) -> Vec<Vec<&'a Stretch>> {
    let mut lanes: Vec<Vec<&Stretch>> = Vec::new();
    for &attempt in attempts {
        match lanes
            .iter_mut()
            .find(|lane| lane.last().is_some_and(|last| last.end <= attempt.start))
        {
            Some(lane) => lane.push(attempt),
            None => lanes.push(vec![attempt]),
        }
    }
    lanes
}

fn draw_by_node(scene: &mut Scene, mut attempts: Vec<&Stretch>, time: &Scale) -> Rect {
    attempts.sort_by(|a, b| a.node.cmp(&b.node).then(a.start.total_cmp(&b.start)));
    let nodes: Vec<_> = attempts
        .chunk_by(|a, b| a.node == b.node)
        .map(|own| (own[0].node.to_string(), lanes(own)))
        .collect();
    let count: usize = nodes.iter().map(|(_, lanes)| lanes.len()).sum();
    let height = (count as f64 * 26.0).clamp(40.0, 360.0).max(count as f64);
    let panel = scene.panel(
        "Attempts on each node",
        nodes.iter().map(|(name, _)| name),
        height,
    );
    let (mut names, mut first) = (Vec::new(), 0);
    for (index, (name, lanes)) in nodes.iter().enumerate() {
        let band = Rect {
            top: panel.row(first, count).top,
            ..panel.row(first + lanes.len() - 1, count)
        };
        if index % 2 == 0 {
            scene.rect(band, WASH);
        }
        // Nodes differ in height, so each name is kept or dropped by the room that it has.
        if names
            .last()
            .is_none_or(|(y, _)| band.centre().1 - y >= Font::TICK.size + 6.0)
        {
            names.push((band.centre().1, format!("node {name}")));
        }
        first += lanes.len();
    }
    scene.names_beside(panel, &names, Font::TICK);
    scene.vertical_grid(panel, time);
    for (index, lane) in nodes.iter().flat_map(|(_, lanes)| lanes).enumerate() {
        lane.iter()
            .for_each(|attempt| draw_bar(scene, attempt, panel.row(index, count), time));
    }
    panel
}

/// Takes one step for each attempt, however many slices it spans.
fn running(attempts: &[&Stretch], until: f64) -> Vec<Running> {
    let mut changes = vec![Running::default(); SLICES + 2];
    for attempt in attempts {
        for (moment, change) in [(attempt.start, 1.0), (attempt.end, -1.0)] {
            let place = (f64::from(moment) / until).min(1.0) * SLICES as f64;
            let slice = place as usize;
            let before = place - slice as f64;
            changes[slice][attempt.shade as usize] += change * (1.0 - before);
            changes[slice + 1][attempt.shade as usize] += change * before;
        }
    }
    let mut level = Running::default();
    let levels = changes[..SLICES].iter().map(|change| {
        level = std::array::from_fn(|shade| level[shade] + change[shade]);
        // Rounding leaves crumbs where nothing runs.
        level.map(|count| if count < 1e-4 { 0.0 } else { count })
    });
    levels.collect()
}

fn draw_running(scene: &mut Scene, attempts: &[&Stretch], time: &Scale) -> Rect {
    let slices = running(attempts, time.high);
    let totals = slices.iter().map(|slice| slice.iter().sum::<f64>().ceil());
    let scale = Scale::new(&Axis::linear("", Unit::Number), totals, Fit::FromZero, 6);
    let panel = scene.ruled_panel("Attempts running", &scale, 220.0);
    // Each layer reaches down to zero and is partly covered by the next, which leaves no seams.
    for shade in Shade::ALL
        .into_iter()
        .rev()
        .filter(|&shade| slices.iter().any(|slice| slice[shade as usize] > 0.0))
    {
        let steps = slices.iter().enumerate().flat_map(|(index, slice)| {
            let count: f64 = slice[..=shade as usize].iter().sum();
            // A lone straggler must still show beside thousands.
            let visible = if count > 0.0 {
                count.max(scale.high / 100.0)
            } else {
                0.0
            };
            let (column, y) = (panel.column(index, SLICES), panel.y_of(&scale, visible));
            [(column.left, y), (column.right, y)]
        });
        scene.area(
            steps
                .chain([(panel.right, panel.bottom), (panel.left, panel.bottom)])
                .collect(),
            shade.colour(),
        );
    }
    scene.baseline(panel, &[], "");
    for (index, slice) in slices.iter().enumerate() {
        let present = Shade::ALL
            .into_iter()
            .zip(*slice)
            .filter(|&(_, count)| count > 0.0);
        let counts: Vec<_> = present
            .map(|(shade, count)| format!("{} {}", significant(count), shade.name().to_lowercase()))
            .collect();
        if !counts.is_empty() {
            let moment = Unit::Seconds.show(time.high * (index as f64 + 0.5) / SLICES as f64);
            scene.tip(
                panel.column(index, SLICES),
                format!("At {moment}: {}", counts.join(", ")),
            );
        }
    }
    panel
}

fn draw_longest(scene: &mut Scene, attempts: &[&Stretch], time: &Scale, above: Rect) -> Rect {
    let mut longest: Vec<&Stretch> = Vec::new();
    for &attempt in attempts {
        let rank =
            longest.partition_point(|other| other.end - other.start >= attempt.end - attempt.start);
        if rank < LONGEST {
            longest.insert(rank, attempt);
            longest.truncate(LONGEST);
        }
    }
    longest.sort_by(|a, b| a.start.total_cmp(&b.start));
    let label = format!("The {LONGEST} longest attempts");
    let panel = Rect {
        left: above.left,
        ..scene.panel(&label, [], LONGEST as f64 * 8.0)
    };
    scene.vertical_grid(panel, time);
    for (index, attempt) in longest.into_iter().enumerate() {
        draw_bar(scene, attempt, panel.row(index, LONGEST), time);
    }
    panel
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
        let slices = running(&[&attempt(0.5, 3.25), &attempt(1.25, 1.75)], SLICES as f64);
        let expected = [0.5, 1.5, 1.0, 0.25, 0.0];
        assert!(
            slices
                .iter()
                .zip(expected)
                .all(|(slice, count)| (slice[0] - count).abs() < 1e-9),
            "{:?}",
            &slices[..5]
        );
    }

    #[test]
    fn a_lane_is_used_again_once_it_is_free() {
        let attempts = [attempt(0.0, 2.0), attempt(1.0, 5.0), attempt(2.0, 3.0)];
        assert_eq!(
            lanes(&attempts.each_ref())
                .iter()
                .map(Vec::len)
                .collect::<Vec<_>>(),
            [2, 1]
        );
    }
}
