//! The report of `plan`.

use serde::Serialize;

use super::certainty::over_guesses;
use super::{Frame, caution, paste, size_label};
use crate::report::Report;
use crate::report::chart::{Curves, Guide, Mark, Plot, Point, Role, Series, Unit};
use crate::report::document::{Block, Figure, Row, Section, Table};
use crate::report::plots::{axis, curves};
use crate::report::words::{capitalised, task_count, time, total};
use crate::study::{Floor, Plan, Queue, Rounded, Share, Sizing};
use crate::units::{Bytes, counted, grouped, significant};

/// What a run costs: in money if there is a price for one node for an hour, and else in node-hours.
#[derive(Clone, Copy)]
struct Price(Option<f64>);

impl Price {
    fn heading(self) -> &'static str {
        if self.0.is_some() {
            "Cost of a run"
        } else {
            "Node-hours a run"
        }
    }

    fn of(self, sizing: &Sizing) -> f64 {
        sizing.node_hours() * self.0.unwrap_or(1.0)
    }

    fn added_to<T>(self, keys: T, sizing: &Sizing) -> Priced<T> {
        Priced {
            keys,
            cost: self.0.map(|_| Rounded(self.of(sizing))),
        }
    }
}

#[derive(Serialize)]
struct Priced<T> {
    #[serde(flatten)]
    keys: T,
    cost: Option<Share>,
}

/// `price` is of one node for an hour.
pub(crate) fn planned(frame: &Frame, plan: &Plan, price: Option<f64>) -> Report<'static> {
    let price = Price(price);
    let chosen = &plan.sizings[plan.chosen];
    let nodes = counted(chosen.nodes, "node");
    let mut document = frame.document("Capacity plan");
    if let Some(why) = &plan.obstacle {
        document.headline = format!(
            "No cluster meets the deadline of {}: {why}. The best is {}, on {nodes}.",
            plan.deadline,
            total(&chosen.estimate)
        );
        document.lead.extend(
            plan.guessed
                .iter()
                .map(|guessed| Block::Paragraph(over_guesses(guessed))),
        );
    } else {
        let meet = if chosen.nodes == 1 { "meets" } else { "meet" };
        document.headline = format!(
            "{nodes} {meet} the deadline of {}: 19 runs in 20 finish within {}.",
            plan.deadline,
            time(chosen.bound)
        );
        document.figures = key_figures(plan, chosen, price);
        document.lead = lead(frame, plan, chosen);
    }

    let mut times = against_nodes(
        plan,
        "19 runs in 20 finish within",
        Unit::Seconds,
        |sizing| (sizing.bound, time(sizing.bound).to_string()),
    );
    times
        .guides
        .push(Guide::Horizontal(plan.deadline.secs(), "Deadline".into()));
    times.guides.extend(
        frame
            .case()
            .known()
            .cluster_size
            .then(|| Guide::Vertical(frame.case().cluster().workers() as f64, "Today".into())),
    );
    let costs = against_nodes(plan, price.heading(), Unit::Number, |sizing| {
        (price.of(sizing), significant(price.of(sizing)))
    });
    let tried = [
        frame.chart(
            "job-time",
            "Time by cluster size",
            "The job is tuned again at each size",
            Plot::Curves(times),
        ),
        Block::Table(table(frame, plan, price)),
        frame.chart(
            "cost",
            &format!("{} by cluster size", price.heading()),
            "",
            Plot::Curves(costs),
        ),
    ];
    document.sections = vec![
        Section::new("Sizes that were tried", tried),
        Section::of_pages(
            "Where the time goes",
            [frame.time_by_part(&[(&nodes, &chosen.estimate)])],
        ),
        frame.file_sizes(),
    ];
    frame.report(
        document,
        plan.sizings
            .iter()
            .map(|sizing| price.added_to(sizing, sizing)),
        price.added_to(plan, chosen),
    )
}

fn key_figures(plan: &Plan, chosen: &Sizing, price: Price) -> Vec<Figure> {
    let mut figures = vec![
        Figure::new("Nodes", grouped(chosen.nodes as u64), ""),
        Figure::new(
            "19 runs in 20 within",
            time(chosen.bound),
            format!("deadline {}", plan.deadline),
        ),
    ];
    let queue = |queue: &Queue| {
        Figure::new(
            "Or a queue of",
            Bytes::mib(queue.memory_mb),
            counted(queue.vcores as usize, "vcore"),
        )
    };
    figures.extend(plan.queue.iter().map(queue));
    let rate = price
        .0
        .map_or(String::new(), |price| format!("at {price} a node-hour"));
    figures.push(Figure::new(
        price.heading(),
        significant(price.of(chosen)),
        rate,
    ));
    figures
}

fn lead(frame: &Frame, plan: &Plan, chosen: &Sizing) -> Vec<Block> {
    let mut blocks = if chosen.fix.is_empty() {
        vec![Block::Paragraph(
            "The job's settings can stay as they are.".into(),
        )]
    } else {
        paste("", &chosen.case, &chosen.fix)
    };
    let keeps = |seconds: f64| {
        if seconds <= plan.deadline.secs() {
            "still meets"
        } else {
            "misses"
        }
    };
    let mut facts = Vec::from_iter(plan.floor.and_then(|floor| why_no_fewer(frame, floor)));
    facts.extend(plan.queue.iter().map(|queue| {
        format!(
            "On a shared cluster of {}, the smallest queue that meets the deadline has {} and {}.",
            counted(queue.on_nodes, "node"),
            Bytes::mib(queue.memory_mb),
            counted(queue.vcores as usize, "vcore")
        )
    }));
    facts.extend(plan.hardest_night.filter(|seconds| seconds.is_finite()).map(|seconds| {
        format!("With 20% more input and a twentieth of the cluster away, this size {} the deadline, at {}.", keeps(seconds), time(seconds))
    }));
    facts.extend(plan.guessed.iter().map(|guessed| {
        format!(
            "{} At the high end it {} the deadline.",
            over_guesses(guessed),
            keeps(guessed.total_s.high)
        )
    }));
    facts.extend(caution(&chosen.fix).map(String::from));
    blocks.push(Block::List(facts));
    blocks
}

fn why_no_fewer(frame: &Frame, floor: Floor) -> Option<String> {
    Some(match floor {
        Floor::Deadline => "One node fewer misses the deadline.".into(),
        Floor::Containers => "Fewer nodes have no room to run the job.".into(),
        Floor::Storage => {
            let capacity = frame.case().parts().hardware.capacity;
            format!(
                "Fewer nodes could not hold the data and its replicas, at {capacity} a node (`cluster.capacity`)."
            )
        }
        Floor::Replication => {
            "There cannot be fewer nodes, because each replica of a block needs its own.".into()
        }
        Floor::OneNode => return None,
    })
}

fn table(frame: &Frame, plan: &Plan, price: Price) -> Table {
    let voice = frame.voice();
    let row = |(index, sizing): (usize, &Sizing)| {
        let bound = match sizing.bound {
            f64::INFINITY => "fails".into(),
            bound if sizing.is_confirmed => time(bound).to_string(),
            bound => format!("about {}", time(bound)),
        };
        let cells = vec![
            grouped(sizing.nodes as u64),
            sizing
                .split_size
                .map_or("as today".into(), |size| size_label(frame.case(), size)),
            task_count(&sizing.estimate),
            total(&sizing.estimate),
            bound,
            significant(price.of(sizing)),
            if sizing.bound <= plan.deadline.secs() {
                "met"
            } else {
                "missed"
            }
            .into(),
        ];
        Row {
            cells,
            highlighted: plan.obstacle.is_none() && index == plan.chosen,
        }
    };
    let size = capitalised(&format!("{} size", voice.words.split));
    let numeric = [
        "Nodes",
        &size,
        &voice.tasks_heading(),
        "Mean time",
        "19 in 20 within",
        price.heading(),
    ];
    let mut headings = numeric.map(|heading| format!("{heading}>")).to_vec();
    headings.push("Deadline".into());
    Table::new(
        &headings,
        plan.sizings.iter().enumerate().map(row).collect(),
    )
}

fn against_nodes(
    plan: &Plan,
    label: &str,
    unit: Unit,
    figure: impl Fn(&Sizing) -> (f64, String),
) -> Curves {
    let point = |sizing: &Sizing| {
        let (y, text) = figure(sizing);
        Point {
            x: sizing.nodes as f64,
            y,
            band: None,
            tip: format!("{}: {text}", counted(sizing.nodes, "node")),
        }
    };
    let finishing = plan
        .sizings
        .iter()
        .filter(|sizing| sizing.bound.is_finite());
    let is_wide = plan.sizings[plan.sizings.len() - 1].nodes > 8 * plan.sizings[0].nodes;
    let mut plot = curves(
        axis("Nodes", Unit::Number, is_wide),
        label,
        unit,
        vec![Series::line(label, finishing.map(point).collect())],
    );
    plot.marks
        .extend(plan.answer().map(point).map(|point| Mark {
            x: point.x,
            y: point.y,
            label: point.tip,
            role: Role::Best,
        }));
    plot
}
