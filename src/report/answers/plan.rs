//! The report of `plan`.

use serde_json::{Value, json};

use super::paste;
use super::{Frame, size_label, tasks, time, unknown_costs};
use crate::report::Report;
use crate::report::chart::{Guide, Mark, Plot, Point, Role, Series, Unit};
use crate::report::document::{Block, Figure, Row, Section, Table};
use crate::report::export::{Values, figures, number, properties, values};
use crate::report::plots::{axis, chart, curves, where_time_goes};
use crate::study::{Plan, Sizing};
use crate::units::{Bytes, counted, grouped, percent, significant};

fn node_hours(sizing: &Sizing) -> f64 {
    sizing.nodes as f64 * sizing.tuned.estimate.total() / 3600.0
}

/// `price` is of one node for an hour.
pub(crate) fn planned(frame: &Frame, plan: &Plan, price: Option<f64>) -> Report<'static> {
    let (scenario, chosen) = (&frame.scenario.case, &plan.sizings[plan.chosen]);
    let (tuned, nodes, is_met) = (
        &chosen.tuned,
        counted(chosen.nodes, "node"),
        plan.obstacle.is_none(),
    );
    let (format, racks) = (
        tuned.scenario.format(),
        tuned.scenario.cluster().topology.rack_count(),
    );
    let mut document = frame.document("Capacity plan");
    document.caveats.extend(
        plan.sensitivity
            .as_ref()
            .filter(|_| is_met)
            .map(|sensitivity| {
                let holds = if sensitivity.range.1 <= plan.deadline.secs() {
                    "still meets"
                } else {
                    "could miss"
                };
                format!(
                    "{} This size {holds} the deadline if they are higher.",
                    unknown_costs(sensitivity)
                )
            }),
    );
    document.headline = match &plan.obstacle {
        None => format!(
            "{nodes} meet the deadline of {}: 19 runs in 20 finish within {}.",
            plan.deadline,
            time(chosen.bound)
        ),
        Some(why) => format!(
            "No cluster meets the deadline of {}: {why}. The best is {}, on {nodes}.",
            plan.deadline,
            time(tuned.estimate.total())
        ),
    };
    let (cost_label, cost) = (
        if price.is_some() {
            "Cost of a run"
        } else {
            "Node-hours a run"
        },
        |sizing: &Sizing| node_hours(sizing) * price.unwrap_or(1.0),
    );
    let (queue, in_queue) = plan.queue;
    let share = queue.memory as f64 / scenario.cluster().total().memory as f64;
    if is_met {
        document.figures = vec![
            Figure::new(
                "Nodes",
                grouped(chosen.nodes as u64),
                format!("in {}", counted(racks, "rack")),
            ),
            Figure::new(
                "95th percentile",
                time(chosen.bound),
                format!("deadline {}", plan.deadline),
            ),
            Figure::new(
                "Or a queue of",
                Bytes::mib(queue.memory),
                format!("{} vcores", grouped(queue.cores)),
            ),
            Figure::new(
                cost_label,
                significant(cost(chosen)),
                price.map_or(String::new(), |price| format!("at {price} a node-hour")),
            ),
        ];
        let mut as_queue = format!(
            "As a queue that is {} and {} vcores, or {} of the {} cluster of {}.",
            Bytes::mib(queue.memory),
            grouped(queue.cores),
            percent(share),
            if scenario.known().cluster_size {
                "present"
            } else {
                "assumed"
            },
            counted(scenario.cluster().workers(), "node")
        );
        as_queue.extend(
            in_queue.map(|seconds| {
                format!(" In such a queue the 95th percentile is {}.", time(seconds))
            }),
        );
        if chosen.nodes == plan.floor && plan.floor > 1 {
            let capacity = scenario.parts().hardware.capacity;
            as_queue += &format!(
                " Fewer nodes could not hold the data and its replicas, at {capacity} a node (`cluster.capacity`)."
            );
        }
        document.lead.push(Block::Paragraph(as_queue));
        let caption = format!("With splits of {}:", size_label(scenario, tuned.size));
        document.lead.push(paste(
            &caption,
            scenario,
            super::changed(scenario, &tuned.scenario, &chosen.properties),
        ));
    }

    let rows = plan.sizings.iter().enumerate().map(|(index, sizing)| {
        let (estimate, verdict) = (
            &sizing.tuned.estimate,
            if sizing.bound <= plan.deadline.secs() {
                "meets"
            } else {
                "misses"
            },
        );
        let bound = if sizing.bound.is_finite() {
            time(sizing.bound).to_string()
        } else {
            "fails".into()
        };
        let cells = [
            grouped(sizing.nodes as u64),
            size_label(scenario, sizing.tuned.size),
            tasks(estimate),
            time(estimate.total()).to_string(),
            bound,
        ];
        Row {
            cells: cells
                .into_iter()
                .chain([significant(cost(sizing)), verdict.into()])
                .collect(),
            highlighted: is_met && index == plan.chosen,
        }
    });
    let table = Table::new(
        &[
            "Nodes>",
            "Split size>",
            "Tasks>",
            "Mean>",
            "95th percentile>",
            &format!("{cost_label}>"),
            "",
        ],
        rows.collect(),
    );
    let against_nodes = |label: &str, unit, figure: &dyn Fn(&Sizing) -> (f64, String)| {
        let point = |sizing: &Sizing| Point {
            x: sizing.nodes as f64,
            y: figure(sizing).0,
            band: None,
            tip: format!("{}: {}", counted(sizing.nodes, "node"), figure(sizing).1),
        };
        let series = Series {
            name: label.into(),
            joined: true,
            points: plan.sizings.iter().map(point).collect(),
        };
        let is_wide = plan.sizings[plan.sizings.len() - 1].nodes > 8 * plan.sizings[0].nodes;
        let mut plot = curves(
            axis("Nodes", Unit::Number, is_wide),
            label,
            unit,
            vec![series],
        );
        plot.marks.extend(is_met.then(|| Mark {
            x: chosen.nodes as f64,
            y: figure(chosen).0,
            label: point(chosen).tip,
            role: Role::Best,
        }));
        plot
    };
    let mut times = against_nodes("95th percentile", Unit::Seconds, &|sizing| {
        (sizing.bound, time(sizing.bound).to_string())
    });
    times
        .guides
        .push(Guide::Horizontal(plan.deadline.secs(), "Deadline".into()));
    let costs = against_nodes(cost_label, Unit::Number, &|sizing| {
        (cost(sizing), significant(cost(sizing)))
    });
    document.sections = vec![
        Section::new(
            "Sizes that were tried, with planning counted",
            [
                chart(
                    "job-time",
                    "Time by cluster size",
                    "The splits are tuned again at each size",
                    Plot::Curves(times),
                ),
                Block::Table(table),
                chart(
                    "cost",
                    &format!("{cost_label} by cluster size"),
                    "",
                    Plot::Curves(costs),
                ),
            ],
        ),
        Section::of_pages(
            "Where the time goes",
            [where_time_goes(&[(&nodes, &tuned.estimate)])],
        ),
        frame.file_sizes(),
    ];

    let row = |sizing: &Sizing| -> Values {
        let size = values([
            ("nodes", json!(sizing.nodes)),
            (
                "racks",
                json!(sizing.tuned.scenario.cluster().topology.rack_count()),
            ),
            ("split_size", json!(sizing.tuned.size)),
        ]);
        let more = values([
            ("total_s_p95", number(sizing.bound, 3)),
            ("node_hours", number(node_hours(sizing), 3)),
            ("cost", json!(price.map(|_| number(cost(sizing), 4)))),
        ]);
        size.into_iter()
            .chain(figures(Ok(&sizing.tuned.estimate)))
            .chain(more)
            .collect()
    };
    let mut answer = row(chosen);
    answer.extend(values([
        ("format", json!(format.name())),
        ("properties", properties(&chosen.properties)),
        ("deadline_s", number(plan.deadline.secs(), 3)),
        ("meets_deadline", json!(is_met)),
        ("obstacle", json!(plan.obstacle)),
        (
            "queue",
            json!({"memory_mb": queue.memory, "vcores": queue.cores, "share": number(share, 4)}),
        ),
    ]));
    for key in ["nodes", "racks", "queue"].into_iter().filter(|_| !is_met) {
        answer[key] = Value::Null;
    }
    frame.report(document, plan.sizings.iter().map(row).collect(), answer)
}
