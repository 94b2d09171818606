//! A change against today's setting across ordinary nights.

use super::Frame;
use crate::report::chart::{Plot, Point, Series, Unit};
use crate::report::document::{Block, Row, Section, Table};
use crate::report::plots::{axis, curves};
use crate::report::words::{change, listed, time};
use crate::study::{Night, NightResult, Objective};
use crate::units::{counted, grouped};

/// `with 10% more input and a twentieth of the cluster away`.
pub(super) fn described(night: Night) -> String {
    let mut parts = vec![match night.growth - 1.0 {
        0.0 => "today's input".to_owned(),
        more @ 0.0.. => format!("{} more input", share(more)),
        less => format!("{} less input", share(-less)),
    }];
    parts.extend(
        night
            .nodes_away
            .then(|| "a twentieth of the cluster away".into()),
    );
    parts.extend(
        night
            .queue_held
            .then(|| "the queue held to its guaranteed share".into()),
    );
    format!("with {}", listed(&parts))
}

/// The nights are 2.5% of the input apart.
fn share(share: f64) -> String {
    format!("{}%", (share * 1000.0).round() / 10.0)
}

/// That the change holds, and by how little at worst. `None` if no night was run.
pub(super) fn summary(nights: &[NightResult], objective: Objective) -> Option<String> {
    let ratio = |night: &NightResult| night.changed_s / night.current_s;
    let closest = nights
        .iter()
        .max_by(|one, other| ratio(one).total_cmp(&ratio(other)))?;
    let mut hardships = vec![
        "10% less to 20% more input",
        "on some a twentieth of the cluster away",
    ];
    if nights.iter().any(|result| result.night.queue_held) {
        hardships.push("on some the queue held to its guaranteed share");
    }
    Some(format!(
        "It still holds when the data grows and nodes are away. It was ahead on all {}, which had {}. \
         On the closest night it took {} against {}.",
        counted(nights.len(), "simulated night"),
        listed(&hardships),
        figure(closest.changed_s, objective),
        figure(closest.current_s, objective)
    ))
}

/// `names` are those of the setting as it is and as it would be.
pub(super) fn section(
    frame: &Frame,
    names: [&str; 2],
    nights: &[NightResult],
    objective: Objective,
) -> Section {
    let blocks = (!nights.is_empty()).then(|| {
        [
            chart(frame, names, nights, objective),
            table(names, nights, objective),
        ]
    });
    Section::of_pages("On other nights", blocks.into_iter().flatten())
}

fn figure(seconds: f64, objective: Objective) -> String {
    match objective {
        _ if seconds.is_infinite() => "cannot run".into(),
        Objective::Time => time(seconds).to_string(),
        Objective::Cost => format!("{} slot-seconds", grouped(seconds.round() as u64)),
    }
}

fn chart(
    frame: &Frame,
    [current, changed]: [&str; 2],
    nights: &[NightResult],
    objective: Objective,
) -> Block {
    let series = |name: &str, colour, nodes_away, seconds: fn(&NightResult) -> f64| {
        let point = |result: &NightResult| Point {
            x: result.night.growth,
            y: seconds(result),
            band: None,
            tip: format!(
                "{name}, {}: {}",
                described(result.night),
                figure(seconds(result), objective)
            ),
        };
        let shown = nights
            .iter()
            .filter(|result| result.night.nodes_away == nodes_away && !result.night.queue_held);
        Series {
            name: if nodes_away {
                format!("{name}, nodes away")
            } else {
                name.into()
            },
            joined: true,
            colour,
            dashed: nodes_away,
            points: shown
                .map(point)
                .filter(|point| point.y.is_finite())
                .collect(),
        }
    };
    let mut all = Vec::new();
    for nodes_away in [false, true] {
        all.push(series(current, 1, nodes_away, |result| result.current_s));
        all.push(series(changed, 0, nodes_away, |result| result.changed_s));
    }
    all.retain(|series| !series.points.is_empty());
    let (label, unit) = frame.measure(objective);
    let plot = curves(
        axis(
            "Size of the input, where today's is 100%",
            Unit::Share,
            false,
        ),
        &label,
        unit,
        all,
    );
    frame.chart(
        "nights",
        "As the data grows and nodes are away",
        "",
        Plot::Curves(plot),
    )
}

fn table([current, changed]: [&str; 2], nights: &[NightResult], objective: Objective) -> Block {
    let row = |result: &NightResult| {
        let cluster = match result.night {
            Night {
                nodes_away: true, ..
            } => "a twentieth away",
            Night {
                queue_held: true, ..
            } => "queue held to its share",
            _ => "whole",
        };
        let is_timed = objective == Objective::Time && result.changed_s.is_finite();
        Row::plain([
            share(result.night.growth),
            cluster.into(),
            figure(result.current_s, objective),
            figure(result.changed_s, objective),
            if is_timed {
                change(result.changed_s / result.current_s)
            } else {
                String::new()
            },
        ])
    };
    let headings = [
        "Input>",
        "Cluster",
        &format!("{current}>"),
        &format!("{changed}>"),
        "Difference",
    ];
    Block::Table(Table::new(&headings, nights.iter().map(row).collect()))
}
